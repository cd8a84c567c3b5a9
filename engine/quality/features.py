"""What the default grader sees of a post. It reads the parsed message only, so the markup makes no difference."""

import math
import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ...models.ngrams import Bag, hash_ngrams, words
from ..markup import Kind, parse
from ..progress import progress
from ..threads import Post, Thread
from ..tips.lines import ELSEWHERE, INLINE, PICTURE
from ..tips.question import Question
from .labels import Example

# How the names begin of the measurements and bags that need a title or times.
MAY_BE_ABSENT = ("title", "question_title", "delay")

_READ = 6000  # Characters of prose or code that are read closely; the totals count the rest.
_TITLE_READ, _LETTERS_READ = 300, 800
_PRIME = 16_777_619
_QUESTION_MEASURES = ("length", "prose_length", "code_lines", "title_words")
_DIGITS = re.compile(r"\d+")
_TOKEN = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?|\d+|\n| (?=[,.?!:])|\S")
_IDENTIFIER = re.compile(r"[A-Za-z_]{2,30}|[^\w\s]{1,2}")
_SENTENCE = re.compile(r"(?<=[.?!]) |\n")
_LONG_WORD = 7
_SLIPS = {
    "lower_i": re.compile(r"\bi\b(?!\.)"),
    "no_apostrophe": re.compile(r"\b(?:[Ii]m|[Ii]ve|dont|cant|doesnt|didnt|isnt|wont|thats|whats)\b"),
    "space_before_mark": re.compile(r"\w [,.?!](?!\w)"),
    "no_space_after_mark": re.compile(r"[a-z]{2}(?:,[A-Za-z]|[.?][A-Z])"),
    "repeated_mark": re.compile(r"[?!]{2}|\.\.+"),
    "contraction": re.compile(r"[a-zI]'(?:m|ve|d|ll|re|t|s)\b"),
}
_PHRASES = {
    "pleading": re.compile(r"\b(?:please|plz|pls|help|kindly|urgent)\b"),
    "thanks": re.compile(r"\bthank"),
    "first_person": re.compile(r"\b(?:i|my|me)\b"),
    "second_person": re.compile(r"\byour?\b"),
    "reasoning": re.compile(r"\b(?:because|since|however|therefore|which|whereas|although|instead|otherwise|note)\b"),
}


class Reading(NamedTuple):
    """Named measurements, NaN where one is undefined, and named bags of n-grams."""

    measures: dict[str, float]
    bags: dict[str, Bag]
    vocabulary: frozenset[str]


def read_question(thread: Thread) -> Reading:
    """The title and the opening messages."""
    post = Question(thread.title or "", [parse(post.body, thread.markup) for post in thread.opening()])
    body, title = _read_body(post), post.title[:_TITLE_READ]
    title_words = _words(title)
    about_title = {
        "title_length": len(title),
        "title_words": len(title_words),
        "title_capitalised": title[:1].isupper(),
        "title_asks": title.endswith("?"),
        "title_capitals": _share(sum(map(str.isupper, title)), len(title)),
        "title_word_length": _share(sum(map(len, title_words)), len(title_words)),
        "title_in_body": _share(len(body.vocabulary.intersection(title_words)), len(title_words)),
    }
    measures = body.measures | (about_title if title else dict.fromkeys(about_title, math.nan))
    bags = body.bags | {
        "title": hash_ngrams([*title_words, "", *_style(title)] if title else []),
        "title_letters": _letter_runs(f" {title} ", (3, 4, 5)),
    }
    return Reading(measures, bags, body.vocabulary.union(title_words))


def read_answer(thread: Thread, reply: Post, question: Reading) -> Reading:
    """One reply, in the light of the question. The thread's other replies play no part."""
    body = _read_body(Question("", [parse(reply.body, thread.markup)]))
    shared = len(body.vocabulary & question.vocabulary)
    asked, answered = thread.question.time, reply.time
    in_context = {
        "by_asker": thread.by_asker(reply),
        "delay": math.nan if asked is None or answered is None else max(answered - asked, 0),
        "question_covered": _share(shared, len(question.vocabulary)),
        "taken_from_question": _share(shared, len(body.vocabulary)),
        "length_to_question": _share(body.measures["length"], question.measures["length"]),
        **{f"question_{name}": question.measures[name] for name in _QUESTION_MEASURES},
    }
    bags = body.bags | {f"question_{name}": question.bags[name] for name in ("title", "words")}
    return Reading(body.measures | in_context, bags, body.vocabulary)


def read_examples(sample: Sequence[Example]) -> list[Reading]:
    """Each example's reading, for training. Neighbours from one thread share the reading of their question."""
    readings = []
    for _, neighbours in groupby(progress(sample, "posts"), lambda example: id(example.thread.question)):
        threads = [example.thread for example in neighbours]
        question = read_question(threads[0].prefix(0))
        for thread in threads:
            reading = read_answer(thread, thread.replies[0], question) if thread.replies else question
            readings.append(reading._replace(vocabulary=frozenset()))  # It has served, and would fill the memory.
    return readings


