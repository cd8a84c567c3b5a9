"""What the store already holds of a thread that is being imported."""

import sqlite3

from ...engine.events import ThreadRef
from .database import Store

_CACHE_KIB = 32_000


def enlarge_cache(store: Store) -> None:
    store.run(f"PRAGMA cache_size = -{_CACHE_KIB}")


def data_version(store: Store) -> int:
    """A number that changes whenever another connection writes."""
    return int(store.value("PRAGMA data_version"))


def stored_thread(store: Store, ref: ThreadRef) -> sqlite3.Row | None:
    """The thread, with the time, author and text of its question where that is stored."""
    sql = """SELECT t.id, t.gone, t.title, t.tags, t.declared, t.question, p.at, p.author, p.body FROM threads t
             LEFT JOIN posts p ON p.thread = t.id AND p.id = t.question WHERE t.community = ? AND t.key = ?"""
    return store.row(sql, ref.community, ref.thread)


def posts_and_notes(store: Store, thread_id: int) -> tuple[dict[str, sqlite3.Row], list[str]]:
    posts = store.rows("SELECT id, deleted, revised, url FROM posts WHERE thread = ?", thread_id)
    return {post["id"]: post for post in posts}, store.column("SELECT note FROM outbox WHERE thread = ?", thread_id)
