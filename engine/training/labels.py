"""Training threads, with their marks and with what labels.txt says of them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from pathlib import Path
from typing import Self

import msgspec

from ..ranking.acts import Act
from ..threads import Thread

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
LONGEST = 30  # Replies. Longer threads are rare, and costly to replay.
_LONGEST_ON_SITES = 8


class Genre(Enum):
    FORUM = auto()
    SITE = auto()  # A question and its rival answers. Talk goes in comments.
    COMMENTS = auto()  # The comments on such a question, which are much like chat.
    REACTIONS = auto()  # One such answer and its comments. They show wording, but nothing about rivals.
    CHAT = auto()  # Invented.


@dataclass(frozen=True)
class Labelled:
    """Solutions are places among the replies. `marks` are the community's; `judged` are model-labelled, best first.

    `judged` is empty if nothing solves the thread, and None if it was not judged. `meant` is the place of the reply
    that each reaction means.
    """

    thread: Thread
    genre: Genre
    marks: tuple[int, ...]
    judged: tuple[int, ...] | None
    acts: tuple[Act | None, ...]
    meant: tuple[int | None, ...]

    @classmethod
    def of(cls, thread: Thread, genre: Genre, letters: str = "", verdict: str = "?") -> Self:
        """`letters` and `verdict` are as in labels.txt, and are ignored if they describe a thread of another length."""
        each = _split(letters)
        if len(each) != len(thread.replies):
            each, verdict = [(".", "")] * len(thread.replies), "?"
        return cls(
            thread,
            genre,
            marks=tuple(place for place, reply in enumerate(thread.replies) if reply.id in thread.accepted),
            judged=None if verdict == "?" else tuple(int(number) - 1 for number in re.findall(r"\d+", verdict)),
            acts=tuple(_ACTS.get(letter) for letter, _ in each),
            meant=tuple(int(number) - 1 if number else None for _, number in each),
        )

    @property
    def solutions(self) -> tuple[int, ...] | None:
        """A mark wins over a judgement."""
        return self.marks or self.judged

    @property
    def is_instructive(self) -> bool:
        """Whether it can teach which reply solves.

        A lone answer cannot: it has a mark only if it is right, and nothing else in its thread shows whether it is.
        """
        replies = self.thread.replies
        is_lone = len(replies) == 1 and (self.judged is None or not self.thread.by_asker(replies[0]))
        is_known = self.solutions is not None and self.genre is not Genre.REACTIONS
        return is_known and not is_lone and len(replies) <= LONGEST


def label(threads: Iterable[Thread]) -> list[Labelled]:
    """The threads and comment threads of which anything is known."""
    given = list(threads)
    sites = {thread.community for thread in given if any(reply.comments for reply in thread.replies)}
    items = []
    for thread in given:
        if thread.community in sites:
            items += [Labelled.of(thread.prefix(_LONGEST_ON_SITES), Genre.SITE), *_comment_threads(thread)]
        else:
            items.append(Labelled.of(thread, Genre.FORUM, *_labels().get(thread.id, ())))
    return [item for item in items if item.is_instructive or any(act is not None for act in item.acts)]


def _comment_threads(thread: Thread) -> Iterator[Labelled]:
    for post in thread.posts:
        name = f"{thread.id}#{post.id}"
        if labels := _labels().get(name):
            on_question = post is thread.question
            replies = (post.comments if on_question else (post, *post.comments))[: len(_split(labels[0]))]
            comments = msgspec.structs.replace(thread, id=name, replies=replies, accepted=())
            yield Labelled.of(comments, Genre.COMMENTS if on_question else Genre.REACTIONS, *labels)


def _split(letters: str) -> list[tuple[str, str]]:
    return re.findall(r"(\D)(\d*)", letters)


@cache
def _labels() -> dict[str, tuple[str, str]]:
    lines = Path(__file__).with_name("labels.txt").read_text(encoding="utf-8").splitlines()
    rows = (line.split() for line in lines if not line.startswith("#"))
    return {thread: (letters, verdict) for thread, letters, verdict in rows}
