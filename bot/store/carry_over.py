"""Tell a restored backup what it must not have forgotten: which pins and tags are the bot's, and what was deleted."""

import json
import sqlite3

from . import sites, sweeps
from .database import Store
from .erasure import erase_post, follow_erasure
from .schedule import mark_unread
from .schema import NEVER_AGAIN
from .summaries import summarise
from .threads import ensure_thread, message, ref_from, thread_id_of

_LAST_ACTION = "SELECT max(at) FROM actions WHERE thread = ?"
_SHOWN = "SELECT slot, wanted, shown, sending FROM outbox WHERE thread = ? ORDER BY slot"


def carry_over(replaced: Store, restored: Store, now: float) -> None:
    """Take over deletions, and what the bot shows in each thread with the marks that led to it."""
    with restored.transaction():
        _follow_renames(replaced, restored, now)
        _erase_deleted(replaced, restored, now)
        carried: set[tuple[str, str]] = set()
        for thread in replaced.rows("SELECT * FROM threads WHERE id IN (SELECT thread FROM outbox)"):
            if _is_news(replaced, restored, thread):
                _carry_thread(replaced, restored, thread, now)
                carried.add((thread["community"], thread["key"]))
        # What an adapter keeps about a thread, such as whose its tag is, has a key that ends with the thread's id.
        for community, key, value in replaced.rows("SELECT * FROM cursors WHERE key GLOB 'adapter *'"):
            if (community, key.rpartition(" ")[2]) in carried:
                restored.remember(community, key, value)
        for community in {community for community, _ in carried}:
            sweeps.continue_numbering(replaced, restored, community)


def _follow_renames(replaced: Store, restored: Store, now: float) -> None:
    names = replaced.column("SELECT community FROM sites")
    sql = """SELECT community, site, (SELECT json_group_array(DISTINCT channel) FROM threads
                                      WHERE community = sites.community) FROM sites WHERE connected"""
    for community, site, channels in replaced.rows(sql):
        sites.connect(restored, community, site, json.loads(channels), names, now)


def _erase_deleted(replaced: Store, restored: Store, now: float) -> None:
    """The platform tells of a deletion only once. Those that are `NEVER_AGAIN` follow from the opt-outs."""
    sql = """SELECT community, channel, key, p.id AS post FROM posts p JOIN threads t ON t.id = p.thread
             WHERE deleted < ?"""
    for row in replaced.rows(sql, NEVER_AGAIN):
        if (thread_id := thread_id_of(restored, ref_from(row))) and message(restored, thread_id, row["post"]):
            erase_post(restored, thread_id, row["post"], now, now)
            follow_erasure(restored, thread_id, now)


def _is_news(replaced: Store, restored: Store, thread: sqlite3.Row) -> bool:
    """The backup may be the later of the two. A thread that has expired keeps no actions, and is `gone` for ever."""
    thread_id = thread_id_of(restored, ref_from(thread))
    last_action = replaced.value(_LAST_ACTION, thread["id"]) or thread["gone"] or 0
    if last_action < (restored.value(_LAST_ACTION, thread_id) or 0):
        return False
    return replaced.rows(_SHOWN, thread["id"]) != restored.rows(_SHOWN, thread_id)


def _carry_thread(replaced: Store, restored: Store, thread: sqlite3.Row, now: float) -> None:
    thread_id = ensure_thread(restored, ref_from(thread))

    def copy(table: str, condition: str = "1", *values: str) -> None:
        sql = "SELECT name FROM pragma_table_info(?) WHERE name NOT IN ('id', 'thread')"
        columns = ", ".join(restored.column(sql, table))
        for row in replaced.rows(
            f"SELECT {columns} FROM {table} WHERE thread = ? AND {condition}", thread["id"], *values
        ):
            sql = f"INSERT OR REPLACE INTO {table} (thread, {columns}) VALUES (?{', ?' * len(row)})"
            restored.run(sql, thread_id, *row)

    # A database that was begun anew may itself have taken a pin that the backup knows as the bot's for a person's.
    own_pins = restored.column("SELECT reply FROM actions WHERE thread = ? AND action = 'pin'", thread_id)
    copy("feedback", "NOT (verb = 'pin' AND reply IN (SELECT value FROM json_each(?)))", json.dumps(own_pins))
    # Tips link other threads by their rows, which differ here. The bot finds that note again by itself.
    copy("outbox", "slot != 'tips'")
    for table in ("actions", "pins", "sweeps"):
        restored.run(f"DELETE FROM {table} WHERE thread = ?", thread_id)
        copy(table)
    sql = "UPDATE threads SET swept = ?, swept_at = ? WHERE id = ?"
    restored.run(sql, thread["swept"], thread["swept_at"], thread_id)
    summarise(restored, thread_id, now)
    mark_unread(restored, thread_id)
