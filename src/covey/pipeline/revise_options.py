"""The options of `covey revise`. This module loads no numeric library."""

from dataclasses import dataclass
from typing import ClassVar

from covey.option_fields import option
from covey.pipeline.options import NewRowOptions, Options, OutputOptions
from covey.table.read_options import Columns


@dataclass(frozen=True)
class ReviseOptions(OutputOptions, NewRowOptions):
    """Everything that `covey revise` takes beside the edits."""

    common: ClassVar = ("out", "names", "describe")
    align: ClassVar[None] = None  # type: ignore[misc]  # The numbers and names are the model's.

    describe: Columns = option("Profile the groups by these columns too.")
    ignore: Columns = option("Do not profile the groups by these columns.")
    id: str | None = option('Column that names each row, or "none".')
    keep_codes: bool = option(
        "Take values such as 99 or -999 as they are, never as no answer.", False
    )


@dataclass(frozen=True)
class RevisionRun(Options):
    """The options with which the pipeline runs for a saved model."""

    job: ClassVar[str] = "revise"
