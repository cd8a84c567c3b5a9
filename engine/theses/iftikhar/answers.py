"""What Iftikhar's models read of a reply (section 3.4): metadata, keyword scores and words."""

import contextlib
import io
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any, NamedTuple

from ...markup import Document, Kind, parse
from ...threads import Markup, Thread
from .preprocessing import CHARACTERS_READ, preprocess, words_of

_SENTENCE_END = re.compile(r"(?<=[.!?])\s|\n")
_WORDS_RANKED = 400


class Metadata(NamedTuple):
    """The ten m-features, taken before preprocessing."""

    characters: int
    words: int
    sentences: int
    longest_sentence: int
    words_per_sentence: float
    characters_per_word: float
    has_link: bool
    readability: float
    votes: int = 0
    answers: int = 1


@dataclass(frozen=True)
class Answer:
    """`keywords` holds the TextRank score of each distinct word, best first."""

    metadata: Metadata
    keywords: dict[str, float]
    tokens: tuple[str, ...]


def read_answers(thread: Thread, preprocessed: bool = True) -> list[Answer]:
    """One for each reply. Without preprocessing, the tokens are the message as typed, split at spaces."""
    question = parse(thread.question.body, thread.markup)
    known = frozenset(words_of(f"{thread.title or ''} {' '.join(thread.tags)} {_visible(question)}".lower()))
    answers = []
    for reply in thread.replies:
        answer = _parse_answer(reply.body, thread.markup, known, preprocessed)
        metadata = answer.metadata._replace(votes=reply.score or 0, answers=len(thread.replies))
        answers.append(replace(answer, metadata=metadata))
    return answers


# The bot ranks a thread again at each new reply.
@lru_cache(maxsize=1024)
def _parse_answer(body: str, markup: Markup, known: frozenset[str], preprocessed: bool) -> Answer:
    document = parse(body, markup)
    tokens = preprocess(document, known) if preprocessed else body[:CHARACTERS_READ].split()
    return Answer(_metadata(document), keyword_scores(tokens), tuple(tokens))


def _visible(document: Document) -> str:
    return "\n".join([document.text, *document.texts(Kind.QUOTE, Kind.CODE)]).strip()


def _metadata(document: Document) -> Metadata:
    import textstat

    text = _visible(document)
    sentences = list(filter(None, map(words_of, _SENTENCE_END.split(text))))
    words = sum(map(len, sentences))
    return Metadata(
        characters=len(text),
        words=words,
        sentences=len(sentences),
        longest_sentence=max(map(len, sentences), default=0),
        words_per_sentence=words / max(len(sentences), 1),
        characters_per_word=sum(len(word) for sentence in sentences for word in sentence) / max(words, 1),
        has_link=bool(document.links),
        readability=textstat.flesch_kincaid_grade(document.prose[:CHARACTERS_READ]),
    )


def keyword_scores(tokens: Sequence[str]) -> dict[str, float]:
    """TextRank over the tokens, best first, on the thesis's scale: the mean score is one."""
    from spacy.tokens import Doc

    words = list(tokens[:_WORDS_RANKED])
    if not words:
        return {}
    pipeline = _textrank()
    # pytextrank ranks only content words, and after preprocessing every word is one.
    starts: list[bool | int | None] = [index == 0 for index in range(len(words))]
    doc = pipeline(Doc(pipeline.vocab, words, lemmas=words, pos=["NOUN"] * len(words), sent_starts=starts))
    ranks = doc._.textrank.ranks
    return {node.lemma: rank * len(ranks) for node, rank in sorted(ranks.items(), key=lambda item: -item[1])}


@cache
def _textrank() -> Any:
    import spacy

    # On import, pytextrank asks Git for its own version: that must neither need Git nor print into our output.
    os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")
    with contextlib.redirect_stdout(io.StringIO()):
        import pytextrank  # noqa: F401  (registers the component)

    # Blank English would demand a parser for noun chunks; the language-neutral pipeline has none to find.
    pipeline = spacy.blank("xx")
    pipeline.add_pipe("textrank")
    return pipeline
