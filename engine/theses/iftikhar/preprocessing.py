"""Iftikhar's preprocessing (section 3.3): from a message to lower-case word stems."""

import re
from collections.abc import Set
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from ...markup import Document, Kind

CHARACTERS_READ = 20_000
_WORD = re.compile(r"\w+(?:'\w+)?")
_LONGEST_WORD = 40
_COMMON_WORDS = 15_000
_DOUBLED = re.compile(r"(.)\1")
_VOWELS = re.compile(r"[aeiou]")


def words_of(text: str) -> list[str]:
    """The words at the start of `text`, without punctuation, numbers, or runs too long to be words."""
    words = _WORD.findall(text[:CHARACTERS_READ])
    return [word for word in words if len(word) <= _LONGEST_WORD and any(map(str.isalpha, word))]


def preprocess(document: Document, known: Set[str] = frozenset()) -> list[str]:
    """Clean, tokenise, drop stop words, correct spelling, lemmatise, stem and lower the case.

    The lower-case words in `known`, and those in the message's own code, are never corrected.
    """
    code = " ".join(document.texts(Kind.CODE, Kind.INLINE_CODE))
    protected = known | set(words_of(code.lower()))
    tokens = [token.text for token in _english().make_doc(" ".join(words_of(document.prose))) if not token.is_stop]
    return [_root(token if token.lower() in protected else correct(token)) for token in tokens]


@lru_cache(maxsize=50_000)
def correct(word: str) -> str:
    """The common word that `word` is a slip for, else `word`. Capitals, digits and underscores mark a name."""
    from symspellpy import Verbosity

    if len(word) < 5 or not (word.isascii() and word.isalpha() and word.islower()):
        return word
    dictionary, speller = _speller()
    if word in dictionary:
        return word
    nearby = (suggestion.term for suggestion in speller.lookup(word, Verbosity.CLOSEST))
    return next((term for term in nearby if _is_slip(word, term)), word)


def _is_slip(word: str, term: str) -> bool:
    """Short jargon often lies one letter from English (gradle, struct, keystore), so few edits count as slips."""
    if word[0] != term[0]:
        return False
    if sorted(word) == sorted(term) or _DOUBLED.sub(r"\1", word) == _DOUBLED.sub(r"\1", term):
        return True
    new_consonant = len(word) == len(term) and _VOWELS.sub("", word) != _VOWELS.sub("", term)
    return len(word) >= 8 and word[1] == term[1] and word[-1] == term[-1] and not new_consonant


@lru_cache(maxsize=50_000)
def _root(word: str) -> str:
    """The lemma comes first, because a stem such as "languag" is in no dictionary."""
    import snowballstemmer

    lemma = _english().get_pipe("lemmatizer").lookups.get_table("lemma_lookup").get(word.lower(), word)
    return str(snowballstemmer.stemmer("porter").stemWord(lemma.lower())) or lemma.lower()


@cache
def _english() -> Any:
    import spacy

    english = spacy.blank("en")
    english.add_pipe("lemmatizer", config={"mode": "lookup"})
    english.initialize()
    return english


@cache
def _speller() -> tuple[frozenset[str], Any]:
    """Every English word, and a speller that offers only the common ones."""
    from symspellpy import SymSpell

    listing = files("symspellpy").joinpath("frequency_dictionary_en_82_765.txt").read_text(encoding="utf-8-sig")
    entries = [line.split() for line in listing.splitlines()]
    speller = SymSpell(max_dictionary_edit_distance=1)
    for word, count in entries[:_COMMON_WORDS]:
        speller.create_dictionary_entry(word, int(count))
    return frozenset(word for word, _ in entries), speller
