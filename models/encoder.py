"""A small convolutional network that scores texts, fitted and scored with NumPy."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from .descent import Floats, descend, dropout, initial
from .files import ModelFile
from .network import Loss, Network

Indices = NDArray[np.intp]

_WIDTH = 48
_LAYERS = 2
_HEADS = 2
_HIDDEN = 128
_DROPOUT = 0.12
_DECAY = 0.15
_INPUT_SPREAD = 2


class Text(NamedTuple):
    """`symbols` has a row for each token, of which there is at least one. `traits` describe the whole text."""

    symbols: Indices
    traits: Floats


class Shape(NamedTuple):
    """`vectors` has a fixed row for each symbol, which is zero unless it is a word: a token's first symbol.

    Only the first `learnt` symbols get weights of their own. Rarer words would be memorised, so they rely on `vectors`.
    """

    vectors: Floats
    learnt: int
    traits: int
    outputs: int


class Packed:
    """Texts end to end, so that a batch needs no padding."""

    def __init__(self, texts: Sequence[Text]) -> None:
        self.symbols = np.concatenate([text.symbols for text in texts])
        self.traits = np.array([text.traits for text in texts])
        lengths = np.array([len(text.symbols) for text in texts])
        self.starts = lengths.cumsum() - lengths
        self.owner = np.arange(len(texts)).repeat(lengths)

    def shift(self, states: Floats, by: int) -> Floats:
        """For each token, the state `by` places before it, or after if negative; zero beyond its own text."""
        early, late = slice(None, -abs(by)), slice(abs(by), None)
        source, target = (early, late) if by > 0 else (late, early)
        moved = np.zeros_like(states)
        moved[target] = states[source] * (self.owner[source] == self.owner[target])[:, None]
        return moved

    def attend(self, scores: Floats) -> Floats:
        """The softmax of each column within each text."""
        odds = np.exp(scores.clip(-30, 30))
        return np.asarray(odds / np.add.reduceat(odds, self.starts)[self.owner])

    def pool(self, states: Floats, shares: Floats) -> Floats:
        """For each text: its greatest states, its mean states by each column of `shares`, and its traits."""
        means = (np.add.reduceat(states * share[:, None], self.starts) for share in shares.T)
        return np.hstack([np.maximum.reduceat(states, self.starts), *means, self.traits])

    def unpool(self, states: Floats, shares: Floats, pooled: Floats, slopes: Floats) -> tuple[Floats, Floats]:
        """From the slopes in `pooled`, those in the states and in the scores behind `shares`."""
        parts = 1 + shares.shape[1]
        (greatest, *means), (of_greatest, *of_means) = (
            np.hsplit(each[self.owner, : parts * states.shape[1]], parts) for each in (pooled, slopes)
        )
        of_states, of_scores = (states == greatest) * of_greatest, np.empty_like(shares)
        for head, (mean, of_mean) in enumerate(zip(means, of_means, strict=True)):
            of_states += shares[:, head, None] * of_mean
            of_scores[:, head] = shares[:, head] * np.einsum("td,td->t", states - mean, of_mean)
        return of_states, of_scores


@dataclass(frozen=True)
class Encoder:
    """A token starts as the sum of its symbols' rows in `table`. Layer n adds what lies n places to either side."""

    table: NDArray[np.floating[Any]]
    kernels: Floats
    biases: Floats
    attention: Floats
    head: Network

    def predict(self, texts: Sequence[Text]) -> Floats:
        """A row of scores for each text."""
        packed = Packed(texts)
        states = self.table[packed.symbols.T].sum(axis=0, dtype=np.float32)
        for layer in range(len(self.kernels)):
            states += self._convolve(packed, states, layer)[1]
        return self.head.predict(packed.pool(states, packed.attend(states @ self.attention)))

    def _convolve(self, packed: Packed, states: Floats, layer: int) -> tuple[Floats, Floats]:
        window = np.hstack([packed.shift(states, layer + 1), states, packed.shift(states, -layer - 1)])
        return window, np.maximum(window @ self.kernels[layer] + self.biases[layer], 0)

    @property
    def parameters(self) -> list[Floats]:
        return [self.kernels, self.biases, self.attention, *self.head.parameters]

    def slopes(self, packed: Packed, states: Floats, loss: Loss, random: Generator) -> tuple[list[Floats], Floats]:
        """The loss's slopes, under dropout, in `parameters` and in the tokens' first `states`."""
        layers = []
        for layer in range(len(self.kernels)):
            window, found = self._convolve(packed, states, layer)
            gate = (found > 0) * dropout((len(packed.starts), found.shape[1]), _DROPOUT, random)[packed.owner]
            states = states + found * gate
            layers.append((window, gate))
        shares = packed.attend(states @ self.attention)
        pooled = packed.pool(states, shares)
        of_head, of_pooled = self.head.slopes(pooled, loss, random)
        of_states, of_scores = packed.unpool(states, shares, pooled, of_pooled)
        of_states += of_scores @ self.attention.T
        of_kernels, of_biases = np.empty_like(self.kernels), np.empty_like(self.biases)
        for layer, (window, gate) in reversed(list(enumerate(layers))):
            back = of_states * gate
            of_kernels[layer], of_biases[layer] = window.T @ back, back.sum(axis=0)
            before, own, after = np.hsplit(back @ self.kernels[layer].T, 3)
            of_states += packed.shift(before, -layer - 1) + own + packed.shift(after, layer + 1)
        return [of_kernels, of_biases, states.T @ of_scores, *of_head], of_states

    @classmethod
    def fit(cls, shape: Shape, batches: Iterable[tuple[Sequence[Text], Loss]], steps: int, random: Generator) -> Self:
        from scipy.sparse import csr_matrix

        inputs = (1 + _HEADS) * _WIDTH + shape.traits
        head = Network.start(np.zeros((1, inputs), "f"), _HIDDEN, shape.outputs, random)
        encoder = cls(
            np.zeros((shape.learnt, _WIDTH), "f"),
            initial((_LAYERS, 3 * _WIDTH, _WIDTH), random),
            np.zeros((_LAYERS, _WIDTH), "f"),
            initial((_WIDTH, _HEADS), random, 0.1),
            replace(head, spread=np.full(inputs, _INPUT_SPREAD, "f")),
        )
        own, projection = encoder.table, initial((shape.vectors.shape[1], _WIDTH), random)

        def slopes() -> Iterator[list[Floats]]:
            for texts, loss in batches:
                packed = Packed(texts)
                tokens, columns = np.nonzero(packed.symbols < shape.learnt)
                places = tokens, packed.symbols[tokens, columns]
                uses = csr_matrix((np.ones(len(tokens), "f"), places), (len(packed.owner), shape.learnt))
                vectors = shape.vectors[packed.symbols[:, 0]]
                of_rest, of_states = encoder.slopes(packed, uses @ own + vectors @ projection, loss, random)
                yield [uses.T @ of_states, vectors.T @ of_states, *of_rest]

        descend([own, projection, *encoder.parameters], slopes(), steps, _DECAY)
        table = shape.vectors @ projection
        table[: shape.learnt] += own
        return replace(encoder, table=table.astype(np.float16))

    def to_arrays(self, prefix: str) -> dict[str, NDArray[Any]]:
        arrays = {f"{prefix}.{name}": getattr(self, name) for name in ("table", "kernels", "biases", "attention")}
        return arrays | self.head.to_arrays(f"{prefix}_head")

    @classmethod
    def from_file(cls, file: ModelFile, prefix: str) -> Self:
        return cls(**file.part(prefix), head=Network.from_arrays(file.part(f"{prefix}_head")))
