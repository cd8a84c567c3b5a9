"""Gradient descent for the small networks."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_RATE = 0.003


def descend(parameters: Sequence[Floats], slopes: Iterable[Sequence[Floats]], steps: int, decay: float) -> None:
    """Change `parameters` in place by AdamW, at a falling rate. `slopes` is read lazily, once a step."""
    moments = [(np.zeros_like(values), np.zeros_like(values)) for values in parameters]
    for step, each in zip(range(1, steps + 1), slopes, strict=False):
        rate = _RATE * (1 - step / (steps + 1))
        for values, slope, (mean, square) in zip(parameters, each, moments, strict=True):
            # The tiny terms keep the moments of idle weights out of the subnormal range, where arithmetic crawls.
            mean += 0.1 * (slope - mean) + 1e-20
            square += 0.01 * (slope * slope - square) + 1e-20
            values -= rate * (mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-6) + decay * values)


def initial(shape: tuple[int, ...], random: Generator, gain: float = 1) -> Floats:
    """Random weights that keep the scale of their input, which runs along the last axis but one."""
    return random.standard_normal(shape, np.float32) * np.float32(gain / shape[-2] ** 0.5)


def dropout(shape: tuple[int, ...], share: float, random: Generator) -> NDArray[Any]:
    """Factors that silence a `share` of the values and keep their mean."""
    return (random.random(shape, np.float32) >= share) / np.float32(1 - share)
