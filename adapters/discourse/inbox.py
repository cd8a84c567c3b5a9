"""Answer private messages to the bot: each is a command, or else a draft to check. None is ever stored."""

import itertools
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

from ..cards import Card, say
from ..contract import Host, NotFound, TransientError
from . import rendering
from .categories import Listed, Listing
from .client import Client
from .command_syntax import TypedCommand, names_bot, parse_choice, parse_command, says_yes
from .history import Fetcher
from .interactions import Interactions, Readers
from .rendering import Context
from .settings import DiscourseSettings
from .translate import ForumPost, Topic

_OVERLAP_SECONDS = 60.0
_LATEST_POSTS = 20
_CONVERSATIONS_A_POLL = 5
_log = logging.getLogger("answerpin")


class _Position(msgspec.Struct):
    """Messages up to `horizon`, by the forum's clock, are dealt with; so are later ones up to a topic's `answered`."""

    horizon: float
    answered: dict[int, int] = {}


@dataclass
class Inbox:
    settings: DiscourseSettings
    host: Host
    client: Client
    fetcher: Fetcher
    interactions: Interactions
    _position: _Position | None = None
    _unsent: dict[int, Card] = field(default_factory=dict)

    async def poll(self) -> None:
        position = self._position = self._position or await self._load()
        recent = await self._since(position.horizon)
        waiting = [topic for topic in recent if topic.highest_post_number > position.answered.get(topic.id, 0)]
        failed = [not await self._serve(topic, position) for topic in waiting[:_CONVERSATIONS_A_POLL]]
        if waiting and not any(failed) and len(waiting) <= _CONVERSATIONS_A_POLL:
            position.horizon = max(position.horizon, recent[-1].active - _OVERLAP_SECONDS)
            position.answered = {t.id: position.answered.get(t.id, 0) for t in recent if t.active > position.horizon}
            self._unsent.clear()
            await self._save(position)

    async def _load(self) -> _Position:
        """What was sent before the first start is not answered."""
        if saved := await self.host.get_state("messages"):
            return msgspec.json.decode(saved, type=_Position)
        topics = (await self._page(0)).topic_list.topics
        await self._save(position := _Position(max((topic.active for topic in topics), default=0.0)))
        return position

    async def _page(self, number: int) -> Listing:
        path = f"/topics/private-messages/{self.client.me.username}.json"
        return await self.client.get(path, Listing, {"page": number})

    async def _since(self, horizon: float) -> list[Listed]:
        """The conversations that were active after `horizon`, oldest first."""
        recent: dict[int, Listed] = {}
        for number in itertools.count():
            found = (await self._page(number)).topic_list
            recent |= {topic.id: topic for topic in found.topics if topic.active > horizon}
            if not (found.topics and found.more_topics_url) or found.topics[-1].active <= horizon:
                break
        return sorted(recent.values(), key=lambda topic: topic.active)

    async def _serve(self, listed: Listed, position: _Position) -> bool:
        """False if the conversation must be tried again at the next poll."""
        done = position.answered.get(listed.id, 0)
        try:
            topic = await self.fetcher.head(listed.id)
            posts = [*topic.post_stream.posts, *await self.fetcher.posts(topic.id, topic.missing[-_LATEST_POSTS:])]
            # An answer's label shows that it was sent, even if the bot was killed before it could note that.
            sent = [rendering.label_of(post.markdown) for post in posts if self._is_ours(post)]
            for post in sorted(posts, key=lambda post: post.post_number)[-_LATEST_POSTS:]:
                is_new = post.post_number > done and post.created_at.timestamp() > position.horizon
                if is_new and self.interactions.may_ask(post) and ["reply", str(post.id)] not in sent:
                    await self._answer(topic, post, posts)
                    position.answered[listed.id] = done = post.post_number
                    await self._save(position)
        except NotFound:
            pass
        except TransientError as error:
            _log.warning("%s: a private message must wait: %s", self.settings.name, error)
            return False
        position.answered[listed.id] = max(done, listed.highest_post_number)
        return True

    async def _answer(self, topic: Topic, post: ForumPost, posts: Sequence[ForumPost]) -> None:
        """Among several people, only the first message and those that start with its name are meant for the bot."""
        me, site, readers = self.client.me.username, self.settings.site, self._readers(topic, post)
        if (readers is None or len(readers) > 1) and post.post_number > 1 and not names_bot(post.markdown, me, site):
            return
        to = {"topic_id": topic.id, "reply_to_post_number": post.post_number}
        card = self._unsent.get(post.id)
        if card is None:
            card = await self._card(topic, post, self._context(post, posts), readers, to)
        if card is not None:
            self._unsent[post.id] = card  # If sending fails, the command is not run again.
            await self.interactions.send(card, post, to)
            del self._unsent[post.id]

    async def _card(
        self, topic: Topic, post: ForumPost, context: Context | None, readers: Readers, to: dict[str, Any]
    ) -> Card | None:
        """In a conversation that began with a note, nothing is a draft."""
        said, is_ours = (post.markdown, self.client.me.username, self.settings.site), self._is_ours(topic.question)
        note = rendering.label_of(topic.question.markdown)[:1] if is_ours else []
        if context and context.choices and (number := parse_choice(*said, self.settings.text)) is not None:
            if not 1 <= number <= len(context.choices):
                return say(await self.interactions.catalogue(post, context.topic), "discourse.which_choice")
            command: TypedCommand | None = TypedCommand("mark", topic=context.topic, post=context.choices[number - 1])
        elif note == ["reminder"] and says_yes(*said):
            command = TypedCommand("solved")
        else:
            command = parse_command(*said, addressed=True, overrides=self.settings.text)
        if command is not None:
            if context and command.topic is None and command.post is None:
                command = command._replace(topic=context.topic)
            return await self.interactions.handle(command, post, readers, to)
        if note and note != ["reply"]:
            return say(await self.interactions.catalogue(post, context and context.topic), "discourse.not_the_topic")
        return await self.interactions.check(post, None if is_ours else topic.title, readers)

    def _context(self, post: ForumPost, posts: Sequence[ForumPost]) -> Context | None:
        """The topic of the bot's message that a post answers, or else of its latest; and the last choice it offered."""
        earlier = [its for its in posts if self._is_ours(its) and its.post_number < post.post_number]
        earlier.sort(key=lambda its: (its.post_number == post.reply_to_post_number, its.post_number), reverse=True)
        contexts = list(filter(None, (rendering.context_of(its.markdown) for its in earlier)))
        return max(contexts, key=lambda its: its.topic == contexts[0].topic and bool(its.choices), default=None)

    def _is_ours(self, post: ForumPost) -> bool:
        return post.user_id == self.client.me.id

    def _readers(self, topic: Topic, post: ForumPost) -> Readers:
        if topic.details.allowed_groups or not topic.details.allowed_users:
            return None
        others = (member for member in topic.details.allowed_users if member.id != self.client.me.id)
        return {str(post.username), *(member.username for member in others)}

    async def _save(self, position: _Position) -> None:
        await self.host.set_state("messages", msgspec.json.encode(position).decode())
