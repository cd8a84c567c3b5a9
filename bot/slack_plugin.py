"""Run answerpin inside a Bolt app that already exists: `register(app)`."""

import asyncio
import atexit
import re
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec
from slack_bolt import App, BoltResponse
from slack_bolt.async_app import AsyncApp

from ..adapters.contract import Adapter, Host
from ..adapters.settings import CommunitySettings, secret
from ..adapters.slack.adapter import SlackAdapter
from ..adapters.slack.inbound import CHANNEL_EVENTS, WORKSPACE_EVENTS
from ..adapters.slack.settings import SlackSettings
from ..models.errors import AnswerpinError
from .config import DEFAULT_PATH, Config, load_config
from .service.service import serve

_EVENTS = re.compile(f"^(?:{'|'.join((*CHANNEL_EVENTS, *WORKSPACE_EVENTS))})$")


def register(app: App | AsyncApp, config: str | PathLike[str] = DEFAULT_PATH, community: str | None = None) -> "Plugin":
    """Start answerpin on the app's own connection and bot token, before or after adding the app's listeners.

    `community` is needed only if the config has several on Slack. Raises `AnswerpinError` if the bot cannot start.
    """
    loaded = load_config(Path(config))
    settings = msgspec.structs.replace(_workspace(loaded, community), connection="plugin")
    return Plugin(app, loaded, settings)


def _workspace(config: Config, name: str | None) -> SlackSettings:
    found = [its for its in config.communities.values() if isinstance(its, SlackSettings) and name in (None, its.name)]
    if len(found) > 1:
        raise AnswerpinError(f"name one of the Slack communities: {', '.join(its.name for its in found)}")
    if not found:
        raise AnswerpinError("the config has no Slack community" + (f" {name!r}" if name else ""))
    return found[0]


class Plugin:
    """The bot has a thread and an event loop of its own, so one code serves both kinds of app and delays neither."""

    def __init__(self, app: App | AsyncApp, config: Config, settings: SlackSettings) -> None:
        self._app = app
        self._settings = settings
        self._token = app.client.token or secret(settings.token_env)
        self._adapter: SlackAdapter | None = None
        self._has_fallback = False
        self._stopping: Future[None] = Future()
        started: Future[None] = Future()
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._serve(config, started)), name="answerpin", daemon=True
        )
        self._thread.start()
        started.result()
        atexit.register(self.stop)
        app.use(self._async_middleware if isinstance(app, AsyncApp) else self._middleware)

    def stop(self) -> None:
        """Stop the bot and close its database. This also happens when the program ends."""
        atexit.unregister(self.stop)
        self._adapter = None
        if not self._stopping.done():
            self._stopping.set_result(None)
        self._thread.join()

    async def _serve(self, config: Config, started: Future[None]) -> None:
        try:
            async with serve(config, communities=[self._settings], make=self._make):
                started.set_result(None)
                await asyncio.wrap_future(self._stopping)
        except Exception as error:
            if started.done():
                raise
            started.set_exception(error)

    def _make(self, _: CommunitySettings, host: Host) -> Adapter:
        self._adapter = SlackAdapter(self._settings, host, plugin_token=self._token)
        return self._adapter

    def _middleware(self, body: dict[str, Any], next: Callable[[], BoltResponse]) -> BoltResponse:
        adapter = self._ready()
        return (adapter.take(body) if adapter else None) or next()

    async def _async_middleware(
        self, body: dict[str, Any], next: Callable[[], Awaitable[BoltResponse]]
    ) -> BoltResponse:
        adapter = self._ready()
        return (await adapter.take_async(body) if adapter else None) or await next()

    def _ready(self) -> SlackAdapter | None:
        """Bolt runs only the first listener that matches, so this is middleware: the host still gets each event."""
        if not self._has_fallback:
            # An event with no listener is never acknowledged. By the first request, the host has added all of its own.
            self._has_fallback = True
            self._app.event(_EVENTS)(_async_nothing if isinstance(self._app, AsyncApp) else _nothing)
        return self._adapter


def _nothing() -> None:
    pass


async def _async_nothing() -> None:
    pass
