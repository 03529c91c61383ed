"""The regions of a map, each with the commonest cluster of its rows."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from covey.io.outlines import Polygon


class Region(NamedTuple):
    """A region, and the cluster that holds most of its rows' weight: -1 if it has no rows."""

    name: str
    polygons: list[Polygon]
    """Simplified, and unbroken across the date line. None of them if it is out of sight."""
    cluster: int
    share: float
    rows: int


@dataclass(frozen=True)
class RegionMap:
    """The outlines of --regions, and how they met the table."""

    regions: list[Region]
    columns: list[str]
    """Those that name a row's region. None of them if the outlines only lie under its position."""
    properties: list[str]
    unmatched: list[str]
    """The values of those columns that name no outline."""

    @property
    def empty(self) -> list[str]:
        """The names of the regions without rows."""
        return [region.name for region in self.regions if not region.rows]

    def summary(self) -> dict[str, Any]:
        """The entry in summary.json."""
        return {
            "columns": self.columns,
            "properties": self.properties,
            "matched": [
                {"region": name, "cluster": cluster, "share": share, "rows": rows}
                for name, _, cluster, share, rows in self.regions
                if rows
            ],
            "unmatched_values": self.unmatched,
            "unmatched_regions": self.empty,
        }
