"""Read a typed command in any of the bot's languages, or in the admin's own words, as the English one."""

import re
import unicodedata
from collections.abc import Mapping

from ...engine.language import LANGUAGES
from ...engine.text import ENGLISH, built_in

Overrides = Mapping[str, Mapping[str, str]]

_BETWEEN_WORDS = r"[\s,'’-]+"


def in_english(text: str, overrides: Overrides) -> tuple[str, str | None]:
    """The text with the command that it opens with put into English, and that command's language.

    Accents and commas may be left out. Words that open with no such command stay as they are, with no language.
    """
    phrases = [
        (phrase, key, language)
        for language, lines in (*((its, built_in(its)) for its in LANGUAGES if its != "en"), *overrides.items())
        for key, phrase in lines.items()
        if key.startswith("typed.")
    ]
    opening = _plain(text[:200])
    for phrase, key, language in sorted(phrases, key=lambda its: -len(its[0])):
        words = _BETWEEN_WORDS.join(map(re.escape, re.split(_BETWEEN_WORDS, _plain(phrase.lower()))))
        if found := re.match(rf"[\s,:¡]*{words}(?!\w)", opening):
            return ENGLISH(key).lower() + text[found.end() :], language
    return text, None


def _plain(text: str) -> str:
    """Without accents, and as long as before."""
    return "".join(unicodedata.normalize("NFD", character)[0] for character in text)
