"""Run Iftikhar's experiments by cross-validation, and write their tables and figures."""

import hashlib
import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ....models.errors import AnswerpinError
from ....models.files import ModelFile
from ...evaluation.metrics import Floats, is_contest
from ...progress import progress
from ...thread_files import encode_thread, read_threads
from ...threads import Thread
from .experiments import EXPERIMENTS
from .folds import Sample, distinct
from .methods import Method, run_name
from .report import write_report

# Longer threads are mostly famous questions that gathered answers for years, and would outweigh the rest.
MOST_REPLIES = 8
_LEAST_THREADS = 20
_KIND, _VERSION = "study", 1


def run(files: Sequence[Path], out: Path, size: int, seed: int, only: Sequence[str], folds: int) -> Path:
    """Run every experiment on up to `size` threads, and return where the report is.

    With `only`, run just those experiments, and keep what `out` holds of the others for the same threads and folds.
    """
    if unknown := [name for name in only if name not in EXPERIMENTS]:
        raise AnswerpinError(f"there is no experiment {unknown[0]!r}: choose from {', '.join(EXPERIMENTS)}")
    usable = distinct(t for t in read_threads(files) if is_contest(t) and len(t.replies) <= MOST_REPLIES)
    if min(size, len(usable)) < _LEAST_THREADS:
        raise AnswerpinError(
            f"the study needs {_LEAST_THREADS} threads with an accepted answer and 2 to {MOST_REPLIES} replies; "
            f"the files hold {len(usable):,} and --size is {size:,}"
        )
    threads = random.Random(seed).sample(usable, min(size, len(usable)))
    fingerprint = hashlib.sha256("\n".join(map(encode_thread, threads)).encode()).hexdigest()
    path, meta = out / "scores.npz", {"threads": fingerprint, "seed": seed, "folds": folds}
    earlier = ModelFile.load(path, _KIND, _VERSION) if only and path.exists() else None
    if earlier and earlier.meta != meta:
        raise AnswerpinError(
            f"{out} holds a study of other threads or folds: repeat its files and options, or change --out"
        )
    out.mkdir(parents=True, exist_ok=True)
    methods = dict.fromkeys(row.method for name in only or EXPERIMENTS for row in EXPERIMENTS[name].rows)
    scores = dict(earlier.arrays if earlier else {}) | cross_validate(list(methods), threads, folds, seed)
    ModelFile(_KIND, _VERSION, meta, scores).save(path)
    return write_report(out, threads, scores, folds)


def cross_validate(methods: Sequence[Method], threads: Sequence[Thread], folds: int, seed: int) -> dict[str, Floats]:
    """Each run's out-of-fold probability for every reply. A method that can read votes also runs with them."""
    sample = Sample(threads)
    starts = np.cumsum([0, *(len(thread.replies) for thread in threads)])
    runs = [(method, votes) for method in methods for votes in (False, True) if method.can_read_votes or not votes]
    scores = {run_name(*run): np.zeros(starts[-1]) for run in runs}
    jobs = ((fold, run) for fold in sample.folds(folds, seed) for run in runs)
    for fold, (method, votes) in progress(jobs, "fits", folds * len(runs)):
        replies = np.concatenate([np.arange(starts[index], starts[index + 1]) for index in fold.test])
        scores[run_name(method, votes)][replies] = method.score(fold, votes)
    return scores
