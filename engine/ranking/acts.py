"""What a message does in its thread: answers, asks for details, confirms a fix, and so on."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray


class Act(IntEnum):
    ANSWER = 0  # Proposes a solution.
    REQUEST = 1  # Asks the asker for details.
    REMARK = 2  # Discusses without answering.
    SOCIAL = 3  # "You're welcome", "I'll ask the team", spam.
    ME_TOO = 4  # Someone else's problem.
    CONFIRM = 5  # Says that a reply worked.
    THANKS = 6  # Thanks, and no more.
    LATER = 7  # Will try it.
    BROKEN = 8  # Says that a reply did not help.
    OWN_FIX = 9  # Explains a fix that the writer found.
    FOLLOW_UP = 10  # Asks something further.
    DETAILS = 11  # Gives details or progress.
    DROPPED = 12  # "Never mind", with no fix given.


# Besides its act, a message gets two scores that are learnt from where solutions lie.
SOLVES = len(Act)  # It reads like an accepted answer.
SETTLED = len(Act) + 1  # It reads like what askers write after one.
OUTPUTS = len(Act) + 2


def as_readings(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    """For each row of scores: the probability of each act, then those of `SOLVES` and `SETTLED`."""
    odds = np.exp(scores.clip(-30, 30))
    acts, rest = odds[:, : len(Act)], odds[:, len(Act) :]
    return np.hstack([acts / acts.sum(axis=1, keepdims=True), rest / (1 + rest)])
