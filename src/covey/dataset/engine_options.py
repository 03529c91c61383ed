"""The options that choose the engine and limit its memory and threads."""

import re
from dataclasses import dataclass
from typing import ClassVar

from covey.errors import CoveyError
from covey.option_fields import option, require_one_of, require_whole

ENGINES = ("auto", "memory", "disk", "dask", "gpu")


@dataclass(frozen=True)
class EngineOptions:
    """The engine, which holds the rows and does the work, and its resources."""

    heading: ClassVar[str] = "Large tables"

    engine: str = option(f"Where the rows live: one of {', '.join(ENGINES)}.", "auto")
    memory: int | str | None = option(
        "Budget for the whole process, such as 500MB or 4GB. On the disk engine, 1GB by default."
    )
    scheduler: str | None = option("Address of a Dask scheduler. Else the dask engine is local.")
    threads: int | None = option("Threads to use. All cores by default.", least=1)

    def check_engine(self) -> None:
        """Raise `CoveyError` for an invalid value, or an option that the engine cannot obey."""
        require_one_of("engine", self.engine, ENGINES)
        self.memory_bytes()
        if self.threads is not None:
            require_whole("--threads", self.threads, 1)
        if self.scheduler is not None and self.engine not in ("auto", "dask"):
            raise CoveyError("--scheduler is for --engine dask. Choose that, or leave it out.")
        if self.memory is not None and self.engine in ("memory", "gpu"):
            raise CoveyError(
                f"The {self.engine} engine holds the whole table, so it cannot keep to --memory. "
                "Choose --engine disk, or leave one of them out."
            )

    def memory_bytes(self) -> int | None:
        """Return the memory budget in bytes, or None if none was given."""
        if self.memory is None:
            return None
        match = re.fullmatch(r"(\d*\.?\d+) *(?:([KMGT])(I?))?B?", str(self.memory).strip().upper())
        power = "_KMGT".index(match[2] or "_") if match else 0
        size = float(match[1]) * (1024 if match[3] else 1000) ** power if match else 0
        if size < 10**6:
            raise CoveyError(f"--memory cannot be {self.memory}. Give a size such as 500MB or 4GB.")
        return int(size)
