"""Fetch whole topics, and look at recent ones again: no feed tells of edits, tags, reactions or accepts."""

import asyncio
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from ...engine import limits
from ...engine.events import Deleted, Described, Event, PinsSeen, Posted, Reopened, Snapshot, ThreadRef
from ...engine.threads import Post
from ..contract import FatalError, Host, NeedsAdmin, NotFound, NotPossible, TransientError
from ..own_tag import OwnTag
from .categories import Categories
from .client import Client, Forbidden, Query
from .command_syntax import parse_command
from .own_actions import OwnAccept, OwnActions
from .reactions import Reactions
from .settings import DiscourseSettings
from .translate import ForumPost, PostStream, Reaction, Topic, topic_events

_CHUNK = 20
_REFETCHED = 80
_KEPT_SECONDS = 3600.0
_TOPICS_TRACKED = 300
_RECENT_SECONDS = 3 * 86_400.0
_RECHECKS_A_POLL = 3
_LONGEST_POST = limits.MESSAGE_CHARACTERS // 2  # Leaves room for mentions to grow into ids.


class Unseen(NotFound):
    """The forum does not say whether the topic is deleted or hidden from the bot."""


class _Chunk(msgspec.Struct):
    post_stream: PostStream


@dataclass
class Fetcher:
    """The API gives twenty posts a request, so the tails of long topics are kept between fetches."""

    client: Client
    categories: Categories
    _tails: dict[int, dict[int, ForumPost]] = field(default_factory=dict)  # At both levels, the oldest comes first.
    _expires: float = 0.0

    async def head(self, topic: int | str) -> Topic:
        """Any topic that the bot can see, with its first posts."""
        try:
            return await self.client.get(f"/t/{topic}.json", Topic, {"include_raw": "true"})
        except (Forbidden, NotFound):
            self._tails.pop(int(topic), None)
            raise Unseen("the topic is deleted, or hidden from the bot") from None

    async def posts(self, topic: int, ids: Sequence[int]) -> list[ForumPost]:
        found: list[ForumPost] = []
        for start in range(0, len(ids), _CHUNK):
            query: Query = {"post_ids[]": ids[start : start + _CHUNK], "include_raw": "true"}
            found += (await self.client.get(f"/t/{topic}/posts.json", _Chunk, query)).post_stream.posts
        return found

    async def thread(self, topic: int | str) -> Topic:
        """`NotFound` unless it is a listed topic in a watched category, and its question is on show."""
        head = await self.head(topic)
        asked = any(post.post_number == 1 and post.is_shown for post in head.post_stream.posts)
        is_listed = head.is_public and head.visible and asked
        if not (is_listed and await self.categories.holds_question(str(head.category_id), str(head.id))):
            self._tails.pop(head.id, None)
            raise NotFound("the topic is no longer a question in a watched category")
        return await self.whole(head)

    async def whole(self, head: Topic) -> Topic:
        """Past a hundred posts, only the new ones and the eighty that were read longest ago are fetched again."""
        first, missing = head.post_stream, head.missing
        is_cut = first.stream is None and head.highest_post_number > max(p.post_number for p in first.posts)
        if is_cut or len(missing) > limits.REPLIES:
            raise NotPossible(f"topic {head.id} is past the limit of {limits.REPLIES:,} replies, and is not read")
        if time.monotonic() > self._expires:  # An old topic is seldom read, so each fetch must find every change.
            self._tails, self._expires = {}, time.monotonic() + _KEPT_SECONDS
        kept, listed = self._tails.pop(head.id, {}), set(missing)
        tail = {key: post for key, post in kept.items() if key in listed}
        due = [key for key in missing if key not in tail] + list(tail)[:_REFETCHED]
        if len(missing) > _REFETCHED:
            while self._tails and sum(map(len, self._tails.values())) + len(tail) > limits.REPLIES:
                del self._tails[next(iter(self._tails))]
            self._tails[head.id] = tail
        for start in range(0, len(due), _CHUNK):
            chunk = due[start : start + _CHUNK]
            fetched = await self.posts(head.id, chunk)
            for key in chunk:
                tail.pop(key, None)
            # A kept post's own flag would go stale; the topic says which posts are accepted.
            tail |= {post.id: msgspec.structs.replace(post, accepted_answer=None) for post in fetched}
        return msgspec.structs.replace(head, post_stream=PostStream([*first.posts, *tail.values()], first.stream))

    def invalidate(self, topic: int, post: int) -> None:
        """Have a post that has changed fetched again. A fetch in progress keeps its own copy."""
        if post in self._tails.get(topic, ()):
            self._tails[topic] = {key: kept for key, kept in self._tails[topic].items() if key != post}


