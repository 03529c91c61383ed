"""Turn a template and some charts into one page that needs no other file."""

import functools
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from covey.explain import wording
from covey.report.cache import CompiledTemplates, vega_bundle
from covey.report.charts.chart import Chart
from covey.report.charts.palette import ink_on
from covey.table.wording import counted

_FOLDER = Path(__file__).parent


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
        grouped="{:,}".format,
        ink=ink_on,
        wrappable=_wrappable,
    )
    return environment


def _wrappable(text: str) -> Markup:
    """Let a long name such as CASH_ADVANCE or MeatProducts break between its words."""
    return Markup("<wbr>").join(re.split(r"(?<=_)|(?<=[a-z]{2})(?=[A-Z][a-z])", text))


def _static(name: str) -> Markup:
    return Markup((_FOLDER / "static" / name).read_text(encoding="utf-8"))
