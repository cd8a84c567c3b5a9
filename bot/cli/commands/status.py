"""`answerpin status`: how do things stand?"""

import click

from ..context import CliContext
from ..output import community_option, say, say_card


@click.command("status")
@community_option
@click.pass_obj
def command(context: CliContext, community: str | None) -> None:
    """Count each community's threads by their state."""
    from ...chat import moderator_views
    from ...store.moderation import Scope

    store = context.store(check=True)
    names = context.communities(store, community)
    for name in names:
        say_card(moderator_views.status(store, Scope(name), context.config.models.ranker))
    if not names:
        say("The database holds no threads yet.")
