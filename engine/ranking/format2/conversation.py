"""A thread, read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...language import is_english
from ...threads import Thread
from .messages import Message
from .references import References, find_references
from .topics import Topics
from .turns import Turns


@dataclass(frozen=True)
class Conversation:
    """There is at least one reply. Each has a message, a row of `traits` and a row of `readings`."""

    thread: Thread
    question: Message
    messages: Sequence[Message]
    traits: NDArray[np.float32]
    readings: NDArray[np.float32]
    turns: Turns
    topics: Topics

    @classmethod
    def of(cls, thread: Thread, posts: Sequence[Message], readings: NDArray[np.float32]) -> Self:
        """`posts` start with the question."""
        (question, *messages), turns = posts, Turns.of(thread)
        traits = np.array([message.traits for message in messages])
        return cls(thread, question, messages, traits, readings, turns, Topics.of(thread, turns, question, messages))

    @cached_property
    def references(self) -> References:
        return find_references(self.thread, self.turns, self.messages, self.readings, self.topics.origin)

    @property
    def english(self) -> bool:
        foreign = sum(not message.english for message in self.messages)
        return self.question.english and 4 * foreign <= len(self.messages) and is_english(self.thread.title or "")
