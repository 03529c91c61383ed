"""Read CSV, TSV and similar text: detect its encoding and dialect, and split it into cells."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import zip_longest

import polars as pl

from covey.errors import CoveyError
from covey.io import limits
from covey.io.sources.csv_rows import Dialect, split_rows
from covey.table.layout.grid import find_table
from covey.table.layout.overflow import has_split_text
from covey.table.messages import quoted, row_list
from covey.table.read_options import ReadOptions
from covey.table.table import Cells, Decision

# With CP949, Big5 or any further single-byte code page, chardet misreads more short Windows-1252
# files. EUC-KR is CP949 without its rarest syllables.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp932", "euc_jis_2004", "gb18030", "euc_kr"),
)
_KNOWN_AS = {
    "cp1252": "Western European",
    "cp932": "Japanese",
    "euc_jis_2004": "Japanese",
    "gb18030": "Chinese",
    "cp949": "Korean",
}
_STEP, _SAMPLE_BYTES = 4_096, 400_000

_USUAL = ",;\t|"
_NONE = "\x1f"
"""A delimiter that no text holds, for a file of one column."""

_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_HEAD = 1 << 17
"""The size of the head, which is split in Python to decide whether Polars can split the rest."""
_LONG_LINE = 4 * limits.MAX_CELL_CHARACTERS + 4
"""More bytes than any cell may have."""
_LINE_END = re.compile(rb"\r\n?|\n")


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, list[Decision]]:
    """The text of a file in UTF-8, which Polars reads, and the decision on any other encoding."""
    name = encoding or _detect(data)
    try:
        if name != "ascii" or encoding:
            data = data.decode(name).encode().removeprefix(codecs.BOM_UTF8)
    except LookupError:
        raise CoveyError(
            f"--encoding {quoted(name)} is unknown. Try utf-8, utf-16 or cp1252."
        ) from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise CoveyError(
            f"Line {line} is not valid {name}. Name the file's encoding with --encoding, "
            "or save it as UTF-8."
        ) from None
    if encoding or name in ("ascii", "utf-8", "utf-8-sig"):
        return data, []
    return data, [encoding_decision(name)]


def encoding_decision(name: str) -> Decision:
    """The statement that a text was found to be in an encoding other than UTF-8."""
    known_as = _KNOWN_AS.get(name, "Unicode")
    return Decision(
        f"The text is not UTF-8, and was read as {name} ({known_as}).", "--encoding NAME"
    )


def _detect(data: bytes) -> str:
    import chardet

    # chardet weighs only the first bytes that it is given, and plain ASCII says nothing.
    steps = range(0, len(data), _STEP)
    start = next((at for at in steps if not data[at : at + 2 * _STEP].isascii()), 0)
    sample = data[start : start + _SAMPLE_BYTES]
    name = chardet.detect(sample, include_encodings=ENCODINGS, compat_names=False)["encoding"]
    if name is None:
        raise CoveyError(
            "It is neither text nor a kind of table that Covey reads. Save it as CSV, Excel or "
            "Parquet or, if it is text, pass --encoding."
        )
    return "cp949" if name == "euc_kr" else name


def find_dialect(head: str, given: str | None) -> Dialect:
    """The dialect that the user or the file states, or else the one that its start shows."""
    if given is not None:
        delimiter = {"tab": "\t", "\\t": "\t", "space": " "}.get(given, given)
        if len(delimiter) != 1 or delimiter in '"\r\n':
            raise CoveyError(f'--delimiter {quoted(given)} must be one character, or "tab".')
        return Dialect(delimiter)
    if stated := re.match(r'"?sep=([^"\r\n])"?[\r\n]', head):
        return Dialect(stated[1])
    return _sniff(head)


@lru_cache(maxsize=1)  # Every chunk of a streamed text comes with the same head.
def _sniff(head: str) -> Dialect:
    """Detect the dialect with CleverCSV's consistency measure (van den Burg et al., 2019)."""
    lines = [line for line in re.split(r"\r\n?|\n", head.replace("\0", "")) if line.strip()]
    lines = [line for line in lines if not line.startswith(("# ", "##", "```"))] or lines
    candidates = _candidates(lines)
    if not candidates:
        return Dialect(_NONE)
    # The sniffer's time grows with its sample. Lines of prose above the table are no part of it.
    most = max(1, max(map(lines[len(lines) // 2].count, candidates)))
    first = next(
        (i for i, line in enumerate(lines) if 2 * max(map(line.count, candidates)) >= most), 0
    )
    count = min(50, max(10, 4_000 * len(lines) // len(head)))
    sample = "\n".join(lines[first : first + count])[:60_000]
    if len(candidates) == 1 and candidates[0] in lines[first] and not re.search(r"['\\]", sample):
        return Dialect(candidates[0])  # There is nothing to choose, and the sniffer loads slowly.

    from clevercsv import Detector

    # Its search for links takes time by the square of a word's length.
    found = Detector().detect(re.sub(r"([\w.-]{80})[\w.-]+", r"\1", sample), candidates)
    if found is None and len(candidates) > 1:
        raise CoveyError("It is not clear what separates its cells. Name it with --delimiter.")
    if found is None:
        return Dialect(candidates[0])
    quote = "'" if found.quotechar == "'" and '"' not in head else '"'
    escape = "\\" if found.escapechar == "\\" and f"\\{quote}" in sample else None
    return Dialect(found.delimiter or _NONE, quote, escape)


def _candidates(lines: list[str]) -> list[str]:
    """The delimiters to choose among. Unrestricted, the sniffer splits times and names."""
    if not lines or (
        "," not in lines[0] and all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in lines[1:])
    ):
        lines = lines[:1]  # One column, with decimal commas.
    usual = [
        mark
        for mark in _USUAL
        if sum(mark in line for line in lines) > max(1, len(lines) / 4)
        or any(mark in line for line in lines[:1])
        or all(mark in line for line in lines[-3:] or [""])
    ]
    counts = [len(line.split()) for line in lines[:50]]
    has_numbers = any(re.search(r'[\d"] +["\d.-]', line) for line in lines[1:50])
    is_aligned = has_numbers and min(counts) >= max(2, counts[-1] - 1)
    return usual or [" "] * is_aligned


def read_delimited(data: bytes, options: ReadOptions) -> Cells:
    """Read the table in UTF-8 text."""
    end = found.end() if (found := _LINE_END.search(data, _HEAD)) else len(data)
    dialect = find_dialect(data[: min(end, _LONG_LINE)].decode(errors="ignore"), options.delimiter)
    _check_long_lines(data, dialect)
    head = data[:end].decode()
    rows = list(split_rows(head, dialect))
    if _is_one_quoted_column(rows, head):
        lines = (row[0] for row in split_rows(data.decode(), dialect) if row)
        return read_delimited("\n".join(lines).encode() + b"\n", options)
    grid = _split_with_polars(data, head, rows, dialect) if end < len(data) else None
    lengths = None
    if grid is None:
        rows = rows if end == len(data) else list(split_rows(data.decode(), dialect))
        _make_room_for_row_names(rows)
        grid, lengths = _grid(rows), [len(row) for row in rows]
    cells = find_table(grid, options).cells
    cells.continental = dialect.delimiter == ";"
    if dialect.delimiter != "," and grid.width > 1:
        name = _NAMES.get(dialect.delimiter, quoted(dialect.delimiter))
        cells.notes.insert(0, f"Cells are separated by {name}.")
    _report_short_rows(cells, data, lengths)
    return cells


def _check_long_lines(data: bytes, dialect: Dialect) -> None:
    """Refuse a line that is far past a limit. Splitting it would take many times its size."""
    quote, mark = dialect.quote.encode(), dialect.delimiter.encode()
    for at in _unbroken(data, _LONG_LINE):
        if data.find(mark, at, at + _LONG_LINE) < 0:
            raise limits.long_cell()
        start = max(data.rfind(b"\n", 0, at), data.rfind(b"\r", 0, at)) + 1
        if at - start < _LONG_LINE and mark != b" ":
            unquoted = data[start : at + _LONG_LINE].split(quote)[::2]
            limits.check_columns(b"".join(unquoted).count(mark))


def _unbroken(data: bytes, step: int) -> Iterator[int]:
    """Where stretches of `step` bytes without a line break start. A line twice as long has one."""
    for at in range(0, len(data) - step, step):
        if data.find(b"\n", at, at + step) < 0 and data.find(b"\r", at, at + step) < 0:
            yield at


def _is_one_quoted_column(rows: list[list[str]], head: str) -> bool:
    """Whether each row is one quoted cell that itself holds a delimited row.

    A spreadsheet that expects another delimiter saves a file in this way.
    """
    lines = [row[0] for row in rows if len(row) == 1]
    if not head.startswith('"') or len(lines) < 3 or any(len(row) > 1 for row in rows):
        return False
    return any(lines[0].count(m) > 1 and len({s.count(m) for s in lines}) == 1 for m in ",;")


def _split_with_polars(
    data: bytes, head: str, rows: list[list[str]], dialect: Dialect
) -> pl.DataFrame | None:
    """Split a long file with Polars. None, if there is a sign that `split_rows` would differ."""
    if dialect.escape or dialect.delimiter == " " or not dialect.delimiter.isascii():
        return None
    width = max(map(len, rows))
    limits.check_columns(width)
    skipped = next(i for i, row in enumerate(rows) if len(row) == width)
    if skipped == 1 or len(rows) != head.count("\n"):
        return None
    lines = data.count(b"\n") + (not data.endswith(b"\n"))
    if lines * width > max(len(data), limits.MAX_GRID_CELLS):
        return None  # More cells than bytes: most rows are short, or are parts of cells.
    try:
        grid = pl.read_csv(
            data,
            has_header=False,
            separator=dialect.delimiter,
            quote_char=dialect.quote,
            schema=dict.fromkeys(map(str, range(width)), pl.String),
            skip_lines=skipped,
        )
    except pl.exceptions.PolarsError:
        return None
    if dialect.quote.encode() in data:
        if len(grid) + skipped != lines or f"{dialect.delimiter} {dialect.quote}" in head:
            return None
        grid = grid.select(pl.all().replace("", None))
    has_long_line = list(_unbroken(data, limits.MAX_CELL_CHARACTERS // 2))
    if has_long_line and any(
        (column.str.len_chars() > limits.MAX_CELL_CHARACTERS).any() for column in grid
    ):
        raise limits.long_cell()
    return pl.concat([_grid(rows[: skipped + 1]).head(skipped), grid]) if skipped else grid


def _make_room_for_row_names(rows: list[list[str]]) -> None:
    """Prepend an empty header cell if the first column holds row names, as R writes them."""
    body = [row for row in rows[1:] if row]
    is_short = len(body) > 1 and len(rows[0]) > 1 and all(len(r) == len(rows[0]) + 1 for r in body)
    is_keyed = is_short and len({row[0] for row in body}) == len(body)
    if is_keyed and all(row[-1] for row in body) and not has_split_text(_grid(body[:100])):
        rows[0].insert(0, "")


def _grid(rows: list[list[str]]) -> pl.DataFrame:
    """Rows of any lengths as a frame of strings, with null for each empty or absent cell."""
    limits.check_grid(len(rows), max(map(len, rows), default=0))
    columns = ([cell or None for cell in cells] for cells in zip_longest(*rows))
    return pl.DataFrame([pl.Series(str(j), cells, pl.String) for j, cells in enumerate(columns)])


def _report_short_rows(cells: Cells, data: bytes, lengths: list[int] | None) -> None:
    """Report rows with too few cells. `lengths` is None if Polars split the text."""
    assert cells.row_numbers is not None
    numbers = cells.row_numbers
    if lengths is None:
        last = cells.frame.to_series(-1)
        short = [int(numbers[-1])] if last[-1] is None and last.null_count() == 1 else []
    else:
        counts = Counter(lengths[number - 1] for number in numbers)
        usual, header = counts.most_common(1)[0][0], max(lengths[: numbers[0] - 1], default=0)
        # A row that is as long as the header is whole, even if most are longer.
        usual = min(usual, header) if header > 1 and header in counts else usual
        short = [int(number) for number in numbers if lengths[number - 1] < usual]
    if short and short[-1] == numbers[-1] and not data.endswith((b"\n", b"\r")):
        cells.caveats.append(
            f"The file ends in the middle of row {short.pop()}, so it may have been cut off. "
            "If so, export or download it again."
        )
    if short and lengths is not None:
        cells.notes.append(f"Too few cells in {row_list(short)}; the last ones count as missing.")
