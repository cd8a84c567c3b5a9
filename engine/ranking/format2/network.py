"""A network with one hidden layer."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_REACH = 4  # Standard deviations. Inputs are clipped there, so that odd input cannot drive the score far.


@dataclass(frozen=True)
class Network:
    centre: Floats
    spread: Floats
    weights: Floats
    bias: Floats
    output: Floats

    def predict(self, rows: Floats) -> Floats:
        """A row of scores for each row. NaN counts as the training mean."""
        scaled = np.nan_to_num(((rows - self.centre) / self.spread).clip(-_REACH, _REACH))
        return np.asarray(np.maximum(scaled @ self.weights + self.bias, 0) @ self.output)
