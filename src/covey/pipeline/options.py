"""The options of each command, from which its flags and its function's docstring are made.

This module loads no numeric library, since `covey --help` reads it.
"""

import dataclasses
import numbers
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from covey.dataset.engine_options import EngineOptions
from covey.errors import CoveyError
from covey.option_fields import flag, option, require_one_of, require_whole
from covey.pipeline.size_limits import Size
from covey.selection.registry import METHODS
from covey.table.read_options import LOG_NEEDS, Columns, ReadOptions, RoleOptions

MAX_CLUSTERS = 1000
_DISTANCE_METHODS = tuple(name for name in METHODS if name != "buddy")

COMPARED = (*METHODS, "sklearn-minibatch", "sklearn-dbscan", "sklearn-dbscan-tuned")


@dataclass(frozen=True)
class SearchOptions:
    """The method, and the limits on the clusters that it may find."""

    heading: ClassVar[str] = "Finding the groups"

    k: int | str | Sequence[int] | None = option("Number of groups, or a range such as 3..6.")
    solution: int | None = option(
        "Take the solution with this many groups, from the search that -k sets.", least=2
    )
    method: str = option(f"One of {', '.join(METHODS)}.", "auto")
    min_size: float | str | None = option(
        "Smallest group: a number of rows, or a share such as 5%."
    )
    max_size: float | str | None = option(
        "Largest group: a number of rows, or a share such as 30%.", methods=_DISTANCE_METHODS
    )
    equal_size: bool = option("Make the groups equal in size.", False, methods=_DISTANCE_METHODS)
    balance: str | None = option(
        "Sizes count this column, such as workload. Without other limits, they are made equal.",
        methods=_DISTANCE_METHODS,
    )
    together: str | None = option(
        "Rows that share a value of this column stay in one group.", methods=_DISTANCE_METHODS
    )
    seed: int = option("Seed of every random choice.", 0, least=0)


@dataclass(frozen=True)
class FeatureOptions:
    """How the columns become the features on which rows are compared."""

    heading: ClassVar[str] = "Comparing rows"

    by: str = option(
        "Compare rows by amount, by mix (their shares), by trend (their shape over time) or by "
        "pattern (their ratings, less their own average).",
        "amount",
        methods=_DISTANCE_METHODS,
    )
    adjust_for: Columns = option(
        "First remove what these columns explain, such as sex or energy.", methods=_DISTANCE_METHODS
    )
    free_text: Columns = option(
        "Compare these columns as free text, however short.", methods=_DISTANCE_METHODS
    )
    text_model: str | Path | None = option(
        "Sentence encoder that compares texts by meaning: a name on Hugging Face, or a folder. "
        "Or words, for shared words alone.",
        methods=_DISTANCE_METHODS,
    )
    embedding: Columns = option(
        "Columns that together hold a ready embedding, such as emb_*.", methods=_DISTANCE_METHODS
    )


@dataclass(frozen=True)
class MethodOptions:
    """The parameters of single methods. None stands for the method's default."""

    heading: ClassVar[str] = "Options of single methods"

    distance: str | None = option(
        "For medoids: euclidean, manhattan, cosine, correlation, mahalanobis, canberra, "
        "braycurtis, minkowski, jensenshannon or gower. For medoids and ward: precomputed, if the "
        "table is a matrix of distances. For ratio: squared (default) or plain.",
        methods=("medoids", "ward", "ratio"),
    )
    power: float | None = option("For medoids: Minkowski's exponent.", methods=("medoids",))
    components: int | None = option(
        "For minibatch: principal components to cluster in (2).", methods=("minibatch",), least=1
    )
    fitness: str | None = option(
        "For crow: calibrated (default), or ch for the paper's raw index.", methods=("crow",)
    )
    all_columns: bool = option(
        "For crow: search only for the number of groups.", False, methods=("crow",)
    )
    flock: int | None = option("For crow: number of crows (30).", methods=("crow",), least=2)
    flight_length: float | None = option(
        "For crow: how far a follower flies (2).", methods=("crow",)
    )
    awareness: float | None = option(
        "For crow: chance that a crow notices its follower (0.1).", methods=("crow",)
    )
    iterations: int | None = option("For crow: most iterations (100).", methods=("crow",), least=1)
    patience: int | None = option(
        "For crow: stop after this many iterations without gain (15).", methods=("crow",), least=1
    )
    levels: int | None = option("For buddy: times to divide (3).", methods=("buddy",), least=1)
    branches: int | None = option(
        "For buddy: parts of each group at the next level (2).", methods=("buddy",), least=2
    )


