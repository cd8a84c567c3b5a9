"""Training threads, with what data/labels.txt says of them or else with their marks."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Self

from ..ranking.acts import Act
from ..threads import Thread

DATA = Path(__file__).with_name("data")
LONGEST = 30  # Replies. Longer threads are rare, and costly to learn from.

_ACTS = {
    "a": Act.ANSWER,
    "c": Act.REQUEST,
    "d": Act.REMARK,
    "o": Act.SOCIAL,
    "m": Act.ME_TOO,
    "f": Act.CONFIRM,
    "g": Act.CONFIRM,  # And then a further question.
    "t": Act.THANKS,
    "l": Act.LATER,
    "n": Act.BROKEN,
    "s": Act.OWN_FIX,
    "q": Act.FOLLOW_UP,
    "i": Act.DETAILS,
    "z": Act.DROPPED,
}
_LESSER_WEIGHT = 0.5  # Of marks, of invented threads, and of readings that gave no status.


class ThreadStatus(IntEnum):
    """In the order of `Status`."""

    CONFIRMED = 0
    ANSWERED = 1
    OPEN = 2
    NONQUESTION = 3


@dataclass(frozen=True)
class Labelled:
    """Indices count posts, the question being 0. `acceptable` is best first.

    `acts` and `targets` have an entry a post: what it does, and which post it reacts to. Marks give neither.
    """

    thread: Thread
    status: ThreadStatus
    acceptable: tuple[int, ...]
    acts: tuple[Act | None, ...]
    targets: tuple[int | None, ...]
    weight: float

    @classmethod
    def of(cls, thread: Thread, letters: str, acceptable: str, status: str = "?") -> Self:
        """From the columns of labels.txt."""
        each = re.findall(r"(\D)(\d*)", letters)
        acts = (None, *(_ACTS[letter] for letter, _ in each))
        targets = (None, *(int(n) if n and 0 < int(n) < index else None for index, (_, n) in enumerate(each, 1)))
        right = tuple(int(number) for number in re.findall(r"\d+", acceptable) if 0 < int(number) < len(acts))
        if status != "?":
            return cls(thread, ThreadStatus("CAON".index(status)), right, acts, targets, 1)
        said = {act for act, post in zip(acts, thread.posts, strict=False) if thread.by_asker(post)}
        solved = ThreadStatus.CONFIRMED if said & {Act.CONFIRM, Act.OWN_FIX} else ThreadStatus.ANSWERED
        return cls(thread, solved if right else ThreadStatus.OPEN, right, acts, targets, _LESSER_WEIGHT)

    @classmethod
    def marked(cls, thread: Thread) -> Self:
        marks = tuple(index for index, post in enumerate(thread.posts) if index and post.id in thread.accepted)
        unknown = (None,) * len(thread.posts)
        return cls(thread, ThreadStatus.ANSWERED, marks, unknown, unknown, _LESSER_WEIGHT)

    @property
    def is_read(self) -> bool:
        """Whether its labels come from a reading, and not from marks."""
        return self.acts[-1] is not None

    @property
    def right(self) -> frozenset[str]:
        return frozenset(self.thread.posts[index].id for index in self.acceptable)


def label(threads: Iterable[Thread]) -> list[Labelled]:
    """The threads of which anything is known. Marks are noisy, so they count only in a community that was not read.

    A translation has the id of its original and a suffix such as "@es".
    """
    read, marked = [], []
    for thread in threads:
        if not 0 < len(thread.replies) <= LONGEST:
            continue
        columns = read_labels("labels.txt").get(thread.id.partition("@")[0])
        if columns and len((item := Labelled.of(thread, *columns[:3])).acts) == len(thread.posts):
            read.append(item)
        elif len(thread.replies) > 1 and (item := Labelled.marked(thread)).acceptable:
            marked.append(item)
    communities = {item.thread.community for item in read}
    return read + [item for item in marked if item.thread.community not in communities]


@cache
def read_labels(name: str) -> dict[str, list[str]]:
    """The columns of a file of labels in data/, by thread id."""
    lines = (DATA / name).read_text(encoding="utf-8").splitlines()
    return {row[0]: row[1:] for row in map(str.split, lines) if row[0] != "#"}
