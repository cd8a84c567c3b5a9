"""Labelled threads as the networks' inputs and targets."""

from dataclasses import dataclass
from random import Random

import msgspec
import numpy as np
from numpy.typing import NDArray

from ..playback import arrival_times
from ..policy.settings import ChannelSettings
from ..policy.timing import checkpoints
from ..ranking.acts import Act
from ..ranking.features import describe
from ..ranking.messages import Role, read_message
from ..ranking.ranker import Verdict
from .labels import Labelled, ThreadStatus

# How often each field is dropped, so that its absence does not give a community away.
_DROPPED = {"created": 0.1, "reply_to": 0.25, "author": 0.01}


@dataclass(frozen=True)
class Example:
    """`lengths` count the posts at each checkpoint before the thread's end."""

    labels: Labelled
    texts: list[tuple[str, Role]]
    features: NDArray[np.float32]
    pairs: NDArray[np.float32]
    lengths: list[int]

    @classmethod
    def of(cls, item: Labelled, random: Random) -> "Example":
        dropped = {field: None for field, chance in _DROPPED.items() if random.random() < chance}
        replies = tuple(msgspec.structs.replace(reply, **dropped) for reply in item.thread.replies)
        thread = msgspec.structs.replace(item.thread, replies=replies)
        messages = [read_message(thread.question.body, thread.markup, thread.title)]
        messages += (read_message(reply.body, thread.markup) for reply in replies)
        texts = [(message.text, Role.of(post, thread)) for message, post in zip(messages, thread.posts, strict=True)]
        counts = checkpoints(item.thread, arrival_times(item.thread), ChannelSettings())[:-1]
        return cls(item, texts, *describe(thread.posts, messages), [1 + count for count in (0, *counts)])

    def targets(self, length: int) -> tuple[NDArray[np.float32], ThreadStatus]:
        """Each post's verdicts and the thread's status, as they stood when it had `length` posts.

        A reply is acceptable if it turned out to be, so the network learns what an untried answer is worth.
        """
        item, thread = self.labels, self.labels.thread
        posts = thread.posts
        verdicts = np.zeros((length, len(Verdict)), np.float32)
        verdicts[[index for index in item.acceptable if index < length], Verdict.ACCEPTABLE] = 1
        for index, (act, target) in enumerate(zip(item.acts[:length], item.targets, strict=False)):
            if not thread.by_asker(posts[index]):
                continue
            if act is Act.OWN_FIX and index in item.acceptable:
                verdicts[index, Verdict.CONFIRMED :] = 1, 1, 0
            if target is None:
                continue
            # An answer in several messages is one answer.
            meant = [target, *(i for i in item.acceptable if i < index and posts[i].author == posts[target].author)]
            if act in (Act.CONFIRM, Act.THANKS):
                verdicts[meant, Verdict.WELCOMED] = 1
            if act is Act.CONFIRM:
                verdicts[meant, Verdict.CONFIRMED :] = 1, 1, 0
            elif act is Act.BROKEN:
                verdicts[target, Verdict.CONFIRMED :] = 0, 0, 1
        if item.status is ThreadStatus.NONQUESTION or length == len(posts):
            return verdicts, item.status
        acceptable = verdicts[verdicts[:, Verdict.ACCEPTABLE] > 0]
        if not len(acceptable):
            return verdicts, ThreadStatus.OPEN
        return verdicts, item.status if acceptable[:, Verdict.CONFIRMED].any() else ThreadStatus.ANSWERED
