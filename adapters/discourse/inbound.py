"""Follow the forum's list of latest posts, which covers every category in one request."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import msgspec

from ...engine.events import ThreadRef
from ..contract import FatalError, Host, NeedsAdmin, PlatformError
from .categories import Categories
from .client import Client, Limited
from .command_syntax import TypedCommand, parse_command
from .history import Fetcher, TopicWatcher
from .interactions import Interactions
from .notes import Notes
from .reactions import meaningful
from .settings import DiscourseSettings
from .translate import ForumPost

_PAGE = 50
_ATTEMPTS = 8


class _Latest(msgspec.Struct):
    latest_posts: list[ForumPost]


class _Position(msgspec.Struct):
    """Posts up to `cursor` have been seen. Commands up to `floor`, and those in `handled`, are never carried out.

    The floor trails the cursor, because a post can appear after one with a higher id, or be corrected into a command.
    """

    cursor: int
    floor: int
    handled: list[int] = msgspec.field(default_factory=list, name="obeyed")
    explained: list[int] = []  # Posts that were not understood, and can still be corrected.


@dataclass
class Feed:
    settings: DiscourseSettings
    host: Host
    client: Client
    categories: Categories
    fetcher: Fetcher
    watcher: TopicWatcher
    interactions: Interactions
    notes: Notes
    _position: _Position | None = None
    _front: dict[int, ForumPost] = field(default_factory=dict)
    _failures: int = 0

    async def poll(self) -> None:
        front = await self._page(None)
        position = self._position = self._position or await self._load(front)
        oldest = front[0].id if front else 0
        # More has been posted than one page holds. Going forwards keeps commands in order, and each step is saved.
        while position.cursor + 1 < oldest:
            last = position.cursor + _PAGE - 1
            await self._take([post for post in await self._page(last + 1) if post.id <= last], position)
            await self._advance(position, min(last, oldest - 1), min(last, oldest - 1))
        await self._take(front, position)
        await self._compare(front)
        await self._advance(position, front[-1].id if front else 0, oldest - 1)

    async def _page(self, before: int | None) -> list[ForumPost]:
        found = await self.client.get("/posts.json", _Latest, {"before": before} if before else None)
        return sorted({post.id: post for post in found.latest_posts}.values(), key=lambda post: post.id)

    async def _load(self, front: Sequence[ForumPost]) -> _Position:
        """What was posted before the first start is history, and no command."""
        if saved := await self.host.get_state("posts"):
            return msgspec.json.decode(saved, type=_Position)
        newest = front[-1].id if front else 0
        await self._save(position := _Position(newest, newest))
        return position

    async def _take(self, posts: Sequence[ForumPost], position: _Position) -> None:
        watched = [post for post in posts if str(post.category_id) in self.settings.channels]
        await self._refresh([post for post in watched if post.id > position.cursor and not self.watcher.has_read(post)])
        for post in watched:
            is_open = post.id > position.floor and post.id not in position.handled and post.post_number > 1
            if post.id > position.cursor and post.user_id == self.client.me.id:
                await self.notes.delete_if_approved_late(post)
            if not (is_open and self.interactions.may_ask(post)):
                continue
            command = parse_command(
                post.markdown, self.client.me.username, self.settings.site, overrides=self.settings.text
            )
            done = position.explained if command and command.verb == "unclear" else position.handled
            if command and command.verb != "thanks" and post.id not in done:
                await self._handle(command, post)
                done.append(post.id)
                await self._save(position)

    async def _handle(self, command: TypedCommand, post: ForumPost) -> None:
        """A command whose topic keeps failing must not hold up the whole forum."""
        try:
            await self.interactions.handle_in_topic(command, post)
        except (FatalError, Limited):
            raise
        except PlatformError as error:
            self._failures += 1
            if self._failures < _ATTEMPTS:
                raise
            self.host.problem(f"the command in post {post.id} was dropped: {error}")
        self._failures = 0

    async def _compare(self, posts: Sequence[ForumPost]) -> None:
        """Notice what was edited, tagged, moved, accepted or removed among the posts that two polls both cover."""
        before, now = self._front, {post.id: post for post in posts}
        if before:
            low, high = max(min(before), min(now)) if len(now) >= _PAGE else 0, max(before)
            shared = [key for key in before.keys() | now.keys() if low <= key <= high]
            changed = [key for key in shared if self._stamp(before.get(key)) != self._stamp(now.get(key))]
            versions = [page[key] for key in changed for page in (before, now) if key in page]
            for post in versions:
                self.fetcher.invalidate(post.topic_id, post.id)
            await self._refresh(versions)
        self._front = now

    def _stamp(self, post: ForumPost | None) -> object:
        """A change of tags shows only as an edit of the question."""
        if post is None:
            return None
        channel = self.settings.channels.get(str(post.category_id))
        reactions, edited = channel and meaningful(post, channel), post.post_number == 1 and post.revised
        place = post.topic_id, post.topic_title, post.category_id
        return *place, post.cooked, post.is_shown, post.accepted_answer, reactions, edited

    async def _refresh(self, posts: Sequence[ForumPost]) -> None:
        others = (post for post in posts if post.user_id != self.client.me.id)
        for channel, topic in dict.fromkeys((str(post.category_id), str(post.topic_id)) for post in others):
            try:
                if await self.categories.holds_question(channel, topic):
                    await self.host.refresh(ThreadRef(self.settings.name, channel, topic))
            except FatalError:
                raise
            except NeedsAdmin as error:
                self.host.problem(str(error))

    async def _advance(self, position: _Position, cursor: int, floor: int) -> None:
        if cursor > position.cursor or floor > position.floor:
            position.cursor, position.floor = max(cursor, position.cursor), max(floor, position.floor)
            position.handled = [post for post in position.handled if post > position.floor]
            position.explained = [post for post in position.explained if post > position.floor]
            await self._save(position)

    async def _save(self, position: _Position) -> None:
        await self.host.set_state("posts", msgspec.json.encode(position).decode())
