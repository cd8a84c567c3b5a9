"""Cards as Discord messages, and the draft check's form. Whatever a card holds stays plain text, and fits."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple
from urllib.parse import quote

import discord

from ...engine.text import Catalogue
from ..cards import Button, Card, Line, Link

SUBMIT = "ap:check"
REVISE = "ap:revise"
CONTENT_LIMIT = 2000
_EMBED_LIMIT = 4096
_TITLE_LIMIT = 100
_BODY_LIMIT = 4000
_LABEL_LIMIT = 80
_TOKEN_LIMIT = 100
_ROWS = _ROW_WIDTH = 5
_URL_LIMIT = 300
_SHORTEST_PART = 20
_GAP = "\u200b"

# Line breaks, control characters, halves of characters, and the marks that turn the direction of later text.
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]+")
_MARKUP = re.compile(r"[\\*_~`|\[\]<>#]")
# Backslashes do not stop a mention, an address or an invitation from being recognised.
_LIVE = re.compile(r"(?<=@)|(?<=:)(?=/)|(?<=discord)(?=\.|app\.)", re.I)
_LIST_MARK = re.compile(r"^(\d*(?=[.)](?: |$))|(?=[-+]))")


class Draft(NamedTuple):
    """A draft travels in its author's private answer, so the bot keeps none."""

    title: str = ""
    body: str = ""

    @classmethod
    def from_form(cls, components: Iterable[Mapping[str, Any]]) -> "Draft":
        fields = (label.get("component", {}) for label in components)
        values = {field.get("custom_id"): field.get("value") or "" for field in fields}
        return cls(values.get("title", "").strip(), values.get("body", ""))

    @classmethod
    def from_answer(cls, message: discord.Message | None) -> "Draft":
        if message is None or not message.embeds:
            return cls()
        return cls(message.embeds[0].title or "", message.embeds[0].description or "")

    def form(self, text: Catalogue) -> discord.ui.Modal:
        form = discord.ui.Modal(title=text("form.heading"), custom_id=SUBMIT)
        title: discord.ui.TextInput[discord.ui.Modal] = discord.ui.TextInput(
            custom_id="title", default=self.title or None, required=False, max_length=_TITLE_LIMIT
        )
        body: discord.ui.TextInput[discord.ui.Modal] = discord.ui.TextInput(
            custom_id="body", default=self.body or None, style=discord.TextStyle.paragraph, max_length=_BODY_LIMIT
        )
        form.add_item(discord.ui.Label(text=text("form.title"), component=title))
        form.add_item(discord.ui.Label(text=text("form.question"), component=body))
        form.stop()  # discord.py would keep every form that is never sent in.
        return form

    def preview(self, text: Catalogue) -> discord.Embed:
        return discord.Embed(title=self.title or None, description=self.body).set_footer(text=text("form.your_draft"))


def content(card: Card, limit: int = CONTENT_LIMIT) -> str:
    """Too long a card has its longest parts cut first, and loses lines only when that is not enough."""
    lines = list(card.lines)
    draw = partial(_text, lines, _escape(card.text("button.open")))
    while _size(draw(_SHORTEST_PART)) > limit:
        lines.pop()
    if _size(whole := draw(limit)) <= limit:
        return whole if whole.strip() else _GAP
    widths = range(_SHORTEST_PART, limit)
    fitting = bisect_right(widths, limit, key=lambda width: _size(draw(width)))
    return draw(widths[fitting - 1])


def note(card: Card, to: str | None) -> str:
    """A note's content, which starts with a mention if it is addressed `to` a member."""
    mention = f"<@{to}> " if to else ""
    return mention + content(card, CONTENT_LIMIT - len(mention))


def embed(card: Card) -> discord.Embed:
    """A list of links needs more room than a message's content has."""
    return discord.Embed(description=content(card, _EMBED_LIMIT))


def view(buttons: Sequence[Button]) -> discord.ui.View:
    """A review's buttons come in a pair for each thread, so its rows are as narrow as they can be."""
    unique = {button.token: button for button in buttons if _size(button.token) <= _TOKEN_LIMIT}
    shown = list(unique.values())[: _ROWS * _ROW_WIDTH]
    width = max(2, math.ceil(len(shown) / _ROWS)) if len({button.ref for button in shown}) > 1 else _ROW_WIDTH
    return inert_view(
        discord.ui.Button(
            label=_clip(button.label, _LABEL_LIMIT // 2).strip() or button.press,
            custom_id=button.token,
            style=discord.ButtonStyle.success if button.press == "mark" else discord.ButtonStyle.secondary,
            row=index // width,
        )
        for index, button in enumerate(shown)
    )


def inert_view(buttons: Iterable[discord.ui.Button[discord.ui.View]]) -> discord.ui.View:
    """discord.py keeps no stopped view in memory. Presses are told by their ids, so they outlive a restart."""
    result = discord.ui.View(timeout=None)
    for button in buttons:
        result.add_item(button)
    result.stop()
    return result


def _text(lines: Sequence[Line], opener: str, width: int) -> str:
    return "\n".join(_line(line, opener, width) for line in lines)


def _line(line: Line, opener: str, width: int) -> str:
    parts = [_usable(part, width) for part in line.parts]
    pieces: list[str] = []
    for is_text, group in groupby(parts, lambda part: isinstance(part, str)):
        # Neighbouring texts are escaped as one, as together they could spell an address.
        run = list(group)
        links = (_link(part, opener) for part in run if isinstance(part, Link))
        pieces += [_escape("".join(map(str, run)))] if is_text else links
    text = _LIST_MARK.sub(r"\1\\", "".join(pieces).strip())
    return f"- {text}" if line.bullet else text


def _usable(part: str | Link, width: int) -> str | Link:
    if isinstance(part, str):
        return _clip(part, width)
    address = quote(part.url[: _URL_LIMIT + 1], safe=":/?#&=%+,;", errors="replace")
    label = _clip(part.label, width)
    return Link(label, address) if address.startswith(("https://", "http://")) and len(address) <= _URL_LIMIT else label


def _link(link: Link, opener: str) -> str:
    """Discord shows backslashes in a label, and refuses some labels outright, so only plain words go in one."""
    label = _escape(link.label)
    if (
        label == link.label
        and label.strip()
        and all(ord(character) < 0x2100 or character.isalnum() for character in label)
    ):
        return f"[{label}](<{link.url}>)"
    return f"{label} ([{opener}](<{link.url}>))"


def _escape(text: str) -> str:
    return _LIVE.sub(_GAP, _MARKUP.sub(r"\\\g<0>", text))


def _clip(text: str, width: int) -> str:
    text = _UNPRINTABLE.sub(" ", text[: 2 * CONTENT_LIMIT])
    return text if len(text) <= width else text[: width - 1] + "…"


def _size(text: str) -> int:
    """An emoji may count twice."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
