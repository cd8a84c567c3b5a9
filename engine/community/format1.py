"""Serve a community model of format 1, which shares one probability out among a thread's replies."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import msgspec
import numpy as np

from ...models.log_odds import logit, sigmoid
from ..predictions import Ranking
from .corrections import Wording, rerank
from .features import COLUMN, FEATURES, Candidates, Floats

_SINGLE = (*FEATURES, "surprise", "solved_before", "solve_rate")
_PAIRED = (
    "base", "by_asker", "first_help", "last_help", "last", "authors_first", "authors_last", "asker_next",
    "before_askers_last", "nested", "has_replies", "ends_branch", "asks", "solve_rate", "crowd",
)  # fmt: skip
_PAIRS = list(combinations(_PAIRED, 2))
_LEFT, _RIGHT = np.array([[_SINGLE.index(name) for name in pair] for pair in _PAIRS]).T
REPLY_FEATURES = (*_SINGLE, *(f"{left} & {right}" for left, right in _PAIRS))
THREAD_FEATURES = ("english", "odds", "asker_liked", "asker_disliked", "others_liked", "foreign")

_MOST_LIFT = 20.0
_MOST_ODDS_LIFT = 3.0


@dataclass(frozen=True)
class SoftmaxCorrections:
    """`weights` follow `REPLY_FEATURES`. The two `bounds` on the odds of being solved follow `THREAD_FEATURES`.

    Of each of the `helpers` it holds the marked threads that they replied in, solved, and were expected to solve.
    """

    weights: Floats
    helpers: Mapping[str, tuple[float, float, float]]
    wording: Wording
    bounds: Floats

    def scores(self, seen: Candidates) -> Floats:
        records = [
            (math.log((solved + 2) / (expected + 2)), math.log1p(solved), 3 * (solved + 1) / (threads + 3) - 1)
            for threads, solved, expected in (self.helpers.get(helper or "", (0, 0, 0)) for helper in seen.helpers)
        ]
        single = np.hstack([seen.features, records])
        scores: Floats = np.hstack([single, single[:, _LEFT] * single[:, _RIGHT]]) @ self.weights
        return scores + self.wording.scores(seen)

    def apply(self, ranking: Ranking, seen: Candidates) -> Ranking:
        scores = self.scores(seen)
        shares = seen.base * np.exp(scores - scores.max())
        listed = min(1.0, seen.base.sum() / max(1 - ranking.none, 1e-9))
        probabilities = np.minimum(self._solved(ranking, seen) * listed * shares / shares.sum(), _MOST_LIFT * seen.base)
        leader = probabilities.argmax()
        if not seen.features[leader, [COLUMN["asker_liked"], COLUMN["foreign"]]].any():
            most = sigmoid(logit(seen.base[leader]) + math.log(_MOST_ODDS_LIFT))
            probabilities *= min(1.0, most / probabilities[leader])
        ranked = rerank(ranking, seen, probabilities)
        none = max(0.0, 1 - sum(reply.probability for reply in ranked.replies))
        return msgspec.structs.replace(ranked, none=none, understood=True)

    def _solved(self, ranking: Ranking, seen: Candidates) -> float:
        log_odds = -float(logit(ranking.none))
        averages = seen.base @ seen.features[:, [COLUMN[name] for name in THREAD_FEATURES[2:]]] / seen.base.sum()
        english = 1 - averages[-1]
        least, most = self.bounds @ [english, english * min(max(log_odds, -3), 3), *averages]
        return float(sigmoid(log_odds + min(max(0.0, least), most)))
