"""The state that a thread should be in: a pure function of the thread, its assessment and the settings."""

from typing import Literal

import msgspec

from . import follow_up
from .assess import Assessment, ThreadContext
from .settings import ChannelSettings
from .shown import AnswerNote, SolvedBadge, State, TipsNote

_REASONS = 2
_TIPS_LATE_SECONDS = 900  # Tips that could not be given on time would land in the middle of a conversation.


def decide(
    context: ThreadContext, assessment: Assessment, settings: ChannelSettings, shown: State, now: float
) -> State:
    """`shown` only holds things steady while a conversation settles, and bounds what old threads may gain."""
    if context.swept == "" and context.last_word <= context.swept_at and not context.feedback.settled:
        return State(tips=shown.tips, warning=shown.warning, closed=shown.closed)  # Undone, and no word since.
    state = _swept(context, assessment, settings, shown) or _pin_and_notes(context, assessment, settings, shown, now)
    state = msgspec.structs.replace(state, badge=_badge(context, settings, state, shown, now))
    return msgspec.structs.replace(
        state,
        warning=follow_up.warning(context, assessment, settings, state, shown, now),
        reminder=follow_up.reminder(context, assessment, settings, state, shown, now),
        offer=follow_up.offer(context, assessment, settings, state, shown, now),
        closed=follow_up.closed(context, settings, state, shown, now),
    )


def _swept(context: ThreadContext, assessment: Assessment, settings: ChannelSettings, shown: State) -> State | None:
    """A sweep's pin has no note. It stands until a person chooses or rejects, or later messages speak against it."""
    reply, feedback, best = context.swept, context.feedback, assessment.prediction
    if feedback.settled or feedback.declared == "nonquestion" or not _is_candidate(reply, context):
        return None
    has_rival = best is not None and best.confidence == "confident" and best.reply.confirmed and best.reply.id != reply
    has_moved = shown.answer is not None and shown.answer.kind == "solved"
    if context.times[-1] > context.swept_at and (assessment.outdated or has_rival or has_moved):
        return None
    return State(reply) if settings.mode != "observe" or shown.pin == reply else None


def _badge(
    context: ThreadContext, settings: ChannelSettings, wanted: State, shown: State, now: float
) -> SolvedBadge | None:
    if wanted.names_solution:
        is_due = settings.may_act(context.last_word, now) or wanted.pin != shown.pin or bool(context.swept)
    elif context.feedback.declared == "solved":
        is_due = settings.may_act(context.last_word, now)
    else:
        return None
    return SolvedBadge() if is_due else shown.badge


def _pin_and_notes(
    context: ThreadContext, assessment: Assessment, settings: ChannelSettings, shown: State, now: float
) -> State:
    answer = _answer(context, assessment, settings, shown)
    pin = answer.reply if answer and answer.kind != "suggested" else None
    if _keeps(assessment, shown.pin) and shown.answer is None and _is_candidate(shown.pin, context):
        pin = shown.pin  # Its note was deleted or refused.
    if pin in context.feedback.pinned:
        pin = None
    tips = None if answer and answer.kind != "suggested" else _tips(context, assessment, settings, shown, now)
    if _is_quiet(context, answer, settings, shown, now):
        if shown.answer and shown.answer.kind == "marked" and not (answer and answer.kind == "marked"):
            return State(tips=tips)  # The mark was taken back, and the model does not inherit its pin.
        return State(pin if pin == shown.pin else None, _no_escalation(answer, shown.answer), tips)
    return State(pin, answer, tips)


def _is_quiet(
    context: ThreadContext, answer: AnswerNote | None, settings: ChannelSettings, shown: State, now: float
) -> bool:
    """Feedback wakes an old thread only for a mark or "solved", or to bring back what the bot showed before."""
    if settings.mode == "observe":
        return True
    is_marked = answer is not None and answer.kind == "marked"
    if is_marked and (shown.pin or shown.answer):
        return False
    invited = (
        is_marked or context.feedback.declared == "solved" or (answer is not None and answer.reply in context.proposed)
    )
    since = max(context.times[-1], context.feedback.last_request) if invited else context.times[-1]
    return not settings.may_act(since, now)


def _tips(
    context: ThreadContext, assessment: Assessment, settings: ChannelSettings, shown: State, now: float
) -> TipsNote | None:
    if assessment.tips_settle is not None:
        return shown.tips
    if assessment.tips is None or not (assessment.tips or context.similar):
        return None
    if shown.tips is None and (settings.mode == "observe" or now - assessment.tips_since > _TIPS_LATE_SECONDS):
        return None
    note = TipsNote(assessment.tips, context.similar)
    return shown.tips if shown.tips and shown.tips.differs_only_in_wording(note) else note


def _answer(
    context: ThreadContext, assessment: Assessment, settings: ChannelSettings, shown: State
) -> AnswerNote | None:
    if solution := context.feedback.solution:
        if solution.verb == "pin":
            return None  # The platform itself already shows it.
        by = "a helper" if solution.helper and not solution.moderator else "a moderator"
        by = "the asker" if solution.person == context.thread.question.author else by
        return AnswerNote("marked", solution.reply, (f"{by} marked it",))
    if _is_holding(assessment):
        note = shown.answer
        return note if note and note.kind != "marked" and _is_candidate(note.reply, context) else None
    prediction = assessment.prediction
    if prediction is None or prediction.confidence == "unsure":
        return None
    kind: Literal["solved", "suggested"] = "suggested"
    if prediction.confidence == "confident" and settings.mode != "suggest":
        kind = "solved"
    note = AnswerNote(kind, prediction.reply.id, prediction.reply.reasons[:_REASONS] if kind == "solved" else ())
    if shown.answer and (shown.answer.kind, shown.answer.reply) == ("suggested", note.reply) and kind == "suggested":
        note = shown.answer  # An earlier release gave reasons. Their going is not worth an edit.
    if kind == "suggested" and settings.mode == "pin_only":
        return None
    if kind == "suggested" and context.feedback.declared:  # Who said "solved" is asked in private instead.
        return note if note == shown.answer else None
    if assessment.prediction_settles is None:
        return note
    return None if shown.answer and shown.answer.kind == "marked" else _no_escalation(note, shown.answer)


def _is_holding(assessment: Assessment) -> bool:
    return assessment.prediction is None and assessment.prediction_settles is not None


def _keeps(assessment: Assessment, pin: str | None) -> bool:
    """Whether the thread has yet to settle, and nothing known so far speaks against the pin."""
    prediction = assessment.prediction
    agrees = prediction is None or (prediction.reply.id == pin and prediction.confidence == "confident")
    return assessment.prediction_settles is not None and agrees


def _is_candidate(reply: str | None, context: ThreadContext) -> bool:
    return any(its.id == reply for its in context.thread.replies) and reply not in context.feedback.blocked


def _no_escalation(wanted: AnswerNote | None, shown: AnswerNote | None) -> AnswerNote | None:
    """The note may stay or go, but it never appears, moves or claims more than it did."""
    if wanted is None or shown is None or wanted.reply != shown.reply:
        return None
    return shown if (shown.kind, wanted.kind) == ("suggested", "solved") else wanted
