"""Open a thread on each question or secret in a text channel. Of other messages, only who spoke when is remembered."""

from collections import defaultdict

import discord

from ...engine.events import Edited, Posted, ThreadRef
from ...engine.policy.open_threads import NEARBY, Nearby
from ..contract import Host
from .archive import Archive
from .client import DiscordClient, optional
from .history import message_event
from .invite import CREATE, HISTORY, SEND, VIEW
from .translate import from_library


class PlainChannels:
    def __init__(self, client: DiscordClient, host: Host, archive: Archive) -> None:
        self._client = client
        self._host = host
        self._archive = archive
        self._recent: defaultdict[str, dict[int, Nearby]] = defaultdict(dict)
        self.channels = [channel for channel, its in client.settings.channels.items() if its.open_threads]

    async def take(self, message: discord.Message) -> None:
        """Any message that was sent outside a thread."""
        if str(message.channel.id) in self.channels and (posted := self._note(message)):
            await self._consider(message, posted)

    async def take_edit(self, message: discord.Message) -> None:
        """Any changed message that is in no known thread. A link's preview changes one too, but is not an edit."""
        is_watched = str(message.channel.id) in self.channels and isinstance(message.channel, discord.TextChannel)
        if is_watched and message.edited_at and (edited := self._event(message, Edited)):
            await self._consider(message, edited)

    async def catch_up(self, channel: str) -> None:
        """Learn who has been talking, and take up the questions that came while no events did."""
        found = await self._client.channel(channel)
        if not isinstance(found, discord.TextChannel):
            return
        with self._client.needing(channel, VIEW, HISTORY):
            history = [message async for message in found.history(limit=NEARBY)]
        noted = [(message, self._note(message)) for message in reversed(history)]
        latest = await self._latest_opened(channel)  # A thread that a moderator has deleted must not come back.
        for message, posted in noted:
            if posted and message.id > latest:
                await self._consider(message, posted)

    async def _latest_opened(self, channel: str) -> int:
        return int(await self._host.get_state(_key(channel)) or 0)

    def _event(self, message: discord.Message, kind: type[Posted]) -> Posted | None:
        ref = ThreadRef(self._client.settings.name, str(message.channel.id), str(message.id))
        translated = from_library(message)
        event = message_event(self._client, ref, translated, question=translated.is_bot, kind=kind)
        return event if isinstance(event, Posted) else None

    def _note(self, message: discord.Message) -> Posted | None:
        if not (posted := self._event(message, Posted)):
            return None
        recent = self._recent[posted.ref.channel]
        if message.id not in recent or message.flags.has_thread:
            recent[message.id] = Nearby(posted.at, posted.post.author, message.flags.has_thread)
        while len(recent) > NEARBY + 1:
            del recent[min(recent)]
        return posted

    async def _consider(self, message: discord.Message, posted: Posted) -> None:
        channel = posted.ref.channel
        recent = self._recent[channel]
        if message.flags.has_thread or (message.id in recent and recent[message.id].has_thread):
            return
        title = await self._host.title_for_thread(posted, [recent[its] for its in sorted(recent) if its != message.id])
        if title is None:
            return
        with optional(self._host), self._client.needing(channel, CREATE):
            await message.create_thread(name=title)
            recent[message.id] = Nearby(posted.at, posted.post.author, True)
            await self._host.set_state(_key(channel), str(max(message.id, await self._latest_opened(channel))))

    async def question_deleted(self, ref: ThreadRef) -> None:
        """The title repeats the question's words, and their author cannot change it. A later title is a moderator's."""
        key = f"retitled {ref.thread}"
        if ref.channel not in self.channels or await self._host.get_state(key):
            return
        title = self._client.settings.catalogue(ref.channel)("thread.deleted")
        with optional(self._host):
            thread = await self._client.thread(ref)
            if await self._client.opened_thread(ref, thread.owner_id) and thread.name != title:
                async with self._archive.writable(ref):
                    with self._client.needing(ref.channel, SEND):
                        await self._client.bot.http.edit_channel(thread.id, name=title)
            await self._host.set_state(key, "yes")


def _key(channel: str) -> str:
    return f"opened thread in {channel}"
