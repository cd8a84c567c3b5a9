"""Tips for the asker: `detect` finds what a question lacks, and `engine/text/` has the words."""

from collections.abc import Collection

from ..predictions import Tip
from ..text import built_in
from ..threads import Thread
from .detect import MOST_TIPS, find_faults, worded
from .draft import DraftCheck, Revision, check_draft
from .question import PostedQuestion

__all__ = ["MOST_TIPS", "TIP_IDS", "DraftCheck", "Revision", "check_draft", "find_tips"]

TIP_IDS: tuple[str, ...] = tuple(key.removeprefix("tip.") for key in built_in("en") if key.startswith("tip."))


def find_tips(thread: Thread, off: Collection[str] = (), *, asked: bool = False) -> tuple[Tip, ...]:
    """At most three tips for the thread's title and opening messages, the most useful first.

    `off` holds the ids to leave out. `asked` adds the tips that would be noise in public.
    """
    question = PostedQuestion(thread)
    return worded(question, find_faults(question, asked=asked), off)
