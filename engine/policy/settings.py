"""How the bot behaves in one channel."""

from typing import Annotated, Literal

import msgspec

from ..language import LANGUAGES, Language
from ..predictions import Thresholds

Probability = Annotated[float, msgspec.Meta(gt=0, le=1)]
Seconds = Annotated[float, msgspec.Meta(ge=0, le=86_400)]


class ChannelSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    mode: Literal["observe", "suggest", "pin", "pin_only"] = "pin"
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
    solved_emoji: frozenset[str] = frozenset()
    solved_tags: frozenset[str] = frozenset({"solved", "resolved"})
    solved_title: bool = True
    close_solved: bool = False
    close_wait_seconds: Seconds = 600
    remind_after_hours: Annotated[float, msgspec.Meta(gt=0, le=720)] | None = None
    open_threads: bool = False
    language: Literal["auto", Language] = "auto"
    fallback_language: Language = "en"

    def __post_init__(self) -> None:
        if self.pin_threshold and self.suggest_threshold and self.suggest_threshold > self.pin_threshold:
            raise ValueError("`suggest_threshold` must not be above `pin_threshold`")
        if self.quiet_after_hours * 3600 <= max(
            self.settle_seconds, self.longest_settle_seconds, self.tips_wait_seconds
        ):
            raise ValueError(
                "`quiet_after_hours` must exceed `settle_seconds`, `longest_settle_seconds` and the tips' wait"
            )

    def may_act(self, since: float, now: float) -> bool:
        """Whether something that happened at `since` is recent enough for the bot to add anything to its thread."""
        return self.mode != "observe" and now - since <= self.quiet_after_hours * 3600

    def is_mark(self, emoji: str) -> bool:
        """Whether reacting with this character or `:shortcode:` marks a solution."""
        return _is_among(emoji, self.mark_emoji)

    def says_solved(self, emoji: str) -> bool:
        """Whether this reaction, on the question, says that the thread is solved."""
        return _is_among(emoji, self.solved_emoji)

    def language_for(self, written: str | None) -> str:
        """The language to answer in. `written` is the member's, or None where their words do not show one."""
        if self.language != "auto":
            return self.language
        return written if written and written in LANGUAGES else self.fallback_language

    def thresholds(self, model: Thresholds) -> Thresholds:
        """The model's own thresholds, where this channel sets none."""
        return Thresholds(self.pin_threshold or model.pin, self.suggest_threshold or model.suggest)


def _is_among(emoji: str, listed: frozenset[str]) -> bool:
    from ..markup.tree import plain_emoji

    return any(plain_emoji(each) == plain_emoji(emoji) for each in listed)
