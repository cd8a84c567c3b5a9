"""Compare questions by their meaning, which a sentence encoder gives, and by the telling words that they share."""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..models.sentence_encoder import Encode, Encoding, Vector, unit
from .language import is_english
from .markup import Kind, parse
from .threads import Markup

Terms = Mapping[int, int]  # The weight of each term, by the store's key for it.
Rarity = Callable[[int], float]

# A search
_WORDS_IN_SEARCH = 0.1
_WORDS_ALONE = 0.7
_BODY_WORD = 0.8
_RELEVANT = 0.3
_RELEVANT_WORDS = 0.2
_CLOSENESS_WEIGHT = 2
# A link
_WORDS_IN_LINK = 0.2
_SAME = 0.92
_SAME_IF_SHORT = 0.97
_SAME_IF_ASKED = 0.85
_SHORT = 20
_FEW_WORDS = 0.15
_SHARED_TERMS = 3
_VERY_MANY_TERMS = 9
_MOST = 0.7
# A link without the encoder
_NEAR_COPY = 0.8
_ALIKE = 0.5
_NEARLY_ALL = 0.9
_MANY_TERMS = 7
# Reading a question
_SOLUTION_WEIGHT = 0.25
_TERMS = 32
_HEAD_WEIGHT = 3
_HEAD_WORDS = 12
_READ = 4000
_CONVERSION = re.compile(r"(.*\w.*) (to|into|from) (.*)")
_OPPOSITE = re.compile(r"^(?:en|de|un|dis|up|down|im|ex)(?=\w{3})")
_INFINITIVE = re.compile(r"\b(?:how|way|want|need|possible|trying|unable|able|failed) to\b")
_WORD = re.compile(r"\w[\w+#]{1,40}")
_ERROR_LINE = re.compile(r"error|exception|fatal|failed|denied", re.I)
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|(?<!s)s|e)$")
_DIRECTIONS = {"to": "to", "into": "to", "from": "from"}
_FILLER = frozenset(
    """a about advance after again all also am an and any anybody anyone anything appreciate appreciated are as at be
    because been before being below best between both but by can cannot code could did didn do does doesn doing don
    each else even every everyone example find folks following for from get gets getting give go going good got guys had
    has have having he hello help here hey hi how however idea ideas if im in into is isn issue it its just know let
    like ll look looking make me might more most much my need new no not now of on one only or other our out please
    possible problem question re really right same see seem seems should so solution some someone something still such
    sure team than thank thanks that the their them then there these they thing think this those to too tried try trying
    up us use used using ve very want was way we were what when where whether which while who why will with won
    wondering work working works would you your""".split()  # noqa: SIM905
)


class Citation(NamedTuple):
    """A solved thread by its number in the store. `digest` changes with the words that a link to it quotes."""

    number: int
    digest: int


@dataclass(frozen=True)
class Question:
    """A question or a search. Without `encode`, only its words count."""

    heading: str
    text: str
    terms: dict[str, int]
    encode: Callable[[], Encode | None] = lambda: None

    @cached_property
    def encoding(self) -> Encoding | None:
        """None for other languages than English too: the encoder finds all their texts alike."""
        encode = self.encode() if is_english(self.text) else None
        return encode(self.text) if encode else None

    @cached_property
    def vector(self) -> Vector | None:
        return self.encoding.vector if self.encoding else None


def read_question(
    title: str | None, body: str, markup: Markup, encode: Callable[[], Encode | None] = lambda: None
) -> Question:
    """Its terms are its telling words, stemmed and weighted. Without a title, its first words stand in for one."""
    document = parse(body, markup)
    lines = "\n".join(document.texts(Kind.CODE, Kind.QUOTE))[-_READ:].split("\n")
    errors = " ".join(line for line in lines if _ERROR_LINE.search(line))
    title, text = (title or "")[:_READ], document.text[:_READ]
    words = _words(text)
    terms = dict.fromkeys(_words(title) if title else words[:_HEAD_WORDS], _HEAD_WEIGHT)
    for word in (*_words(errors)[:_HEAD_WORDS], *words):
        terms.setdefault(word, 1)
    heading = title or re.split(r"[.?!\n]\s", text, maxsplit=1)[0]
    return Question(
        heading, "\n".join(filter(None, (title, text, errors))), dict(islice(terms.items(), _TERMS)), encode
    )


def thread_vector(encode: Encode, question: Question, solution: str) -> Vector:
    """What a solved thread is about."""
    return _with_solution(encode, encode(question.text).vector, solution)


def _with_solution(encode: Encode, vector: Vector, solution: str) -> Vector:
    """A solution often names what the asker could only describe."""
    return unit(vector + _SOLUTION_WEIGHT * encode(solution).vector) if solution else vector


