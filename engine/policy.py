"""The state that a thread should be in: a pure function of the thread, its assessment and the settings."""

from typing import Literal

import msgspec

from .assessment import Assessment, Case
from .behaviour import Behaviour
from .similarity import Citation
from .verdicts import Tip

_REASONS = 2
_TIPS_LATE_SECONDS = 900  # Tips that could not be given on time would land in the middle of a conversation.


class AnswerNote(msgspec.Struct, frozen=True):
    """`solved` and `suggested` are the model's word; `marked` is a human's."""

    kind: Literal["solved", "suggested", "marked"]
    reply: str
    reasons: tuple[str, ...] = ()


class TipsNote(msgspec.Struct, frozen=True):
    tips: tuple[Tip, ...]
    similar: tuple[Citation, ...] = ()


class State(msgspec.Struct, frozen=True):
    """Everything that the bot shows in a thread."""

    pin: str | None = None
    answer: AnswerNote | None = None
    tips: TipsNote | None = None


def decide(case: Case, assessment: Assessment, behaviour: Behaviour, shown: State, now: float) -> State:
    """`shown` only holds things steady while a conversation settles, and bounds what old threads may gain."""
    answer = _answer(case, assessment, behaviour, shown)
    pin = answer.reply if answer and answer.kind != "suggested" else None
    if _keeps(assessment, shown.pin) and shown.answer is None and _is_candidate(shown.pin, case):
        pin = shown.pin  # Its note was deleted or refused.
    if pin in case.standing.pinned:
        pin = None
    tips = None if answer and answer.kind != "suggested" else _tips(case, assessment, behaviour, shown, now)
    if _is_quiet(case, answer, behaviour, shown, now):
        if shown.answer and shown.answer.kind == "marked" and not (answer and answer.kind == "marked"):
            return State(tips=tips)  # The mark was taken back, and the model does not inherit its pin.
        return State(pin if pin == shown.pin else None, _no_louder(answer, shown.answer), tips)
    return State(pin, answer, tips)


def _is_quiet(case: Case, answer: AnswerNote | None, behaviour: Behaviour, shown: State, now: float) -> bool:
    """A ruling wakes an old thread only for a human's choice, or to bring back what the bot showed before."""
    if behaviour.mode == "observe":
        return True
    is_marked = answer is not None and answer.kind == "marked"
    if is_marked and (shown.pin or shown.answer):
        return False
    invited = is_marked or (answer is not None and answer.reply in case.proposed)
    since = max(case.times[-1], case.standing.last_ruling) if invited else case.times[-1]
    return now - since > behaviour.quiet_after_hours * 3600


def _tips(case: Case, assessment: Assessment, behaviour: Behaviour, shown: State, now: float) -> TipsNote | None:
    if assessment.tips_settle is not None:
        return shown.tips
    if assessment.tips is None or not (assessment.tips or case.similar):
        return None
    if shown.tips is None and (behaviour.mode == "observe" or now - assessment.tips_since > _TIPS_LATE_SECONDS):
        return None
    return TipsNote(assessment.tips, case.similar)


def _answer(case: Case, assessment: Assessment, behaviour: Behaviour, shown: State) -> AnswerNote | None:
    if solution := case.standing.solution:
        if solution.verb == "pin":
            return None  # The platform itself already shows it.
        by = "the asker" if solution.person == case.thread.question.author else "a moderator"
        return AnswerNote("marked", solution.reply, (f"{by} marked it",))
    if _is_holding(assessment):
        note = shown.answer
        return note if note and note.kind != "marked" and _is_candidate(note.reply, case) else None
    guess = assessment.guess
    if guess is None or guess.confidence == "unsure":
        return None
    kind: Literal["solved", "suggested"] = "suggested"
    if guess.confidence == "confident" and behaviour.mode != "suggest":
        kind = "solved"
    note = AnswerNote(kind, guess.reply.id, guess.reply.reasons[:_REASONS])
    if assessment.guess_settles is None:
        return note
    return None if shown.answer and shown.answer.kind == "marked" else _no_louder(note, shown.answer)


def _is_holding(assessment: Assessment) -> bool:
    return assessment.guess is None and assessment.guess_settles is not None


def _keeps(assessment: Assessment, pin: str | None) -> bool:
    """Whether the thread has yet to settle, and nothing known so far speaks against the pin."""
    guess = assessment.guess
    agrees = guess is None or (guess.reply.id == pin and guess.confidence == "confident")
    return assessment.guess_settles is not None and agrees


def _is_candidate(reply: str | None, case: Case) -> bool:
    return any(its.id == reply for its in case.thread.replies) and reply not in case.standing.blocked


def _no_louder(wanted: AnswerNote | None, shown: AnswerNote | None) -> AnswerNote | None:
    """The note may stay or go, but it never appears, moves or claims more than it did."""
    if wanted is None or shown is None or wanted.reply != shown.reply:
        return None
    return shown if (shown.kind, wanted.kind) == ("suggested", "solved") else wanted
