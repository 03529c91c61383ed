"""Detector."""

from collections.abc import Iterator

from covey.table.detectors.base import Columns, Detection


def find_bands(columns: Columns) -> Iterator[Detection]:
    yield from ()
