"""Serve any mix of communities from one process."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, closing
from pathlib import Path

from ...adapters.platforms import create_adapter
from ...adapters.settings import CommunitySettings
from ...models.errors import AnswerpinError
from ..config import Config
from ..locks import exclusive_lock
from ..store import optouts
from ..store.database import Store
from . import jobs
from .community import CommunityService, MakeAdapter
from .evaluator import WORKERS, Evaluator
from .indexer import Indexer
from .runtime import Runtime


class Service:
    def __init__(
        self, runtime: Runtime, services: Sequence[CommunityService], tasks: Sequence[asyncio.Task[None]]
    ) -> None:
        self.runtime = runtime
        self.communities = services
        self._tasks = tasks

    async def wait(self) -> None:
        """Returns only if every platform has refused the bot for good. Raises if the database is found damaged."""
        ends = [asyncio.create_task(asyncio.wait(self._tasks)), asyncio.create_task(self.runtime.damage.wait())]
        try:
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for end in ends:
                end.cancel()
        if self.runtime.damage.is_set():
            raise AnswerpinError("stopped, as the database is damaged: keep a copy, then use `answerpin restore`")


@asynccontextmanager
async def serve(
    config: Config,
    database: Path | None = None,
    communities: Sequence[CommunitySettings] | None = None,
    make: MakeAdapter = create_adapter,
) -> AsyncIterator[Service]:
    """Run the bot for as long as the context lasts. A host program passes its own `communities` and `make`."""
    database = database or config.database
    async with AsyncExitStack() as stack:
        store = stack.enter_context(await asyncio.to_thread(Store.open, database, create=True, check=True))
        # Two bots on one database would post everything twice.
        refusal = f"another answerpin is already running on {database}, as the bot or a sweep: stop it first"
        stack.enter_context(exclusive_lock(database, ".lock", refusal))
        runtime = stack.enter_context(closing(await asyncio.to_thread(Runtime, config, store)))
        await runtime.query(optouts.sync, time.time())
        services = [
            CommunityService(runtime, settings, make) for settings in communities or config.communities.values()
        ]
        if config.health.port:
            from .health import serve_health

            await stack.enter_async_context(serve_health(runtime, services))
        jobs.schedule(runtime, services)
        runtime.scheduler.start()
        evaluator = Evaluator(runtime, lambda: [service.name for service in services if service.is_current])
        serving = [asyncio.create_task(service.run()) for service in services]
        workers = [
            asyncio.create_task(runtime.work("all communities", evaluator.evaluate_next)) for _ in range(WORKERS)
        ]
        workers.append(asyncio.create_task(jobs.tick(runtime, services)))
        workers.append(asyncio.create_task(runtime.work("all communities", Indexer(runtime).index_next)))
        try:
            yield Service(runtime, services, serving)
        finally:
            # A call that is cut off is in the outbox as an attempt, and is checked at the next start.
            for task in (*serving, *workers):
                task.cancel()
            await asyncio.gather(*serving, *workers, return_exceptions=True)
            runtime.scheduler.shutdown(wait=False)
            await asyncio.sleep(0)  # The scheduler stops on the loop's next turn.
