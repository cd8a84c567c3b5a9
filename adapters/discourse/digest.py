"""Post the daily digest as a reply in a staff topic."""

from dataclasses import dataclass

from ..cards import Card
from ..contract import NeedsAdmin, NotFound
from . import rendering
from .client import Client, Forbidden
from .history import Fetcher
from .translate import Topic


@dataclass
class Digest:
    client: Client
    fetcher: Fetcher

    async def post(self, channel: str, key: str, card: Card) -> None:
        """It bumps the topic, which is how the staff come to see it."""
        topic = await self.topic(channel)
        raw = rendering.note(card, self.client.me.username, f"digest {key}")
        try:
            await self.client.call("POST", "/posts.json", {"topic_id": topic.id, "raw": raw, "auto_track": False})
        except Forbidden:
            raise self._refusal(channel) from None

    async def topic(self, key: str) -> Topic:
        """A link notifies its post's author if they can see it, so a topic that every member can read is refused."""
        try:
            topic = await self.fetcher.head(key)
        except NotFound:
            raise self._refusal(key) from None
        if topic.deleted_at or not topic.details.can_create_post:
            raise self._refusal(key)
        if topic.is_public and not (await self.fetcher.categories.get(str(topic.category_id), age=0)).read_restricted:
            raise NeedsAdmin(
                f"every member can read topic {key}, so a digest there would notify each asker: "
                "set `digest_channel` to a topic in a staff category"
            )
        return topic

    def _refusal(self, key: str) -> NeedsAdmin:
        return NeedsAdmin(
            f"the bot cannot post the digest in topic {key}: `digest_channel` takes the id of a topic, not of a "
            f"category, and {self.client.me.username} must be able to reply there"
        )
