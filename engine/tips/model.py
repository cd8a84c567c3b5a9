"""The question model: whether a question needs a tip, and what helpers will have to ask for."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...models.files import BUNDLED, ModelFile
from ...models.log_odds import sigmoid
from ...models.ngrams import Bag, NgramModel, hash_ngrams, words
from .features import Features, read_features, stems
from .question import PostedQuestion

TIPS_FILE = "tips.npz"
KINDS = ("error", "code", "version", "config", "steps")
_KIND, _VERSION = "tips", 1
_REPLY_READ = 1200
_SENTENCE_END = re.compile(r"(?<=[.?!])\s|\n")
_ASKS = re.compile(r"(?i)\?$|\b(?:please|share|post|provide|show)\b")
_REQUESTED = -1.1  # Log-odds.


class Needs(NamedTuple):
    """Probabilities, and the log-odds that helpers will ask for each of `KINDS`."""

    tip: float
    details: float
    text_for_picture: float
    nonquestion: float
    requests: NDArray[np.float32]


def reply_bag(prose: str) -> Bag:
    """A reply's words, and again those of the sentences that ask for something."""
    prose = prose[:_REPLY_READ]
    asking = (sentence for sentence in _SENTENCE_END.split(prose) if _ASKS.search(sentence))
    return hash_ngrams([*words(prose), "", *(f"?{stem}" for sentence in asking for stem in stems(sentence))])


@dataclass(frozen=True)
class QuestionModel:
    """Logistic regressions over a question's n-grams and named measures, and over a reply's n-grams."""

    ngrams: NgramModel
    measures: dict[str, list[float]]
    replies: NgramModel

    def needs(self, features: Features) -> Needs:
        values = np.array([features.measures[name] for name in self.measures], np.float32)
        log_odds = self.ngrams.score(features.bag) + values @ np.array(list(self.measures.values()), np.float32)
        tip, details, picture, nonquestion = sigmoid(log_odds[: -len(KINDS)]).tolist()
        return Needs(tip, details, picture, nonquestion, log_odds[-len(KINDS) :])

    def save(self, path: Path) -> None:
        arrays = self.ngrams.to_arrays("question") | self.replies.to_arrays("reply")
        ModelFile(_KIND, _VERSION, {"measures": self.measures}, arrays).save(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        file = ModelFile.load(path, _KIND, _VERSION)
        ngrams, replies = (NgramModel.from_arrays(file.part(name)) for name in ("question", "reply"))
        return cls(ngrams, file.meta["measures"], replies)


def requested(replies: NgramModel, prose: str) -> NDArray[np.bool_]:
    """Which of `KINDS` a helper's reply asks for."""
    return replies.score(reply_bag(prose)) > _REQUESTED


@cache
def bundled_question_model() -> QuestionModel:
    return QuestionModel.load(BUNDLED / TIPS_FILE)


@lru_cache(maxsize=1)  # Several checks ask about one question in turn.
def needs_of(question: PostedQuestion) -> Needs:
    return bundled_question_model().needs(read_features(question))
