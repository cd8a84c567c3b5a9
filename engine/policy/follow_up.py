"""When to warn of a secret, remind an asker, offer the likeliest replies and close a thread."""

import math

from ..secrets import holds_secret
from .assess import Assessment, ThreadContext
from .settings import ChannelSettings
from .shown import Closed, Offer, Reminder, SecretWarning, State

SECRET_TIP = "exposed_secret"

_OFFER_LATE_SECONDS = 900


def warns_of_secrets(settings: ChannelSettings) -> bool:
    return settings.tips and SECRET_TIP not in settings.tips_off


def warning(
    context: ThreadContext, assessment: Assessment, settings: ChannelSettings, wanted: State, shown: State, now: float
) -> SecretWarning | None:
    """The latest message that holds a secret. Each is warned of once, by this note or by the tips."""
    if not warns_of_secrets(settings):
        return None
    thread, current = context.thread, shown.warning and shown.warning.reply
    in_tips = wanted.tips is not None and any(tip.id == SECRET_TIP for tip in wanted.tips.tips)
    tips_until = math.inf if assessment.tips_settle is not None else assessment.tips_since if in_tips else -math.inf
    opening = {post.id for post in thread.opening()}
    for post, at in zip(reversed(thread.posts), reversed(context.times), strict=True):
        is_new = post.id not in context.warned and not (post.id in opening and at <= tips_until)
        is_due = post.id == current or (is_new and settings.may_act(at, now))
        title = thread.title if post.id == thread.question.id else None
        if is_due and post.id not in context.feedback.handled and holds_secret(f"{title or ''} {post.body}"):
            return SecretWarning(post.id)
    return None


def reminder(
    context: ThreadContext, assessment: Assessment, settings: ChannelSettings, wanted: State, shown: State, now: float
) -> Reminder | None:
    """It is posted once, and stays until the thread is solved."""
    if wanted.names_solution or context.feedback.declared:
        return None
    due = _reminder_due(context, settings)
    is_question = assessment.state != "nonquestion"
    return shown.reminder or (Reminder() if due <= now and is_question and settings.may_act(due, now) else None)


def _reminder_due(context: ThreadContext, settings: ChannelSettings) -> float:
    """An asker has gone quiet if someone else spoke last."""
    thread, hours = context.thread, settings.remind_after_hours
    if not hours or context.reminded or not thread.replies or thread.question.author is None:
        return math.inf
    may_have_spoken = thread.by_asker(thread.replies[-1]) or any(gap > context.times[-1] for gap in context.gaps)
    return math.inf if may_have_spoken else context.times[-1] + hours * 3600


def offer(
    context: ThreadContext, assessment: Assessment, settings: ChannelSettings, wanted: State, shown: State, now: float
) -> Offer | None:
    """A command is answered with these replies. A reaction has no answer, so its author is told once, in private."""
    word = context.feedback.declaration
    if word is None or word.verb != "solved" or context.reactor is None:
        return None
    is_due = settings.mode != "observe" and now - word.at <= _OFFER_LATE_SECONDS and not word.person
    return shown.offer or (Offer(assessment.choices) if is_due and assessment.choices and not wanted.pin else None)


def closed(context: ThreadContext, settings: ChannelSettings, wanted: State, shown: State, now: float) -> Closed | None:
    """Only a person's word closes a thread. The bot reopens it if they take that back, or to move the pin."""
    if context.feedback.declared != "solved":
        return None
    due = _closing_due(context, settings)
    if shown.closed:
        is_moving = wanted.answer is not None and wanted.answer.kind == "marked" and wanted.answer != shown.answer
        return None if is_moving and now < context.feedback.last_request + settings.close_wait_seconds else shown.closed
    return Closed() if due <= now and settings.may_act(due, now) else None


def _closing_due(context: ThreadContext, settings: ChannelSettings) -> float:
    """The wait leaves time to undo, and to choose the reply. A bystander's reaction closes nothing."""
    feedback, word = context.feedback, context.feedback.declaration
    by_bystander = feedback.signal == "reaction" and not (context.reactor or feedback.settled or (word and word.person))
    if not settings.close_solved or feedback.declared != "solved" or by_bystander:
        return math.inf
    return context.last_word + settings.close_wait_seconds


def next_follow_up(context: ThreadContext, settings: ChannelSettings, now: float) -> float | None:
    """When a reminder or a closing falls due, if nobody writes until then."""
    times = (_reminder_due(context, settings), _closing_due(context, settings))
    return min((at for at in times if now < at < math.inf), default=None)
