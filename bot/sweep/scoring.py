"""Score stored threads for a sweep, and try the sweep on those that people have marked. Nothing here writes."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...engine.events import ThreadRef
from ...engine.limits import LimitError
from ...engine.playback import ref_of
from ...engine.policy.assess import ThreadContext
from ...engine.policy.simulate import CachedRanker
from ...engine.policy.sweep import Choice, Rule, choose, unmarked
from ...engine.predictions import Ranker
from ...engine.progress import progress
from ..config import Config
from ..store.database import Store
from ..store.threads import load_thread

_TRIAL_THREADS = 500
_TRIAL_PROBABILITIES = (0.6, 0.7, 0.8, 0.9, 0.95)


class Scored(NamedTuple):
    """`choice` is None for a thread that is past a limit, so that it cannot be read."""

    thread_id: int
    ref: ThreadRef
    choice: Choice | None

    @property
    def is_sure(self) -> bool:
        return self.choice is not None and self.choice.verdict == "sure"

    @property
    def probability(self) -> float:
        return self.choice.probability if self.choice else 0.0


@dataclass
class TrialRow:
    """From the probability `above`, a sweep would have made `pins`, of which `right` are on a marked reply."""

    above: float
    pins: int = 0
    right: int = 0


class Trial(NamedTuple):
    """`threads` are the newest of the `marked` ones."""

    threads: int
    marked: int
    rows: list[TrialRow]


@dataclass(frozen=True)
class Scorer:
    store: Store
    config: Config
    ranker: Ranker
    rule: Rule

    def score(self, thread_id: int, now: float) -> Scored | None:
        """None if the thread has been deleted."""
        if (context := load_thread(self.store, thread_id)) is None:
            return None
        return Scored(thread_id, ref_of(context.thread), self._choose(context, self.ranker, self.rule, now))

    def score_all(self, thread_ids: Iterable[int], now: float) -> list[Scored]:
        """Those that a sweep may pin come first. Both they and the rest are in order of probability."""
        scored = filter(None, (self.score(thread_id, now) for thread_id in progress(thread_ids, "threads")))
        return sorted(scored, key=lambda its: (not its.is_sure, -its.probability))

    def trial(self, marked: Sequence[int], ranker: Ranker) -> Trial:
        """What a sweep would have pinned, had nobody marked these threads. `ranker` must not have learned from them."""
        rows, threads = [TrialRow(above) for above in sorted({*_TRIAL_PROBABILITIES, self.rule.above})], 0
        for thread_id in progress(marked[:_TRIAL_THREADS], "marked threads"):
            context = load_thread(self.store, thread_id)
            if context is None or not context.feedback.accepted:  # The marked reply was erased.
                continue
            threads += 1
            hidden, cached = unmarked(context), CachedRanker(ranker, ranker.thresholds)
            for row in rows:
                choice = self._choose(hidden, cached, replace(self.rule, above=row.above), math.inf)
                if choice and choice.reply and choice.verdict == "sure":
                    row.pins += 1
                    row.right += choice.reply.id in context.feedback.accepted
        return Trial(threads, len(marked), rows)

    def _choose(self, context: ThreadContext, ranker: Ranker, rule: Rule, now: float) -> Choice | None:
        settings = self.config.channel_settings(context.thread.community, context.thread.channel or "")
        try:
            return choose(context, ranker, settings, rule, now)
        except LimitError:
            return None
