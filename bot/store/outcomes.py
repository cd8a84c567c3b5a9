"""What became of a community's questions, from one pass over its threads."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .database import Store
from .selection import EVERYTHING, SELECTED, Selection
from .threads import label, web_address

# `solved` is a person's word, and `pinned` only the bot's.
Outcome = Literal["solved", "pinned", "answered", "waiting", "unanswered"]

_HELPERS = 10
_OPEN = 100
_DAY = 86_400
# A thread file may give no times. The store then makes some up to keep the order, and those must not be measured.
_THREADS = f"""
SELECT iif(q.created IS NULL, NULL, t.asked), t.answered, t.asker, s.author,
       iif(t.state = 'solved' AND t.declared IS NULL, 'pinned', t.state),
       iif(s.created IS NULL, NULL, s.at),
       EXISTS (SELECT 1 FROM posts WHERE thread = t.id AND at = t.answered AND created IS NOT NULL),
       t.state = 'waiting' AND t.probability IS NULL
FROM threads t JOIN posts q ON q.thread = t.id AND q.id = t.question
LEFT JOIN posts s ON s.thread = t.id AND s.id = t.solution
WHERE t.community = ?1 AND t.asked IS NOT NULL AND {SELECTED}
"""
_OPEN_QUESTIONS = f"""
SELECT iif(q.created IS NULL, NULL, t.asked), t.state, t.channel, t.title, q.body, t.markup, q.url
FROM threads t JOIN posts q ON q.thread = t.id AND q.id = t.question
WHERE t.id IN (SELECT id FROM threads t WHERE community = ?1 AND state IN ('unanswered', 'waiting') AND {SELECTED}
               ORDER BY asked DESC, id DESC LIMIT {_OPEN})
ORDER BY t.asked DESC, t.id DESC
"""


class OpenQuestion(NamedTuple):
    asked: float | None
    state: Outcome
    channel: str
    heading: str
    url: str | None


class Helper(NamedTuple):
    name: str
    answers: int


@dataclass
class Outcomes:
    """`by_day` is keyed by the day of the question, counted from 1970 in UTC. Waits are in seconds.

    Threads that are not questions count only in `nonquestions`.
    The `unscored` ones are waiting only because the asker spoke last.
    """

    totals: Counter[Outcome] = field(default_factory=Counter)
    by_day: Counter[tuple[int, Outcome]] = field(default_factory=Counter)
    first_reply_waits: list[float] = field(default_factory=list)
    solution_waits: list[float] = field(default_factory=list)
    helpers: list[Helper] = field(default_factory=list)
    self_answered: int = 0
    nonquestions: int = 0
    unscored: int = 0


def open_questions(store: Store, community: str, selection: Selection = EVERYTHING) -> list[OpenQuestion]:
    """The newest threads that are unanswered or waiting."""
    return [
        OpenQuestion(asked, state, channel, label(title, body, markup), web_address(url))
        for asked, state, channel, title, body, markup, url in store.rows(_OPEN_QUESTIONS, community, *selection)
    ]


def outcomes(store: Store, community: str, selection: Selection = EVERYTHING) -> Outcomes:
    found, helpers = Outcomes(), Counter[str]()
    rows = store.connection.execute(_THREADS, (community, *selection))
    for asked, answered, asker, solver, outcome, solved_at, reply_is_timed, is_unscored in rows:
        if outcome == "nonquestion":
            found.nonquestions += 1
            continue
        found.totals[outcome] += 1
        found.unscored += is_unscored
        if solver is not None and solver == asker:
            found.self_answered += 1
        elif solver is not None:
            helpers[solver] += 1
        if asked is None:
            continue
        found.by_day[int(asked // _DAY), outcome] += 1
        if reply_is_timed:
            found.first_reply_waits.append(max(0.0, answered - asked))
        if solved_at is not None:
            found.solution_waits.append(max(0.0, solved_at - asked))
    for person, answers in sorted(helpers.items(), key=lambda item: (-item[1], item[0]))[:_HELPERS]:
        name = store.value("SELECT name FROM people WHERE community = ? AND id = ?", community, person)
        found.helpers.append(Helper(name or f"Member {person}", answers))
    return found
