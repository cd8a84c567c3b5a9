"""Reads each message, works out what the asker's reactions mean, and shares one probability among the replies."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ....models.files import ModelFile
from ...markup import parse
from ...predictions import RankedReply, Ranking, Thresholds
from ...threads import Markup, Thread
from ..cache import MessageCache
from .act_model import Reader
from .conversation import Conversation
from .features import as_matrix, describe
from .messages import TRAITS, Message, read_message
from .reasons import acknowledged, closing_word, confirmed, disputed, reasons, ruled_out
from .scorer import Scorer

# Marks often go to a post that is yet to come, so the model doubts a plain "that worked" more than it should.
_CLOSED_ODDS = 6

_BURST_WORDS = 45
_BURST_SHARE = 0.8


@dataclass(frozen=True)
class ConversationRanker:
    reader: Reader
    reference_weights: NDArray[np.float64]
    scorer: Scorer
    thresholds: Thresholds

    @cached_property
    def _messages(self) -> MessageCache[tuple[Message, NDArray[np.float32]]]:
        def read(body: str, markup: Markup, by_asker: bool) -> tuple[Message, NDArray[np.float32]]:
            message = read_message(parse(body, markup))
            return message, self.reader.score(message, by_asker)

        return MessageCache(read)

    def rank(self, thread: Thread) -> Ranking:
        if not thread.replies:
            return Ranking((), 1.0)
        keys = [(post.body, thread.markup, post is thread.question or thread.by_asker(post)) for post in thread.posts]
        messages, scores = zip(*self._messages.get(keys), strict=True)
        conversation = self.reader.follow(thread, messages, np.array(scores[1:]))
        columns = describe(conversation, self.reference_weights)
        closing = closing_word(columns)
        empty = ruled_out(conversation) | closing
        chances = self.scorer.chances(as_matrix(columns), empty, _CLOSED_ODDS if closing.any() else 1)
        chances = _by_burst(chances, conversation)
        flags = np.array([confirmed(columns), acknowledged(columns), disputed(columns), empty]).T.tolist()
        replies = [
            RankedReply(reply.id, chance, empty=True) if its[-1] else RankedReply(reply.id, chance, why, *its)
            for reply, chance, why, its in zip(thread.replies, chances.tolist(), reasons(columns), flags, strict=True)
        ]
        replies.sort(key=lambda reply: -reply.probability)
        return Ranking(tuple(replies), max(0.0, 1 - float(chances.sum())), conversation.english)

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        reader = Reader.from_file(file)
        return cls(reader, file.arrays["references"], Scorer.from_file(file), Thresholds(**file.meta["thresholds"]))


def _by_burst(chances: NDArray[np.float64], conversation: Conversation) -> NDArray[np.float64]:
    """Short messages that a helper sends in a row are one answer, so the best of them stands for the others."""
    turns = conversation.turns
    short = ~turns.asker & (conversation.traits[:, TRAITS.index("words")] < np.log1p(_BURST_WORDS))
    given = chances * short * _BURST_SHARE
    by_run = np.lexsort((-chances, turns.run))
    best = by_run[np.flatnonzero(np.diff(turns.run, prepend=-1))]
    gathered: NDArray[np.float64] = chances - given + np.bincount(best[turns.run], given, len(chances))
    return gathered
