"""One Discord server, as the bot's core sees it."""

import asyncio
from contextlib import suppress

import discord

from ...engine.events import Posted, Skipped, Snapshot, ThreadRef
from ..cards import Card
from ..contract import Adapter, Capabilities, Closure, Finding, Host, NoteKind, NotFound, NotPossible, Page
from ..settings import CommunitySettings
from . import history, rendering
from .archive import Archive
from .client import DiscordClient, optional
from .connection import Connection, OwnConnection
from .diagnosis import diagnose
from .inbound import Inbound
from .interactions import Commands, Interactions
from .invite import EMBED, HISTORY, PIN, POST, SEND, VIEW
from .plain_channels import PlainChannels
from .settings import DiscordSettings
from .solved_tag import SolvedTag
from .translate import from_library

# Discord can confirm a pin before it has written the notice.
_NOTICE_WAITS = (0, 0.5)


def create(settings: CommunitySettings, host: Host, plugin: Connection | None = None) -> Adapter:
    assert isinstance(settings, DiscordSettings)
    return DiscordAdapter(settings, host, plugin)


class DiscordAdapter:
    capabilities = Capabilities(recheck_seconds=2)

    _client: DiscordClient
    _archive: Archive
    _tag: SolvedTag
    _plain: PlainChannels

    def __init__(self, settings: DiscordSettings, host: Host, plugin: Connection | None) -> None:
        self.site = f"https://discord.com/channels/{settings.guild}"
        self._settings = settings
        self._host = host
        self._plugin = plugin
        self._connection: Connection | None = None

    async def open(self) -> None:
        self._connection = self._connection or self._plugin or OwnConnection.of(self._settings)
        await self._connection.join(self._settings)
        self._client = DiscordClient(self._connection.bot, self._settings)
        self._archive = Archive(self._client, self._host)
        self._tag = SolvedTag(self._client, self._host, self._archive)
        self._plain = PlainChannels(self._client, self._host, self._archive)
        await self._client.open()

    async def listen(self) -> None:
        assert self._connection is not None
        interactions = Interactions(self._client, self._host)
        commands = Commands(self._client, self._host, interactions)
        inbound = Inbound(self._client, self._host, self._archive, self._tag, self._plain, commands.offer)
        try:
            await inbound.run(self._connection.run(self._settings), interactions.on_interaction)
        finally:
            commands.withdraw()

    async def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            await connection.leave(self._settings)

    async def diagnose(self) -> list[Finding]:
        return await diagnose(self._client)

    async def threads(self, channel: str, since: float | None, cursor: str | None) -> Page:
        return await history.list_threads(self._client, channel, since, cursor)

    async def read(self, ref: ThreadRef) -> Snapshot:
        snapshot = await history.read_thread(self._client, self._tag, ref, own_account=self._plugin is None)
        has_question = any(isinstance(its, Posted) and its.question for its in snapshot.events)
        if not (has_question or any(isinstance(its, Skipped) and its.form for its in snapshot.events)):
            await self._plain.question_deleted(ref)
        return snapshot

    async def closure(self, ref: ThreadRef) -> Closure | None:
        return await self._archive.closure(ref)

    async def pin(self, ref: ThreadRef, reply: str) -> None:
        async with self._archive.writable(ref) as thread:
            with self._client.needing(ref.channel, PIN):
                await thread.get_partial_message(int(reply)).pin()
            with optional(self._host), self._client.needing(ref.channel, VIEW, HISTORY):
                await self._remove_notice(thread, int(reply))

    async def _remove_notice(self, thread: discord.Thread, reply: int) -> None:
        """Delete our "pinned a message" line: the note says it better, and the line would outlive an unpin."""
        for wait in _NOTICE_WAITS:
            await asyncio.sleep(wait)
            async for message in thread.history(limit=50):
                if message.author.id == self._client.me and from_library(message).pinned == reply:
                    await message.delete()
                    return

    async def unpin(self, ref: ThreadRef, reply: str) -> None:
        async with self._archive.writable(ref) as thread:
            with suppress(NotFound), self._client.needing(ref.channel, PIN):
                await thread.get_partial_message(int(reply)).unpin()

    async def show_solved(self, ref: ThreadRef) -> None:
        await self._tag.add(ref)

    async def hide_solved(self, ref: ThreadRef) -> None:
        await self._tag.remove(ref)

    async def close_thread(self, ref: ThreadRef) -> None:
        await self._archive.set_archived(ref, True)

    async def reopen_thread(self, ref: ThreadRef) -> None:
        await self._archive.set_archived(ref, False)

    async def tell(self, ref: ThreadRef, member: str, card: Card) -> None:
        raise NotPossible("in a server, Discord lets a bot speak in private only to answer a command")

    async def post_digest(self, channel: str, key: str, card: Card) -> None:
        staff = await self._client.digest_channel()
        with self._client.needing(channel, POST, EMBED):
            await staff.send(embed=rendering.embed(card), nonce=key, allowed_mentions=discord.AllowedMentions.none())

    async def post_note(self, ref: ThreadRef, kind: NoteKind, key: str, card: Card) -> str:
        """With the key as its nonce, discord.py's own retries cannot post the note twice."""
        thread = await self._client.open_thread(ref)
        to, mentions = card.to if kind == "reminder" else None, discord.AllowedMentions.none()
        if to:
            mentions.users = [discord.Object(to)]
        with self._client.needing(ref.channel, SEND):
            note = await thread.send(
                rendering.note(card, to),
                view=rendering.view(card.buttons),
                nonce=key,
                allowed_mentions=mentions,
                suppress_embeds=True,
                silent=not to,
            )
        return str(note.id)

    async def find_note(self, ref: ThreadRef, kind: NoteKind) -> str | None:
        return await history.find_note(self._client, ref, kind)

    async def edit_note(self, ref: ThreadRef, kind: NoteKind, note: str, card: Card) -> None:
        thread = await self._client.open_thread(ref)
        with self._client.needing(ref.channel, SEND):
            await thread.get_partial_message(int(note)).edit(
                content=rendering.note(card, card.to if kind == "reminder" else None),
                view=rendering.view(card.buttons),
                allowed_mentions=discord.AllowedMentions.none(),
            )

    async def delete_note(self, ref: ThreadRef, note: str) -> None:
        """An archived thread may allow this, and nothing else. Discord's documentation says so, but reports differ."""
        thread = self._client.bot.get_partial_messageable(int(ref.thread))
        with suppress(NotFound), self._client.needing(ref.channel, VIEW):
            await thread.get_partial_message(int(note)).delete()
