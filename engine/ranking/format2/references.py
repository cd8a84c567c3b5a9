"""Work out which earlier reply each message responds to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...threads import Thread
from ..acts import Act
from .messages import Message
from .readings import SOLVES
from .turns import Places, Turns

WINDOW = 12  # How many earlier replies by others a message may mean. It keeps the work linear.
CLUES = (
    "linked",
    "same_branch",
    "named",
    "quoted",
    "echo",
    "latest",
    "distance",
    "reacted",
    "answer",
    "request",
    "solves",
    "rejected",
    "deferred",
    "remark",
    "social",
    "opens_run",
    "last_speaker",
    "size",
)


@dataclass(frozen=True)
class References:
    """Pairs of an asker's message and an earlier reply by someone else, with the `CLUES` that join them."""

    source: Places
    target: Places
    clues: NDArray[np.float64]

    def clue(self, name: str) -> NDArray[np.float64]:
        return self.clues[:, CLUES.index(name)]

    def shares(self, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each pair, the probability that the message means that reply rather than another."""
        odds = np.exp(self.clues @ weights)
        return odds / np.bincount(self.source, odds)[self.source]


def find_references(
    thread: Thread, turns: Turns, messages: Sequence[Message], readings: NDArray[np.float32], origin: dict[str, int]
) -> References:
    """`origin` gives the index of the reply that first used each term."""
    asker, parent, acts = turns.asker.tolist(), turns.parent.tolist(), readings.tolist()
    authors = [(reply.author or "").lower() for reply in thread.replies]
    others: list[int] = []
    signatures: dict[str, str | None] = {}
    reactions = [[0.0, 0.0, 0.0] for _ in asker]  # How often the asker has since spoken, objected and deferred.
    pairs, clues = [], []
    for source, message in enumerate(messages):
        if not asker[source]:
            others.append(source)
            signatures[authors[source]] = message.signature or signatures.get(authors[source])
            continue
        echoes = Counter(map(origin.get, message.terms))
        in_branch = False
        for distance, target in enumerate(reversed(others[-WINDOW:])):
            # Some platforms link every message of a branch to its first, so such a link singles out nobody.
            sibling = parent[source] >= 0 and parent[target] == parent[source]
            spoken, objected, deferred = reactions[target]
            pairs.append((source, target))
            clues.append(
                (
                    parent[source] == target and not in_branch,
                    parent[source] == target or sibling,
                    authors[target] in message.names or signatures[authors[target]] in message.names,
                    len(message.quoted_terms & messages[target].terms) / (len(message.quoted_terms) + 1),
                    min(echoes[target], 9) ** 0.5,
                    distance == 0,
                    distance**0.5,
                    spoken > 0,
                    acts[target][Act.ANSWER],
                    acts[target][Act.REQUEST],
                    acts[target][SOLVES],
                    objected,
                    deferred,
                    acts[target][Act.REMARK],
                    acts[target][Act.SOCIAL] + acts[target][Act.ME_TOO],
                    target == 0 or authors[target - 1] != authors[target],
                    authors[target] == authors[others[-1]],
                    min(len(messages[target].terms), 25) ** 0.5 / 5,
                )
            )
            in_branch |= sibling
            if not spoken:
                reactions[target] = [1.0, acts[source][Act.BROKEN], acts[source][Act.LATER]]
    sources, targets = np.array(pairs, np.intp).reshape(-1, 2).T
    return References(sources, targets, np.array(clues, np.float64).reshape(-1, len(CLUES)))
