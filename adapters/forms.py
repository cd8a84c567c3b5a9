"""Read a question that a bot posted for a member, such as a Slack Workflow form or a Discord ticket."""

import re
from itertools import islice
from typing import NamedTuple

_CODE = re.compile(r"```.+?```", re.S)
_MENTION = re.compile(r"<@!?(\w++)(?:\|[^<>]*)?>")
_LABEL_LINE = re.compile(r"\s*(?:(\*\*?)[^*]{1,150}\1:?|[^*:`<]{1,40}:)\s*")
_BOLD_LABEL = re.compile(r"^\s*(\*\*?)[^*]{1,60}(?::\1|\1:)\s+")
_BLANK = re.compile(r"\s*(?:_left blank_\s*)?")
_CONTEXT = 200
_MENTIONS_READ = 50

_FORM = "(?:submission|request|question|ticket|issue|form)"
_HEADING = re.compile(rf"\b{_FORM}\W{{1,4}}(?:from|by)\W*$", re.I)
_ASKER_BEFORE = re.compile(
    r"(?:\b(?:\w+ed )?by|\bfrom|\b(?:requeste|requesto|reporte|submitte|aske|autho|use|membe)r)\W*$", re.I
)
_ASKER_AFTER = re.compile(
    rf"\W*(?:asks|asked|writes|needs help|(?:has|submitted|opened|raised)(?: \w+){{0,4}} {_FORM})\W*?(?::\**|$)", re.I
)
_SOMEONE_ELSE = re.compile(
    r"\b(?:cc|fyi|assign\w*|on[- ]?call|owner|manager|approv\w+|claimed|handled|(?:re)?solved|closed)"
    r"(?: \w+)?[^\w\n]*$",
    re.I,
)


class Form(NamedTuple):
    """`body` is what the member wrote. The form's own wording would make any two questions look alike."""

    asker: str
    body: str


def parse_form(text: str) -> Form | None:
    """None if the text names no asker. A form may name others too, such as whoever is on call."""
    prose = _CODE.sub(lambda code: "`" * len(code[0]), text)
    ranked = ((_rank(prose, mention), mention) for mention in islice(_MENTION.finditer(prose), _MENTIONS_READ))
    rank, mention = max(ranked, key=lambda pair: pair[0], default=(0, None))
    if not rank or mention is None:
        return None
    return Form(mention[1], _without_labels(_without_naming(text, mention)) or text)


def _rank(prose: str, mention: re.Match[str]) -> int:
    """2 if the words around a mention call it the asker, 1 if only its position does, and otherwise 0."""
    above, _, before = prose[max(0, mention.start() - _CONTEXT) : mention.start()].rpartition("\n")
    after = prose[mention.end() : mention.end() + _CONTEXT].partition("\n")[0]
    is_alone = not (before.strip() or after.strip())
    label = above.rpartition("\n")[2] if is_alone else before
    if _SOMEONE_ELSE.search(label):
        return 0
    in_first_line = not above and mention.start() < _CONTEXT
    # A member's own sentence, such as "the link from @bo is dead", goes on after the mention.
    is_named = _ASKER_BEFORE.search(label) and not re.match(r"\s*\w", after)
    return 2 if is_named or _ASKER_AFTER.match(after) else int(is_alone or in_first_line)


def _without_naming(text: str, mention: re.Match[str]) -> str:
    """The line that names the asker keeps what else it says, such as a summary."""
    above, newline, before = text[: mention.start()].rpartition("\n")
    after, next_line, below = text[mention.end() :].partition("\n")
    tail = max(0, len(before) - _CONTEXT)
    if _HEADING.search(before, tail) or _LABEL_LINE.fullmatch(before):
        before = ""
    elif cue := _ASKER_BEFORE.search(before, tail):
        before = before[: cue.start()]
    elif not (before + after).strip() and _LABEL_LINE.fullmatch(above.rpartition("\n")[2]):
        above = above.rpartition("\n")[0]
    cue = _ASKER_AFTER.match(after[:_CONTEXT])
    rest = f"{before.rstrip()} {after[cue.end() if cue else 0 :].lstrip(':,. ')}".strip()
    return above + newline + (rest if re.search(r"\w", rest) else "") + next_line + below


def _without_labels(text: str) -> str:
    """A field is a line in bold over its value, or a bold label and a colon before it."""
    lines, kept = text.split("\n"), []
    in_code = is_value = False
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        is_bold = line.lstrip().startswith("*") and _LABEL_LINE.fullmatch(line)
        if in_code:
            kept.append(line)
        elif is_bold and following.strip() and not is_value:
            is_value = True
            continue
        elif not _BLANK.fullmatch(line):
            kept.append(_BOLD_LABEL.sub("", line))
        in_code ^= line.count("```") % 2 == 1
        is_value = False
    return "\n".join(kept)
