"""Fit the models that score replies, by the likelihood of each thread's solution among its replies and "none"."""

from collections.abc import Iterator, Sequence
from typing import Any

import lightgbm
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ...models.network import Loss, Network
from ...models.trees import Trees
from ..ranking.scorer import Scorer
from .labels import Genre
from .moments import Moment

_PREFIX_ORDER_WEIGHT = 0.4  # A prefix teaches whether the solution has come, but less about which reply it is.
_LIVE_WEIGHTS = {Genre.FORUM: 1.0, Genre.SITE: 0.6, Genre.COMMENTS: 0.4, Genre.CHAT: 0.5}
_HINDSIGHT_WEIGHTS = {Genre.FORUM: 1.0, Genre.SITE: 0.8, Genre.COMMENTS: 0.2, Genre.CHAT: 0.3}
_LIVE_DECAY, _HINDSIGHT_DECAY = 0.5, 0.4
_NETWORKS = 3
_HIDDEN = 56
_EPOCHS = 6
_BATCH = 96
_ROUNDS = 350
_BOOSTING = {
    "learning_rate": 0.08,
    "num_leaves": 20,
    "max_depth": 6,
    "min_data_in_leaf": 40,
    "min_sum_hessian_in_leaf": 3,
    "feature_fraction": 0.25,
    "lambda_l2": 20,
    "max_bin": 63,
    "extra_trees": True,
    "deterministic": True,
    "force_col_wise": True,
    "feature_pre_filter": False,
    "num_threads": 1,
    "verbose": -1,
}


class Choices:
    """Moments as one table. In each, one reply or none is chosen."""

    def __init__(self, moments: Sequence[Moment]) -> None:
        self.rows = np.concatenate([moment.rows for moment in moments])
        self.solves = np.concatenate([moment.solves for moment in moments])
        self.group = np.repeat(np.arange(len(moments)), [len(moment.rows) for moment in moments])
        self._solved = self._total(self.solves) > 0
        whole = np.array([moment.is_whole for moment in moments])[self.group]
        self._order_weight = self._solved * np.where(whole, 1, _PREFIX_ORDER_WEIGHT)

    def slopes(self, scores: NDArray[Any]) -> NDArray[np.float64]:
        """The loss's slope in each score: for whether any reply solves, and for which. Any marked one will do."""
        odds = self._odds(scores)
        total = self._total(odds)
        shares, wanted = odds / total, odds * self.solves / (self._total(odds * self.solves) + 1e-30)
        return np.asarray(shares * (total / (1 + total) - self._solved) + self._order_weight * (shares - wanted))

    def loss(self, scores: NDArray[Any]) -> NDArray[np.float64]:
        """The slopes, for scores that come as a column."""
        return self.slopes(scores[:, 0])[:, None]

    def curvatures(self, scores: NDArray[Any]) -> NDArray[np.float64]:
        odds = self._odds(scores)
        chances = odds / (1 + self._total(odds))
        return np.asarray(chances * (1 - chances))

    def _odds(self, scores: NDArray[Any]) -> NDArray[np.float64]:
        return np.exp(scores.clip(-30, 30).astype(np.float64))

    def _total(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.bincount(self.group, values)[self.group]


def fit_scorer(moments: Sequence[Moment], seed: int) -> Scorer:
    random = np.random.default_rng(seed)
    finished = [moment for moment in moments if moment.is_whole]
    return Scorer(
        _fit_network(moments, _weights(moments, _LIVE_WEIGHTS), _LIVE_DECAY, random),
        _fit_trees(Choices(moments), _weights(moments, _LIVE_WEIGHTS), seed),
        _fit_network(finished, _weights(finished, _HINDSIGHT_WEIGHTS), _HINDSIGHT_DECAY, random),
    )


def _weights(moments: Sequence[Moment], by_genre: dict[Genre, float]) -> NDArray[np.float64]:
    return np.array([moment.weight * by_genre[moment.genre] for moment in moments])


def _fit_network(moments: Sequence[Moment], weights: NDArray[np.float64], decay: float, random: Generator) -> Network:
    rows, steps = Choices(moments).rows, max(300, _EPOCHS * len(moments) // _BATCH)

    def batches() -> Iterator[tuple[NDArray[np.float32], Loss]]:
        for drawn in random.choice(len(moments), (steps, _BATCH), p=weights / weights.sum()):
            batch = Choices([moments[number] for number in drawn])
            yield batch.rows, batch.loss

    networks = (Network.start(rows, _HIDDEN, 1, random) for _ in range(_NETWORKS))
    return Network.average([network.fit(batches(), steps, decay, random) for network in networks])


def _fit_trees(choices: Choices, weights: NDArray[np.float64], seed: int) -> Trees:
    def objective(scores: NDArray[Any], _: object) -> tuple[NDArray[Any], NDArray[Any]]:
        slopes, curvatures = np.array([choices.slopes(scores), choices.curvatures(scores)]) * weights[choices.group]
        return slopes, curvatures

    settings = _BOOSTING | {"seed": seed, "objective": objective}
    return Trees.from_lightgbm(lightgbm.train(settings, lightgbm.Dataset(choices.rows, choices.solves), _ROUNDS))
