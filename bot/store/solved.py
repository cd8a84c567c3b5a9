"""Read a solved thread's question and solution, and keep what finds it: its terms and its vector."""

import hashlib
import json
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from ...engine.limits import LimitError
from ...engine.markup import parse
from ...engine.similarity import Question, read_question, thread_vector
from ...engine.threads import Markup
from ...models.sentence_encoder import DIMENSIONS, Encode, Vector
from .database import Store
from .moderation import Scope
from .schedule import wake

_BATCH = 16
_SOLVED = """
SELECT t.id, t.key, t.community, t.channel, t.title, t.markup, q.body, q.url, s.body, s.url
FROM threads t JOIN posts q ON q.thread = t.id AND q.id = t.question AND q.deleted IS NULL
LEFT JOIN posts s ON s.thread = t.id AND s.id = coalesce(
    t.solution,
    (SELECT json_extract(wanted, '$.reply') FROM outbox
     WHERE thread = t.id AND slot = 'answer' AND json_extract(wanted, '$.kind') = 'solved'),
    (SELECT json_extract(wanted, '$') FROM outbox WHERE thread = t.id AND slot = 'pin'))
WHERE t.id = ? AND t.state = 'solved' AND s.deleted IS NULL
"""


class SolvedThread(NamedTuple):
    """`solution` is None where someone said "solved" and no reply is named."""

    thread_id: int
    key: str
    community: str
    channel: str
    title: str | None
    markup: Markup
    body: str
    url: str | None
    solution: str | None
    solution_url: str | None

    @property
    def link(self) -> str | None:
        return self.solution_url or self.url

    @property
    def link_digest(self) -> int:
        """Changes with the words that a link quotes, and with where it leads."""
        return _digest(self.channel, self.link, self.title or self.body)

    @property
    def text_digest(self) -> int:
        return _digest(self.title, self.body, self.solution)

    def question(self) -> Question:
        try:
            return read_question(self.title, self.body, self.markup)
        except LimitError:
            return read_question(self.title, "", "text")

    def solution_text(self) -> str:
        try:
            return parse(self.solution or "", self.markup).text
        except LimitError:
            return ""


def load(store: Store, thread_id: int) -> SolvedThread | None:
    """None unless the thread is solved, and neither its question nor its solution is erased."""
    row = store.row(_SOLVED, thread_id)
    return None if row is None else SolvedThread(*row)


def load_all(store: Store, thread_ids: Iterable[int]) -> list[SolvedThread]:
    return [thread for thread_id in thread_ids if (thread := load(store, thread_id))]


def channels_of(store: Store, community: str) -> set[str]:
    return set(Scope(community).listed(store))


def index(store: Store, thread_id: int, now: float) -> None:
    """Make a thread findable if it is solved, and otherwise not. A vector goes at once with the text that it is of."""
    thread = load(store, thread_id)
    _index(store, thread_id, thread)
    sql = "SELECT thread FROM citations WHERE cited = ? AND digest IS NOT ?"
    for citing in store.column(sql, thread_id, thread and thread.link_digest):
        wake(store, citing, now)


def _index(store: Store, thread_id: int, thread: SolvedThread | None) -> None:
    store.run("DELETE FROM terms WHERE thread = ?", thread_id)
    sql = "DELETE FROM vectors WHERE thread = ? AND (digest IS NULL OR digest IS NOT ?)"
    store.run(sql, thread_id, thread and thread.text_digest)
    if thread is not None:
        terms = keyed(thread.community, thread.channel, thread.question().terms)
        rows = [(term, thread_id, weight) for term, weight in terms.items()]
        store.connection.executemany("INSERT INTO terms VALUES (?, ?, ?)", rows)
        store.run("INSERT OR IGNORE INTO vectors (thread, digest) VALUES (?, ?)", thread_id, thread.text_digest)


