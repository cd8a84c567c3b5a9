"""The part of a community's threads that a report covers."""

import math
from typing import NamedTuple

# The condition on a thread `t`, in a query whose first value is the community and whose next three are a selection.
# A thread whose question was erased has no time of its own, and belongs to no period.
SELECTED = """(?2 IS NULL OR t.channel = ?2) AND ifnull(t.asked, -9e999) >= ?3 AND ifnull(t.asked, 9e999) <= ?4"""


class Selection(NamedTuple):
    """The threads of one channel, or of all, that were asked from `since` to `until`."""

    channel: str | None = None
    since: float = -math.inf
    until: float = math.inf


EVERYTHING = Selection()
