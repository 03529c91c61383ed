"""Render a Jinja template and its charts as one self-contained HTML page.

The Vega script and the compiled templates are kept in the user's cache folder. If that cannot be
read or written, they are built again.
"""

import functools
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket, BytecodeCache
from markupsafe import Markup
from platformdirs import user_cache_path

from covey.advice import curled
from covey.errors import CoveyError
from covey.explain import wording
from covey.io.atomic import write_whole
from covey.report.charts.chart import Chart, ink_on
from covey.table.messages import counted

# Given a snippet, vl-convert bundles without starting V8, which aborts under `ulimit -v`.
_GLOBALS = "window.vegaEmbed = vegaEmbed; window.vega = vega; window.vegaLite = vegaLite;"

_FOLDER = Path(__file__).parent


class Voice:
    """How a page words its advice. This one, for a page that is saved, speaks as the terminal."""

    def message(self, text: str, length: int) -> str:
        """A caveat, a note or a reason, cut to `length`."""
        return wording.clip(curled(text), length)

    def undo(self, decision: dict[str, Any], length: int, link: bool) -> Markup:
        """What undoes a decision of the summary. If that is cut, `link` leads to the whole."""
        typed = Markup("<code>{}</code>").format(wording.clip(decision["undo"], length))
        is_cut = link and len(decision["undo"]) > length
        return typed + Markup(' <a href="#appendix">in full</a>') if is_cut else typed


_voice: ContextVar[Voice] = ContextVar("voice")


@contextmanager
def speaking(voice: Voice) -> Iterator[None]:
    """Give this voice to every page that is rendered in the block."""
    token = _voice.set(voice)
    try:
        yield
    finally:
        _voice.reset(token)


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
    """A Jinja bytecode cache that, unlike Jinja's own, tolerates an unwritable folder."""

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


def render(template: str, charts: Iterable[Chart], /, **context: Any) -> str:
    """Fill a template that extends base.html. It finds each chart in `charts`, under its key."""
    by_key = {chart.key: chart for chart in charts}
    page = _environment().get_template(template)
    return page.render(
        charts=by_key,
        specs={key: chart.spec for key, chart in by_key.items()},
        bundle=Markup(vega_bundle()),
        **context,
    )


@functools.cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_FOLDER / "templates"),
        bytecode_cache=CompiledTemplates(),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals["static"] = _static
    environment.filters.update(
        number=wording.number,
        percent=wording.percent,
        score=wording.score,
        counted=counted,
        listing=wording.listing,
        clip=wording.clip,
        thousands="{:,}".format,
        ink=ink_on,
        wrappable=_wrappable,
        message=lambda *given: _voice.get(Voice()).message(*given),
        undo=lambda *given: _voice.get(Voice()).undo(*given),
    )
    return environment


def _wrappable(text: str) -> Markup:
    """Let a long name such as CASH_ADVANCE or MeatProducts break between its words."""
    return Markup("<wbr>").join(re.split(r"(?<=_)|(?<=[a-z]{2})(?=[A-Z][a-z])", text))


def _static(name: str) -> Markup:
    return Markup((_FOLDER / "static" / name).read_text(encoding="utf-8"))
