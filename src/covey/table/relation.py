"""The name of a database table, by which no output replaces a source."""

from pathlib import Path
from typing import NamedTuple


class Relation(NamedTuple):
    """A table or a view. Without a name, it stands for any table of the database."""

    database: Path | str
    """A SQLite file, the name of a PostgreSQL database, or else the kind of server."""
    schema: str = ""
    name: str | None = None

    def covers(self, other: "Relation") -> bool:
        """Whether `other` is this table, or one of those that this stands for."""
        ours, theirs = self.database, other.database
        if isinstance(ours, Path) and isinstance(theirs, Path):
            is_shared = ours.is_file() and theirs.is_file() and ours.samefile(theirs)
        else:
            is_shared = ours == theirs
        return is_shared and (self.name is None or self[1:] == other[1:])
