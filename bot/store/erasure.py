"""Erase a message, a member, old threads or a community. The text leaves the file at the next `Store.flush`."""

from ...engine.feedback import BYSTANDER, UNKNOWN
from . import forwards, outbox, solved
from .database import Store
from .schedule import wake
from .schema import NEVER_AGAIN
from .summaries import summarise

LAST_ERASURE = "last erasure"

_BATCH = 200
_OF_COMMUNITY = "thread IN (SELECT id FROM threads WHERE community = ?)"
_HAS_NO_MESSAGE = """NOT opted_out AND NOT EXISTS (
    SELECT 1 FROM posts p CROSS JOIN threads t
    WHERE p.author = people.id AND t.id = p.thread AND t.community = people.community)"""


def erase_post(store: Store, thread_id: int, post: str, now: float, deleted: float, *, withheld: bool = False) -> bool:
    """Leave only a post's id and time, so that a late copy of it is recognised. Returns whether that changed anything.

    A `withheld` post is still on the platform. The author's name goes with their last message.
    """
    old = store.row("SELECT author, deleted, withheld FROM posts WHERE thread = ? AND id = ?", thread_id, post)
    store.run(
        """INSERT INTO posts (thread, id, stored, deleted, withheld) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
           SET deleted = max(excluded.deleted, ifnull(deleted, 0)), revised = 0, created = NULL, author = NULL,
               reply_to = NULL, score = NULL, url = NULL, body = NULL,
               withheld = excluded.withheld AND (withheld OR deleted IS NULL)""",
        thread_id, post, now, deleted, withheld,
    )  # fmt: skip
    for table in ("reactions", "forwards"):
        store.run(f"DELETE FROM {table} WHERE thread = ? AND post = ?", thread_id, post)
    if old is None or old["deleted"] is not None:
        return bool(old and old["withheld"] and not withheld)
    community = store.value("SELECT community FROM threads WHERE id = ?", thread_id)
    store.run(f"DELETE FROM people WHERE community = ? AND id = ? AND {_HAS_NO_MESSAGE}", community, old["author"])
    note_erasure(store, community, now)
    return True


def note_erasure(store: Store, community: str, now: float) -> None:
    """A model that is older than this may hold something that it learned from erased text."""
    store.remember(community, LAST_ERASURE, repr(now))


def forget_person(store: Store, community: str, person: str, now: float) -> int:
    """Erase a member's messages, name, reactions and feedback in one community. Returns the number of messages."""
    with store.transaction():
        posts = store.rows(f"SELECT thread, id FROM posts WHERE author = ? AND +{_OF_COMMUNITY}", person, community)
        thread_ids = {thread_id for thread_id, _ in posts}
        for thread_id, post in posts:
            erase_post(store, thread_id, post, now, NEVER_AGAIN, withheld=True)
        # A pin must still be known as a human's, and a moderator's decisions stand: they only lose their name.
        theirs = f"person = ? AND +{_OF_COMMUNITY}"
        sql = f"""UPDATE OR IGNORE feedback SET person = iif(moderator OR helper, ?, ?)
                  WHERE (moderator OR helper OR verb LIKE '%pin') AND {theirs} RETURNING thread"""
        thread_ids.update(store.column(sql, UNKNOWN, BYSTANDER, person, community))
        for table in ("feedback", "reactions"):
            thread_ids.update(store.column(f"DELETE FROM {table} WHERE {theirs} RETURNING thread", person, community))
        store.run("INSERT OR REPLACE INTO people VALUES (?, ?, NULL, 1)", community, person)
        note_erasure(store, community, now)
        erase_forwards(store, person, now)
        for thread_id in thread_ids:
            follow_erasure(store, thread_id, now)
    return len(posts)


def erase_forwards(store: Store, person: str, now: float) -> None:
    """Erase what others have forwarded of a member, in the communities where that member has opted out."""
    for thread_id, community in forwards.erase(store, person).items():
        note_erasure(store, community, now)
        follow_erasure(store, thread_id, now)


def follow_erasure(store: Store, thread_id: int, now: float) -> None:
    summarise(store, thread_id, now)
    if outbox.has_acted(store, thread_id):
        wake(store, thread_id, now)


def expire(store: Store, before: float, now: float) -> int:
    """Erase some of the threads whose last message is older than `before`; call again until it returns 0."""
    with store.transaction():
        rows = store.rows("SELECT id, community FROM threads WHERE active < ? LIMIT ?", before, _BATCH)
        for thread_id, community in rows:
            _expire_thread(store, thread_id, now)
            note_erasure(store, community, now)
        if not rows:
            store.run(f"DELETE FROM people WHERE {_HAS_NO_MESSAGE}")
    return len(rows)


def _expire_thread(store: Store, thread_id: int, now: float) -> None:
    for table in ("posts", "reactions", "feedback", "actions", "citations"):
        store.run(f"DELETE FROM {table} WHERE thread = ?", thread_id)
    solved.index(store, thread_id, now)
    if not outbox.has_acted(store, thread_id):
        store.run("DELETE FROM threads WHERE id = ?", thread_id)
        return
    # The bot's pin and notes stay. A stub remembers that they are the bot's, so they never come back as labels.
    store.run("UPDATE outbox SET wanted = shown, sending = NULL WHERE thread = ?", thread_id)
    store.run(
        """UPDATE threads SET gone = ?, title = NULL, tags = '[]', asker = NULL, asked = NULL, active = NULL,
               answered = NULL, solution = NULL, guess = NULL, probability = NULL, due = NULL, judged = version,
               declared = NULL, predicted = NULL, state = NULL, signal = NULL, signalled = NULL, swept = NULL,
               unread = 0 WHERE id = ?""",
        NEVER_AGAIN, thread_id,
    )  # fmt: skip


def forget_community(store: Store, community: str) -> int:
    """Erase everything about a community but who has opted out. Returns the number of threads."""
    with store.transaction():
        threads = store.run("DELETE FROM threads WHERE community = ?", community)
        store.run("DELETE FROM people WHERE community = ? AND NOT opted_out", community)
        for table in ("models", "cursors"):
            store.run(f"DELETE FROM {table} WHERE community = ?", community)
    return threads
