"""What the bot has done in a community, and why."""

import json
import sqlite3
from collections import defaultdict
from typing import NamedTuple

from .database import Store
from .selection import EVERYTHING, SELECTED, Selection
from .threads import label, web_address

_SHOWN = 30
# A pin and the note that comes with it are one action, and it is the note that holds the reasons.
_LATEST = f"""
SELECT a.at, a.action, t.title, t.markup, q.body, ifnull(r.url, q.url) AS url,
       iif(a.action != 'pin', a.detail, (
           SELECT detail FROM (SELECT detail, abs(at - a.at) AS apart FROM actions
                               WHERE thread = a.thread AND reply = a.reply AND action IN ('solved', 'marked'))
           ORDER BY apart LIMIT 1)) AS detail
FROM actions a CROSS JOIN threads t ON t.id = a.thread
LEFT JOIN posts q ON q.thread = t.id AND q.id = t.question
LEFT JOIN posts r ON r.thread = t.id AND r.id = a.reply
WHERE t.community = ?1 AND {SELECTED} AND NOT (a.action IN ('solved', 'marked') AND EXISTS (
    SELECT 1 FROM actions WHERE thread = a.thread AND reply = a.reply AND action = 'pin' AND abs(at - a.at) < 60))
ORDER BY a.id DESC LIMIT {_SHOWN}"""
# The bot also pins the reply that a person marks, which is no prediction. A `solved` note always is one.
_PREDICTIONS = """
SELECT DISTINCT a.thread, a.reply, a.action = 'suggest' FROM actions a JOIN threads t ON t.id = a.thread
WHERE +t.community = ? AND (a.action IN ('solved', 'suggest') OR (
    a.action = 'pin'
    AND NOT EXISTS (SELECT 1 FROM actions WHERE thread = a.thread AND action = 'marked' AND reply = a.reply)
    AND NOT EXISTS (SELECT 1 FROM feedback WHERE thread = a.thread AND verb = 'mark' AND reply = a.reply AND at <= a.at)
))"""


class LoggedAction(NamedTuple):
    """`thread` is None where the question has been erased. `url` is a web address or nothing."""

    at: float
    kind: str
    thread: str | None
    url: str | None
    reasons: list[str]


def latest_actions(store: Store, community: str, selection: Selection = EVERYTHING) -> list[LoggedAction]:
    actions = []
    for at, kind, title, markup, body, url, detail in store.rows(_LATEST, community, *selection):
        thread = None if body is None else label(title, body, markup)
        actions.append(LoggedAction(at, kind, thread, web_address(url), json.loads(detail or "[]")))
    return actions


def predictions(store: Store, community: str) -> dict[int, tuple[set[str], set[str]]]:
    """The replies that the bot pinned by itself, and those that it suggested, by thread."""
    named: defaultdict[int, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
    for thread_id, reply, is_suggestion in store.rows(_PREDICTIONS, community):
        named[thread_id][is_suggestion].add(reply)
    return named


def served_threads(store: Store, community: str, selection: Selection) -> list[sqlite3.Row]:
    """Newest first: each thread's id and channel, whether it is solved, whether it was evaluated after the bot's first
    action in that channel, and whether it was last active after the bot's last action there."""
    return store.rows(
        f"""SELECT id, channel, solution IS NOT NULL, judged AND active >= first, active > last
           FROM threads t LEFT JOIN (
               SELECT channel, min(a.at) AS first, max(a.at) AS last FROM actions a JOIN threads t ON t.id = a.thread
               WHERE +community = ?1 GROUP BY channel) USING (channel)
           WHERE community = ?1 AND asked IS NOT NULL AND {SELECTED} ORDER BY asked DESC, id DESC""",
        community,
        *selection,
    )
