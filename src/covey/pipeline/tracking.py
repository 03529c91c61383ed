"""What `covey.track` returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from covey.arrays import Ints
from covey.dataset.in_memory import for_caller
from covey.explain.transitions import Paths
from covey.io.atomic import all_or_none, atomic_path
from covey.io.write import write_csv
from covey.pipeline.output import require_replaceable
from covey.pipeline.result import Result
from covey.report.charts.chart import Chart
from covey.report.tracking_page import movement, period_names, render_tracking, tracking_charts
from covey.table.column_names import unique_names

TRACK_FILES = ("paths.csv", "moves.csv", "shares.csv", "movers.csv")


@dataclass(frozen=True, repr=False)
class Tracking(Result):
    """A `Result` for all periods together, with `paths`, `moves`, `shares` and `movers`."""

    followed: Paths
    changes: list[str]
    """For each move, what changed most."""

    def paths(self) -> Any:
        """A row for each entity: its group in each period, its moves, and where it ended."""
        return for_caller(self._paths(), self.labelled.rows.dataset)

    def moves(self) -> Any:
        """How often each group was followed by each group, itself included."""
        return for_caller(self._moves(), self.labelled.rows.dataset)

    def shares(self) -> Any:
        """Each group's size and share in each period."""
        return for_caller(self._shares(), self.labelled.rows.dataset)

    def movers(self) -> Any:
        """A row for each move, with what changed most and the confidence of its less sure end."""
        return for_caller(self._movers(), self.labelled.rows.dataset)

    def _paths(self) -> pl.DataFrame:
        own, periods = self.followed, period_names(self.followed)
        last = np.append(own.who[1:] != own.who[:-1], True)
        columns = [
            own.entities,
            *(pl.Series(own.at(at)).replace(-1, None) for at in range(len(periods))),
            pl.Series(np.bincount(own.who[own.moves], minlength=len(own.entities))),
            self._named(own.labels[last]),
        ]
        names = unique_names([own.entities.name, *periods, "moves", "last_cluster_name"])
        return pl.DataFrame(dict(zip(names, columns, strict=True)))

    def _moves(self) -> pl.DataFrame:
        counts = self.followed.transitions()
        shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
        ends = self._ends(*np.divmod(np.arange(counts.size), self.k))
        return pl.DataFrame(ends | {"count": counts.ravel(), "share": shares.ravel().round(4)})

    def _shares(self) -> pl.DataFrame:
        sizes = self.followed.sizes()
        when, groups = np.divmod(np.arange(sizes.size), self.k)
        return pl.DataFrame(
            {
                "period": self.followed.periods.gather(when),
                "cluster": groups,
                "cluster_name": self._named(groups),
                "size": sizes.ravel(),
                "share": self.followed.shares().ravel().round(4),
            }
        )

    def _movers(self) -> pl.DataFrame:
        own, periods = self.followed, pl.Series(period_names(self.followed))
        before, after = own.moves, own.moves + 1
        confidence = self.confidence[own.rows]
        return pl.DataFrame(
            {
                "entity": own.entities.gather(own.who[before]),
                "from_period": periods.gather(own.when[before]),
                "to_period": periods.gather(own.when[after]),
                **self._ends(own.labels[before], own.labels[after]),
                "changes": pl.Series(self.changes, dtype=pl.String),
                "confidence": np.minimum(confidence[before], confidence[after]).round(4),
            }
        )

    def summary(self) -> dict[str, Any]:
        """What summary.json holds. `shares` is periods by groups; `transitions`, from by to."""
        own = self.followed
        tracking = {
            "headline": movement(own),
            "id": own.entities.name,
            "time": own.periods.name,
            "relative": self.model.levels is not None,
            "entities": len(own.entities),
            "periods": period_names(own),
            "moves": len(own.moves),
            "transitions": own.transitions().tolist(),
            "shares": own.shares().tolist(),
        }
        return super().summary() | {"tracking": tracking}

    def report(self) -> str:
        """The report, with the flow between groups."""
        return render_tracking(self._as_shown(), self.followed, self._movers())

    def charts(self) -> list[Chart]:
        return super().charts() + tracking_charts(self._as_shown(), self.followed)

    def write(self, folder: str | Path, *, overwrite: bool = False) -> None:
        """Write the usual four files, and the four tables as CSV."""
        targets = [Path(folder).expanduser() / name for name in TRACK_FILES]
        require_replaceable(targets, self.table.paths, overwrite)
        frames = self._paths(), self._moves(), self._shares(), self._movers()
        with all_or_none():
            for target, frame in zip(targets, frames, strict=True):
                with atomic_path(target) as temporary:
                    write_csv(frame, temporary)
            super().write(folder, overwrite=overwrite)

    def _named(self, groups: Ints) -> pl.Series:
        return pl.Series(self.names).gather(groups)

    def _ends(self, before: Ints, after: Ints) -> dict[str, Any]:
        return {
            "from_cluster": before,
            "from_cluster_name": self._named(before),
            "to_cluster": after,
            "to_cluster_name": self._named(after),
        }
