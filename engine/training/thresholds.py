"""Choose when to pin and to suggest, from threads replayed through the policy by a model that never saw them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..assessment import Case, assess
from ..behaviour import Behaviour
from ..playback import arrival_times
from ..ranking.ranker import UNTRIED_CEILING
from ..verdicts import Ranker, Thresholds
from .labels import Genre, Labelled

# Marks are so noisy that precision hardly rises above this pin threshold, while coverage goes on falling.
CAUTIOUS = Thresholds(pin=0.88, suggest=0.65)
# Short threads and model-labelled ones flatter. Against the marks of longer threads, pins do about 0.03 worse.
PIN_PRECISION = 0.93
SUGGESTION_PRECISION = 0.67

_PINS = range(round(100 * UNTRIED_CEILING) + 3, round(100 * CAUTIOUS.pin))
_SUGGESTIONS = range(45, 66)
_ENOUGH = 60  # Fewer pins or suggestions than this say too little about their precision.
_A_DAY = 86_400
# With thresholds this low the policy shows every guess that it would weigh.
_WATCHFUL = Behaviour(tips=False, pin_threshold=_PINS[0] / 100, suggest_threshold=0.01)


class Claim(NamedTuple):
    """A reply's probability at each moment when it was the bot's guess."""

    probabilities: Sequence[float]
    right: bool


def claims_of(item: Labelled, ranker: Ranker) -> list[Claim]:
    if item.genre is not Genre.FORUM or not item.is_instructive:
        return []
    thread, times = item.thread, arrival_times(item.thread)
    guesses: dict[str, list[float]] = {}
    for count, now in enumerate([*times[2:], times[-1] + _A_DAY], 1):
        assessment = assess(Case(thread.prefix(count), times[: count + 1]), ranker, _WATCHFUL, now)
        if (guess := assessment.guess) and assessment.guess_settles is None:
            guesses.setdefault(guess.reply.id, []).append(guess.reply.probability)
    right = {thread.replies[place].id for place in item.solutions or ()}
    return [Claim(probabilities, reply in right) for reply, probabilities in guesses.items()]


def fit_thresholds(claims: Sequence[Claim]) -> Thresholds:
    """The lowest thresholds that reach the wanted precisions. Pins stay above the ceiling on untried replies."""
    pin = _lowest(_PINS, lambda low: pins(claims, low), PIN_PRECISION) or CAUTIOUS.pin
    suggest = _lowest(_SUGGESTIONS, lambda low: suggestions(claims, Thresholds(pin, low)), SUGGESTION_PRECISION)
    return Thresholds(pin, suggest or CAUTIOUS.suggest)


def pins(claims: Sequence[Claim], threshold: float) -> list[bool]:
    """Whether each pin would have been right, also one that was later moved."""
    return [claim.right for claim in claims if max(claim.probabilities) >= threshold]


def suggestions(claims: Sequence[Claim], thresholds: Thresholds) -> list[bool]:
    """Whether each suggestion would have been right. A reply that is pinned outright is never suggested."""
    firsts = (next((p for p in claim.probabilities if p >= thresholds.suggest), 1) for claim in claims)
    return [claim.right for claim, first in zip(claims, firsts, strict=True) if first < thresholds.pin]


def _lowest(percents: range, outcomes: Callable[[float], list[bool]], precision: float) -> float | None:
    for percent in percents:
        rights = outcomes(percent / 100)
        if len(rights) >= _ENOUGH and sum(rights) >= precision * len(rights):
            return percent / 100
    return None
