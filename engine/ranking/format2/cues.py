"""Find the phrases of cues.toml in a message, minding negation, conditions and questions."""

import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from .tokens import SENTENCE_ENDS

_LEXICON = tomllib.loads(Path(__file__).with_name("cues.toml").read_text(encoding="utf-8"))
_NEGATIONS = frozenset(["not", "no", "never", "nothing", "neither", "none", "nor", "hardly", "stopped", "unable"])
_CONDITIONS = frozenset(
    {"if", "whether", "once", "until", "unless", "how", "only", "should", "would", "will", "might", "may", "could"}
    | {"hope", "hopefully", "hoping", "want", "wish", "need", "trying", "try", "supposed", "expect", "maybe"}
)
_CLAUSE_ENDS = frozenset([",", "but", "and", "so", "because", "however", "thanks", "now", *SENTENCE_ENDS])
_PAST = frozenset(["before", "yesterday", "last", "previously", "earlier", "until"])  # "It worked last week."
_NEGATION_REACH = 5

CUES = (
    *_LEXICON["polar"],
    *(f"not_{name}" for name in _LEXICON["polar"]),
    *(f"if_{name}" for name in _LEXICON["polar"]),
    *_LEXICON["plain"],
)
GOOD_NEWS = frozenset(_LEXICON["polar"])
BAD_NEWS = frozenset(["still", "new_failure", *(f"not_{name}" for name in GOOD_NEWS)])


def find_cues(tokens: Sequence[str]) -> Iterator[tuple[int, str]]:
    """The index and name of each cue, in reading order."""
    phrases, start = _phrases(), 0
    while start < len(tokens):
        node, name, end = phrases, None, start + 1
        for index in range(start, len(tokens)):
            if tokens[index] not in node:
                break
            node = node[tokens[index]]
            if None in node:
                name, end = node[None], index + 1
        if name:
            yield start, _mood(tokens, start, end) + name if name in GOOD_NEWS else name
        start = end


def _mood(tokens: Sequence[str], start: int, end: int) -> str:
    clause = []
    for token in reversed(tokens[max(0, start - 10) : start]):
        if token in _CLAUSE_ENDS:
            break
        clause.append(token)
    if not _NEGATIONS.isdisjoint(clause[:_NEGATION_REACH]):
        return "not_"
    if not _PAST.isdisjoint(tokens[end : end + 2]) or clause[:2] == ["to", "used"]:
        return "if_"
    closer = next((token for token in tokens[end : end + 8] if token in _CLAUSE_ENDS), ".")
    return "if_" if closer == "?" or not _CONDITIONS.isdisjoint(clause) else ""


@cache
def _phrases() -> dict[str | None, Any]:
    """A tree of words, in which the key None holds the name of the cue that ends there."""
    root: dict[str | None, Any] = {}
    for name, patterns in (_LEXICON["plain"] | _LEXICON["polar"]).items():
        for pattern in patterns.split(","):
            for phrase in product(*(choice.split("/") for choice in pattern.split())):
                node = root
                for word in filter(None, phrase):
                    node = node.setdefault("," if word == "_comma" else word, {})
                node[None] = name
    return root
