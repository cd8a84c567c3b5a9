"""Tell pasted code and error output from sentences, with a model of their characters."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ...models.files import BUNDLED, ModelFile
from ..markup.document import tidy


class Line(IntEnum):
    WORDS = 0
    CODE = 1  # Configuration, commands and data too.
    TRACE = 2  # Stack traces, compilers' complaints and logs.


# Private characters that stand in a line for inline code, a picture, and a block, link or quote.
INLINE, PICTURE, ELSEWHERE = "\ue000", "\ue001", "\ue002"
LINES_FILE = "lines.npz"
_BITS = 17
BUCKETS = 1 << _BITS
_KIND, _VERSION = "lines", 1
_HEAD, _TAIL = 130, 30  # A line shows what it is well within this many characters.
_LONGEST_RUN = 5
_NEIGHBOURS = 2
_MIX = np.uint32(0x9E3779B1)
# Code holds addresses and names, which a parsed message has lost.
_IGNORED = re.compile(rf"[{PICTURE}{ELSEWHERE}]|https?://[^\s\"'<>]+|(?<![\w.])@\w+")
_SHORT_LINE = re.compile(r"\S.{0,79}(?!\S)|\S{80}")
_DIGITS = re.compile(r"\d+")
_SHAPES = ((re.compile(r"[^\W\dA-Z_]+"), "a"), (re.compile(r"[A-Z]{2,}"), "U"), (re.compile(r"[A-TV-Z]|U(?=a)"), "A"))


def hash_runs(lines: Sequence[str]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The line and the bucket of each short run of characters, in lower case and again with words as their shapes."""
    clipped = (line if len(line) <= _HEAD + _TAIL else line[:_HEAD] + line[-_TAIL:] for line in lines)
    text = _DIGITS.sub("0", _IGNORED.sub("", "\n".join(clipped)))
    shapes = text
    for pattern, shape in _SHAPES:
        shapes = pattern.sub(shape, shapes)
    rows, buckets = [], []
    for salt, version in enumerate((text.lower(), shapes), 1):
        # Each line gets a mark of its own at either end, so that no run joins two lines.
        letters = np.frombuffer(("\r" + version.replace("\n", "\n\r") + "\n").encode(errors="replace"), np.uint8)
        ends = letters == ord("\n")
        row = np.cumsum(ends) - ends
        runs = np.full(len(letters), salt << 8, np.uint32)
        for length in range(_LONGEST_RUN):
            runs = (runs[: len(letters) - length] + letters[length:]) * _MIX
            runs ^= runs >> 15
            whole = row[: len(runs)] == row[length:]
            rows.append(row[length:][whole])
            buckets.append((runs[whole] * _MIX) >> (32 - _BITS))
    return np.concatenate(rows), np.concatenate(buckets).astype(np.intp)


def with_neighbours(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each line's scores, and the probabilities of the lines around it. A lone "end" is code only beside code."""
    padded = np.zeros((len(scores) + 2 * _NEIGHBOURS, len(Line)))
    padded[_NEIGHBOURS:-_NEIGHBOURS] = _softmax(scores)
    return np.hstack([scores, *(padded[start : start + len(scores)] for start in range(2 * _NEIGHBOURS + 1))])


def _softmax(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    odds: NDArray[np.float64] = np.exp(scores - scores.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


@dataclass(frozen=True)
class LineModel:
    """Two linear models: one over a line's runs of characters, and one over its scores and its neighbours'."""

    weights: NDArray[np.float16]
    bias: NDArray[np.float32]
    context_weights: NDArray[np.float32]
    context_bias: NDArray[np.float32]

    def scores(self, lines: Sequence[str]) -> NDArray[np.float64]:
        """The raw scores of each line by itself."""
        rows, buckets = hash_runs(lines)
        sums = np.stack([np.bincount(rows, weights.take(buckets)) for weights in self.weights], axis=1)
        scores: NDArray[np.float64] = sums / np.sqrt(np.bincount(rows))[:, None] + self.bias
        return scores

    def probabilities(self, lines: Sequence[str]) -> NDArray[np.float64]:
        """Shaped (lines, kinds). The lines follow each other, and have single spaces and none at their ends."""
        if not lines:
            return np.zeros((0, len(Line)))
        return _softmax(with_neighbours(self.scores(lines)) @ self.context_weights.T + self.context_bias)

    def save(self, path: Path) -> None:
        ModelFile(_KIND, _VERSION, {}, vars(self)).save(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**ModelFile.load(path, _KIND, _VERSION).arrays)


@cache
def bundled_line_model() -> LineModel:
    return LineModel.load(BUNDLED / LINES_FILE)


def classify(text: str, least: float = 0.6) -> list[tuple[Line, str]]:
    """Each line that is not blank, and what it is. It is words unless pasted with a probability of `least`."""
    lines = tidy(text).splitlines()
    judged = [index for index, line in enumerate(lines) if _may_be_pasted(line)]
    probabilities = bundled_line_model().probabilities([lines[index] for index in judged])
    kinds = np.zeros(len(lines), int)
    kinds[judged] = np.where(1 - probabilities[:, Line.WORDS] < least, Line.WORDS, 1 + probabilities[:, 1:].argmax(1))
    return [(Line(kind), line) for kind, line in zip(kinds.tolist(), lines, strict=True)]


def _may_be_pasted(line: str) -> bool:
    """Code and logs are mostly ASCII. This rules out lines of stand-ins, and scripts that the model has not seen."""
    return line.isascii() or 2 * len(line.replace(" ", "").encode("ascii", "ignore")) > len(line.replace(" ", ""))


def wrapped(text: str) -> str:
    """Long lines cut into short ones, to find a program that was pasted on one line or after a sentence."""
    return "\n".join(_SHORT_LINE.findall(text))
