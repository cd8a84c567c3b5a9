"""How well a model foretells which of a thread's replies people mark."""

import math
from collections.abc import Sequence

import numpy as np

from ...models.log_odds import logit
from ..predictions import Ranker
from .examples import Example
from .features import Floats
from .outcomes import Mask

_ABOVE_CHANCE, _ABOVE_RIVAL = 3.0, 2.0  # Standard errors.
_LEAST_THREADS = 20
_POWERS = np.array([0.0, 0.25, 0.5, 0.7, 0.85, 1.0, 1.2, 1.5, 2.0, 3.0])
_LEAST_SHARE = 0.01  # Keeps one odd mark from deciding a trial.


class Marks:
    """The `tested` examples in which some replies are marked and others are not. A model is a ranker an example."""

    def __init__(self, examples: Sequence[Example], tested: Mask) -> None:
        self._marked = [
            (index, example.thread, label.accepted)
            for index, example in enumerate(examples)
            if tested[index] and (label := example.label) and label.strong
            if 0 < len(label.accepted) < len(example.thread.replies)
        ]

    def top1(self, model: Sequence[Ranker]) -> float:
        """How often it puts a marked reply first."""
        hits = [model[index].rank(thread).replies[0].id in accepted for index, thread, accepted in self._marked]
        return sum(hits) / max(1, len(hits))

    def agree_with(self, model: Sequence[Ranker]) -> bool:
        """False if there are enough marks to tell, and it finds them hardly more often than a blind guess."""
        chance = np.array([len(accepted) / len(thread.replies) for _, thread, accepted in self._marked])
        margin = _ABOVE_CHANCE * math.sqrt(chance @ (1 - chance))
        return bool(len(chance) < _LEAST_THREADS or self.top1(model) * len(chance) - chance.sum() > margin)

    def favour(self, model: Sequence[Ranker], rival: Sequence[Ranker]) -> bool:
        """Top-1 must rise. It is too coarse to tell a rise from luck, so that is left to the likelihood."""
        if self.top1(model) <= self.top1(rival):
            return False
        return is_positive(self._likelihoods(model) - self._likelihoods(rival), _ABOVE_RIVAL)

    def _likelihoods(self, model: Sequence[Ranker]) -> Floats:
        """The log of the share of each thread's odds that goes to marked replies.

        The odds are sharpened or flattened as suits the marks best, or a model would win just by being less sure.
        """
        rows = []
        for index, thread, accepted in self._marked:
            replies = model[index].rank(thread).replies
            odds = np.exp(np.outer(_POWERS, logit(np.array([reply.probability for reply in replies]))))
            rows.append(np.log(odds @ [reply.id in accepted for reply in replies] / odds.sum(1) + _LEAST_SHARE))
        table = np.array(rows)
        best: Floats = table[:, table.sum(0).argmax()]
        return best


def is_positive(gains: Floats, errors: float = 1) -> bool:
    """Whether the sum is above zero by so many standard errors, and does not rest on a single thread."""
    return bool(len(gains) and gains.sum() > errors * math.sqrt(len(gains) * gains.var() + 1))
