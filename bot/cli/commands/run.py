"""`answerpin run`: serve the configured communities."""

import contextlib
import signal

import click

from ..context import CliContext


class _NeedsAdmin(click.ClickException):
    """A supervisor should not restart on this status: Discord resets a token that signs in too often."""

    exit_code = 78


@click.command("run")
@click.pass_obj
def command(context: CliContext) -> None:
    """Serve the configured communities until stopped."""
    import asyncio

    from ...service.logs import log_to_stderr

    communities = context.config.communities.values()
    if not communities:
        raise _NeedsAdmin("no community is configured: `answerpin init` writes a starter config")
    if missing := [name for settings in communities for name in settings.missing_variables()]:
        raise _NeedsAdmin(f"these environment variables are not set: {', '.join(dict.fromkeys(missing))}")
    log_to_stderr(communities)
    with contextlib.suppress(asyncio.CancelledError, KeyboardInterrupt):
        asyncio.run(_serve(context))
        raise _NeedsAdmin("every community has stopped; the log above says what to change")


async def _serve(context: CliContext) -> None:
    import asyncio

    from ...service.service import serve

    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    assert task is not None
    signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(task.cancel))
    async with serve(context.config, context.database_path) as service:
        await service.wait()
