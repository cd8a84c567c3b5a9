"""The network over a whole thread, which reads one vector and a few features for each post.

It first reads forwards: what each post does, and which earlier one it reacts to. That part never looks ahead, so it
is computed once for all of a thread's prefixes. It then passes each reaction back to its target and weighs the replies.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

_WIDTH = 96
_HEADS = 4
_DROPOUT = 0.15
_NEVER = -1e4


class Reading(NamedTuple):
    """`acts_alone` are the logits of each post's act from its own words; `targets` those of the post that it means."""

    states: Tensor
    acts_alone: Tensor
    acts: Tensor
    targets: Tensor
    pairs: Tensor
    by_asker: Tensor


class ThreadNetwork(nn.Module):
    """A post's first feature says whether the asker wrote it, and a pair's whether the second post is the earlier."""

    def __init__(self, vector: int, features: int, pairs: int, acts: int, verdicts: int, statuses: int) -> None:
        super().__init__()
        self.acts_alone = nn.Linear(vector, 2 * acts)
        self.from_vector = nn.Sequential(nn.Dropout(2 * _DROPOUT), nn.Linear(vector, _WIDTH))
        self.from_features = nn.Linear(features, _WIDTH)
        self.from_acts = nn.Linear(acts, _WIDTH)
        self.forwards = _Block(pairs + 1)
        self.acts = nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, acts))
        self.as_source, self.as_target = nn.Linear(_WIDTH, 32), nn.Linear(_WIDTH, 32)
        self.as_pair, self.target = nn.Linear(pairs + 1, 32), nn.Linear(32, 1)
        self.from_reactions = nn.Linear(4 * acts + 2, _WIDTH)
        self.both_ways = nn.ModuleList(_Block(2 * pairs + 4) for _ in range(2))
        self.norm = nn.LayerNorm(_WIDTH)
        self.verdicts = nn.Linear(_WIDTH, verdicts)
        self.status = nn.Linear(2 * _WIDTH, statuses)

    def read(self, vectors: Tensor, features: Tensor, pairs: Tensor) -> Reading:
        by_asker, earlier = features[..., :1], pairs[..., 0]
        of_anyone, of_asker = self.acts_alone(vectors).split(self.from_acts.in_features, -1)
        alone = of_anyone + by_asker * of_asker
        unit = functional.normalize(vectors.detach(), dim=-1)
        pairs = torch.cat([pairs, (unit @ unit.transpose(1, 2) * earlier)[..., None]], -1)
        states = self.from_vector(vectors) + self.from_features(features) + self.from_acts(alone.softmax(-1))
        states = self.forwards(states, pairs, earlier.transpose(1, 2) == 0)
        joint = self.as_source(states)[:, :, None] + self.as_target(states)[:, None] + self.as_pair(pairs)
        targets = 3 * self.target(joint.relu())[..., 0].masked_fill(earlier == 0, _NEVER)
        return Reading(states, alone, alone + self.acts(states), targets, pairs, by_asker)

    def judge(self, reading: Reading, present: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of each post's verdicts and of the thread's status, from the posts that are `present`."""
        earlier = reading.pairs[..., :1]
        acts = reading.acts.softmax(-1) * present[..., None]
        askers, meant = acts * reading.by_asker, reading.targets.softmax(-1)[..., None] * earlier
        received = [
            (to * said[:, :, None]).amax(1) for to, said in ((meant, askers), (earlier, askers), (meant, acts - askers))
        ]
        to_come = (present.sum(1, True) - present.cumsum(1))[..., None]
        position = [(1 + to_come).log() / 2, (to_come == 0).float()]
        states = reading.states + self.from_reactions(2 * torch.cat([acts, *received, *position], -1))
        pairs = torch.cat([reading.pairs, meant], -1)
        pairs = torch.cat([pairs, pairs.transpose(1, 2)], -1)
        for block in self.both_ways:
            states = block(states, pairs, present[:, None] > 0)
        states = self.norm(states)
        whole = torch.cat([states[:, 0], states.masked_fill(present[..., None] == 0, _NEVER).amax(1)], -1)
        return self.verdicts(states), self.status(whole)


class Committee(nn.Module):
    """The mean probabilities of several networks: of each post's verdicts, act and target, and of the status."""

    def __init__(self, networks: list[ThreadNetwork]) -> None:
        super().__init__()
        self.networks = networks
        self.members = nn.ModuleList(networks)

    def forward(self, vectors: Tensor, features: Tensor, pairs: Tensor) -> tuple[Tensor, ...]:
        outputs = []
        for network in self.networks:
            reading = network.read(vectors, features, pairs)
            verdicts, status = network.judge(reading, torch.ones_like(features[..., 0]))
            outputs.append(
                [verdicts.sigmoid(), *(each.softmax(-1) for each in (reading.acts, reading.targets, status))]
            )
        return tuple(torch.stack(each).mean(0) for each in zip(*outputs, strict=True))


class _Block(nn.Module):
    """A transformer layer in which each pair's features steer the attention, and are passed on with it."""

    def __init__(self, pairs: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, 3 * _WIDTH))
        self.bias = nn.Sequential(nn.Linear(pairs, 16), nn.ReLU(), nn.Linear(16, _HEADS))
        self.merge = nn.Sequential(nn.Linear(_WIDTH + _HEADS * pairs, _WIDTH), nn.Dropout(_DROPOUT))
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(_WIDTH),
            nn.Linear(_WIDTH, 2 * _WIDTH),
            nn.GELU(),
            nn.Linear(2 * _WIDTH, _WIDTH),
            nn.Dropout(_DROPOUT),
        )

    def forward(self, states: Tensor, pairs: Tensor, visible: Tensor) -> Tensor:
        width = _WIDTH // _HEADS
        query, key, value = (
            part.reshape(states.shape[0], -1, _HEADS, width).transpose(1, 2)
            for part in self.project(states).split(_WIDTH, -1)
        )
        scores = query @ key.transpose(2, 3) * width**-0.5 + 3 * self.bias(pairs).permute(0, 3, 1, 2)
        shares = scores.masked_fill(~visible[:, None], _NEVER).softmax(-1)
        attended = [(shares @ value).transpose(1, 2).flatten(2), (shares.transpose(1, 2) @ pairs).flatten(2)]
        states = states + self.merge(torch.cat(attended, -1))
        return torch.add(states, self.feed_forward(states))
