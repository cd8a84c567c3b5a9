"""The default grader: boosted trees over a post's measurements and the scores of linear n-gram models."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from ...models.files import ModelFile
from ...models.ngrams import NgramModel
from ...models.trees import Trees
from ..predictions import Grade
from ..threads import Thread
from .features import Reading, read_answer, read_question
from .labels import GRADES, ROLES, Role

GRADER_FILE = "grader.npz"
_KIND, _VERSION = "grader", 1


class Grades(NamedTuple):
    question: Grade
    replies: tuple[Grade, ...]


class Grader(Protocol):
    def grade(self, thread: Thread) -> Grades: ...


def tree_rows(measures: NDArray[np.float32], scores: NDArray[np.float32]) -> NDArray[np.float32]:
    """What the trees read. `scores` is shaped (posts, bags, outputs); trees cannot add, so they also get the sums."""
    return np.hstack([measures, scores.reshape(len(scores), -1), np.nansum(scores, axis=1)])


@dataclass(frozen=True)
class Stack:
    """The model for one role. An empty bag, such as a missing title's, scores NaN."""

    measures: Sequence[str]
    linear: dict[str, NgramModel]
    trees: Trees

    def grade(self, reading: Reading) -> Grade:
        measures = np.array([[reading.measures[name] for name in self.measures]], np.float32)
        scores = [
            model.score(bag) if len(bag := reading.bags[name]) else np.full_like(model.bias, np.nan)
            for name, model in self.linear.items()
        ]
        return GRADES[self.trees.predict(tree_rows(measures, np.array([scores]))).argmax()]


@dataclass(frozen=True)
class StackedGrader:
    stacks: dict[Role, Stack]

    def grade(self, thread: Thread) -> Grades:
        """The question's grade covers the whole opening. A reply's depends on that reply and the first post alone."""
        question = read_question(thread.prefix(0))
        opening = question if len(thread.opening()) == 1 else read_question(thread)
        answers = (read_answer(thread, reply, question) for reply in thread.replies)
        return Grades(self.stacks["question"].grade(opening), tuple(map(self.stacks["answer"].grade, answers)))

    def save(self, path: Path, training: dict[str, Any]) -> None:
        """`training` is recorded in the file's header."""
        arrays: dict[str, NDArray[Any]] = {}
        meta: dict[str, Any] = {"training": training}
        for role, stack in self.stacks.items():
            meta[role] = {"measures": list(stack.measures), "bags": list(stack.linear)}
            arrays |= stack.trees.to_arrays(f"{role}.trees")
            for name, model in stack.linear.items():
                arrays |= model.to_arrays(f"{role}.{name}")
        ModelFile(_KIND, _VERSION, meta, arrays).save(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        file = ModelFile.load(path, _KIND, _VERSION)

        def stack(role: Role) -> Stack:
            linear = {name: NgramModel.from_arrays(file.part(f"{role}.{name}")) for name in file.meta[role]["bags"]}
            return Stack(file.meta[role]["measures"], linear, Trees.from_arrays(file.part(f"{role}.trees")))

        return cls({role: stack(role) for role in ROLES})
