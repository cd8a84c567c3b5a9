"""The difference between what each thread should show and what it does show.

A slot's attempt is written down before it is made, so after a crash the bot knows what may have happened.
"""

import hashlib
import json
import sqlite3
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import msgspec

from ...engine.events import ThreadRef
from ...engine.policy.actions import Action, action_between
from ...engine.policy.follow_up import SECRET_TIP
from ...engine.policy.shown import Content, State
from .database import Store
from .schedule import wake
from .threads import ref_from

Slot = Literal["pin", "answer", "tips", "warning", "reminder", "offer", "badge", "closed"]
Operation = Literal["pin", "unpin", "set", "unset", "post", "find", "edit", "delete"]

_NOTHING = "null"
_SLOTS = {field.name: field.type for field in msgspec.structs.fields(State)}
_SWITCHES = ("offer", "badge", "closed")  # These are on or off. All others but the pin are notes.
_LONGEST_WAIT = 600.0


@dataclass(frozen=True)
class Step:
    """One call to a platform, which takes a slot from `before` to `after`, on its way to the stored value `goal`."""

    operation: Operation
    thread_id: int
    ref: ThreadRef
    slot: Slot
    before: Content
    after: Content
    note: str | None
    key: str
    goal: str
    language: str = "en"  # Of the note as it was last written.


def shown(store: Store, thread_id: int) -> State:
    """What the thread shows, counting a first attempt in progress as made, and one that has failed as not."""
    rows = store.rows(
        "SELECT slot, iif(attempts, shown, ifnull(sending, shown)) FROM outbox WHERE thread = ?", thread_id
    )
    return msgspec.convert({slot: json.loads(content) for slot, content in rows}, State)


def has_acted(store: Store, thread_id: int) -> bool:
    return store.row("SELECT 1 FROM outbox WHERE thread = ?", thread_id) is not None


def want(store: Store, thread_id: int, state: State) -> None:
    for slot in _SLOTS:
        content = _encode(getattr(state, slot))
        if content != _NOTHING:
            store.run("INSERT OR IGNORE INTO outbox (thread, slot) VALUES (?, ?)", thread_id, slot)
        # New reasons for the same reply do not bring back a note that was given up on.
        store.run(
            """UPDATE outbox SET wanted = ?1,
                   skipped = iif(json_extract(skipped, '$.reply') = json_extract(?1, '$.reply'), ?1, skipped)
               WHERE thread = ?2 AND slot = ?3 AND wanted != ?1""",
            content, thread_id, slot,
        )  # fmt: skip


def begin_next(store: Store, community: str, now: float) -> Step | None:
    """The community's next step, written down as attempted. A thread is reopened first, and closed last."""
    row = store.row(
        """SELECT o.*, t.community, t.channel, t.key FROM outbox o INDEXED BY outbox_pending CROSS JOIN threads t
           WHERE o.pending AND o.not_before <= ? AND t.id = o.thread AND t.community = ?
             AND t.judged = t.version AND NOT t.unread AND NOT EXISTS (
                 SELECT 1 FROM outbox w WHERE w.thread = o.thread AND w.slot != o.slot AND +w.pending
                 AND (o.slot = 'closed' AND o.wanted != 'null' OR w.slot = 'closed' AND w.wanted = 'null'))
           ORDER BY o.not_before, o.rowid LIMIT 1""",
        now, community,
    )  # fmt: skip
    if row is None:
        return None
    operation, before, after = _plan(row)
    store.run(
        "UPDATE outbox SET sending = ?, shown = ? WHERE thread = ? AND slot = ?",
        after,
        before,
        row["thread"],
        row["slot"],
    )
    slot, ref = row["slot"], ref_from(row)
    key = hashlib.sha256(f"{community}/{ref.thread}/{slot}/{row['serial']}".encode()).hexdigest()[:20]
    return Step(
        operation,
        row["thread"],
        ref,
        slot,
        _decode(slot, before),
        _decode(slot, after),
        row["note"],
        key,
        row["wanted"],
        row["language"],
    )


def set_language(store: Store, step: Step, language: str) -> None:
    store.run("UPDATE outbox SET language = ? WHERE thread = ? AND slot = ?", language, step.thread_id, step.slot)


def next_attempt(store: Store, after: float) -> float | None:
    at: float | None = store.value("SELECT min(not_before) FROM outbox WHERE pending AND not_before > ?", after)
    return at


def _plan(row: sqlite3.Row) -> tuple[Operation, str, str]:
    wanted, there, sending = row["wanted"], row["shown"], row["sending"]
    if row["slot"] == "pin":
        if there != _NOTHING:
            return "unpin", there, _NOTHING
        if sending not in (None, wanted):
            return "unpin", sending, _NOTHING  # It may have been pinned, and is no longer wanted.
        return "pin", there, wanted
    if row["slot"] in _SWITCHES:
        return "unset" if wanted == _NOTHING else "set", there, wanted
    if there == _NOTHING:
        return ("post", there, wanted) if sending is None else ("find", there, sending)
    if _NOTHING in (wanted, sending) or row["slot"] == "warning":  # Another warning may be for another member.
        return "delete", there, _NOTHING
    return "edit", there, wanted


