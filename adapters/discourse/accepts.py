"""Accept answers through the solved plugin, and never touch a person's accept."""

from dataclasses import dataclass

from ...engine.events import ThreadRef
from ..contract import Host, NeedsAdmin, NotFound, NotPossible
from .client import Client, Forbidden, Limited
from .history import Fetcher, TopicWatcher
from .own_actions import OwnAccept, OwnActions
from .translate import Topic


@dataclass
class Accepts:
    host: Host
    client: Client
    fetcher: Fetcher
    watcher: TopicWatcher
    own_actions: OwnActions

    async def accept(self, ref: ThreadRef, reply: str) -> None:
        """Accepting would silently replace a person's choice, so the topic is read just before."""
        async with self.own_actions.accepting:
            topic, own = await self.watcher.unchanged(ref), await self.own_actions.accept(ref.thread)
            if not all(self._is_own(topic, post, own) and (post == reply or own.abandoned) for post in topic.accepts):
                await self.host.refresh(ref)
                raise NotPossible("a person has accepted an answer")
            for abandoned in topic.accepts.keys() - {reply}:
                await self._solution("unaccept", ref, abandoned)
            await self.own_actions.set_accept(ref.thread, OwnAccept(reply))
            try:
                if reply not in topic.accepts:
                    await self._solution("accept", ref, reply)
            except (Limited, NeedsAdmin):
                await self.own_actions.set_accept(ref.thread, OwnAccept())
                raise

    async def unaccept(self, ref: ThreadRef, reply: str) -> None:
        """The plugin may clear whichever answer is accepted, so it is called only while that is the bot's own."""
        async with self.own_actions.accepting:
            own = await self.own_actions.accept(ref.thread)
            try:
                topic = await self.fetcher.whole(await self.fetcher.head(ref.thread))
                if topic.deleted_at:
                    raise NotFound("the topic is deleted")
            except NotFound:
                await self.own_actions.set_accept(ref.thread, own._replace(abandoned=True))
                raise
            if reply in topic.accepts and self._is_own(topic, reply, own):
                await self._solution("unaccept", ref, reply)
            if own.post == reply:
                await self.own_actions.set_accept(ref.thread, OwnAccept())
            self.watcher.accept_moved(ref)

    def _is_own(self, topic: Topic, post: str, own: OwnAccept) -> bool:
        me = self.client.me.username
        return post == own.post and (topic.accepts[post] or me).lower() == me.lower()

    async def _solution(self, action: str, ref: ThreadRef, reply: str) -> None:
        try:
            await self.client.call("POST", f"/solution/{action}.json", {"id": int(reply)})
        except (Forbidden, NotFound):
            raise NeedsAdmin(
                f"the bot may not accept answers in category {ref.channel}: turn the solved plugin on there and "
                f"make {self.client.me.username} a moderator, or set accept_answers = false"
            ) from None
        finally:
            self.watcher.accept_moved(ref)
