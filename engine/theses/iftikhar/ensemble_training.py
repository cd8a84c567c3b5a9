"""Train Iftikhar's ensemble for the bot: fit the network, then calibrate it on threads that it has not seen."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from ....models.errors import AnswerpinError
from ...evaluation.metrics import Floats, is_contest, labels, mean, top1_hits
from ...progress import progress
from ...thread_files import read_threads
from ...threads import Thread
from ...training.labels import Labelled
from ...training.thresholds import NEVER, describe_thresholds, fit_thresholds
from .ensemble import FILE, Calibration, EnsembleRanker
from .folds import Fold, Sample, distinct
from .methods import Neural

_LEAST_THREADS = 20
_MOMENTS = 12


class Moment(NamedTuple):
    """The network's scores and the marks, after one of a thread's replies."""

    logits: Floats
    accepted: NDArray[np.bool_]


def train(files: Sequence[Path], out: Path, seed: int) -> str:
    """Write the model into `out`, and say how it did on the fifth of the threads that it was not fitted on."""
    threads = distinct(thread for thread in read_threads(files) if thread.replies)
    solved = [thread for thread in threads if is_contest(thread)]
    if len(solved) < _LEAST_THREADS:
        raise AnswerpinError(
            f"training the ensemble needs {_LEAST_THREADS} threads with an accepted answer and two or more replies; "
            f"the files hold {len(solved)}"
        )
    out.mkdir(parents=True, exist_ok=True)
    fold = next(Sample(solved).folds(5, seed))
    ranker, held = _fit(fold), fold.sample.pick(fold.test)
    # A thread without a mark counts as unsolved. Some were solved, so the model errs towards silence.
    others = [thread for thread in threads if not is_contest(thread)][::5]
    ranker = replace(ranker, calibration=calibrate(_moments(ranker, held + others)))
    thresholds, made = fit_thresholds([Labelled.marked(thread) for thread in held + others], ranker)
    replace(ranker, thresholds=thresholds).save(out)
    top1 = mean(top1_hits(held, [ranker.logits(thread) for thread in held]))
    return (
        f"Wrote {out / FILE}, fitted on {len(fold.train):,} solved threads.\n"
        f"Top-1 on {len(held):,} held-out threads: {top1}.\n{describe_thresholds(thresholds, made)}"
    )


def _fit(fold: Fold) -> EnsembleRanker:
    weights = Neural().fit(fold, votes=False).export()
    return EnsembleRanker(fold.encoder(), weights, Calibration(), NEVER)


def _moments(ranker: EnsembleRanker, threads: Sequence[Thread]) -> list[Moment]:
    """Each thread after each of its first replies, and at its end."""
    moments = []
    for thread in progress(threads, "threads"):
        for count in sorted({*range(1, min(_MOMENTS, len(thread.replies))), len(thread.replies)}):
            prefix = thread.prefix(count)
            moments.append(Moment(ranker.logits(prefix), labels(prefix)))
    return moments


def calibrate(moments: Sequence[Moment]) -> Calibration:
    """The calibration under which what happened is likeliest. Its slope stays positive, to keep the network's order."""
    outcomes = [np.append(moment.accepted, not moment.accepted.any()) for moment in moments]

    def loss(parameters: Floats) -> float:
        shares = (Calibration(*parameters).log_shares(moment.logits) for moment in moments)
        likelihood = sum(np.logaddexp.reduce(share[outcome]) for share, outcome in zip(shares, outcomes, strict=True))
        return float(0.1 * parameters @ parameters - likelihood) / len(moments)

    return Calibration(*minimize(loss, Calibration(), bounds=[(0.01, 5), (-5, 5), (-10, 10)]).x.tolist())
