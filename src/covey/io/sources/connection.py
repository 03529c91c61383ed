"""Database URLs and connections, through SQLAlchemy, with secrets masked in every error."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote, unquote_plus

from covey.errors import CoveyError, import_extra
from covey.table.messages import first_line

_PASSWORD = re.compile(r"(?s)^[^/]*://[^:/?]*:(.*)@")
# A value runs up to the next key, because one that was not escaped may hold an ampersand.
_QUERY_VALUE = re.compile(r"(?s)[?&;][^?&;=]*=(.*?)(?=&[\w.-]+=|\Z)")

MYSQL = ("mysql", "mariadb")
_DRIVERS = {
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mariadb+pymysql",
}


def is_url(source: object) -> bool:
    """Whether a source or a target is a URL, not a path."""
    return isinstance(source, str) and bool(re.match(r"\s*(?:jdbc:)?[A-Za-z][\w+.-]+://", source))


def hide_password(url: str) -> str:
    """A URL with its password and every value of its query masked. Other text is unchanged."""
    if not is_url(url):
        return url
    shown, end = [], 0
    for start, stop in sorted(_secret_spans(url)):
        if start > end:
            shown.append(url[end:start] + "***")
        end = max(end, stop)
    return "".join(shown) + url[end:]


def without_secrets(message: str, url: str) -> str:
    """A driver's message, with whatever `hide_password` hides of the URL masked in it too."""
    spellings = set()
    for start, stop in _secret_spans(url):
        for secret in (url[start:stop], unquote(url[start:stop]), unquote_plus(url[start:stop])):
            spellings |= {secret, repr(secret)[1:-1], *re.split(r"[@:/?&;,=\s]", secret)}
    for spelling in sorted(spellings - {""}, key=len, reverse=True):
        message = re.sub(rf"(?<!\w){re.escape(spelling)}(?!\w)", "***", message)
    return message


def _secret_spans(url: str) -> list[tuple[int, int]]:
    """The spans of the password and the query values.

    They overlap where an unescaped @ or ? leaves it open where the password ends.
    """
    return [found.span(1) for each in (_PASSWORD, _QUERY_VALUE) for found in each.finditer(url)]


def sqlalchemy() -> Any:
    """Import SQLAlchemy, which comes with the `sql` extra."""
    return import_extra("sqlalchemy", "sql", "Using a database")


@contextmanager
def connected(url: str, writing: bool) -> Iterator[Any]:
    """A transaction that is rolled back unless the caller commits it."""
    sql = sqlalchemy()
    try:
        connection = _connect(url, writing)
    except CoveyError:
        raise
    except Exception as error:  # A driver may raise anything at a setting in the URL.
        raise _failure(error, url, writing) from None
    try:
        with connection:
            if connection.dialect.name == "sqlite":
                # Python's driver would otherwise commit CREATE and DROP at once.
                connection.exec_driver_sql("BEGIN" if writing else "PRAGMA query_only = ON")
            elif connection.dialect.name == "postgresql" and not writing:
                connection.exec_driver_sql("SET TRANSACTION READ ONLY")
            elif connection.dialect.name in MYSQL and not writing:
                # For the session, because DROP would end the transaction and then run.
                connection.exec_driver_sql("SET SESSION TRANSACTION READ ONLY")
            yield connection
    except CoveyError:
        raise
    except (sql.exc.SQLAlchemyError, ValueError, OverflowError) as error:
        raise _failure(error, url, writing) from None


def _connect(url: str, writing: bool) -> Any:
    sql = sqlalchemy()
    address = sql.make_url(re.sub(r"^\w+(?=://)", lambda m: _DRIVERS.get(m[0], m[0]), url.strip()))
    if "@" in (address.host or ""):
        raise CoveyError("The URL's password holds an @. Write it as %40.")
    backend = address.get_backend_name()
    is_file = backend == "sqlite" and address.database and "uri" not in address.query
    if is_file and not writing and not (file := Path(address.database).resolve()).is_file():
        raise CoveyError(f"There is no database at {file}. Check the path.")
    is_patient = backend == "postgresql" and "connect_timeout" not in address.query
    waiting = {"connect_timeout": 10} if is_patient else {}
    return sql.create_engine(address, connect_args=waiting, poolclass=sql.NullPool).connect()


def _failure(error: Exception, url: str, writing: bool) -> CoveyError:
    """What to raise instead of a driver's exception, which may hold secrets and is not chained."""
    reason = without_secrets(str(getattr(error, "orig", None) or error), url)
    remedy = "Install its driver" if isinstance(error, ImportError) else "Check the URL and names"
    return CoveyError(
        f"Cannot {'write to' if writing else 'read'} {hide_password(url)}: "
        f"{first_line(Exception(reason))}. {remedy}."
    )
