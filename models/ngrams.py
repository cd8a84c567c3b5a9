"""Hashed word n-grams, and a linear model over them that scores with NumPy alone."""

import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Bag = NDArray[np.uint32]

_WORD = re.compile(r"\w+(?:'\w+)?|[?!\U0001f300-\U0001faff\u2600-\u27bf]")
_MIX = np.uint32(0x9E3779B1)


def words(text: str) -> list[str]:
    """Lower-case words, with question marks, exclamation marks and emoji as words of their own."""
    return _WORD.findall(text.lower())


def hash_tokens(tokens: Sequence[str]) -> Bag:
    """A 32-bit hash of each token, the same in every process."""
    encoded = "\0".join(tokens).encode(errors="replace").split(b"\0")  # Far quicker than one token at a time.
    return np.fromiter(map(zlib.crc32, encoded), np.uint32, len(tokens))


def hash_ngrams(tokens: Sequence[str], longest: int = 2) -> Bag:
    """The distinct hashes of every run of up to `longest` tokens."""
    single = hash_tokens(tokens)
    runs = [single]
    for length in range(1, longest):
        runs.append((runs[-1][:-1] ^ (runs[-1][:-1] >> 15)) * _MIX + single[length:])
    return np.unique(np.concatenate(runs))


def commonest(bags: Sequence[Bag], least: int, most: int) -> tuple[Bag, NDArray[np.intp]]:
    """Up to `most` hashes that are in at least `least` bags, the commonest first, and their counts."""
    hashes, counts = np.unique(np.concatenate([np.zeros(0, np.uint32), *bags]), return_counts=True)
    order = np.argsort(-counts, kind="stable")[:most]
    kept = order[counts[order] >= least]
    return hashes[kept], counts[kept]


@dataclass(frozen=True)
class NgramModel:
    """A linear model with one or more outputs over a bag's known n-grams, weighted by rarity to unit length."""

    hashes: Bag
    rarity: NDArray[np.float16]
    weights: NDArray[np.float16]
    bias: NDArray[np.float32]

    def score(self, bag: Bag) -> NDArray[np.float32]:
        """One raw score for each output."""
        columns, values = self._vector(bag)
        return values @ self.weights[columns].astype(np.float32) + self.bias

    def _vector(self, bag: Bag) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        places = self.hashes.searchsorted(bag)
        inside = places < len(self.hashes)
        columns = places[inside][self.hashes[places[inside]] == bag[inside]]
        values = self.rarity[columns].astype(np.float32)
        return columns, values / np.sqrt(values @ values)

    @classmethod
    def vocabulary(cls, bags: Sequence[Bag], least: int = 3, most: int = 100_000) -> Self:
        """A model without outputs that knows the `most` commonest n-grams found in at least `least` bags."""
        hashes, counts = commonest(bags, least, most)
        kept = hashes.argsort()
        rarity = 1 + np.log((1 + len(bags)) / (1 + counts[kept]))
        return cls(hashes[kept], rarity.astype(np.float16), np.zeros((len(kept), 0), np.float16), np.zeros(0, "f"))

    def matrix(self, bags: Sequence[Bag]) -> Any:
        """The bags as a SciPy sparse matrix, to fit any linear estimator on."""
        from scipy.sparse import csr_matrix

        columns, values = zip(*map(self._vector, bags), strict=True)
        starts = np.cumsum([0, *map(len, columns)])
        return csr_matrix((np.concatenate(values), np.concatenate(columns), starts), (len(bags), len(self.hashes)))

    def with_weights(self, coefficients: NDArray[Any], intercepts: NDArray[Any]) -> Self:
        """This vocabulary with an estimator's `coef_`, shaped (outputs, n-grams), and its `intercept_`."""
        weights = np.ascontiguousarray(np.atleast_2d(coefficients).T, np.float16)
        return type(self)(self.hashes, self.rarity, weights, np.atleast_1d(intercepts).astype(np.float32))

    def to_arrays(self, prefix: str) -> dict[str, NDArray[Any]]:
        """The arrays for a model file; `NgramModel.from_arrays(file.part(prefix))` reads them back."""
        return {f"{prefix}.{name}": array for name, array in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(**arrays)
