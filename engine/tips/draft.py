"""The private check of a draft: an estimate of its quality, its tips, and what helpers may ask for."""

from collections.abc import Collection, Set
from dataclasses import dataclass
from typing import Literal

from numpy.typing import ArrayLike

from ...models.ngrams import hash_tokens
from ..predictions import Tip
from ..threads import Thread
from .detect import ASKED_ONLY, find_faults, worded
from .features import stems
from .model import needs_of
from .question import PostedQuestion
from .requests import likely_requests

Estimate = Literal["ready", "almost", "needs_work", "unknown"]
Revision = Literal["better", "same", "worse"]

_NEEDS_WORK, _READY, _NOTICEABLE = 35, 60, 8
_WITH_A_SECRET = 10
_MOST_LINES = 4
# These tips already ask for the same thing.
_ASKED_BY = {
    "error": {"missing_error", "doesnt_work", "picture_of_text", "only_screenshot", "ask_to_ask"},
    "code": {"missing_code", "picture_of_text", "only_screenshot", "no_attempt", "ask_to_ask"},
    "steps": {"few_details", "doesnt_work", "no_description", "only_screenshot", "ask_to_ask"},
}


@dataclass(frozen=True)
class DraftCheck:
    """`quality` runs from 0 to 100. `language` is the draft's, or None where its words do not show one."""

    quality: int
    estimate: Estimate
    tips: tuple[Tip, ...]
    requests: tuple[Tip, ...]
    language: str | None
    terms: frozenset[int]  # Hashes of its words, to tell a revision from another question.

    def revises(self, earlier: "DraftCheck") -> bool:
        shared, fewer = len(self.terms & earlier.terms), min(len(self.terms), len(earlier.terms))
        return "unknown" not in (self.estimate, earlier.estimate) and 3 * shared >= fewer

    def compared_with(self, earlier: "DraftCheck") -> Revision:
        """Mending a fault counts even where the quality stays, as after a slip of spelling."""
        change = self.quality - earlier.quality
        if abs(change) >= _NOTICEABLE:
            return "better" if change > 0 else "worse"
        now, before = ({tip.id for tip in (*check.tips, *check.requests)} for check in (self, earlier))
        return "better" if now < before else "same"


def quality_of(question: PostedQuestion) -> int:
    """The chance in percent that a moderator would see no need for a tip."""
    is_empty = not (question.title or question.words) and question.is_only_words
    return 0 if is_empty else round(100 * (1 - needs_of(question).tip))


def check_draft(thread: Thread, off: Collection[str] = (), offsets: ArrayLike = 0) -> DraftCheck:
    """`off` holds the ids to leave out. `offsets` are the community's, for each kind of request, in log-odds."""
    question = PostedQuestion(thread)
    faults = find_faults(question, asked=True)
    tips = worded(question, faults, off)
    quality = min(quality_of(question), _WITH_A_SECRET if "exposed_secret" in faults else 100)
    # Slips of style and spelling do not count against a draft.
    has_fault = bool({tip.id for tip in tips} - {check.__name__ for check in ASKED_ONLY})
    wanted = dict.fromkeys(_to_add(question, faults.keys(), offsets), True) if question.english else {}
    requests = worded(question, wanted, off)[: _MOST_LINES - len(tips)]
    estimate: Estimate = "ready" if question.is_in_our_languages else "unknown"
    if has_fault or (requests and quality < _READY):  # Nobody is told to do more without being told what.
        estimate = "needs_work" if quality < _NEEDS_WORK else "almost"
    terms = frozenset(hash_tokens(stems(f"{question.title} {question.written}")).tolist())
    return DraftCheck(quality, estimate, tips, requests, question.language, terms)


def _to_add(question: PostedQuestion, faults: Set[str], offsets: ArrayLike) -> list[str]:
    """The ids of what helpers may ask for, unless a tip asks for it already."""
    kinds = likely_requests(question, needs_of(question).requests, offsets)
    if not kinds and not faults and quality_of(question) < _NEEDS_WORK:
        return ["few_details"]
    return [f"add_{kind}" for kind in kinds if faults.isdisjoint(_ASKED_BY.get(kind, ()))]
