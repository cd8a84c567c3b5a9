"""Measure a grader against the grades that votes gave. Every grade weighs the same, as in a balanced sample."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..markup import Kind, parse
from ..progress import progress
from ..quality.grader import Grader
from ..quality.labels import (
    GRADES,
    ROLES,
    Example,
    Role,
    classes,
    graded_examples,
    require_each_grade,
    thread_numbers,
    threads_by_grade,
    voted,
)
from ..threads import Thread
from .metrics import Estimate, Floats, bootstrap
from .tables import markdown_table

_CLASSES = len(GRADES)


@dataclass(frozen=True)
class Report:
    """In `confusion`, rows are the true grades and columns the predicted ones, in the order of `GRADES`."""

    confusion: NDArray[np.intp]
    macro_f1: Estimate

    def class_table(self) -> str:
        measures = _class_measures(self.confusion)
        rows = [[grade, *row, int(n)] for grade, row, n in zip(GRADES, measures, self.confusion.sum(1), strict=True)]
        mean = ["mean", *measures.mean(axis=0), int(self.confusion.sum())]
        return markdown_table(["Grade", "Precision", "Recall", "F1", "Posts"], [*rows, mean])

    def confusion_table(self) -> str:
        rows = ([grade, *row] for grade, row in zip(GRADES, self.confusion.tolist(), strict=True))
        return markdown_table(["True, by predicted", *GRADES], rows)


@dataclass(frozen=True)
class Evaluation:
    """A grader's report on the questions or on the answers, beside the simple rules'."""

    model: Report
    rules: dict[str, Report]

    def markdown(self) -> str:
        methods = f1_table({"This model": self.model, **self.rules})
        return "\n\n".join([methods, self.model.class_table(), self.model.confusion_table()])


def evaluate_grader(grader: Grader, threads: Iterable[Thread]) -> dict[Role, Evaluation]:
    """An evaluation for each role that has posts of all four grades. It is an error if neither has."""
    usable = voted(threads)
    samples = {role: graded_examples(usable, role) for role in ROLES}
    complete = {role: sample for role, sample in samples.items() if all(threads_by_grade(sample).values())}
    if not complete:
        require_each_grade(samples["question"], "questions", 1)
    evaluations = {}
    for role, sample in complete.items():
        grades = (grader.grade(example.thread) for example in progress(sample, "posts"))
        predicted = [GRADES.index((question, *replies)[-1]) for question, replies in grades]
        evaluations[role] = Evaluation(report(sample, predicted), rule_reports(sample))
    return evaluations


def report(sample: Sequence[Example], predicted: ArrayLike) -> Report:
    """`predicted` holds indices into `GRADES`. The interval resamples whole threads."""
    cells, threads = classes(sample) * _CLASSES + np.asarray(predicted), thread_numbers(sample)

    def measures(drawn: Floats) -> dict[str, float]:
        confusion = np.bincount(cells, drawn[threads], _CLASSES**2).reshape(_CLASSES, _CLASSES)
        return {"macro_f1": float(_class_measures(confusion)[:, 2].mean())}

    counts = np.bincount(cells, minlength=_CLASSES**2).reshape(_CLASSES, _CLASSES)
    return Report(counts, bootstrap(measures, int(threads.max()) + 1)["macro_f1"])


def _class_measures(confusion: ArrayLike) -> Floats:
    """Precision, recall and F1 for each grade, with each row of the matrix scaled to the same total."""
    counts = np.asarray(confusion, float)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    recall, predicted = shares.diagonal(), shares.sum(axis=0)
    return np.column_stack([recall / np.maximum(predicted, 1e-12), recall, 2 * recall / (1 + predicted)])


def rule_reports(sample: Sequence[Example]) -> dict[str, Report]:
    documents = [parse(example.post.body, example.thread.markup) for example in sample]
    lengths = [sum(len(span.text) for span in document.spans) for document in documents]
    code_pieces = [len(document.texts(Kind.CODE, Kind.INLINE_CODE)) for document in documents]
    rules: dict[str, ArrayLike] = {
        "Random grade": np.random.default_rng(0).integers(_CLASSES, size=len(sample)),
        "Longer is better, by quartile": np.searchsorted(np.percentile(lengths, [25, 50, 75]), lengths),
        "A grade higher for each piece of code": np.minimum(code_pieces, _CLASSES - 1),
    }
    return {name: report(sample, predicted) for name, predicted in rules.items()}


def f1_table(reports: Mapping[str, Report]) -> str:
    return markdown_table(["Method", "Macro F1 (95% interval)"], ([name, r.macro_f1] for name, r in reports.items()))
