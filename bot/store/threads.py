"""Read threads back from the store."""

import dataclasses
import json
import math
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

import msgspec

from ...engine.events import ThreadRef
from ...engine.feedback import FeedbackEntry, FeedbackState, fold_feedback
from ...engine.limits import LimitError
from ...engine.markup import heading
from ...engine.policy.assess import ThreadContext
from ...engine.policy.shown import State
from ...engine.threads import Markup, Post, Reaction, Thread
from .database import Store
from .schema import NEVER_AGAIN


def thread_id_of(store: Store, ref: ThreadRef) -> int | None:
    """The store's own id for a thread."""
    thread_id: int | None = store.value(
        "SELECT id FROM threads WHERE community = ? AND key = ?", ref.community, ref.thread
    )
    return thread_id


def ensure_thread(store: Store, ref: ThreadRef) -> int:
    thread_id = thread_id_of(store, ref)
    if thread_id is None:
        sql = "INSERT INTO threads (community, key, channel) VALUES (?, ?, ?) RETURNING id"
        thread_id = int(store.value(sql, ref.community, ref.thread, ref.channel))
    return thread_id


def ref_from(row: sqlite3.Row) -> ThreadRef:
    return ThreadRef(row["community"], row["channel"], row["key"])


def locate(store: Store, community: str, channel: str, post: str) -> ThreadRef | None:
    row = store.row(
        """SELECT community, channel, key FROM threads
           WHERE id IN (SELECT thread FROM posts WHERE id = ?1 UNION SELECT thread FROM outbox WHERE note = ?1)
             AND +community = ?2 AND +channel = ?3""",
        post, community, channel,
    )  # fmt: skip
    return None if row is None else ref_from(row)


def is_known(store: Store, ref: ThreadRef, reply: str | None) -> bool:
    """Whether the store has the thread, in that channel, and has heard of the reply."""
    sql = """SELECT 1 FROM threads t WHERE community = ?1 AND key = ?2 AND channel = ?3 AND question IS NOT NULL
             AND (?4 IS NULL OR EXISTS (SELECT 1 FROM posts WHERE thread = t.id AND id = ?4))"""
    return store.row(sql, ref.community, ref.thread, ref.channel, reply) is not None


def open_question(store: Store, ref: ThreadRef) -> sqlite3.Row | None:
    """The thread's id and its asker, if its question is there to read."""
    sql = "SELECT id, asker FROM threads WHERE community = ? AND key = ? AND channel = ? AND asked IS NOT NULL"
    return store.row(sql, ref.community, ref.thread, ref.channel)


def post_url(store: Store, thread_id: int, post: str) -> str | None:
    url: str | None = store.value("SELECT url FROM posts WHERE thread = ? AND id = ?", thread_id, post)
    return url


def message(store: Store, thread_id: int, post: str | None = None) -> sqlite3.Row | None:
    """The author, address and text of a message that is kept, by default the question, with its thread's markup."""
    sql = """SELECT p.author, p.url, p.body, t.markup, (SELECT name FROM people WHERE community = t.community
                    AND id = p.author) AS name
             FROM threads t JOIN posts p ON p.thread = t.id AND p.id = ifnull(?, t.question)
             WHERE t.id = ? AND p.deleted IS NULL"""
    return store.row(sql, post, thread_id)


def label(title: str | None, body: str, markup: Markup) -> str:
    """What to call a message in a list, even one that cannot be parsed."""
    try:
        return heading(title, body, markup)
    except LimitError:
        return heading(body, "", "text")


def web_address(url: str | None) -> str | None:
    """A thread file can hold any address, even a javascript: one."""
    return url if url and url.startswith(("https://", "http://")) else None


def stays_solved(store: Store, thread_id: int, shown: State) -> bool:
    """Whether the solution on show still stands, though it or its question was erased by an opt-out."""
    if shown.badge and not (shown.pin or shown.answer):  # Solved with no reply named, so only the question counts.
        sql = """SELECT 1 FROM threads t JOIN posts q ON q.thread = t.id AND q.id = t.question
                 WHERE t.id = ? AND q.withheld AND t.swept IS NOT ''"""
        return store.row(sql, thread_id) is not None
    kind, reply = (shown.answer.kind, shown.answer.reply) if shown.answer else ("solved", shown.pin)
    row = store.row(
        """SELECT t.asker, t.solution, t.swept, q.withheld FROM threads t
           JOIN posts q ON q.thread = t.id AND q.id = t.question AND (q.deleted IS NULL OR q.withheld)
           JOIN posts r ON r.thread = t.id AND r.id = ? AND (r.deleted IS NULL OR r.withheld)
           WHERE t.id = ? AND (q.withheld OR r.withheld)""",
        reply, thread_id,
    )  # fmt: skip
    if row is None or kind == "suggested" or reply in load_feedback(store, thread_id, row["asker"]).blocked:
        return False
    if row["swept"] == "" and shown.answer is None and row["solution"] is None:  # Its sweep was undone.
        return False
    # An asker's mark is erased with them. Any other that is missing has been undone.
    return bool(row["solution"] == reply or (row["solution"] is None and (row["withheld"] or kind != "marked")))


