"""What every page needs and takes long to make, kept in the user's cache folder.

A folder that cannot be read or written costs the next run its head start, no more.
"""

import functools
from contextlib import suppress
from pathlib import Path

from jinja2.bccache import Bucket, BytecodeCache
from platformdirs import user_cache_path

from covey.errors import CoveyError
from covey.table.atomic import write_whole

# Given a snippet, vl-convert bundles without starting V8, which aborts under `ulimit -v`.
_GLOBALS = "window.vegaEmbed = vegaEmbed; window.vega = vega; window.vegaLite = vegaLite;"


@functools.cache
def vega_bundle() -> str:
    """Vega, Vega-Lite and Vega-Embed as one script, which takes over a second to build."""
    import vl_convert

    name = f"vega-{vl_convert.__version__}.js"  # type: ignore[attr-defined]
    if kept := _read(name):
        return kept.decode()
    script = vl_convert.javascript_bundle(_GLOBALS)  # type: ignore[call-arg]
    _write(name, script.encode())
    return script


class CompiledTemplates(BytecodeCache):
    """Jinja checks each against its source. Its own file cache raises where it cannot write."""

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(_read(f"template-{bucket.key}"))

    def dump_bytecode(self, bucket: Bucket) -> None:
        _write(f"template-{bucket.key}", bucket.bytecode_to_string())


def _path(name: str) -> Path:
    return user_cache_path("covey", appauthor=False) / name


def _read(name: str) -> bytes:
    with suppress(OSError):
        return _path(name).read_bytes()
    return b""


def _write(name: str, content: bytes) -> None:
    with suppress(CoveyError, OSError):
        write_whole(_path(name), content)
