"""Score the threads that came from history, as far as the review queue needs them."""

import asyncio
import time

from ...engine.progress import progress
from ..service.runtime import Runtime
from ..store import moderation, schedule

_AT_LEAST = 300


async def score_for_review(runtime: Runtime, scope: moderation.Scope, wanted: float) -> int:
    """Score some, newest first, and go on until `wanted` threads wait for review. Returns how many are left."""
    thread_ids = await runtime.query(moderation.unscored, scope)
    for count, thread_id in enumerate(progress(thread_ids, "threads")):
        if count and count % _AT_LEAST == 0 and await runtime.query(moderation.count_to_review, scope) >= wanted:
            return len(thread_ids) - count
        evaluation = await runtime.db(runtime.dispatcher.load, thread_id, time.time())
        best, state = await asyncio.to_thread(evaluation.predict)
        await runtime.query(schedule.save_prediction, thread_id, evaluation.version, best, state)
    return 0