class TopicState(NamedTuple):
    topic: Topic
    snapshot: Snapshot
    own: OwnAccept
    reactions: list[tuple[int, Reaction]]
    has_own_tag: bool

    @property
    def content(self) -> int:
        """Changes whenever anything but the accepts does."""
        events = (event for event in self.snapshot.events if not isinstance(event, PinsSeen))
        return hash((self.topic.is_open, *self.reactions, *map(_essence, events)))

    @property
    def active(self) -> float:
        """The bot's tag counts as an edit of the question, and a sweep must not make old topics look recent."""
        posts = self.topic.post_stream.posts
        edits = (post.revised for post in posts if post.post_number > 1 or not self.has_own_tag)
        return max([*(post.created_at.timestamp() for post in posts), *edits])


@dataclass
class _Seen:
    """A thread as the bot last read it. `content` is None if it was gone, and `accepted` if it must be read again."""

    ref: ThreadRef
    active: float
    checked: float
    content: int | None = None
    accepted: frozenset[str] | None = None
    newest: int = 0

    def urgency(self, now: float) -> float:
        """A topic that was active this hour is looked at about eight times as often as one from three days ago."""
        return (now - self.checked) / math.sqrt(max(now - self.active, 3600))


@dataclass
class TopicWatcher:
    settings: DiscourseSettings
    host: Host
    client: Client
    fetcher: Fetcher
    own_actions: OwnActions
    own_tag: OwnTag
    reactions: Reactions
    _seen: dict[str, _Seen] = field(default_factory=dict)

    async def read(self, ref: ThreadRef) -> Snapshot:
        now = time.time()
        try:
            state = await self._fetch(ref)
        except NotFound:
            self._track(_Seen(ref, now, now))  # It may be recovered, or moved back.
            raise
        if _is_reversed(state.own, state.topic):
            async with self.own_actions.accepting:  # From now on, an accept of the same post is a person's.
                if _is_reversed(await self.own_actions.accept(ref.thread), await self.fetcher.thread(ref.thread)):
                    await self.own_actions.set_accept(ref.thread, OwnAccept())
        if state.topic.is_open and await self.own_actions.has_flag(f"closed {ref.thread}"):
            await self.host.submit(Reopened(state.snapshot.ref))
            await self.own_actions.set_flag(f"closed {ref.thread}", on=False)
        snapshot, topic = state.snapshot, state.topic
        reactions = await self.reactions.events(snapshot.ref, topic)
        accepted, newest = frozenset(topic.accepts), max(post.id for post in topic.post_stream.posts)
        self._track(_Seen(snapshot.ref, state.active, now, state.content, accepted, newest))
        return Snapshot(snapshot.ref, snapshot.at, (*snapshot.events, *reactions), all_reactions=True)

    async def unchanged(self, ref: ThreadRef) -> Topic:
        """The thread, for the bot to act in. If it is not as the bot last read it, the bot must evaluate it again."""
        try:
            state = await self._fetch(ref)
        except NotFound:
            await self.host.refresh(ref)
            raise
        if seen := self._seen.get(ref.thread):
            moved = (state.topic.accepts.keys() ^ (seen.accepted or set())) - {state.own.post}
            if state.content != seen.content or moved:
                await self.host.refresh(ref)
                raise TransientError(f"topic {ref.thread} has changed, and is read again first")
        return state.topic

    def accept_moved(self, ref: ThreadRef) -> None:
        """Otherwise a person could reverse the bot's accept before the next look, and leave no difference."""
        if seen := self._seen.get(ref.thread):
            seen.accepted = None

    def has_read(self, post: ForumPost) -> bool:
        seen = self._seen.get(str(post.topic_id))
        return seen is not None and post.id <= seen.newest

    def ref_of(self, topic: int) -> ThreadRef | None:
        seen = self._seen.get(str(topic))
        return seen.ref if seen else None

    async def recheck(self) -> None:
        """Look at the few recent threads that have waited longest, and have the bot read those that changed."""
        now = time.time()
        rested = now - 3 * self.settings.poll_seconds
        due = [seen for seen in self._seen.values() if seen.active > now - _RECENT_SECONDS and seen.checked < rested]
        for seen in sorted(due, key=lambda seen: -seen.urgency(now))[:_RECHECKS_A_POLL]:
            seen.checked = now
            if await self._differs(seen):
                await self.host.refresh(seen.ref)

    async def _differs(self, seen: _Seen) -> bool:
        try:
            state = await self._fetch(seen.ref)
        except NotFound:
            return seen.content is not None
        except FatalError:
            raise
        except (NeedsAdmin, NotPossible):
            return False
        return (state.content, frozenset(state.topic.accepts)) != (seen.content, seen.accepted)

    async def _fetch(self, ref: ThreadRef) -> TopicState:
        if not (ref.thread.isdecimal() and ref.channel.isdecimal()):
            raise NotPossible("the thread is not one of the forum's topics")
        # The bot's own record comes first: a note that is posted meanwhile must not look deleted.
        at, notes, own = (
            time.time(),
            await self.own_actions.notes(ref.thread),
            await self.own_actions.accept(ref.thread),
        )
        try:
            topic, own_tags = await self.own_tag.fetch(
                ref, lambda: self.fetcher.thread(ref.thread), lambda its: its.tag_names
            )
        except Unseen:  # `NotFound` erases the thread, which is wrong if the bot is locked out of its whole category.
            await self.fetcher.categories.get(ref.channel, age=0)
            raise
        peoples = msgspec.structs.replace(topic, tags=tuple(tag for tag in topic.tag_names if tag not in own_tags))
        events = await asyncio.to_thread(
            lambda: (*self._events(peoples, own, at), *self._absences(topic, notes.values()))
        )
        snapshot = Snapshot(topic.ref(ref.community), at, events)
        return TopicState(topic, snapshot, own, self.reactions.in_topic(topic), bool(own_tags))

    def _events(self, topic: Topic, own: OwnAccept, at: float) -> Iterator[Event]:
        name, site, bots = self.settings.name, self.settings.site, self.settings.bot_names
        for event in topic_events(topic, name, at, site=site, bots=bots, leave_out=self._is_no_conversation):
            if not isinstance(event, PinsSeen):
                yield event
            elif own.abandoned:
                yield PinsSeen(event.ref, event.pinned - {own.post}, at)
            elif event.pinned or own.post is None or own.post in topic.shown:
                yield event  # Otherwise the bot's accept went with its post, which is nobody's verdict on it.

    def _absences(self, topic: Topic, notes: Iterable[str]) -> Iterator[Event]:
        """The public notes that are gone, and where hidden posts stood: the asker may have thanked one of those."""
        ref, shown = topic.ref(self.settings.name), topic.shown
        yield from (Deleted(ref, note) for note in notes if note.isdecimal() and note not in shown)
        for post in topic.post_stream.posts:
            if post.was_shown and post.user_id != self.client.me.id:
                yield Deleted(ref, str(post.id))
                yield Posted(ref, Post(str(post.id), ""), "html", post.created_at.timestamp())

    def _is_no_conversation(self, post: ForumPost) -> bool:
        if post.user_id == self.client.me.id or len(post.cooked) > _LONGEST_POST:
            return True
        said = (post.markdown, self.client.me.username, self.settings.site)
        command = parse_command(*said, overrides=self.settings.text) if post.post_number > 1 else None
        return command is not None and command.is_whole_post

    def _track(self, seen: _Seen) -> None:
        self._seen[seen.ref.thread] = seen
        if len(self._seen) > _TOPICS_TRACKED:
            del self._seen[min(self._seen, key=lambda topic: self._seen[topic].active)]


def _is_reversed(own: OwnAccept, topic: Topic) -> bool:
    is_missing = own.post is not None and own.post not in topic.accepts
    return is_missing and (own.abandoned or own.post in topic.shown or bool(topic.accepts))


def _essence(event: Event) -> object:
    match event:
        case Posted():
            return event.post.id, event.post.author, event.post.body
        case Described():
            return event.ref, event.title, frozenset(event.tags)
    return event
