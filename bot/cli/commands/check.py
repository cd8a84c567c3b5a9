"""`answerpin check`: check a draft question before it is posted."""

from typing import TextIO

import click
import msgspec

from ....engine import limits
from ....models.errors import AnswerpinError
from ..context import CliContext
from ..output import json_option, say, say_json


@click.command("check")
@click.argument("file", default="-", type=click.File(encoding="utf-8-sig"))
@click.option("--title", help="The draft's title, if it will have one.")
@click.option("--previous", type=click.File(encoding="utf-8-sig"), help="An earlier draft to compare this one with.")
@json_option
@click.pass_obj
def command(context: CliContext, file: TextIO, title: str | None, previous: TextIO | None, as_json: bool) -> None:
    """Estimate the quality of a Markdown draft, from FILE or standard input, and give tips on it."""
    from ....engine.language import LANGUAGES
    from ....engine.quality import load_grader
    from ....engine.threads import Post, Thread
    from ....engine.tips import check_draft
    from ...chat.member_views import verdict

    def draft_in(source: TextIO) -> Thread:
        return Thread(id="draft", markup="markdown", title=title, question=Post("draft", _read(source)), replies=())

    draft, off = draft_in(file), context.config.defaults.tips_off
    check = check_draft(draft, off)
    revision = check.compared_with(check_draft(draft_in(previous), off)) if previous else None
    if as_json:
        grade = load_grader(context.config.models.grader).grade(draft).question
        advice = msgspec.to_builtins({"tips": check.tips, "requests": check.requests})
        say_json({"grade": grade, "quality": check.quality, "estimate": check.estimate, "revision": revision, **advice})
        return
    text = context.config.catalogue_in(check.language if check.language in LANGUAGES else "en")
    say(verdict(text, check, revision).plain)
    for tip in (*check.tips, *check.requests):
        say(f"- {text(f'tip.{tip.id}', found=tip.found)} [{tip.id}]")


def _read(file: TextIO) -> str:
    try:
        draft = file.read(limits.MESSAGE_CHARACTERS + 1)
    except UnicodeDecodeError as error:
        raise AnswerpinError("the draft is not UTF-8 text: save it as UTF-8") from error
    if len(draft) > limits.MESSAGE_CHARACTERS:
        raise limits.LimitError(f"the draft is over the limit of {limits.MESSAGE_CHARACTERS:,} characters")
    return draft
