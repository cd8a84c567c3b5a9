"""One community's presence on its platform: the adapter, the host that it talks to, and the loops that serve it."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Sequence
from typing import Literal

from ...adapters.contract import Adapter, FatalError, Host, PlatformError, TransientError
from ...adapters.platforms import create_adapter
from ...adapters.settings import CommunitySettings
from ...engine.events import Event, Posted, ThreadRef
from ...engine.language import language_to_answer
from ...engine.policy.open_threads import Nearby, should_open, thread_title
from ...engine.secrets import holds_secret
from ..chat.commands import Commands
from ..store import optouts, outbox, people, schedule, signals, sites, threads
from ..store.ingest import mark_unread
from ..store.schema import site_at
from . import digest
from .runtime import Runtime, log
from .sender import OutboxSender
from .sync import ThreadSync

MakeAdapter = Callable[[CommunitySettings, Host], Adapter]


class CommunityService(Commands):
    """Implements `Host`."""

    def __init__(self, runtime: Runtime, settings: CommunitySettings, make: MakeAdapter = create_adapter) -> None:
        super().__init__(runtime, settings)
        self.state: Literal["connecting", "connected", "stopped"] = "connecting"
        self._gaps = 1  # Gaps in the events that the store does not yet allow for; the start is one.
        self._catch_up = asyncio.Event()
        self.adapter = make(settings, self)
        self.sync = ThreadSync(runtime, settings, self.adapter)

    @property
    def is_current(self) -> bool:
        """Whether the store can be trusted to know what has happened in this community's threads."""
        return self.state == "connected" and not self._gaps

    async def open(self) -> None:
        """Sign in, and bring the store in line with the config, in which names and channels may have changed."""
        runtime, channels = self._runtime, self._settings.channels
        await self.adapter.open()
        site, configured = site_at(self.adapter.site), [self.name, *runtime.config.communities]
        for former in await runtime.query(sites.connect, self.name, site, channels, configured, time.time()):
            log.info("%s: took over what was stored under its earlier name, %s", self.name, former)
        await runtime.query(optouts.enforce, time.time())
        await runtime.query(signals.recount, self.name, runtime.config.channel_settings, time.time())
        active = [channel for channel, its in channels.items() if its.mode != "observe"]
        await runtime.query(outbox.reconsider, self.name, active, time.time())

    async def run(self) -> None:
        """Serve until cancelled, or until the platform refuses us for good."""
        runtime = self._runtime
        sender = OutboxSender(runtime, self.name, self.adapter, self.sync, lambda: self.is_current)
        try:
            await runtime.retry_forever(self.name, self.open)
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(runtime.retry_forever(self.name, self._listen))
                tasks.create_task(self._keep_up())
                tasks.create_task(runtime.work(self.name, self.sync.read_next))
                tasks.create_task(self.sync.recheck_forever())
                tasks.create_task(runtime.work(self.name, sender.send_next))
        except* FatalError as group:
            runtime.problem(self.name, f"stopped: {group.exceptions[0]}")
        finally:
            self.state = "stopped"
            await self.adapter.close()

    async def _listen(self) -> None:
        try:
            await self.adapter.listen()
        finally:
            self.disconnected()
        raise TransientError("the connection ended")

    async def _keep_up(self) -> None:
        while True:
            await self._catch_up.wait()
            self._catch_up.clear()
            if gaps := self._gaps:
                await self._runtime.retry_forever(self.name, self.sync.mark_recent_stale)
                self._gaps -= gaps
                self._runtime.wake()
            await self._runtime.retry_forever(self.name, self.sync.catch_up)

    async def reconcile(self) -> None:
        """Look for messages whose events never came; no platform promises to deliver them all."""
        if self.state == "connected":
            self._catch_up.set()

    async def post_digest(self) -> None:
        try:
            if self.is_current:
                await digest.post_if_due(self._runtime, self._settings, self.adapter, self.sync)
        except PlatformError as error:
            self._runtime.report(self.name, error)

    def note_gap(self) -> None:
        self._gaps += 1
        self._catch_up.set()

    async def submit(self, *events: Event) -> None:
        def store_events() -> None:
            with self._runtime.store.transaction():
                self._runtime.dispatcher.receive(events, time.time())
                for ref in {event.ref for event in events}:
                    schedule.mark_unread_if_headless(self._runtime.store, ref)

        await self._write(store_events)

    async def refresh(self, ref: ThreadRef) -> None:
        await self._write(lambda: mark_unread(self._runtime.store, [ref]))

    async def _write(self, write: Callable[[], None]) -> None:
        try:
            await self._runtime.db(write)
        except sqlite3.DatabaseError as error:
            # The platform still has it: read it from there once the store works again.
            self._runtime.report(self.name, error)
            self.note_gap()
        self._runtime.wake()

    async def connected(self) -> None:
        log.info("%s: connected to %s", self.name, self._settings.platform)
        self.state = "connected"
        self.note_gap()

    def disconnected(self) -> None:
        if self.state == "connected":
            self.state = "connecting"

    def resumed(self) -> None:
        self.state = "connected"
        self._runtime.wake()

    async def locate(self, channel: str, post: str) -> ThreadRef | None:
        return await self._runtime.query(threads.locate, self.name, channel, post)

    async def title_for_thread(self, message: Posted, nearby: Sequence[Nearby]) -> str | None:
        if await self._runtime.query(people.has_opted_out, self.name, str(message.post.author)):
            return None
        settings = self._settings.channels[message.ref.channel]
        if not await asyncio.to_thread(should_open, message, nearby, settings, time.time()):
            return None
        text = self._settings.catalogue(message.ref.channel, language_to_answer(message.post.body))
        return thread_title(message) or text("thread.neutral" if holds_secret(message.post.body) else "thread.untitled")

    async def get_state(self, key: str) -> str | None:
        return await self._runtime.db(self._runtime.store.recall, self.name, f"adapter {key}")

    async def set_state(self, key: str, value: str) -> None:
        await self._runtime.db(self._runtime.store.remember, self.name, f"adapter {key}", value)

    def problem(self, text: str) -> None:
        self._runtime.problem(self.name, text)
