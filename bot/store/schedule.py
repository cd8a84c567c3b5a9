"""Which threads wait to be evaluated, or to be read from their platform. Both lists outlive a restart."""

import json
from collections.abc import Collection

from ...adapters.settings import CommunitySettings
from ...engine.events import ThreadRef
from ...engine.policy.states import ThreadState, predicted_state
from ...engine.predictions import RankedReply
from .database import Store
from .schema import NEVER_AGAIN
from .states import restate
from .threads import ref_from

_RECHECKED = "rechecked up to"


def wake(store: Store, thread_id: int, now: float) -> None:
    """Have a thread evaluated now. Nothing is sent to it until it has been."""
    store.run("UPDATE threads SET version = version + 1, due = min(ifnull(due, ?1), ?1) WHERE id = ?2", now, thread_id)


def due(store: Store, now: float, limit: int, communities: Collection[str] | None = None) -> list[int]:
    return store.column(
        """SELECT id FROM threads INDEXED BY threads_due WHERE due <= ?1 AND NOT unread
           AND (?2 IS NULL OR community IN (SELECT value FROM json_each(?2))) ORDER BY due LIMIT ?3""",
        now, None if communities is None else json.dumps(list(communities)), limit,
    )  # fmt: skip


def next_due(store: Store, after: float) -> float | None:
    at: float | None = store.value("SELECT min(due) FROM threads WHERE due > ?", after)
    return at


def finish(store: Store, thread_id: int, version: int, again: float | None) -> bool:
    """Note that a thread was evaluated as of `version`. False if it has changed since, so that it is still due."""
    sql = "UPDATE threads SET judged = version, due = ? WHERE id = ? AND version = ?"
    return store.run(sql, again, thread_id, version) > 0


def version_of(store: Store, thread_id: int) -> tuple[ThreadRef, int]:
    [row] = store.rows("SELECT * FROM threads WHERE id = ?", thread_id)
    return ref_from(row), row["version"]


def defer(store: Store, thread_id: int, version: int, until: float) -> None:
    """Leave a thread for later, unless it has changed since `version`."""
    store.run("UPDATE threads SET due = ? WHERE id = ? AND version = ?", until, thread_id, version)


def correct_clock(store: Store, now: float) -> None:
    """Bring back the times that a fast clock put in the future. Each would hide what happens until then."""
    stamped = [("posts", "stored"), ("posts", "deleted"), ("threads", "gone"), ("threads", "described")]
    stamped += [
        ("threads", "due"),
        ("threads", "signalled"),
        ("outbox", "not_before"),
        ("actions", "at"),
        ("reactions", "at"),
        ("feedback", "at"),
    ]
    with store.transaction():
        for table, column in stamped:
            sql = f"UPDATE OR IGNORE {table} SET {column} = ?1 WHERE {column} > ?1 AND {column} < ?2"
            store.run(sql, now, NEVER_AGAIN)


def newest_message(store: Store, community: str, channel: str) -> float | None:
    at: float | None = store.value(
        "SELECT max(active) FROM threads WHERE community = ? AND channel = ?", community, channel
    )
    return at


def next_in_turn(store: Store, settings: CommunitySettings, limit: int) -> list[int]:
    """The next stored threads to read again; none at the end of a round. The position outlives a restart."""
    with store.transaction(durable=False):
        thread_ids = store.column(
            """SELECT id FROM threads WHERE id > ? AND +community = ? AND gone IS NULL
               AND +channel IN (SELECT value FROM json_each(?)) ORDER BY id LIMIT ?""",
            int(store.recall(settings.name, _RECHECKED) or 0), settings.name, json.dumps([*settings.channels]), limit,
        )  # fmt: skip
        store.remember(settings.name, _RECHECKED, str(max(thread_ids, default=0)))
    return thread_ids


def save_prediction(
    store: Store, thread_id: int, version: int, reply: RankedReply | None, state: ThreadState | None = None
) -> None:
    """Keep the model's best reply and its view of the thread. A probability of zero says that there is no reply."""
    best, probability = (reply.id, reply.probability) if reply else (None, 0.0)
    sql = "UPDATE threads SET guess = ?, probability = ?, predicted = ? WHERE id = ? AND version = ?"
    with store.transaction(durable=False):
        store.run(sql, best, probability, state or predicted_state(reply, None), thread_id, version)
        restate(store, thread_id)


def mark_unread(store: Store, thread_id: int) -> None:
    store.run("UPDATE threads SET unread = unread + 1 WHERE id = ?", thread_id)


def mark_unread_if_headless(store: Store, ref: ThreadRef) -> bool:
    """Have a thread read if its question was never seen."""
    sql = "UPDATE threads SET unread = unread + 1 WHERE community = ? AND key = ? AND question IS NULL AND gone IS NULL"
    return store.run(sql, ref.community, ref.thread) > 0


def mark_recent_unread(store: Store, community: str, channel: str, since: float, limit: int) -> None:
    """Have the threads read in which something may have been missed: recent ones, and those with work pending."""
    store.run(
        """UPDATE threads SET unread = unread + 1 WHERE +community = ?1 AND +channel = ?2 AND gone IS NULL AND id IN (
               SELECT id FROM (SELECT id FROM threads WHERE community = ?1 AND channel = ?2 AND active >= ?3
                               ORDER BY active DESC LIMIT ?4)
               UNION SELECT id FROM threads WHERE due IS NOT NULL
               UNION SELECT thread FROM outbox WHERE pending)""",
        community, channel, since, limit,
    )  # fmt: skip


def unread(store: Store, community: str, limit: int) -> list[tuple[ThreadRef, int]]:
    """Threads to read, those that wait to be evaluated first, each with the mark to hand to `mark_read`."""
    rows = store.rows(
        """SELECT * FROM threads INDEXED BY threads_unread WHERE community = ? AND unread
           ORDER BY due IS NULL, active DESC LIMIT ?""",
        community, limit,
    )  # fmt: skip
    return [(ref_from(row), row["unread"]) for row in rows]


def mark_read(store: Store, ref: ThreadRef, mark: int) -> None:
    """A thread that was marked again while it was being read stays unread."""
    with store.transaction(durable=False):
        sql = "UPDATE threads SET unread = 0 WHERE community = ? AND key = ? AND unread = ?"
        store.run(sql, ref.community, ref.thread, mark)
