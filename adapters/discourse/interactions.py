"""Take members' commands and drafts to the host, and send its answers in private."""

import asyncio
import logging
from collections.abc import Collection, Coroutine
from dataclasses import dataclass, field, replace
from typing import Any, cast

import msgspec
import tenacity

from ...engine.events import Actor, ThreadRef
from ...engine.language import language_to_answer
from ...engine.text import Catalogue
from ..cards import Card, Line, Press, line, say
from ..contract import Command, Host, NeedsAdmin, NotFound, NotPossible, PlatformError, TransientError
from . import rendering
from .categories import Categories
from .client import Client
from .command_syntax import TypedCommand
from .history import Fetcher
from .members import Members
from .messages import Conversations
from .settings import DiscourseSettings
from .translate import ForumPost, Topic, post_url

Readers = Collection[str] | None  # The usernames of those who will see an answer; None if a group will.

_ABOUT_A_TOPIC = ("mark", "reject", "solved", "nonquestion", "undo", "dismiss", "handled")
_TASKS = 200
_REPEATABLE_SECONDS = 80.0  # For two minutes, the forum answers an identical post with the first one.
_log = logging.getLogger("answerpin")


@dataclass
class Interactions:
    settings: DiscourseSettings
    host: Host
    client: Client
    categories: Categories
    fetcher: Fetcher
    conversations: Conversations
    members: Members
    _in_turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    _tasks: set[asyncio.Task[None]] = field(default_factory=set)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def may_ask(self, post: ForumPost) -> bool:
        is_person = post.user_id not in (None, self.client.me.id) and not post.is_by_a_bot(self.settings.bot_names)
        return is_person and post.is_shown

    async def catalogue(self, post: ForumPost, topic: int | None, written: str | None = None) -> Catalogue:
        """In the language of the help topic that a post is in or about, or else in the post's own."""
        if (here := str(post.category_id or "")) in self.settings.channels:
            topic = post.topic_id
        if topic:
            return await self.host.catalogue(ThreadRef(self.settings.name, here, str(topic)))
        return self.settings.catalogue(here, written or language_to_answer(post.markdown))

    async def check(self, post: ForumPost, title: str | None, readers: Readers) -> Card:
        channels = await self.categories.visible_to(readers, self.settings.channels)
        return await self.host.check(await self.members.author(post), channels, title, post.cooked, "html")

    async def handle_in_topic(self, command: TypedCommand, post: ForumPost) -> None:
        """The answer is a private message, so that a command adds nothing of the bot's to the topic."""
        if command.verb not in _ABOUT_A_TOPIC:
            card = await self.handle(command, post, [str(post.username)], None)
        elif command.topic not in (None, post.topic_id):
            card = say(await self.catalogue(post, None), "discourse.which_post")
        else:
            try:
                topic = await self.fetcher.thread(post.topic_id)
            except (NotFound, NotPossible):
                return
            card = await self._press(command, post, topic, post.reply_to_post_number)
        if card is not None:
            self._start(self._send_patiently(card, post, None))

    async def handle(
        self, command: TypedCommand, post: ForumPost, readers: Readers, to: dict[str, Any] | None
    ) -> Card | None:
        """The answer, if there is one now. One that takes minutes is sent `to` the member when it is ready."""
        if command.verb in ("thanks", "unclear"):
            return _not_understood(await self.catalogue(post, command.topic)) if command.verb == "unclear" else None
        if command.verb in _ABOUT_A_TOPIC:
            if topic := await self._named_topic(command, readers):
                return await self._press(command, post, topic, None)
            return say(await self.catalogue(post, None, command.language), "discourse.which_topic")
        by, here = await self.members.author(post), str(post.category_id or "")
        if command.verb == "erase":
            nowhere = ThreadRef(self.settings.name, "", "")
            return await self.host.press("erase", nowhere, command.language, by, post.created_at.timestamp())
        if command.verb == "retrain":
            self._start(self._retrain(by, post, to))
            return None
        about_threads = command.verb in ("status", "queue", "review", "search")
        channels = await self.categories.visible_to(readers, self.settings.channels) if about_threads else []
        if command.verb == "search":
            return await self.host.search(by, channels, command.query, here)
        thread = str(command.topic or post.topic_id)
        card = await self.host.command(cast(Command, command.verb), by, channels, here, thread)
        if command.verb == "help":
            text, name = card.text, f"@{self.client.me.username}"
            how = line(text, "discourse.how_to_type", command=f"{name} {text('typed.solved')}", search=f"{name} search")
            return replace(card, lines=(*card.lines, how))
        return card

    async def send(self, card: Card, asked: ForumPost, to: dict[str, Any]) -> None:
        raw = rendering.message(card, self.client.me.username, self.settings.site, f"reply {asked.id}")
        try:
            await self.conversations.send(to, raw)
        except (NotFound, NotPossible) as error:
            _log.warning("%s: post %d gets no private answer: %s", self.settings.name, asked.id, error)

    async def _named_topic(self, command: TypedCommand, readers: Readers) -> Topic | None:
        key: int | str | None = command.topic
        for channel in self.settings.channels:
            if key is None and command.post and (ref := await self.host.locate(channel, str(command.post))):
                key = ref.thread
        try:
            topic = await self.fetcher.thread(key) if key else None
        except (NotFound, NotPossible):
            return None
        return topic if topic and await self.categories.visible_to(readers, [str(topic.category_id)]) else None

    async def _press(self, command: TypedCommand, post: ForumPost, topic: Topic, replied_to: int | None) -> Card:
        """A command that names no member's reply is about the one that the note names."""
        press, reply = cast(Press, command.verb), str(command.post) if command.post else None
        number = command.number if command.number is not None else None if replied_to == 1 or reply else replied_to
        if press in ("mark", "reject") and number is not None:
            target = next((its for its in topic.post_stream.posts if its.post_number == number), None)
            if target is None or not target.is_shown:
                return say(await self.catalogue(post, topic.id), "discourse.which_post")
            reply = None if target.user_id == self.client.me.id else str(target.id)
        in_topic = topic.post_by(str(post.user_id))
        moderates = in_topic is not None and in_topic.group_moderator
        by = await self.members.author(msgspec.structs.replace(post, group_moderator=moderates))
        return await self.host.press(press, topic.ref(self.settings.name), reply, by, post.created_at.timestamp())

    async def _retrain(self, by: Actor, post: ForumPost, to: dict[str, Any] | None) -> None:
        await self._send_patiently(await self.host.command("retrain", by, []), post, to)

    async def _send_patiently(self, card: Card, asked: ForumPost, to: dict[str, Any] | None) -> None:
        """With no `to`, the command was typed in a topic. Answers go in turn, so each member gets one conversation."""
        if to is None:
            card = rendering.about("command", post_url(self.settings.site, asked.topic_id, asked.post_number), card)
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(TransientError),
            wait=lambda state: max(
                2**state.attempt_number / 2, getattr(state.outcome and state.outcome.exception(), "after", 0)
            ),
            stop=tenacity.stop_before_delay(_REPEATABLE_SECONDS),
            reraise=True,
        )
        title = card.text("subject.receipts", username=str(asked.username))
        async with self._in_turn:
            await retrying(self.send, card, asked, to or await retrying(self.conversations.address, title, asked))

    def _start(self, work: Coroutine[None, None, None]) -> None:
        if len(self._tasks) >= _TASKS:
            _log.warning("%s: too many private answers are waiting, so one is dropped", self.settings.name)
            work.close()
            return
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._finish)

    def _finish(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if isinstance(error := None if task.cancelled() else task.exception(), NeedsAdmin):
            self.host.problem(str(error))
        elif error:
            trace = None if isinstance(error, PlatformError) else error
            _log.warning("%s: a private answer was not sent: %s", self.settings.name, error, exc_info=trace)


def _not_understood(text: Catalogue) -> Card:
    commands = (
        text("discourse.how_to_mark", command=text("typed.mark")),
        *(text(f"typed.{press}") for press in ("reject", "solved", "nonquestion", "undo", "dismiss")),
        text("discourse.how_to_search"),
        text("discourse.how_to_erase", command=text("typed.erase")),
        "help",
    )
    return Card((line(text, "discourse.not_understood"), *(Line((its,), bullet=True) for its in commands)), text=text)
