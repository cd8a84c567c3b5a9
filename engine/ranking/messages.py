"""What one message says, in the form that the ranker reads. Nothing here depends on the rest of the thread."""

import math
import re
from dataclasses import dataclass
from enum import IntEnum

from tokenizers import Tokenizer

from ..language import language_of
from ..markup import Kind, parse
from ..threads import Markup, Post, Thread
from .terms import MAIL_TRAILER, signature, topical_terms


class Role(IntEnum):
    QUESTION = 0
    ASKER = 1
    OTHER = 2

    @classmethod
    def of(cls, post: Post, thread: Thread) -> "Role":
        return cls.QUESTION if post is thread.question else cls.ASKER if thread.by_asker(post) else cls.OTHER


# People say what a message is for at its start and its end, so the middle of a long one is not encoded.
_TOKENS = {Role.QUESTION: 48, Role.ASKER: 60, Role.OTHER: 42}
_HEAD, _TAIL = 400, 200  # Characters, which hold more than that many tokens.
_MARKERS = {
    Kind.INLINE_CODE: " ` ",
    Kind.CODE: " { ",
    Kind.LINK: " http ",
    Kind.MENTION: " @ ",
    Kind.QUOTE: " > ",
    Kind.IMAGE: " [ ",
    Kind.FILE: " [ ",
}
_IDENTIFIER = re.compile(r"\b(?=\w*(?:[^\W\d]\d|\d[^\W\d]|\w_\w|\w(?:[./\\]|::)[a-z_\d]))[\w./\\:]*\w")
_WORD = re.compile(r"\w+")
# The encoder's vocabulary has no emoji.
_EMOJI = {
    "good": "👍👌✅✔🎉🙌❤💯🥳👏💪🔥",
    "thanks": "🙏",
    "smile": "🙂😀😃😄😊😁😉☺😅😂",
    "sad": "😞😦😕😢😭🙁☹😔👎❌🙄😒",
}
_SPELLED = {ord(emoji): f" {word} " for word, each in _EMOJI.items() for emoji in each}


@dataclass(frozen=True, slots=True)
class Message:
    """`text` is its own words, with a mark for each piece of code, link and the like. `names` may address someone."""

    text: str
    shape: tuple[float, ...]
    terms: frozenset[str]
    quoted_terms: frozenset[str]
    names: frozenset[str]
    signature: str | None
    language: str | None
    blank: bool


def read_message(body: str, markup: Markup, title: str | None = None) -> Message:
    document = parse(body, markup)
    text = "".join(words if kind is Kind.PROSE else _MARKERS[kind] for kind, words in document.spans)
    text = MAIL_TRAILER.split(text, 1)[0]
    ends = text if len(text) <= _HEAD + _TAIL else f"{text[:_HEAD]} {text[-_TAIL:]}"
    words = _WORD.findall(ends)
    counts = (
        text.count(" "),
        sum(map(len, document.code)) / 8,
        len(document.texts(Kind.INLINE_CODE)),
        len(document.links),
        len(document.attachments),
        len(document.quotes),
        len(document.mentions),
        document.prose.count("\n"),
        text.count("?"),
    )
    heading = f"{title[:_HEAD]} | " if title else ""
    return Message(
        text=" ".join(_IDENTIFIER.sub("`", heading + ends).translate(_SPELLED).split()),
        shape=tuple(math.log1p(count) / 2 for count in counts),
        terms=topical_terms([heading, *document.texts(Kind.PROSE, Kind.INLINE_CODE, Kind.CODE, Kind.LINK)]),
        quoted_terms=topical_terms(document.quotes),
        names=frozenset(name.lower() for name in (*document.mentions, *words[:10], *words[-3:])),
        signature=signature(words),
        language=language_of(heading + ends),
        blank=not (words or document.texts(Kind.INLINE_CODE, Kind.CODE, Kind.IMAGE, Kind.FILE)),
    )


def token_ids(tokenizer: Tokenizer, text: str, role: Role) -> list[int]:
    ids: list[int] = tokenizer.encode(text.encode(errors="replace").decode()).ids
    tail = _TOKENS[role] // 3
    return ids if len(ids) <= 3 * tail else ids[: 2 * tail] + ids[-tail:]
