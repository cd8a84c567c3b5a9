"""What the bot can show in a thread. Each field of `State` is a slot of the outbox, stored under that name."""

from typing import Literal

import msgspec

from ..predictions import Tip
from ..similarity import Citation


class AnswerNote(msgspec.Struct, frozen=True):
    """`solved` and `suggested` are the model's word; `marked` is a human's."""

    kind: Literal["solved", "suggested", "marked"]
    reply: str
    reasons: tuple[str, ...] = ()


class TipsNote(msgspec.Struct, frozen=True):
    tips: tuple[Tip, ...]
    similar: tuple[Citation, ...] = ()

    def differs_only_in_wording(self, new: "TipsNote") -> bool:
        """A note is not rewritten for that. The first release stored no findings."""
        return (self.similar, len(self.tips)) == (new.similar, len(new.tips)) and all(
            old.id == tip.id and old.found in ("", tip.found) for old, tip in zip(self.tips, new.tips, strict=True)
        )


class SecretWarning(msgspec.Struct, frozen=True):
    """A note that the message `reply` holds a secret."""

    reply: str


class Reminder(msgspec.Struct, frozen=True):
    """A note that asks the asker whether the thread is solved."""


class Offer(msgspec.Struct, frozen=True):
    """The likeliest replies, told in private to the member whose reaction said that the thread is solved."""

    replies: tuple[str, ...]


class SolvedBadge(msgspec.Struct, frozen=True):
    """The community's solved tag or reaction."""


class Closed(msgspec.Struct, frozen=True):
    """The thread is archived or closed."""


class State(msgspec.Struct, frozen=True):
    """Everything that the bot shows in a thread."""

    pin: str | None = None
    answer: AnswerNote | None = None
    tips: TipsNote | None = None
    warning: SecretWarning | None = None
    reminder: Reminder | None = None
    offer: Offer | None = None
    badge: SolvedBadge | None = None
    closed: Closed | None = None

    @property
    def names_solution(self) -> bool:
        """A note can do so alone, where a reply cannot be pinned."""
        return self.pin is not None or (self.answer is not None and self.answer.kind != "suggested")


Content = str | AnswerNote | TipsNote | SecretWarning | Reminder | Offer | SolvedBadge | Closed | None
