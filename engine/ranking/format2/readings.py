"""The outputs for one message: its act, and two scores."""

import numpy as np
from numpy.typing import NDArray

from ..acts import Act

# Besides its act, a message gets two scores that are learnt from where solutions lie.
SOLVES = len(Act)  # It reads like an accepted answer.
SETTLED = len(Act) + 1  # It reads like what askers write after one.
OUTPUTS = len(Act) + 2


def as_readings(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    """For each row of scores: the probability of each act, then those of `SOLVES` and `SETTLED`."""
    odds = np.exp(scores.clip(-30, 30))
    acts, rest = odds[:, : len(Act)], odds[:, len(Act) :]
    return np.hstack([acts / acts.sum(axis=1, keepdims=True), rest / (1 + rest)])
