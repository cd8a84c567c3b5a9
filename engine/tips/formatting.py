"""Faults in how code, errors and secrets were pasted. These hold in any language."""

import re
from itertools import groupby, pairwise

from ..markup import Kind
from ..secrets import holds_secret
from .cues import CODE_SIGNS
from .lines import INLINE, Line, classify
from .question import PostedQuestion, Question

_FALSE_FENCE = re.compile(r"'''|\"\"\"|´´´|｀｀｀|‵‵‵|′′′|···")
_FENCE = re.compile(r"`{3,}")
_IN_SHORT_FENCE = re.compile(r"(?<!`)(``?)(?!`)([^`]+)\1(?!`)")
_JOTTING = re.compile(
    r"""(?x)
    (?! \W*[a-z][\w.-]*:(?!\d) | [A-Z]{4,}\ [a-z] | .*\d:\d\d:\d )  # Not a setting, a keyword's clause or a log.
    (?:
      (?: [("~#$€£]? [+-]? (?: [^\W_] | (?<=\w)[+/'-](?=\w) | [.,:](?=\d) | \.x )++ %? [)"]? [.,:]?  # A word or amount
        | [\w.]++@[\w.-]++ | [|:*•@+–—-]++ | -?> | →  # A mail address, or what sets a list's columns apart
      ) (?:\ |$)
    )+
    """
)
_STATEMENT_END = re.compile(r"[;{}](?: |$)")
_STATEMENTS = 4
_PIECES_READ = 20
_INLINE_LINES = 5
_MANY_LINES, TOO_MANY_LINES, _LINES_A_WORD = 50, 300, 2
_FEW_LINES, _LINES_IN_A_ROW, _LARGE_SHARE = 4, 3, 0.4


def exposed_secret(question: Question) -> bool:
    return holds_secret(" ".join([question.title, *(span.text for span in question.document.spans)]))


def broken_fence(question: PostedQuestion) -> bool:
    if question.markup == "text":
        return False
    return _between_quotation_marks(question) or _between_single_backticks(question) or _line_by_line(question)


def _between_quotation_marks(question: Question) -> bool:
    """A docstring differs: its code lies outside the marks."""
    pieces = _FALSE_FENCE.split("\n".join(line for _, line in question.lines))
    if len(pieces) < 3 or _kinds(pieces[0])[-1:] == [Line.CODE]:
        return False
    inside = _kinds("\n".join(pieces[1:-1]))
    return inside.count(Line.CODE) >= 1 or inside.count(Line.TRACE) >= 2


def _between_single_backticks(question: PostedQuestion) -> bool:
    """Markdown joins the lines of inline code, so they are counted in what was typed."""
    if question.markup == "html":
        inline = question.document.texts(Kind.INLINE_CODE)
    else:
        unfenced = (piece for source in question.sources for piece in _FENCE.split(source)[::2])
        inline = [found[2] for piece in unfenced for found in _IN_SHORT_FENCE.finditer(piece)]
    several = map(_kinds, [code for code in inline if code.count("\n") >= 2][:_PIECES_READ])
    return any(len(kinds) - kinds.count(Line.WORDS) >= (4 if question.markup == "html" else 3) for kinds in several)


def _line_by_line(question: Question) -> bool:
    """A program with each line in backticks of its own. A list of names differs: it is not code."""
    runs = groupby(line.strip() == INLINE for _, line in question.lines if line.strip())
    if not any(sum(run) >= _INLINE_LINES for _, run in runs):
        return False
    inline = question.document.texts(Kind.INLINE_CODE)
    return 2 * sum(CODE_SIGNS.search(code) is not None for code in inline) >= len(inline)


def _kinds(text: str) -> list[Line]:
    return [kind for kind, _ in classify(text)]


def unclosed_fence(question: PostedQuestion) -> bool:
    if question.markup not in ("markdown", "slack"):
        return False
    pieces = (_FENCE.split(source) for source in question.sources)
    return any(len(its) % 2 == 0 and any(_kinds(its[-1])) for its in pieces)


def unformatted_traceback(question: PostedQuestion) -> bool:
    return _unformatted(question) is Line.TRACE


def unformatted_code(question: PostedQuestion) -> bool:
    return _unformatted(question) is Line.CODE


def _unformatted(question: PostedQuestion) -> Line | None:
    """What most of the pasted text is, if there is enough of it. An error or a few values read well as they are.

    So do timetables, prices and scores, which are terse enough for the line model to take them for code.
    """
    lines = [line for _, line in question.pasted]
    if question.markup == "text" or all(map(_JOTTING.fullmatch, lines)):
        return None
    code = [line for kind, line in question.pasted if kind is Line.CODE]
    has_block = any(a.endswith(":") and kind is Line.CODE for (its, a), (kind, _) in pairwise(question.lines) if its)
    has_frame = len(question.trace_lines) >= 2 and not all(": " in line for line in question.trace_lines)
    has_several = len(lines) >= 2 and len(question.code_lines) + len(question.trace_lines) >= 4
    has_program = any(len(_STATEMENT_END.findall(line)) >= _STATEMENTS for line in question.code_lines)
    if has_several or (len(lines) >= 3 and sum(map(len, lines)) >= 40) or has_block or has_frame or has_program:
        return Line.CODE if 2 * len(code) > len(lines) else Line.TRACE
    return None


def pastes_little(question: Question) -> bool:
    """A few lines scattered through a longer text, which still reads well."""
    runs = groupby(kind is not Line.WORDS for kind, _ in question.lines)
    if len(question.pasted) > _FEW_LINES or any(sum(run) >= _LINES_IN_A_ROW for _, run in runs):
        return False
    pasted = sum(map(len, question.code_lines + question.trace_lines))
    return pasted < _LARGE_SHARE * (pasted + len(question.written))


def is_badly_pasted(question: PostedQuestion) -> bool:
    return _unformatted(question) is not None or broken_fence(question) or unclosed_fence(question)


def wall_of_code(question: Question) -> int:
    """The number of lines, if the words are too few for them. Error output is welcome in full, so it is left out."""
    blocks = question.document.code
    if sum(block.count("\n") + 1 for block in blocks) + len(question.code_lines) < _MANY_LINES:
        return 0
    count = len(question.code_lines)
    for block in blocks:
        lines = [stripped for line in block.split("\n") if (stripped := line.strip())]
        sample = lines[:: 1 + len(lines) // 30]
        if len(lines) < 10 or _kinds("\n".join(sample)).count(Line.TRACE) * 3 < len(sample):
            count += len(lines)
    limit = min(max(_MANY_LINES, _LINES_A_WORD * len(question.words)), TOO_MANY_LINES)
    return count if count >= limit else 0
