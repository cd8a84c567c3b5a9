"""When the bot may act on a prediction."""

from collections.abc import Sequence

from ..threads import Thread
from .settings import ChannelSettings

_PATIENCE = 3  # In a slow thread ten minutes is no pause, so the wait is this many times as long as it has run.


def wait_seconds(settings: ChannelSettings, age: float, *, confirmed: bool, confident: bool, by_asker: bool) -> float:
    """How long a thread must be quiet after its latest message, which came `age` seconds after the question.

    The asker's clear "that worked" ends the wait. Mere thanks often come before the reply has been tried.
    """
    if not confirmed:
        return max(settings.settle_seconds, min(_PATIENCE * age, settings.longest_settle_seconds))
    return 0 if confident and by_asker else settings.settle_seconds


def checkpoints(thread: Thread, times: Sequence[float], settings: ChannelSettings, first: int = 1) -> list[int]:
    """How many replies the thread had whenever the bot asked the model: at a pause, after the asker, and at its end."""
    last = len(thread.replies)
    return [
        count
        for count in range(first, last + 1)
        if count == last
        or times[count + 1] - times[count] >= settings.settle_seconds
        or thread.by_asker(thread.replies[count - 1])
    ]
