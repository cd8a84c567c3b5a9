"""The moderators' views, as cards. Chat and the command line show the same ones."""

from collections.abc import Sequence
from pathlib import Path

from ...adapters.cards import Button, Card, Line, Link, line, linked
from ...engine.text import ENGLISH, Catalogue
from ..learning.registry import describe
from ..plurals import counted
from ..store import moderation
from ..store.database import Store
from ..store.moderation import Candidate, Entry, Scope, SkippedForms

_FORM_BOTS = 2


def status(store: Store, scope: Scope, base: Path | None, problems: Sequence[str] = ()) -> Card:
    totals = moderation.totals(store, scope)
    states = totals.states
    facts = [
        f"Solved: {states['solved']:,}",
        f"Solved by a person's mark: {totals.marked:,}",
        f"Solved by a person's word, tag or reaction: {totals.declared - totals.marked:,}",
        f"Solved by my judgement: {states['solved'] - totals.declared:,}",
        f"Answered, but not confirmed: {states['answered']:,}",
        f"Waiting for an answer: {states['waiting']:,}",
        f"Unanswered: {states['unanswered']:,}",
        f"Not a question: {states['nonquestion']:,}",
        f"Suggestions awaiting an answer: {totals.suggested:,}",
        f"Still to read, evaluate or update: {totals.pending:,}",
        f"Model: {describe(store, scope.community, base)}",
        *(f"Problem: {problem}" for problem in problems),
    ]
    return Card((Line((f"Threads in {scope.community}: {states.total():,}",)), *(Line((f,), True) for f in facts)))


def queue(entries: Sequence[Entry], skipped: Sequence[SkippedForms], now: float, text: Catalogue = ENGLISH) -> Card:
    unanswered, waiting = (
        [_listed(text, e, now) for e in entries if e.state == its] for its in ("unanswered", "waiting")
    )
    nothing = "queue.empty_as_far_as_read" if skipped else "queue.empty"
    lines = [line(text, "queue.unanswered" if unanswered else nothing), *unanswered]
    if waiting:
        lines += [line(text, "queue.waiting"), *waiting]
    return Card((*lines, *(Line((skipped_advice(its),)) for its in skipped[:_FORM_BOTS])), text=text)


def skipped_advice(skipped: SkippedForms) -> str:
    posts = counted(skipped.posts, "post", "posts")
    advice = f'If they are members\' questions, add "{skipped.bot}" to form_bots, restart the bot and run backfill.'
    return f"Skipped {posts} by the bot {skipped.name}. {advice}"


def digest(text: Catalogue, entries: Sequence[Entry], total: int, days: int, now: float) -> Card:
    more = [line(text, "digest.more", count=total - len(entries))] if total > len(entries) else []
    listed = (_listed(text, entry, now) for entry in entries)
    return Card((line(text, "digest.heading", days=days, count=total), *listed, *more), text=text)


def _listed(text: Catalogue, entry: Entry, now: float) -> Line:
    if entry.asked is None:
        return Line((linked(entry.heading, entry.url),), bullet=True)
    minutes = max(0, round((now - entry.asked) / 60))
    unit, size = ("minutes", 1) if minutes < 120 else ("hours", 60) if minutes < 48 * 60 else ("days", 24 * 60)
    return line(text, f"queue.{unit}_old", Link(entry.heading, entry.url or ""), bullet=True, count=minutes // size)


def review(candidates: Sequence[Candidate], unscored: int = 0) -> Card:
    rest = [Line((unscored_advice(unscored),))] if unscored else []
    if not candidates:
        return Card(tuple(rest) or (Line(("No thread is waiting for review.",)),))
    lines = [Line(("Did these replies solve their threads?",))]
    buttons: list[Button] = []
    for number, candidate in enumerate(candidates, 1):
        ref = candidate.question.ref
        lines += [
            Line((f"#{number} ", linked(candidate.question.heading, candidate.question.url))),
            proposal(candidate),
        ]
        buttons += [
            Button(f"#{number} That's it", "mark", ref, candidate.reply),
            Button(f"#{number} Not it", "reject", ref, candidate.reply),
        ]
    return Card((*lines, *rest), tuple(buttons))


def unscored_advice(count: int) -> str:
    return f"Older threads not scored yet: {count:,}. Each review scores more, and `answerpin review --all` the rest."


def proposal(candidate: Candidate) -> Line:
    return Line((linked(candidate.heading, candidate.url), f" ({candidate.probability:.0%})"), bullet=True)
