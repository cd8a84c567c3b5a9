"""Fit the thread networks, and with them the encoder if it is being fine-tuned."""

from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from ...models.training.thread_network import Committee, Reading, ThreadNetwork
from ..progress import progress
from ..ranking.acts import Act
from ..ranking.ranker import Verdict
from .examples import Example
from .labels import ThreadStatus

MEMBERS = 3
EPOCHS = 2

_BATCH = 16
_RATE, _ENCODER_RATE = 1.2e-3, 1.1e-4
_LAST_PASS_RATE = 0.4
_WARM_UP = 0.06
_PREFIXES = 3
_PREFIX_WEIGHT = 0.5
_VERDICT_WEIGHTS = (1.0, 0.6, 0.3, 0.4)
_UNKNOWN = -100  # The target that PyTorch's losses ignore.


Encode = Callable[[Sequence[Example]], Tensor]


def fit_networks(
    examples: Sequence[Example], rare: Sequence[Example], encode: Encode, encoder: nn.Module | None, seed: int
) -> Committee:
    """`encode` gives a vector for each post of some examples. If it calls `encoder`, that learns too.

    A short last pass, at a lower rate, adds the `rare` examples to a sample of the others.
    """
    torch.manual_seed(seed)
    random, first = Random(seed), examples[0]
    sizes = encode([first]).shape[1], first.features.shape[-1], first.pairs.shape[-1]
    # The extra verdict ranks the acceptable replies among themselves, which sharpens the others.
    networks = [ThreadNetwork(*sizes, len(Act), len(Verdict) + 1, len(ThreadStatus)) for _ in range(MEMBERS)]
    committee = Committee(networks)
    batches = [batch for _ in range(EPOCHS) for batch in _batches(examples, random)]
    _optimise(committee, encoder, encode, batches, 1, random)
    if rare:
        mixed = [*rare, *random.sample(examples, min(len(examples), 2 * len(rare)))]
        weights = [*committee.parameters(), *(encoder.parameters() if encoder else ())]
        before = [weight.detach().clone() for weight in weights]
        _optimise(committee, encoder, encode, list(_batches(mixed, random)), _LAST_PASS_RATE, random)
        for weight, earlier in zip(weights, before, strict=True):
            weight.data.lerp_(earlier, 0.3)  # The whole step costs precision on real threads.
    return committee


def _optimise(
    committee: Committee,
    encoder: nn.Module | None,
    encode: Encode,
    batches: Sequence[list[Example]],
    scale: float,
    random: Random,
) -> None:
    groups: list[dict[str, Any]] = [{"params": list(committee.parameters()), "lr": scale * _RATE, "weight_decay": 0.1}]
    if encoder:
        groups.append({"params": list(encoder.parameters()), "lr": scale * _ENCODER_RATE, "weight_decay": 0.01})
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / len(batches) / _WARM_UP, (1 - step / len(batches)) / (1 - _WARM_UP))
    )
    for batch in progress(batches, "steps"):
        vectors = pad_sequence(list(torch.split(encode(batch), [len(example.texts) for example in batch])), True)
        loss = torch.stack([_loss(network, vectors, batch, random) for network in committee.networks]).mean()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_([each for group in groups for each in group["params"]], 5)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()


def _batches(examples: Sequence[Example], random: Random) -> Iterator[list[Example]]:
    """Threads of like length go together, so that little is padding."""
    shuffled, batches = random.sample(examples, len(examples)), []
    for start in range(0, len(shuffled), 20 * _BATCH):
        pool = sorted(shuffled[start : start + 20 * _BATCH], key=lambda each: len(each.texts) + 4 * random.random())
        batches += [pool[index : index + _BATCH] for index in range(0, len(pool), _BATCH)]
    yield from random.sample(batches, len(batches))


def _loss(network: ThreadNetwork, vectors: Tensor, batch: Sequence[Example], random: Random) -> Tensor:
    """Each thread counts whole, and at a few of the checkpoints at which the bot would have looked at it."""
    reading = network.read(vectors, _stack([e.features for e in batch]), _stack([e.pairs for e in batch]))
    acts, targets = (
        _stack([np.array([_UNKNOWN if x is None else x for x in getattr(e.labels, name)]) for e in batch], _UNKNOWN)
        for name in ("acts", "targets")
    )
    reading_loss = sum(
        weight * functional.cross_entropy(logits.transpose(1, 2), truth, reduction="sum")
        for weight, logits, truth in (
            (0.35, reading.acts_alone, acts),
            (0.5, reading.acts, acts),
            (0.4, reading.targets, targets),
        )
    )

    prefixes = [
        (row, example, length)
        for row, example in enumerate(batch)
        for length in (len(example.texts), *random.sample(example.lengths, min(_PREFIXES, len(example.lengths))))
    ]
    rows = [row for row, _, _ in prefixes]
    present = (torch.arange(vectors.shape[1]) < torch.tensor([[length] for _, _, length in prefixes])).float()
    verdicts, status = network.judge(Reading(*(part[rows] for part in reading)), present)
    replies = present * (torch.arange(vectors.shape[1]) > 0)
    wanted, statuses = zip(*(example.targets(length) for _, example, length in prefixes), strict=True)
    best = [next((i for i in e.labels.acceptable if i < length), _UNKNOWN) for _, e, length in prefixes]
    is_read = torch.tensor([example.labels.is_read for _, example, _ in prefixes])
    known = torch.tensor(_VERDICT_WEIGHTS) * (is_read[:, None] | (torch.arange(len(Verdict)) == Verdict.ACCEPTABLE))
    errors = functional.binary_cross_entropy_with_logits(verdicts[..., :-1], _stack(wanted), reduction="none")
    merit = (verdicts[..., Verdict.ACCEPTABLE] + verdicts[..., -1]).masked_fill(replies == 0, -1e4)
    losses = (
        (errors * known[:, None] * replies[..., None]).sum((1, 2))
        + functional.cross_entropy(status, torch.tensor(statuses), reduction="none") * is_read
        + functional.cross_entropy(merit, torch.tensor(best), reduction="none") * 0.4
    )
    weights = [e.labels.weight * (1 if length == len(e.texts) else _PREFIX_WEIGHT) for _, e, length in prefixes]
    total: Tensor = (losses @ torch.tensor(weights) + reading_loss) / len(batch)
    return total


def _stack(arrays: Sequence[NDArray[Any]], padding: int = 0) -> Tensor:
    stacked = np.full((len(arrays), *np.max([array.shape for array in arrays], 0)), padding, arrays[0].dtype)
    for row, array in enumerate(arrays):
        stacked[row][tuple(map(slice, array.shape))] = array
    return torch.from_numpy(stacked)
