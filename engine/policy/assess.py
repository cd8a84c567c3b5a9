"""Ask the models about a thread, once its conversation has settled."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import islice
from typing import get_args

import msgspec

from ..feedback import FeedbackState
from ..predictions import RankedReply, Ranker, Ranking, Thresholds, Tip
from ..similarity import Citation
from ..threads import Thread
from ..tips import find_tips
from .declared import GivenSolved, likeliest
from .gates import Confidence, confidence
from .settings import ChannelSettings
from .states import ThreadState
from .timing import checkpoints, wait_seconds

_EARLIER_CHECKPOINTS = 4  # How many of its first and of its last are looked at, to see what a reply was allowed before.
_SHORTLIST = 5
_LEVELS = get_args(Confidence)
_ASKER_MESSAGES = 20

# A question is looked at again after every message in its thread.
_tips = lru_cache(maxsize=64)(find_tips)


@dataclass(frozen=True)
class ThreadContext:
    """A thread with what only the running bot knows about it.

    `times` says when each post came, the question first. `gaps` are the times of messages that members saw and the
    thread lacks: deleted ones, other bots', and those of members who opted out. `similar` are solved threads that
    ask the same thing. `proposed` are replies that the bot has named before. A question `runs_on` if its asker wrote
    more of it outside the thread. `warned` are messages whose secret the bot has warned of. `reactor` is the asker,
    moderator or helper whose reaction says "solved". `swept` is the reply that a sweep chose at `swept_at`; it is
    empty if that was undone then.
    """

    thread: Thread
    times: Sequence[float]
    feedback: FeedbackState = field(default_factory=FeedbackState)
    gaps: Sequence[float] = ()
    similar: tuple[Citation, ...] = ()
    proposed: frozenset[str] = frozenset()
    runs_on: bool = False
    warned: frozenset[str] = frozenset()
    reminded: bool = False
    reactor: str | None = None
    swept: str | None = None
    swept_at: float = math.inf

    @property
    def last_word(self) -> float:
        """When someone last wrote, or said that the thread is solved. A pin with no name on it bears no true time."""
        pins = (entry.at for entry in self.feedback.accepted.values() if entry.person)
        return max(self.times[-1], self.feedback.last_request, *pins)


@dataclass(frozen=True)
class Prediction:
    reply: RankedReply
    confidence: Confidence


@dataclass(frozen=True)
class Assessment:
    """A part that has not settled is not known yet, and is to be assessed again at the given time.

    A `prediction` that has not settled may keep or lower what is shown, and adds nothing.
    `tips` is None where the moment for advice has not come or has passed, and empty where none is needed.
    `tips_since` is when that moment came. `choices` are the likeliest replies of a thread that a person has
    called solved, and `state` is the model's view of a thread that has settled. A sweep is `outdated` if the asker
    has since said that its reply did not work.
    """

    prediction: Prediction | None = None
    prediction_settles: float | None = None
    tips: tuple[Tip, ...] | None = None
    tips_settle: float | None = None
    tips_since: float = -math.inf
    choices: tuple[str, ...] = ()
    state: ThreadState | None = None
    outdated: bool = False

    @property
    def again(self) -> float | None:
        return min((at for at in (self.prediction_settles, self.tips_settle) if at is not None), default=None)


def assess(context: ThreadContext, ranker: Ranker, settings: ChannelSettings, now: float) -> Assessment:
    feedback = context.feedback
    if feedback.declared == "solved" and feedback.declaration and not feedback.settled and context.thread.replies:
        choices = likeliest(ranker.rank(context.thread), feedback.blocked)
        settles = context.times[-1] + settings.settle_seconds
        if context.times[-1] > feedback.declaration.at and now < settles:  # The talk has gone on since.
            return Assessment(prediction_settles=settles, choices=choices)
        return Assessment(best_prediction(context, GivenSolved(ranker), settings), choices=choices)
    if feedback.declared:
        return Assessment()
    prediction, prediction_settles = _assess_replies(context, ranker, settings, now)
    went_on = bool(context.swept) and context.times[-1] > context.swept_at
    outdated = went_on and any(its.id == context.swept and its.disputed for its in ranker.rank(context.thread).replies)
    question = _assess_question(context, settings, now)
    return replace(question, prediction=prediction, prediction_settles=prediction_settles, outdated=outdated)


def _assess_replies(
    context: ThreadContext, ranker: Ranker, settings: ChannelSettings, now: float
) -> tuple[Prediction | None, float | None]:
    """The prediction, and when to look again if the bot must still wait."""
    thread = context.thread
    if not thread.replies:
        return None, None
    settles = context.times[-1] + settings.settle_seconds
    if now < settles and not thread.by_asker(thread.replies[-1]):
        return None, settles
    prediction = best_prediction(context, ranker, settings)
    is_claim = prediction is not None and prediction.confidence != "unsure"
    due = _due(context, len(thread.replies), prediction, settings) if prediction and is_claim else settles
    if now >= due:
        return prediction, None
    return (None, settles) if now < settles else (prediction, due)


def best_prediction(context: ThreadContext, ranker: Ranker, settings: ChannelSettings) -> Prediction | None:
    """The reply that most probably solved the thread, unless a person has ruled it out, and what the bot may do."""
    seen = len(context.thread.replies)
    ranking = ranker.rank(context.thread)
    leader = _leader(ranking, context, settings, ranker.thresholds)
    if leader is None:
        return None
    reply = leader.reply
    if any(
        each.id in context.feedback.blocked
        and (each.confirmed, each.probability) > (reply.confirmed, reply.probability)
        for each in ranking.replies
    ):
        return Prediction(reply, "unsure")  # Told that its first choice is wrong, the bot does not try its second.
    index = next(index for index, post in enumerate(context.thread.posts) if post.id == reply.id)
    gap = min((at for at in context.gaps if at > context.times[index]), default=math.inf)
    if gap < context.times[-1]:
        # Thanks that follow a missing message may have been meant for it.
        seen = bisect_left(context.times, gap, lo=1) - 1
        before = next(each for each in ranker.rank(context.thread.prefix(seen)).replies if each.id == reply.id)
        reply = msgspec.structs.replace(
            before, probability=min(reply.probability, before.probability), disputed=reply.disputed
        )
    allowed = partial(confidence, reply, ranking, settings, ranker.thresholds)
    level, most = allowed(), allowed("confident")
    counts = checkpoints(context.thread.prefix(seen), context.times, settings, index)[:-1] if level != most else []
    for count in sorted({*counts[:_EARLIER_CHECKPOINTS], *counts[-_EARLIER_CHECKPOINTS:]}):
        then = _leader(ranker.rank(context.thread.prefix(count)), context, settings, ranker.thresholds)
        if then and then.reply.id == reply.id and _due(context, count, then, settings) <= context.times[count + 1]:
            level = max(level, allowed(then.confidence), key=_LEVELS.index)
        if level == most:
            break
    return Prediction(reply, level)


def _leader(
    ranking: Ranking, context: ThreadContext, settings: ChannelSettings, model: Thresholds
) -> Prediction | None:
    """The reply for which the gates allow most, and of those the likeliest."""
    candidates = (reply for reply in ranking.replies if reply.id not in context.feedback.blocked)
    return max(
        (Prediction(reply, confidence(reply, ranking, settings, model)) for reply in islice(candidates, _SHORTLIST)),
        key=lambda each: (_LEVELS.index(each.confidence), not (each.reply.disputed or each.reply.empty)),
        default=None,
    )


def _due(context: ThreadContext, count: int, prediction: Prediction, settings: ChannelSettings) -> float:
    """When the bot may act on a prediction from the first `count` replies, if nobody writes until then."""
    thread = context.thread
    is_own_fix = any(reply.id == prediction.reply.id and thread.by_asker(reply) for reply in thread.replies)
    wait = wait_seconds(
        settings,
        context.times[count] - context.times[0],
        confirmed=prediction.reply.confirmed and not is_own_fix,  # An asker who thinks aloud often goes on.
        confident=prediction.confidence == "confident",
        by_asker=thread.by_asker(thread.replies[count - 1]),
    )
    return context.times[count] + wait if wait else -math.inf  # The platform's clock may be ahead of ours.


def _assess_question(context: ThreadContext, settings: ChannelSettings, now: float) -> Assessment:
    thread, times, wait = context.thread, context.times, settings.tips_wait_seconds
    feedback = context.feedback
    if not settings.tips or context.runs_on or feedback.tips_dismissed or feedback.blocked:
        return Assessment()
    # The question is complete at the first pause. If someone answers before that, tips would only interrupt.
    opening = len(thread.opening())
    last = next((n for n in range(opening) if n + 1 == len(times) or times[n + 1] - times[n] >= wait), None)
    if last is None or any(gap < times[last] for gap in context.gaps):  # The asker may be answering a missing message.
        return Assessment()
    if now < times[last] + wait:
        return Assessment(tips_settle=times[last] + wait)
    tips = _tips(thread.prefix(last), settings.tips_off)
    # The asker may have supplied what was missing in a later message.
    own = tuple(reply for reply in thread.replies if thread.by_asker(reply))[:_ASKER_MESSAGES]
    if tips and len(own) > last:
        remaining = {tip.id for tip in _tips(msgspec.structs.replace(thread, replies=own), settings.tips_off)}
        tips = tuple(tip for tip in tips if tip.id in remaining)
    return Assessment(tips=tips, tips_since=times[last] + wait)
