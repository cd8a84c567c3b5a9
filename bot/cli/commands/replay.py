"""`answerpin replay`: what would the bot have done?"""

from collections import Counter
from pathlib import Path

import click

from ...plurals import counted
from ..context import CliContext
from ..output import json_option, model_option, say, say_json, thread_files


@click.command("replay")
@thread_files
@model_option
@json_option
@click.pass_obj
def command(context: CliContext, files: tuple[Path, ...], model: Path | None, as_json: bool) -> None:
    """Show what the bot would have done in each thread."""
    import msgspec

    from ....engine.limits import LimitError
    from ....engine.policy.simulate import simulate
    from ....engine.progress import progress
    from ....engine.thread_files import read_threads

    registry, counts, threads = context.registry(model), Counter[str](), 0
    for thread in progress(read_threads(files), "threads"):
        threads += 1
        settings = context.config.channel_settings(thread.community, thread.channel or "")
        settings = msgspec.structs.replace(settings, tips_off=settings.tips_off | registry.muted_tips(thread.community))
        try:
            steps = list(simulate(thread, registry.ranker(thread.community), settings))
        except LimitError as error:
            click.echo(f"thread {thread.id!r} is not scored: {error}", err=True)
            continue
        for step in steps:
            action, reply, detail = step.action.action, step.action.reply, step.action.detail
            if action == "solved":  # The note that comes with a pin is part of that one action.
                continue
            counts[action] += 1
            if as_json:
                say_json({"thread": thread.id, "action": action, "reply": reply, "detail": detail})
            else:
                subject = f" reply {reply}" if reply else " the tips" * (action == "withdraw")
                say(f"{thread.id}: {action}{subject}" + (f" ({', '.join(detail)})" if detail else ""))
    if not as_json:
        say(
            f"{counted(threads, 'thread', 'threads')}: "
            + (", ".join(f"{n:,} {action}" for action, n in counts.most_common()) or "no action")
        )
