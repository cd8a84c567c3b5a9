"""Get a sweep's few threads read, and their outbox sent: by the running bot, or in its place if there is none."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

from ...adapters.contract import FatalError, NeedsAdmin, NotPossible
from ...adapters.settings import CommunitySettings
from ...models.errors import AnswerpinError
from ..locks import exclusive_lock, is_locked
from ..service.community import CommunityService
from ..service.runtime import Runtime
from ..service.sender import OutboxSender
from ..service.sync import patiently
from ..store import schedule, sweeps

_POLL_SECONDS = 0.1
_PATIENCE_SECONDS = 600.0


class ByRunningBot:
    """Only one process may write to a platform, so this one leaves its requests in the database, and waits."""

    def __init__(self, runtime: Runtime, database: Path) -> None:
        self._runtime = runtime
        self._database = database

    async def read(self, thread_ids: Collection[int]) -> dict[int, str]:
        """Bring stored threads up to date. Returns why, for each that the platform would not give."""
        for thread_id in thread_ids:
            await self._runtime.query(schedule.mark_unread, thread_id)
        await self._wait_until(lambda: not sweeps.unread(self._runtime.store, thread_ids))
        return {}

    async def send(self, thread_ids: Collection[int]) -> None:
        """Returns once the platform has done, or refused, all that the policy wants in these threads."""
        await self._wait_until(partial(sweeps.is_delivered, self._runtime.store, thread_ids))

    async def _wait_until(self, is_done: Callable[[], bool]) -> None:
        async def check() -> bool:
            if not is_locked(self._database, ".lock"):
                raise AnswerpinError("the bot has stopped: run this command again to go on")
            return await self._runtime.db(is_done)

        await _repeat(check, "the running bot has done nothing for {} minutes: its log says why")


class Direct:
    """Does for the given threads what the bot would. It listens to nothing, and all other work waits for the bot."""

    def __init__(self, runtime: Runtime, service: CommunityService) -> None:
        self._runtime = runtime
        self._sync = service.sync
        self._sender = OutboxSender(runtime, service.name, service.adapter, service.sync, lambda: True)

    async def read(self, thread_ids: Collection[int]) -> dict[int, str]:
        runtime, failures = self._runtime, {}
        marks = await runtime.query(sweeps.unread, thread_ids)
        for thread_id in thread_ids:
            ref, _ = await runtime.query(schedule.version_of, thread_id)
            try:
                await patiently()(self._sync.read, ref)
            except FatalError:
                raise
            except (NeedsAdmin, NotPossible) as error:
                failures[thread_id] = str(error)
            await runtime.query(schedule.mark_read, ref, marks.get(thread_id, 0))
        return failures

    async def send(self, thread_ids: Collection[int]) -> None:
        """The sender passes over threads that wait to be evaluated, as all others with work do once signed in."""
        runtime = self._runtime

        async def step() -> bool:
            await self.read(await runtime.query(sweeps.unread, thread_ids))
            for thread_id in await runtime.query(sweeps.unevaluated, thread_ids):
                evaluation = await runtime.db(runtime.dispatcher.load, thread_id, time.time())
                await runtime.db(runtime.dispatcher.commit, evaluation, *await asyncio.to_thread(evaluation.evaluate))
            while await self._send_next():
                pass
            return await runtime.query(sweeps.is_delivered, thread_ids)

        await _repeat(step, "the platform has been failing for {} minutes: run this command again to go on")

    async def _send_next(self) -> bool:
        """Ctrl-C lets the call finish, since Discord's pin in an archived thread opens it for a moment."""
        call = asyncio.create_task(self._sender.send_next())
        try:
            return await asyncio.shield(call)
        except asyncio.CancelledError:
            await call
            raise


Delivery = ByRunningBot | Direct


@asynccontextmanager
async def delivery_for(runtime: Runtime, settings: CommunitySettings) -> AsyncIterator[Delivery]:
    database = runtime.store.path
    assert database is not None
    async with AsyncExitStack() as stack:
        stack.enter_context(exclusive_lock(database, ".sweep.lock", "another sweep is running: wait for it to end"))
        if is_locked(database, ".lock"):
            yield ByRunningBot(runtime, database)
            return
        if missing := settings.missing_variables():
            raise AnswerpinError(f"these environment variables are not set: {', '.join(missing)}")
        stack.enter_context(exclusive_lock(database, ".lock", "the bot has just started: run this command again"))
        service = CommunityService(runtime, settings)
        stack.push_async_callback(service.adapter.close)
        await patiently()(service.open)
        yield Direct(runtime, service)


async def _repeat(is_done: Callable[[], Awaitable[bool]], complaint: str) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not await is_done():
        if time.monotonic() > deadline:
            raise AnswerpinError(complaint.format(round(_PATIENCE_SECONDS / 60)))
        await asyncio.sleep(_POLL_SECONDS)
