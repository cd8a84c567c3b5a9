"""A network with one hidden layer, fitted and scored with NumPy alone."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from .descent import Floats, descend, dropout, initial

# A loss, as the function from a batch's scores to its slope in each of them.
Loss = Callable[[Floats], NDArray[Any]]

_REACH = 4  # Standard deviations. Inputs are clipped there, so that odd input cannot drive the score far.
_INPUT_DROPOUT = 0.15
_HIDDEN_DROPOUT = 0.25


@dataclass(frozen=True)
class Network:
    centre: Floats
    spread: Floats
    weights: Floats
    bias: Floats
    output: Floats

    def predict(self, rows: Floats) -> Floats:
        """A row of scores for each row. NaN counts as the training mean."""
        return np.maximum(self._standard(rows) @ self.weights + self.bias, 0) @ self.output

    def _standard(self, rows: Floats) -> Floats:
        scaled = ((rows - self.centre) / self.spread).clip(-_REACH, _REACH)
        scaled[np.isnan(scaled)] = 0
        return scaled

    @classmethod
    def start(cls, rows: Floats, hidden: int, outputs: int, random: Generator) -> Self:
        """An unfitted network for input like `rows`."""
        known = np.ma.masked_invalid(rows)
        centre, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0) + 0.02
        weights, output = initial((rows.shape[1], hidden), random, 0.5), initial((hidden, outputs), random, 0.7)
        return cls(centre.astype("f"), spread.astype("f"), weights, np.zeros(hidden, "f"), output)

    def fit(self, batches: Iterable[tuple[Floats, Loss]], steps: int, decay: float, random: Generator) -> Self:
        """Learn in place, from one batch of rows a step."""
        descend(self.parameters, (self.slopes(*batch, random)[0] for batch in batches), steps, decay)
        return self

    @property
    def parameters(self) -> list[Floats]:
        return [self.weights, self.bias, self.output]

    def slopes(self, rows: Floats, loss: Loss, random: Generator) -> tuple[list[Floats], Floats]:
        """The loss's slopes, under dropout, in `parameters` and in the rows."""
        kept = dropout(rows.shape, _INPUT_DROPOUT, random)
        inputs = self._standard(rows) * kept
        sums = inputs @ self.weights + self.bias
        gate = (sums > 0) * dropout(sums.shape, _HIDDEN_DROPOUT, random)
        hidden = sums * gate
        slopes = loss(hidden @ self.output).astype(rows.dtype)
        back = slopes @ self.output.T * gate
        return [inputs.T @ back, back.sum(axis=0), hidden.T @ slopes], back @ self.weights.T * kept / self.spread

    @classmethod
    def average(cls, networks: Sequence[Self]) -> Self:
        """One wider network that predicts the mean of several, all started on the same rows."""
        weights, biases, outputs = zip(*(network.parameters for network in networks), strict=True)
        output = np.vstack(outputs) / len(networks)
        return cls(networks[0].centre, networks[0].spread, np.hstack(weights), np.hstack(biases), output)

    def to_arrays(self, prefix: str) -> dict[str, NDArray[Any]]:
        """The arrays for a model file; `Network.from_arrays(file.part(prefix))` reads them back."""
        return {f"{prefix}.{name}": array for name, array in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(**arrays)
