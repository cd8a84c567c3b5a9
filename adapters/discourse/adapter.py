"""The Discourse adapter. Polls and webhooks only say which topics changed; the bot then reads them whole."""

import asyncio
import logging
import time
from contextlib import suppress

from ...engine.events import ThreadRef
from ..contract import (
    Adapter,
    Capabilities,
    Host,
    NeedsAdmin,
    NotFound,
    TransientError,
)
from ..own_tag import OwnTag
from .accepts import Accepts
from .categories import Categories
from .client import Client, Forbidden
from .closing import Closing
from .diagnosis import Diagnosis
from .digest import Digest
from .history import Fetcher, TopicWatcher
from .inbound import Feed
from .inbox import Inbox
from .interactions import Interactions
from .members import Members
from .messages import Conversations, no_messages
from .notes import Notes
from .own_actions import OwnActions
from .private_notes import PrivateNotes
from .reactions import Reactions
from .settings import DiscourseSettings
from .solved_tag import SolvedTag
from .webhooks import Hook, Receiver, Subject

# The polls' own positions cover a short gap. After a long one, the bot reads all recent threads again.
_LONG_GAP_SECONDS = 600.0
_POLLS_LOST = 3
_REQUESTS_A_POLL = 2
_LONGEST_PAUSE = 60.0
_log = logging.getLogger("answerpin")


def create(settings: DiscourseSettings, host: Host) -> Adapter:
    return DiscourseAdapter(settings, host)


class DiscourseAdapter:
    def __init__(self, settings: DiscourseSettings, host: Host) -> None:
        self.capabilities = Capabilities(
            pins=settings.accept_answers,
            recheck_seconds=10 * 60 / settings.requests_per_minute,  # A tenth of the requests.
            reads_before_writing=True,
        )
        self.site = settings.site
        self._settings, self._host = settings, host
        client = self._client = Client(settings)
        categories = Categories(settings, client)
        fetcher = self._fetcher = Fetcher(client, categories)
        own_actions, conversations = OwnActions(host), Conversations(client, fetcher)
        members, own_tag = Members(settings, client), OwnTag(host)
        reactions = Reactions(settings, host, client, members)
        watcher = self._watcher = TopicWatcher(settings, host, client, fetcher, own_actions, own_tag, reactions)
        private = PrivateNotes(settings, host, client, fetcher, conversations)
        notes = Notes(settings, client, fetcher, watcher, own_actions, private)
        tag, closing = SolvedTag(settings, client, fetcher, watcher, own_tag), Closing(client, fetcher, watcher)
        digest = Digest(client, fetcher)
        accepts = Accepts(host, client, fetcher, watcher, own_actions)
        self._interactions = Interactions(settings, host, client, categories, fetcher, conversations, members)
        self._feed = Feed(settings, host, client, categories, fetcher, watcher, self._interactions, notes)
        self._inbox = Inbox(settings, host, client, fetcher, self._interactions)
        self._receiver = Receiver(settings, self._take_hook)
        self._poll_now = asyncio.Event()
        self._polled: float | None = None
        # The contract's calls that one part answers alone.
        self.open, self.threads, self.read = client.open, categories.page, watcher.read
        self.pin, self.unpin, self.closure = accepts.accept, accepts.unaccept, notes.closure
        self.post_note, self.find_note = notes.post_note, notes.find_note
        self.edit_note, self.delete_note = notes.edit_note, notes.delete_note
        self.show_solved, self.hide_solved = tag.add, tag.remove
        self.close_thread, self.reopen_thread = closing.close, closing.reopen
        self.tell, self.post_digest = notes.tell, digest.post
        self.diagnose = Diagnosis(settings, client, fetcher, tag, closing, digest).run

    async def close(self) -> None:
        await self._receiver.stop()
        await self._interactions.close()
        await self._client.close()

    async def listen(self) -> None:
        try:
            await self._receiver.start()
        except NeedsAdmin as error:
            self._host.problem(str(error))
        is_brief = self._polled is not None and time.time() - self._polled < _LONG_GAP_SECONDS
        await self._poll()  # What members asked for meanwhile comes before anything that the bot had planned.
        if is_brief:
            self._host.resumed()
        else:
            await self._host.connected()
        self._polled, failures, rechecked = time.time(), 0, 0.0
        while True:
            await self._wait()
            try:
                await self._poll()
                self._polled, failures = time.time(), 0
                if time.time() - rechecked >= self._settings.poll_seconds:
                    rechecked = time.time()
                    await self._watcher.recheck()
            except TransientError as error:  # The next poll makes up for a lost one. Several in a row are an outage.
                if (failures := failures + 1) >= _POLLS_LOST or error.after > _LONGEST_PAUSE:
                    raise
                _log.warning("%s: %s", self._settings.name, error)
                await asyncio.sleep(error.after)

    async def _wait(self) -> None:
        """Webhooks bring the next poll forward, but however many come, polls take at most half of the requests."""
        shortest = min(self._settings.poll_seconds, 2 * _REQUESTS_A_POLL * 60 / self._settings.requests_per_minute)
        await asyncio.sleep(shortest)
        with suppress(TimeoutError):
            async with asyncio.timeout(self._settings.poll_seconds - shortest):
                await self._poll_now.wait()

    async def _poll(self) -> None:
        self._poll_now.clear()
        await self._feed.poll()
        try:
            await self._inbox.poll()
        except (Forbidden, NotFound):
            self._host.problem(no_messages(self._client.me.username))

    async def _take_hook(self, hook: Hook) -> None:
        post, me = hook.post or hook.solved, self._client.me
        if hook.like and hook.like.post:
            await self._take_like(hook.like.post)
        if (subject := post or hook.topic) is None or (topic := post.topic_id if post else subject.id) is None:
            return
        if post is not None:
            self._fetcher.invalidate(topic, post.id)
            is_for_bot = (
                post.topic_archetype == "private_message" or f"@{me.username}".lower() in (post.cooked or "").lower()
            )
            if is_for_bot and post.user_id != me.id:
                self._poll_now.set()
        refs = {self._watcher.ref_of(topic)}
        if str(subject.category_id) in self._settings.channels:
            refs = {ThreadRef(self._settings.name, str(subject.category_id), str(topic))}
        if post is not None:  # The post may have been moved, or its topic.
            refs |= {await self._host.locate(channel, str(post.id)) for channel in self._settings.channels}
        for ref in filter(None, refs):
            await self._host.refresh(ref)

    async def _take_like(self, post: Subject) -> None:
        """A forum has many likes, and one matters only where a reaction can mean something."""
        for channel, settings in self._settings.channels.items():
            emoji = settings.solved_emoji if post.post_number == 1 else settings.mark_emoji
            if emoji and (ref := await self._host.locate(channel, str(post.id))):
                self._fetcher.invalidate(int(ref.thread), post.id)
                await self._host.refresh(ref)
