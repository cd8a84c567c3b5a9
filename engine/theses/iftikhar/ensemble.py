"""Iftikhar's ensemble as a ranker that the bot can run. It needs no TensorFlow, and reads no votes."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from ....models import ensemble
from ....models.errors import AnswerpinError
from ....models.files import ModelFile
from ...evaluation.metrics import Floats
from ...predictions import Ranker, Ranking, Thresholds
from ...ranking import load_ranker
from ...threads import Thread
from .answers import read_answers
from .ensemble_inputs import Encoder

FILE = "ensemble.npz"
LIBRARIES = ("spacy", "spacy_lookups_data", "pytextrank", "textstat", "symspellpy", "snowballstemmer")
_KIND, _VERSION = "ensemble", 1


class Calibration(NamedTuple):
    """The network judges each reply alone; this makes a thread's replies compete with each other and with "none"."""

    slope: float = 1.0
    crowding: float = 0.0
    bias: float = 0.0

    def log_shares(self, logits: Floats) -> Floats:
        """The log-probability of each reply and, last, of none."""
        strengths = np.append(self.slope * logits + self.crowding * np.log(len(logits)) + self.bias, 0)
        shares: Floats = strengths - np.logaddexp.reduce(strengths)
        return shares


@dataclass(frozen=True)
class EnsembleRanker:
    encoder: Encoder
    weights: Mapping[str, ensemble.Array]
    calibration: Calibration
    thresholds: Thresholds

    def logits(self, thread: Thread) -> Floats:
        """The network's own log-odds for each reply of a thread that has one."""
        return ensemble.logits(self.weights, self.encoder.encode(read_answers(thread))).astype(float)

    def rank(self, thread: Thread) -> Ranking:
        if not thread.replies:
            return Ranking((), 1.0)
        *shares, none = np.exp(self.calibration.log_shares(self.logits(thread))).tolist()
        seen = self._reader.rank(thread)
        share_of = {reply.id: share for reply, share in zip(thread.replies, shares, strict=True)}
        ranked = (msgspec.structs.replace(reply, probability=share_of[reply.id], reasons=()) for reply in seen.replies)
        return Ranking(tuple(sorted(ranked, key=lambda reply: -reply.probability)), none, seen.understood)

    @cached_property
    def _reader(self) -> Ranker:
        """The ensemble judges each reply alone, so the bundled ranker says how the asker took it."""
        return load_ranker()

    def save(self, folder: Path) -> None:
        meta = {
            "words": list(self.encoder.words),
            "calibration": self.calibration,
            "thresholds": msgspec.to_builtins(self.thresholds),
        }
        arrays = {"vectors": self.encoder.vectors, "centre": self.encoder.centre, "spread": self.encoder.spread}
        arrays |= {f"network.{name}": values for name, values in self.weights.items()}
        ModelFile(_KIND, _VERSION, meta, arrays).save(folder / FILE)


def load(folder: Path) -> EnsembleRanker:
    """The ensemble that `answerpin train --model ensemble` wrote into `folder`."""
    if missing := [name for name in LIBRARIES if find_spec(name) is None]:
        raise AnswerpinError(f"the ensemble model needs {', '.join(missing)}: run pip install '.[ensemble]'")
    file = ModelFile.load(folder / FILE, _KIND, _VERSION)
    try:
        words = {word: row for row, word in enumerate(file.meta["words"], 1)}
        encoder = Encoder(words, file.arrays["vectors"], file.arrays["centre"], file.arrays["spread"])
        thresholds = msgspec.convert(file.meta["thresholds"], Thresholds)
        return EnsembleRanker(encoder, file.part("network"), Calibration(*file.meta["calibration"]), thresholds)
    except (KeyError, TypeError, ValueError) as error:
        raise AnswerpinError(f"{folder / FILE} is damaged ({error!r}): train it again") from error
