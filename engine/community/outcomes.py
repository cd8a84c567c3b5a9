"""What members would have seen of a model in their own threads, and how much of it was right."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..policy.settings import ChannelSettings
from ..policy.simulate import CachedRanker, claims
from ..predictions import Thresholds
from .examples import Example
from .features import Floats

Mask = NDArray[np.bool_]


class Counts(NamedTuple):
    """Claims of one kind, with an entry a thread: how many were `made`, and how many were `right`.

    A claim that nobody judged counts as right by its probability. A claim is `exposed` if members saw it or gave
    their word on its thread, and `contradicted` if that word was a rejection, "not a question" or another reply.
    """

    made: Floats
    right: Floats
    exposed: Floats
    contradicted: Floats


class Outcomes(NamedTuple):
    pins: Counts
    suggestions: Counts

    @property
    def made(self) -> Floats:
        return self.pins.made + self.suggestions.made

    @property
    def wrong(self) -> Floats:
        return self.made - self.pins.right - self.suggestions.right


class Simulator:
    """Plays the examples to one model, which has a cached ranker for each, at any thresholds.

    `acceptable` has, for each example, the probability that each of its replies is right.
    """

    def __init__(
        self,
        examples: Sequence[Example],
        acceptable: Sequence[Mapping[str, float]],
        rankers: Sequence[CachedRanker],
        settings: ChannelSettings,
    ) -> None:
        self.examples, self.rankers, self._acceptable, self._settings = examples, rankers, acceptable, settings
        self._counts: dict[Thresholds, Floats] = {}

    def at(self, thresholds: Thresholds) -> Outcomes:
        return self.by_part([(np.ones(len(self.examples), bool), thresholds)])

    def by_part(self, parts: Sequence[tuple[Mask, Thresholds]]) -> Outcomes:
        """Each part of the examples at its own thresholds."""
        pins, suggestions = np.sum([self._simulate(thresholds) * part for part, thresholds in parts], axis=0)
        return Outcomes(Counts(*pins), Counts(*suggestions))

    def _simulate(self, thresholds: Thresholds) -> Floats:
        if thresholds not in self._counts:
            rows = []
            for example, ranker, acceptable in zip(self.examples, self.rankers, self._acceptable, strict=True):
                made = claims(example.thread, CachedRanker(ranker, thresholds), self._settings)
                rows.append([_count(replies, example, acceptable) for replies in made])
            self._counts[thresholds] = np.array(rows).transpose(1, 2, 0)
        return self._counts[thresholds]


def _count(replies: frozenset[str], example: Example, acceptable: Mapping[str, float]) -> tuple[float, ...]:
    exposed, contradicted = float(len(replies & example.claimed)), 0.0
    if label := example.label:
        wrong = label.rejects(replies)
        passed_over = replies - wrong - label.accepted if label.accepted else ()
        exposed += label.weight * len(replies - example.claimed)
        contradicted = label.weight * (len(wrong) + sum(1 - acceptable[reply] for reply in passed_over))
    return len(replies), sum(acceptable[reply] for reply in replies), exposed, contradicted
