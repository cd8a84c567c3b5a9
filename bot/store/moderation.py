"""What moderators ask the store: how things stand, what is unanswered, and what is probably solved."""

import json
import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from ...engine.events import ThreadRef
from ...engine.policy.states import ThreadState
from .database import Store
from .threads import label, ref_from

_PROBABLY = 0.3
IN_SCOPE = "community = ? AND channel IN (SELECT value FROM json_each(?))"
_UNMARKED = f"{IN_SCOPE} AND solution IS NULL AND declared IS NOT 'nonquestion'"
_REVIEWABLE = f"{_UNMARKED} AND active > asked"


@dataclass(frozen=True)
class Scope:
    """A community's channels; None is all of them."""

    community: str
    channels: Collection[str] | None = None

    def listed(self, store: Store) -> list[str]:
        if self.channels is not None:
            return list(self.channels)
        return store.column("SELECT DISTINCT channel FROM threads WHERE community = ?", self.community)

    def values(self, store: Store) -> tuple[str, str]:
        """The community, and the channels as a JSON list."""
        return self.community, json.dumps(self.listed(store))


@dataclass(frozen=True)
class Totals:
    """Of the solved threads, `declared` are so by a person's word, and `marked` are those with a reply named."""

    states: Counter[ThreadState]
    marked: int
    declared: int
    suggested: int
    pending: int


class SkippedForms(NamedTuple):
    bot: str
    name: str
    posts: int


@dataclass(frozen=True)
class Entry:
    thread_id: int
    ref: ThreadRef
    heading: str
    url: str | None
    asked: float | None  # A thread file need not say.
    state: ThreadState


@dataclass(frozen=True)
class Candidate:
    question: Entry
    reply: str
    heading: str
    url: str | None
    probability: float


def totals(store: Store, scope: Scope) -> Totals:
    rows = store.rows(
        f"""SELECT state, count(*), count(solution), count(*) FILTER (WHERE declared = 'solved'),
                   count(*) FILTER (WHERE json_extract(o.shown, '$.kind') = 'suggested' AND declared IS NULL),
                   count(*) FILTER (WHERE unread OR judged < version OR EXISTS (
                       SELECT 1 FROM outbox WHERE thread = t.id AND +pending))
            FROM threads t LEFT JOIN outbox o ON o.thread = t.id AND o.slot = 'answer' AND o.wanted != 'null'
            WHERE {IN_SCOPE} AND asked IS NOT NULL GROUP BY state""",
        *scope.values(store),
    )
    return Totals(Counter({row[0]: row[1] for row in rows}), *(sum(row[n] for row in rows) for n in range(2, 6)))


def queue(store: Store, scope: Scope, limit: int) -> list[Entry]:
    """Up to `limit` unanswered threads, and as many waiting ones in which the asker spoke last."""
    waiting = _newest(store, scope, "state = 'waiting' AND asker_last", limit)[:limit]
    return [*unanswered(store, scope, limit), *(_entry(store, thread_id) for thread_id in waiting)]


def unanswered(store: Store, scope: Scope, limit: int, since: float = -math.inf) -> list[Entry]:
    """The newest unanswered threads, of those whose last message came after `since`."""
    newest = _newest(store, scope, "state = 'unanswered' AND active > ?", limit, since)
    return [_entry(store, thread_id) for thread_id in newest[:limit]]


def count_unanswered(store: Store, scope: Scope, since: float) -> int:
    sql = f"SELECT count(*) FROM threads WHERE {IN_SCOPE} AND state = 'unanswered' AND active > ?"
    return int(store.value(sql, *scope.values(store), since))


def skipped_forms(store: Store, scope: Scope) -> list[SkippedForms]:
    sql = f"""SELECT form_bot, max(form_name), count(*) FROM threads INDEXED BY threads_forms
              WHERE {IN_SCOPE} AND form_bot IS NOT NULL GROUP BY form_bot ORDER BY 3 DESC, 1"""
    return list(map(SkippedForms._make, store.rows(sql, *scope.values(store))))


def unscored(store: Store, scope: Scope) -> list[int]:
    """The unmarked threads with no prediction, newest first. Those without a reply come last: they have nothing to
    review, but one that is no question leaves the queue."""
    sql = f"""SELECT id FROM threads WHERE {_UNMARKED} AND asked IS NOT NULL AND probability IS NULL
              ORDER BY active = asked, active DESC, id"""
    return store.column(sql, *scope.values(store))


def count_to_review(store: Store, scope: Scope) -> int:
    sql = f"SELECT count(*) FROM threads WHERE {_REVIEWABLE} AND probability >= ?"
    return int(store.value(sql, *scope.values(store), _PROBABLY))


def to_review(store: Store, scope: Scope, limit: int) -> list[Candidate]:
    """Probably solved threads without a human's feedback, least certain first: those teach the model most."""
    rows = store.rows(
        f"""SELECT t.id, t.markup, t.guess, t.probability, p.body, p.url
            FROM threads t JOIN posts p ON p.thread = t.id AND p.id = t.guess AND p.deleted IS NULL
            WHERE {_REVIEWABLE} AND t.probability >= ? ORDER BY abs(t.probability - 0.5), t.id LIMIT ?""",
        *scope.values(store), _PROBABLY, limit,
    )  # fmt: skip
    return [
        Candidate(_entry(store, r["id"]), r["guess"], label(None, r["body"], r["markup"]), r["url"], r["probability"])
        for r in rows
    ]


def _newest(store: Store, scope: Scope, condition: str, limit: int, *values: float) -> list[int]:
    """Up to `limit` unlabelled threads from each channel, most recently active first."""
    sql = f"""SELECT active, id FROM threads WHERE community = ? AND channel = ? AND asked IS NOT NULL
              AND solution IS NULL AND {condition} ORDER BY active DESC LIMIT ?"""
    rows = [
        tuple(row)
        for channel in scope.listed(store)
        for row in store.rows(sql, scope.community, channel, *values, limit)
    ]
    return [thread_id for _, thread_id in sorted(rows, reverse=True)]


def _entry(store: Store, thread_id: int) -> Entry:
    sql = """SELECT t.*, p.body, p.url, p.created FROM threads t JOIN posts p ON p.thread = t.id AND p.id = t.question
             WHERE t.id = ?"""
    row = store.rows(sql, thread_id)[0]
    return Entry(
        thread_id,
        ref_from(row),
        label(row["title"], row["body"], row["markup"]),
        row["url"],
        row["asked"] if row["created"] else None,
        row["state"],
    )
