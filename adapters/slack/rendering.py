"""Draw cards and the draft check's modal in Block Kit.

Text goes in `rich_text` elements, which Slack shows as they are. mrkdwn has no way to escape `*`, `_` or a backtick.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, Literal

from ...engine.text import Catalogue
from ..cards import Button, Card, Line, Link
from ..contract import NoteKind
from .blocks import escape
from .translate import NOTE_BLOCK

Json = dict[str, Any]

BUTTON_ACTION = "answerpin-button-"
CHECK_VIEW = "answerpin-check"
DRAFT_FIELD = "draft"
DRAFT_CHARACTERS = 3_000

_LINES = 25
_PARTS = 10
_CARD_CHARACTERS = 8_000
_LINE_CHARACTERS = 1_000
_SUMMARY_CHARACTERS = 300
_BUTTONS = 25
_LABEL_CHARACTERS = 75
# Line breaks could forge a line, and direction controls could turn our own words round.
_UNSHOWN = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_WEB_ADDRESS = re.compile(r"https?://[!-;=?-{}~]+")


def message(card: Card, kind: NoteKind | Literal["digest"] | None = None) -> Json:
    """The arguments that show a card as a message. A note says its `kind`, so that it can be found again."""
    blocks = [_text_block(card.lines)]
    if kind:
        blocks[0]["block_id"] = NOTE_BLOCK + kind
    if kind == "reminder" and card.to:
        blocks[0]["elements"][0]["elements"][:0] = [{"type": "user", "user_id": card.to}, _text(" ")]
    if card.buttons:
        buttons = [_button(number, button) for number, button in enumerate(card.buttons[:_BUTTONS])]
        blocks.append({"type": "actions", "elements": buttons})
    return {"text": _summary(card), "blocks": blocks, "parse": "none", "link_names": False}


def check_view(text: Catalogue, draft: str, channel: str, result: Card | None = None) -> Json:
    """The draft, open to revision, under the `result` of its last check."""
    field: Json = {
        "type": "plain_text_input",
        "action_id": DRAFT_FIELD,
        "multiline": True,
        "max_length": DRAFT_CHARACTERS,
    }
    if draft:
        field["initial_value"] = draft
    box = {
        "type": "input",
        "block_id": DRAFT_FIELD,
        "label": _plain(text("form.question")),
        "hint": _plain(text("form.hint")),
        "element": field,
    }
    return {
        "type": "modal",
        "callback_id": CHECK_VIEW,
        "private_metadata": channel,
        "title": _plain(text("form.heading")),
        "submit": _plain(text("form.submit_again" if result else "form.submit")),
        "close": _plain(text("form.close")),
        "blocks": [_text_block(result.lines), box] if result else [box],
    }


def _summary(card: Card) -> str:
    """What a notification shows. Slack parses this text, so `@here` is broken up as well as `<!here>`."""
    first = _fit(card.lines[0].plain, _SUMMARY_CHARACTERS) if card.lines else ""
    return escape(first).replace("@", "@\u200b").strip() or "answerpin"


def _text_block(lines: Sequence[Line]) -> Json:
    lines = lines[:_LINES] or [Line(())]
    room = min(_LINE_CHARACTERS, _CARD_CHARACTERS // len(lines))
    elements: list[Json] = []
    for bullet, group in groupby(lines, lambda line: line.bullet):
        sections = [
            {"type": "rich_text_section", "elements": list(_spans(line, room)) or [_text(" ")]} for line in group
        ]
        elements += [{"type": "rich_text_list", "style": "bullet", "elements": sections}] if bullet else sections
    return {"type": "rich_text", "elements": elements}


def _spans(line: Line, room: int) -> Iterator[Json]:
    """A link's address counts against the room too. Without room for it, its label stands alone."""
    for part in line.parts[:_PARTS]:
        label, url = part if isinstance(part, Link) else (part, "")
        if len(url) >= room or not _WEB_ADDRESS.fullmatch(url):
            url = ""
        if text := _fit(label or url, room - len(url)):
            yield {"type": "link", "url": url, "text": text} if url else _text(text)
            room -= len(text) + len(url)


def _button(number: int, button: Button) -> Json:
    return {
        "type": "button",
        "action_id": f"{BUTTON_ACTION}{number}",
        "text": _plain(_fit(button.label, _LABEL_CHARACTERS).strip() or button.press),
        "value": button.token,
    }


def _fit(text: str, room: int) -> str:
    if len(text) > room:
        text = text[: room - 1] + "…" if room > 0 else ""
    return _UNSHOWN.sub(" ", text)


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _plain(text: str) -> Json:
    return {"type": "plain_text", "text": text, "emoji": False}
