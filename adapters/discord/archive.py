"""Archive and reopen threads, and work in an archived one without leaving it open."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import discord

from ...engine.events import ThreadRef
from ..contract import Closure, Host, NeedsAdmin, NotFound, NotPossible, PlatformError
from .client import DiscordClient, lacking
from .invite import HISTORY, MANAGE, VIEW
from .translate import from_library

_REOPENED = "reopened thread"
_RECENT_MESSAGES = 10


class Archive:
    def __init__(self, client: DiscordClient, host: Host) -> None:
        self._client = client
        self._host = host
        self._one_at_a_time = asyncio.Lock()

    async def closure(self, ref: ThreadRef) -> Closure | None:
        thread = await self._client.thread(ref)
        if thread.locked:
            return "closed"
        return "archived" if thread.archived and not await self._may_archive(thread) else None

    async def _may_archive(self, thread: discord.Thread) -> bool:
        """Anyone may reopen a thread, but not archive it again."""
        return thread.owner_id == self._client.me or await self._client.may(str(thread.parent_id), MANAGE)

    async def set_archived(self, ref: ThreadRef, archived: bool) -> None:
        thread = await self._client.thread(ref)
        if thread.archived != archived:
            if thread.locked and not archived:
                raise NotPossible(f"thread {thread.id} is locked")
            await self._write(ref, archived)

    @asynccontextmanager
    async def writable(self, ref: ThreadRef) -> AsyncIterator[discord.Thread]:
        """The thread, open until the block ends. Discord refuses pins and tags in an archived one.

        A lock is a moderator's decision, and is left alone.
        """
        async with self._one_at_a_time:
            await self._restore()
            thread = await self._client.thread(ref)
            if thread.locked:
                raise NotPossible(f"thread {thread.id} is locked")
            if not thread.archived:
                yield thread
                return
            if not await self._may_archive(thread):
                raise NotPossible(f"to work in archived threads {lacking(ref.channel, MANAGE)}")
            await self._host.set_state(_REOPENED, f"{ref.channel} {ref.thread} {time.time()}")
            try:
                await self._write(ref, archived=False)
                yield thread
            except PlatformError:
                await self._restore()
                raise
            await self._restore()

    async def recover(self) -> None:
        """Finish what a crash interrupted."""
        async with self._one_at_a_time:
            await self._restore()

    async def _restore(self) -> None:
        """Archive the thread that `writable` reopened, unless a member has written in it since."""
        if not (reopened := await self._host.get_state(_REOPENED)):
            return
        channel, key, since = reopened.split()
        ref = ThreadRef(self._client.settings.name, channel, key)
        try:
            with suppress(NotFound, NotPossible), self._client.needing(channel, VIEW, HISTORY):
                thread = await self._client.thread(ref)
                recent = [from_library(message) async for message in thread.history(limit=_RECENT_MESSAGES)]
                is_in_use = any(its.is_members and its.created.timestamp() > float(since) for its in recent)
                if not (thread.archived or is_in_use):
                    await self._write(ref, archived=True)
        except NeedsAdmin as error:  # One thread must not hold up the others.
            self._host.problem(str(error))
        await self._host.set_state(_REOPENED, "")

    async def _write(self, ref: ThreadRef, archived: bool) -> None:
        with self._client.needing(ref.channel, MANAGE):
            await self._client.bot.http.edit_channel(int(ref.thread), archived=archived)
