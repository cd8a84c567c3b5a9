"""`answerpin sweep`: find the solutions in a community's history, and show them."""

from contextlib import closing

import click

from ....models.errors import AnswerpinError
from ..context import CliContext
from ..output import community_option, json_option

_LATEST = 0


@click.command("sweep")
@community_option
@click.option("--channel", metavar="ID", help="Only this channel.")
@click.option("--above", type=float, metavar="P", help="The least probability to apply; the pin threshold by default.")
@click.option("--include-unconfirmed", is_flag=True, help="Also replies that the asker never acknowledged.")
@click.option("--include-solved", is_flag=True, help="Also threads that a person called solved, naming no reply.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="List or apply only the N surest.")
@click.option("--apply", is_flag=True, help="Pin, tag or accept the sure ones. Without it, nothing changes.")
@click.option(
    "--undo",
    type=click.IntRange(_LATEST),
    is_flag=False,
    flag_value=_LATEST,
    metavar="[N]",
    help="Take back the latest sweep, or sweep N.",
)
@json_option
@click.pass_obj
def command(
    context: CliContext,
    community: str | None,
    channel: str | None,
    above: float | None,
    include_unconfirmed: bool,
    include_solved: bool,
    limit: int | None,
    apply: bool,
    undo: int | None,
    as_json: bool,
) -> None:
    """Score every unsolved thread, surest first, and on request show the sure ones as solved."""
    import asyncio

    from ....engine.policy.sweep import Rule
    from ...service.runtime import Runtime
    from ...store.moderation import Scope
    from ..sweep_run import SweepRun

    if above is not None and not 0 < above <= 1:
        raise click.BadParameter("give a probability above 0 and up to 1, such as 0.9", param_hint="--above")
    if undo is not None and (apply or channel or above or limit or include_unconfirmed or include_solved):
        raise click.UsageError("--undo takes back a whole sweep, and goes only with --community and --json")
    store = context.store()
    name = context.community(store, community)
    if channel is not None and channel not in (stored := Scope(name).listed(store)):
        raise AnswerpinError(f"no thread of channel {channel} is stored; there are: {', '.join(stored) or 'none'}")
    with closing(Runtime(context.config, store)) as runtime:
        run = SweepRun(runtime, Scope(name, None if channel is None else [channel]), as_json)
        if undo is not None:
            asyncio.run(run.undo(undo))
            return
        settings = run.connected() if apply else None
        scorer, scored = run.score(Rule(above or run.pin_threshold(), include_unconfirmed), include_solved)
        if settings:
            sure = [its for its in scored if its.is_sure][:limit]
            asyncio.run(run.apply(settings, sure, scorer, include_solved))
        else:
            run.show(scored, limit)
