"""Merge exported threads into the store, beside what it holds and while the bot may be running."""

import hashlib
import json
import sqlite3
import time
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC

from msgspec.structs import replace

from ..adapters.exports.session import ImportedThread, ImportSession
from ..engine import limits
from ..engine.events import Described, Event, Feedback, Posted, Reacted, Skipped, ThreadRef
from ..models.errors import AnswerpinError
from .config import Config
from .store import imports, outbox, people, signals
from .store.database import Store
from .store.ingest import ingest

_BATCH_EVENTS = 4000
_BATCH_CHARACTERS = 4_000_000
_HOLD_SECONDS = 0.25
# A writer that waits for the lock tries again every tenth of a second, so only a longer pause is sure to let it in.
_PAUSE_SECONDS = 0.12
_PAUSE_ALONE_SECONDS = 0.015
_LARGEST_SCORE = 2**63 - 1
_DAY = 86_400


@dataclass
class Tally:
    """What was read for one community. `changed` counts the threads that were new or gained something."""

    threads: int = 0
    replies: int = 0
    comments: int = 0
    accepted: int = 0
    changed: int = 0


@dataclass
class Importer:
    store: Store
    config: Config
    session: ImportSession
    tallies: defaultdict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    renamed: int = 0

    def run(self, threads: Iterable[ImportedThread]) -> None:
        """Files are read outside the short transactions that store them. Each thread is stored whole or not at all."""
        store, free_at = self.store, 0.0
        imports.enlarge_cache(store)
        version = imports.data_version(store)
        for batch in _batches(threads):
            while batch:
                time.sleep(max(0.0, free_at - time.monotonic()))
                with store.transaction():
                    until = time.monotonic() + _HOLD_SECONDS
                    while batch and time.monotonic() < until:
                        self._merge(batch.popleft(), time.time())
                alone = version == imports.data_version(store)
                free_at = time.monotonic() + (_PAUSE_ALONE_SECONDS if alone else _PAUSE_SECONDS)
        for community in self.tallies:
            signals.recount(store, community, self.config.channel_settings, time.time(), only_new=True)

    def _merge(self, imported: ImportedThread, now: float) -> None:
        events, ref = imported.events, imported.events[0].ref
        question = next((event for event in events if isinstance(event, Posted) and event.question), None)
        title = next((event.title for event in events if isinstance(event, Described)), None)
        thread = imports.stored_thread(self.store, ref)
        if question and thread and _is_another_thread(thread, question, title):
            ref = self._distinct_ref(imported, question, title)
            events, thread = [replace(event, ref=ref) for event in events], imports.stored_thread(self.store, ref)
        posts = [event for event in events if isinstance(event, Posted)]
        days = self.config.privacy.retention_days
        if thread and thread["gone"] is not None:
            self.session.skip("threads that were deleted or erased here")
        elif sum(not post.question and post.comment_on is None for post in posts) > limits.REPLIES:
            self.session.fault(f"thread {ref.thread} is past the limit of {limits.REPLIES:,} replies")
        elif any(abs(event.post.score or 0) > _LARGEST_SCORE for event in posts):
            self.session.fault(f"thread {ref.thread} has a score too large to store")
        elif not question and not (thread and thread["question"]):
            self.session.skip("bots' messages", sum(isinstance(event, Skipped) for event in events))
            self.session.skip("replies whose question is missing, deleted or a bot's", len(posts))
        elif days and posts and any(p.post.created for p in posts) and max(p.at for p in posts) < now - days * _DAY:
            self.session.skip("threads older than privacy.retention_days")
        else:
            tally = self.tallies[ref.community]
            news = list(self._new_events(events, thread, tally))
            tally.changed += ingest(
                self.store, news, self.config.channel_settings, now, "history", self.config.platforms
            )

    def _new_events(self, events: list[Event], thread: sqlite3.Row | None, tally: Tally) -> Iterator[Event]:
        """Count the events, and leave out texts that the store has: its own are as new, and closer to the source."""
        store, skip, community = self.store, self.session.skip, events[0].ref.community
        stored, notes = imports.posts_and_notes(store, thread["id"]) if thread else ({}, [])
        settings = self.config.communities.get(community)
        for event in events:
            if isinstance(event, Posted):
                old = stored.get(event.post.id)
                if event.post.author and people.has_opted_out(store, community, event.post.author):
                    skip("messages of members who opted out")
                elif old and old["deleted"] is not None:
                    skip("messages that were deleted or erased here")
                else:
                    tally.threads += event.question
                    tally.comments += event.comment_on is not None
                    tally.replies += not event.question and event.comment_on is None
                    if old and event.revised <= old["revised"] and (old["url"] or not event.post.url):
                        continue
                    event = _in_utc(event)
            elif isinstance(event, Skipped):
                skip("bots' messages")
                if event.post in notes:
                    continue
            elif isinstance(event, Reacted) and settings:
                event = replace(event, by=settings.actor(event.by.id))
            elif isinstance(event, Described) and thread and settings and (badge := settings.badge):
                event = self._without_own_tag(event, thread, badge.name)
            elif isinstance(event, Feedback):
                tally.accepted += event.reply is not None
                if event.verb == "solved" and thread and thread["declared"]:  # An export's word for a tag, perhaps.
                    continue
            yield event

    def _without_own_tag(self, event: Described, thread: sqlite3.Row, name: str) -> Described:
        """An export does not say who set a tag. The store holds only people's, and knows where the bot set its own."""
        if not outbox.shown(self.store, thread["id"]).badge:
            return event
        peoples = json.loads(thread["tags"])
        return replace(
            event, tags=tuple(tag for tag in event.tags if tag in peoples or tag.casefold() != name.casefold())
        )

    def _distinct_ref(self, imported: ImportedThread, question: Posted, title: str | None) -> ThreadRef:
        """Another thread has this one's id: give it an id that it will get again in the next import."""
        ref, post = question.ref, question.post
        if imported.guessed:
            raise AnswerpinError(
                f"the community {ref.community!r}, named after the file or folder, already has another thread "
                f"{ref.thread}: if this export is from another site, give it its own name with --community"
            )
        self.renamed += 1
        digest = hashlib.sha256(repr((post.id, post.author, post.time or (title, post.body))).encode()).hexdigest()[:12]
        return replace(ref, thread=f"{ref.thread}~{digest}")


