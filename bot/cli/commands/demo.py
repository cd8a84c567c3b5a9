"""`answerpin demo`: a few invented threads, through the real model."""

import shutil
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..output import say

if TYPE_CHECKING:
    from ....engine.policy.simulate import Step
    from ....engine.threads import Thread

THREADS = Path(__file__).parent.with_name("demo.jsonl")
_MARGIN = 22


@click.command("demo")
def command() -> None:
    """Watch the bot work on a few example threads."""
    from ....engine.markup import Kind, parse
    from ....engine.playback import arrival_times
    from ....engine.policy.settings import ChannelSettings
    from ....engine.policy.simulate import simulate
    from ....engine.ranking import load_ranker
    from ....engine.thread_files import read_threads

    ranker = load_ranker()
    for thread in read_threads([THREADS]):
        click.secho(f"\n#{thread.channel}" + (f": {thread.title}" if thread.title else ""), bold=True)
        times, steps = arrival_times(thread), list(simulate(thread, ranker, ChannelSettings()))
        for index, post in enumerate(thread.posts):
            spans = parse(post.body, thread.markup).spans
            text = "".join(f"`{s.text}`" if s.kind is Kind.INLINE_CODE else s.text for s in spans)
            _speak(times[index] - times[0], post.author or "", text, None)
            for step in steps:
                if step.replies == index:
                    _speak(step.at - times[0], "answerpin", _narrate(step, thread), "green")
        if not steps:
            say(" " * _MARGIN + "(answerpin stays silent)")


def _narrate(step: "Step", thread: "Thread") -> str:
    from ....engine.playback import ref_of
    from ....engine.policy.shown import AnswerNote, TipsNote
    from ....engine.text import ENGLISH
    from ...chat.member_views import answer_note, tips_note

    author = next((reply.author for reply in thread.replies if reply.id == step.action.reply), None)
    if isinstance(step.content, AnswerNote):
        card, pointer = answer_note(ENGLISH, step.content, ref_of(thread), "#"), f"(links {author}'s reply) "
    elif isinstance(step.content, TipsNote):
        card, pointer = tips_note(ENGLISH, step.content.tips, (), ref_of(thread)), ""
    elif step.action.action == "withdraw":
        return "(deletes its note)" if author else "(deletes its tips)"
    else:
        return f"({step.action.action}s {author}'s reply)"
    return f"{pointer}{card.plain}\n" + " ".join(f"[{button.label}]" for button in card.buttons)


def _speak(seconds: float, name: str, text: str, colour: str | None) -> None:
    width = min(shutil.get_terminal_size().columns, 110) - _MARGIN
    lines = [part for line in text.split("\n") for part in textwrap.wrap(line, max(width, 30))]
    click.secho(f"{seconds / 60:>5.0f} min  {name:<11}" + ("\n" + " " * _MARGIN).join(lines), fg=colour)
