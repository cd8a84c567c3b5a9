"""Word vectors from the company that words keep: an SVD of their positive pointwise mutual information."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from .descent import Floats

_WIDTH = 128
_REACH = 4


def word_vectors(texts: Sequence[NDArray[np.intp]], words: int, seed: int) -> Floats:
    """A row of unit length for each word. Texts are word numbers, in which -1 is an unknown word."""
    gap = np.full(_REACH, -1)
    stream = np.concatenate([part for text in texts for part in (text, gap)])

    def pairs(distance: int) -> sparse.csr_matrix:
        left, right = stream[:-distance], stream[distance:]
        known = (left >= 0) & (right >= 0)
        return sparse.csr_matrix((np.ones(known.sum(), "f"), (left[known], right[known])), (words, words))

    # Close neighbours count by side and distance, which tells a word's role as well as its topic.
    first, second, *far = map(pairs, range(1, _REACH + 1))
    near = sum(far, first + second)
    counts = sparse.hstack([first, first.T, second, second.T, near + near.T], "coo")
    of_word, of_context = counts.sum(axis=1).A1, counts.sum(axis=0).A1 ** 0.75
    counts.data = np.log(counts.data * of_context.sum() / of_word[counts.row] / of_context[counts.col]).clip(0)
    left, strengths, _ = randomized_svd(counts.tocsr(), min(_WIDTH, words), n_iter=3, random_state=seed)
    vectors = left * np.sqrt(strengths)
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9), np.float32)
