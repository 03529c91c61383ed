"""The lenient CSV grammar agrees with Python's on valid text, and isolates stray quotes."""

import csv
import io
import random
from itertools import pairwise

import pytest

from covey.io.sources.csv_rows import Dialect, ends_in_quotes, split_rows

CHARACTERS = ["a", "é", ",", ";", '"', "'", "\\", "\n", "\r\n", "\r"]


@pytest.mark.parametrize("dialect", [Dialect(","), Dialect(";", "'"), Dialect(",", '"', "\\")])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_written_rows_come_back_and_end_where_they_were_ended(dialect, line_end):
    chance = random.Random(0)
    rows = [
        ["".join(chance.choices(CHARACTERS, k=chance.randint(0, 4))) for _ in range(3)]
        for _ in range(200)
    ]
    texts = []
    for row in rows:
        buffer = io.StringIO(newline="")
        csv.writer(
            buffer,
            delimiter=dialect.delimiter,
            quotechar=dialect.quote,
            escapechar=dialect.escape,
            doublequote=not dialect.escape,
            lineterminator=line_end,
            quoting=csv.QUOTE_ALL,
        ).writerow(row)
        texts.append(buffer.getvalue())
    assert list(split_rows("".join(texts), dialect)) == rows
    for before, text in pairwise(texts):
        lines, is_open = io.StringIO(text, newline="").readlines(), False
        for count, line in enumerate(lines, 1):
            is_open = ends_in_quotes(line, dialect, is_open)
            assert is_open == (count < len(lines))
            assert is_open == ends_in_quotes(before + "".join(lines[:count]), dialect, False)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ('5" disk,"a,b"\n', [['5" disk', "a,b"]]),
        ('"open,1\n"b",2\n', [['"open', "1"], ["b", "2"]]),
        ('"a"b, "c,d" \n\n""', [['"a"b', "c,d"], [], [""]]),
        ('a,"b,c\nd,e,f\n5",g,h\n', [["a", '"b', "c"], ["d", "e", "f"], ['5"', "g", "h"]]),
        ('"x"y,"two\nlines"\n', [['"x"y', "two\nlines"]]),
    ],
)
def test_a_stray_quote_spoils_no_other_cell(text, rows):
    assert list(split_rows(text, Dialect(","))) == rows


def test_an_escaped_line_break_stays_in_its_cell():
    rows = split_rows("1,a\\\r\nb\r\n2,c\\,d\r\n3,e\r\n", Dialect(",", '"', "\\"))
    assert list(rows) == [["1", "a\r\nb"], ["2", "c,d"], ["3", "e"]]
