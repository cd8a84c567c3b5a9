"""Tell a new question from chatter and replies by its words, and give it a title."""

import re
import textwrap
from functools import cache

import numpy as np

from ..models.files import BUNDLED, ModelFile
from ..models.log_odds import sigmoid
from ..models.ngrams import Bag, NgramModel, hash_ngrams, hash_tokens, words
from .language import is_english
from .markup import Document, Kind

KIND, VERSION = "questions", 1
NAME = "_name"

_WORDS_READ = 200
_CHARACTERS_READ = 2000
_STAND_INS = {
    Kind.CODE: "_code",
    Kind.INLINE_CODE: "_term",
    Kind.QUOTE: "_quote",
    Kind.LINK: "_link",
    Kind.MENTION: NAME,
    Kind.IMAGE: "_file",
    Kind.FILE: "_file",
}
# The model knows only English. In Spanish, Portuguese, German and French, these put a question to the whole room.
_ASKS_THE_ROOM = re.compile(
    r"\b(?:alguien (?:sabe|me|puede|ha|conoce|tiene)|c[oó]mo (?:puedo|hago|se puede)|hay alguna (?:forma|manera)"
    r"|algu[eé]m (?:sabe|me|pode|j[aá]|conhece|tem)|como (?:eu )?(?:posso|fa[cç]o)|existe alguma (?:forma|maneira)"
    r"|(?:wei(?:ß|ss)|kann|hat|kennt) (?:mir )?jemand|wie (?:kann|bekomme|mache) (?:ich|man)|gibt es eine möglichkeit"
    r"|quelqu'un (?:sait|peut|aurait|a|conna[iî]t)|comment (?:faire|puis-je|peut-on)|y a-t-il un moyen)\b[^?]*\?",
    re.I,
)
_ASKS_THE_ROOM_PROBABILITY = 0.9

_TITLE_WIDTH = 90
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|\n")
_GREETING = re.compile(
    r"(?:[^\w¿]*(?:hi+|hey+|hello|dear|greetings|good (?:morning|afternoon|evening)|hola|hallo|bonjour|salut|ol[aá])"
    r"(?: (?:there|all|everyone|everybody|guys|folks|team|people|again|a todos|zusammen|à tous|pessoal))*\b"
    r"|[^\w¿]*(?:(?:guys|folks|so|also),|(?:\w+ ){0,4}question ?(?::|,| -)|sorry[^,]{0,60},(?= but))(?: but)?)*"
    r"[\s,.:;!)-]*",
    re.I,
)
_REFERS_BACK = re.compile(
    r"^(?:or|but|and)\b|\b(?:that|it|them|here|so|one|possible|going on)\W*$"
    r"|\b(?:this|these|those|same|wrong|missing something)\b",
    re.I,
)
_PLEASANTRY = re.compile(
    r"\b(?:sorry|apolog\w+|thanks?|thank you|appreciated?|(?:new|newbie|beginner) (?:to|in|at|here|with)|question"
    r"|any(?:one|body)? (?:ideas?|help|thoughts|suggestions?|advice|pointers)|help me\W*$|need (?:some )?help\W*$"
    r"|have an? (?:problem|issue)$|^here(?: is|'s))",
    re.I,
)
_TITLE_WORDS = 4


def tokens(document: Document) -> list[str]:
    """The author's words, with a stand-in for each piece of code, quote, link, name and file."""
    each = (words(span.text) if span.kind is Kind.PROSE else [_STAND_INS[span.kind]] for span in document.spans)
    return [token for span in each for token in span][:_WORDS_READ]


def features(said: list[str]) -> Bag:
    """How a message starts tells most: "Hi, how" asks, and "But how" goes on."""
    starts = [f"^{' '.join(said[:length])}" for length in (1, 2, 3)]
    size = len(said).bit_length()
    shape = [f"length {size}", f"ends {said[-1:]}", f"asks {'?' in said} {size}"]
    return np.union1d(hash_ngrams(["^", *said]), hash_tokens([*starts, *shape]))


@cache
def _bundled() -> NgramModel:
    return NgramModel.from_arrays(ModelFile.load(BUNDLED / f"{KIND}.npz", KIND, VERSION).part("words"))


def question_probability(document: Document) -> float:
    """That a message opens a question, and does not go on from something said before."""
    prose = document.prose[:_CHARACTERS_READ]
    if _ASKS_THE_ROOM.search(prose):
        return _ASKS_THE_ROOM_PROBABILITY
    if not is_english(prose):
        return 0.0
    return float(sigmoid(_bundled().score(features(tokens(document)))[0]))


def title_of(document: Document) -> str | None:
    """The first question that stands by itself, or else the first sentence that says something. No names or links."""
    pieces = _SENTENCE_END.split(document.text[:_CHARACTERS_READ])
    sentences = [its for piece in pieces if (its := _GREETING.sub("", piece, count=1).rstrip(" .:,"))]
    telling = [its for its in sentences if len(its.split()) >= _TITLE_WORDS]
    telling = [its for its in telling if not _PLEASANTRY.search(its)] or sorted(telling, key=len, reverse=True)
    asking = [its for its in telling[:3] if its.endswith("?") and not _REFERS_BACK.search(its)]
    if not telling:
        return None
    title = textwrap.shorten("".join(filter(str.isprintable, (asking or telling)[0])), _TITLE_WIDTH, placeholder="…")
    # Code such as `df.head` keeps its case.
    return re.sub(r"^[^\W\d_](?=[^\W\d_A-Z]*[ '])", lambda first: first[0].upper(), title) if title != "…" else None
