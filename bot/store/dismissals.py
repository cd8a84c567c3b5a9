"""How often each tip is shown and dismissed, and which tips a community has muted by that."""

import json
import math
from typing import NamedTuple

from ...engine.feedback import UNKNOWN
from ...engine.policy.follow_up import SECRET_TIP
from .database import Store
from .selection import EVERYTHING, SELECTED, Selection

_MUTED = "muted tips"
_LEAST_DISMISSERS = 8
_MEMORY = 180 * 86_400.0  # A muted tip gathers no new evidence, so it gets another chance once the old has aged.


class TipCount(NamedTuple):
    """`shown` and `dismissed` count threads. `askers` and `dismissers` count different people."""

    tip: str
    shown: int
    dismissed: int
    askers: int
    dismissers: int


def tip_counts(
    store: Store, community: str, since: float = -math.inf, selection: Selection = EVERYTHING
) -> list[TipCount]:
    """The most shown first. A dismissal by the asker or a moderator counts against the tips still on the note."""
    rows = store.rows(
        f"""WITH showings AS (
               SELECT tip.value AS tip, t.id AS thread, t.asker,
                      a.id = (SELECT max(id) FROM actions WHERE thread = t.id AND action = 'tips') AS is_last
               FROM threads t JOIN actions a ON a.thread = t.id, json_each(a.detail) tip
               WHERE t.community = ?1 AND a.action = 'tips' AND a.at >= ?5 AND {SELECTED}),
           outcomes AS (
               SELECT tip, thread, asker, (
                   SELECT person FROM feedback f WHERE is_last AND f.thread = s.thread AND verb = 'dismiss'
                     AND (moderator OR helper OR person IN (?6, asker)) ORDER BY at LIMIT 1) AS dismisser
               FROM showings s)
           SELECT tip, count(DISTINCT thread), count(dismisser), count(DISTINCT asker), count(DISTINCT dismisser)
           FROM outcomes GROUP BY tip ORDER BY 2 DESC, tip""",
        community, *selection, since, UNKNOWN,
    )  # fmt: skip
    return list(map(TipCount._make, rows))


def muted(store: Store, community: str) -> frozenset[str]:
    return frozenset(json.loads(store.recall(community, _MUTED) or "[]"))


def mute_unwanted(store: Store, community: str, now: float) -> list[TipCount]:
    """Mute exactly the tips that many different people, and half of those who got them, have dismissed lately.

    A leaked secret is always warned of, however many members dismiss the warning once they have read it.
    """
    counts = [count for count in tip_counts(store, community, now - _MEMORY) if count.tip != SECRET_TIP]
    unwanted = [count for count in counts if count.dismissers >= max(_LEAST_DISMISSERS, count.askers / 2)]
    store.remember(community, _MUTED, json.dumps([count.tip for count in unwanted]))
    return unwanted


def unmute(store: Store, community: str) -> None:
    store.remember(community, _MUTED, "[]")
