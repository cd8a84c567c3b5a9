"""Who speaks when: the features of a thread that do not depend on what anyone says."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...threads import Thread

Columns = dict[str, NDArray[Any]]
Places = NDArray[np.intp]

_A_DAY = 86_400


@dataclass(frozen=True)
class Turns:
    """One entry a reply. Speaker 0 is the asker; `parent` is the index of the reply answered, or -1."""

    speaker: Places
    parent: Places
    seconds: NDArray[np.float64]

    @classmethod
    def of(cls, thread: Thread) -> Self:
        speakers: dict[object, int] = {thread.question.author: 0}
        indices: dict[str | None, int] = {}
        speaker, parent = [], []
        for index, reply in enumerate(thread.replies):
            speaker.append(speakers.setdefault(index if reply.author is None else reply.author, len(speakers)))
            parent.append(indices.get(reply.reply_to, -1))
            indices[reply.id] = index
        times = np.array([post.time for post in thread.posts], np.float64)
        return cls(np.array(speaker, np.intp), np.array(parent, np.intp), times[1:] - times[0])

    @cached_property
    def asker(self) -> NDArray[np.bool_]:
        return np.logical_not(self.speaker)

    @cached_property
    def run(self) -> Places:
        """Messages in a row by one person share a number."""
        return np.concatenate([[0], (self.speaker[1:] != self.speaker[:-1]).cumsum()])

    @cached_property
    def columns(self) -> Columns:
        """Roles, order and timing, by name, for a thread with a reply. Counts are log(1 + n); timing may be NaN."""
        return self._order() | self._authors() | self._timing()

    def _order(self) -> Columns:
        asker, run = self.asker, self.run
        count, index = len(asker), np.arange(len(asker))
        asked, helped = asker.cumsum(), (~asker).cumsum()
        linked = self.parent >= 0
        following = next_place(asker)
        counts = {
            "place": index,
            "from_end": count - 1 - index,
            "runs_before": run,
            "runs_after": run[-1] - run,
            "run_length": np.bincount(run)[run],
            "place_in_run": index - run.searchsorted(run),
            "asker_before": asked - asker,
            "asker_after": asked[-1] - asked,
            "others_before": helped - ~asker,
            "others_after": helped[-1] - helped,
            "others": np.full(count, helped[-1]),
            "to_next_asker": np.where(following < count, following - index, 0),
            "asker_links": np.bincount(self.parent[linked & asker], minlength=count),
            "other_links": np.bincount(self.parent[linked & ~asker], minlength=count),
        }
        return _logarithms(counts) | {
            "by_asker": asker,
            "in_opening": helped == 0,
            "first_other": ~asker & (helped == 1),
            "last_other": ~asker & (helped == helped[-1]),
            "follows_asker": np.concatenate([[True], asker[:-1]]),
            "asker_follows": np.concatenate([asker[1:], [False]]),
            "asker_ends": np.full(count, asker[-1]),
            "answers_other": linked & ~asker[self.parent] & (self.speaker[self.parent] != self.speaker),
        }

    def _authors(self) -> Columns:
        speaker = self.speaker
        totals = np.bincount(speaker)
        order = speaker.argsort(kind="stable")
        before = np.empty_like(speaker)
        before[order] = np.arange(len(speaker)) - speaker[order].searchsorted(speaker[order])
        counts = {
            "helpers": np.full(len(speaker), len(totals) - 1),
            "helper_order": speaker,
            "own_before": before,
            "own_after": totals[speaker] - 1 - before,
        }
        return _logarithms(counts) | {
            "own_share": totals[speaker] / max(1, len(speaker) - totals[0], totals[0]),
            "author_ends": speaker == speaker[-1],
        }

    def _timing(self) -> Columns:
        """Ratios, because an hour is long in chat and short on a forum; and days, which are long anywhere."""
        gaps = np.maximum(np.diff(self.seconds, prepend=0), 0)
        waits, days = np.log1p(gaps), np.log1p(gaps / _A_DAY)
        pace = waits.mean()
        since = np.log(np.maximum(self.seconds, 0) + 1)
        return {
            "wait_before": waits - pace,
            "wait_after": np.append(waits[1:] - pace, np.nan),
            "lateness": since - since[0],
            "time_left": since[-1] - since,
            "days_before": days,
            "days_after": np.append(days[1:], 0),
            "days_late": np.log1p(np.maximum(self.seconds - self.seconds[0], 0) / _A_DAY),
        }


def _logarithms(counts: Columns) -> Columns:
    return dict(zip(counts, np.log1p(list(counts.values())), strict=True))


def next_place(mask: NDArray[np.bool_]) -> Places:
    """For each index, the next later one where `mask` holds, or the length if there is none."""
    indices: Places = np.append(np.flatnonzero(mask), len(mask))[mask.cumsum()]
    return indices


def previous_place(mask: NDArray[np.bool_]) -> Places:
    """For each index, the last earlier one where `mask` holds, or -1."""
    indices: Places = np.append(-1, np.flatnonzero(mask))[mask.cumsum() - mask]
    return indices


def max_before(values: NDArray[Any]) -> NDArray[Any]:
    """For each row, the greatest values in the rows before it, or zero."""
    result = np.zeros_like(values)
    result[1:] = np.maximum.accumulate(values[:-1])
    return result


def max_after(values: NDArray[Any]) -> NDArray[Any]:
    return max_before(values[::-1])[::-1]