def keyed(community: str, channel: str, terms: Mapping[str, int]) -> dict[int, int]:
    """Each channel has its own keys, so a search cannot stray."""
    digests = ((hashlib.blake2b(f"{community}\0{channel}\0{t}".encode(), digest_size=7), w) for t, w in terms.items())
    return {int.from_bytes(digest.digest()): weight for digest, weight in digests}


def index_upgraded(store: Store) -> bool:
    """Index some of the threads that an upgrade of the database has listed. False once none is left."""
    thread_ids = store.column("SELECT thread FROM vectors WHERE vector IS NULL AND digest IS NULL LIMIT 200")
    if thread_ids:
        with store.transaction(durable=False):
            for thread_id in thread_ids:
                _index(store, thread_id, load(store, thread_id))
    return bool(thread_ids)


def count_unencoded(store: Store) -> int:
    return int(store.value("SELECT count(*) FROM vectors WHERE vector IS NULL"))


def unencoded(store: Store) -> list[int]:
    """Some of the threads that have no vector yet, newest first. Encoding is too slow to do while storing events."""
    return store.column("SELECT thread FROM vectors WHERE vector IS NULL ORDER BY thread DESC LIMIT ?", _BATCH)


def encode_threads(encode: Encode, threads: Iterable[SolvedThread]) -> dict[int, tuple[int, bytes]]:
    """Each thread's digest and vector, at one byte a dimension. This needs no store, so it can run beside it."""
    encoded = {}
    for thread in threads:
        vector = thread_vector(encode, thread.question(), thread.solution_text())
        data = np.rint(vector * (127 / (np.abs(vector).max() or 1))).astype(np.int8).tobytes()
        encoded[thread.thread_id] = (thread.text_digest, data)
    return encoded


def save_vectors(store: Store, thread_ids: Iterable[int], encoded: Mapping[int, tuple[int, bytes]]) -> None:
    """Keep the vectors of those threads that have not changed or been erased since they were read."""
    with store.transaction(durable=False):
        for thread_id in thread_ids:
            digest, data = encoded.get(thread_id, (None, None))
            if not store.run("UPDATE vectors SET vector = ? WHERE thread = ? AND digest = ?", data, thread_id, digest):
                _index(store, thread_id, load(store, thread_id))


def encode_missing(store: Store, encode: Encode) -> Iterator[int]:
    """Encode all that is left, yielding each thread's id. Each batch is saved, so a stop loses nothing."""
    while thread_ids := unencoded(store):
        save_vectors(store, thread_ids, encode_threads(encode, load_all(store, thread_ids)))
        yield from thread_ids


def cosine(store: Store, thread_id: int, question: Question) -> float | None:
    """None if either has no vector."""
    data = store.value("SELECT vector FROM vectors WHERE thread = ?", thread_id)
    return None if data is None or question.vector is None else float(_cosines([data], question.vector)[0])


def nearest(store: Store, community: str, channels: Collection[str], vector: Vector, count: int) -> list[int]:
    """The channels' threads that are closest in meaning."""
    rows = store.rows(
        """SELECT thread, vector FROM threads t CROSS JOIN vectors v ON v.thread = t.id
           WHERE community = ? AND channel IN (SELECT value FROM json_each(?)) AND state = 'solved'
             AND vector IS NOT NULL""",
        community, json.dumps(list(channels)),
    )  # fmt: skip
    return [rows[place][0] for place in np.argsort(-_cosines([row[1] for row in rows], vector))[:count]]


def _cosines(stored: list[bytes], vector: Vector) -> Vector:
    matrix = np.frombuffer(b"".join(stored), np.int8).reshape(-1, DIMENSIONS)
    lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix, dtype=np.float32))
    return np.asarray(np.einsum("ij,j->i", matrix, vector, dtype=np.float32) / np.maximum(lengths, 1))


def _digest(*values: str | None) -> int:
    return zlib.crc32(json.dumps(values).encode())
