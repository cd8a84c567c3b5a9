"""Close solved topics, and reopen only those that the bot closed."""

from dataclasses import dataclass

from ...engine.events import ThreadRef
from ..contract import NeedsAdmin
from .client import Client, Forbidden
from .history import Fetcher, TopicWatcher

_CLOSINGS = ("closed.enabled", "autoclosed.enabled")


@dataclass
class Closing:
    client: Client
    fetcher: Fetcher
    watcher: TopicWatcher

    async def close(self, ref: ThreadRef) -> None:
        if (await self.watcher.unchanged(ref)).is_open:
            await self._set_closed(ref, "true")

    async def reopen(self, ref: ThreadRef) -> None:
        """Each closing leaves a notice in the topic, which says whose it was."""
        topic = await self.fetcher.thread(ref.thread)
        notices = [post for post in topic.post_stream.posts if post.action_code in _CLOSINGS]
        last = max(notices, key=lambda post: post.post_number, default=None)
        if topic.closed and last and (last.user_id, last.action_code) == (self.client.me.id, _CLOSINGS[0]):
            await self._set_closed(ref, "false")

    async def _set_closed(self, ref: ThreadRef, enabled: str) -> None:
        try:
            await self.client.call("PUT", f"/t/{ref.thread}/status.json", {"status": "closed", "enabled": enabled})
        except Forbidden:
            raise self.refusal(ref.channel) from None
        await self.watcher.host.refresh(ref)

    def refusal(self, channel: str) -> NeedsAdmin:
        return NeedsAdmin(
            f"the bot may not close topics in category {channel}: make {self.client.me.username} a moderator, "
            "or set close_solved = false"
        )
