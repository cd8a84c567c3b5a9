"""Store events so that neither their order nor their repetition matters."""

import json
import logging
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from ...engine import limits
from ...engine.events import (
    Deleted,
    Described,
    Event,
    Feedback,
    PinsSeen,
    Posted,
    Reacted,
    Reopened,
    Skipped,
    Snapshot,
    ThreadRef,
)
from ...engine.policy.settings import ChannelSettings
from . import feedback, forwards, optouts, outbox, people, schedule, signals, sites
from .database import Store
from .erasure import erase_forwards, erase_post
from .schema import NEVER_AGAIN
from .summaries import summarise
from .threads import ensure_thread

# `live` events are always evaluated, `read` ones if they bring news, and `history` only where the bot has acted.
Source = Literal["live", "read", "history"]
SettingsLookup = Callable[[str, str], ChannelSettings]

# A tag that a read finds was set at some time since the last look. The background recheck comes round sooner than this.
_LATELY_SECONDS = 2 * 86_400.0
_log = logging.getLogger(__name__)


def ingest(
    store: Store,
    events: Iterable[Event],
    settings_of: SettingsLookup,
    now: float,
    source: Source,
    platforms: Mapping[str, str] | None = None,
) -> int:
    """Store events in one transaction, and return how many threads they changed. `platforms` is by community."""
    changed = 0
    with store.transaction(durable=False):
        for ref, group in groupby(events, lambda event: event.ref):
            intake = _Intake(store, ensure_thread(store, ref), ref, settings_of(ref.community, ref.channel), now)
            [(gone, described)] = store.rows("SELECT gone, described FROM threads WHERE id = ?", intake.thread_id)
            if gone == NEVER_AGAIN:
                continue
            news = sum(intake.take(event) for event in group) > 0
            if news:
                if platform := (platforms or {}).get(ref.community):
                    store.run(
                        "UPDATE threads SET platform = ifnull(platform, ?) WHERE id = ?", platform, intake.thread_id
                    )
                looked_lately = described is not None and now - described <= _LATELY_SECONDS
                seen = now if source == "live" or looked_lately else signals.LONG_AGO
                signals.update(store, intake.thread_id, intake.settings, seen, is_history=source == "history")
                summarise(store, intake.thread_id, now)
                if sites.link_thread(store, ref.community, intake.thread_id):
                    optouts.enforce(store, now)
            if source == "live" or (news and (source == "read" or outbox.has_acted(store, intake.thread_id))):
                schedule.wake(store, intake.thread_id, now)
            changed += news
    return changed


def mark_unread(store: Store, refs: Iterable[ThreadRef]) -> None:
    with store.transaction(durable=False):
        for ref in refs:
            schedule.mark_unread(store, ensure_thread(store, ref))


