"""What each sweep chose, and how far the platform has followed. A community's sweeps are numbered from 1."""

import json
from collections.abc import Collection
from typing import NamedTuple

from . import outbox
from .database import Store
from .moderation import IN_SCOPE, Scope
from .schedule import wake
from .states import BOT_NAMES_A_SOLUTION

_LAST = "last sweep"
_UNFINISHED = "unfinished sweep"
_AMONG = "id IN (SELECT value FROM json_each(?))"
_SOLVED_WITHOUT_A_REPLY = f"declared = 'solved' AND solution IS NULL AND active > asked AND NOT {BOT_NAMES_A_SOLUTION}"


class Shown(NamedTuple):
    """Whether a thread has the bot's pin and its badge, and why the platform refused to change either."""

    pin: bool
    badge: bool
    refusals: list[str]


def unsolved(store: Store, scope: Scope) -> list[int]:
    """The threads that nobody has called solved or no question, and in which the bot names no solution."""
    return _newest(store, scope, "declared IS NULL AND state != 'solved'")


def solved_without_a_reply(store: Store, scope: Scope) -> list[int]:
    return _newest(store, scope, _SOLVED_WITHOUT_A_REPLY)


def marked(store: Store, scope: Scope) -> list[int]:
    return _newest(store, scope, "solution IS NOT NULL")


def _newest(store: Store, scope: Scope, condition: str) -> list[int]:
    sql = f"SELECT id FROM threads WHERE {IN_SCOPE} AND asked IS NOT NULL AND {condition} ORDER BY active DESC, id"
    return store.column(sql, *scope.values(store))


def is_open(store: Store, thread_id: int, *, or_solved: bool) -> bool:
    """Whether a thread is still among the `unsolved`, or if allowed among those `solved_without_a_reply`."""
    sql = f"""SELECT 1 FROM threads WHERE id = ? AND asked IS NOT NULL
              AND (state != 'solved' OR (? AND {_SOLVED_WITHOUT_A_REPLY}))"""
    return store.row(sql, thread_id, or_solved) is not None


def unfinished(store: Store, community: str) -> int | None:
    """The sweep that was stopped before its end."""
    return int(store.recall(community, _UNFINISHED) or 0) or None


def begin(store: Store, community: str) -> int:
    """The number of the unfinished sweep, or else of a new one."""
    with store.transaction():
        if (number := unfinished(store, community)) is None:
            number = int(store.recall(community, _LAST) or 0) + 1
            for key in (_LAST, _UNFINISHED):
                store.remember(community, key, str(number))
    return number


def finish(store: Store, community: str, number: int) -> None:
    if unfinished(store, community) == number:
        store.remember(community, _UNFINISHED, "")


def continue_numbering(replaced: Store, restored: Store, community: str) -> None:
    """After a restore, a new sweep must not get the number of one that was carried over."""
    if int(replaced.recall(community, _LAST) or 0) >= int(restored.recall(community, _LAST) or 1):
        for key in (_LAST, _UNFINISHED):
            restored.remember(community, key, replaced.recall(community, key) or "")


def numbers(store: Store, community: str) -> list[int]:
    """The sweeps of which something is left to undo, oldest first."""
    sql = """SELECT DISTINCT number FROM sweeps JOIN threads ON id = thread
             WHERE community = ? AND swept IS NOT NULL ORDER BY number"""
    return store.column(sql, community)


def threads_of(store: Store, community: str, number: int, *, only_undelivered: bool = False) -> list[int]:
    sql = """SELECT id FROM sweeps JOIN threads ON id = thread WHERE community = ? AND number = ? AND swept IS NOT NULL
             AND (NOT ? OR (swept != '' AND NOT done)) ORDER BY swept_at, id"""
    return store.column(sql, community, number, only_undelivered)


def add(store: Store, number: int, thread_id: int, reply: str, now: float) -> None:
    with store.transaction():
        sql = "INSERT OR REPLACE INTO sweeps SELECT id, ?, declared IS NOT NULL, 0 FROM threads WHERE id = ?"
        store.run(sql, number, thread_id)
        _choose(store, thread_id, reply, now)


def withdraw(store: Store, thread_id: int, now: float) -> bool:
    """Have the sweep's pin and badge removed. False if a person has since called the thread solved, or the bot has
    named a solution in a note: what it shows is then no longer the sweep's."""
    with store.transaction():
        row = store.row(
            """SELECT solution IS NOT NULL OR EXISTS (SELECT 1 FROM outbox WHERE thread = id AND slot = 'answer'
                                                      AND json_extract(wanted, '$.kind') = 'solved'),
                      declared IS 'solved' AND NOT was_solved
               FROM sweeps JOIN threads ON id = thread WHERE id = ?""",
            thread_id,
        )
        has_solution, is_confirmed = row or (False, False)
        if has_solution:
            store.run("UPDATE threads SET swept = NULL WHERE id = ?", thread_id)
        if has_solution or is_confirmed:
            forget(store, thread_id)
            return False
        _choose(store, thread_id, "", now)
    return True


def _choose(store: Store, thread_id: int, reply: str, now: float) -> None:
    store.run("UPDATE threads SET swept = ?, swept_at = max(?, active) WHERE id = ?", reply, now, thread_id)
    outbox.try_again(store, thread_id, only_removals=not reply)
    wake(store, thread_id, now)


def mark_done(store: Store, thread_id: int) -> None:
    store.run("UPDATE sweeps SET done = 1 WHERE thread = ?", thread_id)


def forget(store: Store, thread_id: int) -> None:
    store.run("DELETE FROM sweeps WHERE thread = ?", thread_id)


def shown(store: Store, thread_id: int) -> Shown:
    state = outbox.shown(store, thread_id)
    refusals = store.column(
        """SELECT DISTINCT refusal FROM outbox WHERE thread = ? AND slot IN ('pin', 'badge')
           AND skipped = wanted AND wanted != shown AND refusal IS NOT NULL ORDER BY slot DESC""",
        thread_id,
    )
    return Shown(state.pin is not None, state.badge is not None, refusals)


def unread(store: Store, thread_ids: Collection[int]) -> dict[int, int]:
    """Those that wait to be read, each with the mark to hand to `schedule.mark_read`."""
    rows = store.rows(f"SELECT id, unread FROM threads WHERE {_AMONG} AND unread", json.dumps([*thread_ids]))
    return {row["id"]: row["unread"] for row in rows}


def unevaluated(store: Store, thread_ids: Collection[int]) -> list[int]:
    sql = f"SELECT id FROM threads WHERE {_AMONG} AND judged != version ORDER BY swept_at"
    return store.column(sql, json.dumps([*thread_ids]))


def is_delivered(store: Store, thread_ids: Collection[int]) -> bool:
    sql = f"""SELECT 1 FROM threads WHERE {_AMONG}
              AND (judged != version OR EXISTS (SELECT 1 FROM outbox WHERE thread = id AND +pending))"""
    return store.row(sql, json.dumps([*thread_ids])) is None
