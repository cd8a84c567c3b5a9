"""A small convolutional network that scores one text."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .network import Floats, Network


@dataclass(frozen=True)
class Encoder:
    """A token starts as the sum of its symbols' rows in `table`. Layer n adds what lies n tokens to either side."""

    table: NDArray[np.floating[Any]]
    kernels: Floats
    biases: Floats
    attention: Floats
    head: Network

    def predict(self, symbols: NDArray[np.intp], traits: Floats) -> Floats:
        """`symbols` has a row for each token, of which there is at least one. `traits` describe the whole text."""
        states = self.table[symbols.T].sum(axis=0, dtype=np.float32)
        for reach, (kernel, bias) in enumerate(zip(self.kernels, self.biases, strict=True), 1):
            padded = np.pad(states, ((reach, reach), (0, 0)))
            states += np.maximum(np.hstack([padded[: -2 * reach], states, padded[2 * reach :]]) @ kernel + bias, 0)
        odds = np.exp((states @ self.attention).clip(-30, 30))
        return self.head.predict(np.hstack([states.max(axis=0), *(odds / odds.sum(axis=0)).T @ states, traits]))
