"""Turn labelled threads into the moments at which the bot would have judged them."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

import msgspec
import numpy as np
from numpy.typing import NDArray

from ..behaviour import Behaviour
from ..playback import arrival_times
from ..ranking.acts import Act
from ..ranking.conversation import Conversation
from ..ranking.features import as_matrix, describe
from ..ranking.reasons import ruled_out
from ..threads import Thread
from .labels import Genre, Labelled

_DROPPED = {"created": 0.1, "reply_to": 0.25, "author": 0.02}
_PREFIXES = 4
_JUDGED_SHARE = 0.4  # Where a thread has both a mark and a judgement. Each is noisy in its own way.
_UNMARKED_WEIGHT = 0.8


@dataclass(frozen=True)
class Moment:
    """A thread's first `len(rows)` replies. No `solves` is set while the solution is still to come."""

    genre: Genre
    rows: NDArray[np.float32]
    solves: NDArray[np.bool_]
    weight: float
    is_whole: bool


def moments_of(
    item: Labelled, read: Callable[[Thread], Conversation], references: NDArray[np.float64], seed: int
) -> list[Moment]:
    """`read` was fitted without this thread, so that it reads it no better than it will read new ones."""
    if not item.is_instructive:
        return []
    random, moments = Random(f"{seed} {item.thread.id}"), []
    thread, whole = _obscured(item.thread, random), len(item.thread.replies)
    accounts = _accounts(item, read)
    for length in [whole] if item.genre is Genre.SITE else [whole, *_pauses(item.thread, random)]:
        rows = as_matrix(describe(read(thread.prefix(length)), references))
        weights: dict[tuple[bool, ...], float] = defaultdict(float)
        for places, weight in accounts:
            weights[tuple(place in places for place in range(length))] += weight
        moments += [Moment(item.genre, rows, np.array(s), weight, length == whole) for s, weight in weights.items()]
    return moments


def _accounts(item: Labelled, read: Callable[[Thread], Conversation]) -> list[tuple[tuple[int, ...], float]]:
    """Each account of which replies solve the thread, and its weight."""
    best = (item.judged or ())[:1]
    if not item.marks:
        return [(best, _UNMARKED_WEIGHT)]
    marks = _thanked_instead(item.marks, read(item.thread))
    return [(marks, 1)] if item.judged is None else [(marks, 1 - _JUDGED_SHARE), (best, _JUDGED_SHARE)]


def _thanked_instead(marks: tuple[int, ...], conversation: Conversation) -> tuple[int, ...]:
    """Askers sometimes mark their own "thanks, that fixed it". The solution is then the reply that they thank."""
    asker, readings = conversation.turns.asker, conversation.readings
    thanks = asker & ruled_out(conversation) & (readings[:, Act.CONFIRM] + readings[:, Act.THANKS] > 0.6)
    answers = np.flatnonzero(~asker & (readings[:, Act.ANSWER] > 0.3))
    return tuple(
        int(answers[answers < place][-1]) if thanks[place] and (answers < place).any() else place for place in marks
    )


def _obscured(thread: Thread, random: Random) -> Thread:
    """Sometimes drop times, reply links or authors, so that their absence does not give a community away."""
    dropped = {field: None for field, chance in _DROPPED.items() if random.random() < chance}
    return msgspec.structs.replace(thread, replies=tuple(msgspec.structs.replace(r, **dropped) for r in thread.replies))


def _pauses(thread: Thread, random: Random) -> list[int]:
    """The lengths of a few prefixes on which the policy might act: the asker has just spoken, or the wait is over."""
    times, patience = arrival_times(thread), Behaviour().patience
    lengths = [
        length
        for length, reply in enumerate(thread.replies[:-1], 1)
        if thread.by_asker(reply) or times[length + 1] - times[length] >= patience(times[length] - times[0])
    ]
    return random.sample(lengths, min(len(lengths), _PREFIXES))
