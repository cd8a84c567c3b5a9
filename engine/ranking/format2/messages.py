"""What one message says, in the form that the ranker reads. Nothing here depends on the rest of the thread."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ....models.ngrams import Bag, hash_tokens
from ...language import is_english
from ...markup import Document, Kind
from ..terms import MAIL_TRAILER, SPAN_CHARACTERS, signature, topical_terms
from .cues import BAD_NEWS, CUES, GOOD_NEWS, find_cues
from .tokens import SENTENCE_ENDS, TECHNICAL, plain_tokens, raw_tokens

SHAPE = (
    "words",
    "technical",
    "links",
    "attachments",
    "quotes",
    "mentions",
    "code",
    "inline_code",
    "paragraphs",
    "question_share",
    "ends_in_question",
    "good_news_last",
    "bad_news_last",
    "good_news_first",
    "thanks_first",
    "short",
)
TRAITS = (*SHAPE, *CUES)

_PLACE = {name: index for index, name in enumerate(TRAITS)}
_HEAD, _TAIL = 110, 40  # Tokens read at each end of a message, where people say what it is for.
_LANGUAGE_SAMPLE = 800
_MARKERS = {Kind.INLINE_CODE: TECHNICAL, Kind.CODE: TECHNICAL, Kind.LINK: "_link", Kind.MENTION: "_name"}
_FAREWELLS = frozenset(["regards", "best", "sincerely", "br", "rgds", "kind"])
_THANKS = frozenset(["thanks", "warm_thanks"])


@dataclass(frozen=True, slots=True)
class Message:
    """`words` are hashes in reading order, and `cues` numbers the cue that starts at each, from 1.

    `traits` follow `TRAITS`. `terms` are the topical words; `names` are those that may address someone.
    """

    words: Bag
    cues: NDArray[np.uint8]
    traits: NDArray[np.float32]
    terms: frozenset[str]
    quoted_terms: frozenset[str]
    names: frozenset[str]
    signature: str | None
    english: bool
    blank: bool


def read_message(document: Document) -> Message:
    raw, tokens = _tokens(document)
    words = sum(token.isalpha() for token in tokens)
    code_words = sum(len(code.split()) for code in document.code)
    shape = {
        "words": words,
        "technical": tokens.count(TECHNICAL) + code_words // 2,
        "links": len(document.links),
        "attachments": len(document.attachments),
        "quotes": min(1, len(document.quotes)),
        "mentions": min(1, len(document.mentions)),
        "code": code_words,
        "inline_code": len(document.texts(Kind.INLINE_CODE)),
        "paragraphs": document.prose.count("\n"),
    }
    read = _ends(_without_pleasantries(tokens))
    cues = list(find_cues(read))
    traits = np.zeros(len(TRAITS), np.float32)
    for name, value in ({k: math.log1p(count) for k, count in shape.items()} | _tone(read, cues)).items():
        traits[_PLACE[name]] = value
    traits[[_PLACE[name] for _, name in cues]] = 1
    typed = [token for token in raw if token[0].isalnum()]
    starting = np.zeros(len(read) + 1, np.uint8)
    starting[[index for index, _ in cues]] = [_PLACE[name] - len(SHAPE) + 1 for _, name in cues]
    return Message(
        words=hash_tokens([*read, "."]),
        cues=starting,
        traits=traits,
        terms=topical_terms(document.texts(Kind.PROSE, Kind.INLINE_CODE, Kind.CODE, Kind.LINK)),
        quoted_terms=topical_terms(document.quotes),
        names=frozenset(name.lower() for name in (*document.mentions, *typed[:10], *typed[-3:])),
        signature=signature(typed),
        english=is_english(document.prose[:_LANGUAGE_SAMPLE]),
        blank=not (typed or document.texts(Kind.INLINE_CODE, Kind.CODE, Kind.LINK, Kind.IMAGE, Kind.FILE)),
    )


def _tokens(document: Document) -> tuple[list[str], list[str]]:
    """The prose as typed, and the whole message as plain tokens. A run of code or of one mark is one token."""
    raw: list[str] = []
    tokens: list[str] = []
    for kind, text in document.spans:
        if kind in _MARKERS:
            tokens.append(_MARKERS[kind])
        elif kind is Kind.PROSE:
            own, *quoted_mail = MAIL_TRAILER.split(text, 1)
            typed = raw_tokens(own if len(own) < SPAN_CHARACTERS else f"{own[: SPAN_CHARACTERS - 500]} {own[-500:]}")
            raw += typed
            for token in typed:
                plain = plain_tokens(token)
                if plain[0] not in SENTENCE_ENDS or (tokens and (tokens[-1] not in SENTENCE_ENDS or plain == ("?",))):
                    tokens += plain
            if quoted_mail:
                break
    return raw, tokens


def _without_pleasantries(tokens: list[str]) -> list[str]:
    """Drop "Hi Ann," and "Regards, Bo", which vary by community and say nothing."""
    if tokens[:1] == ["hi"]:
        tokens = tokens[next((index + 1 for index, token in enumerate(tokens[:4]) if token in ",.!"), 1) :]
    for index in range(max(1, len(tokens) - 6), len(tokens)):
        if tokens[index] in _FAREWELLS and (tokens[index - 1] in ",.!" or tokens[index] == "regards"):
            tokens = tokens[:index]
            break
    start = next((index for index, token in enumerate(tokens) if token not in ("_name", ",", ".")), len(tokens))
    return tokens[start : -1 if tokens[-1:] == ["."] else None]


def _ends(tokens: list[str]) -> list[str]:
    return tokens if len(tokens) <= _HEAD + _TAIL else [*tokens[:_HEAD], ".", *tokens[-_TAIL:]]


def _tone(tokens: list[str], cues: list[tuple[int, str]]) -> dict[str, float]:
    news = [(index, name in GOOD_NEWS) for index, name in cues if name in GOOD_NEWS or name in BAD_NEWS]
    sentences = 1 + sum(token in SENTENCE_ENDS for token in tokens[:-1])
    return {
        "question_share": tokens.count("?") / sentences,
        "ends_in_question": "?" in tokens[-4:],
        "good_news_last": bool(news) and news[-1][1],
        "bad_news_last": bool(news) and not news[-1][1],
        "good_news_first": bool(news) and news[0][1] and news[0][0] < 15,
        "thanks_first": any(index < 6 and name in _THANKS for index, name in cues),
        "short": 1 / (1 + len(tokens) / 8),
    }
