"""The trained ranker, and its model file."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from ...models.files import ModelFile
from ..threads import Thread
from ..verdicts import RankedReply, Ranking, Thresholds
from .conversation import Conversation
from .features import as_matrix, describe
from .messages import TRAITS
from .reader import Reader
from .reading import ThreadReader
from .reasons import acknowledged, closing_word, confirmed, disputed, reasons, ruled_out
from .scorer import Scorer

FILE_NAME = "ranker.npz"
FORMAT = 2  # Raise it whenever a released feature changes.

# Forum marks reward some replies that a bot must not act on, so the model's word is limited there.
UNTRIED_CEILING = 0.75
DOUBTED_CEILING = 0.25
# Marks often go to a post that is yet to come, so the model doubts a plain "that worked" more than it should.
_CLOSED_ODDS = 6

_BURST_WORDS = 45
_BURST_SHARE = 0.8


@dataclass(frozen=True)
class ConversationRanker:
    """Reads each message, works out what the asker's reactions mean, and scores the replies."""

    reader: Reader
    reference_weights: NDArray[np.float64]
    scorer: Scorer
    thresholds: Thresholds

    @cached_property
    def _threads(self) -> ThreadReader:
        return ThreadReader(self.reader)

    def rank(self, thread: Thread) -> Ranking:
        if not thread.replies:
            return Ranking((), 1.0)
        conversation = self._threads.conversation(thread)
        columns = describe(conversation, self.reference_weights)
        closing = closing_word(columns)
        empty = ruled_out(conversation) | closing
        chances = self.scorer.chances(as_matrix(columns), empty, _CLOSED_ODDS if closing.any() else 1)
        chances = _by_burst(chances, conversation)
        # In another language the order still means something, but the words that confirm or deny it were not read.
        mute = empty | (not conversation.english)
        ceilings = np.select([mute | disputed(columns), acknowledged(columns)], [DOUBTED_CEILING, 1], UNTRIED_CEILING)
        chances /= max(1, (chances / ceilings).max())
        explained = zip(reasons(columns), confirmed(columns).tolist(), mute.tolist(), strict=True)
        replies = [
            RankedReply(reply.id, chance) if silent else RankedReply(reply.id, chance, why, sure)
            for reply, chance, (why, sure, silent) in zip(thread.replies, chances.tolist(), explained, strict=True)
        ]
        replies.sort(key=lambda reply: -reply.probability)
        return Ranking(tuple(replies), max(0.0, 1 - float(chances.sum())))

    def save(self, folder: Path) -> None:
        arrays = self.reader.to_arrays() | self.scorer.to_arrays() | {"references": self.reference_weights}
        meta = {"thresholds": msgspec.to_builtins(self.thresholds)}
        ModelFile("ranker", FORMAT, meta, arrays).save(folder / FILE_NAME)

    @classmethod
    def load(cls, folder: Path) -> Self:
        file = ModelFile.load(folder / FILE_NAME, "ranker", FORMAT)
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
