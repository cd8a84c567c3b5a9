"""The adapter alone, talking to a host that only takes notes."""

import asyncio
import tomllib
from contextlib import asynccontextmanager

import msgspec

from answerpin.adapters.cards import Card, Line
from answerpin.adapters.discord.adapter import create
from answerpin.adapters.discord.settings import DiscordSettings
from answerpin.engine.events import Posted, ThreadRef
from tests.platforms.world import until


class RecordingHost:
    def __init__(self):
        self.events, self.refreshed, self.states, self.problems, self.calls = [], [], [], [], []
        self.memory = {}
        self.taking = asyncio.Event()
        self.taking.set()

    async def submit(self, *events):
        await self.taking.wait()
        self.events += events

    async def refresh(self, place):
        self.refreshed.append(place.thread)

    async def connected(self):
        self.states.append("connected")

    def disconnected(self):
        self.states.append("disconnected")

    def resumed(self):
        self.states.append("resumed")

    async def locate(self, channel, post):
        return next((e.ref for e in self.of(Posted) if (e.ref.channel, e.post.id) == (channel, post)), None)

    async def press(self, *arguments):
        self.calls.append(arguments)
        return Card((Line(("noted",)),))

    check = command = search = press

    async def get_state(self, key):
        return self.memory.get(key)

    async def set_state(self, key, value):
        self.memory[key] = value

    def problem(self, text):
        self.problems.append(text)

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]


class Rig:
    def __init__(self, world, settings=None):
        table = tomllib.loads(world.config("help"))["communities"]["help"]
        table |= {"name": "help", "channels": dict.fromkeys(table["channels"], settings or {})}
        self.world, self.host = world, RecordingHost()
        self.adapter = create(msgspec.convert(table, DiscordSettings), self.host)

    async def __aenter__(self):
        try:
            await self.adapter.open()
        except BaseException:
            await self.adapter.close()
            raise
        return self

    async def __aexit__(self, *_):
        await self.adapter.close()

    def place(self, thread):
        return ThreadRef("help", self.world.channel, thread)

    async def read(self, thread, kind=Posted):
        return [event for event in (await self.adapter.read(self.place(thread))).events if isinstance(event, kind)]

    async def settle(self):
        """Events come in order, so once this one is in, all earlier ones have been handled. It is then forgotten."""
        state = self.world.state
        thread = state.add_thread(self.world.help, state.user("dee"), "marker")
        state.send(thread, state.user("dee"), "marker")
        await until(lambda: self.host.events and self.host.events[-1].ref.thread == thread.id, "the marker")
        self.host.events = [event for event in self.host.events if event.ref.thread != thread.id]
        self.host.refreshed = [its for its in self.host.refreshed if its != thread.id]


@asynccontextmanager
async def listening(world, settings=None, memory=()):
    async with Rig(world, settings) as rig:
        rig.host.memory.update(memory)
        task = asyncio.create_task(rig.adapter.listen())
        try:
            await until(lambda: "connected" in rig.host.states or task.done(), "the adapter to connect")
            rig.host.states[:] = rig.host.states[-1:]
            yield rig
        finally:
            failure = task.exception() if task.done() else None
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
            assert failure is None