@dataclass
class _Intake:
    """Takes one thread's events. Each method returns whether anything changed."""

    store: Store
    thread_id: int
    ref: ThreadRef
    settings: ChannelSettings
    now: float
    _posts: int | None = None

    def take(self, event: Event, seen: float = -math.inf) -> bool:
        """`seen` is when the platform was known to still have what the event holds."""
        if isinstance(event, Snapshot):
            return self._snapshot(event)
        if isinstance(event, Deleted):
            return self._deleted(event.post)
        if isinstance(event, Feedback):
            return feedback.record(self.store, self.thread_id, event)
        if self.store.value("SELECT gone FROM threads WHERE id = ?", self.thread_id) is not None:
            return False
        match event:
            case Posted():
                return self._posted(forwards.screen(self.store, event), seen)
            case Skipped():
                if event.form:
                    sql = "UPDATE threads SET form_bot = ?, form_name = ? WHERE id = ?"
                    self.store.run(sql, event.form.id, event.form.name, self.thread_id)
                return self._skipped(event.post, event.at, event.question)
            case Described():
                return self._described(event)
            case Reacted():
                return feedback.react(self.store, self.thread_id, event, self.settings)
            case Reopened():
                return outbox.unblock(self.store, self.thread_id, self.now)
            case PinsSeen():
                return feedback.compare_pins(self.store, self.thread_id, event)
        raise TypeError(f"unknown event {type(event).__name__}")

    def _posted(self, event: Posted, seen: float) -> bool:
        post, store = event.post, self.store
        if event.from_form:
            self._unskip(post.id)
        if post.author is not None and forwards.name_author(store, post.id, post.author):
            erase_forwards(store, post.author, self.now)
        if post.author is not None and people.has_opted_out(store, self.ref.community, post.author):
            return self._skipped(post.id, event.at, event.question, event.comment_on, withheld=True)
        old = store.row("SELECT * FROM posts WHERE thread = ? AND id = ?", self.thread_id, post.id)
        if old is None:
            if event.comment_on is None and self._is_full():
                return False
            outbox.unblock(store, self.thread_id, self.now)
        elif old["deleted"] is not None:
            if old["deleted"] >= seen:
                return self._keep_position(post.id, event.at, event.question, event.comment_on)
        elif (event.revised, post.body) < (old["revised"], old["body"]) and not (
            event.revised == old["revised"] and seen > old["stored"]
        ):
            return False
        store.run(
            """INSERT INTO posts
                   (thread, id, stored, at, revised, comment_on, created, author, reply_to, score, url, body)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
               SET deleted = NULL, at = excluded.at, revised = excluded.revised, created = excluded.created,
                   author = excluded.author, reply_to = excluded.reply_to, score = ifnull(excluded.score, score),
                   url = ifnull(excluded.url, url), body = excluded.body""",
            self.thread_id, post.id, self.now, event.at, event.revised, event.comment_on,
            post.created and post.created.isoformat(), post.author, post.reply_to, post.score, post.url, post.body,
        )  # fmt: skip
        if old or event.forwards:
            forwards.save(store, self.thread_id, post.id, event.forwards)
        sql = "UPDATE threads SET question = ?1, markup = ?2 WHERE id = ?3 AND (question IS NOT ?1 OR markup IS NOT ?2)"
        became_question = event.question and store.run(sql, post.id, event.markup, self.thread_id) > 0
        if post.author is not None and event.name:
            people.name(store, self.ref.community, post.author, event.name)
        return old is None or old["body"] != post.body or became_question

    def _unskip(self, post: str) -> None:
        """A form's post was skipped for good while its bot was not listed."""
        sql = "DELETE FROM posts WHERE thread = ? AND id = ? AND deleted = ? AND NOT withheld"
        self.store.run(sql, self.thread_id, post, NEVER_AGAIN)
        self.store.run("UPDATE threads SET form_bot = NULL, form_name = NULL WHERE id = ?", self.thread_id)

    def _is_full(self) -> bool:
        if self._posts is None:
            self._posts = self.store.value(
                "SELECT count(*) FROM posts WHERE thread = ? AND comment_on IS NULL", self.thread_id
            )
        self._posts += 1
        if full := self._posts > limits.REPLIES + 1:
            _log.warning(
                "thread %s is past the limit of %d replies; later ones are not kept", self.ref.thread, limits.REPLIES
            )
        return full

    def _skipped(
        self, post: str, at: float, question: bool, comment_on: str | None = None, *, withheld: bool = False
    ) -> bool:
        erased = erase_post(self.store, self.thread_id, post, self.now, NEVER_AGAIN, withheld=withheld)
        return self._keep_position(post, at, question, comment_on) or erased

    def _keep_position(self, post: str, at: float, question: bool, comment_on: str | None) -> bool:
        """Note where a missing message stood."""
        if question:
            self.store.run("UPDATE threads SET question = ? WHERE id = ?", post, self.thread_id)
        sql = "UPDATE posts SET at = ?, comment_on = ? WHERE thread = ? AND id = ? AND at IS NULL"
        return self.store.run(sql, at, comment_on, self.thread_id, post) > 0

    def _described(self, event: Described) -> bool:
        old = self.store.rows("SELECT * FROM threads WHERE id = ?", self.thread_id)[0]
        erased = self.store.value(
            "SELECT deleted FROM posts WHERE thread = ? AND id = ?", self.thread_id, old["question"]
        )
        stale = old["described"] is not None and (event.at, event.title or "") < (old["described"], old["title"] or "")
        if stale or erased == NEVER_AGAIN:
            return False
        new = (event.title, json.dumps(event.tags), event.ref.channel)
        self.store.run(
            """UPDATE threads SET title = ?, tags = ?, channel = ?, described = ?, platform = ifnull(?, platform)
               WHERE id = ?""",
            *new, event.at, event.platform, self.thread_id,
        )  # fmt: skip
        return new != (old["title"], old["tags"], old["channel"])

    def _deleted(self, post: str | None) -> bool:
        if post is not None:
            if outbox.lose_note(self.store, self.thread_id, post) == "tips":
                return feedback.record(self.store, self.thread_id, Feedback(self.ref, "dismiss", None, None, self.now))
            return erase_post(self.store, self.thread_id, post, self.now, self.now)
        for its in self.store.column("SELECT id FROM posts WHERE thread = ?", self.thread_id):
            erase_post(self.store, self.thread_id, its, self.now, self.now)
        self.store.run("UPDATE threads SET gone = ?, form_bot = NULL WHERE id = ?", self.now, self.thread_id)
        return True

    def _snapshot(self, snapshot: Snapshot) -> bool:
        store, thread_id = self.store, self.thread_id
        changes = store.run("UPDATE threads SET gone = NULL WHERE id = ? AND gone < ?", thread_id, snapshot.at)
        changes += sum(self.take(event, snapshot.at) for event in snapshot.events)
        present = {e.post.id for e in snapshot.events if isinstance(e, Posted)}
        present |= {e.post for e in snapshot.events if isinstance(e, Skipped)}
        sql = "SELECT id FROM posts WHERE thread = ? AND (deleted IS NULL OR withheld) AND stored < ?"
        for post in set(store.column(sql, thread_id, snapshot.at)) - present:
            changes += erase_post(store, thread_id, post, self.now, self.now)
        if snapshot.all_reactions:
            changes += feedback.drop_missing_reactions(store, thread_id, snapshot, self.settings)
        return changes > 0
