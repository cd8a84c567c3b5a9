"""`answerpin queue`: which questions has nobody answered?"""

import time

import click

from ..context import CliContext
from ..output import community_option, say, say_card


@click.command("queue")
@community_option
@click.option("--limit", default=20, show_default=True, type=click.IntRange(1, 100_000))
@click.pass_obj
def command(context: CliContext, community: str | None, limit: int) -> None:
    """List the threads that wait for a reply, newest first."""
    from ...chat import moderator_views
    from ...store.moderation import Scope, queue, skipped_forms

    store = context.store()
    for name in context.communities(store, community):
        say(name)
        scope = Scope(name)
        say_card(moderator_views.queue(queue(store, scope, limit), skipped_forms(store, scope), time.time()))
