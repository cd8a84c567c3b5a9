"""Turn a trained network into the graph that the bot runs."""

import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import torch
from onnxruntime.quantization import quantize_dynamic
from torch import Tensor, nn


def to_graph(network: nn.Module, example: Sequence[tuple[Tensor, Sequence[int]]], *, eight_bits: bool) -> bytes:
    """`example` has each input, with the axes along which its length varies."""
    axes = {f"input{number}": dict.fromkeys(varying, "length") for number, (_, varying) in enumerate(example)}
    inputs = tuple(tensor for tensor, _ in example)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        file = Path(folder, "graph.onnx")
        # The newer exporter needs onnxscript, and writes the source files' paths into the graph.
        torch.onnx.export(
            network.eval(), inputs, file, input_names=list(axes), dynamic_axes=axes, opset_version=20, dynamo=False
        )
        if eight_bits:
            # Without `reduce_range`, sums overflow on processors that lack VNNI.
            quantize_dynamic(file, file, per_channel=True, reduce_range=True)
        return file.read_bytes()