def _read_body(post: Question) -> Reading:
    written = post.written[:_READ]
    inline = post.document.texts(Kind.INLINE_CODE)
    code = "\n".join([*post.document.code, *post.code_lines, *post.trace_lines])
    plain, identifiers = _words(written), _IDENTIFIER.findall(" ".join([*inline, code])[:_READ].lower())
    bags = {
        "words": hash_ngrams(plain),
        "style": hash_ngrams(_style(written), 3),
        "letters": _letter_runs(written[:_LETTERS_READ], (4,)),
        "code": hash_ngrams(identifiers, 1),
    }
    vocabulary = frozenset(word for word in plain + identifiers if len(word) > 3)
    return Reading(_layout(post, code, inline) | _writing(written, plain), bags, vocabulary)


def _letter_runs(text: str, lengths: tuple[int, ...]) -> Bag:
    """Hashed character n-grams, as in Hodgins's forest, which catch slips of spelling and spacing."""
    letters = np.frombuffer(_DIGITS.sub("0", text).encode(errors="replace"), np.uint8).astype(np.uint32)
    runs = [letters]
    for length in range(1, max(lengths)):
        runs.append(runs[-1][:-1] * np.uint32(_PRIME) + letters[length:])
    return np.unique(np.concatenate([runs[length - 1] for length in lengths]))


def _words(text: str) -> list[str]:
    """Numbers are all alike, because years and versions date a post."""
    return words(_DIGITS.sub("0", text))


def _style(text: str) -> list[str]:
    """Short words and punctuation as typed, and other words by their case alone: the manner without the topic."""
    return [_shape(token) for token in _TOKEN.findall(f"\n{text}\n")]


def _shape(token: str) -> str:
    if token.isdigit():
        return "0"
    if len(token) <= 3 or "'" in token:
        return token
    return "lower" if token.islower() else "Title" if token.istitle() else "UPPER" if token.isupper() else "miXed"


def _layout(post: Question, code: str, inline: list[str]) -> dict[str, float]:
    document = post.document
    code_lines = [line for line in code.split("\n") if line.strip()]
    length = len(post.written) + len(code) + sum(map(len, inline))
    return {
        "length": length,
        "prose_length": len(post.written),
        "paragraphs": sum(len(line) > 1 for _, line in post.lines),
        "longest_paragraph": max(map(len, post.written.split("\n"))),
        "code_blocks": len(document.code),
        "code_lines": len(code_lines),
        "code_share": _share(len(code), length),
        "code_line_length": _share(len(code), len(code_lines)),
        "code_indented": _share(sum(line[0] in " \t" for line in code_lines), len(code_lines)),
        "code_margin": min((len(line) - len(line.lstrip()) for line in code_lines), default=math.nan),
        "code_blank_lines": _share(code.count("\n") + 1 - len(code_lines), len(code_lines)),
        "code_comments": _share(code.count("//") + code.count("# "), len(code_lines)),
        "inline_code": len(inline),
        "pasted_lines": len(post.code_lines) + len(post.trace_lines),
        "links": len(document.links),
        "pictures": len(document.texts(Kind.IMAGE)),
        "quotes": len(document.quotes),
        "opens_with_words": not post.written.startswith((ELSEWHERE, PICTURE, INLINE)),
        "ends_with_words": not post.written.endswith((ELSEWHERE, PICTURE, INLINE)),
        "ends_with_question": post.written.endswith("?"),
    }


def _writing(text: str, plain: list[str]) -> dict[str, float]:
    sentences = [sentence for sentence in _SENTENCE.split(text) if len(sentence) > 1]
    lowered, long_words = text.lower(), sum(len(word) >= _LONG_WORD for word in plain)
    return {
        "words": len(plain),
        "word_length": _share(sum(map(len, plain)), len(plain)),
        "long_words": _share(long_words, len(plain)),
        "distinct_words": _share(len(set(plain)), len(plain)),
        "sentence_length": _share(len(plain), len(sentences)),
        "rix": _share(long_words, len(sentences)),
        "starts_lower": _share(sum(sentence[0].islower() for sentence in sentences), len(sentences)),
        "ends_punctuated": _share(sum(sentence[-1] in ".?!:" for sentence in sentences), len(sentences)),
        "capitals": _share(sum(map(str.isupper, text)), len(text)),
        "question_marks": text.count("?"),
        "exclamations": text.count("!"),
        "commas": _share(text.count(","), len(plain)),
        "brackets": _share(text.count("("), len(plain)),
        **{name: _share(len(pattern.findall(text)), len(plain)) for name, pattern in _SLIPS.items()},
        **{name: _share(len(pattern.findall(lowered)), len(plain)) for name, pattern in _PHRASES.items()},
    }


def _share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan
