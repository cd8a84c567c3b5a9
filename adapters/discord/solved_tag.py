"""The forum tag that shows a thread as solved. A person's is their word and is left alone; the bot's own is neither."""

import discord

from ...engine.events import ThreadRef
from ..contract import Host, NeedsAdmin, NotPossible
from ..own_tag import OwnTag
from .archive import Archive
from .client import DiscordClient, HelpChannel, applied_tags
from .invite import MANAGE

_TAGS_PER_THREAD = 5


def wanted_tag(client: DiscordClient, channel: HelpChannel) -> discord.ForumTag | None:
    """None where no tag is asked for, or can be."""
    name = client.settings.solved_tag
    if name is None or not isinstance(channel, discord.ForumChannel):
        return None
    if tag := client.solved_tag(channel):
        return tag
    raise NeedsAdmin(f"forum {channel.id} has no tag named {name!r}: create it, or change `solved_tag`")


class SolvedTag:
    def __init__(self, client: DiscordClient, host: Host, archive: Archive) -> None:
        self._client = client
        self._own = OwnTag(host)
        self._archive = archive

    async def add(self, ref: ThreadRef) -> None:
        if not (tag := wanted_tag(self._client, await self._client.channel(ref.channel))):
            raise NotPossible("only a forum's threads have tags")
        if tag.id in (tags := applied_tags(await self._client.thread(ref))):
            return
        if len(tags) >= _TAGS_PER_THREAD:
            raise NotPossible(f"thread {ref.thread} has no room for another tag")
        async with self._archive.writable(ref) as thread, self._own.adding(ref, str(tag.id)):
            await self._write(ref, list(dict.fromkeys([*applied_tags(thread), tag.id])))

    async def remove(self, ref: ThreadRef) -> None:
        if not (ours := await self._own.get(ref)):
            return
        if int(ours) in applied_tags(await self._client.thread(ref)):
            async with self._archive.writable(ref) as thread:
                await self._write(ref, [tag for tag in applied_tags(thread) if tag != int(ours)])
        await self._own.forget(ref)

    async def was_ever_added(self, ref: ThreadRef) -> bool:
        return await self._own.get(ref) is not None

    async def fetch_thread(self, ref: ThreadRef) -> tuple[discord.Thread, list[int]]:
        """The thread as it is now, and the tags that people put on it."""
        thread, ours = await self._own.fetch(ref, lambda: self._client.thread(ref), applied_tags)
        return thread, [tag for tag in applied_tags(thread) if str(tag) not in ours]

    async def _write(self, ref: ThreadRef, tags: list[int]) -> None:
        with self._client.needing(ref.channel, MANAGE):
            await self._client.bot.http.edit_channel(int(ref.thread), applied_tags=list(map(str, tags)))
