"""The ranker: an encoder reads each message, and a network over the thread weighs the replies."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from ...models.errors import AnswerpinError
from ...models.files import ModelFile
from ...models.graph import Graph
from ..language import LANGUAGES
from ..predictions import RankedReply, Ranking, Status, Thresholds
from ..threads import Markup, Post, Thread
from .acts import Act
from .cache import Key, MessageCache
from .denials import denied
from .features import describe
from .messages import Message, Role, read_message, token_ids
from .reasons import THANKED, WORKED, reasons_for

FILE_NAME = "ranker.npz"
FORMAT = 3  # Raise it whenever a released feature changes.

_FIRST, _MIDDLE, _LAST = 13, 12, 15  # Posts that are read of a longer thread.
_BEFORE_THANKS = 3
_BRIEF = 400  # Characters.
_EMPTY_ACTS = [Act.REQUEST, Act.SOCIAL, Act.ME_TOO, Act.THANKS, Act.LATER, Act.BROKEN, Act.DROPPED]


class Verdict(IntEnum):
    """What the network says of each reply; see `RankedReply`."""

    ACCEPTABLE = 0
    CONFIRMED = 1
    WELCOMED = 2
    DISPUTED = 3


@dataclass(frozen=True)
class MessageEncoder:
    """A tokeniser's JSON, and the graph that turns its tokens into a vector."""

    vocabulary: bytes
    graph: bytes

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer.from_buffer(self.vocabulary)

    @cached_property
    def run(self) -> Graph:
        return Graph(self.graph)

    def vector(self, text: str, role: Role) -> NDArray[np.float32]:
        return self.run(np.array(token_ids(self.tokenizer, text, role), np.int64))[0]


class ThreadRanker:
    """Safe to share between threads of execution."""

    def __init__(self, encoder: MessageEncoder, network: bytes, thresholds: Thresholds) -> None:
        self.encoder, self.network, self.thresholds = encoder, network, thresholds
        self._run = Graph(network)
        self._messages = MessageCache(self._read)

    def _read(self, body: str, markup: Markup, title: str | None, role: Role) -> tuple[Message, NDArray[np.float32]]:
        message = read_message(body, markup, title)
        return message, self.encoder.vector(message.text, role)

    def rank(self, thread: Thread) -> Ranking:
        posts = excerpt(thread)
        roles = [Role.of(post, thread) for post in posts]
        keys: list[Key] = [
            (post.body, thread.markup, thread.title if role is Role.QUESTION else None, role)
            for post, role in zip(posts, roles, strict=True)
        ]
        messages, vectors = zip(*self._messages.get(keys), strict=True)
        verdicts, acts, targets, status = self._run(np.array(vectors), *describe(posts, messages))
        askers_acts = acts * np.equal(roles, Role.ASKER)[:, None]
        ranked, disowned = {}, denied(messages, askers_acts, targets)
        for index, (probability, *seen) in enumerate(verdicts[1:, : len(Verdict)].tolist(), 1):
            confirmed, welcomed, disputed = (False, False, True) if index in disowned else (each > 0.5 for each in seen)
            if messages[index].blank or acts[index, _EMPTY_ACTS].sum() > 0.9:
                reply = RankedReply(posts[index].id, 0 if messages[index].blank else probability, empty=True)
            else:
                reasons = reasons_for(index, messages, askers_acts, targets[:, index]) if confirmed or welcomed else ()
                reply = RankedReply(posts[index].id, probability, reasons, confirmed, welcomed, disputed)
            ranked[reply.id] = reply
        replies = sorted(ranked.values(), key=lambda reply: -reply.probability)
        replies += (RankedReply(reply.id, 0) for reply in thread.replies if reply.id not in ranked)
        states = Status(*status.tolist())
        none = min(states.open + states.nonquestion, 1 - replies[0].probability) if replies else 1.0
        foreign = [message.language not in (None, *LANGUAGES) for message in messages]
        return Ranking(tuple(replies), none, not foreign[0] and 4 * sum(foreign) <= len(posts), states)

    def save(self, folder: Path) -> None:
        parts = {"vocabulary": self.encoder.vocabulary, "encoder": self.encoder.graph, "network": self.network}
        arrays = {name: np.frombuffer(data, np.uint8) for name, data in parts.items()}
        ModelFile("ranker", FORMAT, {"thresholds": msgspec.to_builtins(self.thresholds)}, arrays).save(
            folder / FILE_NAME
        )

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        try:
            encoder = MessageEncoder(file.arrays["vocabulary"].tobytes(), file.arrays["encoder"].tobytes())
            encoder.vector("", Role.QUESTION)
            return cls(encoder, file.arrays["network"].tobytes(), Thresholds(**file.meta["thresholds"]))
        except Exception as error:  # ONNX Runtime's errors have no narrower base class.
            raise AnswerpinError(f"the ranker cannot be loaded ({error}): train it again") from error


def excerpt(thread: Thread) -> list[Post]:
    """The posts that are read. Of a long thread: its start, its end, and what the asker last thanked in between."""
    posts = thread.posts
    if len(posts) <= _FIRST + _MIDDLE + _LAST:
        return list(posts)
    middle = range(len(posts) - _LAST - 1, _FIRST - 1, -1)
    brief = (index for index in middle if len(posts[index].body) < _BRIEF and thread.by_asker(posts[index]))
    thanks = (index for index in brief if WORKED.search(posts[index].body) or THANKED.search(posts[index].body))
    chosen = {
        index - back for index in islice(thanks, _MIDDLE // (1 + _BEFORE_THANKS)) for back in range(1 + _BEFORE_THANKS)
    }
    return [posts[index] for index in sorted({*range(_FIRST), *chosen, *range(len(posts) - _LAST, len(posts))})]
