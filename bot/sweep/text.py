"""What `answerpin sweep` prints."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from ...adapters.settings import CommunitySettings
from ...engine.limits import LimitError
from ...engine.markup import Kind, parse
from ...engine.policy.sweep import Rule, Verdict
from ...engine.threads import Markup, Post, Thread
from ..plurals import counted
from .applying import Outcome
from .scoring import Scored, Trial

_FEW_PINS = 30
_CAUSES = 5
_VERDICTS: dict[Verdict | None, str] = {
    "sure": "sure enough to apply",
    "unconfirmed": "the asker never acknowledged the reply; --include-unconfirmed takes these too",
    "unsure": "not probable enough",
    "doubted": "the reply is disputed, empty, rejected or in a language that the model does not read",
    "unsettled": "the conversation may still be going on",
    "nonquestion": "probably not a question",
    "decided": "a person has chosen or pinned a reply",
    "no_reply": "no reply to choose",
    None: "past a limit on size, and not scored",
}


def trial_lines(trial: Trial, rule: Rule, has_own_model: bool) -> Iterator[str]:
    if not trial.threads:
        yield "Nobody has marked a solution here, so I cannot say how precise a sweep would be. Read the list first."
        return
    newest = f", the newest of {trial.marked:,}" if trial.marked > trial.threads else ""
    yield f"Tried on {_threads(trial.threads)} in which a person marked the solution{newest}, with the marks hidden:"
    yield "  --above   would pin   the marked reply"
    for row in trial.rows:
        share = f" ({row.right / row.pins:.0%})" if row.pins else ""
        line = f"  {row.above:<7g}   {row.pins:>9,}   {f'{row.right:,}{share}':<16}"
        yield f"{line}   <- this sweep" if row.above == rule.above else line.rstrip()
    if next(row.pins for row in trial.rows if row.above == rule.above) < _FEW_PINS:
        yield f"With fewer than {_FEW_PINS} pins, that share is only a rough guide."
    if has_own_model:
        yield "These figures are the base model's, because your community's model has learned from those marks."
    yield "A reply other than the marked one can be right too. But every marked thread has a solution, so marks cannot"
    yield "show how often a sweep pins in a thread that has none: read some of the list before you apply it."


def summary_lines(scored: Sequence[Scored], rule: Rule) -> Iterator[str]:
    yield f"Scored {_threads(len(scored))}. At a probability of {rule.above:g} or more:"
    counts = Counter(map(_verdict, scored))
    for verdict, meaning in _VERDICTS.items():
        if counts[verdict] or verdict == "sure":
            yield f"  {counts[verdict]:>7,}  {meaning}"


def thread_lines(position: int, scored: Scored, thread: Thread) -> Iterator[str]:
    """Members' text is indented, so that it cannot pass for the listing's own."""
    yield f"#{position}  {scored.probability:.0%}, {_VERDICTS[_verdict(scored)]}"
    yield f"Thread {' '.join((thread.question.url or thread.id).split())}"
    question, reply, response = _posts(scored, thread)
    yield "Question:"
    yield _indented("\n".join([thread.title or "", *(_readable(post.body, thread.markup) for post in question)]))
    if reply:
        yield "The asker's own reply:" if thread.by_asker(reply) else "Reply:"
        yield _indented(_readable(reply.body, thread.markup))
    if response:
        yield "The asker's last word:"
        yield _indented(_readable(response.body, thread.markup))
    yield ""


def thread_row(scored: Scored, thread: Thread) -> dict[str, Any]:
    question, reply, response = _posts(scored, thread)
    return {
        **_identity(thread),
        "probability": round(scored.probability, 4),
        "verdict": _verdict(scored) or "too_large",
        "markup": thread.markup,
        "title": thread.title,
        "question": "\n\n".join(post.body for post in question),
        "reply": reply and {"id": reply.id, "url": reply.url, "body": reply.body},
        "last_word": response and response.body,
    }


def advice_lines(obstacles: Sequence[str | None], settings: CommunitySettings | None) -> Iterator[str]:
    """There is an obstacle, or None, for each thread that is sure enough."""
    yield "Nothing was changed."
    if settings and (possible := obstacles.count(None)):
        yield f"With --apply, {_threads(possible)} would be shown as solved. {settings.sweep_advice}"
    for cause, count in Counter(filter(None, obstacles)).most_common():
        yield f"--apply can do nothing in {_threads(count)}, because {cause}."


def outcome_row(outcome: Outcome, thread: Thread | None) -> dict[str, Any]:
    identity = _identity(thread) if thread else {"thread": None}
    return identity | {"result": outcome.result, "pin": outcome.pin, "badge": outcome.badge, "causes": outcome.causes}


def applied_lines(number: int, outcomes: Sequence[Outcome], settings: CommunitySettings) -> Iterator[str]:
    done, changed, refused = (_with(outcomes, result) for result in ("done", "changed", "refused"))
    shown = f"{sum(its.pin for its in done):,} pinned or accepted"
    if badge := settings.badge:
        shown += f", {sum(its.badge for its in done):,} given the {badge.kind} {badge.name}"
    yield f"Sweep {number} showed {_threads(len(done))} as solved: {shown}."
    if settings.pins and (partly := [its for its in done if its.causes]):
        yield f"In {len(partly):,} of them it could do only one of the two:"
        yield from _causes(partly)
    if changed:
        yield f"It left {_threads(len(changed))} alone that had changed on the platform."
    if refused:
        yield f"It could do nothing in {_threads(len(refused))}, which a later sweep will try again:"
        yield from _causes(refused)
    if done:
        yield f"`answerpin sweep --undo {number}` takes it back."


def undone_lines(number: int, outcomes: Sequence[Outcome]) -> Iterator[str]:
    done, confirmed, refused = (_with(outcomes, result) for result in ("done", "confirmed", "refused"))
    yield f"Sweep {number} is undone in {_threads(len(done))}."
    if confirmed:
        yield f"It stands in {_threads(len(confirmed))} that people have since confirmed or decided."
    if refused:
        yield f"It could not be undone in {_threads(len(refused))}:"
        yield from _causes(refused)


def _with(outcomes: Sequence[Outcome], result: str) -> list[Outcome]:
    return [its for its in outcomes if its.result == result]


def _causes(outcomes: Sequence[Outcome]) -> Iterator[str]:
    counts = Counter(cause for its in outcomes for cause in its.causes)
    for cause, count in counts.most_common(_CAUSES):
        yield f"  {count:>7,}  {cause}"
    if len(counts) > _CAUSES:
        yield f"  And {len(counts) - _CAUSES:,} other causes; --json gives each thread's."


def _threads(count: int) -> str:
    return counted(count, "thread", "threads")


def _verdict(scored: Scored) -> Verdict | None:
    return scored.choice.verdict if scored.choice else None


def _identity(thread: Thread) -> dict[str, Any]:
    return {"community": thread.community, "channel": thread.channel, "thread": thread.id, "url": thread.question.url}


def _posts(scored: Scored, thread: Thread) -> tuple[list[Post], Post | None, Post | None]:
    """The question with the messages that run on from it, the chosen reply, and the asker's last message after that."""
    chosen = scored.choice.reply.id if scored.choice and scored.choice.reply else None
    index = next((n for n, post in enumerate(thread.posts) if post.id == chosen), None)
    if index is None:
        return list(thread.opening()), None, None
    response = next((post for post in reversed(thread.posts[index + 1 :]) if thread.by_asker(post)), None)
    return list(thread.opening()[:index]), thread.posts[index], response


def _readable(body: str, markup: Markup) -> str:
    """Every markup but HTML reads well as it was typed."""
    if markup != "html":
        return body
    forms = {Kind.CODE: "\n```\n{}\n```\n", Kind.INLINE_CODE: "`{}`", Kind.QUOTE: "\n> {}\n", Kind.MENTION: "@{}"}
    try:
        spans = parse(body, markup).spans
    except LimitError:
        return body
    return "".join(text if kind is Kind.PROSE else forms.get(kind, " <{}> ").format(text) for kind, text in spans)


def _indented(text: str) -> str:
    return textwrap.indent("\n".join(line for line in text.splitlines() if line.strip()), "    ")
