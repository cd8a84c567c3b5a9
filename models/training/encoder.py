"""A BERT encoder that turns a message's tokens into one vector.

It is written out, not taken from `transformers`, because plain attention trains 1.6 times as fast on a CPU.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

_POSITIONS = 128
_BATCH_TOKENS = 1024


class Encoder(nn.Module):
    """The first `layers` layers of the model in a Hugging Face folder. Its word vectors stay fixed."""

    def __init__(self, folder: Path, layers: int | None = None) -> None:
        super().__init__()
        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        weights = load_file(folder / "model.safetensors")
        self.words: Tensor = nn.Buffer(weights["embeddings.word_embeddings.weight"])
        positions = weights["embeddings.position_embeddings.weight"][:_POSITIONS]
        self.positions = nn.Parameter(positions + weights["embeddings.token_type_embeddings.weight"][0])
        self.norm = _norm(weights, "embeddings.LayerNorm")
        kept = [
            _Layer(weights, f"encoder.layer.{number}", config["num_attention_heads"])
            for number in range(config["num_hidden_layers"])[:layers]
        ]
        if layers:
            kept[-1].feed_forward = None  # It takes a sixth of the time, for work that the thread network can do.
        self.layers = nn.ModuleList(kept)

    def forward(self, tokens: Tensor, present: Tensor | None = None) -> Tensor:
        states: Tensor = self.norm(self.words[tokens] + self.positions[: tokens.shape[1]])
        for layer in self.layers:
            states = layer(states, present)
        return states.mean(1) if present is None else (states * present[..., None]).sum(1) / present.sum(1, True)

    def encode(self, texts: Sequence[Sequence[int]]) -> Tensor:
        """A vector for each text. Texts of like length go together, so that little is padding."""
        order = np.argsort([len(text) for text in texts])
        groups = min(len(texts), 2 + sum(map(len, texts)) // _BATCH_TOKENS)
        vectors = []
        for group in np.array_split(order, groups):
            tokens = pad_sequence([torch.tensor(texts[index]) for index in group], True, -1)
            with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
                vectors.append(self(tokens.clamp(min=0), tokens >= 0).float())
        return torch.cat(vectors)[torch.from_numpy(order.argsort())]


class _Layer(nn.Module):
    def __init__(self, weights: Mapping[str, Tensor], name: str, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = _linear(weights, *(f"{name}.attention.self.{part}" for part in ("query", "key", "value")))
        self.merge = _linear(weights, f"{name}.attention.output.dense")
        self.feed_forward: nn.Module | None = nn.Sequential(
            _linear(weights, f"{name}.intermediate.dense"), nn.GELU(), _linear(weights, f"{name}.output.dense")
        )
        self.first_norm = _norm(weights, f"{name}.attention.output.LayerNorm")
        self.second_norm = _norm(weights, f"{name}.output.LayerNorm")

    def forward(self, states: Tensor, present: Tensor | None) -> Tensor:
        width = self.merge.in_features // self.heads
        query, key, value = (
            part.reshape(states.shape[0], -1, self.heads, width).transpose(1, 2)
            for part in self.project(states).split(self.merge.in_features, -1)
        )
        scores = query @ key.transpose(2, 3) * width**-0.5
        if present is not None:
            scores = scores.masked_fill(~present[:, None, None], -1e4)
        attended = (scores.softmax(-1).to(value.dtype) @ value).transpose(1, 2).flatten(2)
        result: Tensor = self.first_norm(states + self.merge(attended))
        if self.feed_forward:
            result = self.second_norm(result + self.feed_forward(result))
        return result


def _linear(weights: Mapping[str, Tensor], *names: str) -> nn.Linear:
    state = {part: torch.cat([weights[f"{name}.{part}"] for name in names]) for part in ("weight", "bias")}
    layer = nn.Linear(state["weight"].shape[1], len(state["bias"]))
    layer.load_state_dict(state)
    return layer


def _norm(weights: Mapping[str, Tensor], name: str) -> nn.LayerNorm:
    layer = nn.LayerNorm(len(weights[f"{name}.bias"]), 1e-12)
    layer.load_state_dict({part: weights[f"{name}.{part}"] for part in ("weight", "bias")})
    return layer
