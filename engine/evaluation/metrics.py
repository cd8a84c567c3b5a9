"""Measure any way of choosing the accepted answer, with intervals that resample whole threads."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..markup import parse
from ..predictions import Ranking
from ..threads import Thread

Floats = NDArray[np.float64]

RESAMPLES = 1000
_BINS = 10
_THANKS = re.compile(r"\b(?:thanks?|thx|ty|cheers|worked|works|solved|fixed)\b", re.IGNORECASE)


class Estimate(NamedTuple):
    """A figure and its 95% interval. NaN means that it is undefined, as precision is when nothing is predicted."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return "-" if np.isnan(self.value) else f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


def labels(thread: Thread) -> NDArray[np.bool_]:
    """Whether each reply is an accepted answer."""
    return np.array([reply.id in thread.accepted for reply in thread.replies], bool)


def is_contest(thread: Thread) -> bool:
    """Whether the thread can test a ranker: it has an accepted answer and two or more replies."""
    return len(thread.replies) >= 2 and bool(labels(thread).any())


def probabilities(thread: Thread, ranking: Ranking) -> Floats:
    """A ranking's probabilities, in the order of the thread's replies."""
    by_id = {reply.id: reply.probability for reply in ranking.replies}
    return np.array([by_id[reply.id] for reply in thread.replies], float)


def top1_hits(threads: Sequence[Thread], scores: Sequence[ArrayLike]) -> Floats:
    """For each thread, whether the reply that scores highest is accepted. A tie counts as a fair draw."""
    pairs = zip(threads, map(np.asarray, scores), strict=True)
    return np.array([labels(thread)[score == score.max()].mean() for thread, score in pairs], float)


def bootstrap(statistics: Callable[[Floats], dict[str, float]], threads: int) -> dict[str, Estimate]:
    """Estimate each statistic. The function is given how many times each thread was drawn."""
    draw = np.random.default_rng(0)
    values = statistics(np.ones(threads))
    counts = (np.bincount(draw.integers(threads, size=threads), minlength=threads) for _ in range(RESAMPLES))
    samples = np.array([list(statistics(count.astype(float)).values()) for count in counts])
    return {name: _interval(value, column) for (name, value), column in zip(values.items(), samples.T, strict=True)}


def _interval(value: float, samples: Floats) -> Estimate:
    defined = samples[~np.isnan(samples)]
    low, high = np.percentile(defined, [2.5, 97.5]) if len(defined) else (np.nan, np.nan)
    return Estimate(float(value), float(low), float(high))


def mean(values: ArrayLike) -> Estimate:
    """The mean of one figure a thread. Give it two methods' difference in hits for a paired comparison."""
    figures = np.asarray(values, float)
    return bootstrap(lambda drawn: {"mean": _ratio(drawn @ figures, drawn.sum())}, len(figures))["mean"]


