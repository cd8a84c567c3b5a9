"""The private conversations that the bot starts: one for each private note, and one for each member's commands."""

import itertools
import re
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ..contract import NeedsAdmin, NotFound, NotPossible
from .categories import Listing
from .client import Client, Forbidden, Limited, Rejected
from .history import Fetcher
from .rendering import label_of
from .translate import ForumPost, Topic

_LONGEST_WAIT = 120.0  # The forum's other limits on posting last for seconds, and the daily one for hours.


class Capped(NeedsAdmin):
    """The bot has begun as many conversations in the last 24 hours as the forum allows a member."""


@dataclass
class Conversations:
    client: Client
    fetcher: Fetcher

    async def find(self, subject: str, label: list[str], since: float) -> AsyncIterator[Topic]:
        """The bot's conversations that began with this label, among its latest and all active after `since`.

        Titles differ by language and config, but each names its `subject`: a topic's id or a username.
        """
        me, named = self.client.me, re.compile(rf"(?<!\w){re.escape(subject)}(?!\w)", re.I)
        for page in itertools.count():
            try:
                listing = await self.client.get(
                    f"/topics/private-messages-sent/{me.username}.json", Listing, {"page": page}
                )
            except (Forbidden, NotFound):
                raise NeedsAdmin(no_messages(me.username)) from None
            topics = listing.topic_list.topics
            for listed in topics:
                if named.search(listed.title):
                    with suppress(NotFound):
                        topic = await self.fetcher.head(listed.id)
                        first = topic.post_stream.posts[0]
                        is_labelled = label_of(first.markdown)[: len(label)] == label
                        if first.user_id == me.id and is_labelled and not topic.deleted_at:
                            yield topic
            if not (topics and listing.topic_list.more_topics_url) or topics[-1].active < since:
                return

    async def address(self, title: str, to: ForumPost) -> dict[str, Any]:
        """Where to write to a post's author. A reply in an old conversation does not count towards the daily cap."""
        async for topic in self.find(str(to.username), ["reply"], float("inf")):
            members = {member.id for member in topic.details.allowed_users}
            if members == {self.client.me.id, to.user_id} and not (topic.details.allowed_groups or topic.closed):
                return {"topic_id": topic.id}
        return new_conversation(title, str(to.username))

    async def send(self, to: dict[str, Any], raw: str) -> ForumPost:
        try:
            return await self.client.post("/posts.json", ForumPost, to | {"raw": raw})
        except (Rejected, Forbidden) as error:  # One member may have turned messages off, or left the conversation.
            raise NotPossible(str(error)) from None
        except Limited as error:
            if "title" not in to or not error.is_of_one_action or error.after <= _LONGEST_WAIT:
                raise
            raise Capped(
                "the bot has reached the forum's daily cap on new private messages, so some members get no tips, "
                f"reminders or answers, and warnings about secrets are late: {lift_cap(self.client.me.username)}"
            ) from None


def new_conversation(title: str, username: str) -> dict[str, Any]:
    return {"title": title, "archetype": "private_message", "target_recipients": username}


def lift_cap(bot: str) -> str:
    return f"make {bot} a moderator, or raise the site setting `max personal messages per day`"


def no_messages(bot: str) -> str:
    return (
        f"the bot cannot use private messages: add one of {bot}'s groups "
        "to the site setting `personal message enabled groups`"
    )
