"""What members see the bot do when a thread goes from one state to another."""

from dataclasses import dataclass
from typing import Literal

from .shown import AnswerNote, Closed, Content, Offer, Reminder, SecretWarning, SolvedBadge, TipsNote

Kind = Literal[
    "pin", "unpin", "suggest", "solved", "marked", "tips", "warn", "remind", "offer", "withdraw",
    "badge", "unbadge", "close", "reopen",
]  # fmt: skip


@dataclass(frozen=True)
class Action:
    """One thing that the bot did. `detail` holds the reasons, or the tips' ids."""

    action: Kind
    reply: str | None = None
    detail: tuple[str, ...] = ()


def action_between(before: Content, after: Content) -> Action | None:
    """None if the change only rewords a note."""
    match before, after:
        case _, str():
            return Action("pin", after)
        case str(), None:
            return Action("unpin", before)
        case AnswerNote(), None:
            return Action("withdraw", before.reply)
        case TipsNote() | SecretWarning() | Reminder(), None:
            return Action("withdraw")
        case AnswerNote(), AnswerNote() if (before.kind, before.reply) == (after.kind, after.reply):
            return None
        case _, AnswerNote():
            return Action("suggest" if after.kind == "suggested" else after.kind, after.reply, after.reasons)
        case _, TipsNote():
            return Action("tips", None, tuple(tip.id for tip in after.tips))
        case _, SecretWarning():
            return Action("warn", after.reply)
        case _, Reminder():
            return Action("remind")
        case _, Offer():
            return Action("offer")
        case (None, SolvedBadge()) | (SolvedBadge(), None):
            return Action("unbadge" if before else "badge")
        case (None, Closed()) | (Closed(), None):
            return Action("reopen" if before else "close")
    return None
