"""What each training message teaches the reader."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...models.network import Loss
from ..markup import parse
from ..ranking.acts import Act, as_readings
from ..ranking.messages import Message, read_message
from .invented import phrases
from .labels import Genre, Labelled

_SITE_WEIGHT = 0.3  # Question-and-answer sites are plentiful, and less like the places where the bot runs.
_SITE_ANSWERS = 3
_CHAT_WEIGHT = 0.6  # Invented threads are tidier than real ones.
_SOLUTION_WEIGHT = 0.7  # Of `SOLVES` and of `SETTLED`, against the act.

_SETTLES = {Act.CONFIRM: True, Act.BROKEN: False, Act.DETAILS: False}
_AND, _BUT = (", ", ". ", "! ", " "), (", but ", " but ", ". However, ", ". ", ", ")
_MIXTURES = (
    (Act.THANKS, _BUT, Act.BROKEN, Act.BROKEN),
    (Act.BROKEN, _AND, Act.THANKS, Act.BROKEN),
    (Act.DETAILS, _BUT, Act.BROKEN, Act.BROKEN),
    (Act.THANKS, _AND, Act.CONFIRM, Act.CONFIRM),
    (Act.CONFIRM, _AND, Act.THANKS, Act.CONFIRM),
    (Act.CONFIRM, (". ", "! Also, ", ". btw "), Act.FOLLOW_UP, Act.CONFIRM),
    (Act.THANKS, _AND, Act.LATER, Act.LATER),
    (Act.LATER, _AND, Act.THANKS, Act.LATER),
    (Act.THANKS, _BUT, Act.FOLLOW_UP, Act.FOLLOW_UP),
    (Act.DROPPED, _AND, Act.OWN_FIX, Act.OWN_FIX),
    (Act.DROPPED, (": ", " - "), Act.OWN_FIX, Act.OWN_FIX),
    (Act.OWN_FIX, _AND, Act.THANKS, Act.OWN_FIX),
    (Act.DROPPED, _AND, Act.THANKS, Act.DROPPED),
)
_MIXED_MESSAGES = 120
_PHRASE_WEIGHT, _MIXED_WEIGHT = 1.0, 0.4


class Truth(NamedTuple):
    """A message's act, and whether `SOLVES` and `SETTLED` hold, as far as they are known."""

    act: Act | None = None
    solves: bool | None = None
    settled: bool | None = None
    weight: float = 1.0


class Lesson(NamedTuple):
    message: Message
    by_asker: bool
    truth: Truth


def _truths(item: Labelled) -> Iterator[Truth]:
    replies, solutions = item.thread.replies, item.solutions
    reacted, weight = False, _CHAT_WEIGHT if item.genre is Genre.CHAT else 1
    for place, (reply, act) in enumerate(zip(replies, item.acts, strict=True)):
        if solutions is None or (item.genre is Genre.REACTIONS and place == 0):
            yield Truth(act)
        elif item.genre is Genre.SITE:
            is_rival = place < _SITE_ANSWERS and len(replies) <= 2 * _SITE_ANSWERS
            yield Truth(solves=place in solutions, weight=_SITE_WEIGHT) if is_rival else Truth()
        elif item.thread.by_asker(reply) and not reacted:
            reacted = bool(solutions) and place >= min(solutions)
            yield Truth(act, place in solutions, reacted, weight)
        else:
            yield Truth(act, place in solutions, None, weight)


def lessons_of(item: Labelled, posts: Sequence[Message]) -> list[Lesson]:
    """One for each reply. `posts` start with the question."""
    return list(map(Lesson, posts[1:], map(item.thread.by_asker, item.thread.replies), _truths(item)))


def phrase_lessons(seed: int) -> list[Lesson]:
    """Each chat phrase, and messages made of two, which show what part of a mixed message counts."""
    random = Random(seed)
    texts = [(text, by_asker, act, _PHRASE_WEIGHT) for (by_asker, act), each in phrases().items() for text in each]
    for first, joints, second, act in _MIXTURES:
        for _ in range(_MIXED_MESSAGES):
            parts = random.choice(phrases()[True, first]), random.choice(phrases()[True, second])
            texts.append((random.choice(joints).join(parts), True, act, _MIXED_WEIGHT))
    return [
        Lesson(read_message(parse(text, "text")), asker, Truth(act, None, _SETTLES.get(act) if asker else None, weight))
        for text, asker, act, weight in texts
    ]


def cross_entropy(truths: NDArray[Any], offsets: NDArray[np.float32] | float = 0) -> Loss:
    """The loss of scores that are added to `offsets`. `truths` has a row for each `Truth`, with NaN for None."""
    acts, facts, weights = truths[:, :1], truths[:, 1:3], truths[:, 3:]
    wanted = np.hstack([acts == np.arange(len(Act)), np.nan_to_num(facts)])
    known = np.hstack([~np.isnan(acts).repeat(len(Act), axis=1), ~np.isnan(facts) * _SOLUTION_WEIGHT])
    return lambda scores: (as_readings(scores + offsets) - wanted) * known * weights
