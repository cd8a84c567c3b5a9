"""What all of a service's parts share: the store's thread, the clock's timers and the list of problems."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial
from typing import Concatenate, ParamSpec, TypeVar, cast

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_exception_type,
    retry_if_not_exception_type,
    wait_exponential,
)

from ...adapters.contract import FatalError, NeedsAdmin, PlatformError
from ..config import Config
from ..dispatcher import Dispatcher
from ..learning.registry import ModelRegistry
from ..store.database import Store, explain, is_damage

P = ParamSpec("P")
T = TypeVar("T")

log = logging.getLogger("answerpin")

_FIRST_WAIT = 0.5
_LONGEST_WAIT = 300.0
_STEADY_SECONDS = 60.0
_PROBLEMS_KEPT = 100
_PROBLEM_SECONDS = 86_400.0


def backoff(state: RetryCallState) -> float:
    """A pause that doubles with each failure, or a longer one if the platform asks for that."""
    error = state.outcome and state.outcome.exception()
    return max(wait_exponential(_FIRST_WAIT, _LONGEST_WAIT)(state), getattr(error, "after", 0.0))


class Runtime:
    def __init__(self, config: Config, store: Store) -> None:
        self.config = config
        self.store = store
        registry = ModelRegistry(config.models.ranker, store, config.learning.pin_precision)
        self.dispatcher = Dispatcher(store, config, registry, config.live_settings)
        self.scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True})
        self.damage = asyncio.Event()
        self._problems: dict[tuple[str, str], float] = {}
        self._store_thread = ThreadPoolExecutor(1, "answerpin-store")
        self._waiters: list[asyncio.Event] = []
        self._alarm: float | None = None

    async def db(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a function on the only thread that touches the store."""
        return await asyncio.get_running_loop().run_in_executor(self._store_thread, partial(function, *args, **kwargs))

    async def query(self, function: Callable[Concatenate[Store, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """As `db`, with the store as the first argument."""
        return await self.db(function, self.store, *args, **kwargs)

    def close(self) -> None:
        self._store_thread.shutdown()

    async def work(self, community: str, step: Callable[[], Awaitable[bool]]) -> None:
        """Repeat `step` for ever. When it finds nothing to do, sleep until the next `wake`."""
        self._waiters.append(waiter := asyncio.Event())
        while True:
            waiter.clear()
            if not await self.retry_forever(community, step):
                await waiter.wait()

    def wake(self) -> None:
        """Say that there may be new work."""
        for waiter in self._waiters:
            waiter.set()

    def wake_at(self, at: float | None) -> None:
        """Keep one timer, for the earliest time asked. The times themselves are in the store, so they outlive us."""
        if at is not None and (self._alarm is None or at < self._alarm):
            self._alarm = at
            when = datetime.fromtimestamp(at + 0.001, UTC)
            self.scheduler.add_job(
                self._go_off, "date", run_date=when, id="alarm", replace_existing=True, max_instances=2
            )

    async def _go_off(self) -> None:
        self._alarm = None
        self.wake()

    def problem(self, community: str, text: str) -> None:
        """Log a problem once, and keep it for `status`. One that has not recurred for a day is taken as fixed."""
        now = time.time()
        recent = [(key, at) for key, at in self._problems.items() if now - at < _PROBLEM_SECONDS]
        self._problems = dict(recent[-_PROBLEMS_KEPT:])
        if self._problems.pop((community, text), None) is None:
            log.error("%s: %s", community, text)
        self._problems[community, text] = now

    def problems_of(self, community: str) -> list[str]:
        since = time.time() - _PROBLEM_SECONDS
        return [text for (its, text), at in self._problems.items() if its == community and at > since]

    def report(self, community: str, error: Exception) -> None:
        if isinstance(error, sqlite3.DatabaseError):
            self.problem(community, explain(error, self.store.path))
            if is_damage(error):
                self.damage.set()
        elif isinstance(error, NeedsAdmin):
            self.problem(community, str(error))
        elif isinstance(error, PlatformError):
            log.warning("%s: %s", community, error)
        else:
            log.error("%s: unexpected failure", community, exc_info=error)

    async def retry_forever(self, community: str, work: Callable[[], Awaitable[T]]) -> T:
        """Do `work`, trying again with growing pauses after any failure but a fatal one."""
        is_passing = retry_if_exception_type(Exception) & retry_if_not_exception_type(FatalError)
        async for attempt in AsyncRetrying(retry=is_passing, wait=backoff):
            started = time.monotonic()
            with attempt:
                return await work()
            if is_passing(state := attempt.retry_state) and state.outcome:
                self.report(community, cast(Exception, state.outcome.exception()))
            if time.monotonic() - started > _STEADY_SECONDS:  # A connection that lasted starts afresh.
                state.attempt_number = 1
        raise AssertionError("the attempts never run out")
