"""What would the bot have done in a thread? Replay, training, retraining and the report all ask here."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from ..playback import arrival_times
from ..predictions import Ranker, Ranking, Thresholds
from ..threads import Thread
from .actions import Action, action_between
from .assess import ThreadContext, assess
from .decide import decide
from .settings import ChannelSettings
from .shown import Content, State


class Step(NamedTuple):
    """An action, when the thread had `replies` replies. `content` is what it left showing."""

    at: float
    replies: int
    action: Action
    content: Content


class Claims(NamedTuple):
    """The replies that the bot named in public, also those that it later moved or withdrew."""

    pins: frozenset[str]
    suggestions: frozenset[str]


def simulate(thread: Thread, ranker: Ranker, settings: ChannelSettings) -> Iterator[Step]:
    """Play a thread message by message, on a simulated clock and with nobody's feedback. Labels are never read."""
    times, shown = arrival_times(thread), State()
    ranker = CachedRanker(ranker, ranker.thresholds)
    if settings.mark_emoji:
        unmarked = (
            msgspec.structs.replace(reply, reactions=tuple(r for r in reply.reactions if not settings.is_mark(r.emoji)))
            for reply in thread.replies
        )
        thread = msgspec.structs.replace(thread, replies=tuple(unmarked))
    for count, next_message in enumerate([*times[1:], math.inf]):
        context = ThreadContext(thread.prefix(count), times[: count + 1])
        now: float | None = times[count]
        while now is not None and now <= next_message:
            assessment = assess(context, ranker, settings, now)
            state = decide(context, assessment, settings, shown, now)
            changes = [(shown.pin, None), (None, state.pin)] if state.pin != shown.pin else []
            for before, after in (*changes, (shown.answer, state.answer), (shown.tips, state.tips)):
                if before != after and (action := action_between(before, after)):
                    yield Step(now, count, action, after)
            shown, now = state, assessment.again


def claims(thread: Thread, ranker: Ranker, settings: ChannelSettings) -> Claims:
    """In a channel that only observes, what the bot would claim if it were let."""
    mode = "pin" if settings.mode == "observe" else settings.mode
    actions = [s.action for s in simulate(thread, ranker, msgspec.structs.replace(settings, tips=False, mode=mode))]
    return Claims(*(frozenset(a.reply for a in actions if a.reply and a.action == kind) for kind in ("pin", "suggest")))


@dataclass
class CachedRanker:
    """Ranks each prefix of one thread once, so that many thresholds and waits can be tried on it."""

    ranker: Ranker
    thresholds: Thresholds
    rankings: dict[int, Ranking] = field(default_factory=dict)

    def rank(self, thread: Thread) -> Ranking:
        if len(thread.replies) not in self.rankings:
            self.rankings[len(thread.replies)] = self.ranker.rank(thread)
        return self.rankings[len(thread.replies)]
