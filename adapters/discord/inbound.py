"""Turn one server's gateway events into the bot's."""

import time
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from typing import Any

import discord

from ...engine.events import Deleted, Edited, Posted, Reacted, Reopened, ThreadRef
from ..contract import Host
from ..event_queue import EventQueue
from .archive import Archive
from .client import DiscordClient, applied_tags
from .history import describe, message_event, note_buttons, pin_feedback
from .plain_channels import PlainChannels
from .solved_tag import SolvedTag
from .translate import Message, emoji_name, from_library

Handler = Callable[..., Awaitable[None]]
Listener = Callable[..., Coroutine[Any, Any, None]]


class Inbound:
    """discord.py runs each listener in a task of its own, so listeners only queue their handlers."""

    def __init__(
        self,
        client: DiscordClient,
        host: Host,
        archive: Archive,
        tag: SolvedTag,
        plain: PlainChannels,
        on_session: Callable[[], Awaitable[None]],
    ) -> None:
        self._client = client
        self._host = host
        self._archive = archive
        self._tag = tag
        self._plain = plain
        self._on_session = on_session
        self._queue = EventQueue(client.settings.name, host)
        self._at = 0.0  # When the event in hand arrived.
        self._has_server = False  # Whether this session has brought the server.

    async def run(self, connection: Awaitable[None], on_interaction: Listener) -> None:
        """Listen beside a host bot's listeners until `connection` ends. Only raw ones hear of uncached messages."""
        handlers: dict[str, Handler] = {
            "message": self._message,
            "raw_message_edit": self._edit,
            "raw_message_delete": self._deleted,
            "raw_bulk_message_delete": self._deleted,
            "raw_reaction_add": self._reaction,
            "raw_reaction_remove": self._reaction,
            "raw_reaction_clear": self._reactions_cleared,
            "raw_reaction_clear_emoji": self._reactions_cleared,
            "guild_channel_pins_update": self._pins_changed,
            "thread_create": self._thread_created,
            "raw_thread_update": self._thread_changed,
            "thread_update": self._active_thread_changed,
            "raw_thread_delete": self._thread_deleted,
        }
        shard = "shard_" if isinstance(self._client.bot, discord.AutoShardedClient) else ""
        changes: dict[str, Handler] = {
            "guild_available": self._server_arrived,
            "guild_join": self._server_arrived,
            "guild_unavailable": self._server_lost,
            "guild_remove": self._removed,
            f"{shard}connect": self._server_lost,
            f"{shard}disconnect": self._disconnected,
            f"{shard}resumed": self._resumed,
        }
        listeners = {
            event: self._listener(handler, event in changes) for event, handler in (handlers | changes).items()
        }
        listeners["interaction"] = on_interaction
        for event, listener in listeners.items():
            self._client.bot.add_listener(listener, f"on_{event}")
        if self._client.cached:
            self._queue.put(self._server_arrived, essential=True)
        try:
            await self._queue.run(connection)
        finally:
            for event, listener in listeners.items():
                self._client.bot.remove_listener(listener, f"on_{event}")

    def _listener(self, handler: Handler, essential: bool) -> Listener:
        async def handle(at: float, *arguments: Any) -> None:
            self._at = at
            await handler(*arguments)

        async def listener(*arguments: Any) -> None:
            if not arguments or self._is_ours(arguments[0]):
                self._queue.put(partial(handle, time.time(), *arguments), essential=essential)

        return listener

    def _is_ours(self, subject: Any) -> bool:
        guild = self._client.settings.guild
        if isinstance(subject, int):
            return subject == (guild >> 22) % (self._client.bot.shard_count or 1)  # Our server's shard.
        if isinstance(subject, discord.Guild):
            return subject.id == guild
        its: int | None = subject.guild_id if hasattr(subject, "guild_id") else subject.guild and subject.guild.id
        return its == guild

    async def _server_arrived(self, *_: object) -> None:
        await self._on_session()
        self._has_server = True
        await self._queue.connected()
        self._queue.put(self._archive.recover)
        for channel in self._plain.channels:
            self._queue.put(partial(self._plain.catch_up, channel))

    async def _server_lost(self, *_: object) -> None:
        self._has_server = False
        self._queue.disconnected()

    async def _removed(self, *_: object) -> None:
        await self._server_lost()
        self._host.problem(self._client.invitation)

    async def _disconnected(self, *_: object) -> None:
        self._queue.disconnected()

    async def _resumed(self, *_: object) -> None:
        if self._has_server:
            await self._queue.connected(resumed=True)

    async def _message(self, message: discord.Message) -> None:
        client = self._client
        thread: object = message.channel
        if isinstance(thread, discord.PartialMessageable):
            with client.needing():
                thread = await client.guild.fetch_channel(thread.id)
        if isinstance(thread, discord.TextChannel):
            await self._plain.take(message)
        if not isinstance(thread, discord.Thread) or not (ref := client.ref(thread)):
            return
        if message.id == thread.id:
            await self._describe(ref, thread.name, thread.owner_id, applied_tags(thread))
        self._queue.add(await pin_feedback(client, ref, message))
        await self._said(ref, from_library(message), Posted)

    async def _edit(self, event: discord.RawMessageUpdateEvent) -> None:
        if ref := await self._locate(event.channel_id, event.message_id):
            await self._said(ref, from_library(event.message), Edited)
        else:
            await self._plain.take_edit(event.message)

    async def _said(self, ref: ThreadRef, message: Message, kind: type[Posted]) -> None:
        if message.is_members and not message.body:
            await self._host.refresh(ref)  # Reading the thread tells hidden text from none.
        elif not note_buttons(self._client, message):
            question = str(message.id) == ref.thread
            self._queue.add(message_event(self._client, ref, message, question=question, kind=kind))

    async def _deleted(self, event: discord.RawMessageDeleteEvent | discord.RawBulkMessageDeleteEvent) -> None:
        for message in (
            [event.message_id] if isinstance(event, discord.RawMessageDeleteEvent) else sorted(event.message_ids)
        ):
            if ref := await self._locate(event.channel_id, message):
                self._queue.add(Deleted(ref, str(message)))
                if ref.thread == str(message):
                    await self._plain.question_deleted(ref)

    async def _reaction(self, event: discord.RawReactionActionEvent) -> None:
        client = self._client
        is_on_ours = event.message_author_id == client.me and client.me not in client.settings.form_bot_ids
        if (event.member and event.member.bot) or event.user_id == client.me or is_on_ours:
            return
        if ref := await self._locate(event.channel_id, event.message_id):
            by = client.actor(event.member, ref.channel) if event.member else client.settings.actor(str(event.user_id))
            emoji, added = emoji_name(event.emoji.name, event.emoji.id), event.event_type == "REACTION_ADD"
            self._queue.add(Reacted(ref, str(event.message_id), by, emoji, self._at, added))

    async def _reactions_cleared(self, event: discord.RawReactionClearEvent) -> None:
        if ref := await self._locate(event.channel_id, event.message_id):
            await self._host.refresh(ref)

    async def _pins_changed(self, channel: object, *_: object) -> None:
        """The event names neither the message nor the person."""
        if isinstance(channel, discord.Thread) and (ref := self._client.ref(channel)):
            await self._host.refresh(ref)

    async def _thread_created(self, thread: discord.Thread) -> None:
        """A forum post is taken up when its first message comes. Elsewhere the question was sent before the thread."""
        if not isinstance(thread.parent, discord.ForumChannel) and (ref := self._client.ref(thread)):
            await self._host.refresh(ref)

    async def _thread_changed(self, event: discord.RawThreadUpdateEvent) -> None:
        ref = self._client.ref_of(event.parent_id, event.thread_id, event.thread_type)
        # Old threads archive themselves all day, which is no reason to read them.
        if ref and not event.data["thread_metadata"]["archived"]:
            tags = list(map(int, event.data.get("applied_tags", ())))
            await self._describe(ref, event.data["name"], int(event.data["owner_id"]), tags)
            # discord.py forgets a thread when it is archived.
            if event.thread is None and not event.data["thread_metadata"].get("locked"):
                self._queue.add(Reopened(ref))

    async def _active_thread_changed(self, before: discord.Thread, after: discord.Thread) -> None:
        if not (ref := self._client.ref(after)):
            return
        if after.archived and (before.name, applied_tags(before)) != (after.name, applied_tags(after)):
            # Other bots' "solved" commands tag and archive in one step.
            await self._describe(ref, after.name, after.owner_id, applied_tags(after))
        elif before.locked and not (after.locked or after.archived):
            self._queue.add(Reopened(ref))

    async def _thread_deleted(self, event: discord.RawThreadDeleteEvent) -> None:
        if ref := self._client.ref_of(event.parent_id, event.thread_id, event.thread_type):
            self._queue.add(Deleted(ref))

    async def _describe(self, ref: ThreadRef, name: str, owner: int, tags: list[int]) -> None:
        at = self._at
        if await self._tag.was_ever_added(ref):  # The event may be older than the bot's last change to the tags.
            at, (thread, tags) = time.time(), await self._tag.fetch_thread(ref)
            name = thread.name
        self._queue.add(await describe(self._client, ref, at, name, owner, tags))

    async def _locate(self, channel_id: int, message: int) -> ThreadRef | None:
        """The thread that a message is in, or that it is the question of. Archived threads are not in the cache."""
        guild, watched = self._client.guild, self._client.settings.channels
        channel = guild.get_thread(message) or guild.get_channel_or_thread(channel_id)
        if isinstance(channel, discord.Thread):
            return self._client.ref(channel)
        for candidate in watched:
            if (channel is None or candidate == str(channel_id)) and (
                ref := await self._queue.locate(candidate, str(message))
            ):
                return ref
        return None