def _in_utc(event: Posted) -> Posted:
    """An exporter writes times in its own machine's zone, which says nothing about the members."""
    if event.post.created and event.post.created.utcoffset():
        with suppress(OverflowError):
            return replace(event, post=replace(event.post, created=event.post.created.astimezone(UTC)))
    return event


def _is_another_thread(old: sqlite3.Row, question: Posted, title: str | None) -> bool:
    """Whether the store knows another question by this thread's id. A question's text may change; its time does not."""
    if old["question"] is None:
        return False
    post = question.post
    moved = post.created is not None and old["at"] is not None and abs(old["at"] - question.at) > 1
    if old["question"] != post.id or moved:
        return True
    if old["body"] is None:  # It was erased, and must not come back under another id.
        return False
    same_text = old["body"] == post.body or (title is not None and old["title"] == title)
    if post.created is not None:
        return not (same_text or (post.author is not None and old["author"] == post.author))
    return not (same_text and old["author"] == post.author)


def _batches(threads: Iterable[ImportedThread]) -> Iterator[deque[ImportedThread]]:
    batch, events, characters = deque[ImportedThread](), 0, 0
    for imported in threads:
        batch.append(imported)
        events += len(imported.events)
        characters += sum(len(event.post.body) for event in imported.events if isinstance(event, Posted))
        if events >= _BATCH_EVENTS or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, events, characters = deque(), 0, 0
    yield batch
