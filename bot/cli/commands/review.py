"""`answerpin review`: confirm or reject the model's predictions."""

import math
import sys
import time
from contextlib import closing

import click

from ..context import CliContext
from ..output import community_option, say, say_card

OPERATOR = "(command line)"


@click.command("review")
@community_option
@click.option("--limit", default=20, show_default=True, type=click.IntRange(1, 100_000))
@click.option("--ask/--list", default=None, help="Ask about each thread, or only list them; asks in a terminal.")
@click.option("--all", "score_all", is_flag=True, help="First score every stored thread, however many there are.")
@click.pass_obj
def command(context: CliContext, community: str | None, limit: int, ask: bool | None, score_all: bool) -> None:
    """Confirm probably solved threads, one key each."""
    import asyncio

    from ....adapters.cards import Press
    from ....engine.events import Actor
    from ...chat import moderator_views
    from ...chat.feedback import handle_feedback
    from ...chat.review import score_for_review
    from ...service.runtime import Runtime
    from ...store import moderation

    store = context.store()
    scope = moderation.Scope(context.community(store, community))
    with closing(Runtime(context.config, store)) as runtime:
        unscored = asyncio.run(score_for_review(runtime, scope, math.inf if score_all else limit))
    candidates, dispatcher = moderation.to_review(store, scope, limit), runtime.dispatcher
    if not candidates or not (sys.stdin.isatty() if ask is None else ask):
        say_card(moderator_views.review(candidates, unscored))
        return
    if unscored:
        say(moderator_views.unscored_advice(unscored))
    for candidate in candidates:
        say_card(moderator_views.review([candidate]))
        click.echo("[y]es, [n]o, [s]kip or [q]uit? ", nl=False)
        while (key := click.getchar().lower() or "q") not in "ynsq":
            pass
        say(key)
        if key == "q":
            return
        if key != "s":
            press: Press = "mark" if key == "y" else "reject"
            by, now = Actor(OPERATOR, moderator=True), time.time()
            say_card(handle_feedback(dispatcher, press, candidate.question.ref, candidate.reply, by, now, now))
