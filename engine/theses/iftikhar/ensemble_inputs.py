"""Turn answers into the ensemble's three arrays, with a scale and word vectors learned from training answers alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from ....models.ensemble import Array, Inputs
from .answers import Answer, Metadata

KEYWORDS = 16
TOKENS = 48
VECTOR_SIZE = 32
SHAPES = {"metadata": (len(Metadata._fields), 1), "keywords": (KEYWORDS, 1), "text": (TOKENS, VECTOR_SIZE)}
VOTES = Metadata._fields.index("votes")


@dataclass(frozen=True)
class Encoder:
    """`words` gives each word's row of `vectors`. Row 0 is zero, and pads short answers."""

    words: dict[str, int]
    vectors: Array
    centre: Array
    spread: Array

    @classmethod
    def fit(cls, answers: Sequence[Answer], seed: int) -> "Encoder":
        words, vectors = _skip_gram([answer.tokens for answer in answers], seed)
        metadata = _log_metadata(answers)
        spread = metadata.std(axis=0)
        return cls(words, vectors, metadata.mean(axis=0), np.where(spread > 1e-3, spread, np.float32(1)))

    def encode(self, answers: Sequence[Answer], votes: bool = False) -> Inputs:
        """Sequences are padded in front and keywords rise to the best, since an LSTM recalls the end most."""
        metadata = (_log_metadata(answers) - self.centre) / self.spread
        if not votes:
            metadata[:, VOTES] = 0
        keywords = np.zeros((len(answers), KEYWORDS), np.float32)
        rows = np.zeros((len(answers), TOKENS), np.intp)
        for number, answer in enumerate(answers):
            scores = list(islice(answer.keywords.values(), KEYWORDS))[::-1]
            known = list(islice((self.words[token] for token in answer.tokens if token in self.words), TOKENS))
            keywords[number, KEYWORDS - len(scores) :] = scores
            rows[number, TOKENS - len(known) :] = known
        return {"metadata": metadata[..., None], "keywords": keywords[..., None], "text": self.vectors[rows]}


def _log_metadata(answers: Sequence[Answer]) -> Array:
    """Lengths and votes span orders of magnitude, which would saturate a tanh."""
    values = np.array([answer.metadata for answer in answers], float)
    logs: Array = (np.sign(values) * np.log1p(np.abs(values))).astype(np.float32)
    return logs


def _skip_gram(texts: Sequence[Sequence[str]], seed: int) -> tuple[dict[str, int], NDArray[np.float32]]:
    """The words that occur at least three times, and their standardised vectors."""
    from gensim.models import Word2Vec

    vectors = np.zeros((1, VECTOR_SIZE), np.float32)
    model = Word2Vec(vector_size=VECTOR_SIZE, sg=1, min_count=3, seed=seed, workers=1)
    model.build_vocab(texts)
    if len(model.wv):
        model.train(texts, total_examples=len(texts), epochs=model.epochs)
        learned = model.wv.vectors - model.wv.vectors.mean(axis=0)
        vectors = np.vstack([vectors, learned / (learned.std() or 1)])
    return {word: row for row, word in enumerate(model.wv.index_to_key, 1)}, vectors