@dataclass(frozen=True)
class OutputOptions:
    """How the clusters are described, and where the results are written."""

    heading: ClassVar[str] = "Output"

    out: str | Path | None = option(
        "Folder for labels.csv, report.html, model.covey, summary.json."
    )
    json: bool = option("Print the summary as JSON.", False)
    labels: str | Path | None = option("Also write the labels to a file, or to a database URL.")
    labels_table: str | None = option("Database table for the labels.")
    overwrite: bool = option("Replace a file or table that Covey did not write.", False)
    export: Columns = option("Also write into --out any of png, svg (charts) and xlsx (tables).")
    value: Columns = option("Give each group's share of these columns' totals.")
    names: str | Path | Sequence[str] | Mapping[Any, str] | None = option(
        "File of names for the groups: one a line, or rows of number and name."
    )
    regions: str | Path | Mapping[str, Any] | None = option(
        "GeoJSON or TopoJSON file of outlines, to colour each region by its group.",
        methods=_DISTANCE_METHODS,
    )
    align: Any = option("An older model, whose group numbers and names are kept.")


@dataclass(frozen=True)
class Options(
    OutputOptions,
    SearchOptions,
    EngineOptions,
    FeatureOptions,
    MethodOptions,
    RoleOptions,
    ReadOptions,
):
    """Everything that `covey cluster` takes."""

    job: ClassVar[str] = "cluster"
    common: ClassVar = ("out", "k", "use", "ignore", "describe", "id", "by", "method")
    fewest_clusters: ClassVar[int] = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        require_one_of("method", self.method, list(METHODS))
        self.check_engine()
        require_one_of("--by", self.by, ("amount", "mix", "trend", "pattern"))
        if self.time and self.job == "cluster" and not self.rolls_up:
            raise CoveyError(f"--time has no effect here. {LOG_NEEDS} Or use `covey track`.")
        self.k_range()
        self.min_share(1)
        for each in dataclasses.fields(self):
            if (value := getattr(self, each.name)) is each.default:
                continue
            if self.method not in (methods := each.metadata.get("methods", METHODS)):
                raise CoveyError(
                    f"{flag(each.name)} has no effect on {self.method}. "
                    f"Add --method {methods[0]}, or leave it out."
                )
            if "least" in each.metadata:
                require_whole(flag(each.name), value, each.metadata["least"])
        self._check_method()
        low, high = self.k_range() or (2, MAX_CLUSTERS)
        if self.solution is not None and not low <= self.solution <= high:
            raise CoveyError(f"--solution cannot be {self.solution}. Give {low} to {high}.")

    def _check_method(self) -> None:
        require_one_of("fitness", self.fitness or "calibrated", ("calibrated", "ch"))
        if self.method == "ratio":
            require_one_of("distance for ratio", self.distance or "squared", ("squared", "plain"))
        if self.method == "ward":
            known = "euclidean", "precomputed"
            require_one_of("distance for ward", self.distance or "euclidean", known)
        if self.distance == "precomputed":
            self._check_precomputed()
        for name, most in (("flight_length", 100), ("awareness", 1)):
            value = getattr(self, name)
            in_range = isinstance(value, numbers.Real) and 0 <= float(value) <= most
            if value is not None and not in_range:
                raise CoveyError(
                    f"{flag(name)} cannot be {value!r}. Give a number from 0 to {most}."
                )
        for name in ("weight", "min_size", "align") if self.method == "buddy" else ():
            if getattr(self, name) is not None:
                raise CoveyError(
                    f"{flag(name)} has no effect on buddy, whose groups hold equal numbers of rows "
                    "and are numbered by weight. Leave it out."
                )

    def _check_precomputed(self) -> None:
        unused = [*(each.name for each in dataclasses.fields(FeatureOptions)), "use", "power"]
        given = [flag(name) for name in unused if getattr(self, name) not in (None, "amount")]
        if given or self.job == "track":
            raise CoveyError(
                f"{given[0] if given else 'Tracking'} needs measurements, and --distance "
                "precomputed gives distances. Leave one of them out."
            )

    def k_range(self) -> tuple[int, int] | None:
        """Return the inclusive range of the number of clusters, or None if `k` was not given."""
        if self.k is None:
            return None
        ends: list[Any] = [self.k]
        if isinstance(self.k, str):
            ends = re.split(r"\.\.|-(?<=\d-)", self.k.strip())
            ends = [int(end) if end.strip().isdecimal() else end for end in ends]
        elif isinstance(self.k, Sequence) and self.k:
            ends = [self.k[0], self.k[-1]]
        whole = all(isinstance(end, numbers.Integral) for end in ends) and len(ends) <= 2
        if not (whole and self.fewest_clusters <= ends[0] <= ends[-1] <= MAX_CLUSTERS):
            raise CoveyError(
                f"k cannot be {self.k}. Give a number from 2 to {MAX_CLUSTERS}, "
                "or a rising range such as 3..6."
            )
        return int(ends[0]), int(ends[-1])

    def min_share(self, rows: int) -> float | None:
        """Return `min_size` as a share of a table of this many rows."""
        least, _ = self.size_limits()
        return None if least is None else least.value / (1 if least.is_share else rows)

    @property
    def has_limits(self) -> bool:
        """Whether any option constrains the clusters' sizes or members."""
        return any((*self.size_limits(), self.equal_size, self.balance, self.together))

    def size_limits(self) -> tuple[Size | None, Size | None]:
        """Return `min_size` and `max_size`, parsed."""
        return Size.parse("--min-size", self.min_size), Size.parse("--max-size", self.max_size)

    def for_method(self) -> dict[str, Any]:
        """Return the `MethodOptions` that were given, as keywords."""
        given = ((each, getattr(self, each.name)) for each in dataclasses.fields(MethodOptions))
        return {each.name: value for each, value in given if value is not each.default}

    def command(self, sources: Sequence[str]) -> str:
        """Return the command line that finds the same clusters again."""
        words = ["covey", self.job, *sources]
        skipped = {"out", "json", "labels", "labels_table", "overwrite", "export"}
        skipped |= {"threads", "scheduler"}
        for each in dataclasses.fields(self):
            value = getattr(self, each.name)
            if each.name in skipped or value is None or value == each.default:
                continue
            if each.name in ("names", "align", "regions") and not isinstance(value, str | Path):
                continue
            if each.name == "k" and (ends := self.k_range()):
                value = "..".join(map(str, sorted(set(ends))))
            elif isinstance(value, list | tuple):
                value = ",".join(map(str, value))
            words += [flag(each.name)] if value is True else [flag(each.name), str(value)]
        return shlex.join(words)


@dataclass(frozen=True)
class TrackOptions(Options):
    """Everything that `covey track` takes."""

    job: ClassVar[str] = "track"
    common: ClassVar = ("id", "time", "out", "k", "use", "ignore", "describe", "relative")

    time: str | None = option("Column that says when each row was observed.")
    relative: bool = option("Remove each period's common level, such as inflation.", False)

    @property
    def rolls_up(self) -> bool:
        """Never: here --time names a panel's periods."""
        return False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.id is None or self.time is None:
            raise CoveyError(
                "Tracking needs --id, the column that names each entity, and --time, the column "
                "of periods. Give both."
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
        self.for_clustering("auto")  # Validates k, seed and threads.

    def for_clustering(self, method: str) -> Options:
        """Return the options with which one of Covey's methods runs in the comparison."""
        return Options(k=self.k, method=method, use=self.use, seed=self.seed, threads=self.threads)


@dataclass(frozen=True)
class NewRowOptions(EngineOptions, ReadOptions):
    """The options that `covey predict` and `covey update` share."""

    where: str | None = option("Take only the rows that meet a condition, such as year = 2007.")
    text_model: str | Path | None = option(
        "Where the model's sentence encoder is: a folder, or a name to download from Hugging Face."
    )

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
