"""A question as the tips read it: the title and the asker's opening messages, taken together."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from ..language import LANGUAGES, language_to_answer
from ..markup import Document, Kind, Span, parse
from ..threads import Thread
from .lines import ELSEWHERE, INLINE, PICTURE, Line, classify, wrapped

_LONG_LINE, _SURELY = 200, 0.85
_STAND_INS = {Kind.INLINE_CODE: INLINE, Kind.IMAGE: PICTURE, Kind.MENTION: ""}
# Chinese, Japanese and Thai have no spaces, so every two characters count as a word.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]{1,2}|[^\W\u0e00-\u0e7f\u3040-\u9fff]+(?:['.+#-]\w+)*[+#]*")
_PICTURE_ADDRESS = re.compile(
    r"(?i)\.(?:png|jpe?g|webp)(?:\?|$)|//(?:[\w.]{1,9}\.)?(?:imgur\.com|gyazo\.com|prnt\.sc|ibb\.co)/"
)
# What a platform writes beside an upload: Discourse's caption with its size, or the file's name.
_CAPTION = re.compile(rf"^.{{0,120}}\d×\d+ [\d.]+ [KM]?B$|^.{{0,80}}\.(?:png|jpe?g|gif)(?={PICTURE})", re.M)


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def word_set(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


def _spans(document: Document) -> Iterator[Span]:
    """A link to a picture counts as the picture, and each message ends its last line."""
    for span in document.spans:
        is_picture = span.kind is Kind.LINK and _PICTURE_ADDRESS.search(span.text)
        yield Span(Kind.IMAGE, span.text) if is_picture else span
    yield Span(Kind.PROSE, "\n")


class Question:
    """`lines` is the prose, with one private character standing in for each piece of code, picture, link or quote."""

    def __init__(self, title: str, documents: Sequence[Document]) -> None:
        self.title = " ".join(title.replace("’", "'").split())
        self.document = Document(tuple(span for document in documents for span in _spans(document)))
        self.kinds = {span.kind for span in self.document.spans}
        marked = (s.text if s.kind is Kind.PROSE else _STAND_INS.get(s.kind, ELSEWHERE) for s in self.document.spans)
        self.lines = classify(_CAPTION.sub("", "".join(marked)))
        self.code_lines = [line for kind, line in self.lines if kind is Line.CODE]
        self.trace_lines = [line for kind, line in self.lines if kind is Line.TRACE]
        self.written = "\n".join(line for kind, line in self.lines if kind is Line.WORDS)
        self.lowered = self.written.lower()

    @cached_property
    def words(self) -> list[str]:
        """The asker's own words in the body, without anything pasted."""
        return words_of(self.written)

    @cached_property
    def pasted(self) -> list[tuple[Line, str]]:
        """What is almost surely code or output outside a block, in lines of a screen's width."""
        if not any(kind is not Line.WORDS or len(line) > _LONG_LINE for kind, line in self.lines):
            return []
        pieces = classify(wrapped("\n".join(line for _, line in self.lines)), _SURELY)
        return [(kind, line) for kind, line in pieces if kind is not Line.WORDS]

    @cached_property
    def language(self) -> str | None:
        return language_to_answer(f"{self.title}\n{self.written}")

    @property
    def english(self) -> bool:
        return self.language in (None, "en")

    @property
    def is_in_our_languages(self) -> bool:
        return self.language in (None, *LANGUAGES)

    @property
    def has_code(self) -> bool:
        return bool(self.code_lines) or Kind.CODE in self.kinds

    @property
    def points_elsewhere(self) -> bool:
        """Whether the details may lie in a link, an attachment or a quote."""
        return not self.kinds.isdisjoint((Kind.LINK, Kind.IMAGE, Kind.FILE, Kind.QUOTE))

    @property
    def is_only_words(self) -> bool:
        return not (self.has_code or self.trace_lines or self.points_elsewhere or Kind.INLINE_CODE in self.kinds)


class PostedQuestion(Question):
    """Adds what was typed, for the tips about markup. Plain text has no code blocks to get wrong."""

    def __init__(self, thread: Thread) -> None:
        self.sources = [post.body for post in thread.opening()]
        self.markup = thread.markup
        super().__init__(thread.title or "", [parse(body, thread.markup) for body in self.sources])
