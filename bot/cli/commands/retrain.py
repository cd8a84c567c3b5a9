"""`answerpin retrain`: learn from a community's feedback."""

import click

from ..context import CliContext
from ..output import community_option, say


@click.command("retrain")
@community_option
@click.pass_obj
def command(context: CliContext, community: str | None) -> None:
    """Learn from a community's feedback, and adopt the result if it is better.

    A running bot keeps answering meanwhile, and takes up the new model without a restart.
    """
    from ...learning.job import Job
    from ...learning.retrain import retrain

    names = context.communities(context.store(), community)
    for name in names:
        said = retrain(Job.of(context.config, context.database_path, name))
        say(said if len(names) == 1 else f"{name}:\n{said}\n")
    if not names:
        say("The database holds no threads yet: `answerpin import` or `answerpin backfill` adds some.")
