"""The daily list of unanswered threads, for a staff channel."""

import hashlib
import time
from datetime import UTC, datetime
from functools import partial

from ...adapters.contract import Adapter, TransientError
from ...adapters.settings import CommunitySettings
from ..chat import moderator_views
from ..store import moderation
from .runtime import Runtime
from .sync import ThreadSync

_LAST = "last digest"
_LISTED = 15
_DAYS = 14  # Older threads would fill every digest with the same backlog.


async def post_if_due(runtime: Runtime, settings: CommunitySettings, adapter: Adapter, sync: ThreadSync) -> None:
    """The day is noted first: where the outcome of a post is unknown, a missed digest is better than two."""
    store, name, now = runtime.store, settings.name, time.time()
    today = datetime.fromtimestamp(now, UTC)
    day = today.date().isoformat()
    if not settings.digest_channel or today.hour < settings.digest_hour:
        return
    if await runtime.db(store.recall, name, _LAST) == day:
        return
    scope, since = moderation.Scope(name, settings.channels), now - _DAYS * 86_400
    entries = await sync.confirmed(partial(moderation.unanswered, store, scope, _LISTED, since), lambda e: e.thread_id)
    total = await runtime.query(moderation.count_unanswered, scope, since)
    await runtime.db(store.remember, name, _LAST, day)
    if not entries:
        return
    key = hashlib.sha256(f"{name}/digest/{day}".encode()).hexdigest()[:20]
    card = moderator_views.digest(settings.catalogue(), entries, total, _DAYS, now)
    try:
        await adapter.post_digest(str(settings.digest_channel), key, card)
    except TransientError as error:
        if error.after:  # A rate limit, so nothing was posted.
            await runtime.db(store.remember, name, _LAST, "")
        raise