def takes_feedback(store: Store, thread_id: int, reply: str, *, or_withheld: bool) -> bool:
    sql = """SELECT 1 FROM posts p JOIN threads t ON t.id = p.thread WHERE t.id = ? AND p.id = ?
             AND p.id != t.question AND comment_on IS NULL AND (deleted IS NULL OR (withheld AND ?))"""
    return store.row(sql, thread_id, reply, or_withheld) is not None


def load_feedback(store: Store, thread_id: int, asker: str | None) -> FeedbackState:
    entries = store.rows("SELECT at, verb, person, reply, moderator, helper FROM feedback WHERE thread = ?", thread_id)
    signal = store.row("SELECT signal, signalled FROM threads WHERE id = ? AND signal IS NOT NULL", thread_id)
    if not (entries or signal):
        return FeedbackState()
    replies = store.rows(
        """SELECT p.id, p.deleted, p.withheld FROM posts p JOIN threads t ON t.id = p.thread
           WHERE p.thread = ?1 AND p.at IS NOT NULL AND p.comment_on IS NULL AND p.id IS NOT t.question
             AND p.id IN (SELECT reply FROM feedback WHERE thread = ?1)""",
        thread_id,
    )
    kept = {reply: deleted is None for reply, deleted, _ in replies}
    hidden = {reply for reply, deleted, _ in replies if deleted == NEVER_AGAIN}
    withheld = {reply for reply, _, is_withheld in replies if is_withheld}
    return fold_feedback(map(FeedbackEntry._make, entries), asker, kept, hidden, withheld, *(signal or ()))


def load_thread(store: Store, thread_id: int) -> ThreadContext | None:
    """A thread without its labels, or None if its question is unknown or deleted."""
    row = store.row("SELECT * FROM threads WHERE id = ? AND asked IS NOT NULL", thread_id)
    if row is None:
        return None
    rows = store.rows("SELECT * FROM posts WHERE thread = ? AND at IS NOT NULL ORDER BY at, length(id), id", thread_id)
    reactions: defaultdict[str, list[Reaction]] = defaultdict(list)
    for r in store.rows(
        "SELECT post, person, emoji FROM reactions WHERE thread = ? AND added AND NOT is_mark", thread_id
    ):
        if r["post"] == row["question"] and row["signal"] == "reaction":
            continue  # One of these is a label.
        reactions[r["post"]].append(Reaction(r["person"], r["emoji"]))
    comments: defaultdict[str, list[Post]] = defaultdict(list)
    for r in rows:
        if r["comment_on"] is not None and r["deleted"] is None:
            comments[r["comment_on"]].append(_post(r, [], []))
    rows = sorted((r for r in rows if r["comment_on"] is None), key=lambda r: r["id"] != row["question"])
    kept = [r for r in rows if r["deleted"] is None]
    question, *replies = (_post(r, reactions[r["id"]], comments[r["id"]]) for r in kept)
    thread = Thread(
        id=row["key"],
        community=row["community"],
        channel=row["channel"] or None,
        platform=row["platform"],
        markup=row["markup"],
        title=row["title"],
        tags=tuple(json.loads(row["tags"])),
        question=question,
        replies=tuple(replies),
    )
    feedback = load_feedback(store, thread_id, question.author)
    if feedback.declared and row["reopened"]:  # The word could not be shown before.
        feedback = dataclasses.replace(feedback, last_request=max(feedback.last_request, row["reopened"]))
    gaps = [r["at"] for r in rows if r["deleted"] is not None]
    swept_at = row["swept_at"] or math.inf
    return ThreadContext(thread, [r["at"] for r in kept], feedback, gaps, swept=row["swept"], swept_at=swept_at)


def runs_on(store: Store, thread_id: int, seconds: float) -> bool:
    """Whether the asker opened another thread in the channel at about the same time, as each message does on Slack."""
    sql = """SELECT 1 FROM threads t CROSS JOIN threads other INDEXED BY threads_asker
             WHERE t.id = ?1 AND other.id != t.id AND other.asker = t.asker AND other.community = t.community
               AND other.channel = t.channel AND other.asked BETWEEN t.asked - ?2 AND t.asked + ?2"""
    return store.row(sql, thread_id, seconds) is not None


def community_threads(store: Store, community: str) -> Iterator[ThreadContext]:
    """A community's threads, oldest first, each with the replies that humans accepted."""
    for thread_id in store.column("SELECT id FROM threads WHERE community = ? ORDER BY asked, id", community):
        if context := load_thread(store, thread_id):
            accepted = tuple(reply.id for reply in context.thread.replies if reply.id in context.feedback.accepted)
            solved = (not accepted and context.feedback.declared == "solved") or None
            thread = msgspec.structs.replace(context.thread, accepted=accepted, solved=solved)
            yield dataclasses.replace(context, thread=thread)


def communities(store: Store) -> list[str]:
    return store.column("SELECT DISTINCT community FROM threads ORDER BY community")


def _post(row: sqlite3.Row, reactions: list[Reaction], comments: list[Post]) -> Post:
    return Post(
        id=row["id"],
        body=row["body"],
        author=row["author"],
        created=row["created"] and datetime.fromisoformat(row["created"]),
        reply_to=row["reply_to"],
        score=row["score"],
        reactions=tuple(reactions),
        url=row["url"],
        comments=tuple(comments),
    )
