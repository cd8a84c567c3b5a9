"""Write cards as Discourse Markdown in which no text can mention, link, embed or format anything."""

import re
from dataclasses import replace
from itertools import groupby
from typing import Literal, NamedTuple
from urllib.parse import quote, urlencode

from ...engine.text import Catalogue
from ..cards import Button, Card, Line, Link, line
from .command_syntax import format_command

POST_CHARACTERS = 32_000
_TEXT_CHARACTERS = 500
_ADDRESS_CHARACTERS = 500
_COMMAND = "\ufffc"  # Stands for a command while the words around it are escaped.
_PRIVATE_NOTES = ("tips", "warning", "reminder", "offer", "withdrawn")
_MARKUP = re.compile(r"[\\`*_\[\]<>&~|$#!^]")
_BLOCK_START = re.compile(r"^(\d*)([-+=:.)])")
# Discourse finds mentions, hashtags, addresses and [tags] after it has undone escapes. Only code is safe from that.
_LIVE = re.compile(r"[@\[]|//|#\D|[^\W_]\.[^\W\d_]{2}")
# Between a link's brackets, these could be BBCode. A quote would notify whoever it names.
_TAG = re.compile(r"/|quote|[a-z](?:[^ ]*$|.*=)", re.I | re.A)
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069\ufeff]")


def note(card: Card, bot: str, label: str) -> str:
    commands = ", ".join(f"`{format_command(card.text, button, bot, private=False)}`" for button in card.buttons)
    return _post(card, [f"<small>{_own(card.text, 'reply_with')} {commands}</small>"] if commands else [], label)


def message(card: Card, bot: str, site: str, label: str) -> str:
    """The last line also carries the shortest answers past the forum's minimum length."""
    text = card.text
    if not card.buttons:
        return _post(card, [f"<small>{_own(text, 'footer', f'@{bot} help')}</small>"], label)
    choices = _choices(card)
    others = [button for button in card.buttons if button not in choices]
    commands = [f"- {_button(text, it, bot, site)}: `{format_command(text, it, bot, private=True)}`" for it in others]
    footer = ["\n".join(commands)] if commands else []
    if choices:
        numbers = " · ".join(_button(text, button, bot, site) for button in choices)
        example = f"{text('typed.choice')} 1"  # A private message needs ten characters, so a number alone will not do.
        footer.insert(0, f"{_own(text, 'choose', example)} {numbers}")
    else:
        footer.insert(0, _own(text, "click_or_reply"))
    if len(topics := {button.ref.thread for button in card.buttons}) == 1 and (topic := topics.pop()):
        footer.append(marker(" ".join(["about", topic, *(str(button.reply) for button in choices)])))
    return _post(card, footer, label)


def about(what: Literal["question", "command", "reaction"], url: str, card: Card) -> Card:
    """A private message has to say what it is about."""
    return replace(card, lines=(line(card.text, f"discourse.about_{what}", Link("", url)), *card.lines))


def _own(text: Catalogue, name: str, command: str = "") -> str:
    """One of the adapter's own lines, with a command to copy as code."""
    return _line(line(text, f"discourse.{name}", command=_COMMAND)).replace(_COMMAND, f"`{command}`")


def _choices(card: Card) -> list[Button]:
    """The buttons that offer several replies of one topic, or a single one with no way to reject it."""
    marks = [button for button in card.buttons if button.press == "mark"]
    return [] if any(button.press == "reject" for button in card.buttons) else marks


def _button(text: Catalogue, button: Button, bot: str, site: str) -> str:
    """The nearest thing to a button: a link that opens a message to the bot with the command written in it."""
    body = format_command(text, button, bot, private=True)
    fields = {"username": bot, "title": text("subject.command"), "body": body}
    return _link(Link(button.label, f"{site}/new-message"), urlencode(fields, quote_via=quote))


def marker(label: str) -> str:
    """How a post with this label ends. Readers do not see it, and it makes equal notes differ, as the forum demands."""
    return f"<!-- answerpin {label} -->"


def label_of(raw: str) -> list[str]:
    found = re.search(r"<!-- answerpin ([\w ]{1,80}) -->$", raw[-120:].rstrip())
    return found[1].split() if found else []


class Context(NamedTuple):
    """What one of the bot's private messages is about, so that an answer to it need not say."""

    topic: int
    choices: tuple[int, ...] = ()


def context_of(raw: str) -> Context | None:
    if found := re.search(r"<!-- answerpin about (\d+)((?: \d+)*) -->\s+<!--[\w ]+-->$", raw[-240:].rstrip()):
        return Context(int(found[1]), tuple(map(int, found[2].split())))
    match label_of(raw):
        case [kind, topic, *_] if kind in _PRIVATE_NOTES and topic.isdecimal():
            return Context(int(topic))
    return None


def _post(card: Card, footer: list[str], label: str) -> str:
    ending = [*footer, marker(label)]
    room, blocks = POST_CHARACTERS - sum(len(block) + 2 for block in ending), list[str]()
    for its in card.lines:
        text = _line(its)
        if (room := room - len(text) - 2) < 0:
            break
        if its.bullet and blocks and blocks[-1].startswith("- "):
            blocks[-1] += f"\n{text}"
        elif text:
            blocks.append(text)
    return "\n\n".join([*blocks, *ending])


def _line(line: Line) -> str:
    pieces: list[str] = []
    for is_text, parts in groupby(line.parts, lambda part: isinstance(part, str) or not _is_address(part.url)):
        if is_text:
            pieces.append(_text("".join(part if isinstance(part, str) else part.label for part in parts)))
        else:
            pieces += [_link(part) for part in parts if isinstance(part, Link)]
    text = _BLOCK_START.sub(r"\1\\\2", "".join(pieces).strip())
    return f"- {text}" if line.bullet and text else text


def _is_address(url: str) -> bool:
    return url.startswith(("http://", "https://")) and len(url) <= _ADDRESS_CHARACTERS


def _link(link: Link, query: str = "") -> str:
    address = quote(link.url, safe=":/?=#%-", errors="replace") + (query and f"?{query}")
    label = _text(link.label).strip() or "→"
    if _TAG.match(label):
        label = f"&#{ord(label[0])};{label[1:]}"
    return f"[{label}]({address})"


def _text(text: str) -> str:
    text = re.sub(r"\s+", " ", _INVISIBLE.sub("", text))
    if len(text) > _TEXT_CHARACTERS:
        text = text[: _TEXT_CHARACTERS - 1] + "…"
    return " ".join(map(_word, text.split(" ")))


def _word(word: str) -> str:
    if _LIVE.search(word):
        return "`" + word.replace("`", "'") + "`"
    return _MARKUP.sub(r"\\\g<0>", word)
