"""Where a thread stands, and the community's own ways of saying that it is solved."""

import re
from collections.abc import Iterable
from typing import Literal

from ..feedback import Declaration, Signal
from ..predictions import RankedReply, Status
from .settings import ChannelSettings

ThreadState = Literal["unanswered", "waiting", "answered", "solved", "nonquestion"]

_ANSWERED = 0.5
_NONQUESTION = 0.9  # A thread that the model takes for no question leaves the queue, so it must be sure.

_SOLVED = "(?:(?:re)?solved|resuelt[oa]|solucionad[oa]|resolvid[oa]|gel(?:ö|oe)st|erledigt|r[ée]solue?)"
_SOLVED_TITLE = re.compile(
    rf"[\[(<{{]\W{{0,3}}{_SOLVED}(?:[!. ]{{0,3}}[\])>}}]|, )|\[fixed\]"
    rf"|^\W{{0,3}}{_SOLVED} ?(?:[:!|]|- )|[-:|] {_SOLVED}[!.]*$",
    re.IGNORECASE,
)


def solved_signal(
    title: str | None, tags: Iterable[str], reactions: Iterable[str], settings: ChannelSettings
) -> Signal | None:
    """What says that a thread is solved, of its tags, its title and the reactions on its question."""
    if not set(map(_plain_tag, tags)).isdisjoint(map(_plain_tag, settings.solved_tags)):
        return "tag"
    if settings.solved_title and title and _SOLVED_TITLE.search(title):
        return "title"
    return "reaction" if any(map(settings.says_solved, reactions)) else None


def without_signal(title: str) -> str:
    """The title as it was before someone added "[solved]"."""
    return _SOLVED_TITLE.sub("", title).strip()


def _plain_tag(tag: str) -> str:
    """ "✅ Solved" is "solved"."""
    return " ".join(re.findall(r"\w+", tag.casefold())) or tag


def predicted_state(best: RankedReply | None, status: Status | None) -> ThreadState:
    """The model's view. Only a person's word or a pin makes a thread `solved`."""
    if status is None:
        return "answered" if best and not best.disputed and best.probability >= _ANSWERED else "waiting"
    if status.nonquestion >= _NONQUESTION:
        return "nonquestion"
    return "answered" if best and status.confirmed + status.answered >= status.open else "waiting"


def thread_state(
    declared: Declaration | None, predicted: ThreadState | None, *, pinned: bool, replied: bool, asker_last: bool
) -> ThreadState:
    """`pinned` is the bot's own word, and `replied` says that someone other than the asker has spoken.

    Until the model has scored a thread, who spoke last tells `waiting` from `answered`.
    """
    if declared or pinned:
        return declared or "solved"
    if predicted in ("answered", "nonquestion"):  # The answer may be the asker's own.
        return predicted
    if not replied:
        return "unanswered"
    return predicted or ("waiting" if asker_last else "answered")
