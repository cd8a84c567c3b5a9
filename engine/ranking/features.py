"""Who says what when, as numbers. Training and prediction both come through here.

Nothing looks ahead, so the features of a thread's first posts are the first rows of the whole thread's.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..threads import Post
from .messages import Message

_SMOOTHING = 3  # Terms. One shared word should not make a two-word reply wholly relevant.
_AN_HOUR, _A_DAY = 3600, 86_400


def describe(posts: Sequence[Post], messages: Sequence[Message]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """A row of features for each post, the question first; and a row for each post and each earlier one."""
    speakers: dict[object, int] = {posts[0].author: 0}
    speaker = [0, *(speakers.setdefault(post.author or id(post), len(speakers)) for post in posts[1:])]
    index_of = {post.id: index for index, post in enumerate(posts) if index}
    parent = [index_of.get(post.reply_to or "") for post in posts]
    names = [{(post.author or "").lower(), message.signature} for post, message in zip(posts, messages, strict=True)]
    times = [post.time for post in posts]
    seen: set[str] = set()
    introduced: list[frozenset[str]] = []
    run: list[int] = []  # Messages in a row by one person share a number.
    rows, pairs = [], np.zeros((len(posts), len(posts), 12), np.float32)
    for i, message in enumerate(messages):
        introduced.append(message.terms - seen)
        seen |= message.terms
        run.append(run[-1] + (speaker[i] != speaker[i - 1]) if i else 0)
        now, before = times[i], times[max(0, i - 1)]
        gap = _AN_HOUR if now is None or before is None else max(0, now - before)
        size = len(message.terms) + _SMOOTHING
        rows.append(
            (
                speaker[i] == 0,  # The network reads this column as "by the asker".
                i == 0,
                run[i] == 0,
                math.log1p(i),
                math.log1p(speaker[i]),
                math.log1p(gap) / 5,
                math.log1p(gap / _A_DAY),
                len(introduced[i]) / size,
                len(message.terms & messages[0].terms) / size,
                _overlap(message, messages[0]),
                *message.shape,
            )
        )
        for j, earlier in enumerate(messages[:i]):
            pairs[i, j] = (
                1,
                speaker[i] == speaker[j],
                run[i] == run[j],
                run[i] == run[j] + 1,
                i == j + 1,
                math.log(i - j) / 2,
                parent[i] == j,
                parent[i] is not None and parent[i] == parent[j],
                not names[j].isdisjoint(message.names),
                len(message.quoted_terms & earlier.terms) / (len(message.quoted_terms) + 1),
                min(len(message.terms & introduced[j]), 9) ** 0.5 / 2,
                _overlap(message, earlier),
            )
    return np.array(rows, np.float32), pairs


def _overlap(one: Message, other: Message) -> float:
    sizes = (len(one.terms) + _SMOOTHING) * (len(other.terms) + _SMOOTHING)
    return 3 * len(one.terms & other.terms) / math.sqrt(sizes)
