"""Apply a sweep, and undo one. Each thread is read again first, since people may have acted since it was stored."""

import time
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ...engine.events import ThreadRef
from ..config import Config
from ..service.runtime import Runtime
from ..store import sites, sweeps
from .delivery import Delivery
from .scoring import Scored, Scorer

_AT_ONCE = 5  # The running bot's own notes wait behind no more threads than this.
_REFUSALS_IN_A_ROW = 10

_ELSEWHERE = "it was imported from another site than the one that the bot is connected to"
_NOT_TAKEN_UP = "the running bot has other settings than the config: restart it"


class Outcome(NamedTuple):
    """`causes` say why a thread was `refused`, or why one that is `done` lacks its pin or its badge."""

    thread_id: int
    result: Literal["done", "changed", "confirmed", "refused"]
    causes: tuple[str, ...] = ()
    pin: bool = False
    badge: bool = False


def obstacle(config: Config, ref: ThreadRef) -> str | None:
    """Why the config lets a sweep change nothing in a thread's channel."""
    if (settings := config.communities.get(ref.community)) is None:
        return f"{ref.community} is only imported: the config connects it to no platform"
    if not (settings.pins or settings.badge):
        return "the config sets neither accept_answers nor solved_tag"
    if not config.watches(ref):
        return f"the config does not list channel {ref.channel}" if ref.channel else "it was imported without a channel"
    if config.channel_settings(ref.community, ref.channel).mode == "observe":
        return f'channel {ref.channel} has mode = "observe"'
    return None


@dataclass(frozen=True)
class Sweep:
    runtime: Runtime
    delivery: Delivery
    community: str
    number: int

    async def apply(self, sure: Sequence[Scored], scorer: Scorer, *, or_solved: bool) -> AsyncIterator[Outcome]:
        """First what an earlier run left on its way, then `sure`. A channel that keeps refusing is given up."""
        query = self.runtime.query
        begun = await query(sweeps.threads_of, self.community, self.number, only_undelivered=True)
        await self.delivery.read(begun)
        for outcome in await self._deliver(begun):
            yield outcome
        waiting = deque(its for its in sure if its.thread_id not in begun)
        latest: defaultdict[str, deque[tuple[str, ...]]] = defaultdict(lambda: deque(maxlen=_REFUSALS_IN_A_ROW))
        while waiting:
            channels: dict[int, str] = {}
            while waiting and len(channels) < _AT_ONCE:
                thread_id, ref, _ = waiting.popleft()
                refusals = latest[ref.channel]
                if cause := obstacle(self.runtime.config, ref):
                    yield Outcome(thread_id, "refused", (cause,))
                elif await query(sites.ref_to_read, thread_id) is None:
                    yield Outcome(thread_id, "refused", (_ELSEWHERE,))
                elif len(refusals) == _REFUSALS_IN_A_ROW and len(set(refusals)) == 1 and refusals[0]:
                    yield Outcome(thread_id, "refused", refusals[0])
                else:
                    channels[thread_id] = ref.channel
            for outcome in await self._apply_to(list(channels), scorer, or_solved):
                latest[channels[outcome.thread_id]].append(outcome.causes if outcome.result == "refused" else ())
                yield outcome
        await query(sweeps.finish, self.community, self.number)

    async def _apply_to(self, thread_ids: list[int], scorer: Scorer, or_solved: bool) -> list[Outcome]:
        runtime, outcomes, chosen = self.runtime, [], []
        failures = await self.delivery.read(thread_ids)
        for thread_id in thread_ids:
            if thread_id in failures:
                outcomes.append(Outcome(thread_id, "refused", (failures[thread_id],)))
                continue
            is_open = await runtime.query(sweeps.is_open, thread_id, or_solved=or_solved)
            fresh = await runtime.db(scorer.score, thread_id, time.time()) if is_open else None
            if fresh and fresh.is_sure and fresh.choice and fresh.choice.reply:
                await runtime.query(sweeps.add, self.number, thread_id, fresh.choice.reply.id, time.time())
                chosen.append(thread_id)
            else:
                outcomes.append(Outcome(thread_id, "changed"))
        return outcomes + await self._deliver(chosen)

    async def _deliver(self, thread_ids: list[int]) -> list[Outcome]:
        """A thread in which nothing could be shown is unsolved again, so that a later sweep tries it."""
        query, outcomes = self.runtime.query, []
        await self.delivery.send(thread_ids)
        for thread_id in thread_ids:
            pin, badge, refusals = await query(sweeps.shown, thread_id)
            if pin or badge:
                await query(sweeps.mark_done, thread_id)
                outcomes.append(Outcome(thread_id, "done", tuple(refusals), pin, badge))
                continue
            is_open = await query(sweeps.is_open, thread_id, or_solved=False)
            await query(sweeps.withdraw, thread_id, time.time())
            await query(sweeps.forget, thread_id)
            causes = tuple(refusals) or ((_NOT_TAKEN_UP,) if is_open else ())
            outcomes.append(Outcome(thread_id, "refused" if causes else "changed", causes))
        await self.delivery.send([its.thread_id for its in outcomes if its.result == "refused"])
        return outcomes

    async def undo(self) -> AsyncIterator[Outcome]:
        """What the platform refuses stays part of the sweep, for another try."""
        query = self.runtime.query
        await query(sweeps.finish, self.community, self.number)
        thread_ids = await query(sweeps.threads_of, self.community, self.number)
        for start in range(0, len(thread_ids), _AT_ONCE):
            batch, withdrawn = thread_ids[start : start + _AT_ONCE], []
            failures = await self.delivery.read(batch)
            for thread_id in batch:
                if thread_id in failures:
                    yield Outcome(thread_id, "refused", (failures[thread_id],))
                elif await query(sweeps.withdraw, thread_id, time.time()):
                    withdrawn.append(thread_id)
                else:
                    yield Outcome(thread_id, "confirmed")
            await self.delivery.send(withdrawn)
            for thread_id in withdrawn:
                pin, badge, refusals = await query(sweeps.shown, thread_id)
                if not refusals:
                    await query(sweeps.forget, thread_id)
                yield Outcome(thread_id, "refused" if refusals else "done", tuple(refusals), pin, badge)
