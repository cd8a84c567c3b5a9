"""The notes that go to one member by private message, each known as `CONVERSATION_POST`.

As replies, tips would make an unanswered question look answered, a warning would point everyone to a secret, and a
reminder would notify all who watch the topic.
"""

import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from ...engine.events import ThreadRef
from ..cards import Card, say
from ..contract import Host, NotPossible, TransientError
from . import rendering
from .client import Client, Forbidden, Rejected
from .history import Fetcher
from .messages import Capped, Conversations, new_conversation
from .settings import DiscourseSettings
from .translate import Topic

Kind = Literal["tips", "warning", "reminder", "offer"]

_SEARCHED_SECONDS = 7 * 86_400.0  # An old topic must not cost a search through all that the bot has ever sent.
_CAPPED_SECONDS = 900.0  # Not the forum's own wait, which can be a day: an admin may lift the cap sooner.


@dataclass
class PrivateNotes:
    settings: DiscourseSettings
    host: Host
    client: Client
    fetcher: Fetcher
    conversations: Conversations

    async def post(self, topic: Topic, kind: Kind, key: str, card: Card) -> str:
        author = topic.question if card.to is None and kind != "warning" else topic.post_by(card.to)
        if author is None or author.username is None:
            raise NotPossible("the member has no account any more")
        return await self._send(topic, kind, key, card, author.username)

    async def offer(self, topic: Topic, username: str, card: Card) -> None:
        if await self.find(topic, "offer") is None:
            await self._send(topic, "offer", "1", card, username)

    async def _send(self, topic: Topic, kind: Kind, key: str, card: Card, username: str) -> str:
        to = new_conversation(card.text(f"subject.{kind}", topic=str(topic.id)), username)
        try:
            sent = await self.conversations.send(to, self._raw(str(topic.id), kind, key, card))
        except Capped as error:
            if kind not in ("tips", "warning"):
                raise
            # A secret is worth a late message. Tips may tell of one, and give way to a warning once they are late.
            self.host.problem(str(error))
            raise TransientError(f"a private message about topic {topic.id} must wait", _CAPPED_SECONDS) from None
        return f"{sent.topic_id}_{sent.id}"

    async def find(self, topic: Topic, kind: Kind) -> str | None:
        asked = topic.question.created_at.timestamp()
        since = asked if kind == "tips" else max(asked, time.time() - _SEARCHED_SECONDS)
        async for conversation in self.conversations.find(str(topic.id), [kind, str(topic.id)], since):
            if conversation.question.is_shown:
                return f"{conversation.id}_{conversation.question.id}"
        return None

    async def edit(self, ref: ThreadRef, kind: Kind, note: str, card: Card) -> None:
        post = note.partition("_")[2]
        await self.client.edit(post, self._raw(ref.thread, kind, post, card))

    async def withdraw(self, ref: ThreadRef, note: str) -> None:
        """Deleting takes the notification away too, but a conversation in which the member has written is theirs."""
        conversation, _, post = note.partition("_")
        topic = await self.fetcher.head(conversation)
        if post not in topic.shown:
            return
        if len(topic.shown) == 1:
            with suppress(Forbidden, Rejected):  # Only staff may delete one after its first day.
                await self.client.call("DELETE", f"/t/{conversation}.json")
                return
        if (kind := rendering.label_of(topic.question.markdown)[:1]) != ["withdrawn"]:
            key = "discourse.tips_withdrawn" if kind == ["tips"] else "discourse.note_withdrawn"
            card = say(await self.host.catalogue(ref), key)
            await self.client.edit(post, self._message(card, f"withdrawn {ref.thread}"))

    def _raw(self, topic: str, kind: Kind, key: str, card: Card) -> str:
        if kind != "warning":  # It links to its post.
            url = f"{self.settings.site}/t/-/{topic}"
            card = rendering.about("reaction" if kind == "offer" else "question", url, card)
        return self._message(card, f"{kind} {topic} {key}")

    def _message(self, card: Card, label: str) -> str:
        return rendering.message(card, self.client.me.username, self.settings.site, label)
