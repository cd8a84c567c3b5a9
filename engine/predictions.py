"""What the models say about a thread. The policy reads these and nothing else of a model."""

from typing import Literal, Protocol

import msgspec

from .threads import Thread

Grade = Literal["very_bad", "bad", "good", "very_good"]


class RankedReply(msgspec.Struct, frozen=True):
    """The probability that a reply is acceptable as the solution, and what the model saw. `reasons` quote nobody.

    It is `confirmed` if the asker clearly said that it worked, or it is their own fix; `welcomed` if they at least
    thanked it; `disputed` if their last word on it is that the problem remains; and `empty` if it offers nothing.
    """

    id: str
    probability: float
    reasons: tuple[str, ...] = ()
    confirmed: bool = False
    welcomed: bool = False
    disputed: bool = False
    empty: bool = False


class Status(msgspec.Struct, frozen=True):
    """The probabilities of a thread's four states, which add up to one."""

    confirmed: float
    answered: float
    open: float
    nonquestion: float


class Ranking(msgspec.Struct, frozen=True):
    """Every reply, best first. Several can be right at once. `none` is the probability that none is.

    A thread is not `understood` if it is in a language that the model does not read. Some models give no `status`.
    """

    replies: tuple[RankedReply, ...]
    none: float
    understood: bool = True
    status: Status | None = None

    def probability(self, reply: str) -> float:
        return next((ranked.probability for ranked in self.replies if ranked.id == reply), 0.0)


class Thresholds(msgspec.Struct, frozen=True):
    """The least probability at which the bot pins, and at which it suggests."""

    pin: float
    suggest: float


class Ranker(Protocol):
    @property
    def thresholds(self) -> Thresholds:
        """The thresholds that suit this model's probabilities; a channel's settings override them."""

    def rank(self, thread: Thread) -> Ranking: ...


class Tip(msgspec.Struct, frozen=True, omit_defaults=True):
    """`text` is the built-in wording, and quotes nobody. `found` is the number or the words in it, if any."""

    id: str
    text: str
    found: str = ""
