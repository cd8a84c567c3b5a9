"""Turn the share of pins that should be right into a threshold, in the same way for every model."""

from ..predictions import Thresholds

PIN_PRECISION = 0.92  # What a base model's own pin threshold stands for.
LOWEST_THRESHOLD = 0.5  # Below it, a reply is more likely wrong than right.


def for_precision(thresholds: Thresholds, wanted: float, fitted: float = PIN_PRECISION) -> Thresholds:
    """The thresholds for the `wanted` precision, of a model whose own give the `fitted` one.

    Pins spread about evenly from the threshold up to one, so halving that distance halves the share of wrong ones.
    """
    if wanted == fitted:
        return thresholds
    pin = 1 - (1 - thresholds.pin) * (1 - wanted) / (1 - fitted)
    return Thresholds(max(LOWEST_THRESHOLD, pin), thresholds.suggest)
