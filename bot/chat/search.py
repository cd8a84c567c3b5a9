"""Read a search and show its results. Chat and the command line share both."""

from collections.abc import Callable, Sequence

from ...adapters.cards import Card, Line, line, linked, say
from ...engine.limits import LimitError
from ...engine.similarity import Question, read_question
from ...engine.text import ENGLISH, Catalogue
from ...models.sentence_encoder import Encode
from ..store.solved import SolvedThread
from ..store.threads import label

RESULTS = 5

_QUERY_CHARACTERS = 4000
_EXCERPT_CHARACTERS = 200


def read_query(query: str, encoder: Callable[[], Encode | None]) -> Question:
    """It is encoded here, so that the store never waits for that."""
    if len(query) > _QUERY_CHARACTERS:
        raise LimitError(f"the search has {len(query):,} characters; the limit is {_QUERY_CHARACTERS:,}")
    question = read_question(None, query, "text", encoder)
    _ = question.vector
    return question


def results_card(threads: Sequence[SolvedThread], text: Catalogue = ENGLISH) -> Card:
    if not threads:
        return say(text, "search.found_nothing")
    lines = [line(text, "search.found")]
    for number, thread in enumerate(threads, 1):
        heading = label(thread.title, thread.body, thread.markup)
        lines.append(Line((f"#{number} ", linked(heading, thread.url))))
        reply = text("search.no_reply") if thread.solution is None else _excerpt(thread)
        lines.append(Line((linked(reply, thread.solution_url),), bullet=True))
    return Card(tuple(lines), text=text)


def _excerpt(thread: SolvedThread) -> str:
    words = " ".join(thread.solution_text().split()) or label(None, thread.solution or "", thread.markup)
    return words if len(words) <= _EXCERPT_CHARACTERS else words[: _EXCERPT_CHARACTERS - 1] + "…"
