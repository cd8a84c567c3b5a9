"""What a community model sees of a thread. Stored models rely on these meanings: never change one, only add."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...models.log_odds import LEAST, logit
from ...models.ngrams import Bag, hash_ngrams, words
from ..language import is_english
from ..markup import parse
from ..markup.tree import plain_emoji
from ..predictions import Ranking
from ..threads import Markup, Post, Thread

Floats = NDArray[np.float64]

SHORTLIST = 24  # The base's lesser replies are left as they are, so that long threads cost little.

# Each feature, and how far its weight is expected to lie from zero.
_OF_THE_BASE = {
    "bias": 0.3,
    "log_odds": 0.3,
    "base": 0.4,
    "confirmed": 0.3,
    "welcomed": 0.3,
    "unsolved": 0.3,
    "not_understood": 1.0,
    "log_odds_not_understood": 1.0,
}
_TURNS = (
    "by_asker", "first_help", "last_help", "last", "place", "authors_first", "authors_last", "authors_replies",
    "asker_next", "before_askers_last", "asker_answers", "answers_other", "nested", "has_replies", "ends_branch",
    "crowd", "delay",
)  # fmt: skip
_REACTIONS = {"asker_liked": 1.0, "asker_disliked": 1.0, "others_liked": 0.5}
_CONTENT = (
    "length",
    "asks",
    "ends_asking",
    "links",
    "code",
    "on_topic",
    "shared",
    "echoed",
    "askers_length",
    "foreign",
)
FEATURES = _OF_THE_BASE | dict.fromkeys(_TURNS, 0.2) | _REACTIONS | dict.fromkeys(_CONTENT, 0.2)
COLUMN = {name: column for column, name in enumerate(FEATURES)}

_WORDS_READ = 120
_CHARACTERS_READ = 2000
_DISLIKES = frozenset("👎❌❎🚫⛔😕🙁☹😞😢😭😠😡❓🤔👀")
_NO_WORDS: Bag = np.zeros(0, np.uint32)


@dataclass(frozen=True)
class Candidates:
    """The shortlisted replies of a thread at one moment, in the base's order, with a row of `features` each.

    `base` has their probabilities. `helpers` are their authors, or None for the asker. `bags` hold a reply's
    n-grams, and those of the asker's next message.
    """

    ids: tuple[str, ...]
    base: Floats
    helpers: tuple[str | None, ...]
    features: Floats
    bags: tuple[tuple[Bag, ...], ...]


class _Text(NamedTuple):
    traits: dict[str, float]
    terms: frozenset[str]
    english: bool
    as_help: Bag
    as_own: Bag
    as_response: Bag


def candidates(thread: Thread, ranking: Ranking, content: bool) -> Candidates:
    """`thread` has a reply. Without `content` no text is read, and the features that come from text are zero."""
    listed = ranking.replies[:SHORTLIST]
    turns = _Turns(thread)
    indices = [turns.indices[reply.id] for reply in listed]
    base = np.maximum([reply.probability for reply in listed], LEAST)
    scores, shares = np.clip(logit(base) / 3, -2, 2).tolist(), (base / base.sum()).tolist()
    texts = _content(turns, indices) if content else [({}, ())] * len(indices)
    rows, bags = [], []
    for reply, index, score, share, (wording, its_bags) in zip(listed, indices, scores, shares, texts, strict=True):
        features: dict[str, float] = {
            "bias": 1,
            "log_odds": score,
            "base": 1 + math.log(share + 0.01) / 2,
            "confirmed": reply.confirmed,
            "welcomed": reply.welcomed,
            "unsolved": ranking.none,
            "not_understood": not ranking.understood,
            "log_odds_not_understood": score * (not ranking.understood),
        }
        features |= turns.features(index) | _reactions(thread, thread.replies[index]) | wording
        rows.append([features.get(name, 0) for name in FEATURES])
        bags.append(its_bags)
    helpers = tuple(None if turns.by_asker[index] else thread.replies[index].author for index in indices)
    return Candidates(tuple(reply.id for reply in listed), base, helpers, np.array(rows, float), tuple(bags))


class _Turns:
    """Roles, order and timing."""

    def __init__(self, thread: Thread) -> None:
        self.thread = thread
        self.indices = {reply.id: index for index, reply in enumerate(thread.replies)}
        self.by_asker = [thread.by_asker(reply) for reply in thread.replies]
        self.own = [index for index, is_own in enumerate(self.by_asker) if is_own]
        self.help = [index for index, is_own in enumerate(self.by_asker) if not is_own]
        self.answered = {thread.replies[index].reply_to for index in self.own}
        self.last_answer = {reply.reply_to: index for index, reply in enumerate(thread.replies)}
        self.written: dict[str | None, list[int]] = {}
        for index in self.help:
            self.written.setdefault(thread.replies[index].author, []).append(index)
        self.written.pop(None, None)

    def response(self, index: int) -> Post | None:
        """What the asker said next to a helper."""
        following = next((own for own in self.own if own > index), None)
        return None if following is None or self.by_asker[index] else self.thread.replies[following]

    def features(self, index: int) -> dict[str, float]:
        replies, helps = self.thread.replies, not self.by_asker[index]
        reply, written = replies[index], self.written.get(replies[index].author, [index])
        parent = self.indices.get(reply.reply_to or "")
        return {
            "by_asker": not helps,
            "first_help": self.help[:1] == [index],
            "last_help": self.help[-1:] == [index],
            "last": index == len(replies) - 1,
            "place": math.log1p(index),
            "authors_first": helps and written[0] == index,
            "authors_last": helps and written[-1] == index,
            "authors_replies": math.log(len(written)),
            "asker_next": helps and self.by_asker[index + 1 : index + 2] == [True],
            "before_askers_last": helps and self.own[-1:] == [index + 1],
            "asker_answers": helps and reply.id in self.answered,
            "answers_other": parent is not None and not self.by_asker[parent],
            "nested": parent is not None,
            "has_replies": reply.id in self.last_answer,
            "ends_branch": parent is not None and self.last_answer[reply.reply_to] == index,
            "crowd": math.log(min(len(replies), SHORTLIST)) - 1.3,
            "delay": self._delay(reply),
        }

    def _delay(self, reply: Post) -> float:
        asked, answered = self.thread.question.time, reply.time
        return 0.0 if asked is None or answered is None else math.log10(1 + max(0, answered - asked) / 60) / 2


def _reactions(thread: Thread, reply: Post) -> dict[str, float]:
    """A person counts once, and never for their own reply."""
    liked, disliked = set[str](), set[str]()
    for reaction in reply.reactions:
        if reaction.author != reply.author:
            (disliked if plain_emoji(reaction.emoji)[:1] in _DISLIKES else liked).add(reaction.author)
    asker = thread.question.author
    return {
        "asker_liked": asker in liked and asker not in disliked,
        "asker_disliked": asker in disliked,
        "others_liked": math.log1p(min(10, len(liked - {asker}))),
    }


def _content(turns: _Turns, indices: Sequence[int]) -> Iterator[tuple[dict[str, float], tuple[Bag, ...]]]:
    """The features and the bags of the replies at these indices."""
    thread = turns.thread
    question = _read(thread.question.body, thread.markup)
    topic = question.terms.union(words(thread.title or ""))
    texts = {index: _read(thread.replies[index].body, thread.markup) for index in indices}
    users: defaultdict[str, set[str | int]] = defaultdict(set)
    for index, text in texts.items():
        for term in text.terms - topic:
            users[term].add(thread.replies[index].author or index)
    for index, text in texts.items():
        own, post, new = turns.by_asker[index], turns.response(index), text.terms - topic
        response = _read(post.body, thread.markup) if post else None
        features = {
            "on_topic": math.log1p(len(text.terms & topic)) * (not own),
            "shared": math.log1p(sum(len(users[term]) > 1 for term in new)),
            "echoed": math.log1p(len(new & response.terms)) if response else 0,
            "askers_length": (text.traits["length"] - 3) * own,
            "foreign": not question.english,
        }
        bags = text.as_own if own else text.as_help, response.as_response if response else _NO_WORDS
        yield text.traits | features, bags


@lru_cache(maxsize=1024)
def _read(body: str, markup: Markup) -> _Text:
    document = parse(body, markup)
    tokens = words(document.text[:_CHARACTERS_READ])
    traits = {
        "length": math.log1p(len(tokens)),
        "asks": float("?" in tokens),
        "ends_asking": float("?" in tokens[-3:]),
        "links": float(bool(document.links)),
        "code": float(bool(document.code)),
    }
    grams = hash_ngrams(["^", *tokens[:_WORDS_READ]])
    # The same words mean different things from a helper, from the asker, and in the asker's response.
    as_help, as_own, as_response = (grams ^ np.uint32(role) for role in (0, 0x51ED270B, 0xA5A3564E))
    terms = frozenset(token for token in tokens if len(token) > 4)
    return _Text(traits, terms, is_english(document.prose), as_help, as_own, as_response)
