"""The options of the other commands."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from covey.errors import CoveyError
from covey.jobs.options.cluster import METHODS, Options
from covey.jobs.options.engine import EngineOptions
from covey.jobs.options.fields import option
from covey.table.options import Columns, ReadOptions, RoleOptions

COMPARED = (*METHODS, "sklearn-minibatch", "sklearn-dbscan", "sklearn-dbscan-tuned")


@dataclass(frozen=True)
class TrackOptions(Options):
    """Everything that `covey track` takes."""

    job: ClassVar[str] = "track"

    time: str | None = option("Column that says when each row was observed.")
    relative: bool = option("Remove each period's common level, such as inflation.", False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.id is None or self.time is None:
            raise CoveyError(
                "Tracking needs --id, the column that names each entity, and --time, the column "
                "of periods. Give both."
            )
        if self.engine in ("disk", "dask") or self.memory or self.scheduler:
            raise CoveyError(
                "Tracking holds the whole panel in memory. Leave out --engine, --memory and "
                "--scheduler."
            )
        if self.method == "buddy" or self.by == "trend":
            raise CoveyError(
                "Tracking groups each period's rows, which buddy and --by trend cannot. "
                "Use `covey cluster` for those."
            )


@dataclass(frozen=True)
class InspectOptions(RoleOptions, ReadOptions):
    """Everything that `covey inspect` takes."""


@dataclass(frozen=True)
class CompareOptions(RoleOptions, ReadOptions):
    """Everything that `covey compare` takes."""

    truth: str | None = option("Column of known classes. No method sees it.")
    k: int | str | Sequence[int] | None = option("Number of groups, or a range such as 3..6.")
    methods: Columns = option(f"Run only these of {', '.join(COMPARED)}.")
    seed: int = option("Seed of every random choice.", 0)
    threads: int | None = option("Threads to use. All cores by default.")
    out: str | Path | None = option("Folder for comparison.html, with the table and its charts.")
    overwrite: bool = option("Replace a file that Covey did not write.", False)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.running("auto")

    def running(self, method: str) -> Options:
        """The options of one of Covey's methods."""
        return Options(k=self.k, method=method, use=self.use, seed=self.seed, threads=self.threads)


@dataclass(frozen=True)
class NewRowOptions(EngineOptions, ReadOptions):
    """How new rows reach a saved model."""

    where: str | None = option("Take only the rows that meet a condition, such as year = 2007.")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_engine()
        if self.engine == "gpu":
            raise CoveyError("New rows are placed on the CPU. Leave --engine gpu out.")


@dataclass(frozen=True)
class UpdateOptions(NewRowOptions):
    """Everything that `covey update` takes."""

    out: str | Path | None = option("File for the new model. By default MODEL-updated.covey.")
    overwrite: bool = option("Replace a file that Covey did not write.", False)


@dataclass(frozen=True)
class PredictOptions(NewRowOptions):
    """Everything that `covey predict` takes."""

    out: str | Path | None = option("File, or database URL, for the rows and their groups.")
    labels_table: str | None = option("Database table for the labels.")
    overwrite: bool = option("Replace a file or table that Covey did not write.", False)
