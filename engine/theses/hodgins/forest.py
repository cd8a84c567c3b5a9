"""Hodgins's random forests, one for questions and one for answers, served from arrays."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ....models.files import ModelFile
from ....models.trees import Trees
from ...quality.grader import Grades
from ...quality.labels import GRADES, ROLES, Role
from ...threads import Thread
from .forest_features import PostFeatures, character_ngrams, describe_answer, describe_question, similarity

_KIND, _VERSION = "forest", 1


@dataclass(frozen=True)
class Columns:
    """A row holds the engineered features, then the similarity, then the count of each n-gram."""

    engineered: list[str]
    ngrams: list[str]
    idf: dict[str, float]
    unseen_idf: float

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {ngram: index for index, ngram in enumerate(self.ngrams)}

    def measures(self, post: PostFeatures) -> list[float]:
        return [*(post.engineered[name] for name in self.engineered), similarity(post, self.idf, self.unseen_idf)]

    def counts(self, post: PostFeatures) -> Counter[int]:
        """The known n-grams' counts, by their index in `ngrams`."""
        return Counter(index for index in map(self._indices.get, character_ngrams(post.html)) if index is not None)


@dataclass(frozen=True)
class Forest:
    columns: Columns
    trees: Trees

    def probabilities(self, post: PostFeatures) -> NDArray[np.float64]:
        """The trees' mean probability for each grade."""
        ngrams, counts = np.zeros(len(self.columns.ngrams)), self.columns.counts(post)
        ngrams[list(counts)] = list(counts.values())
        probabilities: NDArray[np.float64] = self.trees.predict([np.r_[self.columns.measures(post), ngrams]])[0]
        return probabilities


@dataclass(frozen=True)
class ForestGrader:
    forests: dict[Role, Forest]

    def grade(self, thread: Thread) -> Grades:
        question = self.forests["question"].probabilities(describe_question(thread))
        answers = (self.forests["answer"].probabilities(describe_answer(thread, reply)) for reply in thread.replies)
        return Grades(GRADES[question.argmax()], tuple(GRADES[answer.argmax()] for answer in answers))

    def save(self, path: Path) -> None:
        arrays: dict[str, NDArray[Any]] = {}
        meta: dict[str, Any] = {}
        for role, forest in self.forests.items():
            columns = forest.columns
            meta[role] = [columns.engineered, columns.ngrams, columns.idf, columns.unseen_idf]
            arrays |= forest.trees.to_arrays(role)
        ModelFile(_KIND, _VERSION, meta, arrays).save(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        file = ModelFile.load(path, _KIND, _VERSION)
        return cls({role: Forest(Columns(*file.meta[role]), Trees.from_arrays(file.part(role))) for role in ROLES})
