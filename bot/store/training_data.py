"""Read what a retraining learns from, all as of one moment and without making the running bot wait."""

import dataclasses
import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass

import msgspec
import numpy as np
from numpy.typing import NDArray

from ...engine.policy.assess import ThreadContext
from .action_log import predictions
from .database import Store
from .threads import load_thread

Digests = NDArray[np.uint64]

_MOST_THREADS = 2000  # Of those that someone with authority has spoken on, and as many of the rest.

# Each of these rows stays until it is erased: an undo or a removed reaction only adds or changes one.
_TRACES = """
    WITH ours AS (SELECT id, key FROM threads WHERE community = ? AND asked IS NOT NULL)
    SELECT key, 'post', p.id FROM ours JOIN posts p ON p.thread = ours.id AND p.deleted IS NULL
    UNION ALL SELECT key, 'word', person FROM ours JOIN feedback ON thread = ours.id
    UNION ALL SELECT key, 'reaction', json_array(post, person) FROM ours JOIN reactions ON thread = ours.id"""


@dataclass(frozen=True)
class History:
    """The newest threads that have replies, oldest first. `claimed` has the replies that the bot named in each.

    A trace stands for one message, or for one person's say in a thread. `traces` are each thread's, and `present`
    those of the whole community: a model that learned from a trace which is no longer present holds something erased.
    """

    contexts: list[ThreadContext]
    claimed: dict[str, set[str]]
    traces: dict[str, list[int]]
    present: Digests
    from_discord: bool


def digest(*parts: str) -> int:
    return int.from_bytes(hashlib.blake2b("\0".join(parts).encode(), digest_size=8).digest())


def digests(values: Iterable[int]) -> Digests:
    return np.unique(np.fromiter(values, np.uint64))


def read_history(store: Store, community: str) -> History:
    store.run("BEGIN")
    with store.connection:
        loaded = {n: context for n in _newest(store, community) if (context := load_thread(store, n))}
        contexts = [_before_the_outcome(store, n, context) for n, context in loaded.items()]
        traces: dict[str, list[int]] = {context.thread.id: [] for context in contexts}

        def note(key: str, *rest: str) -> int:
            traces.get(key, []).append(trace := digest(key, *rest))
            return trace

        present = digests(note(*row) for row in store.connection.execute(_TRACES, [community]))
        claimed = {
            loaded[n].thread.id: pins | suggestions
            for n, (pins, suggestions) in predictions(store, community).items()
            if n in loaded and loaded[n].swept is None  # Nobody is there to see a sweep.
        }
        discord = store.row("SELECT 1 FROM threads WHERE community = ? AND lower(platform) = 'discord'", community)
    return History(contexts, claimed, traces, present, discord is not None)


def _newest(store: Store, community: str) -> list[int]:
    """Votes earn a thread no place, or one member could push the marked threads out."""
    return store.column(
        """SELECT id FROM (
               SELECT id, asked, row_number() OVER (
                   PARTITION BY declared IS NOT NULL OR EXISTS (
                       SELECT 1 FROM feedback WHERE thread = t.id AND verb IN ('reject', 'unpin')
                         AND (moderator OR helper OR person IN ('', t.asker)))
                   ORDER BY asked DESC, id DESC) AS age
               FROM threads t WHERE community = ? AND asked IS NOT NULL AND EXISTS (
                   SELECT 1 FROM posts WHERE thread = t.id AND id != t.question AND deleted IS NULL))
           WHERE age <= ? ORDER BY asked, id""",
        community, _MOST_THREADS,
    )  # fmt: skip


def _before_the_outcome(store: Store, thread_id: int, context: ThreadContext) -> ThreadContext:
    """Drop the reactions made once a mark or the bot had singled a reply out: they only echo it."""
    if not any(reply.reactions for reply in context.thread.replies):
        return context
    shown = store.value("SELECT min(at) FROM actions WHERE thread = ? AND slot != 'tips'", thread_id)
    outcome = min([math.inf if shown is None else shown, *(entry.at for entry in context.feedback.accepted.values())])
    # An imported reaction bears its message's time, which says nothing of when it was made.
    sql = """SELECT post, person, emoji FROM reactions r JOIN posts p ON p.thread = r.thread AND p.id = r.post
             WHERE r.thread = ? AND r.at > max(?, p.at)"""
    late = set(map(tuple, store.rows(sql, thread_id, outcome)))
    replies = tuple(
        msgspec.structs.replace(
            reply, reactions=tuple(r for r in reply.reactions if (reply.id, r.author, r.emoji) not in late)
        )
        for reply in context.thread.replies
    )
    return dataclasses.replace(context, thread=msgspec.structs.replace(context.thread, replies=replies))
