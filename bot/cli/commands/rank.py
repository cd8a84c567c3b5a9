"""`answerpin rank`: which reply solved each thread?"""

from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from ..context import CliContext
from ..output import json_option, model_option, say, say_json, thread_files

if TYPE_CHECKING:
    from ....engine.predictions import Ranking
    from ....engine.threads import Thread

_SHOWN = 3


@click.command("rank")
@thread_files
@model_option
@json_option
@click.pass_obj
def command(context: CliContext, files: tuple[Path, ...], model: Path | None, as_json: bool) -> None:
    """Say which reply solved each thread, and why."""
    from ....engine.limits import naming
    from ....engine.progress import progress
    from ....engine.thread_files import read_threads

    registry = context.registry(model)
    for thread in progress(read_threads(files), "threads"):
        with naming(thread.id):
            ranking = registry.ranker(thread.community).rank(thread)
        (_print_json if as_json else _print)(thread, ranking)


def _print_json(thread: "Thread", ranking: "Ranking") -> None:
    replies = [{"id": r.id, "probability": r.probability, "reasons": r.reasons} for r in ranking.replies]
    status = msgspec.to_builtins(ranking.status)
    say_json({"id": thread.id, "ranking": replies, "none": ranking.none, "status": status})


def _print(thread: "Thread", ranking: "Ranking") -> None:
    from ....engine.markup import heading

    bodies = {reply.id: reply.body for reply in thread.replies}
    say(f"{thread.id}: {heading(thread.title, thread.question.body, thread.markup)}")
    for reply in ranking.replies[:_SHOWN]:
        say(f"  {reply.probability:4.0%}  reply {reply.id}: {heading(None, bodies[reply.id], thread.markup)}")
        if reply.reasons:
            say(f"        because {'; '.join(reply.reasons[:_SHOWN])}")
    say(f"  {ranking.none:4.0%}  none of them\n")
