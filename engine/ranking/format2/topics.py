"""What each reply is about, compared with the question and with the other replies."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...threads import Thread
from ..terms import topical_terms
from .messages import Message
from .turns import Columns, Turns

_SMOOTHING = 3  # Terms. One shared word should not make a two-word reply wholly relevant.


@dataclass(frozen=True)
class Topics:
    """`origin` gives the index of the reply that first used each term, or -1. `sizes` count each reply's terms."""

    origin: dict[str, int]
    sizes: NDArray[np.intp]
    columns: Columns

    @classmethod
    def of(cls, thread: Thread, turns: Turns, question: Message, messages: Sequence[Message]) -> Self:
        terms = [message.terms for message in messages]
        topic = question.terms.union(topical_terms([thread.title or ""]))
        origin = {term: index for index in reversed(range(len(terms))) for term in terms[index]}
        origin.update(dict.fromkeys(topic, -1))
        topic = topic.union(*terms[: len(thread.opening()) - 1])
        speaker = turns.speaker.tolist()
        introduced, uses = Counter(origin.values()), Counter(term for each in terms for term in each)

        def count(index: int, own: frozenset[str]) -> tuple[int, ...]:
            origins = map(origin.__getitem__, own)
            borrowed = sum(first >= 0 and speaker[first] != speaker[index] for first in origins)
            return len(own), len(own & topic), borrowed, introduced[index], sum(map(uses.__getitem__, own)) - len(own)

        sizes, shared, borrowed, new, repeated = np.array([count(*each) for each in enumerate(terms)]).T
        size, topic_size = sizes + _SMOOTHING, len(topic) + _SMOOTHING
        agreement = repeated / np.sqrt(size * size.mean()) / max(1, len(terms) - 1)
        columns = {
            "on_topic": shared / size,
            "relevance": shared / np.sqrt(size * topic_size),
            "thoroughness": shared / topic_size,
            "borrowed": borrowed / size,
            "novelty": new / size,
            "agreement": agreement - agreement.mean(),
        }
        return cls(origin, sizes, columns)