class Scored:
    """One method's probability for every reply of some threads, each of which has a reply."""

    def __init__(self, threads: Sequence[Thread], scores: Sequence[ArrayLike]) -> None:
        self.hits = top1_hits(threads, scores)
        self.scores: Floats = np.concatenate([np.asarray(score, float) for score in scores])
        self.labels = np.concatenate([labels(thread) for thread in threads])
        self._thread = np.repeat(np.arange(len(threads)), [len(thread.replies) for thread in threads])
        self._level = np.unique(self.scores, return_inverse=True)[1]
        self._bin = np.minimum((self.scores * _BINS).astype(int), _BINS - 1)
        self._outcome = 2 * self.labels + (self.scores > 0.5)

    def measures(self) -> dict[str, Estimate]:
        """Top-1 over threads; the rest over replies, where a probability above one half predicts "accepted"."""
        return bootstrap(self._measures, len(self.hits))

    def roc(self) -> tuple[Floats, Floats]:
        """The false and the true positive rate as the threshold falls."""
        rejected, accepted = (np.r_[0, side[::-1].cumsum()] for side in self._by_level(np.ones(len(self.scores))))
        return rejected / max(rejected[-1], 1), accepted / max(accepted[-1], 1)

    def reliability(self) -> tuple[Floats, Floats]:
        """The mean probability and the share accepted, in each tenth of the scale that holds a reply."""
        count, predicted, accepted = (np.bincount(self._bin, weights) for weights in (None, self.scores, self.labels))
        return predicted[count > 0] / count[count > 0], accepted[count > 0] / count[count > 0]

    def _by_level(self, weight: Floats) -> tuple[Floats, Floats]:
        """The weight of the rejected and of the accepted replies at each distinct score, from the lowest."""
        rejected, accepted = (np.bincount(self._level, weight * side) for side in (~self.labels, self.labels))
        return np.asarray(rejected, float), np.asarray(accepted, float)

    def _measures(self, drawn: Floats) -> dict[str, float]:
        weight = drawn[self._thread]
        kept_out, false_alarms, misses, found = np.bincount(self._outcome, weight, 4)
        rejected, accepted = self._by_level(weight)
        gaps = np.bincount(self._bin, weight * (self.scores - self.labels))
        return {
            "top1": _ratio((drawn * self.hits).sum(), drawn.sum()),
            "auc": _ratio((accepted * (rejected.cumsum() - rejected / 2)).sum(), accepted.sum() * rejected.sum()),
            "accuracy": _ratio(found + kept_out, weight.sum()),
            "always_reject_accuracy": _ratio(kept_out + false_alarms, weight.sum()),
            **_class_measures("accepted", found, false_alarms, misses),
            **_class_measures("rejected", kept_out, misses, false_alarms),
            "calibration_error": _ratio(np.abs(gaps).sum(), weight.sum()),
        }


def _class_measures(name: str, right: float, wrong: float, missed: float) -> dict[str, float]:
    return {
        f"{name}_precision": _ratio(right, right + wrong),
        f"{name}_recall": _ratio(right, right + missed),
        f"{name}_f": _ratio(2 * right, 2 * right + wrong + missed),
    }


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan


def _helpers(thread: Thread) -> list[int]:
    """The indices of the replies that the asker did not write; of all replies, if there are none."""
    indices = range(len(thread.replies))
    return [index for index in indices if not thread.by_asker(thread.replies[index])] or list(indices)


def _pick(thread: Thread, index: int) -> Floats:
    return np.eye(1, len(thread.replies), index).ravel()


def random_reply(thread: Thread) -> Floats:
    return np.full(len(thread.replies), 1 / len(thread.replies))


def first_reply(thread: Thread) -> Floats:
    return _pick(thread, _helpers(thread)[0])


def longest_reply(thread: Thread) -> Floats:
    def length(index: int) -> int:
        return sum(len(span.text) for span in parse(thread.replies[index].body, thread.markup).spans)

    return _pick(thread, max(_helpers(thread), key=length))


def thanked_reply(thread: Thread) -> Floats:
    """The helper's reply just before the asker's last thanks, else the last helper's reply."""
    latest = thanked = None
    for index, reply in enumerate(thread.replies):
        if not thread.by_asker(reply):
            latest = index
        elif _THANKS.search(parse(reply.body, thread.markup).prose):
            thanked = latest
    return _pick(thread, _helpers(thread)[-1] if thanked is None else thanked)


# What a model has to beat. Each rule gives the chance that it picks each reply, in a thread that has one.
RULES: dict[str, Callable[[Thread], Floats]] = {
    "Random reply": random_reply,
    "First reply by someone else": first_reply,
    "Longest reply by someone else": longest_reply,
    "Thanked reply, else the last": thanked_reply,
}


def rule_hits(threads: Sequence[Thread]) -> dict[str, Floats]:
    """Each simple rule's `top1_hits`."""
    return {name: top1_hits(threads, [rule(thread) for thread in threads]) for name, rule in RULES.items()}
