"""What a community's feedback, and the lack of it, says about each reply.

Feedback is lopsided: people mark one of several good replies, reject only what the bot has claimed, and mostly say
nothing. So a reply gets no hard label, but a log likelihood ratio, which is added to a model's log-odds.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ...models.log_odds import logit, sigmoid
from ..policy.declared import SAID_WITHOUT_A_SOLUTION
from ..predictions import Ranking
from .examples import Example

_SURE = 12.0
_PASSED_OVER = math.log(0.5)  # For each other reply that was marked. Measured on forums and on Zulip.
_MOST_RESPONSE = 0.9  # Even where nearly everyone gives feedback, silence is no proof.
_LEAST_SILENT = 20
_LEAST_SILENT_SHARE = 0.1


@dataclass(frozen=True)
class ResponseRates:
    """The shares of solved threads that get `marked` or only `tagged`, and that of wrong claims that get `rejected`."""

    marked: float
    tagged: float
    rejected: float

    @classmethod
    def of(cls, examples: Sequence[Example]) -> Self:
        """What people said, against what the base model expects there was to say."""
        marked = tagged = rejected = 0.0
        solved = wrong = 1.0
        for example in examples:
            solved += 1 - example.ranking.none
            wrong += sum(1 - example.ranking.probability(reply) for reply in example.claimed)
            if label := example.label:
                marked += label.weight * bool(label.declared == "solved" and label.accepted)
                tagged += label.weight * (label.declared == "solved" and not label.accepted)
                rejected += label.weight * len(label.rejects(example.claimed))
        taggable = solved + SAID_WITHOUT_A_SOLUTION * (len(examples) + 1 - solved)
        return cls(marked / solved, tagged / taggable, min(_MOST_RESPONSE, rejected / wrong))

    @property
    def silence(self) -> float:
        """How much likelier it is that nobody calls a thread solved if it is, than if it is not."""
        if_unsolved = 1 - min(1, self.tagged) * SAID_WITHOUT_A_SOLUTION
        return max(1 - _MOST_RESPONSE, (1 - self.marked - self.tagged) / if_unsolved)


def evidence(example: Example, rates: ResponseRates) -> dict[str, float]:
    """How much likelier the thread's feedback is if a reply is acceptable than if it is not, as a logarithm."""
    label, ranking = example.label, example.ranking
    if label and label.declared == "nonquestion":
        return {reply.id: -_SURE for reply in ranking.replies}
    if_solved = 1 / SAID_WITHOUT_A_SOLUTION if label and label.declared else rates.silence
    found = {}
    for reply in ranking.replies:
        if label and reply.id in label.accepted | label.rejected:
            found[reply.id] = _SURE if reply.id in label.accepted else -_SURE
            continue
        if label and label.accepted:
            found[reply.id] = _PASSED_OVER * len(label.accepted)
        else:
            unsolved_without_it = min(1, ranking.none / max(1 - reply.probability, 1e-9))
            found[reply.id] = -math.log(1 - unsolved_without_it * (1 - 1 / if_solved))
        if reply.id in example.claimed:
            found[reply.id] -= math.log(1 - rates.rejected)
    return found


def acceptability(example: Example, rates: ResponseRates, prior: Ranking) -> dict[str, float]:
    """The probability that each reply is acceptable, given a ranking of the whole thread and the feedback."""
    weight, found = example.label.weight if example.label else 1, evidence(example, rates)
    return {
        reply.id: weight * float(sigmoid(logit(reply.probability) + found[reply.id])) + (1 - weight) * reply.probability
        for reply in prior.replies
    }


def is_fair_sample(examples: Sequence[Example]) -> bool:
    """False if solved threads seem to have been picked out, as in an export of accepted answers."""
    others = sum(not (example.label and example.label.declared == "solved") for example in examples)
    return others >= max(_LEAST_SILENT, _LEAST_SILENT_SHARE * len(examples))
