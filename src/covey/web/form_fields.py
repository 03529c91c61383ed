"""The jobs and options that the page shows as form fields. A request can reach no other.

Each takes one line. An option's type, default and help come from its dataclass field. None may name
a path, a URL, a query or a place to write.
"""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from covey import api
from covey.errors import CoveyError
from covey.option_fields import flag
from covey.pipeline.options import METHODS
from covey.table.read_options import COMBINE

_METHODS = {name: name for name in METHODS} | {
    "auto": "Automatic (recommended)",
    "kmeans": "k-means: round groups",
    "minibatch": "Mini-batch k-means",
    "crow": "k-means with crow search",
    "ratio": "Ratio k-means",
    "buddy": "Buddy: by spelling",
    "mixture": "Mixture: oval groups",
    "density": "Density: any shape",
    "graph": "Graph: many groups",
    "ward": "Ward: a tree of groups",
    "medoids": "Medoids: choose a distance",
}
_TEXT_MODELS = {"words": "Shared words, not meaning"}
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
    "precomputed": "The table holds distances",
}
_OWN_DISTANCES = {
    "ratio": {"squared": "Squared", "plain": "Plain"},
    "ward": {name: _DISTANCES[name] for name in ("euclidean", "precomputed")},
}
_FITNESSES = {"calibrated": "Calibrated", "ch": "Raw Calinski-Harabasz"}
_DECIMALS = {".": "Point: 1.5", ",": "Comma: 1,5"}
_DATE_ORDERS = {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}
_COMPARE_BY = {"amount": "Amounts", "mix": "Mix: shares of each row", "trend": "Trend over time"}
_COMPARE_BY |= {"pattern": "Pattern of ratings"}
_COMBINE = {name: name.capitalize() for name in COMBINE}
_ABSENT = {"zero": "Zero", "unknown": "Unknown"}

Filled = Mapping[str, bool | int | float | str | list[str] | None]

_NUMBERS: dict[Any, type] = {int: int, int | None: int, float: float, float | None: float}


class Job(NamedTuple):
    """A function of `api`, whose result has `names`, `rename`, `summary`, `report` and `write`."""

    label: str
    function: Callable[..., Any]
    options: type


class FormField(NamedTuple):
    """The form field of an option, shown for every job whose dataclass has that option."""

    label: str
    section: Literal["main", "more", "reading", "columns"]
    """Beside the button, under "More options" or "Reading options", or in the list of columns."""
    choices: Literal["column", "columns", "file"] | Mapping[str, str] | None = None
    """What to choose: the table's columns, a JSON file, or labelled values. Else it is typed."""
    method_choices: Mapping[str, Mapping[str, str]] | None = None
    """The choices of any method whose values differ from `choices`."""


class Attached(NamedTuple):
    """The value of a "file" field: the label of a file that was sent, which is never a path."""

    label: str


JOBS = {
    "cluster": Job("Find groups", api.cluster, api.Options),
    "track": Job("Follow over time", api.track, api.TrackOptions),
}

FORM_FIELDS = {
    "k": FormField("Number of groups", "main"),
    "method": FormField("Method", "main", _METHODS),
    "by": FormField("Compare by", "main", _COMPARE_BY),
    "distance": FormField("Distance", "main", _DISTANCES, _OWN_DISTANCES),
    "levels": FormField("Levels", "main"),
    "branches": FormField("Branches", "main"),
    "components": FormField("Components", "main"),
    "id": FormField("Name of each row", "main", "column"),
    "relative": FormField("Remove each period's level", "more"),
    "power": FormField("Exponent", "more"),
    "fitness": FormField("Fitness", "more", _FITNESSES),
    "all_columns": FormField("Keep all columns", "more"),
    "flock": FormField("Flock", "more"),
    "flight_length": FormField("Flight length", "more"),
    "awareness": FormField("Awareness", "more"),
    "iterations": FormField("Iterations", "more"),
    "patience": FormField("Patience", "more"),
    "adjust_for": FormField("Adjust for", "more", "columns"),
    "free_text": FormField("Compare as free text", "more", "columns"),
    "text_model": FormField("Compare texts by", "more", _TEXT_MODELS),
    "embedding": FormField("Embedding columns", "more"),
    "weight": FormField("Weight of each row", "more", "column"),
    "value": FormField("Totals to share out", "more", "columns"),
    "where": FormField("Only some rows", "more"),
    "solution": FormField("Solution to take", "more"),
    "min_size": FormField("Smallest group", "more"),
    "max_size": FormField("Largest group", "more"),
    "equal_size": FormField("Groups of equal size", "more"),
    "balance": FormField("Column to balance", "more", "column"),
    "together": FormField("Keep together by", "more", "column"),
    "regions": FormField("Map of regions", "more", "file"),
    "keep_codes": FormField("Keep codes such as 99", "more"),
    "keep_totals": FormField("Keep total rows", "more"),
    "skip_aggregates": FormField("Skip suspected totals", "more"),
    "seed": FormField("Seed", "more"),
    "sheet": FormField("Sheet", "reading"),
    "header": FormField("Header row", "reading"),
    "delimiter": FormField("Separator", "reading"),
    "encoding": FormField("Encoding", "reading"),
    "decimal": FormField("Decimal mark", "reading", _DECIMALS),
    "date_order": FormField("Dates", "reading", _DATE_ORDERS),
    "transpose": FormField("Swap rows and columns", "reading"),
    "missing": FormField("Missing values", "reading"),
    "as_number": FormField("Read as numbers", "reading", "columns"),
    "as_text": FormField("Read as text", "reading", "columns"),
    "table": FormField("Records in JSON", "reading"),
    "keep_rows": FormField("Keep every row", "reading"),
    # These three are typed, because menus list the columns of the table as it is once pivoted.
    "rows": FormField("Rows of a long table", "reading"),
    "items": FormField("Items of a long table", "reading"),
    "values": FormField("Values of a long table", "reading"),
    "combine": FormField("Combine repeats by", "reading", _COMBINE),
    "absent": FormField("An absent pair is", "reading", _ABSENT),
    "lines": FormField("Only some lines", "reading"),
    "time": FormField("Time of each row", "reading"),
    "event": FormField("Order number in a log", "reading"),
    "as_of": FormField("Last day of a log", "reading"),
    "use": FormField("Forms groups", "columns", "columns"),
    "describe": FormField("Describes only", "columns", "columns"),
    "ignore": FormField("Left out", "columns", "columns"),
    "quantity": FormField("Quantity", "columns", "columns"),
    "ordered": FormField("Ordered scale", "columns", "columns"),
    "category": FormField("Category", "columns", "columns"),
}
_PERIODS = FORM_FIELDS["time"]._replace(section="main", choices="column")
"""Tracking has a `time` of its own, which is chosen from the table as it is once pivoted."""


