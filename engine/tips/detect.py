"""Run every check on a question, and keep one finding for each thing that the asker has to do."""

from collections.abc import Callable, Collection, Mapping

from ..predictions import Tip
from ..text import Catalogue
from . import cues, formatting, style, substance
from .question import PostedQuestion

MOST_TIPS = 3

# Something false, or else the number or the words that the tip's text needs.
Finding = bool | int | str
Check = Callable[[PostedQuestion], Finding]

# Most useful first. A check's name is its tip's id.
UNASKED: tuple[Check, ...] = (
    formatting.exposed_secret,
    substance.ask_to_ask,
    substance.only_screenshot,
    formatting.broken_fence,
    formatting.unclosed_fence,
    formatting.unformatted_traceback,
    formatting.unformatted_code,
    substance.missing_error,
    substance.doesnt_work,
    substance.missing_code,
    substance.no_description,
    substance.picture_of_text,
    substance.no_attempt,
    substance.few_details,
    cues.vague_title,
    formatting.wall_of_code,
    style.shouting,
)
ASKED_ONLY: tuple[Check, ...] = (
    style.urgent,
    style.wall_of_text,
    style.long_sentence,
    style.text_speak,
    style.spelling,
)

# Following the first tip also mends the others, which would only repeat it.
_COVERS = {
    "exposed_secret": ("no_description", "few_details"),  # The message may be small talk, in a thread for the warning.
    "ask_to_ask": ("no_description", "missing_code", "doesnt_work", "few_details"),
    "broken_fence": ("unformatted_traceback", "unformatted_code"),
    "unclosed_fence": ("unformatted_traceback", "unformatted_code"),
    "only_screenshot": ("picture_of_text", "few_details"),
    "missing_error": ("doesnt_work", "no_description", "few_details"),
    "doesnt_work": ("no_description", "few_details"),
    "missing_code": ("no_description", "few_details"),
    "no_description": ("few_details",),
    "picture_of_text": ("few_details",),
    "no_attempt": ("few_details",),
    "wall_of_text": ("long_sentence",),
}

# These checks hold in any language. The others read English words.
_IN_ANY_LANGUAGE = {
    "exposed_secret", "only_screenshot", "broken_fence", "unclosed_fence", "unformatted_traceback", "unformatted_code",
    "no_description", "vague_title", "wall_of_code", "shouting",
}  # fmt: skip

# A slight fault is for the private check only, unless the question may also say too little.
_IS_SLIGHT: dict[str, Callable[[PostedQuestion], bool]] = {
    "unformatted_traceback": formatting.pastes_little,
    "unformatted_code": formatting.pastes_little,
    "vague_title": cues.title_will_do,
    "wall_of_code": lambda question: formatting.wall_of_code(question) < formatting.TOO_MANY_LINES,
}
_MAY_SAY_TOO_LITTLE = 0.4


def _is_worth_posting(question: PostedQuestion, fault: str) -> bool:
    if fault not in _IS_SLIGHT or not _IS_SLIGHT[fault](question):
        return True
    return substance.may_say_too_little(question, _MAY_SAY_TOO_LITTLE)


def find_faults(question: PostedQuestion, *, asked: bool) -> dict[str, Finding]:
    """The findings by tip id, most useful first."""
    checks = UNASKED + ASKED_ONLY if asked else UNASKED
    found = {check.__name__: finding for check in checks if (finding := check(question))}
    found = {fault: finding for fault, finding in found.items() if asked or _is_worth_posting(question, fault)}
    covered = {other for fault in found for other in _COVERS.get(fault, ())}
    return {fault: finding for fault, finding in found.items() if fault not in covered}


def worded(question: PostedQuestion, faults: Mapping[str, Finding], off: Collection[str]) -> tuple[Tip, ...]:
    """The first three faults that are not `off`, if the bot speaks the question's language."""
    if not question.is_in_our_languages:
        return ()
    text = Catalogue(question.language or "en")
    sound = (fault for fault in faults if fault not in off and (question.english or fault in _IN_ANY_LANGUAGE))
    named = {fault: "" if faults[fault] is True else str(faults[fault]) for fault in sound}
    return tuple(Tip(fault, text(f"tip.{fault}", found=found), found) for fault, found in named.items())[:MOST_TIPS]
