"""Receive signed webhooks. A hook only says where to look: its headers are unsigned, and it can be replayed."""

import hashlib
import hmac
from collections.abc import Awaitable, Callable

import msgspec
from aiohttp import web

from ..contract import NeedsAdmin
from ..settings import secret
from .settings import DiscourseSettings

PATH = "/discourse"
BODY_BYTES = 1024 * 1024


class Subject(msgspec.Struct, frozen=True):
    """A post or a topic."""

    id: int
    topic_id: int | None = None
    post_number: int | None = None
    category_id: int | None = None
    user_id: int | None = None
    topic_archetype: str | None = None
    cooked: str | None = None


class Like(msgspec.Struct, frozen=True):
    """Most reactions count as likes."""

    post: Subject | None = None


class Hook(msgspec.Struct, frozen=True):
    post: Subject | None = None
    solved: Subject | None = None
    topic: Subject | None = None
    like: Like | None = None


class Receiver:
    def __init__(self, settings: DiscourseSettings, take: Callable[[Hook], Awaitable[None]]) -> None:
        self._settings = settings
        self._take = take
        self._runner: web.AppRunner | None = None

    async def start(self) -> None:
        """Does nothing if there is no port to listen on, or it listens already."""
        settings = self._settings
        if settings.webhook_port is None or self._runner is not None:
            return
        self._secret = secret(settings.webhook_secret_env).encode()
        app = web.Application(client_max_size=BODY_BYTES)
        app.router.add_post(PATH, self._receive)
        runner = self._runner = web.AppRunner(app, access_log=None, auto_decompress=False, shutdown_timeout=1)
        await runner.setup()
        try:
            await web.TCPSite(runner, settings.webhook_host, settings.webhook_port).start()
        except OSError as error:
            await self.stop()
            raise NeedsAdmin(
                f"cannot receive webhooks on {settings.webhook_host} port {settings.webhook_port}, so the bot only "
                f"polls: change webhook_host or webhook_port ({error.strerror})"
            ) from error

    async def stop(self) -> None:
        if self._runner is not None:
            await self._runner.cleanup()
            self._runner = None

    async def _receive(self, request: web.Request) -> web.StreamResponse:
        if (request.content_length or 0) > BODY_BYTES:
            raise web.HTTPRequestEntityTooLarge(BODY_BYTES, request.content_length or 0)
        body = await request.read()
        expected = "sha256=" + hmac.new(self._secret, body, hashlib.sha256).hexdigest()
        signature = request.headers.get("X-Discourse-Event-Signature", "")
        if not (signature.isascii() and hmac.compare_digest(signature, expected)):
            raise web.HTTPUnauthorized(text="The signature is missing or wrong: give the hook and the bot one secret.")
        try:
            hook = msgspec.json.decode(body, type=Hook)
        except (msgspec.DecodeError, RecursionError):
            raise web.HTTPBadRequest(
                text="That is no hook in JSON: set its content type to application/json."
            ) from None
        response = web.Response(text="ok")
        await response.prepare(request)
        await response.write_eof()
        await self._take(hook)
        return response
