"""Fit the weights that say which reply an asker's reaction means."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ...models.softmax import Choice, fit
from ..ranking.conversation import Conversation
from ..ranking.references import CLUES

# What common sense says. Labels adjust it, and it stands where they are too few to show how much a clue proves.
_BELIEFS = {"linked": 2, "named": 3, "quoted": 3, "echo": 0.5, "distance": -0.5, "answer": 2.5, "rejected": -2}
_PRIOR = np.array([_BELIEFS.get(clue, 0) for clue in CLUES], np.float64)
_SPREAD = 0.4


def puzzles_of(conversation: Conversation, meant: Sequence[int | None]) -> Iterator[Choice]:
    """For each labelled reaction that may mean several replies: the clues to each, and which is right."""
    for source, target in enumerate(meant):
        if target is not None:
            references = conversation.references
            options = references.source == source
            clues, right = references.clues[options], references.target[options] == target
            if right.any() and len(right) > 1:
                yield Choice(clues @ _PRIOR, clues, right, 1, np.zeros((len(right), 0), int))


def fit_references(puzzles: list[Choice]) -> NDArray[np.float64]:
    return _PRIOR + fit(puzzles, np.full(len(CLUES), _SPREAD))[0]
