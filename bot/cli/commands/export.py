"""`answerpin export`: write the stored threads in the thread format."""

import sys

import click

from ..context import CliContext
from ..output import community_option


@click.command("export")
@community_option
@click.pass_obj
def command(context: CliContext, community: str | None) -> None:
    """Write the stored threads to standard output.

    `accepted` holds the replies that people marked or pinned, never the bot's guesses.
    """
    from msgspec.structs import replace

    from ....engine.progress import progress
    from ....engine.thread_files import encode_thread
    from ...store.threads import community_threads

    store, output = context.store(), sys.stdout.buffer
    for name in context.communities(store, community):
        settings = context.config.communities.get(name)
        for stored in progress(community_threads(store, name), "threads"):
            platform = stored.thread.platform or (settings.platform if settings else None)
            output.write(f"{encode_thread(replace(stored.thread, platform=platform))}\n".encode())
