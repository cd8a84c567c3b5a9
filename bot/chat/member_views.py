"""The notes and private answers that members see, as cards. Their words are in `engine/text/`."""

from collections.abc import Sequence
from typing import NamedTuple

from ...adapters.cards import Button, Card, Line, Link, Press, line, linked, say
from ...adapters.contract import Closure
from ...engine.events import ThreadRef
from ...engine.policy.follow_up import SECRET_TIP
from ...engine.policy.shown import AnswerNote
from ...engine.predictions import Tip
from ...engine.text import Catalogue
from ...engine.tips import DraftCheck, Revision

_IN_HELP = ("solved", "nonquestion", "undo", "search", "check", "optout", "queue", "status", "retrain")


class Choice(NamedTuple):
    """A reply to choose from. `heading` is its first words."""

    reply: str
    author: str | None
    heading: str
    url: str | None


def button(text: Catalogue, press: Press, ref: ThreadRef, reply: str | None = None) -> Button:
    return Button(text(f"button.{press}"), press, ref, reply)


def receipt(text: Catalogue, name: str, ref: ThreadRef) -> Card:
    return say(text, f"receipt.{name}", buttons=(button(text, "undo", ref),))


def confirm_optout(text: Catalogue, community: str) -> Card:
    erase = button(text, "erase", ThreadRef(community, "", ""), text.language)
    return say(text, "privacy.confirm", buttons=(erase,))


def help_card(text: Catalogue, platform: str) -> Card:
    mark = line(text, f"help.mark_on_{platform}", command=text("typed.mark"))
    commands = (line(text, f"help.{name}", bullet=True) for name in _IN_HELP)
    return Card((line(text, "help.about"), mark, *commands), text=text)


def which_reply(text: Catalogue, choices: Sequence[Choice], ref: ThreadRef, *more: Button) -> Card:
    lines, buttons = [line(text, "receipt.which_reply")], []
    for number, (reply, author, heading, url) in enumerate(choices, 1):
        lines.append(Line((f"#{number} {author}: " if author else f"#{number} ", linked(heading, url))))
        buttons.append(Button(f"#{number}", "mark", ref, reply))
    return Card(tuple(lines), (*buttons, *more), text=text)


def solved_by(text: Catalogue, choice: Choice, ref: ThreadRef, closure: Closure | None) -> Card:
    said = line(text, "receipt.solved_by", Link(choice.heading, choice.url or ""))
    unshown = [line(text, f"receipt.marked_{closure}")] if closure else []
    return Card((said, *unshown), (button(text, "reject", ref, choice.reply), button(text, "undo", ref)), text=text)


def reminder(text: Catalogue, ref: ThreadRef, asker: str | None) -> Card:
    return Card((line(text, "note.reminder"),), (button(text, "solved", ref),), asker, text)


def secret_warning(text: Catalogue, ref: ThreadRef, post: str, url: str | None, author: str | None) -> Card:
    return Card((line(text, "note.warning", Link("", url or "")),), (button(text, "handled", ref, post),), author, text)


def answer_note(text: Catalogue, note: AnswerNote, ref: ThreadRef, url: str | None) -> Card:
    match list(filter(None, map(text.reason, note.reasons))):
        case [first, second, *_]:
            reasons = text("note.two_reasons", first=first, second=second)
        case [first]:
            reasons = text("note.one_reason", first=first)
        case _:
            reasons = ""
    before = {"marked": [button(text, "undo", ref)], "suggested": [button(text, "mark", ref, note.reply)]}
    buttons = (*before.get(note.kind, ()), button(text, "reject", ref, note.reply))
    return Card((line(text, f"note.{note.kind}", Link("", url or ""), reasons=reasons),), buttons, text=text)


def tips_note(text: Catalogue, tips: Sequence[Tip], solved: Sequence[Link], ref: ThreadRef) -> Card:
    return Card(_advice(text, "note.tips", tips, solved), (button(text, "dismiss", ref),), text=text)


def draft_check(text: Catalogue, check: DraftCheck, revision: Revision | None, solved: Sequence[Link]) -> Card:
    advice = _advice(text, "check.tips", (*check.tips, *check.requests), solved)
    return Card((*verdict(text, check, revision).lines, *advice), text=text)


def verdict(text: Catalogue, check: DraftCheck, revision: Revision | None) -> Card:
    return say(text, *(f"check.{name}" for name in (revision, check.estimate) if name))


def _advice(text: Catalogue, lead: str, tips: Sequence[Tip], solved: Sequence[Link]) -> tuple[Line, ...]:
    """A secret is a danger and not a way to a sooner answer, so it stands above the list."""
    lines = [line(text, f"tip.{tip.id}") for tip in tips if tip.id == SECRET_TIP]
    if others := [tip for tip in tips if tip.id != SECRET_TIP]:
        lines += [line(text, lead), *(line(text, f"tip.{tip.id}", bullet=True, found=tip.found) for tip in others)]
    if solved:
        lines += [line(text, "note.similar"), *(Line((link,), bullet=True) for link in solved)]
    return tuple(lines)
