"""`answerpin grade`: grade the questions and replies of thread files."""

from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from ..context import CliContext
from ..output import json_option, model_option, say, say_json, thread_files

if TYPE_CHECKING:
    from ....engine.predictions import Tip
    from ....engine.quality import Grades
    from ....engine.threads import Thread


@click.command("grade")
@thread_files
@model_option
@json_option
@click.pass_obj
def command(invocation: CliContext, files: tuple[Path, ...], model: Path | None, as_json: bool) -> None:
    """Grade each question and reply, and show the tips that the asker would get."""
    from ....engine.limits import naming
    from ....engine.progress import progress
    from ....engine.quality import load_grader
    from ....engine.thread_files import read_threads
    from ....engine.tips import find_tips
    from ....engine.tips.draft import quality_of
    from ....engine.tips.question import PostedQuestion

    grader = load_grader(model or invocation.config.models.grader)
    for thread in progress(read_threads(files), "threads"):
        with naming(thread.id):
            grades, tips = grader.grade(thread), find_tips(thread, invocation.config.defaults.tips_off)
            if as_json:
                _print_json(thread, grades, tips, quality_of(PostedQuestion(thread)))
            else:
                _print(thread, grades, tips)


def _print_json(thread: "Thread", grades: "Grades", tips: tuple["Tip", ...], quality: int) -> None:
    question = {"grade": grades.question, "quality": quality, "tips": msgspec.to_builtins(tips)}
    replies = [{"id": reply.id, "grade": grade} for reply, grade in zip(thread.replies, grades.replies, strict=True)]
    say_json({"id": thread.id, "question": question, "replies": replies})


def _print(thread: "Thread", grades: "Grades", tips: tuple["Tip", ...]) -> None:
    from ....engine.markup import heading

    say(f"{thread.id}: {heading(thread.title, thread.question.body, thread.markup)}")
    say(f"  {grades.question.replace('_', ' '):9}  question")
    for tip in tips:
        say(f"             {tip.text} [{tip.id}]")
    for reply, grade in zip(thread.replies, grades.replies, strict=True):
        say(f"  {grade.replace('_', ' '):9}  reply {reply.id}: {heading(None, reply.body, thread.markup)}")
    say()