def job_named(name: str) -> Job:
    """One of `JOBS`."""
    if name not in JOBS:
        raise CoveyError(f"There is no such job. Choose from {', '.join(JOBS)}.")
    return JOBS[name]


def controls(options: type) -> list[dict[str, Any]]:
    """The JSON description of a form control for each option of a dataclass on the page."""
    return [_control(field) for field in _form_options(options).values()]


def keywords(options: type, filled: Filled) -> dict[str, Any]:
    """The form's values for this dataclass, as typed keywords. Blanks keep their defaults."""
    require_known(filled)
    return {
        name: _typed(field, filled[name])
        for name, field in _form_options(options).items()
        if filled.get(name) not in (None, "", [])
    }


def require_known(filled: Filled) -> None:
    """Refuse an option that the page does not have."""
    if refused := [name for name in filled if name not in FORM_FIELDS]:
        raise CoveyError(f"The page has no option {refused[0]!r}. Use the command line for it.")


def option_field(name: str) -> dataclasses.Field[Any]:
    """The dataclass field of one of `FORM_FIELDS`."""
    jobs = (_form_options(job.options) for job in JOBS.values())
    return next(fields[name] for fields in jobs if name in fields)


def choices_of(name: str) -> dict[str, str]:
    """The label of each value in an option's menus. An option that is typed has none."""
    field = FORM_FIELDS[name]
    menus = [field.choices, *(field.method_choices or {}).values()]
    return {value: menu[value] for menu in menus if isinstance(menu, Mapping) for value in menu}


def shapes_plan(name: str) -> bool:
    """Whether an option can change the rows and columns that count, and not just the search."""
    return name not in ("k", "min_size", "max_size") and option_field(name).type not in _NUMBERS


def _form_options(options: type) -> dict[str, dataclasses.Field[Any]]:
    fields = {field.name: field for field in dataclasses.fields(options)}
    return {name: fields[name] for name in FORM_FIELDS if name in fields}


def _control(field: dataclasses.Field[Any]) -> dict[str, Any]:
    label, section, choices, method_choices = FORM_FIELDS[field.name]
    if field is _form_options(api.TrackOptions)["time"]:
        label, section, choices, method_choices = _PERIODS
    is_menu = isinstance(choices, Mapping)
    return {
        "name": field.name,
        "label": label,
        "help": field.metadata["help"],
        "default": None if field.default is dataclasses.MISSING else field.default,
        "methods": field.metadata.get("methods"),
        "place": section,
        "kind": "choice" if is_menu else choices or ("switch" if field.type is bool else "text"),
        "choices": choices if is_menu else None,
        "method_choices": method_choices or {},
        "rereads": shapes_plan(field.name),
    }


def _typed(field: dataclasses.Field[Any], value: Any) -> Any:
    form_field = FORM_FIELDS[field.name]
    is_switch, is_list = isinstance(value, bool), isinstance(value, list)
    if is_switch != (field.type is bool) or (is_list and form_field.choices != "columns"):
        raise CoveyError(f"{form_field.label} cannot be {value!r}. {field.metadata['help']}")
    if form_field.choices is _TEXT_MODELS and value not in _TEXT_MODELS:
        raise CoveyError("The page cannot name a text model. Use the command line for it.")
    if is_switch or is_list:
        return value
    if form_field.choices == "file":
        return Attached(str(value))
    parse = _NUMBERS.get(field.type, str)
    try:
        return parse(str(value))
    except ValueError:
        wanted = "a whole number" if parse is int else "a number"
        raise CoveyError(f"{flag(field.name)} cannot be {value!r}. Give {wanted}.") from None