def closeness(query: Question, rivals: Sequence[tuple[Question, str]]) -> list[float]:
    """How well each question, with its solution, fits a search. Empty if there is no choice, or only words count.

    The best matches share their topic, so a word piece weighs more the fewer of them hold it. Half of the score
    compares whole texts with those weights. The other half finds the nearest piece to each of the search's pieces.
    """
    if len(rivals) < 2 or (asked := query.encoding) is None or (encode := query.encode()) is None:
        return []
    encodings = [encode(question.text) for question, _ in rivals]
    holders = Counter(piece for its in encodings for piece in set(its.pieces))

    def weights(text: Encoding) -> Vector:
        return np.log([(len(rivals) + 1) / (holders[piece] + 0.5) for piece in text.pieces], dtype=np.float32)

    def weighted(text: Encoding) -> Vector:
        return unit(weights(text) @ text.meanings)

    asked_whole, asked_pieces, asked_weights = weighted(asked), unit(asked.meanings), weights(asked)

    def score(text: Encoding, solution: str) -> float:
        whole = asked_whole @ _with_solution(encode, weighted(text), solution)
        nearest = (asked_pieces @ unit(text.meanings).T).max(1)
        return float(whole + np.average(nearest, weights=asked_weights)) / 2

    return [score(text, solution) for text, (_, solution) in zip(encodings, rivals, strict=True)]


def rarity(threads_with_term: int) -> float:
    """How much a term says, given how many of a channel's solved threads hold it."""
    return 1 / math.log(6 + threads_with_term)


def relevance(query: Terms, thread: Terms, rarity_of: Rarity, meaning: float | None, close: float | None) -> float:
    """How well a thread answers a search, or zero if not at all. `meaning` is the cosine of their vectors.

    A thread that holds all of a search's words ranks high whatever the encoder makes of them, as for an error code.
    `close` is the `closeness` of one of the best matches. It orders those, and keeps them ahead of the rest.
    """
    weights = {term: rarity_of(term) ** 2 for term in query}
    found = sum(weights[term] * (1 if thread[term] > 1 else _BODY_WORD) for term in query.keys() & thread.keys())
    words = found / (sum(weights.values()) or 1)
    by_words = _WORDS_ALONE * words**2 if words >= _RELEVANT_WORDS else 0.0
    score = by_words if meaning is None else max(by_words, meaning + _WORDS_IN_SEARCH * words)
    if not score or (meaning is not None and score < _RELEVANT):
        return 0.0
    return score if close is None else score + _CLOSENESS_WEIGHT * max(by_words, close)


def likeness(
    one: Terms, other: Terms, rarity_of: Rarity, meaning: Callable[[], float | None], *, asked: bool = False
) -> float:
    """A score if two questions ask the same thing, and otherwise zero. `meaning` is called only if it can matter.

    Questions on one topic differ in the one word that matters: "remove" or "count" a character. So short ones must
    agree more closely, and in their headings too. A member who has `asked` for links gets less certain ones as well.
    """
    shared = one.keys() & other.keys()
    if len(shared) < _SHARED_TERMS:
        return 0.0
    norms = [math.hypot(*(weight * rarity_of(term) for term, weight in its.items())) for its in (one, other)]
    words = sum(one[term] * other[term] * rarity_of(term) ** 2 for term in shared) / math.prod(norms)
    if words < _FEW_WORDS:
        return 0.0
    headings = min(_covered(its, shared, rarity_of) for its in (one, other))
    if (cosine := meaning()) is None:
        signs = sum((words >= _NEAR_COPY, headings >= _NEARLY_ALL, len(shared) >= _MANY_TERMS))
        return words if words >= _ALIKE and signs >= (1 if asked else 2) else 0.0
    score = cosine + _WORDS_IN_LINK * words
    if asked:
        is_same = score >= _SAME_IF_ASKED
    elif min(len(one), len(other)) >= _SHORT:
        is_same = score >= _SAME
    else:
        is_same = score >= _SAME_IF_SHORT and (headings >= _MOST or len(shared) >= _VERY_MANY_TERMS)
    return score if is_same else 0.0


def is_reversed(one: Question, other: Question) -> bool:
    """The encoder hardly tells "list to array" from "array to list", or "encode" from "decode"."""
    words, other_words = (set(_words(its.heading)) for its in (one, other))
    stems, other_stems = (
        {_OPPOSITE.sub("", word) for word in its} for its in (words - other_words, other_words - words)
    )
    if stems & other_stems:
        return True
    (source, target), (other_source, other_target) = _ends(one.heading), _ends(other.heading)
    return bool(source & other_target and target & other_source)


def _ends(heading: str) -> tuple[set[str], set[str]]:
    """The words that stand only before, and only after, the last "to"; with "from", the other way round."""
    if not (match := _CONVERSION.match(_INFINITIVE.sub("", heading[:200].lower()))):
        return set(), set()
    before, after = set(_words(match[1])), set(_words(match[3]))
    return (after - before, before - after) if match[2] == "from" else (before - after, after - before)


def _covered(terms: Terms, shared: set[int], rarity_of: Rarity) -> float:
    head = [term for term, weight in terms.items() if weight == _HEAD_WEIGHT]
    if len(head) < _SHARED_TERMS:
        return 0.0
    return sum(rarity_of(term) for term in head if term in shared) / sum(map(rarity_of, head))


def _words(text: str) -> list[str]:
    """A word after "to" or "from" also counts with it, since "list to array" is not "array to list"."""
    words = [word for word in _WORD.findall(text.lower()) if word not in ("an", "the")]
    terms = []
    for index, word in enumerate(words):
        if word not in _FILLER:
            terms.append(stem := _ENDING.sub("", word))
            if index > 1 and words[index - 1] in _DIRECTIONS and words[index - 2] not in _FILLER:
                terms.append(f"{_DIRECTIONS[words[index - 1]]} {stem}")
    return list(dict.fromkeys(terms))
