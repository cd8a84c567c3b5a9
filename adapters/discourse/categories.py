"""The watched categories: what topics they hold, and who may read them."""

import time
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime

import msgspec

from ...engine.events import ThreadRef
from ..contract import NeedsAdmin, NotFound, Page
from .client import Client, Forbidden, Query
from .settings import DiscourseSettings

_NAMES_AT_ONCE = 20


class Category(msgspec.Struct, frozen=True):
    id: int
    name: str
    slug: str = ""
    topic_url: str | None = None
    read_restricted: bool = True

    @property
    def about(self) -> str | None:
        """The id of the topic that describes the category, which is no question."""
        return self.topic_url.rpartition("/")[2] if self.topic_url else None


class Listed(msgspec.Struct, frozen=True):
    id: int
    created_at: datetime
    title: str = ""
    category_id: int | None = None
    highest_post_number: int = 0
    last_posted_at: datetime | None = None
    bumped_at: datetime | None = None
    pinned: bool = False

    @property
    def active(self) -> float:
        return max(at for at in (self.created_at, self.last_posted_at, self.bumped_at) if at).timestamp()


class TopicList(msgspec.Struct, frozen=True):
    topics: tuple[Listed, ...] = ()
    more_topics_url: str | None = None


class Listing(msgspec.Struct, frozen=True):
    topic_list: TopicList


class _Shown(msgspec.Struct):
    category: Category


class _Mentions(msgspec.Struct):
    users: list[str]
    user_reasons: dict[str, str]


class Categories:
    def __init__(self, settings: DiscourseSettings, client: Client) -> None:
        self._settings = settings
        self._client = client
        self._known: dict[str, tuple[float, Category]] = {}

    async def get(self, channel: str, age: float = 3600) -> Category:
        """A watched category, as it was at most `age` seconds ago."""
        if channel not in self._known or time.monotonic() - self._known[channel][0] >= age:
            if not channel.isdecimal():
                raise NeedsAdmin(f"{channel!r} is no category id: list the number that ends the category's address")
            try:
                shown = await self._client.get(f"/c/{channel}/show.json", _Shown)
            except (NotFound, Forbidden):
                raise NeedsAdmin(
                    f"the bot cannot see category {channel}: check the id, and in the category's security settings "
                    f"let one of {self._client.me.username}'s groups see and reply"
                ) from None
            self._known[channel] = time.monotonic(), shown.category
        return self._known[channel][1]

    async def holds_question(self, channel: str, topic: str) -> bool:
        return channel in self._settings.channels and topic != (await self.get(channel)).about

    async def page(self, channel: str, since: float | None, cursor: str | None) -> Page:
        """A whole history is listed oldest first, so that new topics do not shift the pages of a resumed backfill."""
        category, number = await self.get(channel), int(cursor or 0)
        order = (
            {"order": "created", "ascending": "true"} if since is None else {"order": "activity", "ascending": "false"}
        )
        # Without `l/latest` it is the category's default view, and Top leaves topics out.
        path = f"/c/{category.slug or f'{channel}-category'}/{channel}/l/latest.json"
        found = (await self._client.get(path, Listing, {"page": number, **order})).topic_list
        recent = [topic for topic in found.topics if since is None or topic.active >= since]
        # Pinned topics come first, however old they are.
        is_last = not (found.topics and found.more_topics_url) or any(
            not topic.pinned and topic not in recent for topic in found.topics
        )
        own = [str(topic.id) for topic in recent if topic.category_id == category.id]
        refs = [ThreadRef(self._settings.name, channel, topic) for topic in own if topic != category.about]
        return Page(refs, None if is_last else str(number + 1))

    async def visible_to(self, usernames: Collection[str] | None, among: Collection[str]) -> list[str]:
        """The categories that all of these members can read; with None, those that every member can."""
        channels = []
        for channel in among:
            with suppress(NeedsAdmin, NotFound):
                category = await self.get(channel, 3 * self._settings.poll_seconds)
                if not category.read_restricted or (usernames and await self._all_see(usernames, category)):
                    channels.append(channel)
        return channels

    async def _all_see(self, usernames: Collection[str], category: Category) -> bool:
        """Only admins may list a category's groups, but the composer tells anyone who could not see a topic."""
        names = sorted({name.lower() for name in usernames})
        if category.about is None or len(names) > _NAMES_AT_ONCE:
            return False
        query: Query = {"names[]": names, "topic_id": category.about}
        found = await self._client.get("/composer/mentions.json", _Mentions, query)
        return set(found.users) >= set(names) and set(found.user_reasons.values()) <= {"muted_topic"}
