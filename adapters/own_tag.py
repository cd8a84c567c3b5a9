"""Which solved tags are the bot's own. No platform says who set a tag, and only a person's counts as their word."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TypeVar

from ..engine.events import ThreadRef
from .contract import Host, NeedsAdmin, NotPossible

T = TypeVar("T")

_UNSURE = "?"  # Follows a stored tag that the bot has asked for, until the platform confirms it.


@dataclass
class OwnTag:
    host: Host

    async def get(self, ref: ThreadRef) -> str | None:
        """The tag that the bot has put on a thread; empty if it is gone, and None if there never was one."""
        return _tag_in(await self.host.get_state(_key(ref)))

    async def forget(self, ref: ThreadRef) -> None:
        await self.host.set_state(_key(ref), "")

    @asynccontextmanager
    async def adding(self, ref: ThreadRef, tag: str) -> AsyncIterator[None]:
        """Surrounds the call that adds the tag. If its outcome is unknown, a tag that turns up is the bot's."""
        await self.host.set_state(_key(ref), tag + _UNSURE)
        try:
            yield
        except (NeedsAdmin, NotPossible):
            await self.forget(ref)
            raise
        await self.host.set_state(_key(ref), tag)

    async def fetch(
        self, ref: ThreadRef, fetch: Callable[[], Awaitable[T]], tags_of: Callable[[T], Iterable[object]]
    ) -> tuple[T, set[str]]:
        """A thread as it is now, and the tags that are not people's. The bot may be tagging it at the same time."""
        before = await self.host.get_state(_key(ref))
        thread = await fetch()
        after = await self.host.get_state(_key(ref))
        if before and before == after:
            is_there = _tag_in(before) in set(map(str, tags_of(thread)))
            if is_there and before.endswith(_UNSURE):
                await self.host.set_state(_key(ref), before.removesuffix(_UNSURE))
            elif not (is_there or before.endswith(_UNSURE)):
                await self.forget(ref)  # A person took it off. If it comes back, it is theirs.
        return thread, set(filter(None, map(_tag_in, (before, after))))


def _key(ref: ThreadRef) -> str:
    return f"solved tag {ref.thread}"


def _tag_in(stored: str | None) -> str | None:
    return stored and stored.removesuffix(_UNSURE)
