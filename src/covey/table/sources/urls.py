"""Database URLs, and hiding the secrets in them."""

import re
from urllib.parse import unquote, unquote_plus

_PASSWORD = re.compile(r"(?s)^[^/]*://[^:/?]*:(.*)@")
# A value runs up to the next key, because one that was not escaped may hold an ampersand.
_QUERY_VALUE = re.compile(r"(?s)[?&;][^?&;=]*=(.*?)(?=&[\w.-]+=|\Z)")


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
    """They overlap where an unescaped @ or ? leaves it open where the password ends."""
    return [found.span(1) for each in (_PASSWORD, _QUERY_VALUE) for found in each.finditer(url)]
