"""Train Hodgins's forests as the thesis does: unedited posts, equal classes, and a 70/30 split."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedGroupKFold

from ....models.trees import Trees
from ...evaluation.grader import report
from ...progress import progress
from ...quality import FOREST_FILE
from ...quality.labels import (
    GRADES,
    ROLES,
    Example,
    Role,
    classes,
    graded_examples,
    require_each_grade,
    thread_numbers,
    voted,
)
from ...thread_files import read_threads
from .forest import Columns, Forest, ForestGrader
from .forest_features import PostFeatures, character_ngrams, describe_answer, describe_question

TREES = 500
TENTHS, _TEST_TENTHS = 10, 3
_MOST_POSTS = 4900  # For each grade, as in the thesis.
_LEAST_NGRAM_POSTS = 2  # The thesis disregards what occurs only once (section 3.2.2).

Indices = NDArray[np.intp]


def train(files: Sequence[Path], out: Path, seed: int) -> str:
    threads = voted(read_threads(files))
    samples = {role: never_edited(graded_examples(threads, role), role) for role in ROLES}
    forests, summary = {}, []
    for role in ROLES:
        sample = balanced(samples[role], _MOST_POSTS, seed)
        posts, (training, test) = describe(sample), split(sample, seed)
        columns = fit_columns([posts[index] for index in training])
        rows = matrix(columns, posts)
        estimator = RandomForestClassifier(TREES, random_state=seed).fit(rows[training], classes(sample)[training])
        forests[role] = export(columns, estimator)
        result = report([sample[index] for index in test], estimator.predict(rows[test]))
        heading = f"{role.title()}s: fitted on {len(training):,}; macro F1 {result.macro_f1} on {len(test):,} others"
        summary += [heading, result.class_table()]
    ForestGrader(forests).save(out / FOREST_FILE)
    return "\n\n".join([*summary, f"Wrote {out / FOREST_FILE}"])


def never_edited(sample: Sequence[Example], role: Role) -> list[Example]:
    """The posts whose votes were all cast on the text that we have. Too few to split is an error.

    Figure 4.6 also drops the answers to edited questions, which only a whole Stack Overflow dump can afford.
    """
    kept = [example for example in sample if not example.post.edited]
    require_each_grade(kept, f"unedited {role}s", TENTHS)
    return kept


def balanced(sample: Sequence[Example], most: int, seed: int) -> list[Example]:
    """As many posts of each grade as the rarest grade has, and no more than `most`."""
    grades, draw = classes(sample), np.random.default_rng(seed)
    pools = [np.flatnonzero(grades == grade) for grade in range(len(GRADES))]
    size = min(most, *map(len, pools))
    return [sample[index] for index in np.sort(np.concatenate([draw.permutation(pool)[:size] for pool in pools]))]


def split(sample: Sequence[Example], seed: int) -> tuple[Indices, Indices]:
    """The indices of 70% of each grade to fit on, and of the rest. No thread is on both sides."""
    splitter = StratifiedGroupKFold(TENTHS, shuffle=True, random_state=seed)
    tenths = [tenth for _, tenth in splitter.split(np.zeros(len(sample)), classes(sample), thread_numbers(sample))]
    return np.sort(np.concatenate(tenths[_TEST_TENTHS:])), np.sort(np.concatenate(tenths[:_TEST_TENTHS]))


def describe(sample: Sequence[Example], *, keep_rel: bool = False) -> list[PostFeatures]:
    return [
        describe_answer(thread, thread.replies[0], keep_rel=keep_rel)
        if thread.replies
        else describe_question(thread, keep_rel=keep_rel)
        for thread, _ in progress(sample, "posts")
    ]


def fit_columns(posts: Sequence[PostFeatures]) -> Columns:
    """The n-grams and the IDF of words. Give it training posts only."""
    ngrams = Counter(ngram for post in posts for ngram in set(character_ngrams(post.html)))
    texts = [terms for post in posts for terms in post.compared]
    unseen_idf = 1 + math.log(1 + len(texts))
    idf = {word: unseen_idf - math.log(1 + n) for word, n in Counter(w for terms in texts for w in terms).items()}
    kept = sorted(ngram for ngram, count in ngrams.items() if count >= _LEAST_NGRAM_POSTS)
    return Columns(list(posts[0].engineered), kept, idf, unseen_idf)


def matrix(columns: Columns, posts: Sequence[PostFeatures]) -> Any:
    """A sparse row for each post."""
    indices, values = [], []
    for post in posts:
        counts = columns.counts(post)
        indices.append(np.fromiter(counts, np.int32))
        values.append(np.fromiter(counts.values(), np.float32))
    starts = np.cumsum([0, *map(len, indices)])
    ngrams = sparse.csr_matrix(
        (np.concatenate(values), np.concatenate(indices), starts), (len(posts), len(columns.ngrams))
    )
    measures = sparse.csr_matrix(np.array([columns.measures(post) for post in posts], np.float32))
    return sparse.hstack([measures, ngrams], "csr")


def export(columns: Columns, estimator: Any) -> Forest:
    """The forest as arrays, with only the n-grams that some tree asks about."""
    trees, measures = Trees.from_sklearn(estimator), len(columns.engineered) + 1
    used = np.union1d(np.arange(measures), trees.feature)
    ngrams = [columns.ngrams[index - measures] for index in used[measures:]]
    renumbered = used.searchsorted(trees.feature).astype(np.int32)
    return Forest(replace(columns, ngrams=ngrams), replace(trees, feature=renumbered))
