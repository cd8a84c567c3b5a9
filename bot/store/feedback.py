"""Store what humans say: marks, rejections, pins and reactions. The bot's own pins never get in."""

from ...engine.events import Actor, Feedback, PinsSeen, Reacted, Snapshot
from ...engine.feedback import BYSTANDER, UNKNOWN, has_authority
from ...engine.markup.tree import plain_emoji
from ...engine.policy.settings import ChannelSettings
from . import outbox, people
from .database import Store
from .threads import load_feedback


def record(store: Store, thread_id: int, event: Feedback) -> bool:
    """Returns whether the feedback was new."""
    by, reply, on_platform = event.by or Actor(UNKNOWN), event.reply or "", event.verb in ("pin", "unpin")
    if event.by is None and on_platform and _is_known(store, thread_id, event):
        return False
    if people.has_opted_out(store, event.ref.community, by.id):
        if not on_platform:
            return False
        by = Actor(UNKNOWN if by.trusted else BYSTANDER)  # The pin is still a human's, and must be respected.
    sql = "INSERT OR IGNORE INTO feedback VALUES (?, ?, ?, ?, ?, ?, ?)"
    if not store.run(sql, thread_id, event.at, event.verb, by.id, reply, by.moderator, by.helper):
        return False
    authority = has_authority(by.id, by.trusted, store.value("SELECT asker FROM threads WHERE id = ?", thread_id))
    if on_platform:
        outbox.lose_pin(store, thread_id, reply)
    elif authority and event.verb != "handled":
        outbox.try_again(store, thread_id, only_removals=event.verb not in ("mark", "solved", "undo"))
    return True


def _is_known(store: Store, thread_id: int, event: Feedback) -> bool:
    """Whether a pin or unpin with no name on it is the bot's own, or one that is stored already."""
    reply = event.reply or ""
    if outbox.moved_pin_since(store, thread_id, reply, event.at):
        return True
    pinned = reply == outbox.own_pin(store, thread_id) or reply in load_feedback(store, thread_id, None).pinned
    return pinned == (event.verb == "pin")


def compare_pins(store: Store, thread_id: int, seen: PinsSeen) -> bool:
    """Record the pins that humans have added or removed since we last knew."""
    own = outbox.own_pin(store, thread_id)
    known = load_feedback(store, thread_id, None).pinned | ({own} if own else set())
    # Feedback that came while the pins were being fetched is fresher than they are.
    fresher = store.column(
        "SELECT reply FROM feedback WHERE thread = ? AND verb LIKE '%pin' AND at >= ?", thread_id, seen.at
    )
    changes = 0
    for reply in sorted((known ^ seen.pinned).difference(fresher, seen.ours)):
        changes += record(
            store, thread_id, Feedback(seen.ref, "unpin" if reply in known else "pin", reply, None, seen.at)
        )
    return changes > 0


def react(store: Store, thread_id: int, event: Reacted, settings: ChannelSettings) -> bool:
    if people.has_opted_out(store, event.ref.community, event.by.id):
        return False
    emoji, is_mark = plain_emoji(event.emoji), settings.is_mark(event.emoji)
    mark = Feedback(event.ref, "mark" if event.added else "unmark", event.post, event.by, event.at)
    if store.value("SELECT deleted FROM posts WHERE thread = ? AND id = ?", thread_id, event.post) is not None:
        return is_mark and record(store, thread_id, mark)  # A reply that we do not keep can still settle the thread.
    changed = store.run(
        """INSERT INTO reactions VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
           SET at = excluded.at, added = excluded.added, trusted = excluded.trusted
           WHERE (excluded.at, NOT excluded.added) > (at, NOT added)""",
        thread_id, event.post, event.by.id, emoji, event.at, event.added, is_mark, event.by.trusted,
    )  # fmt: skip
    if changed and is_mark:
        record(store, thread_id, mark)
    return changed > 0


def drop_missing_reactions(store: Store, thread_id: int, snapshot: Snapshot, settings: ChannelSettings) -> bool:
    present = {(e.post, e.by.id, plain_emoji(e.emoji)) for e in snapshot.events if isinstance(e, Reacted)}
    rows = store.rows(
        "SELECT post, person, emoji FROM reactions WHERE thread = ? AND added AND at < ?", thread_id, snapshot.at
    )
    missing = set(map(tuple, rows)) - present
    for post, person, emoji in missing:
        removal = Reacted(snapshot.ref, post, Actor(person), emoji, snapshot.at, added=False)
        react(store, thread_id, removal, settings)
    return bool(missing)
