"""Which reply of a stored thread a sweep may pin."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import msgspec

from ..feedback import FeedbackState
from ..predictions import RankedReply, Ranker, Thresholds
from .assess import ThreadContext, assess, best_prediction
from .settings import ChannelSettings
from .simulate import CachedRanker
from .states import predicted_state, without_signal

Verdict = Literal["sure", "unsure", "unconfirmed", "doubted", "unsettled", "nonquestion", "decided", "no_reply"]


@dataclass(frozen=True)
class Rule:
    """Pin from the probability `above`. With `unconfirmed`, also a reply that the asker never acknowledged."""

    above: float
    unconfirmed: bool = False


class Choice(NamedTuple):
    """A thread's best reply. Only a `sure` one may be pinned."""

    verdict: Verdict
    reply: RankedReply | None = None

    @property
    def probability(self) -> float:
        return self.reply.probability if self.reply else 0.0


def choose(context: ThreadContext, ranker: Ranker, settings: ChannelSettings, rule: Rule, now: float) -> Choice:
    """The gates are those of the running bot. However low `rule.above` is, it opens none of them."""
    feedback = context.feedback
    if feedback.settled or feedback.declared == "nonquestion":
        return Choice("decided")
    # With no least probability for a suggestion, the gates call a reply "unsure" only if they doubt it.
    ranker = CachedRanker(ranker, Thresholds(pin=rule.above, suggest=0))
    settings = msgspec.structs.replace(settings, pin_threshold=None, suggest_threshold=None, tips=False)
    assessment = assess(context, ranker, settings, now)
    best = assessment.prediction or (best_prediction(context, ranker, settings) if context.thread.replies else None)
    if best is None:
        return Choice("no_reply")
    verdict: Verdict = "sure"
    if best.confidence == "unsure":
        verdict = "doubted"
    elif best.reply.probability < rule.above:
        verdict = "unsure"
    elif best.reply.id in feedback.pinned:
        verdict = "decided"
    elif not feedback.declared and predicted_state(best.reply, ranker.rank(context.thread).status) == "nonquestion":
        verdict = "nonquestion"
    elif assessment.prediction_settles is not None:
        verdict = "unsettled"
    elif best.confidence != "confident" and not rule.unconfirmed:
        verdict = "unconfirmed"
    return Choice(verdict, best.reply)


def unmarked(context: ThreadContext) -> ThreadContext:
    """The thread with nothing left of what people did to show that it is solved."""
    title = context.thread.title and without_signal(context.thread.title)
    thread = msgspec.structs.replace(context.thread, title=title, tags=())
    return replace(context, thread=thread, feedback=FeedbackState(), swept=None)
