"""Seeded cells and files: the quick ways agree with the careful ones, and nothing crashes."""

import datetime as dt
import io
import random

import polars as pl
import pytest

from covey.errors import CoveyError
from covey.io.read import read_table
from covey.io.sources import delimited
from covey.table import infer_formats, infer_numbers
from covey.table.read_options import ReadOptions

SEEDS = range(3)
SCRAPS = [
    *("", "", "1", "2", "2020", "1.5", "1,5", "1.234", "-", "NA", "x", "a", "Total", "# c", "007"),
    *('"', "'", " ", "\\", "$", "%", "(", ")", "e5", "k", "1e999", "2020-01-01", "03/04/2020"),
    *("Jan", "10:00", "Source: us", "yes", "low", "65+", "²", "\0", "\ufeff", "\u2028", "*", "---"),
]


def read(text, **options):
    return read_table(io.BytesIO(text.encode()), ReadOptions(**options))


@pytest.mark.parametrize("seed", SEEDS)
def test_any_text_is_read_or_refused(seed):
    chance = random.Random(seed)
    for _ in range(25):
        width, mark = chance.randint(1, 5), chance.choice(",;\t| ")
        usual = [chance.choices(SCRAPS, k=3) for _ in range(width)]
        rows = [
            map(chance.choice, usual) if chance.random() < 0.7 else chance.choices(SCRAPS, k=2)
            for _ in range(chance.randint(1, 9))
        ]
        try:
            table = read("\n".join(map(mark.join, rows)))
        except CoveyError as error:
            assert error.__cause__ is None and "\n" not in str(error)
        else:
            assert table.data.shape == table.original.shape


@pytest.mark.parametrize("seed", SEEDS)
def test_bare_digits_are_read_as_the_careful_way_reads_them(seed, monkeypatch):
    chance = random.Random(seed)
    wholes = ["0", "7", "-12", "123", "1234", "01", "123456789", "1\n2"]
    ends = ["", "", "#5", "#25", "#000", "#250", "#2500", "#250e3", "#5e-3", "e2"]

    def column():
        mark, own, tails = chance.choice(".,"), chance.sample(wholes, 2), chance.sample(ends, 2)
        return [chance.choice(own) + chance.choice(tails).replace("#", mark) for _ in range(5)]

    frames = [pl.DataFrame({"a": column(), "b": column()}) for _ in range(25)]
    quick = list(map(read_table, frames))
    for module, name in [
        (infer_formats, "plain_numbers"),
        (infer_numbers, "plain_numbers"),
        (infer_numbers, "_plain_ambiguous_numbers"),
    ]:
        monkeypatch.setattr(module, name, lambda sample: None)
    for table, careful in zip(quick, map(read_table, frames), strict=True):
        assert table.data.rows() == careful.data.rows(), table.original
        assert (table.notes, table.caveats) == (careful.notes, careful.caveats), table.original


@pytest.mark.parametrize("seed", SEEDS)
def test_a_long_text_is_split_as_a_short_one(seed, monkeypatch):
    chance = random.Random(seed)
    odd = [
        '"a"',
        '"a,b"',
        '""',
        '"a""b"',
        '5"',
        '"a',
        '"a"b',
        ' "a,b"',
        '"a\nb"',
        "",
        "a,b",
        "\n",
    ]
    for _ in range(20):
        rows = [[str(n), "w", str(n / 4)] for n in range(30)]
        for _ in range(chance.randint(1, 2)):
            chance.choice(rows[15:])[chance.randrange(3)] = chance.choice(odd)
        text = chance.choice(["\n", "\r\n"]).join(["n,word,x", *map(",".join, rows), ""])
        with monkeypatch.context() as patch:
            patch.setattr(delimited, "_HEAD", 60)
            quick = read(text)
        assert quick.original.equals(read(text).original), text


@pytest.mark.parametrize("seed", SEEDS)
def test_numbers_come_back_as_they_were_written(seed):
    chance = random.Random(seed)
    for _ in range(15):
        group, mark = chance.choice([",.", ".,", " ,", "\u202f,", "'.", ("", "."), ("", ",")])
        plus = chance.choice(["{}", "${}", "{} €", "{}%", "{} kg", "{} p", "{}*", " {} "])
        minus = chance.choice(["-{}", "−{}", "({})", "{}-"]).format(plus.strip())
        values = [round(chance.uniform(-1, 1) * 10 ** chance.randint(0, 7), 2) for _ in range(9)]
        digits = [f"{abs(v):,.2f}".translate({44: group, 46: mark}) for v in values]
        cells = [(minus if v < 0 else plus).format(d) for v, d in zip(values, digits, strict=True)]
        assert read_table({"a": cells}).data["a"].to_list() == values, cells


@pytest.mark.parametrize("seed", SEEDS)
def test_dates_come_back_as_they_were_written(seed):
    chance = random.Random(seed)
    days = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%a, %d-%b-%y"]
    for day in days:
        spelling = day + chance.choice([" %H:%M", " %H:%M:%S", " %I:%M %p", "T%H:%M:%SZ"])
        minutes = [0, *chance.sample(range(25_000_000), 8)]
        moments = [dt.datetime(1975, 1, 31, 9) + dt.timedelta(minutes=n) for n in minutes]
        cells = [moment.strftime(spelling) for moment in moments]
        assert read_table({"a": cells}).data["a"].to_list() == moments, cells
