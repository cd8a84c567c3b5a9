"""Ask the models about a thread, once its conversation has settled."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal

import msgspec

from .behaviour import Behaviour
from .feedback import Standing
from .similarity import Citation
from .threads import Thread
from .tips import find_tips
from .verdicts import RankedReply, Ranker, Ranking, Thresholds, Tip

# A reply that crossed a threshold at an earlier pause keeps its place down to this share of the threshold,
# so that chatter after the answer does not make pins and notes flicker.
_KEEP = 0.6
_EARLIER_PAUSES = 4
_ASKER_MESSAGES = 20

# A question is looked at again after every message in its thread.
_tips = lru_cache(maxsize=64)(find_tips)

Confidence = Literal["unsure", "likely", "confident"]


@dataclass(frozen=True)
class Case:
    """A thread with what only the running bot knows about it.

    `times` says when each post came, the question first. `gaps` are the times of messages that members saw and the
    thread lacks: deleted ones, other bots', and those of members who opted out. `similar` are solved threads that
    ask the same thing. `proposed` are replies that the bot has named before. A question `runs_on` if its asker wrote
    more of it outside the thread.
    """

    thread: Thread
    times: Sequence[float]
    standing: Standing = field(default_factory=Standing)
    gaps: Sequence[float] = ()
    similar: tuple[Citation, ...] = ()
    proposed: frozenset[str] = frozenset()
    runs_on: bool = False


@dataclass(frozen=True)
class Guess:
    reply: RankedReply
    confidence: Confidence


@dataclass(frozen=True)
class Assessment:
    """A part that has not settled is not known yet, and is to be assessed again at the given time.

    A `guess` that has not settled may keep or lower what is shown, and adds nothing.
    `tips` is None where the moment for advice has not come or has passed, and empty where none is needed.
    `tips_since` is when that moment came.
    """

    guess: Guess | None = None
    guess_settles: float | None = None
    tips: tuple[Tip, ...] | None = None
    tips_settle: float | None = None
    tips_since: float = -math.inf

    @property
    def again(self) -> float | None:
        return min((at for at in (self.guess_settles, self.tips_settle) if at is not None), default=None)


def assess(case: Case, ranker: Ranker, behaviour: Behaviour, now: float) -> Assessment:
    guess, guess_settles = _assess_replies(case, ranker, behaviour, now)
    return replace(_assess_question(case, behaviour, now), guess=guess, guess_settles=guess_settles)


def best_guess(case: Case, ranker: Ranker, behaviour: Behaviour) -> Guess | None:
    """The reply that most probably solved the thread, unless a human has ruled it out."""
    ranking, seen = ranker.rank(case.thread), len(case.thread.replies)
    best = _best(ranking, case)
    if best is None:
        return None
    position = next(i for i, post in enumerate(case.thread.posts) if post.id == best.id)
    gap = min((at for at in case.gaps if at > case.times[position]), default=None)
    if gap is not None and gap < case.times[-1]:
        # Thanks that follow a missing message may have been meant for it.
        seen = bisect_left(case.times, gap, lo=1) - 1
        earlier = next(r for r in ranker.rank(case.thread.prefix(seen)).replies if r.id == best.id)
        best = min(best, earlier, key=lambda reply: reply.probability)
    thresholds, peak = behaviour.thresholds(ranker.thresholds), best.probability
    earlier_ones = _earlier_probabilities(case, ranker, behaviour, position, seen)
    while any(peak < bar and best.probability >= _KEEP * bar for bar in (thresholds.pin, thresholds.suggest)):
        if (probability := next(earlier_ones, None)) is None:
            break
        peak = max(peak, probability)
    return Guess(best, _confidence(best.probability, peak, thresholds))


def _best(ranking: Ranking, case: Case) -> RankedReply | None:
    return next((reply for reply in ranking.replies if reply.id not in case.standing.blocked), None)


def _confidence(probability: float, peak: float, thresholds: Thresholds) -> Confidence:
    if peak >= thresholds.pin and probability >= _KEEP * thresholds.pin:
        return "confident"
    if peak >= thresholds.suggest and probability >= _KEEP * thresholds.suggest:
        return "likely"
    return "unsure"


def _earlier_probabilities(
    case: Case, ranker: Ranker, behaviour: Behaviour, position: int, seen: int
) -> Iterator[float]:
    """A reply's probabilities at the first and last few moments when the bot could have acted with it in the lead."""
    posts, times = case.thread.posts, case.times
    paused = {n for n in range(position, seen) if times[n + 1] - times[n] >= behaviour.settle_seconds}
    moments = [n for n in range(position, seen) if n in paused or case.thread.by_asker(posts[n])]
    pin = behaviour.thresholds(ranker.thresholds).pin
    for n in sorted({*moments[:_EARLIER_PAUSES], *moments[-_EARLIER_PAUSES:]}):
        best = _best(ranker.rank(case.thread.prefix(n)), case)
        if best is None or best.id != posts[position].id:
            continue
        is_prompt = best.confirmed and (n in paused or best.probability >= pin)
        if is_prompt or times[n + 1] - times[n] >= behaviour.patience(times[n] - times[0]):
            yield best.probability


def _assess_replies(case: Case, ranker: Ranker, behaviour: Behaviour, now: float) -> tuple[Guess | None, float | None]:
    thread = case.thread
    if not thread.replies or case.standing.settled:
        return None, None
    settles = case.times[-1] + behaviour.settle_seconds
    if now >= settles:
        guess = best_guess(case, ranker, behaviour)
        # In a slow thread ten minutes is no pause, and thanks often come before the asker has tried the reply.
        ripens = case.times[-1] + behaviour.patience(case.times[-1] - case.times[0])
        is_early = guess is not None and guess.confidence != "unsure" and not guess.reply.confirmed and now < ripens
        return guess, ripens if is_early else None
    if thread.by_asker(thread.replies[-1]):  # A clear "that worked" ends the wait.
        guess = best_guess(case, ranker, behaviour)
        if guess and guess.reply.confirmed and guess.reply.probability >= behaviour.thresholds(ranker.thresholds).pin:
            return guess, None
    return None, settles


def _assess_question(case: Case, behaviour: Behaviour, now: float) -> Assessment:
    thread, times, wait = case.thread, case.times, behaviour.tips_wait_seconds
    standing = case.standing
    if not behaviour.tips or case.runs_on or standing.tips_dismissed or standing.settled or standing.blocked:
        return Assessment()
    # The question is complete at the first pause. If someone answers before that, tips would only interrupt.
    opening = len(thread.opening())
    last = next((n for n in range(opening) if n + 1 == len(times) or times[n + 1] - times[n] >= wait), None)
    if last is None or any(gap < times[last] for gap in case.gaps):  # The asker may be answering a missing message.
        return Assessment()
    if now < times[last] + wait:
        return Assessment(tips_settle=times[last] + wait)
    tips = _tips(thread.prefix(last), behaviour.tips_off)
    # The asker may have supplied what was missing in a later message.
    own = tuple(reply for reply in thread.replies if thread.by_asker(reply))[:_ASKER_MESSAGES]
    if tips and len(own) > last:
        remaining = {tip.id for tip in _tips(msgspec.structs.replace(thread, replies=own), behaviour.tips_off)}
        tips = tuple(tip for tip in tips if tip.id in remaining)
    return Assessment(tips=tips, tips_since=times[last] + wait)
