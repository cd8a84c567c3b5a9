"""The tag that shows a topic as solved. A person's is their word and is left alone; the bot's own is neither."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from ...engine.events import ThreadRef
from ..contract import NeedsAdmin, NotFound, NotPossible
from ..own_tag import OwnTag
from .client import Client, Forbidden, Rejected
from .history import Fetcher, TopicWatcher
from .settings import DiscourseSettings
from .translate import Tag, Topic

_KEPT_SECONDS = 600.0


class _Found(msgspec.Struct):
    """Until 2026, a tag's id was its name."""

    id: int | str
    name: str = ""
    disabled: bool = False


class _Results(msgspec.Struct):
    results: list[_Found]


class _Rules(NamedTuple):
    """`tag` is in the form that this forum takes: an object since 2026, and a name before."""

    tag: Tag | str
    most_tags: int
    expires: float

    @property
    def name(self) -> str:
        return self.tag if isinstance(self.tag, str) else self.tag.name


@dataclass
class SolvedTag:
    settings: DiscourseSettings
    client: Client
    fetcher: Fetcher
    watcher: TopicWatcher
    own: OwnTag
    _rules: dict[str, _Rules] = field(default_factory=dict)  # By category.

    async def add(self, ref: ThreadRef) -> None:
        rules = await self.rules(ref.channel)
        topic = await self.watcher.unchanged(ref)
        if rules.name in topic.tag_names:
            return
        if len(topic.tag_names) >= rules.most_tags:  # The forum would silently drop one, perhaps a person's.
            raise NotPossible(f"topic {ref.thread} has no room for another tag")
        async with self.own.adding(ref, rules.name):
            await self._write(topic, [*(topic.tags or ()), rules.tag])
            if rules.name not in (await self.fetcher.head(topic.id)).tag_names:
                self._rules.pop(ref.channel, None)
                raise self.refusal(ref.channel)  # The forum also reports success where it ignores a tag.

    async def remove(self, ref: ThreadRef) -> None:
        if not (ours := await self.own.get(ref)):
            return
        topic = await self.fetcher.head(ref.thread)
        if ours in topic.tag_names:
            named = zip(topic.tags or (), topic.tag_names, strict=True)
            await self._write(topic, [tag for tag, name in named if name != ours])
        await self.own.forget(ref)

    async def rules(self, channel: str) -> _Rules:
        """The bot never makes up a tag, so that a typing error in the config does not spread through the forum."""
        if (known := self._rules.get(channel)) and time.monotonic() < known.expires:
            return known
        wanted = str(self.settings.solved_tag)
        query = {"q": wanted, "categoryId": channel, "filterForInput": "true"}
        try:
            results = (await self.client.get("/tags/filter/search.json", _Results, query)).results
        except (NotFound, Forbidden):
            raise NeedsAdmin("`solved_tag` needs the site setting `tagging enabled`") from None
        for found in results:
            if (found.name or str(found.id)).casefold() == wanted.casefold() and not found.disabled:
                tag = Tag(found.name, found.id) if isinstance(found.id, int) else found.id
                most = (await self.client.site_settings()).max_tags_per_topic
                self._rules[channel] = rules = _Rules(tag, most, time.monotonic() + _KEPT_SECONDS)
                return rules
        raise NeedsAdmin(
            f"the bot has no tag {wanted!r} to use in category {channel}: create it and allow it there, "
            "or change `solved_tag`"
        )

    async def _write(self, topic: Topic, tags: Sequence[Tag | str]) -> None:
        """A change of tags is an edit of the question, which bumps a topic that has no other post."""
        try:
            await self.client.call("PUT", f"/t/{topic.id}/tags.json", {"tags": msgspec.to_builtins(tags)})
        except Forbidden:
            if topic.archived:
                raise NotPossible(f"topic {topic.id} is archived") from None
            raise self.refusal(str(topic.category_id)) from None
        except Rejected as error:  # One of its tags may exclude this one.
            raise NotPossible(str(error)) from None
        if len(topic.post_stream.posts) == 1:
            with suppress(Forbidden):
                await self.client.call("PUT", f"/t/{topic.id}/reset-bump-date.json")

    def refusal(self, channel: str) -> NeedsAdmin:
        return NeedsAdmin(
            f"the bot may not tag topics in category {channel}: make {self.client.me.username} a moderator, "
            "and check the site setting `tag topic allowed groups`"
        )
