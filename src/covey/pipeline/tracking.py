"""`Tracking`, which `covey.track` returns: a result with tables of moves between clusters."""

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
from covey.report.excel_tables import write_workbook
from covey.report.tracking_page import movement, render_tracking, tracking_charts
from covey.table.column_names import unique_names


@dataclass(frozen=True, repr=False)
class Tracking(Result):
    """The clusters of all periods and the moves between them, as `covey.track` returns them.

    It has every attribute and method of `Result`. The tables `paths()`, `moves()`, `shares()` and
    `movers()` are pandas for a pandas source, and Polars otherwise.

    Attributes
    ----------
    changes : list of str
        For each move, in the order of `movers()`, the values that changed most.
    followed : Paths
        Internal: the entity, period and cluster of each row.

    Examples
    --------
    >>> import covey, numpy as np, polars as pl
    >>> means = np.repeat([10, 30, 10, 30], [40, 40, 35, 45])  # Five shops grow in 2024.
    >>> sales, visits = np.random.default_rng(0).normal(means, 1, (2, 160))
    >>> shops, years = [f"shop {n}" for n in range(80)] * 2, [2023] * 80 + [2024] * 80
    >>> panel = pl.DataFrame({"shop": shops, "year": years, "sales": sales, "visits": visits})
    >>> tracking = covey.track(panel, id="shop", time="year", k=2)
    >>> tracking.paths().columns
    ['shop', '2023', '2024', 'moves', 'last_cluster_name']
    >>> tracking.moves()["count"].to_list()  # From 0 to 0, 0 to 1, 1 to 0 and 1 to 1.
    [40, 0, 5, 35]
    """

    followed: Paths
    changes: list[str]

    def paths(self) -> Any:
        """Tabulate each entity's path through the clusters.

        Returns
        -------
        pandas.DataFrame or polars.DataFrame
            A row for each entity: its cluster in each period, its number of `moves`, and
            `last_cluster_name`.
        """
        return for_caller(self._paths(), self.labelled.rows.dataset)

    def moves(self) -> Any:
        """Count the transitions from each cluster to each cluster, itself included.

        Returns
        -------
        pandas.DataFrame or polars.DataFrame
            A row for each pair of clusters, with its `count` and its `share` of the transitions
            from the first.
        """
        return for_caller(self._moves(), self.labelled.rows.dataset)

    def shares(self) -> Any:
        """Tabulate the clusters' sizes over time.

        Returns
        -------
        pandas.DataFrame or polars.DataFrame
            A row for each period and cluster, with its `size` and `share`.
        """
        return for_caller(self._shares(), self.labelled.rows.dataset)

    def movers(self) -> Any:
        """List every move of an entity to another cluster.

        Returns
        -------
        pandas.DataFrame or polars.DataFrame
            A row for each move: the entity, both periods and clusters, the main `changes`, and
            the lower `confidence` of its two rows.
        """
        return for_caller(self._movers(), self.labelled.rows.dataset)

    def _paths(self) -> pl.DataFrame:
        paths, periods = self.followed, self.followed.period_names
        last = np.append(paths.who[1:] != paths.who[:-1], True)
        columns = [
            paths.entities,
            *(pl.Series(paths.at(at)).replace(-1, None) for at in range(len(periods))),
            pl.Series(np.bincount(paths.who[paths.moves], minlength=len(paths.entities))),
            self._names_of(paths.labels[last]),
        ]
        names = unique_names([paths.entities.name, *periods, "moves", "last_cluster_name"])
        return pl.DataFrame(dict(zip(names, columns, strict=True)))

    def _moves(self) -> pl.DataFrame:
        counts = self.followed.transitions()
        shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
        ends = self._from_to_columns(*np.divmod(np.arange(counts.size), self.k))
        return pl.DataFrame(ends | {"count": counts.ravel(), "share": shares.ravel().round(4)})

    def _shares(self) -> pl.DataFrame:
        sizes = self.followed.sizes()
        when, clusters = np.divmod(np.arange(sizes.size), self.k)
        return pl.DataFrame(
            {
                "period": self.followed.periods.gather(when),
                "cluster": clusters,
                "cluster_name": self._names_of(clusters),
                "size": sizes.ravel(),
                "share": self.followed.shares().ravel().round(4),
            }
        )

    def _movers(self) -> pl.DataFrame:
        paths, periods = self.followed, pl.Series(self.followed.period_names)
        before, after = paths.moves, paths.moves + 1
        confidence = self.confidence[paths.rows]
        return pl.DataFrame(
            {
                "entity": paths.entities.gather(paths.who[before]),
                "from_period": periods.gather(paths.when[before]),
                "to_period": periods.gather(paths.when[after]),
                **self._from_to_columns(paths.labels[before], paths.labels[after]),
                "changes": pl.Series(self.changes, dtype=pl.String),
                "confidence": np.minimum(confidence[before], confidence[after]).round(4),
            }
        )

    def summary(self) -> dict[str, Any]:
        """Summarise the clusters and the moves.

        Returns
        -------
        dict
            What summary.json holds. Under `tracking`, `shares` has a row for each period, and
            `transitions` counts moves from the row's cluster to the column's.
        """
        paths = self.followed
        tracking = {
            "headline": movement(paths),
            "id": paths.entities.name,
            "time": paths.periods.name,
            "relative": self.model.levels is not None,
            "entities": len(paths.entities),
            "periods": paths.period_names,
            "moves": len(paths.moves),
            "transitions": paths.transitions().tolist(),
            "shares": paths.shares().tolist(),
        }
        return super().summary() | {"tracking": tracking}

    def report(self) -> str:
        """Render the report, with the flow between clusters.

        Returns
        -------
        str
            One page of HTML that opens offline.
        """
        return render_tracking(self._as_shown(), self.followed, self._movers())

    def charts(self) -> list[Chart]:
        """Build the charts of the report.

        Returns
        -------
        list of Chart
            Those of a `Result`, then those of the moves.
        """
        return super().charts() + tracking_charts(self._as_shown(), self.followed)

    def save_tables(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write the workbook of `Result.save_tables`, with the paths, moves, shares and movers.

        Parameters
        ----------
        path : str or Path
            The Excel file to write.
        overwrite : bool, default=False
            Replace a file that Covey did not write. An input is never replaced.
        """
        require_replaceable([Path(path).expanduser()], self.table.paths, overwrite)
        write_workbook(self._as_shown(), path, self._over_time())

    def write(self, folder: str | Path, *, overwrite: bool = False) -> None:
        """Write the files of `Result.write`, and paths.csv, moves.csv, shares.csv and movers.csv.

        Parameters
        ----------
        folder : str or Path
            The folder to write into. It is made if need be.
        overwrite : bool, default=False
            Replace a file that Covey did not write. An input is never replaced.
        """
        frames = self._over_time()
        targets = [Path(folder).expanduser() / f"{name}.csv" for name in frames]
        require_replaceable(targets, self.table.paths, overwrite)
        with all_or_none():
            for target, frame in zip(targets, frames.values(), strict=True):
                with atomic_path(target) as temporary:
                    write_csv(frame, temporary)
            super().write(folder, overwrite=overwrite)

    def _over_time(self) -> dict[str, pl.DataFrame]:
        return {
            "paths": self._paths(),
            "moves": self._moves(),
            "shares": self._shares(),
            "movers": self._movers(),
        }

    def _names_of(self, clusters: Ints) -> pl.Series:
        return pl.Series(self.names).gather(clusters)

    def _from_to_columns(self, before: Ints, after: Ints) -> dict[str, Any]:
        return {
            "from_cluster": before,
            "from_cluster_name": self._names_of(before),
            "to_cluster": after,
            "to_cluster_name": self._names_of(after),
        }
