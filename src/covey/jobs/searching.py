"""The search, as the options ask for it, on rows of any engine."""

from collections.abc import Callable

import polars as pl

from covey.arrays import Ints
from covey.engines.rows import Rows
from covey.jobs.options import Options
from covey.search.finding import Finding
from covey.search.grouping import Searched, find_groups, pose
from covey.space.space import Space


def search_rows(
    rows: Rows, space: Space, cells: Callable[[Ints], pl.DataFrame], options: Options
) -> tuple[Searched, Finding]:
    """Pose the problem, and run the method on it. `cells` gives the typed rows of some numbers."""
    searched = pose(
        rows,
        space.features,
        options.seed,
        blanks=lambda numbers: space.missing(cells(numbers)),
        k=options.k_range(),
        min_share=options.min_share(rows.n_rows),
        keep_columns=options.use is not None,
    )
    return searched, find_groups(rows, searched.problem, options.method, **options.for_method())
