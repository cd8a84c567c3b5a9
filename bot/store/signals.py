"""Note where a tag, a title or a reaction says that a thread is solved."""

import json
import sqlite3
from collections.abc import Callable

import msgspec

from ...engine.feedback import Signal
from ...engine.policy.settings import ChannelSettings
from ...engine.policy.states import solved_signal
from .database import Store
from .moderation import Scope
from .summaries import summarise

LONG_AGO = 0.0  # The time of a signal that was there before the bot looked. It asks nothing of the bot.

_SETTINGS = "signals of {}"
_THREADS = """
SELECT id, title, tags, signal, (SELECT json_group_object(emoji, at) FROM (
    SELECT emoji, max(at) AS at FROM reactions WHERE thread = t.id AND post = t.question AND added GROUP BY emoji
)) AS reactions
FROM threads t WHERE """


def update(store: Store, thread_id: int, settings: ChannelSettings, seen: float, *, is_history: bool) -> None:
    """`seen` is when a new tag or title was set. A reaction has a time of its own."""
    [row] = store.rows(_THREADS + "id = ?", thread_id)
    if (signal := _signal(row, settings)) != row["signal"]:
        if signal == "reaction":
            seen = max(at for emoji, at in json.loads(row["reactions"]).items() if settings.says_solved(emoji))
        _save(store, thread_id, signal, LONG_AGO if is_history else seen)


def recount(
    store: Store,
    community: str,
    settings_of: Callable[[str, str], ChannelSettings],
    now: float,
    *,
    only_new: bool = False,
) -> None:
    """Read the signals again in each channel whose settings for them are not those of the last time.

    `only_new` spares the channels that have been read before.
    """
    for channel in Scope(community).listed(store):
        settings, key = settings_of(community, channel), _SETTINGS.format(channel)
        wanted = (settings.solved_tags, settings.solved_emoji, settings.solved_title)
        before, current = store.recall(community, key), msgspec.json.encode(wanted, order="sorted").decode()
        if before == current or (before and only_new):
            continue
        rows = store.rows(_THREADS + "community = ? AND channel = ? AND asked IS NOT NULL", community, channel)
        changed = [(row["id"], signal) for row in rows if (signal := _signal(row, settings)) != row["signal"]]
        for thread_id, signal in changed:
            with store.transaction(durable=False):
                _save(store, thread_id, signal, LONG_AGO)
                summarise(store, thread_id, now)
        store.remember(community, key, current)


def reactor(store: Store, thread_id: int, settings: ChannelSettings) -> str | None:
    """The asker, moderator or helper whose reaction says that the thread is solved."""
    rows = store.rows(
        """SELECT person, emoji FROM threads t JOIN reactions ON thread = t.id AND post = t.question
           WHERE t.id = ? AND added AND (trusted OR person = t.asker) ORDER BY at""",
        thread_id,
    )
    return next((person for person, emoji in rows if settings.says_solved(emoji)), None)


def _signal(row: sqlite3.Row, settings: ChannelSettings) -> Signal | None:
    return solved_signal(row["title"], json.loads(row["tags"]), json.loads(row["reactions"]), settings)


def _save(store: Store, thread_id: int, signal: Signal | None, at: float) -> None:
    """One signal that takes over from another keeps its time."""
    sql = "UPDATE threads SET signalled = iif(?1 IS NULL, NULL, ifnull(signalled, ?2)), signal = ?1 WHERE id = ?3"
    store.run(sql, signal, at, thread_id)
