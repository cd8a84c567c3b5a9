"""The features of Hodgins (2016), table 3.4. Like the thesis, they read a post's HTML, tags and code included."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import textstat
from selectolax.lexbor import LexborHTMLParser
from textblob.en import sentiment, spelling

from ...markup.to_html import to_html
from ...threads import Post, Thread
from ..iftikhar.preprocessing import CHARACTERS_READ, words_of

NGRAM_LENGTHS = (3, 4)

# Stack Overflow drops rel="nofollow" from the links of posts that scored well (section 5.2).
_REL = re.compile(r""" rel=(?:"[^"<>]{0,100}"|'[^'<>]{0,100}')""")
_SPACES = re.compile(r"\s\s+")
_EMAIL = re.compile(r"(?<=[\w.+-])@[\w-]{1,63}\.[A-Za-z]{2}")
_URL = re.compile(r"(?<!\">)https?://")  # An address that is also its link's label counts once.
_OVERLONG = re.compile(r"(\S{40})\S+")

# The standard definitions: several formulas are misprinted in the table.
_READABILITY = {
    "ari": textstat.automated_readability_index,
    "flesch_reading_ease": textstat.flesch_reading_ease,
    "flesch_kincaid_grade": textstat.flesch_kincaid_grade,
    "gunning_fog_index": textstat.gunning_fog,
    "smog_index": textstat.smog_index,
    "coleman_liau_index": textstat.coleman_liau_index,
    "lix": textstat.lix,
    "rix": textstat.rix,
}


class PostFeatures(NamedTuple):
    """All of a post's features but its similarity, which needs the IDF of words in the training set.

    `compared` holds the words of a question's title and body, or of an answer's question and body.
    """

    engineered: dict[str, float]
    html: str
    compared: tuple[Counter[str], Counter[str]]


def describe_question(thread: Thread, *, keep_rel: bool = False) -> PostFeatures:
    title = (thread.title or "").strip()
    engineered, html, terms = _describe(thread.question, thread, keep_rel)
    about_title = {"title_length": len(title), "is_title_capitalized": title[:1].isupper()}
    return PostFeatures(engineered | about_title, html, (_terms(title), terms))


def describe_answer(thread: Thread, reply: Post, *, keep_rel: bool = False) -> PostFeatures:
    engineered, html, terms = _describe(reply, thread, keep_rel)
    question = LexborHTMLParser(to_html(thread.question.body, thread.markup)[:CHARACTERS_READ]).text()
    return PostFeatures(engineered, html, (_terms(question), terms))


def _describe(post: Post, thread: Thread, keep_rel: bool) -> tuple[dict[str, float], str, Counter[str]]:
    html = to_html(post.body, thread.markup)
    html = html if keep_rel else _REL.sub("", html)
    tree = LexborHTMLParser(html)
    text = tree.text()
    # The chat markups' fences arrive as a bare <pre>, where Stack Overflow has <pre><code>.
    code = [node.text() for node in tree.css("pre, code:not(pre code)")]
    code_lines = sum(map(_lines, code))
    engineered = {
        "body_length": len(html),
        "body_text_length": len(text),
        "email_count": len(_EMAIL.findall(text)),
        "url_count": len(_URL.findall(html)),
        "uppercase_percentage": _percent(sum(map(str.isupper, text)), len(text)),
        "lowercase_percentage": _percent(sum(map(str.islower, text)), len(text)),
        "spaces_count": text.count(" "),
        "lines_of_code": code_lines,
        "code_percentage": min(_percent(code_lines, _lines(text)), 100),
        "num_code_tags": len(code),
        "num_p_tags": len(tree.css("p")),
    }
    start = _OVERLONG.sub(r"\1", text[:CHARACTERS_READ])
    engineered |= {name: formula(start) for name, formula in _READABILITY.items()}
    engineered["sentiment"], engineered["subjectivity"] = sentiment(start)
    engineered["spelling_error_count"] = sum(w.isalpha() and w not in spelling for w in words_of(start.lower()))
    return engineered, html, _terms(text)


def _lines(text: str) -> int:
    return sum(not line.isspace() for line in text.split("\n") if line)


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0.0


def _terms(text: str) -> Counter[str]:
    return Counter(words_of(text.lower()))


def character_ngrams(html: str) -> list[str]:
    """What scikit-learn's character analyser gives (figure 4.8), so that serving can do without it."""
    text = _SPACES.sub(" ", html[:CHARACTERS_READ].lower())
    return [text[start : start + length] for length in NGRAM_LENGTHS for start in range(len(text) - length + 1)]


def similarity(post: PostFeatures, idf: Mapping[str, float], unseen_idf: float) -> float:
    """The cosine of the compared texts' TF-IDF vectors. `unseen_idf` is the IDF of a word that training lacked."""
    first, second = ({word: n * idf.get(word, unseen_idf) for word, n in terms.items()} for terms in post.compared)
    lengths = math.hypot(*first.values()) * math.hypot(*second.values())
    return sum(value * second.get(word, 0) for word, value in first.items()) / lengths if lengths else 0.0
