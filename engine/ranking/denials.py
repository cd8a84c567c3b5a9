"""An asker's plain "it wasn't that". It is too rare to learn, and the good news after it reads as a confirmation."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .acts import Act
from .messages import Message

_DENIAL = re.compile(
    r"(?:\w+\W+){0,3}?(?:(?:(?:it|that|this) )?was(?:n['’]?t| not) (?:that|this|it|the (?:problem|issue|cause))"
    r"|did(?:n['’]?t| not) need (?:that|this|it))(?: in the end| after all)?(?: ?[,.!;:]| but\b| though\b|$)",
    re.I,
)


def denied(messages: Sequence[Message], askers_acts: NDArray[np.float32], targets: NDArray[np.float32]) -> set[int]:
    """The posts of which the asker's last verdict opens with a denial. A row of `targets` says what a post means."""
    denies: dict[int, bool] = {}
    for index in np.flatnonzero(askers_acts[:, Act.CONFIRM] > 0.5).tolist():
        denies[int(targets[index].argmax())] = bool(_DENIAL.match(messages[index].text))
    return {index for index, is_denied in denies.items() if is_denied}
