"""Split training threads into folds, and share work on them among the cores."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from ..progress import progress
from .labels import Genre, Labelled

T = TypeVar("T")

FOLDS = 5
_CHUNK = 200
_LARGEST_SHARE = 0.33  # Of the threads. A larger community, with its few regular helpers, is weighed down to it.


def forum_sizes(items: Sequence[Labelled]) -> Counter[str]:
    return Counter(item.thread.community for item in items if item.genre is Genre.FORUM and item.is_instructive)


def folds_of(items: Sequence[Labelled]) -> NDArray[np.intp]:
    """Whole forums where there are enough of them; otherwise, and in other genres, questions by turns."""
    sizes, fixed = forum_sizes(items), {}
    if len(sizes) >= FOLDS - 1 and max(sizes.values()) <= 0.6 * sizes.total():
        fixed = {community: rank for rank, (community, _) in enumerate(sizes.most_common())}
    # A question's answers and comments stay together.
    questions: dict[tuple[str, str], int] = {}
    turns = (questions.setdefault((item.thread.community, item.thread.question.body), len(questions)) for item in items)
    return np.array([fixed.get(item.thread.community, turn) % FOLDS for item, turn in zip(items, turns, strict=True)])


def community_weights(items: Sequence[Labelled]) -> list[float]:
    sizes = forum_sizes(items)
    limit = max(_LARGEST_SHARE, 1 / max(1, len(sizes))) * sizes.total()
    return [min(1, limit / sizes[name]) if (name := item.thread.community) in sizes else 1 for item in items]


def on_every_core(unit: str, job: Callable[..., T], arguments: Iterable[Sequence[Any]], chunk: int = _CHUNK) -> list[T]:
    """`job(*each)` for each of the arguments, in order. A chunk's shared arguments are sent to its worker once."""
    calls = list(arguments)
    chunks = [delayed(_apply)(job, calls[start : start + chunk]) for start in range(0, len(calls), chunk)]
    with warnings.catch_warnings():
        # joblib takes a worker that was sent much data for a leaking one, and replaces it. No work is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        done = Parallel(n_jobs=-1 if len(chunks) > 1 else 1, return_as="generator")(chunks)
        return list(progress((result for each in done for result in each), unit, len(calls)))


def _apply(job: Callable[..., T], calls: Sequence[Sequence[Any]]) -> list[T]:
    return [job(*arguments) for arguments in calls]
