"""Post, edit and delete the bot's notes.

An answer note is a reply, known by its post's id. The others are private messages.
"""

import time
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec

from ...engine.events import ThreadRef
from ..cards import Card, Link
from ..contract import Closure, NeedsAdmin, NoteKind, NotFound, NotPossible
from . import rendering
from .client import Client, Forbidden, Rejected
from .history import Fetcher, TopicWatcher
from .own_actions import OwnActions
from .private_notes import PrivateNotes
from .settings import DiscourseSettings
from .translate import ForumPost, Topic

_HELD_SECONDS = 86_400.0


class _Created(msgspec.Struct):
    """A post that is held for approval has no id."""

    id: int | None = None


@dataclass
class Notes:
    settings: DiscourseSettings
    client: Client
    fetcher: Fetcher
    watcher: TopicWatcher
    own_actions: OwnActions
    private: PrivateNotes
    _held_until: dict[str, float] = field(default_factory=dict)  # By category.
    _rejections: int = 0

    async def closure(self, ref: ThreadRef) -> Closure | None:
        """A closed topic gets no new note, but the bot can still edit one, and accept an answer."""
        topic = await self.fetcher.head(ref.thread)
        may_accept = any(post.can_accept_answer or post.accepted_answer for post in topic.post_stream.posts)
        may_edit = not topic.archived and "answer" in await self.own_actions.notes(ref.thread)
        return None if topic.is_open or may_edit or (may_accept and self.settings.accept_answers) else "closed"

    async def _open_topic(self, ref: ThreadRef) -> Topic:
        topic = await self.watcher.unchanged(ref)
        if not topic.is_open:  # A staff account could post there all the same.
            await self.own_actions.set_flag(f"closed {ref.thread}")
            raise NotPossible("the topic is closed")
        return topic

    async def post_note(self, ref: ThreadRef, kind: NoteKind, key: str, card: Card) -> str:
        # A secret is no safer in a closed topic.
        topic = await (self.watcher.unchanged if kind == "warning" else self._open_topic)(ref)
        if kind != "answer":
            return await self.private.post(topic, kind, key, card)
        note = await self._reply(ref, topic, key, card)
        await self.own_actions.add_note(ref.thread, kind, note)
        return note

    async def _reply(self, ref: ThreadRef, topic: Topic, key: str, card: Card) -> str:
        if not topic.details.can_create_post:
            raise self._refusal("reply", ref)
        if not await self._may_skip_bump():
            raise NeedsAdmin(
                "the bot posts no notes, because they would bump their topics: "
                f"make {self.client.me.username} a moderator, or give it trust level 4"
            )
        me = self.client.me
        held = NeedsAdmin(
            f"the forum holds the bot's posts for approval: reject them, and make {me.username} a moderator"
        )
        if time.monotonic() < self._held_until.get(ref.channel, 0):
            await self.client.open()
            if not self.client.me.moderator:  # The bot cannot take a held post back, so it must not fill the queue.
                raise held
        # For two minutes the forum repeats its answer to an identical post, a rejection too.
        label = f"answer {key} {self._rejections}"
        raw = rendering.note(card, me.username, label)
        try:  # The forum compares `no_bump` with the string, and ignores a JSON true.
            body = {"topic_id": topic.id, "raw": raw, "auto_track": False, "no_bump": "true"}
            created = await self.client.post("/posts.json", _Created, body)
        except Forbidden:
            raise self._refusal("reply", ref) from None
        except Rejected:  # Also the answer for a topic that has just been closed, deleted or hidden.
            self._rejections += 1
            await self.client.open()
            await self._open_topic(ref)
            raise
        if created.id is None:
            self._held_until[ref.channel] = time.monotonic() + _HELD_SECONDS
            self._rejections += 1
            await self.own_actions.set_flag(f"held {label}")
            raise held
        return str(created.id)

    async def _may_skip_bump(self) -> bool:
        if not self.client.me.may_skip_bump:
            await self.client.open()  # An admin may have promoted the bot since.
        return self.client.me.may_skip_bump

    async def delete_if_approved_late(self, post: ForumPost) -> None:
        """The bot gave up on a note that was held for approval, so nothing would ever correct or withdraw it."""
        is_held = await self.own_actions.has_flag(f"held {' '.join(rendering.label_of(post.markdown))}")
        if is_held and str(post.id) not in (await self.own_actions.notes(str(post.topic_id))).values():
            with suppress(NotFound, Forbidden):
                await self.client.call("DELETE", f"/posts/{post.id}.json")

    async def find_note(self, ref: ThreadRef, kind: NoteKind) -> str | None:
        topic = await self.fetcher.thread(ref.thread)
        for post in topic.post_stream.posts:
            if post.user_id == self.client.me.id and post.is_shown and rendering.label_of(post.markdown)[:1] == [kind]:
                await self.own_actions.add_note(ref.thread, kind, str(post.id))
                return str(post.id)
        return None if kind == "answer" else await self.private.find(topic, kind)

    async def edit_note(self, ref: ThreadRef, kind: NoteKind, note: str, card: Card) -> None:
        if kind != "answer" and "_" in note:
            return await self.private.edit(ref, kind, note, card)
        with suppress(NotPossible):
            if await self._may_skip_bump():
                raw = rendering.note(card, self.client.me.username, f"{kind} {note}")
                return await self.client.edit(note, raw)
        # A note that cannot be edited may stay while it names the right reply. Otherwise a new one replaces it.
        posts = (await self.fetcher.thread(ref.thread)).post_stream.posts
        shown = next((its.markdown for its in posts if str(its.id) == note), "")
        links = [part.url for line in card.lines for part in line.parts if isinstance(part, Link)]
        if kind == "tips" or all(f"({url})" in shown for url in links):
            raise NotPossible("the forum no longer lets the bot edit this note")
        await self.delete_note(ref, note)
        raise NotFound("the note could not be edited, and is deleted")

    async def delete_note(self, ref: ThreadRef, note: str) -> None:
        if "_" in note:
            return await self.private.withdraw(ref, note)
        self.fetcher.invalidate(int(ref.thread), int(note))
        await self.own_actions.drop_note(ref.thread, note)
        try:
            await self.client.call("DELETE", f"/posts/{note}.json")
        except Forbidden:
            # A second delete is refused too, as is one in a topic that the bot can no longer see.
            if note in (await self.fetcher.thread(ref.thread)).shown:
                raise self._refusal("delete its notes", ref) from None
        return None

    async def tell(self, ref: ThreadRef, member: str, card: Card) -> None:
        """The member has reacted to the question, and may never have posted."""
        topic = await self.watcher.unchanged(ref)
        if (username := await self.watcher.reactions.username_of(topic, member)) is None:
            raise NotPossible("the member's reaction is gone")
        await self.private.offer(topic, username, card)

    def _refusal(self, action: str, ref: ThreadRef) -> NeedsAdmin:
        return NeedsAdmin(
            f"the bot may not {action} in category {ref.channel}: make {self.client.me.username} a moderator, "
            "and let one of its groups reply in the category's security settings"
        )
