"""Fit the question model: on data/tips.txt for the need of a tip, and on data/labels.txt for what helpers ask for."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import hstack
from sklearn.linear_model import LogisticRegression

from ...models.errors import AnswerpinError
from ...models.ngrams import Bag, NgramModel
from ..markup import parse
from ..progress import progress
from ..thread_files import read_threads
from ..threads import Post, Thread
from ..tips.features import Features, read_features
from ..tips.model import TIPS_FILE, QuestionModel, reply_bag, requested
from ..tips.question import PostedQuestion
from .labels import DATA, read_labels

REQUEST_LETTERS = "ecvgs"
_REASON_LETTERS = ("fldectpaws", "deca", "p")  # For any tip, for too few details, and for a picture of text.
_UNKNOWN = ["?"] * 4
_WRITTEN = "written"
_NGRAMS = 30_000
_FIRST_REPLIES = 3
_INFERRED_WEIGHT = 0.5
_LEAST_EXAMPLES = 5
# For each output of `Needs`: the inverse penalty on the measures, and how much more freely the n-grams may move.
_FREEDOM = [(2.0, 1.2)] * 3 + [(0.5, 3.0)] + [(0.125, 4.0)] * 5
_WEIGHT_STEP = 2**-6  # Rounded weights compress far better.


class Example(NamedTuple):
    """`targets` and `weights` have an entry for each output of `Needs`. A weight of 0 means unknown."""

    thread: Thread
    features: Features
    targets: NDArray[np.bool_]
    weights: NDArray[np.float64]


def train(files: Sequence[Path], out: Path, seed: int) -> str:
    threads = list({thread.id: thread for thread in read_threads(files)}.values())
    replies = fit_replies(threads)
    sample = examples(threads, replies)
    fit_questions(sample, replies).save(out / TIPS_FILE)
    return f"Fitted the question model on {len(sample):,} questions: {out / TIPS_FILE}"


def fit_replies(threads: Sequence[Thread]) -> NgramModel:
    """What a reply asks for. The labels name the kinds for a whole thread, so its requests are read as one."""
    labels = read_labels("labels.txt")
    bags: list[Bag] = []
    asked: list[str] = []
    for thread in threads:
        acts, _, _, kinds = labels.get(thread.id, _UNKNOWN)
        if kinds == "?":
            continue
        pairs = zip(thread.replies, re.findall(r"\D", acts), strict=False)
        by_helpers = [
            (parse(reply.body, thread.markup).prose, act) for reply, act in pairs if not thread.by_asker(reply)
        ]
        requests = [prose for prose, act in by_helpers if act == "c"][:_FIRST_REPLIES]
        others = [prose for prose, act in by_helpers[:_FIRST_REPLIES] if act != "c"] if requests or kinds == "-" else []
        bags += map(reply_bag, ["\n".join(requests), *others] if requests else others)
        asked += [kinds] * bool(requests) + ["-"] * len(others)
    vocabulary = NgramModel.vocabulary(bags, most=_NGRAMS)
    targets = [np.array([letter in kinds for kinds in asked]) for letter in REQUEST_LETTERS]
    _require_examples(targets)
    matrix = vocabulary.matrix(bags)
    fits = [_logistic(matrix, its, np.where(its, 3, 1), 30) for its in targets]
    return vocabulary.with_weights(_rounded(np.array([fit[:-1] for fit in fits])), np.array([fit[-1] for fit in fits]))


def examples(threads: Sequence[Thread], replies: NgramModel) -> list[Example]:
    """Where no label says what helpers asked for, the reply model reads it off the first replies."""
    tips, labels, sample = read_labels("tips.txt"), read_labels("labels.txt"), []
    judged = [(thread, tips.get(thread.id, _UNKNOWN[:2])) for thread in threads]
    for thread, (verdict, reasons) in progress([*judged, *_written()], "questions"):
        status, kinds = labels.get(thread.id, _UNKNOWN)[2:]
        if thread.community == _WRITTEN:
            status = "N" if reasons == "n" else "O"
        targets, weights = np.zeros(len(_FREEDOM), bool), np.zeros(len(_FREEDOM))
        if verdict != "?":
            targets[:3] = [not set(letters).isdisjoint(reasons) for letters in _REASON_LETTERS]
            weights[:3] = (targets[:3] | (verdict == "-")) * (2 if verdict == "N" else 1)
        targets[3], weights[3] = status == "N", status != "?"
        if kinds != "?":
            targets[4:], weights[4:] = [letter in kinds for letter in REQUEST_LETTERS], status != "N"
        elif first := _first_replies(thread):
            targets[4:], weights[4:] = np.any([requested(replies, prose) for prose in first], axis=0), _INFERRED_WEIGHT
        if weights.any() and (question := PostedQuestion(thread)).english:
            sample.append(Example(thread, read_features(question), targets, weights))
    return sample


def _written() -> Iterator[tuple[Thread, list[str]]]:
    for number, line in enumerate((DATA / "drafts.txt").read_text(encoding="utf-8").splitlines()):
        if not line.startswith("#"):
            verdict, reasons, text = line.split(" ", 2)
            title, body = (part.strip() for part in text.split("|", 1))
            post = Post("0", body)
            thread = Thread(
                id=str(number), community=_WRITTEN, markup="markdown", title=title, question=post, replies=()
            )
            yield thread, [verdict, reasons]


def _first_replies(thread: Thread) -> list[str]:
    """Stack Exchange asks in comments. An edited question there may already hold what they asked for."""
    replies = thread.replies if thread.question.score is None else thread.question.comments
    first = [reply for reply in replies if not thread.by_asker(reply)][:_FIRST_REPLIES]
    return [] if thread.question.edited else [parse(reply.body, thread.markup).prose for reply in first]


def fit_questions(sample: Sequence[Example], replies: NgramModel) -> QuestionModel:
    bags, names = [example.features.bag for example in sample], list(sample[0].features.measures)
    vocabulary = NgramModel.vocabulary(bags, least=5, most=_NGRAMS)
    matrix = vocabulary.matrix(bags)
    measures = np.array([list(example.features.measures.values()) for example in sample])
    targets, weights = np.array([e.targets for e in sample]).T, np.array([e.weights for e in sample]).T
    _require_examples(targets & (weights > 0))
    fits = []
    for its, weight, (freedom, scale) in zip(targets, weights, _FREEDOM, strict=True):
        # Inferred labels miss most requests. A column of their own takes up that difference, and is then dropped.
        rows = hstack([measures, matrix * scale, (weight == _INFERRED_WEIGHT)[:, None]], "csr")[weight > 0]
        fit = _logistic(rows, its[weight > 0], weight[weight > 0], freedom)
        fits.append((fit[: len(names)], fit[len(names) : -2] * scale, fit[-1]))
    by_measure, by_ngram, intercepts = map(np.array, zip(*fits, strict=True))
    ngrams = vocabulary.with_weights(_rounded(by_ngram), intercepts)
    return QuestionModel(ngrams, dict(zip(names, by_measure.T.round(3).tolist(), strict=True)), replies)


def _logistic(rows: Any, targets: NDArray[np.bool_], weights: NDArray[Any], freedom: float) -> NDArray[np.float64]:
    """The coefficients, and then the intercept."""
    fit = LogisticRegression(C=freedom, solver="liblinear", intercept_scaling=10, tol=1e-3, random_state=0)
    fit.fit(rows, targets, weights)
    return np.append(fit.coef_, fit.intercept_)


def _rounded(weights: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.round(weights / _WEIGHT_STEP) * _WEIGHT_STEP)


def _require_examples(targets: Sequence[NDArray[np.bool_]] | NDArray[np.bool_]) -> None:
    if min(its.sum() for its in targets) < _LEAST_EXAMPLES:
        raise AnswerpinError(
            "these files hold too few of the threads that engine/training/data/labels.txt and tips.txt name: "
            f"each kind of request and of tip needs {_LEAST_EXAMPLES}"
        )
