"""Read threads from a platform: those that events left incomplete, those missed while away, and whole histories."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from functools import partial
from typing import TypeVar

from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_attempt

from ...adapters.contract import Adapter, FatalError, NeedsAdmin, NotFound, NotPossible, Page, TransientError
from ...adapters.settings import CommunitySettings
from ...engine.events import Deleted, Posted, Reopened, Snapshot, ThreadRef
from ..store import outbox, schedule, sites
from ..store.ingest import Source, mark_unread
from .runtime import Runtime, backoff

T = TypeVar("T")

_LONGEST_WAIT = 600.0
_CLOCK_SLACK = 60.0
# Listings show new messages only. To learn of edits, deletions and pins, this many recent threads are read again.
_RECENT_SECONDS = 3 * 86_400.0
_RECENT_THREADS = 100
_OLD_THREADS = 5
_LARGEST_CLOCK_ERROR = 2 * 86_400.0
_SHORTEST_ROUND_SECONDS = 3600.0
_ATTEMPTS = 9


def patiently() -> AsyncRetrying:
    """Makes a call, waiting out rate limits and an outage of a few minutes."""
    outage = retry_if_exception_type(TransientError)
    return AsyncRetrying(retry=outage, stop=stop_after_attempt(_ATTEMPTS), wait=backoff, reraise=True)


class ThreadSync:
    def __init__(self, runtime: Runtime, settings: CommunitySettings, adapter: Adapter) -> None:
        self._runtime = runtime
        self._settings = settings
        self._adapter = adapter
        self._failed: dict[ThreadRef, tuple[float, float]] = {}  # When to try again, and the last wait.

    async def read(self, ref: ThreadRef) -> None:
        await self._runtime.db(self._runtime.dispatcher.receive, [await self._fetch(ref)], time.time(), "read")

    async def _fetch(self, ref: ThreadRef) -> Snapshot | Deleted:
        try:
            return await self._adapter.read(ref)
        except NotFound:
            return Deleted(ref)

    async def read_next(self) -> bool:
        """A thread that fails waits on its own, for longer each time, so that it does not hold up the others."""
        runtime, now = self._runtime, time.monotonic()
        waiting = await runtime.query(schedule.unread, self._settings.name, len(self._failed) + 1)
        ready = [(ref, mark) for ref, mark in waiting if self._failed.get(ref, (now, 0))[0] <= now]
        if not ready:
            self._failed = {ref: self._failed[ref] for ref, _ in waiting}
            return False
        ref, mark = ready[0]
        try:
            if ref.channel in self._settings.channels:
                await self.read(ref)
        except NotPossible as error:
            runtime.report(self._settings.name, error)
        except Exception as error:
            wait = min(2 * self._failed.get(ref, (0, 0.25))[1], _LONGEST_WAIT)
            self._failed[ref] = (now + wait, wait)
            if isinstance(error, FatalError) or not isinstance(error, NeedsAdmin):
                raise
            runtime.report(self._settings.name, error)
            return True
        self._failed.pop(ref, None)
        await runtime.query(schedule.mark_read, ref, mark)
        runtime.wake()
        return True

    async def confirmed(self, find: Callable[[], Sequence[T]], thread_of: Callable[[T], int]) -> list[T]:
        """What `find` gives, once the thread of each item has just been read. It runs on the store's thread, and again
        after reading, since a thread may turn out deleted."""
        is_read: dict[int, bool] = {}
        while True:
            found = await self._runtime.db(find)
            if not (thread_ids := set(map(thread_of, found)) - is_read.keys()):
                return [item for item in found if is_read[thread_of(item)]]
            is_read |= zip(thread_ids, await asyncio.gather(*map(self._read_stored, thread_ids)), strict=True)
            self._runtime.wake()

    async def _read_stored(self, thread_id: int) -> bool:
        """False if the platform cannot say. A thread that was imported from elsewhere is taken as it is."""
        ref = await self._runtime.query(sites.ref_to_read, thread_id)
        try:
            if ref and ref.channel in self._settings.channels:
                await self.read(ref)
        except NotPossible:
            return False
        return True

    async def recheck_forever(self) -> None:
        """Read all stored threads in turn, slowly: an event that tells of a deletion may never come."""
        while True:
            ends = time.monotonic() + _SHORTEST_ROUND_SECONDS
            while await self._runtime.retry_forever(self._settings.name, self._recheck_next):
                pass
            await asyncio.sleep(ends - time.monotonic())

    async def _recheck_next(self) -> bool:
        await asyncio.sleep(self._adapter.capabilities.recheck_seconds)
        runtime, thread_ids = self._runtime, await self._runtime.query(schedule.next_in_turn, self._settings, 1)
        for thread_id in thread_ids:
            try:
                await self._read_stored(thread_id)
                ref = await runtime.query(sites.ref_to_read, thread_id)
                is_blocked = await runtime.query(outbox.has_blocked_note, thread_id)
                if ref and is_blocked and not await self._adapter.closure(ref):
                    await runtime.db(runtime.dispatcher.receive, [Reopened(ref)], time.time())
            except TransientError:
                await runtime.query(schedule.mark_unread, thread_id)
                raise
            runtime.wake()
        return bool(thread_ids)

    async def mark_recent_stale(self) -> None:
        """After a gap in the events, have recent threads read again before the bot acts in them, and a few old ones."""
        runtime, name = self._runtime, self._settings.name
        for channel in self._settings.channels:
            since = await self._rewind(channel) - _RECENT_SECONDS
            await runtime.query(schedule.mark_recent_unread, name, channel, since, _RECENT_THREADS)
        next_old = partial(runtime.query, schedule.next_in_turn, self._settings, _OLD_THREADS)
        for thread_id in await next_old() or await next_old():
            if await runtime.query(sites.ref_to_read, thread_id):
                await runtime.query(schedule.mark_unread, thread_id)

    async def _rewind(self, channel: str) -> float:
        """Our clock may have been ahead at the last catch-up, so go back to the newest message, whose time is the
        platform's. Returns where the next catch-up starts."""
        runtime, name, now = self._runtime, self._settings.name, time.time()
        if (stored := await runtime.db(runtime.store.recall, name, f"seen {channel}")) is None:
            return await self._seen_until(channel)
        seen, newest = float(stored), await runtime.query(schedule.newest_message, name, channel)
        if seen > now:
            await runtime.query(schedule.correct_clock, now)
        earliest = min(seen, now) - _LARGEST_CLOCK_ERROR
        seen = max(earliest, min(seen, now, newest or (earliest if seen > now else seen)))
        await runtime.db(runtime.store.remember, name, f"seen {channel}", repr(seen))
        return seen

    async def catch_up(self) -> None:
        """Have every thread read that gained a message since the last catch-up."""
        runtime = self._runtime
        for channel in self._settings.channels:
            started, since, cursor = time.time(), await self._seen_until(channel) - _CLOCK_SLACK, None
            try:
                while True:
                    refs, cursor = await self._adapter.threads(channel, since, cursor)
                    await runtime.query(mark_unread, refs)
                    runtime.wake()
                    if cursor is None:
                        break
            except FatalError:
                raise
            except (NeedsAdmin, NotFound, NotPossible) as error:
                runtime.problem(self._settings.name, str(error))
            else:
                await runtime.db(runtime.store.remember, self._settings.name, f"seen {channel}", repr(started))

    async def _seen_until(self, channel: str) -> float:
        """The first start is the beginning: older threads are history, for `backfill`."""
        store, key = self._runtime.store, (self._settings.name, f"seen {channel}")
        if (seen := await self._runtime.db(store.recall, *key)) is None:
            await self._runtime.db(store.remember, *key, seen := repr(time.time()))
        return float(seen)

    async def backfill(self, channel: str, *, restart: bool) -> AsyncIterator[str | None]:
        """Store a channel's history, resuming at the page where it last stopped.

        Yields None for each thread that it read, and the cause for each that it could not. A run from the start also
        reads the stored threads that the platform no longer lists, to erase those that were deleted.
        """
        store, key = self._runtime.store, (self._settings.name, f"backfill {channel}")
        cursor = None if restart else await self._runtime.db(store.recall, *key) or None
        unlisted = set(() if cursor else await self._runtime.query(sites.refs_to_read, self._settings.name, channel))
        while True:
            page: Page = await patiently()(self._adapter.threads, channel, None, cursor)
            refs, cursor = page
            unlisted.difference_update(refs)
            for ref in [*refs, *(() if cursor else unlisted)]:
                try:
                    await self._keep_history(await patiently()(self._fetch, ref))
                except FatalError:
                    raise
                except (NeedsAdmin, NotPossible) as error:
                    yield str(error)
                else:
                    yield None
            await self._runtime.db(store.remember, *key, cursor or "")
            if cursor is None:
                return

    async def _keep_history(self, event: Snapshot | Deleted) -> None:
        runtime, now, days = self._runtime, time.time(), self._runtime.config.privacy.retention_days
        events = event.events if isinstance(event, Snapshot) else ()
        latest = max((its.at for its in events if isinstance(its, Posted)), default=now)
        if days and latest < now - days * 86_400:
            return
        # What came after the bot's last catch-up is not history: the bot is about to read it, and must find it due.
        seen = await runtime.db(runtime.store.recall, self._settings.name, f"seen {event.ref.channel}")
        source: Source = "read" if seen and latest > float(seen) else "history"
        await runtime.db(runtime.dispatcher.receive, [event], now, source)
