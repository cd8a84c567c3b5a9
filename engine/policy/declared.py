"""A person said that a thread is solved, and named no reply."""

from dataclasses import dataclass

import msgspec

from ..predictions import Ranker, Ranking, Thresholds
from ..threads import Thread

_CHOICES = 3
# People also say "solved" where no reply did it, as when the problem went away. We take that to be half as common.
SAID_WITHOUT_A_SOLUTION = 0.5


@dataclass(frozen=True)
class GivenSolved:
    """A ranker that knows the thread to be solved. That word stands in for the asker's thanks."""

    ranker: Ranker

    @property
    def thresholds(self) -> Thresholds:
        return self.ranker.thresholds

    def rank(self, thread: Thread) -> Ranking:
        ranking = self.ranker.rank(thread)
        evidence = 1 - min(1, max(0, ranking.none)) * (1 - SAID_WITHOUT_A_SOLUTION)
        replies = tuple(
            msgspec.structs.replace(reply, probability=min(1, reply.probability / evidence), welcomed=True)
            for reply in ranking.replies
        )
        return msgspec.structs.replace(ranking, replies=replies)


def likeliest(ranking: Ranking, blocked: frozenset[str]) -> tuple[str, ...]:
    """The replies to offer that person, best first."""
    offered = (reply for reply in ranking.replies if reply.id not in blocked and not reply.empty)
    return tuple(reply.id for reply in offered)[:_CHOICES]
