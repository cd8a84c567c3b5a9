"""What the bot has done in each topic. The forum says neither who accepted an answer nor that a note was deleted."""

import asyncio
from typing import NamedTuple

import msgspec

from ..contract import Host


class OwnAccept(NamedTuple):
    """It is `abandoned` if the topic was out of reach when the bot withdrew it."""

    post: str | None = None
    abandoned: bool = False


class OwnActions:
    """Hold `accepting` from reading a topic's accepts until this record agrees with them."""

    def __init__(self, host: Host) -> None:
        self.accepting = asyncio.Lock()
        self._host = host

    async def accept(self, topic: str) -> OwnAccept:
        return msgspec.json.decode(await self._host.get_state(f"accept {topic}") or "[]", type=OwnAccept)

    async def set_accept(self, topic: str, accept: OwnAccept) -> None:
        await self._save(f"accept {topic}", accept)

    async def notes(self, topic: str) -> dict[str, str]:
        """The id of the note of each kind."""
        return msgspec.json.decode(await self._host.get_state(f"notes {topic}") or "{}", type=dict[str, str])

    async def add_note(self, topic: str, kind: str, note: str) -> None:
        await self._save(f"notes {topic}", await self.notes(topic) | {kind: note})

    async def drop_note(self, topic: str, note: str) -> None:
        await self._save(
            f"notes {topic}", {kind: its for kind, its in (await self.notes(topic)).items() if its != note}
        )

    async def has_flag(self, flag: str) -> bool:
        """`held LABEL`: the forum held a note for approval. `closed TOPIC`: a note waits for the topic to reopen."""
        return await self._host.get_state(flag) == "true"

    async def set_flag(self, flag: str, *, on: bool = True) -> None:
        await self._save(flag, on)

    async def _save(self, key: str, value: object) -> None:
        await self._host.set_state(key, msgspec.json.encode(value).decode())
