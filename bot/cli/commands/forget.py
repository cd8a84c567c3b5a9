"""`answerpin forget`: erase a member or a community."""

import time

import click

from ....models.errors import AnswerpinError
from ...plurals import counted
from ..context import CliContext
from ..output import community_option, say

_FLUSH_ATTEMPTS = 20


@click.command("forget")
@click.argument("member", required=False)
@community_option
@click.option("--everything", is_flag=True, help="Erase the whole community, and its models.")
@click.option("--yes", is_flag=True, help="Do not ask before erasing a community.")
@click.pass_obj
def command(context: CliContext, member: str | None, community: str | None, everything: bool, yes: bool) -> None:
    """Erase a member's data, and ignore them from now on.

    MEMBER is their id on the platform, or their display name if only one member has it.
    """
    from ...store import erasure, model_versions, optouts, people, sites

    if (member is None) != everything:
        raise click.UsageError("give either a MEMBER or --everything")
    store = context.store()
    name = context.community(store, community)
    if member is None:
        if not yes:
            click.confirm(f"Erase every thread, label and model of {name}?", abort=True)
        said = f"Erased {counted(erasure.forget_community(store, name), 'thread', 'threads')} of {name}."
    else:
        matches = people.matching(store, sites.siblings(store, name), member)
        if not matches:
            raise AnswerpinError(f"{name} has no member with the id or name {member!r}, so nothing was erased")
        if len(matches) > 1:
            raise AnswerpinError(f"several members are called {member!r}; give one of their ids: {', '.join(matches)}")
        erased = counted(optouts.opt_out(store, name, matches[0], time.time()), "message", "messages")
        said = f"Erased {erased} of {member} in {name}, with their feedback. They are ignored from now on."
    for outdated in model_versions.with_erased(store):
        from ...learning.job import Job
        from ...learning.retrain import retrain

        try:
            say(retrain(Job.of(context.config, context.database_path, outdated, only_erase=True)))
        except AnswerpinError as error:
            say(f"The models of {outdated} follow at the next `answerpin retrain`, or while the bot runs: {error}.")
    for _ in range(_FLUSH_ATTEMPTS):
        if store.flush():
            return say(said)
        time.sleep(0.1)
    raise AnswerpinError(
        "the data is deleted, but its text is still on the disk, because another program is reading the database. "
        "It goes when that program has finished and the bot is running, or when the last program closes the database"
    )
