"""Choose a community's thresholds. They stay the base model's unless the feedback gives a reason to move them."""

import math

from ..policy.precision import LOWEST_THRESHOLD
from ..predictions import Thresholds
from .outcomes import Counts, Mask, Simulator

_SUGGESTION_PRECISION = 0.92
_STEP = 0.02
_NEVER = 1.0
_MARGIN = 2.33  # Standard errors: a one-sided 99% bound, as a small step in a threshold moves many pins.
_BENEFIT_OF_THE_DOUBT = 10  # Suggestions that count as right, so that one rejection among few changes nothing.


def choose(simulator: Simulator, part: Mask, usual: Thresholds, precision: float) -> Thresholds:
    """From that `part` of the examples. `usual` are the base model's thresholds for this `precision`."""

    def pins(threshold: float) -> Counts:
        return simulator.at(Thresholds(threshold, _NEVER)).pins

    def suggestions(threshold: float) -> Counts:
        return simulator.at(Thresholds(pin, threshold)).suggestions

    def is_precise(counts: Counts) -> bool:
        """Even if every pin in a thread without a label were wrong."""
        labelled = [example.label.weight if example.label else 0 for example in simulator.examples]
        return _at_least((counts.right * labelled)[part].sum(), counts.made[part].sum()) >= precision

    pin, suggest = usual.pin, usual.suggest
    while is_imprecise(pins(pin), part, precision):
        pin = _raised(pin)
    while LOWEST_THRESHOLD + _STEP <= pin <= usual.pin and is_precise(pins(lower := round(pin - _STEP, 6))):
        pin = lower
    while suggest < pin and is_noisy(suggestions(suggest), part, precision):
        suggest = min(_raised(suggest), pin)
    # Few untried replies are surer than a pin must be, so going higher all but ends suggestions. That takes proof.
    while is_imprecise(suggestions(suggest), part, usual.suggest):
        suggest = _raised(suggest)
    return Thresholds(min(pin, _NEVER), min(suggest, _NEVER))


def is_imprecise(claims: Counts, part: Mask, precision: float) -> bool:
    """Whether people have contradicted clearly more claims than that precision allows."""
    return _at_least(claims.contradicted[part].sum(), claims.exposed[part].sum()) > 1 - precision


def is_noisy(suggestions: Counts, part: Mask, precision: float) -> bool:
    """Whether people have contradicted too many. A lost suggestion costs little, so this takes less proof."""
    allowed = 1 - min(precision, _SUGGESTION_PRECISION)
    return bool(suggestions.contradicted @ part > allowed * (suggestions.exposed @ part + _BENEFIT_OF_THE_DOUBT))


def _raised(threshold: float) -> float:
    """Past one, so that the search ends even for a model that is certain and wrong."""
    return round(threshold + _STEP, 6)


def _at_least(count: float, total: float) -> float:
    """Wilson's lower bound on a share."""
    squared = _MARGIN**2
    spread = _MARGIN * math.sqrt(count * max(0, total - count) / total + squared / 4) if total else squared / 2
    return float((count + squared / 2 - spread) / (total + squared))
