"""The words of a message that tell its topic, and the name that signs it."""

import re
from collections.abc import Sequence

SPAN_CHARACTERS = 4000
MAIL_TRAILER = re.compile(r"^On [^\n]{10,160}\s?wrote:", re.M)
_TERM = re.compile(r"[^\W\d]\w{2,40}")
_COMMON_WORDS = """
about after again all also and any anyone are because been before being best but can cannot could did didn does doesn
doing don each even for from get getting going good got had has have hello help here hey how http https com www into isn
its just know let like look looks make many may maybe might more much need not now okay one only other our out please
problem question really regards same see seems should some something still such sure than thank thanks that the their
them then there these they thing think this those though tried try trying use used using very want was way well were
what when where which while who why will with without work worked working works would yes you your
"""
_COMMON = frozenset(_COMMON_WORDS.split())


def topical_terms(texts: Sequence[str]) -> frozenset[str]:
    """The words and identifiers that tell one topic from another, roughly stemmed."""
    found = set(_TERM.findall(" ".join(texts)[:SPAN_CHARACTERS].lower())) - _COMMON
    return frozenset(word.removesuffix("s").removesuffix("ing").removesuffix("ed").removesuffix("e") for word in found)


def signature(typed: list[str]) -> str | None:
    last = typed[-1] if len(typed) > 5 else ""
    return last.lower() if last.istitle() and last.lower() not in _COMMON else None
