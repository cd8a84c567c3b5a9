"""The health check: `GET /health` answers 200 while the database is sound and every community is connected."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from aiohttp import web

from ...models.errors import AnswerpinError
from .community import CommunityService
from .runtime import Runtime


@asynccontextmanager
async def serve_health(runtime: Runtime, services: Sequence[CommunityService]) -> AsyncIterator[None]:
    async def health(_: web.Request) -> web.Response:
        ok = not runtime.damage.is_set() and all(service.is_current for service in services)
        return web.json_response(
            {"ok": ok, "communities": {o.name: o.state for o in services}}, status=200 if ok else 503
        )

    app = web.Application()
    app.router.add_get("/health", health)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, runtime.config.health.host, runtime.config.health.port).start()
        except OSError as error:
            raise AnswerpinError(f"cannot serve the health check; change health.port ({error.strerror})") from error
        yield
    finally:
        await runner.cleanup()
