"""Run a network that is stored as an ONNX graph: a list of array operations, which holds no code."""

from collections.abc import Sequence
from typing import Any

import onnxruntime
from numpy.typing import NDArray


class Graph:
    """Safe to share between threads of execution."""

    def __init__(self, data: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The arrays are small: more threads only spin.
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]

    def __call__(self, *inputs: NDArray[Any]) -> Sequence[NDArray[Any]]:
        """The outputs for one example, given and returned without a batch axis."""
        feed = {name: array[None] for name, array in zip(self._inputs, inputs, strict=True)}
        return [output[0] for output in self._session.run(None, feed)]
