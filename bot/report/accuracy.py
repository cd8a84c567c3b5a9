"""Hold the bot's predictions, and two simple rules', against what people said. Its own pins prove nothing."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from ...engine.evaluation.metrics import first_reply, longest_reply
from ...engine.feedback import FeedbackState
from ...engine.limits import LimitError
from ...engine.policy.assess import ThreadContext
from ...engine.policy.settings import ChannelSettings
from ...engine.policy.simulate import claims
from ...engine.predictions import Ranker
from ..store.action_log import predictions, served_threads
from ..store.database import Store
from ..store.selection import EVERYTHING, Selection
from ..store.threads import load_thread

RECORD_THREADS = 1000
TRIAL_THREADS = 200
_REPLIES_A_THREAD = 20  # On average. A sample ends early where threads are huge.


class Picks(NamedTuple):
    """The replies that each method named in one thread."""

    feedback: FeedbackState
    pins: frozenset[str]
    suggestions: frozenset[str]
    first: str
    longest: str


class Score(NamedTuple):
    method: str
    right: int
    of: int


@dataclass(frozen=True)
class Precision:
    """The bot first, then the rules, on the `threads` in which people judged it. Nobody judged `unjudged` more."""

    threads: int
    unjudged: int
    scores: tuple[Score, ...]


@dataclass(frozen=True)
class Accuracy:
    """`threads` are the newest of the `available` ones. `coverage` is over those in which people accepted a reply."""

    threads: int
    available: int
    pins: Precision
    suggestions: Precision
    coverage: tuple[Score, ...]


def accuracies(
    store: Store,
    community: str,
    settings_of: Callable[[str], ChannelSettings],
    base: Callable[[], Ranker],
    selection: Selection = EVERYTHING,
) -> tuple[Accuracy | None, Accuracy | None]:
    """What the bot really did; and, on the solved threads in which it had no say, what the base model would do."""
    named, served, history = predictions(store, community), [], []
    for thread_id, channel, is_solved, had_begun, is_later in served_threads(store, community, selection):
        # Staying silent counts against the bot from its first action in a channel until it is told to observe.
        had_a_say = had_begun and not (is_later and settings_of(channel).mode == "observe")
        if thread_id in named or (is_solved and had_a_say):
            served.append(thread_id)
        elif is_solved:
            history.append(thread_id)
    record = _sample(store, served, RECORD_THREADS, lambda thread_id, context: _picks(context, *named[thread_id]))
    trial = _sample(store, history, TRIAL_THREADS, lambda _, context: _trial(context, base(), settings_of))
    return _measure(record, len(served), "answerpin"), _measure(trial, len(history), "Base model")


def _sample(
    store: Store, thread_ids: Sequence[int], most: int, pick: Callable[[int, ThreadContext], Picks | None]
) -> Iterator[Picks | None]:
    """None stands for a thread that cannot be measured, such as one whose replies were all deleted."""
    replies = 0
    for thread_id in islice(thread_ids, most):
        if replies >= most * _REPLIES_A_THREAD:
            return
        context = load_thread(store, thread_id)
        if context and context.thread.replies:
            replies += len(context.thread.replies)
            yield pick(thread_id, context)
        else:
            yield None


def _trial(context: ThreadContext, ranker: Ranker, settings_of: Callable[[str], ChannelSettings]) -> Picks | None:
    """What the bot would have claimed as the thread came in, seeing none of its labels."""
    try:
        return _picks(context, *claims(context.thread, ranker, settings_of(context.thread.channel or "")))
    except LimitError:
        return None


def _picks(context: ThreadContext, pins: Iterable[str], suggestions: Iterable[str]) -> Picks | None:
    thread = context.thread
    try:
        first, longest = (thread.replies[rule(thread).argmax()].id for rule in (first_reply, longest_reply))
    except LimitError:
        return None
    return Picks(context.feedback, frozenset(pins), frozenset(suggestions), first, longest)


def _measure(sample: Iterable[Picks | None], available: int, name: str) -> Accuracy | None:
    tried = list(sample)
    threads = [picks for picks in tried if picks]
    if not threads:
        return None
    solved = [picks for picks in threads if picks.feedback.accepted]

    def coverage(method: str, named: Callable[[Picks], Iterable[str]]) -> Score:
        return Score(method, sum(not p.feedback.accepted.keys().isdisjoint(named(p)) for p in solved), len(solved))

    return Accuracy(
        len(threads),
        available - tried.count(None),
        _precision(threads, name, lambda picks: picks.pins),
        _precision(threads, name, lambda picks: picks.suggestions),
        (
            coverage("Pins", lambda picks: picks.pins),
            coverage("Pins and suggestions", lambda picks: picks.pins | picks.suggestions),
            coverage("First reply", lambda picks: [picks.first]),
            coverage("Longest reply", lambda picks: [picks.longest]),
        ),
    )


def _precision(threads: Sequence[Picks], name: str, claimed: Callable[[Picks], frozenset[str]]) -> Precision:
    judged = [picks for picks in threads if any(_is_judged(picks.feedback, reply) for reply in claimed(picks))]

    def score(method: str, named: Callable[[Picks], Iterable[str]]) -> Score:
        are_right = [r in p.feedback.accepted for p in judged for r in named(p) if _is_judged(p.feedback, r)]
        return Score(method, sum(are_right), len(are_right))

    ours = score(name, claimed)
    rules = score("First reply", lambda picks: [picks.first]), score("Longest reply", lambda picks: [picks.longest])
    return Precision(len(judged), sum(len(claimed(picks)) for picks in threads) - ours.of, (ours, *rules))


def _is_judged(feedback: FeedbackState, reply: str) -> bool:
    """Accepting one reply judges them all; rejecting one judges only that."""
    return bool(feedback.accepted) or reply in feedback.rejected
