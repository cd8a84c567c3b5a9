"""Turn the features of a thread's replies into probabilities."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ....models.files import ModelFile
from ....models.trees import Trees
from .network import Network

_NETWORK_SHARE = 0.55
_HINDSIGHT_SHARE = 0.4
_RULED_OUT_PENALTY = 8.0


@dataclass(frozen=True)
class Scorer:
    """Each model scores a reply against the others and against "none", whose score is zero.

    `network` and `trees` learnt from threads at any moment, and say whether the solution has come. `hindsight` learnt
    from finished threads, where marks are more telling, and only has a say in which reply it is.
    """

    network: Network
    trees: Trees
    hindsight: Network

    def chances(self, rows: NDArray[np.float32], ruled_out: NDArray[np.bool_], boost: float) -> NDArray[np.float64]:
        """The probability of each reply. What is left is that of none, against which `boost` raises the odds."""
        network, trees, hindsight = (model.predict(rows)[:, 0] for model in (self.network, self.trees, self.hindsight))
        live = _NETWORK_SHARE * network + (1 - _NETWORK_SHARE) * trees
        blend = live + _HINDSIGHT_SHARE * (hindsight - live)
        odds, shares = np.exp(np.array([live, blend]) - _RULED_OUT_PENALTY * ruled_out)
        chances: NDArray[np.float64] = shares / shares.sum() * odds.sum() / (1 / boost + odds.sum())
        return chances

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        network, hindsight = (Network(**file.part(name)) for name in ("network", "hindsight"))
        return cls(network, Trees.from_arrays(file.part("trees")), hindsight)
