"""What the bot says, before any platform's markup."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple, cast, get_args

from ..engine.events import ThreadRef
from ..engine.text import ENGLISH, Catalogue

# `erase` confirms an opt-out. The rest are verbs of `Feedback`.
Press = Literal["mark", "reject", "undo", "solved", "nonquestion", "dismiss", "handled", "erase"]

_LINK = re.compile(r"\[([^\[\]]+)\]\((\{link\}|https?://[^\s(){}]+)\)|(\{link\}|https?://[^\s(){}]*[\w/])")


class Link(NamedTuple):
    label: str
    url: str


def linked(label: str, url: str | None) -> str | Link:
    """A link if there is an address, and otherwise only its words."""
    return Link(label, url) if url else label


@dataclass(frozen=True)
class Line:
    """Every string in a line is plain text, and may be a member's: the adapter escapes it and makes it fit."""

    parts: tuple[str | Link, ...]
    bullet: bool = False

    @property
    def plain(self) -> str:
        text = "".join(part if isinstance(part, str) else part.label for part in self.parts)
        return f"- {text}" if self.bullet else text


@dataclass(frozen=True)
class Button:
    """Its token holds all that a press needs, so buttons outlive a restart."""

    label: str
    press: Press
    ref: ThreadRef
    reply: str | None = None

    @property
    def token(self) -> str:
        return ":".join(("ap", self.press, self.ref.channel, self.ref.thread, self.reply or ""))

    @classmethod
    def from_token(cls, token: str, community: str) -> "Button | None":
        match token.split(":"):
            case ["ap", press, channel, thread, reply] if press in get_args(Press):
                return cls("", cast(Press, press), ThreadRef(community, channel, thread), reply or None)
        return None


@dataclass(frozen=True)
class Card:
    """One message: at most about twenty short lines and ten buttons.

    `to` is the member whom a reminder or a warning is for. The adapter's own words around a card come from `text`.
    """

    lines: tuple[Line, ...]
    buttons: tuple[Button, ...] = ()
    to: str | None = None
    text: Catalogue = ENGLISH

    @property
    def plain(self) -> str:
        return "\n".join(line.plain for line in self.lines)


def line(text: Catalogue, key: str, link: Link | None = None, *, bullet: bool = False, **values: str | int) -> Line:
    """A line of the catalogue, with its links. They are found before it is filled in, so no value can add one."""
    template, parts, start = text.template(key), list[str | Link](), 0
    for found in _LINK.finditer(template):
        address = found[2] or found[3]
        label, url = (link or Link("", "")) if address == "{link}" else Link(address, address)
        if found[1]:
            label = text.fill(found[1].replace("{link}", ""), values)
        parts += [text.fill(template[start : found.start()], values), linked(label or url, url)]
        start = found.end()
    return Line(tuple(filter(None, (*parts, text.fill(template[start:], values)))), bullet)


def say(text: Catalogue, *keys: str, buttons: tuple[Button, ...] = (), **values: str | int) -> Card:
    """A card with one line, of a sentence or two from the catalogue."""
    parts = [part for key in keys for part in (" ", *line(text, key, None, bullet=False, **values).parts)]
    return Card((Line(tuple(parts[1:])),), buttons, text=text)
