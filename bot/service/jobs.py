"""Periodic jobs. When each last ran is in the store, so restarts neither skip nor repeat them."""

import asyncio
import sqlite3
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial

from ..learning.process import FAILED, retrain_in_subprocess
from ..store import erasure, model_versions
from ..store.database import Store
from .community import CommunityService
from .runtime import Runtime, log

_DAY = 86_400.0
_TICK_SECONDS = 2.0
_CLOCK_STEP_SECONDS = 5.0
_LAST_RETRAINING = "last scheduled retraining"


def schedule(runtime: Runtime, services: Sequence[CommunityService]) -> None:
    add, now = runtime.scheduler.add_job, datetime.now(UTC)
    add(expire_old_threads, "interval", [runtime], hours=1, next_run_time=now)
    add(update_models, "interval", [runtime, [o.name for o in services]], minutes=30, next_run_time=now)
    add(check_database, "interval", [runtime], days=1)
    for service in services:
        add(service.reconcile, "interval", minutes=15)
        add(service.post_digest, "interval", minutes=1)


async def tick(runtime: Runtime, services: Sequence[CommunityService]) -> None:
    """Take up what other processes wrote, clear erased text from the disk, and notice a clock that was set back.

    This is not the scheduler's job, since the scheduler goes by that clock.
    """
    offset = time.time() - time.monotonic()
    while True:
        await asyncio.sleep(_TICK_SECONDS)
        before, offset = offset, time.time() - time.monotonic()
        if offset < before - _CLOCK_STEP_SECONDS:
            log.warning("the clock was set back by %.0f seconds, so recent threads are read again", before - offset)
            for job in runtime.scheduler.get_jobs():
                job.modify(next_run_time=datetime.now(UTC))
            for service in services:
                service.note_gap()
        runtime.wake()
        await runtime.retry_forever("all communities", partial(runtime.db, runtime.store.flush))


async def expire_old_threads(runtime: Runtime) -> None:
    if days := runtime.config.privacy.retention_days:
        while await runtime.query(erasure.expire, time.time() - days * _DAY, time.time()):
            runtime.wake()


async def check_database(runtime: Runtime) -> None:
    try:
        await asyncio.to_thread(lambda: Store(runtime.store.path, check=True).close())
    except sqlite3.DatabaseError as error:
        runtime.report("all communities", error)


async def update_models(runtime: Runtime, communities: Sequence[str]) -> None:
    """Retrain where that is due, and elsewhere rid the models of erased data. A run that fails is due again."""
    store, days = runtime.store, runtime.config.learning.retrain_every_days
    assert store.path is not None
    for community in communities if days else ():
        last = await runtime.db(store.recall, community, _LAST_RETRAINING)
        if last is None or not 0 <= time.time() - float(last) < (days or 0) * _DAY:
            log.info("%s: %s", community, said := await retrain_in_subprocess(runtime.config, store.path, community))
            if not said.startswith(FAILED):
                await runtime.db(store.remember, community, _LAST_RETRAINING, repr(time.time()))
    for community in await runtime.query(model_versions.with_erased):
        log.info(
            "%s: %s", community, await retrain_in_subprocess(runtime.config, store.path, community, only_erase=True)
        )
