"""The report as the page shows it: with controls for its advice, and a script to talk to the page.

A downloaded report has neither, since it is read without Covey.
"""

import html
import json
import re
from pathlib import Path
from typing import Any

from markupsafe import Markup

from covey import Result
from covey.explain.wording import clip
from covey.report.html import Voice, speaking
from covey.web.wording import Part, undoing, worded

_STATIC = Path(__file__).with_name("static")
# The command that repeats the run, in a <pre>, is meant to be typed.
_TYPED = re.compile(r"(?<!<pre>)<code>(-[^<]*|covey [^<]*)</code>")


class _PageVoice(Voice):
    def message(self, text: str, length: int) -> Markup:
        return _markup(worded(text if len(text) <= length else clip(text, length)))

    def undo(self, decision: dict[str, Any], length: int, link: bool) -> Markup:
        return _markup(undoing(decision))


def framed_report(result: Result) -> str:
    """The report's HTML."""
    with speaking(_PageVoice()):
        body, closing, scripts = result.report().partition("</main>")
    style, script = ((_STATIC / f"in-report.{end}").read_text("utf-8") for end in ("css", "js"))
    added = f"<style>{style}</style><script>{script}</script>"
    return _TYPED.sub(_typed, body) + closing + added + scripts


def _typed(code: re.Match[str]) -> str:
    """A flag or a command that a template itself names."""
    text = html.unescape(code[1])
    return _markup(worded(text if text.startswith("-") else f"`{text}`"))


def _markup(parts: list[Part]) -> Markup:
    button = Markup('<button data-control="{}">{}</button>')
    return Markup().join(
        part if isinstance(part, str) else button.format(json.dumps(part), part["text"])
        for part in parts
    )
