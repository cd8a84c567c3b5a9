"""How a forwarded message stands in the message that carries it, on Discord and Slack."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ..engine.events import Forwarded

_CODE_BLOCK = re.compile(r"(```.+?```)", re.S)


class Part(NamedTuple):
    """A piece of a message. A forwarded one has its original's id and author, as far as the platform gives them."""

    text: str | None
    post: str | None = None
    author: str | None = None


class Content(NamedTuple):
    body: str
    forwards: tuple[Forwarded, ...] = ()


def joined(parts: Iterable[Part], separator: str) -> Content:
    body, forwards = "", []
    for text, post, author in parts:
        if text:
            start = len(body)
            body += (separator if body else "") + text
            if post or author:
                forwards.append(Forwarded(start, len(body), post, author))
    return Content(body, tuple(forwards))


def quoted(text: str, mark: str) -> str:
    """A quote, so that forwarded thanks are never taken for the sender's. Code blocks stay code."""
    lines: list[str] = []
    for index, piece in enumerate(_CODE_BLOCK.split(text)):
        lines += [piece] if index % 2 else (f"{mark} {line}" for line in piece.strip().splitlines())
    return "\n".join(lines)
