"""The two ways in which Slack reaches the bot: a WebSocket that we open, or signed requests to a port of ours."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from typing import Any
from urllib.parse import urlsplit
from urllib.request import proxy_bypass

import aiohttp
from aiohttp import web
from slack_bolt import BoltResponse
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp

from ..contract import NeedsAdmin, TransientError
from .client import SlackClient, library_log
from .settings import SlackSettings

Connected = Callable[[], Awaitable[None]]

HTTP_PATH = "/slack/events"
BODY_BYTES = 2 * 1024 * 1024
_CONNECT_SECONDS = 20.0
_WATCH_SECONDS = 0.2
# The SDK's errors quote the socket's address, which is a secret.
_no_log = logging.getLogger("answerpin.slack.socket")
_no_log.disabled = True


def bolt_app(
    client: SlackClient, take: Callable[[Mapping[str, Any]], Awaitable[BoltResponse | None]], signing_secret: str = ""
) -> AsyncApp:
    """An app that gives each verified request to `take`, and acknowledges it whether or not it is of use.

    `take` comes before Bolt's filter on a bot's own events, which would hide the deletion of a note.
    """

    async def handle(body: dict[str, Any], next: Callable[[], Awaitable[BoltResponse]]) -> BoltResponse:
        if body.get("type") == "url_verification":
            return await next()
        return await take(body) or BoltResponse(status=200)

    return AsyncApp(
        name=library_log.name,  # Bolt gives the logger of this name its own level.
        client=client.web,
        signing_secret=signing_secret,
        before_authorize=handle,
        logger=library_log,
    )


async def serve_socket(app: AsyncApp, client: SlackClient, connected: Connected) -> None:
    """Returns when the connection is lost. Left to itself the SDK would reconnect unseen, even with a revoked token."""
    url, is_switched_off = await client.socket_url(), asyncio.Event()

    async def on_frame(frame: aiohttp.WSMessage) -> None:
        match frame.json():
            case {"type": "hello"}:
                await connected()
            case {"type": "disconnect", "reason": "link_disabled"}:
                is_switched_off.set()

    handler = AsyncSocketModeHandler(app, client.app_token, _no_log)
    socket = handler.client
    socket.wss_uri, socket.default_auto_reconnect_enabled = url, False
    socket.on_message_listeners.append(on_frame)
    if proxy_bypass(urlsplit(url).hostname or ""):
        socket.proxy = None  # The SDK ignores NO_PROXY.
    try:
        await asyncio.wait_for(handler.connect_async(), _CONNECT_SECONDS)  # type: ignore[no-untyped-call]
        while await socket.is_connected() and not is_switched_off.is_set():  # noqa: ASYNC110
            await asyncio.sleep(_WATCH_SECONDS)
    except TimeoutError:
        raise TransientError("cannot open a Socket Mode connection to Slack") from None
    finally:
        await handler.close_async()  # type: ignore[no-untyped-call]
    if is_switched_off.is_set():
        raise NeedsAdmin('Socket Mode is off for the Slack app: turn it on, or set connection = "http"')


async def serve_http(app: AsyncApp, settings: SlackSettings, connected: Connected) -> None:
    """Serve until cancelled. Bolt refuses a request whose signature is wrong or over five minutes old."""

    async def handle(request: web.Request) -> web.Response:
        try:
            parsed = await to_bolt_request(request)
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
            # Bolt reads a body before it checks the signature, and expects Slack's shapes.
            raise web.HTTPBadRequest(text="this is not a request from Slack") from None
        return await to_aiohttp_response(await app.async_dispatch(parsed))

    server = web.Application(client_max_size=BODY_BYTES)
    server.router.add_post(HTTP_PATH, handle)
    runner = web.AppRunner(server, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, settings.http_host, settings.http_port).start()
        except OSError as error:
            where = f"{settings.http_host}:{settings.http_port}"
            raise NeedsAdmin(
                f"cannot listen on {where} ({error.strerror}): change `http_host` or `http_port`"
            ) from None
        await connected()
        await asyncio.Event().wait()
    finally:
        await runner.cleanup()
