"""Choose when to pin and to suggest, by simulating the bot on threads that the model never saw."""

from collections.abc import Sequence

from ..evaluation.claims import Tally
from ..policy.precision import PIN_PRECISION
from ..policy.settings import ChannelSettings
from ..policy.simulate import CachedRanker, claims
from ..predictions import Ranker, Thresholds
from .labels import Labelled

CAUTIOUS = Thresholds(pin=0.9, suggest=0.85)
NEVER = Thresholds(pin=1, suggest=1)
WRONG_CLAIMS = 0.06  # The share of threads that may get one.

_LEVELS = [percent / 100 for percent in range(50, 100)]
_ENOUGH = 30  # Fewer pins than this say too little about their precision.


def fit_thresholds(items: Sequence[Labelled], ranker: Ranker) -> tuple[Thresholds, Tally]:
    """The lowest thresholds that keep to both limits, and what the bot would have claimed at them.

    If the pins are too few or too often wrong at every level, the ranker keeps the thresholds that it has.
    """
    cached = [CachedRanker(ranker, ranker.thresholds) for _ in items]

    def tally(thresholds: Thresholds) -> Tally:
        return Tally.of(
            (claims(item.thread, CachedRanker(each, thresholds), ChannelSettings()), item.right)
            for item, each in zip(items, cached, strict=True)
        )

    def is_precise(pin: float) -> bool:
        made = tally(Thresholds(pin, 1))
        return made.pins >= _ENOUGH and made.right_pins >= PIN_PRECISION * made.pins

    def is_quiet(thresholds: Thresholds) -> bool:
        return tally(thresholds).threads_with_a_wrong_claim <= WRONG_CLAIMS * len(items)

    thresholds = ranker.thresholds
    if pin := next(filter(is_precise, _LEVELS), None):
        thresholds = next(filter(is_quiet, (Thresholds(pin, level) for level in _LEVELS)), Thresholds(pin, 1))
    return thresholds, tally(thresholds)


def describe_thresholds(thresholds: Thresholds, made: Tally) -> str:
    lines = []
    for verb, level, right, count in (
        ("pins", thresholds.pin, made.right_pins, made.pins),
        ("suggests", thresholds.suggest, made.right_suggestions, made.suggestions),
    ):
        record = f"right {right:,} of {count:,} times in {made.threads:,} held-out threads" if count else "not measured"
        lines.append(f"It {verb} at {level:.2f}: {record}." if level < 1 else f"It never {verb}: it was not reliable.")
    return "\n".join(lines)
