"""Evaluate each thread that is due, away from the event loop."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Collection

from ..store import schedule
from .runtime import Runtime, log

WORKERS = 2  # So that one huge thread does not hold up the rest.
_AFTER_A_FAILURE = 3600.0


class Evaluator:
    def __init__(self, runtime: Runtime, communities: Callable[[], Collection[str]]) -> None:
        """`communities` names those whose stored threads are up to date with their platform."""
        self._runtime = runtime
        self._communities = communities
        self._busy: set[int] = set()

    async def evaluate_next(self) -> bool:
        runtime, now = self._runtime, time.time()
        due = await runtime.query(schedule.due, now, WORKERS, self._communities())
        thread_id = next((thread_id for thread_id in due if thread_id not in self._busy), None)
        if thread_id is None:
            runtime.wake_at(await runtime.query(schedule.next_due, now))
            return False
        self._busy.add(thread_id)
        version = 0  # The thread may have been erased meanwhile.
        try:
            _, version = await runtime.query(schedule.version_of, thread_id)
            evaluation = await runtime.db(runtime.dispatcher.load, thread_id, time.time())
            await runtime.db(runtime.dispatcher.commit, evaluation, *await asyncio.to_thread(evaluation.evaluate))
        except sqlite3.DatabaseError:
            raise
        except Exception:
            log.exception("thread %d could not be evaluated, and is left as it is for now", thread_id)
            await runtime.query(schedule.defer, thread_id, version, now + _AFTER_A_FAILURE)
        finally:
            self._busy.remove(thread_id)
        runtime.wake()
        return True
