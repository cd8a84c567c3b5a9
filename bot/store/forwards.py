"""Which parts of a stored message are forwarded, and who wrote them. Those parts go when their author opts out."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from ...engine.events import Forwarded, Posted
from . import people
from .database import Store


def screen(store: Store, event: Posted) -> Posted:
    """A message with the authors of its forwards as far as they are known, and without those that may not be kept."""

    def is_withheld(forward: Forwarded) -> bool:
        if store.row("SELECT 1 FROM posts WHERE id = ? AND withheld", forward.post):
            return True
        return forward.author is not None and people.has_opted_out(store, event.ref.community, forward.author)

    if not event.forwards:
        return event
    # No two messages on Discord or Slack share an id. An original that has been deleted is known by earlier forwards.
    sql = """SELECT author FROM posts WHERE id = ?1 AND author IS NOT NULL UNION ALL
             SELECT author FROM forwards WHERE original = ?1 AND author IS NOT NULL LIMIT 1"""
    named = [replace(its, author=store.value(sql, its.post) or its.author) for its in event.forwards]
    body, forwards = _cut(event.post.body, named, is_withheld)
    return replace(event, post=replace(event.post, body=body), forwards=forwards)


def save(store: Store, thread_id: int, post: str, forwards: Sequence[Forwarded]) -> None:
    store.run("DELETE FROM forwards WHERE thread = ? AND post = ?", thread_id, post)
    for its in forwards:
        sql = "INSERT INTO forwards VALUES (?, ?, ?, ?, ?, ?)"
        store.run(sql, thread_id, post, its.start, its.stop, its.post, its.author)


def name_author(store: Store, original: str, author: str) -> bool:
    """An original may be read after its forwards. Returns whether it was."""
    return store.run("UPDATE forwards SET author = ?1 WHERE original = ?2 AND author IS NOT ?1", author, original) > 0


def erase(store: Store, person: str) -> dict[int, str]:
    """Cut a member's words out of others' messages, wherever they have opted out. Returns each thread's community."""
    carriers = store.rows(
        """SELECT DISTINCT f.thread, f.post, t.community, p.body FROM forwards f CROSS JOIN threads t ON t.id = f.thread
           JOIN people ON people.community = t.community AND people.id = f.author AND opted_out
           JOIN posts p ON p.thread = f.thread AND p.id = f.post WHERE f.author = ? AND start < stop""",
        person,
    )
    for thread_id, post, _, body in carriers:
        sql = "SELECT start, stop, original, author FROM forwards WHERE thread = ? AND post = ? ORDER BY start"
        stored = [Forwarded(*row) for row in store.rows(sql, thread_id, post)]
        body, forwards = _cut(body, stored, lambda its: its.author == person)
        store.run("UPDATE posts SET body = ? WHERE thread = ? AND id = ?", body, thread_id, post)
        save(store, thread_id, post, forwards)
    return {row["thread"]: row["community"] for row in carriers}


def _cut(
    body: str, forwards: Sequence[Forwarded], goes: Callable[[Forwarded], bool]
) -> tuple[str, tuple[Forwarded, ...]]:
    """One that goes stays listed with no text, so that its author is still known when the message is read again."""
    moved, shift = [], 0
    for its in forwards:
        start, stop = its.start - shift, its.stop - shift
        if goes(its):
            body, shift, stop = body[:start] + body[stop:], shift + stop - start, start
        moved.append(replace(its, start=start, stop=stop))
    return body, tuple(moved)
