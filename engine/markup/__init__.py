"""Parse any platform's markup into one structure, so that a message reads the same wherever it was written."""

from functools import lru_cache

from ..secrets import holds_secret
from ..threads import Markup
from .document import Document, Kind, Span
from .to_html import to_html
from .tree import read_html

__all__ = ["Document", "Kind", "Span", "heading", "parse"]

_HEADING_WIDTH = 80


@lru_cache(maxsize=32)  # The ranker, the tips and the search each ask for a new message in turn.
def parse(body: str, markup: Markup) -> Document:
    return read_html(to_html(body, markup))


def heading(title: str | None, body: str, markup: Markup) -> str:
    """What to call a message in a list, on one line: its title, or how it starts."""
    if not title:
        document = parse(body, markup)
        title = document.text or " ".join(document.texts(Kind.CODE, Kind.LINK)) or "(no text)"
    line = " ".join(title[: 4 * _HEADING_WIDTH].split())
    if holds_secret(line):
        return "(holds a secret)"  # Digests and links would spread it, and outlast its removal.
    return line if len(line) <= _HEADING_WIDTH else line[: _HEADING_WIDTH - 1] + "…"
