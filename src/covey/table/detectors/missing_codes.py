"""Detector."""

from collections.abc import Iterator

from covey.table.detectors.base import Columns, Detection


def find_missing_codes(columns: Columns) -> Iterator[Detection]:
    yield from ()
