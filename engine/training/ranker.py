"""Train the ranker. docs/ranking.md describes the steps."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...models.errors import AnswerpinError
from ..markup import parse
from ..ranking.conversation import Conversation
from ..ranking.messages import Message, read_message
from ..ranking.ranker import FILE_NAME, ConversationRanker
from ..ranking.reader import Reader
from ..thread_files import read_threads
from ..threads import Markup, Post, Thread
from .folds import FOLDS, community_weights, folds_of, forum_sizes, on_every_core
from .invented import chats
from .labels import LONGEST, label
from .moments import Moment, moments_of
from .reader import fit_readers
from .references import fit_references, puzzles_of
from .scorers import fit_scorer
from .thresholds import CAUTIOUS, Claim, claims_of, fit_thresholds, pins, suggestions

_FEWEST_THREADS = 10
_FEWEST_FOR_THRESHOLDS = 100


def train(files: Sequence[Path], out: Path, seed: int) -> str:
    """Fit a ranker and its thresholds on thread files, and write it to `out`. Returns a summary."""
    training = _Training(list(read_threads(files)), seed)
    is_measured = forum_sizes(training.items).total() >= _FEWEST_FOR_THRESHOLDS
    *held_out, ranker = training.rankers(range(FOLDS + 1) if is_measured else [FOLDS])
    claims = training.claims(held_out) if held_out else []
    thresholds = fit_thresholds(claims)
    replace(ranker, thresholds=thresholds).save(out)
    lines = [f"Wrote {out / FILE_NAME}, fitted on {training.size:,} labelled threads."]
    for verb, low, rights in (
        ("Pins", thresholds.pin, pins(claims, thresholds.pin)),
        ("Suggests", thresholds.suggest, suggestions(claims, thresholds)),
    ):
        record = f"right {sum(rights):,} of {len(rights):,} times on held-out threads" if rights else "not measured"
        lines.append(f"{verb} at {low:.2f}: {record}.")
    return "\n".join(lines)


def fit(threads: Iterable[Thread], seed: int = 0) -> ConversationRanker:
    """Fit a ranker with cautious thresholds, which is quicker than `train` and enough to measure its ranking."""
    return _Training(list(threads), seed).rankers([FOLDS])[0]


@dataclass(frozen=True)
class _Read:
    """One thread's messages and their scores, from which any prefix or copy of it is read."""

    reader: Reader
    posts: Sequence[Message]
    scores: NDArray[np.float32]

    def __call__(self, thread: Thread) -> Conversation:
        return self.reader.follow(thread, self.posts[: len(thread.posts)], self.scores[: len(thread.replies)])


class _Training:
    """Each fold's features come from a reader fitted on the other folds, as a new community's will."""

    def __init__(self, threads: Sequence[Thread], seed: int) -> None:
        given = label(threads)
        self.seed, self.size = seed, sum(item.is_instructive for item in given)
        if self.size < _FEWEST_THREADS:
            raise AnswerpinError(
                f"training needs at least {_FEWEST_THREADS} threads with an `accepted` reply and 2 to {LONGEST} "
                f"replies; these files have {self.size}"
            )
        items = [*given, *chats(seed)]
        folds = folds_of(items)
        order = folds.argsort(kind="stable")  # So that a chunk of work needs one fold's models.
        self.items, self.folds = [items[place] for place in order], folds[order]
        posts = on_every_core("threads read", _messages, ((i.thread.posts, i.thread.markup) for i in self.items))
        comments = ((post.comments, thread.markup) for thread in threads for post in thread.posts if post.comments)
        talk = [message for each in on_every_core("posts' comments read", _messages, comments) for message in each]
        self.readers, scores = fit_readers(self.items, self.folds, posts, talk, seed)
        reads = list(map(_Read, [self.readers[fold] for fold in self.folds], posts, scores))
        reacted = [(item, read) for item, read in zip(self.items, reads, strict=True) if set(item.meant) != {None}]
        self.references = fit_references(
            [puzzle for item, read in reacted for puzzle in puzzles_of(read(item.thread), item.meant)]
        )
        replays = ((item, read, self.references, seed) for item, read in zip(self.items, reads, strict=True))
        self.moments = on_every_core("threads replayed", moments_of, replays)

    def rankers(self, left_out: Sequence[int]) -> list[ConversationRanker]:
        """For each given fold, the ranker fitted without it. Fold `FOLDS` is empty."""
        scorers = on_every_core("scorers", fit_scorer, ((self._moments(fold), self.seed) for fold in left_out), 1)
        return [
            ConversationRanker(self.readers[fold], self.references, scorer, CAUTIOUS)
            for fold, scorer in zip(left_out, scorers, strict=True)
        ]

    def _moments(self, left_out: int) -> list[Moment]:
        return [
            replace(moment, weight=moment.weight * weight)
            for each, fold, weight in zip(self.moments, self.folds, community_weights(self.items), strict=True)
            for moment in each
            if fold != left_out
        ]

    def claims(self, rankers: Sequence[ConversationRanker]) -> list[Claim]:
        """What each fold's ranker would have claimed in the threads that it never saw."""
        cases = zip(self.items, [rankers[fold] for fold in self.folds], strict=True)
        return [claim for each in on_every_core("threads judged", claims_of, cases) for claim in each]


def _messages(posts: Sequence[Post], markup: Markup) -> list[Message]:
    return [read_message(parse(post.body, markup)) for post in posts]
