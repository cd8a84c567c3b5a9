"""A linear correction to the base model's log-odds for each reply."""

from collections.abc import Mapping
from dataclasses import dataclass

import msgspec
import numpy as np
from numpy.typing import NDArray

from ...models.log_odds import logit, sigmoid
from ...models.ngrams import Bag
from ..predictions import Ranking
from .features import COLUMN, Candidates, Floats

_MOST_LIFT = 4.0  # In log-odds. What the base all but rules out stays out.


@dataclass(frozen=True)
class Wording:
    """A weight for each of the sorted hashes in `ngrams`."""

    ngrams: Bag
    weights: Floats

    def columns(self, bag: Bag) -> tuple[NDArray[np.intp], float]:
        """Where a message's known n-grams are, and what each counts for, so that long and short ones weigh alike."""
        places = self.ngrams.searchsorted(bag)
        return places[self.ngrams.searchsorted(bag, "right") > places], (len(bag) + 10) ** -0.5

    def scores(self, seen: Candidates) -> Floats:
        found = (map(self.columns, bags) for bags in seen.bags)
        return np.array([sum(self.weights[columns].sum() * value for columns, value in each) for each in found], float)


@dataclass(frozen=True)
class Corrections:
    """`weights` follow `FEATURES`, and `helpers` has one for each regular helper.

    Only a model that has seen unsolved threads `may_raise` the probability that a thread is solved. One that
    `reads_foreign` has learned from enough threads in a language that the base model does not read.
    """

    weights: Floats
    helpers: Mapping[str, float]
    wording: Wording
    may_raise: bool
    reads_foreign: bool

    def scores(self, seen: Candidates) -> Floats:
        """What is added to each candidate's log-odds."""
        of_helpers = [self.helpers.get(helper or "", 0) for helper in seen.helpers]
        return np.minimum(seen.features @ self.weights + of_helpers + self.wording.scores(seen), _MOST_LIFT)

    def apply(self, ranking: Ranking, seen: Candidates) -> Ranking:
        probabilities = sigmoid(logit(seen.base) + self.scores(seen))
        is_empty = [reply.empty for reply in ranking.replies[: len(seen.ids)]]
        probabilities = np.where(is_empty, np.minimum(probabilities, seen.base), probabilities)
        if not self.may_raise:
            probabilities *= min(1, max(1 - ranking.none, seen.base[0]) / probabilities.max())
        gain = logit(probabilities.max()) - logit(seen.base[0])
        none = min(float(sigmoid(logit(ranking.none) - gain)), 1 - float(probabilities.max()))
        understood = ranking.understood or self.reads_foreign
        return msgspec.structs.replace(rerank(ranking, seen, probabilities), none=none, understood=understood)


def rerank(ranking: Ranking, seen: Candidates, probabilities: Floats) -> Ranking:
    """With new probabilities for the candidates. The asker's reaction counts as thanks where it raised one."""
    liked = (seen.features[:, COLUMN["asker_liked"]] > 0) & (probabilities > seen.base)
    replies = [
        msgspec.structs.replace(
            reply,
            probability=probability,
            reasons=reply.reasons + ("the asker reacted to it",) * is_liked,
            welcomed=reply.welcomed or is_liked,
        )
        for reply, probability, is_liked in zip(ranking.replies, probabilities.tolist(), liked.tolist(), strict=False)
    ]
    # The replies past the shortlist stay behind it.
    least = float(probabilities.min())
    rest = ranking.replies[len(replies) :]
    replies += (msgspec.structs.replace(reply, probability=min(reply.probability, least)) for reply in rest)
    return msgspec.structs.replace(ranking, replies=tuple(sorted(replies, key=lambda reply: -reply.probability)))
