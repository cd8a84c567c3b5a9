"""Find solved threads: those that a search asks for, and those that ask the same thing as a new question."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, partial

from ...adapters.cards import Link
from ...engine.similarity import Citation, Question, Rarity, Terms, closeness, is_reversed, likeness, rarity, relevance
from . import solved
from .database import Store
from .solved import SolvedThread
from .threads import label

SHORTLIST = 10  # The best matches of a search, which are read closely.

_LINKS = 3
_CANDIDATES = 20
_THREADS_A_TERM = 200  # Bounds the match by words, however large the store is.


def search(store: Store, community: str, channels: Collection[str], query: Question, limit: int) -> list[SolvedThread]:
    """The solved threads of `channels` that fit a search, best first."""
    best = partial(matches, store, community, channels, query)
    return best(limit, read_closely(query, best(SHORTLIST, {})))


def read_closely(query: Question, threads: Sequence[SolvedThread]) -> dict[int, float]:
    """Each thread's `closeness`, by its id. This is slow but needs no store, so it can run beside it."""
    scores = closeness(query, [(its.question(), its.solution_text()) for its in threads])
    return {thread.thread_id: score for thread, score in zip(threads, scores, strict=False)}


def matches(
    store: Store, community: str, channels: Collection[str], query: Question, limit: int, close: Mapping[int, float]
) -> list[SolvedThread]:
    """The part of a search that needs the store. `close` is what `read_closely` has found so far."""
    rarity_of, count = _rarities(store), max(_CANDIDATES, 2 * limit)
    terms = {channel: solved.keyed(community, channel, query.terms) for channel in channels}
    candidates = {its for channel in channels for its in _sharing_words(store, terms[channel], rarity_of, count)}
    if query.vector is not None:
        candidates.update(solved.nearest(store, community, channels, query.vector, 2 * count))
    scores = {
        thread: relevance(
            terms[thread.channel],
            _terms_of(store, thread.thread_id),
            rarity_of,
            solved.cosine(store, thread.thread_id, query),
            close.get(thread.thread_id),
        )
        for thread in solved.load_all(store, sorted(candidates, reverse=True))
        if thread.community == community and thread.channel in terms
    }
    return _best(scores, limit)


def find(
    store: Store, community: str, channels: Iterable[str], question: Question, but: int = 0, *, asked: bool = False
) -> list[int]:
    """The ids of up to three threads that ask the same thing, best first, other than thread `but`."""
    rarity_of, scores = _rarities(store), dict[SolvedThread, float]()
    for channel in channels:
        terms = solved.keyed(community, channel, question.terms)
        for thread_id in sorted(set(_sharing_words(store, terms, rarity_of, _CANDIDATES)) - {but}, reverse=True):
            meaning = partial(solved.cosine, store, thread_id, question)
            score = likeness(terms, _terms_of(store, thread_id), rarity_of, meaning, asked=asked)
            thread = solved.load(store, thread_id) if score else None
            if thread and thread.link and not is_reversed(question, thread.question()):
                scores[thread] = score
    return [thread.thread_id for thread in _best(scores, _LINKS)]


def links(store: Store, thread_ids: Iterable[int]) -> list[Link]:
    """A link to the solution of each of these threads that is still solved."""
    threads = solved.load_all(store, thread_ids)
    return [Link(label(its.title, its.body, its.markup), its.link) for its in threads if its.link]


def citations(store: Store, thread_ids: Iterable[int], channels: Collection[str]) -> tuple[Citation, ...]:
    """Those of the threads that are still solved and still in one of `channels`."""
    threads = solved.load_all(store, thread_ids)
    return tuple(Citation(its.thread_id, its.link_digest) for its in threads if its.link and its.channel in channels)


def cite(store: Store, thread_id: int, cited: Iterable[Citation]) -> None:
    """Note which threads a tips note links, so that it is corrected when one changes."""
    store.run("DELETE FROM citations WHERE thread = ?", thread_id)
    store.connection.executemany("INSERT INTO citations VALUES (?, ?, ?)", [(thread_id, *its) for its in cited])


def _rarities(store: Store) -> Rarity:
    sql = "SELECT count(*) FROM (SELECT 1 FROM terms WHERE term = ? LIMIT ?)"
    return cache(lambda term: rarity(store.value(sql, term, _THREADS_A_TERM)))


def _sharing_words(store: Store, terms: Terms, rarity_of: Rarity, count: int) -> list[int]:
    overlap: defaultdict[int, float] = defaultdict(float)
    sql = "SELECT thread, weight FROM terms WHERE term = ? ORDER BY thread DESC LIMIT ?"
    for term, weight in terms.items():
        share = weight * rarity_of(term) ** 2
        for thread_id, its_weight in store.rows(sql, term, _THREADS_A_TERM):
            overlap[thread_id] += share * its_weight**0.3
    return heapq.nlargest(count, overlap, key=overlap.__getitem__)


def _terms_of(store: Store, thread_id: int) -> Terms:
    return {row[0]: row[1] for row in store.rows("SELECT term, weight FROM terms WHERE thread = ?", thread_id)}


def _best(scores: Mapping[SolvedThread, float], count: int) -> list[SolvedThread]:
    return heapq.nlargest(count, filter(scores.__getitem__, scores), key=scores.__getitem__)
