"""The grade that a community's votes gave a post, by the rules of Hodgins (2016), table 3.2."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, get_args

import msgspec
import numpy as np
from numpy.typing import NDArray

from ...models.errors import AnswerpinError
from ..predictions import Grade
from ..threads import Post, Thread

GRADES: tuple[Grade, ...] = get_args(Grade)
Role = Literal["question", "answer"]
ROLES: tuple[Role, ...] = get_args(Role)

_VERY_GOOD_SCORE = 7


class Example(NamedTuple):
    """A post with a score: the last one of `thread`, which holds the question and, for an answer, that reply alone."""

    thread: Thread
    grade: Grade | None

    @property
    def post(self) -> Post:
        return self.thread.posts[-1]


def question_grade(thread: Thread) -> Grade | None:
    score = thread.question.score or 0
    if score < 0:
        return "very_bad" if thread.closed else "bad"
    if score > 0 and (thread.solved or thread.accepted):
        return "good" if score < _VERY_GOOD_SCORE else "very_good"
    return None


def answer_grade(reply: Post) -> Grade | None:
    score = reply.score or 0
    if score < 0:
        return "bad" if score == -1 else "very_bad"
    if score > 0:
        return "good" if score < _VERY_GOOD_SCORE else "very_good"
    return None


def voted(threads: Iterable[Thread]) -> list[Thread]:
    """The threads of communities that vote down as well as up. Where there are only likes, nothing is ever bad."""
    scored = [thread for thread in threads if any(post.score is not None for post in thread.posts)]
    communities = {thread.community for thread in scored if any((post.score or 0) < 0 for post in thread.posts)}
    return [thread for thread in scored if thread.community in communities]


def scored_examples(threads: Iterable[Thread], role: Role) -> list[Example]:
    """Every question, or every answer, that has a score, once each."""
    found: dict[tuple[str, str, str], Example] = {}
    for thread in threads:
        if role == "question":
            posts = [Example(thread.prefix(0), question_grade(thread))]
        else:
            posts = [Example(msgspec.structs.replace(thread, replies=(r,)), answer_grade(r)) for r in thread.replies]
        found |= {(thread.community, thread.id, e.post.id): e for e in posts if e.post.score is not None}
    return list(found.values())


def graded_examples(threads: Iterable[Thread], role: Role) -> list[Example]:
    return [example for example in scored_examples(threads, role) if example.grade]


def classes(sample: Sequence[Example]) -> NDArray[np.intp]:
    """Each example's place in `GRADES`, or -1 where the rules give no grade."""
    return np.array([GRADES.index(example.grade) if example.grade else -1 for example in sample], np.intp)


def thread_numbers(sample: Sequence[Example]) -> NDArray[np.intp]:
    """A number for each example's thread, counting from zero, to keep a thread on one side of a split."""
    numbers: dict[tuple[str, str], int] = {}
    keys = ((example.thread.community, example.thread.id) for example in sample)
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)


def threads_by_grade(sample: Sequence[Example]) -> dict[Grade, int]:
    grades, threads = classes(sample), thread_numbers(sample)
    return {grade: len(set(threads[grades == number])) for number, grade in enumerate(GRADES)}


def require_each_grade(sample: Sequence[Example], what: str, least: int) -> None:
    """Refuse a sample of `what`, such as "answers", in which some grade comes from fewer than `least` threads."""
    counts = threads_by_grade(sample)
    if min(counts.values()) < least:
        found = ", ".join(f"{count} {grade}" for grade, count in counts.items())
        raise AnswerpinError(
            f"each grade needs {what} from at least {least} threads, and these files give {found}: "
            "use threads with up and down votes in `score`, and with `closed` and `solved`, such as Stack Exchange's"
        )
