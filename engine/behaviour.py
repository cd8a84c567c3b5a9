"""How the bot behaves in one channel."""

from typing import Annotated, Literal

import msgspec

from .verdicts import Thresholds

_PATIENCE = 3

Probability = Annotated[float, msgspec.Meta(gt=0, le=1)]
Seconds = Annotated[float, msgspec.Meta(ge=0, le=86_400)]


class Behaviour(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    mode: Literal["observe", "suggest", "pin"] = "pin"
    pin_threshold: Probability | None = None
    suggest_threshold: Probability | None = None
    settle_seconds: Seconds = 600
    longest_settle_seconds: Seconds = 28_800
    quiet_after_hours: Annotated[float, msgspec.Meta(gt=0, le=87_600)] = 12
    tips: bool = True
    tips_wait_seconds: Seconds = 120
    tips_off: frozenset[str] = frozenset()
    similar: bool = True
    group: str | None = None
    mark_emoji: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        if self.pin_threshold and self.suggest_threshold and self.suggest_threshold > self.pin_threshold:
            raise ValueError("`suggest_threshold` must not be above `pin_threshold`")
        if self.quiet_after_hours * 3600 <= max(
            self.settle_seconds, self.longest_settle_seconds, self.tips_wait_seconds
        ):
            raise ValueError(
                "`quiet_after_hours` must exceed `settle_seconds`, `longest_settle_seconds` and the tips' wait"
            )

    def is_mark(self, emoji: str) -> bool:
        """Whether reacting with this character or `:shortcode:` marks a solution."""
        from .markup.tree import plain_emoji

        return any(plain_emoji(mark) == plain_emoji(emoji) for mark in self.mark_emoji)

    def patience(self, age: float) -> float:
        """How long to wait for the asker to confirm a reply, in a thread that has run for `age` seconds."""
        return max(self.settle_seconds, min(_PATIENCE * age, self.longest_settle_seconds))

    def thresholds(self, model: Thresholds) -> Thresholds:
        """The model's own thresholds, where this channel sets none."""
        return Thresholds(self.pin_threshold or model.pin, self.suggest_threshold or model.suggest)
