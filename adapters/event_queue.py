"""The queue between a platform's live events and the bot. Discord and Slack must be answered before any work."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import NamedTuple

import msgspec

from ..engine.events import Event, ThreadRef
from .contract import FatalError, Host, NeedsAdmin, NotFound, NotPossible, TransientError

log = logging.getLogger("answerpin.adapters")

BACKLOG = 10_000
RETRY_SECONDS = 2.0
_RETRIES = 3
_BATCH = 100


class _Job(NamedTuple):
    handle: Callable[[], Awaitable[None]]
    is_essential: bool
    retries: int = 0


class EventQueue:
    """Runs handlers in order, and stores what they `add` in batches.

    An event that overflows or fails is a gap: once the queue is empty, the bot catches up as after a lost connection.
    """

    def __init__(self, community: str, host: Host) -> None:
        self.has_gap = False
        self._community = community
        self._host = host
        self._jobs: asyncio.Queue[_Job] = asyncio.Queue()
        self._batch: list[Event] = []
        self._is_connected = False

    def put(self, handle: Callable[[], Awaitable[None]], *, essential: bool = False) -> None:
        """Never waits. An `essential` job, a change of connection, is never dropped, and its failure ends `run`."""
        if essential or self._jobs.qsize() < BACKLOG:
            self._jobs.put_nowait(_Job(handle, essential))
        else:
            self.has_gap = True

    def add(self, event: Event | None) -> None:
        if event is not None:
            self._batch.append(event)

    async def flush(self) -> None:
        batch, self._batch = self._batch, []
        if batch:
            await self._host.submit(*batch)

    async def locate(self, channel: str, post: str) -> ThreadRef | None:
        await self.flush()
        return await self._host.locate(channel, post)

    async def connected(self, *, resumed: bool = False) -> None:
        await self.flush()
        self._is_connected = True
        if resumed:
            self._host.resumed()
        else:
            await self._host.connected()

    def disconnected(self) -> None:
        self._is_connected = False
        self._host.disconnected()

    async def run(self, connection: Awaitable[None]) -> None:
        """Work until `connection` ends. What still waits then is kept for the next call, as it is not sent again."""
        tasks = [asyncio.ensure_future(self._work()), asyncio.ensure_future(connection)]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._is_connected = False
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        min(done, key=tasks.index).result()

    async def _work(self) -> None:
        while True:
            job = await self._jobs.get()
            try:
                await job.handle()
                if self._jobs.empty() or len(self._batch) >= _BATCH:
                    await self.flush()
            except asyncio.CancelledError:
                self._jobs.put_nowait(job)
                raise
            except Exception as error:
                if job.is_essential or isinstance(error, FatalError):
                    raise
                self._recover(job, error)
                await self.flush()
            if self.has_gap and self._is_connected and self._jobs.empty():
                self.has_gap = False
                await self._host.connected()

    def _recover(self, job: _Job, error: Exception) -> None:
        if isinstance(error, NeedsAdmin):
            self._host.problem(str(error))
        elif isinstance(error, msgspec.ValidationError):
            log.warning("%s: an event was left out: %s", self._community, error)
        elif isinstance(error, TransientError):
            log.warning("%s: an event has to wait: %s", self._community, error)
            self.has_gap = True
            if job.retries < _RETRIES:  # A catch-up lists new messages only, and would miss a mark on an old one.
                wait, again = max(error.after, RETRY_SECONDS * 4**job.retries), job._replace(retries=job.retries + 1)
                asyncio.get_running_loop().call_later(wait, self._jobs.put_nowait, again)
        elif not isinstance(error, NotFound | NotPossible):
            log.error("%s: an event could not be stored", self._community, exc_info=error)
            self.has_gap = True
