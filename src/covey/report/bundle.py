"""The script that draws charts offline. Building it takes over a second, so it is kept."""

import functools
from contextlib import suppress

from platformdirs import user_cache_path

from covey.errors import CoveyError
from covey.table.atomic import atomic_path


@functools.cache
def vega_bundle() -> str:
    """Vega, Vega-Lite and Vega-Embed as one script."""
    import vl_convert

    version = vl_convert.__version__  # type: ignore[attr-defined]
    file = user_cache_path("covey", appauthor=False) / f"vega-{version}.js"
    with suppress(OSError):
        return file.read_text(encoding="utf-8")
    script = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    # An unwritable cache costs the next run its head start, no more.
    with suppress(CoveyError, OSError), atomic_path(file) as temporary:
        temporary.write_text(script, encoding="utf-8")
    return script
