"""The jobs and options that the page offers. A request can reach no other.

Each takes one line. An option's type, default and help come from its dataclass field. None may
name a path, a URL, a query or a place to write.
"""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from covey import api
from covey.jobs.options import METHODS
from covey.table.options import COMBINE


class Job(NamedTuple):
    """A function of `api`, whose result has `names`, `rename`, `summary`, `report` and `write`."""

    label: str
    function: Callable[..., Any]
    options: type


class Offer(NamedTuple):
    """An option, shown for every job whose dataclass has it."""

    label: str
    place: Literal["main", "more", "reading", "columns"]
    """Beside the button, under "More options" or "Reading options", or in the list of columns."""
    picks: Literal["column", "columns"] | Mapping[str, str] | None = None
    """What to choose from: the table's columns, or values with their labels. Else it is typed."""
    method_picks: Mapping[str, Mapping[str, str]] | None = None
    """The values of any method that takes others than those."""


JOBS = {
    "cluster": Job("Find groups", api.cluster, api.Options),
    "track": Job("Follow over time", api.track, api.TrackOptions),
}

_METHODS = {name: name for name in METHODS} | {
    "auto": "Automatic (recommended)",
    "kmeans": "k-means: round groups",
    "minibatch": "Mini-batch k-means",
    "crow": "k-means with crow search",
    "ratio": "Ratio k-means",
    "buddy": "Buddy: by spelling",
    "mixture": "Mixture: oval groups",
    "density": "Density: any shape",
    "medoids": "Medoids: choose a distance",
}
_DISTANCES = {
    "euclidean": "Euclidean",
    "manhattan": "Manhattan",
    "cosine": "Cosine",
    "correlation": "Correlation",
    "mahalanobis": "Mahalanobis",
    "canberra": "Canberra",
    "braycurtis": "Bray-Curtis",
    "minkowski": "Minkowski",
    "jensenshannon": "Jensen-Shannon",
    "gower": "Gower",
}
_RATIO_DISTANCES = {"squared": "Squared", "plain": "Plain"}
_FITNESSES = {"calibrated": "Calibrated", "ch": "Raw Calinski-Harabasz"}
_DECIMALS = {".": "Point: 1.5", ",": "Comma: 1,5"}
_DATE_ORDERS = {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}
_LIKENESS = {"amount": "Amounts", "mix": "Mix: shares of each row", "trend": "Trend over time"}
_COMBINE = {name: name.capitalize() for name in COMBINE}
_ABSENT = {"zero": "Zero", "unknown": "Unknown"}

OFFERS = {
    "k": Offer("Number of groups", "main"),
    "method": Offer("Method", "main", _METHODS),
    "by": Offer("Compare by", "main", _LIKENESS),
    "distance": Offer("Distance", "main", _DISTANCES, {"ratio": _RATIO_DISTANCES}),
    "levels": Offer("Levels", "main"),
    "branches": Offer("Branches", "main"),
    "components": Offer("Components", "main"),
    "id": Offer("Name of each row", "main", "column"),
    "time": Offer("Time of each row", "main", "column"),
    "relative": Offer("Remove each period's level", "main"),
    "power": Offer("Exponent", "more"),
    "fitness": Offer("Fitness", "more", _FITNESSES),
    "all_columns": Offer("Keep all columns", "more"),
    "flock": Offer("Flock", "more"),
    "flight_length": Offer("Flight length", "more"),
    "awareness": Offer("Awareness", "more"),
    "iterations": Offer("Iterations", "more"),
    "patience": Offer("Patience", "more"),
    "adjust_for": Offer("Adjust for", "more", "columns"),
    "free_text": Offer("Compare by words", "more", "columns"),
    "embedding": Offer("Embedding columns", "more"),
    "weight": Offer("Weight of each row", "more", "column"),
    "value": Offer("Totals to share out", "more", "columns"),
    "where": Offer("Only some rows", "more"),
    "min_size": Offer("Smallest group", "more"),
    "keep_totals": Offer("Keep total rows", "more"),
    "skip_aggregates": Offer("Skip suspected totals", "more"),
    "seed": Offer("Seed", "more"),
    # These three are typed, because menus list the columns of the table as it is once pivoted.
    "rows": Offer("Long table: rows", "reading"),
    "items": Offer("Long table: items", "reading"),
    "values": Offer("Long table: values", "reading"),
    "combine": Offer("Combine repeats by", "reading", _COMBINE),
    "absent": Offer("An absent pair is", "reading", _ABSENT),
    "lines": Offer("Only some lines", "reading"),
    "sheet": Offer("Sheet", "reading"),
    "header": Offer("Header row", "reading"),
    "delimiter": Offer("Separator", "reading"),
    "encoding": Offer("Encoding", "reading"),
    "decimal": Offer("Decimal mark", "reading", _DECIMALS),
    "date_order": Offer("Dates", "reading", _DATE_ORDERS),
    "missing": Offer("Missing values", "reading"),
    "as_number": Offer("Read as numbers", "reading", "columns"),
    "as_text": Offer("Read as text", "reading", "columns"),
    "table": Offer("Records in JSON", "reading"),
    "keep_rows": Offer("Keep every row", "reading"),
    "use": Offer("Forms groups", "columns", "columns"),
    "describe": Offer("Describes only", "columns", "columns"),
    "ignore": Offer("Left out", "columns", "columns"),
    "quantity": Offer("Quantity", "columns", "columns"),
    "ordered": Offer("Ordered scale", "columns", "columns"),
    "category": Offer("Category", "columns", "columns"),
}
