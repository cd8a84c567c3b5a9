"""Between probabilities and log-odds. SciPy has both, but importing it would slow every command's start."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

LEAST = 1e-9  # The nearest that a probability comes to zero or one.


def logit(probability: ArrayLike) -> NDArray[np.float64]:
    clipped = np.clip(probability, LEAST, 1 - LEAST)
    return np.asarray(np.log(clipped / (1 - clipped)))


def sigmoid(log_odds: ArrayLike) -> NDArray[Any]:
    """It keeps the precision of its input, and never overflows."""
    return np.asarray(0.5 + 0.5 * np.tanh(np.divide(log_odds, 2)))
