"""The forward pass of Iftikhar's ensemble in NumPy, so that a trained model serves without TensorFlow."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from .log_odds import sigmoid

Array = NDArray[np.float32]
# "metadata", "keywords" and "text", each shaped (answers, steps, values a step).
Inputs = dict[str, Array]
# Which kind of network reads each input.
Design = tuple[tuple[str, Literal["cnn", "lstm"]], ...]
ENSEMBLE: Design = (("metadata", "cnn"), ("keywords", "lstm"), ("text", "lstm"))


def logits(weights: Mapping[str, Array], inputs: Inputs) -> Array:
    """Each answer's log-odds of being accepted, from the weights that `Network.export` gives."""

    def affine(layer: str, values: Array) -> Array:
        return values @ weights[f"{layer}.kernel"] + weights[f"{layer}.bias"]

    # A convolution with kernel 1 is the same affine map at every step.
    filtered = np.tanh(affine("metadata_cnn", inputs["metadata"]))
    branches = [np.tanh(affine("metadata_dense", filtered.reshape(len(filtered), -1)))]
    for name in ("keywords", "text"):
        state = _lstm(affine(f"{name}_lstm", inputs[name]), weights[f"{name}_lstm.recurrent_kernel"])
        branches.append(sigmoid(affine(f"{name}_dense", state)))
    return affine("output", np.hstack(branches))[:, 0]


def _lstm(steps: Array, recurrent: Array) -> Array:
    """The last state of an LSTM whose activations are all sigmoid, as the thesis sets them."""
    state = cell = np.zeros((len(steps), len(recurrent)), np.float32)
    for step in steps.swapaxes(0, 1):
        admit, keep, candidate, emit = np.hsplit(sigmoid(step + state @ recurrent), 4)
        cell = keep * cell + admit * candidate
        state = emit * sigmoid(cell)
    return state
