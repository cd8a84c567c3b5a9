"""A ranker's results on labelled threads, beside the simple rules, as tables, plots and JSON."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...models.errors import AnswerpinError
from ..limits import naming
from ..predictions import Ranker
from ..progress import progress
from ..threads import Thread
from .metrics import Estimate, Scored, is_contest, mean, probabilities, rule_hits
from .tables import markdown_table, plot_bars, plot_curves

MODEL = "This model"
_MEASURES = {
    "auc": "AUC",
    "accuracy": "Accuracy",
    "always_reject_accuracy": "Accuracy of rejecting every reply",
    "accepted_precision": "Accepted: precision",
    "accepted_recall": "Accepted: recall",
    "accepted_f": "Accepted: F-measure",
    "rejected_precision": "Rejected: precision",
    "rejected_recall": "Rejected: recall",
    "rejected_f": "Rejected: F-measure",
    "calibration_error": "Calibration error",
}


@dataclass(frozen=True)
class Scorecard:
    """`lead` is the model's top-1 minus each rule's, thread by thread; `communities` holds its top-1 in each."""

    scored: Scored
    measures: dict[str, Estimate]
    rules: dict[str, Estimate]
    lead: dict[str, Estimate]
    communities: dict[str, Estimate]

    @property
    def top1(self) -> dict[str, Estimate]:
        return {MODEL: self.measures["top1"], **self.rules}

    def markdown(self) -> str:
        methods = ((name, top1, self.lead.get(name)) for name, top1 in self.top1.items())
        replies = ((label, self.measures[name]) for name, label in _MEASURES.items())
        parts = [
            f"Solved threads with two or more replies: {len(self.scored.hits):,}, with {len(self.scored.scores):,} "
            "replies. Ranges are 95% intervals.",
            markdown_table(["Method", "Top-1", "The model's lead"], methods),
            markdown_table(["Each reply, accepted above 0.5", MODEL], replies),
        ]
        if len(self.communities) > 1:
            parts.append(markdown_table(["Community", "Top-1"], self.communities.items()))
        return "\n\n".join(parts)

    def as_json(self) -> dict[str, Any]:
        return {
            "threads": len(self.scored.hits),
            "replies": len(self.scored.scores),
            "model": estimates_as_json(self.measures),
            "rules": estimates_as_json(self.rules),
            "lead": estimates_as_json(self.lead),
            "communities": estimates_as_json(self.communities),
        }

    def plot(self, folder: Path) -> None:
        plot_estimates(folder / "top1.png", "Which reply solved the thread?", self.top1, "Top-1 accuracy")
        roc, reliability = {MODEL: self.scored.roc()}, {MODEL: self.scored.reliability()}
        plot_curves(folder / "roc.png", "ROC", roc, "False positive rate", "True positive rate", diagonal=True)
        plot_curves(folder / "calibration.png", "Calibration", reliability, "Probability", "Accepted", diagonal=True)


def evaluate_ranker(ranker_for: Callable[[str], Ranker], threads: Iterable[Thread]) -> Scorecard:
    """Rank each thread that can test a ranker, with the one that serves its community."""
    contests, scores = [], []
    for thread in progress(filter(is_contest, threads), "threads"):
        with naming(thread.id):
            scores.append(probabilities(thread, ranker_for(thread.community).rank(thread)))
        contests.append(thread)
    if not contests:
        raise AnswerpinError("nothing to measure: no thread has two or more replies and one of their ids in `accepted`")
    scored, rules = Scored(contests, scores), rule_hits(contests)
    communities = np.array([thread.community for thread in contests], object)
    return Scorecard(
        scored,
        scored.measures(),
        {name: mean(hits) for name, hits in rules.items()},
        {name: mean(scored.hits - hits) for name, hits in rules.items()},
        {name: mean(scored.hits[communities == name]) for name in sorted(set(communities))},
    )


def estimates_as_json(estimates: Mapping[str, Estimate]) -> dict[str, dict[str, float] | None]:
    """JSON has no NaN, so an undefined figure is null."""
    return {name: None if np.isnan(estimate).any() else estimate._asdict() for name, estimate in estimates.items()}


def plot_estimates(path: Path, title: str, estimates: Mapping[str, Estimate], axis: str) -> None:
    table = np.array(list(estimates.values()))
    plot_bars(path, title, list(estimates), {axis: table[:, 0]}, axis, {axis: table[:, 1:]})
