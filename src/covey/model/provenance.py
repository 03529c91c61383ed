"""What a model remembers of its run, so that `covey revise` needs only the source beside it."""

import re
from dataclasses import dataclass, field

Setting = str | bool | list[str]
"""The value of an option."""


@dataclass(frozen=True)
class Provenance:
    """How a model was fitted, and how it has been edited since. None of it affects `predict`."""

    method: str = "auto"
    """The method asked for."""
    algorithm: str = "saved model"
    """The one that formed the clusters."""
    seed: int = 0
    where: str | None = None
    """The condition on the rows, unless it is about a column of names or personal values."""
    lines: str | None = None
    """The same for the lines of a long table."""
    as_of: str | None = None
    """The --as-of of a purchase log."""
    described: dict[str, str] | None = None
    """The kind of each column that only described the clusters. None if that is not known."""
    name_column: str | None = None
    value: list[str] = field(default_factory=list)
    untested: list[str] = field(default_factory=list)
    """Those described columns for which a test of significance would not be valid."""
    edits: list[str] = field(default_factory=list)
    """A sentence on each edit, in order."""
    colours: list[str] = field(default_factory=list)
    """Each cluster's colour, if it was carried over from an earlier result."""
    reading: dict[str, Setting] = field(default_factory=dict)
    """The options, such as --sheet, with which the source was read."""
    source: str = ""
    """A digest of that source's name, if there were such options."""
    limits: dict[str, Setting] = field(default_factory=dict)
    """The options that limited the clusters' sizes."""

    def __post_init__(self) -> None:
        if not all(re.fullmatch(r"#[0-9a-f]{6}", colour) for colour in self.colours):
            raise ValueError("A colour is not of the form #rrggbb.")
