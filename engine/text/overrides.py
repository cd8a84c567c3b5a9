"""What an admin's line must be like to work on every platform."""

import re
from collections.abc import Mapping
from difflib import get_close_matches

from ..language import LANGUAGES
from .catalogue import PLACEHOLDER, built_in

# The fewest and the most characters, by key or else by table: the tightest of the platforms that show the line.
_LENGTHS = {
    "button": (1, 40),
    "command": (1, 100),
    "command.mark": (1, 32),
    "form": (1, 24),
    "form.title": (1, 45),
    "form.question": (1, 45),
    "form.hint": (1, 400),
    "reason": (1, 150),
    "subject": (2, 180),
    "thread": (1, 100),
    "typed": (15, 60),  # With the shortest username, this reaches the 20 characters that a Discourse post needs.
    "typed.choice": (8, 60),  # A private message needs ten.
}
_OTHER_LENGTHS = (1, 400)
_MOST_ADDRESSES = 3  # Slack is sent only a line's first ten parts.
# Without these, a member could not tell what is meant, or the bot could not find its own private messages.
_ESSENTIAL = {"link", "command", "topic", "username"}
_TYPABLE = re.compile(r"[^\W\d_]+(?:(?:,? |['’-])[^\W\d_]+)*")


def fault_in(key: str, line: object) -> str | None:
    """Why `line` cannot stand for `key`, if it cannot."""
    if key not in built_in("en"):
        close = get_close_matches(key, built_in("en"), n=1) or [k for k in built_in("en") if k.endswith(f".{key}")]
        hint = f"did you mean {close[0]!r}?" if close else "`answerpin text` lists them"
        return f"there is no such line; {hint}"
    if not isinstance(line, str):
        return "must be text in quotes"
    if any(character < " " or character in "\x85\u2028\u2029" for character in line):
        return "must be a single line"
    fewest, most = _LENGTHS.get(key) or _LENGTHS.get(key.partition(".")[0], _OTHER_LENGTHS)
    size = len(line.encode("utf-16-le")) // 2  # An emoji may count twice.
    if size > most or len(line.strip()) < fewest:
        return f"has {size if size > most else len(line.strip())} characters, and must have {fewest} to {most}"
    if line.count("://") > _MOST_ADDRESSES:
        return f"can hold at most {_MOST_ADDRESSES} addresses"
    if key.startswith("typed.") and not _TYPABLE.fullmatch(line):
        return "members type this, so it can hold only words, with single spaces, commas, hyphens or apostrophes"
    return _placeholder_fault(line, PLACEHOLDER.findall(built_in("en")[key]))


def _placeholder_fault(line: str, known: list[str]) -> str | None:
    written = [f"{{{name}}}" for name in known]
    used = re.findall(r"\{[^{}]*\}|[{}]", line)
    for wrong in (its for its in used if its not in written):
        if close := get_close_matches(wrong, written, n=1, cutoff=0.5):
            return f"there is no placeholder {wrong}; did you mean {close[0]}?"
        return f"there is no placeholder {wrong}; this line takes {' and '.join(written) or 'none'}"
    for name, placeholder in zip(known, written, strict=True):
        if used.count(placeholder) > 1:
            return f"can hold {placeholder} only once"
        if name in _ESSENTIAL and not re.search(rf"(?<![\w}}]){re.escape(placeholder)}(?![\w{{])", line):
            return f"must hold {placeholder}, as a word of its own"
    return None


def ambiguous_command(overrides: Mapping[str, Mapping[str, str]]) -> str | None:
    """Commands are understood in every language, so a phrase must not stand for two of them."""
    meanings: dict[str, str] = {}
    for language, lines in (*((its, built_in(its)) for its in LANGUAGES), *overrides.items()):
        for key, phrase in lines.items():
            if key.startswith("typed.") and (other := meanings.setdefault(phrase.casefold(), key)) != key:
                return f"{language}.{key}: these words already stand for {other}"
    return None
