"""Whether to open a thread on a message in a channel where people talk without them."""

from collections.abc import Sequence
from typing import NamedTuple

from ..events import Edited, Posted
from ..markup import parse
from ..questions import NAME, question_probability, title_of, tokens
from ..secrets import holds_secret
from .follow_up import warns_of_secrets
from .settings import ChannelSettings

NEARBY = 50  # The messages that a decision looks at.
LATE_SECONDS = 900.0

_SURE = 0.65
_SURE_IN_A_CONVERSATION = 0.95
_CONVERSATION_SECONDS = 3 * 86_400.0  # People come back to a quiet channel days later, and go on where they stopped.
_FEWEST_TOKENS = 5


class Nearby(NamedTuple):
    """Another message in the channel. Its words are not needed."""

    at: float
    author: str | None
    has_thread: bool


def should_open(message: Posted, nearby: Sequence[Nearby], settings: ChannelSettings, now: float) -> bool:
    """`nearby` is oldest first. After downtime it holds later messages too, as the talk may have gone on here.

    A secret needs a thread for its warning to appear in, whatever else the message says.
    """
    post = message.post
    if not settings.open_threads or not settings.may_act(message.at, now):
        return False
    if warns_of_secrets(settings) and holds_secret(post.body):
        return True
    if isinstance(message, Edited) or now - message.at > LATE_SECONDS:
        return False
    if message.from_form:
        return True
    if post.reply_to or any(its.at > message.at and its.author != post.author for its in nearby):
        return False
    document = parse(post.body, message.markup)
    if len(said := tokens(document)) < _FEWEST_TOKENS:
        return False
    is_addressed = NAME in said[:3]
    needed = _SURE_IN_A_CONVERSATION if is_addressed or _is_in_conversation(message, nearby) else _SURE
    return question_probability(document) >= needed


def _is_in_conversation(message: Posted, nearby: Sequence[Nearby]) -> bool:
    """Whether the author has a thread already, or has been talking with someone. Their own "hi" is neither."""
    has_spoken = False
    for at, author, has_thread in nearby:
        if 0 <= message.at - at <= _CONVERSATION_SECONDS:
            is_theirs = author == message.post.author
            if has_thread if is_theirs else has_spoken:
                return True
            has_spoken |= is_theirs
    return False


def thread_title(message: Posted) -> str | None:
    """None where the message has no words for one. Nor is a secret copied to where its author cannot edit it out."""
    return None if holds_secret(message.post.body) else title_of(parse(message.post.body, message.markup))
