"""The experiments of Hodgins (2016), chapter 5, with the default grader fitted on the same posts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import permutation_test_score

from ...evaluation.grader import Report, report, rule_reports
from ...progress import progress
from ...quality.features import read_examples
from ...quality.labels import GRADES, Example, Role, classes
from ...training.grader import fit_stack
from .forest import Columns
from .forest_features import PostFeatures
from .forest_training import TREES, Indices, describe, fit_columns, matrix, split

FOREST, DEFAULT = "Hodgins's forest", "Default grader"
_SPLITS = 3
_PERMUTATIONS = 50  # The thesis's worst p-value, 0.019, is about the least that this many can give.
_PERMUTATION_TREES = 50
_SMALL_STUDY = 200  # Below this many posts, the work is cut down in proportion.


@dataclass(frozen=True)
class Split:
    """One 70/30 split, with the vocabulary of its training side."""

    training: Indices
    test: Indices
    columns: Columns
    rows: Any

    @classmethod
    def of(cls, posts: Sequence[PostFeatures], training: Indices, test: Indices) -> "Split":
        columns = fit_columns([posts[index] for index in training])
        return cls(training, test, columns, matrix(columns, posts))

    @property
    def measures(self) -> int:
        return len(self.columns.engineered) + 1


class Experiment:
    """A balanced sample under several splits. A report pools their test sides, since one alone is small."""

    def __init__(self, role: Role, sample: Sequence[Example], seed: int) -> None:
        self.role, self.sample, self.seed, self.grades = role, sample, seed, classes(sample)
        self._effort = min(1.0, (len(sample) / _SMALL_STUDY) ** 2)
        self.posts = describe(sample)
        self.splits = [Split.of(self.posts, *split(sample, seed + n)) for n in range(self._scaled(_SPLITS, 1))]
        self.forests = [self._fit(part, part.rows, oob_score=True) for part in progress(self.splits, "forests")]
        self.test = [sample[index] for part in self.splits for index in part.test]

    def _scaled(self, full: int, least: int) -> int:
        return max(least, round(full * self._effort))

    def _fit(self, part: Split, rows: Any, **settings: Any) -> Any:
        forest = RandomForestClassifier(self._scaled(TREES, 40), random_state=self.seed, **settings)
        return forest.fit(rows[part.training], self.grades[part.training])

    def comparison(self) -> dict[str, Report]:
        """The forest, the default grader and the simple rules."""
        forest = [f.predict(part.rows[part.test]) for f, part in zip(self.forests, self.splits, strict=True)]
        features, default = read_examples(self.sample), []
        for part in self.splits:
            training = [self.sample[p] for p in part.training], [features[p] for p in part.training]
            stack = fit_stack(self.role, *training, self.seed)
            default += [GRADES.index(stack.grade(features[index])) for index in part.test]
        models = {FOREST: report(self.test, np.concatenate(forest)), DEFAULT: report(self.test, default)}
        return models | rule_reports(self.test)

    def variants(self) -> dict[str, Report]:
        """The forest with each half of its features, and with the leak that the thesis found left in."""
        leaky = describe(self.sample, keep_rel=True)
        variants: dict[str, Callable[[Split], Any]] = {
            "Forest, engineered features only": lambda part: part.rows[:, : part.measures].toarray(),
            "Forest, character n-grams only": lambda part: part.rows[:, part.measures :],
            "Forest, with the rel attribute left in": lambda part: Split.of(leaky, part.training, part.test).rows,
        }
        reports = {}
        for name, rows_of in progress(variants.items(), "variants"):
            pairs = ((part, rows_of(part)) for part in self.splits)
            predicted = [self._fit(part, rows).predict(rows[part.test]) for part, rows in pairs]
            reports[name] = report(self.test, np.concatenate(predicted))
        return reports

    def permutation_test(self) -> Any:
        """Test 1 of Ojala and Garriga, on the first split: the accuracy, those with shuffled grades, and p."""
        part, count = self.splits[0], self._scaled(_PERMUTATIONS, 5)
        forest = RandomForestClassifier(self._scaled(_PERMUTATION_TREES, 5), random_state=self.seed)
        return permutation_test_score(
            forest,
            part.rows,
            self.grades,
            cv=[(part.training, part.test)],
            n_permutations=count,
            random_state=self.seed,
        )

    def feature_names(self) -> list[str]:
        """The names of the first split's columns."""
        columns = self.splits[0].columns
        similarity = "title_body_similarity" if self.role == "question" else "answer_question_body_similarity"
        return [*columns.engineered, similarity, *map(ascii, columns.ngrams)]

    def shallow_tree(self) -> Any:
        """A tree of depth three on the engineered features, as in figure 4.11."""
        part = self.splits[0]
        forest = RandomForestClassifier(1, random_state=self.seed, max_depth=3, max_features=None)
        return forest.fit(part.rows[part.training, : part.measures], self.grades[part.training]).estimators_[0]
