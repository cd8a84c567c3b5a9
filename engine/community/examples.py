"""Rank each stored thread with the base model, once, and keep what a community model can learn from."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from ..limits import LimitError
from ..playback import arrival_times
from ..policy.assess import ThreadContext
from ..policy.settings import ChannelSettings
from ..policy.simulate import CachedRanker
from ..policy.timing import checkpoints
from ..predictions import Ranker, Ranking
from ..progress import progress
from ..threads import Thread
from .features import Candidates, candidates
from .labels import Label, weigh

_LONGEST = 60  # Replies. A longer thread is a conversation of many questions, and slow to simulate.
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Example:
    """A thread, with its candidates at each of its `checkpoints`, by the number of replies.

    `base` has ranked it at those moments. The bot really `claimed` these replies, where members could object.
    """

    thread: Thread
    label: Label | None
    base: CachedRanker
    checkpoints: Mapping[int, Candidates]
    claimed: frozenset[str]

    @property
    def ranking(self) -> Ranking:
        """The base's, of the whole thread."""
        return self.base.rank(self.thread)


def prepare(
    contexts: Sequence[ThreadContext],
    claimed: Mapping[str, Collection[str]],
    base: Ranker,
    settings: ChannelSettings,
    *,
    content: bool,
) -> list[Example]:
    """An example for each thread that has a reply. `claimed` are the bot's claims, by thread."""
    examples = []
    for context, label in progress(zip(contexts, weigh(contexts), strict=True), "threads", len(contexts)):
        thread, cached = context.thread, CachedRanker(base, base.thresholds)
        if not 0 < len(thread.replies) <= _LONGEST:
            continue
        prefixes = map(thread.prefix, checkpoints(thread, arrival_times(thread), settings))
        try:
            seen = {len(prefix.replies): candidates(prefix, cached.rank(prefix), content) for prefix in prefixes}
        except LimitError as error:
            _log.warning("thread %s is not learned from: %s", thread.id, error)
            continue
        remaining = frozenset(reply.id for reply in thread.replies if reply.id in claimed.get(thread.id, ()))
        examples.append(Example(thread, label, cached, seen, remaining))
    return examples
