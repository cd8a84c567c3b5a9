"""Turn what people said about threads into weighted labels, so that no one person can steer a model."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from ..feedback import UNKNOWN, Declaration, FeedbackEntry
from ..policy.assess import ThreadContext

_VOTE = 0.2
_VOTES_A_THREAD = 3  # More votes than this weigh no more, so that together they stay below one mark.
_CAPS = {"voter": 2.0, "asker": 15.0, "moderator": 100.0}  # How many threads all of one person's words may be worth.


@dataclass(frozen=True)
class Label:
    """What was said of one thread: by the asker, a moderator or a helper if it is `strong`, and else by voters."""

    accepted: frozenset[str]
    rejected: frozenset[str]
    declared: Declaration | None
    strong: bool
    weight: float

    def rejects(self, replies: frozenset[str]) -> frozenset[str]:
        """Those of the replies that it says are no solution."""
        return replies if self.declared == "nonquestion" else replies & self.rejected


class _Source(NamedTuple):
    role: Literal["voter", "asker", "moderator"]
    person: str | int


def weigh(contexts: Sequence[ThreadContext]) -> list[Label | None]:
    """Each thread's label, or None where nobody said anything."""
    said = [list(_labels(context, number)) for number, context in enumerate(contexts)]
    totals: defaultdict[_Source, float] = defaultdict(float)
    for labels in said:
        for source, label in labels:
            totals[source] += label.weight
    shares = _shares(totals)
    return [
        _merge([replace(label, weight=label.weight * shares[source]) for source, label in labels]) for labels in said
    ]


def _shares(totals: Mapping[_Source, float]) -> dict[_Source, float]:
    """What each person's labels are scaled by, to keep them within that person's cap."""
    capped = {source: min(total, _CAPS[source.role]) for source, total in totals.items()}
    everyone = sum(capped.values())
    for source in capped:
        if source.role == "moderator":  # Trusted with up to a third of a large community's say.
            capped[source] = max(capped[source], min(totals[source], (everyone - capped[source]) / 2))
    return {source: capped[source] / total for source, total in totals.items()}


def _labels(context: ThreadContext, number: int) -> Iterator[tuple[_Source, Label]]:
    """One strong label, or else one for each vote."""
    feedback, asker = context.feedback, context.thread.question.author
    word: FeedbackEntry | None = (
        feedback.solution or max(feedback.rejected.values(), default=None) or feedback.declaration
    )
    if word:
        # A mark or a tag that bears no name is most likely the asker's.
        source = _Source("asker", number if asker is None else asker)
        if (word.moderator or word.helper) and word.person != UNKNOWN:
            source = _Source("moderator", word.person)
        yield source, Label(frozenset(feedback.accepted), frozenset(feedback.rejected), feedback.declared, True, 1)
        return
    authors = {reply.id: reply.author for reply in context.thread.replies}
    votes = [v for v in feedback.votes.values() if v.person != authors[v.reply] and v.reply not in feedback.blocked]
    for vote in votes:
        named, nothing = frozenset([vote.reply]), frozenset[str]()
        accepted, rejected = (named, nothing) if vote.verb == "mark" else (nothing, named)
        weight = _VOTE * min(1, _VOTES_A_THREAD / len(votes))
        yield _Source("voter", vote.person), Label(accepted, rejected, None, False, weight)


def _merge(labels: Sequence[Label]) -> Label | None:
    """A reply on which the voters disagree is neither accepted nor rejected."""
    if len(labels) < 2:
        return labels[0] if labels else None
    accepted = frozenset[str]().union(*(label.accepted for label in labels))
    rejected = frozenset[str]().union(*(label.rejected for label in labels))
    return Label(accepted - rejected, rejected - accepted, None, False, sum(label.weight for label in labels))
