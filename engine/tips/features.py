"""What the question model sees. Words lose their case, articles and endings, so that grammar counts for little."""

import math
import re
from typing import NamedTuple

from ...models.ngrams import Bag, hash_ngrams
from ..markup import Kind
from . import cues, formatting
from .lines import ELSEWHERE, INLINE, PICTURE
from .question import PostedQuestion, word_set

_READ, _CODE_READ = 3000, 600
_TOKEN = re.compile(rf"[^\W_]+|[{INLINE}{PICTURE}{ELSEWHERE}]")
_NEGATED = re.compile(r"\b(?:do|does|did|is|are|was|were|wo|ca|could|would|have|has) ?n'?o?t\b|\bcan not\b")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|s)$")
_DIGITS = re.compile(r"\d+")
_STEM = 6
# The words that people who write in a second language most often drop, swap or add.
_GRAMMAR = word_set(
    """a am an are at be been being by did do does for had has have i im in is it its ive of on please pls plz that the
    there to u was were will would you"""
)
_SPECIFIC = re.compile(r"(?:\d|\w_\w|[a-z]{2}[A-Z][a-z]|\w::\w|\w/\w{1,40}/)\w*")
_PATTERNS = {
    "complaint": re.compile(
        r"\bnot (?:\w+ )?(?:work|start|run|load|open|launch|connec|compil|build|log|instal|get)"
        r"|\b(?:brok|crash|freez|hang\b|fail|bug|glitch|stuck|mess|down\b|troubl|issu|proble|wrong)"
    ),
    "error": re.compile(r"\b(?:error|except)"),
    "symptom": re.compile(
        r"\b(?:expect|instea|suppos|output|result|return|print\b|displa|say|said|blank|empty|null|undefi|only|after"
        r"|becaus|but|sinc|fin\b)"
    ),
    "asks_how": re.compile(
        r"\b(?:how (?!(?:can )?(?:fix|solv|stop|mak work))|way\b|possib"
        r"|what (?!(?:should|can|wrong|now)\b)\w|wher|which)"
    ),
    "plea": re.compile(r"\b(?:help|halp|fix|solv|kindly|advis|guid)"),
    "tried": re.compile(r"\b(?:tri|try|attemp)\b"),
    "own_code": re.compile(r"\b(?:my|thi|follow|below) (?:\w+ )?(?:cod|script|functi|query|progra)\b"),
}


class Features(NamedTuple):
    measures: dict[str, float]
    bag: Bag


def stems(text: str) -> list[str]:
    plain = _DIGITS.sub("0", _NEGATED.sub(" not", text[:_READ].lower().replace("cannot", "not")).replace("'", ""))
    return [_ENDING.sub("", word)[:_STEM] for word in _TOKEN.findall(plain) if word not in _GRAMMAR]


_FILLER = frozenset(stems(" ".join(cues.FILLER)))


def read_features(question: PostedQuestion) -> Features:
    title, body, document = stems(question.title), stems(question.written), question.document
    said = " ".join(title + body)
    signs = {name: pattern.search(said) is not None for name, pattern in _PATTERNS.items()}
    code = "\n".join([*document.code, *question.code_lines, *question.trace_lines])
    distinct = len(set(title + body) - _FILLER)
    shows_error, has_picture = cues.shows_error(question), Kind.IMAGE in question.kinds
    has_material = bool(code) or question.points_elsewhere
    hides_error = (signs["error"] and not shows_error) and not signs["asks_how"]
    measures = signs | {
        "distinct_words": math.log1p(distinct),
        **{f"under_{limit}_words": max(0, 1 - distinct / limit) for limit in (4, 8, 16, 32)},
        "body_words": math.log1p(len(body)),
        "specifics": math.log1p(min(8, len(_SPECIFIC.findall(f"{question.title} {question.written}"[:_READ])))),
        "has_title": bool(question.title),
        "vague_title": cues.vague_title(question),
        "code": bool(code),
        "code_lines": math.log1p(code.count("\n")),
        "inline_code": Kind.INLINE_CODE in question.kinds,
        "link": Kind.LINK in question.kinds or Kind.FILE in question.kinds,
        "quote": Kind.QUOTE in question.kinds,
        "picture": has_picture,
        "version": cues.gives_version(question),
        "shows_error": shows_error,
        "hides_error": hides_error and not has_material,
        "reports_error": cues.reports_error(question) and not (shows_error or has_material),
        "bare_complaint": signs["complaint"] and not (has_material or shows_error or signs["symptom"]),
        "short_complaint": signs["complaint"] * (not signs["asks_how"]) * max(0, 1 - distinct / 12),
        "short_plea": signs["plea"] * max(0, 1 - distinct / 12),
        "bare_code": bool(code) * max(0, 1 - len(body) / 12),
        "bare_picture": has_picture * (not code) * max(0, 1 - len(body) / 25),
        "picture_of_error": has_picture and signs["error"] and not code,
        "introduces_picture": has_picture and cues.INTRODUCES_PICTURE.search(question.lowered[:_READ]) is not None,
        "unformatted": formatting.is_badly_pasted(question),
        "unformatted_lines": math.log1p(min(20, len(question.pasted))) * (question.markup != "text"),
        "wall_of_code": bool(formatting.wall_of_code(question)),
    }
    in_code = [f"#{stem}" for stem in stems(code[:_CODE_READ])]
    return Features(
        {name: float(value) for name, value in measures.items()}, hash_ngrams([*title, "", *body, "", *in_code])
    )