def succeed(store: Store, step: Step, note: str | None, now: float) -> Action | None:
    """Record a step as done. `note` is the message that a `post` made or a `find` found."""
    # Finding no note is no success: the post that follows must go on slowing down.
    missing = step.operation == "find" and note is None
    after = None if missing else step.after
    with store.transaction(durable=False):
        # A human may have taken the pin over while the call was on its way.
        still_ours = store.run(
            """UPDATE outbox SET shown = ?1, sending = NULL, not_before = 0, blocked = 0,
                   attempts = iif(?6 AND wanted != 'null', attempts, 0), skipped = iif(?1 = 'null', skipped, NULL),
                   note = iif(?1 = 'null', NULL, ifnull(?2, note)), serial = serial + ?3
               WHERE thread = ?4 AND slot = ?5 AND sending IS NOT NULL""",
            _encode(after), note, step.operation == "delete", step.thread_id, step.slot, missing,
        )  # fmt: skip
        if step.slot == "pin":
            store.run("DELETE FROM pins WHERE thread = ?", step.thread_id)
            if after and still_ours:
                store.run(
                    "INSERT INTO pins VALUES (?, ?, ?, ?)", step.thread_id, step.ref.community, step.ref.channel, now
                )
        action = action_between(step.before, after)
        if action:
            store.run(
                "INSERT INTO actions (thread, at, action, slot, reply, detail) VALUES (?, ?, ?, ?, ?, ?)",
                step.thread_id, now, action.action, step.slot, action.reply, json.dumps(action.detail),
            )  # fmt: skip
    return action


def postpone(store: Store, step: Step, now: float, after: float) -> None:
    """Try again later, waiting longer each time, and evaluate again first: by then the step may be stale."""
    with store.transaction():
        store.run(
            """UPDATE outbox SET attempts = attempts + 1,
                   not_before = ?1 + max(?2, min(?3, 0.5 * (1 << min(attempts, 20))))
               WHERE thread = ?4 AND slot = ?5""",
            now, after, _LONGEST_WAIT, step.thread_id, step.slot,
        )  # fmt: skip
        wake(store, step.thread_id, now)


def skip(store: Store, step: Step, refusal: str | None = None, *, blocked: bool = False) -> None:
    """Give up on what the slot wanted when the step began: for good, or if it is `blocked`, until `unblock`.

    Only the refusals that a sweep reports are kept. That of a private note may name its member.
    """
    refusal = refusal if step.slot in ("pin", "badge") else None
    store.run(
        """UPDATE outbox SET skipped = ?, refusal = ?, blocked = ?, sending = NULL, attempts = 0, not_before = 0
           WHERE thread = ? AND slot = ?""",
        step.goal, refusal, blocked, step.thread_id, step.slot,
    )  # fmt: skip


def unblock(store: Store, thread_id: int, now: float) -> bool:
    """Try again what a closed thread did not allow. Returns whether there was any."""
    if found := store.run("UPDATE outbox SET skipped = NULL, blocked = 0 WHERE thread = ? AND blocked", thread_id):
        store.run("UPDATE threads SET reopened = ? WHERE id = ?", now, thread_id)
        wake(store, thread_id, now)
    return found > 0


def has_blocked_note(store: Store, thread_id: int) -> bool:
    return store.row("SELECT 1 FROM outbox WHERE thread = ? AND slot = 'answer' AND blocked", thread_id) is not None


def is_stale(store: Store, step: Step) -> bool:
    """Whether the thread has changed since the step began."""
    sql = """SELECT judged != version OR wanted != ? FROM outbox JOIN threads ON id = thread
             WHERE thread = ? AND slot = ?"""
    return bool(store.value(sql, step.goal, step.thread_id, step.slot) != 0)


def reconsider(store: Store, community: str, active: Collection[str], now: float) -> None:
    """Evaluate all that waits again, as the config may have changed. Only `active` channels may gain anything, so
    elsewhere an attempt that was cut off counts as failed."""
    sql = "SELECT DISTINCT id, channel FROM outbox CROSS JOIN threads ON id = thread WHERE pending AND community = ?"
    with store.transaction(durable=False):
        for thread_id, channel in store.rows(sql, community):
            if channel not in active:
                store.run("UPDATE outbox SET attempts = max(attempts, 1) WHERE thread = ? AND pending", thread_id)
            wake(store, thread_id, now)


def delete_instead(store: Store, step: Step) -> None:
    """Give up on an edit, and have the note deleted."""
    sql = "UPDATE outbox SET skipped = ?, sending = 'null' WHERE thread = ? AND slot = ? AND note IS NOT NULL"
    store.run(sql, step.goal, step.thread_id, step.slot)


def try_again(store: Store, thread_id: int, *, only_removals: bool) -> None:
    store.run(
        "UPDATE outbox SET skipped = NULL WHERE thread = ? AND (NOT ? OR skipped = 'null')", thread_id, only_removals
    )


def ever_proposed(store: Store, thread_id: int) -> frozenset[str]:
    """The replies that the bot has named on the model's prediction."""
    return frozenset(
        store.column("SELECT reply FROM actions WHERE thread = ? AND action IN ('solved', 'suggest')", thread_id)
    )


def ever_warned(store: Store, thread_id: int) -> frozenset[str]:
    """The messages whose secret the bot has warned of: by name, or as part of the question in the tips."""
    sql = """SELECT reply FROM actions WHERE thread = ?1 AND action = 'warn' UNION
             SELECT p.id FROM actions a, json_each(a.detail) tip, threads t, posts p
             WHERE a.thread = ?1 AND a.action = 'tips' AND tip.value = ?2 AND t.id = ?1
               AND p.thread = ?1 AND p.author IS t.asker AND p.at <= a.at"""
    return frozenset(store.column(sql, thread_id, SECRET_TIP))


def ever_reminded(store: Store, thread_id: int) -> bool:
    return store.row("SELECT 1 FROM actions WHERE thread = ? AND action = 'remind'", thread_id) is not None


def lose_note(store: Store, thread_id: int, note: str) -> Slot | None:
    """If `note` is one of ours that someone else deleted, do not post it again, and say which it was."""
    slot: Slot | None = store.value(
        """UPDATE outbox SET shown = 'null', sending = NULL, note = NULL, serial = serial + 1, blocked = 0,
               skipped = iif(json_extract(wanted, '$.reply') = json_extract(shown, '$.reply'), wanted, shown)
           WHERE thread = ? AND note = ? AND sending IS NOT 'null' RETURNING slot""",
        thread_id, note,
    )  # fmt: skip
    return slot


def own_pin(store: Store, thread_id: int) -> str | None:
    reply: str | None = json.loads(
        store.value("SELECT shown FROM outbox WHERE thread = ? AND slot = 'pin'", thread_id) or _NOTHING
    )
    return reply


def moved_pin_since(store: Store, thread_id: int, reply: str, at: float) -> bool:
    """Whether the bot pinned or unpinned `reply` after `at`, or may be doing so."""
    moving = "SELECT 1 FROM outbox WHERE thread = ? AND slot = 'pin' AND sending IS NOT NULL AND ? IN (sending, shown)"
    moved = "SELECT 1 FROM actions WHERE thread = ? AND slot = 'pin' AND reply = ? AND at >= ?"
    return bool(store.value(moving, thread_id, _encode(reply)) or store.value(moved, thread_id, reply, at))


def lose_pin(store: Store, thread_id: int, reply: str) -> None:
    """A human pinned or unpinned `reply`, so its pin is no longer the bot's to move."""
    sql = """UPDATE outbox SET skipped = ?2, shown = 'null', sending = NULL, blocked = 0
             WHERE thread = ?1 AND slot = 'pin' AND ?2 IN (shown, sending)"""
    if store.run(sql, thread_id, _encode(reply)):
        store.run("DELETE FROM pins WHERE thread = ?", thread_id)


def count_pins(store: Store, ref: ThreadRef) -> int:
    """How many pins the bot has in a thread's channel."""
    return int(store.value("SELECT count(*) FROM pins WHERE community = ? AND channel = ?", ref.community, ref.channel))


def is_sweeps_pin(store: Store, step: Step) -> bool:
    sql = "SELECT 1 FROM threads WHERE id = ? AND swept = ? AND solution IS NULL"
    return store.row(sql, step.thread_id, step.after) is not None


def begin_retirement(store: Store, ref: ThreadRef, keep: int) -> Step | None:
    """A step that unpins the bot's oldest pin in a channel, if it has more than `keep` there. A sweep's go first."""
    if count_pins(store, ref) <= keep:
        return None
    thread_id = store.value(
        """SELECT thread FROM pins p JOIN threads t ON t.id = thread WHERE p.community = ? AND p.channel = ?
           ORDER BY ifnull(swept, '') = '' OR solution IS NOT NULL, at LIMIT 1""",
        ref.community, ref.channel,
    )  # fmt: skip
    with store.transaction():
        reply = own_pin(store, thread_id)
        store.run("DELETE FROM pins WHERE thread = ?", thread_id)
        if reply is None:
            return begin_retirement(store, ref, keep)
        store.run("UPDATE outbox SET skipped = shown, sending = 'null' WHERE thread = ? AND slot = 'pin'", thread_id)
    oldest = ref_from(store.rows("SELECT * FROM threads WHERE id = ?", thread_id)[0])
    return Step("unpin", thread_id, oldest, "pin", reply, None, None, "", _encode(reply))


def _encode(content: Content) -> str:
    return msgspec.json.encode(content).decode()


def _decode(slot: Slot, text: str) -> Content:
    content: Content = msgspec.json.decode(text, type=_SLOTS[slot])
    return content
