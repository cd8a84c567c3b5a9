"""`answerpin backfill`: store the history of the help channels."""

from collections import Counter
from typing import TYPE_CHECKING

import click

from ....models.errors import AnswerpinError
from ..context import CliContext
from ..output import community_option, say

if TYPE_CHECKING:
    from ....adapters.settings import CommunitySettings
    from ...service.runtime import Runtime


@click.command("backfill")
@community_option
@click.option("--channel", metavar="ID", help="Only this channel.")
@click.option("--restart", is_flag=True, help="Start from the newest thread, not where the last run stopped.")
@click.pass_obj
def command(context: CliContext, community: str | None, channel: str | None, restart: bool) -> None:
    """Store the channels' history, posting nothing."""
    import asyncio
    from contextlib import closing

    from ...service.logs import log_to_stderr
    from ...service.runtime import Runtime

    config = context.config
    communities = [settings for name, settings in config.communities.items() if community in (None, name)]
    work = [(s, channels) for s in communities if (channels := [c for c in s.channels if channel in (None, c)])]
    if not work:
        raise AnswerpinError("the config lists no such channel" if channel else "the config has no such community")
    log_to_stderr(communities)
    with closing(Runtime(config, context.store(create=True))) as runtime:
        failures = sum(asyncio.run(_backfill(runtime, settings, channels, restart)) for settings, channels in work)
        runtime.store.flush()
    if failures:
        raise AnswerpinError("some threads could not be read; the rest are stored")


async def _backfill(runtime: "Runtime", settings: "CommunitySettings", channels: list[str], restart: bool) -> int:
    """Returns how many threads could not be read."""
    from tqdm import tqdm

    from ...service.community import CommunityService

    service, failures = CommunityService(runtime, settings), 0
    try:
        await service.open()
        for channel in channels:
            outcomes = Counter[str | None]()
            with tqdm(desc=f"{service.name} {channel}", unit=" threads", disable=None, leave=False) as bar:
                async for failure in service.sync.backfill(channel, restart=restart):
                    outcomes[failure] += 1
                    bar.update()
            say(f"{service.name}, channel {channel}: read {outcomes.pop(None, 0):,} threads")
            for failure, count in outcomes.items():
                say(f"  could not read {count:,}: {failure}")
            failures += outcomes.total()
    finally:
        await service.adapter.close()
    return failures
