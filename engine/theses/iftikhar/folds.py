"""Cross-validation folds that keep each thread whole and learn nothing from the threads that they test."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ...evaluation.metrics import labels
from ...progress import progress
from ...threads import Thread
from .answers import Answer, read_answers
from .ensemble_inputs import Encoder

Indices = NDArray[np.intp]


def distinct(threads: Iterable[Thread]) -> list[Thread]:
    """The threads in an order that the files' does not affect. One given twice counts once, or two folds share it."""
    by_key = {(thread.community, thread.id, thread.question.body): thread for thread in threads}
    return [by_key[key] for key in sorted(by_key)]


class Sample:
    """Threads whose replies are read once, however many folds use them. `indices` pick threads."""

    def __init__(self, threads: Sequence[Thread]) -> None:
        self.threads = threads
        self._answers: dict[bool, list[list[Answer]]] = {}

    def answers(self, indices: Indices, preprocessed: bool = True) -> list[Answer]:
        if preprocessed not in self._answers:
            self._answers[preprocessed] = [read_answers(t, preprocessed) for t in progress(self.threads, "threads")]
        return [answer for index in indices for answer in self._answers[preprocessed][index]]

    def labels(self, indices: Indices) -> NDArray[np.bool_]:
        return np.concatenate([labels(thread) for thread in self.pick(indices)])

    def pick(self, indices: Indices) -> list[Thread]:
        return [self.threads[index] for index in indices]

    def folds(self, count: int, seed: int) -> Iterator["Fold"]:
        """The same folds for the same threads and seed."""
        order = np.random.default_rng(seed).permutation(len(self.threads))
        for test in np.array_split(order, count):
            yield Fold(self, order[~np.isin(order, test)], test, seed)


@dataclass
class Fold:
    """`train` is in random order."""

    sample: Sample
    train: Indices
    test: Indices
    seed: int
    _encoders: dict[bool, Encoder] = field(default_factory=dict)

    @property
    def early_stopping(self) -> tuple[Indices, Indices]:
        """The training threads that a network is fitted on, and the tenth that tells it when to stop."""
        held = max(1, len(self.train) // 10)
        return self.train[held:], self.train[:held]

    def encoder(self, preprocessed: bool = True) -> Encoder:
        if preprocessed not in self._encoders:
            self._encoders[preprocessed] = Encoder.fit(self.sample.answers(self.train, preprocessed), self.seed)
        return self._encoders[preprocessed]
