"""The models that say what each message does: first alone, and then after what came before it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ....models.files import ModelFile
from ....models.ngrams import Bag
from ...threads import Thread
from .context import context_rows
from .conversation import Conversation
from .cues import CUES
from .encoder import Encoder
from .messages import Message
from .network import Network
from .readings import as_readings

# A token's symbols are its word, its cue, its distance from either end, and who wrote it. These are their numbers.
_DISTANCES = 12
_FROM_START = len(CUES) + 1
_FROM_END = _FROM_START + _DISTANCES
_ROLE = _FROM_END + _DISTANCES
UNKNOWN = _ROLE + 2
FIRST_WORD = UNKNOWN + 1

_HEAD, _TAIL = 60, 20  # Tokens encoded at each end of a long message. More did not help.


@dataclass(frozen=True)
class Vocabulary:
    """The sorted hashes of the known words, and the symbol of each."""

    hashes: Bag
    symbols: NDArray[np.int32]

    def look_up(self, words: Bag) -> NDArray[np.intp]:
        indices = self.hashes.searchsorted(words) % len(self.hashes)
        return np.where(self.hashes[indices] == words, self.symbols[indices], UNKNOWN).astype(np.intp)

    def text(self, message: Message, by_asker: bool) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        distances = np.minimum(2 * np.log1p(np.arange(len(message.words))), _DISTANCES - 1).astype(np.intp)
        indices = _FROM_START + distances, _FROM_END + distances[::-1]
        role = np.full_like(distances, _ROLE + by_asker)
        symbols = np.column_stack([self.look_up(message.words), message.cues, *indices, role])
        # Traits weigh differently for askers and for others.
        return (
            np.delete(symbols, np.s_[_HEAD:-_TAIL], axis=0),
            np.concatenate([message.traits, message.traits * by_asker]),
        )


@dataclass(frozen=True)
class Reader:
    vocabulary: Vocabulary
    encoder: Encoder
    context: Network

    def score(self, message: Message, by_asker: bool) -> NDArray[np.float32]:
        """The scores of a message taken alone."""
        return self.encoder.predict(*self.vocabulary.text(message, by_asker))

    def follow(self, thread: Thread, posts: Sequence[Message], scores: NDArray[np.float32]) -> Conversation:
        """The thread with each reply read in its context. `posts` start with the question; `scores` do not."""
        alone = Conversation.of(thread, posts, as_readings(scores))
        return replace(alone, readings=as_readings(scores + self.context.predict(context_rows(alone))))

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        context = Network(**file.part("context"))
        return cls(
            Vocabulary(**file.part("vocabulary")),
            Encoder(**file.part("encoder"), head=Network(**file.part("encoder_head"))),
            context,
        )
