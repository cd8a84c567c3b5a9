"""Train the ranker. docs/ranking.md describes the steps."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import torch

from ...models.errors import AnswerpinError
from ...models.files import BUNDLED, ModelFile
from ...models.training.export import to_graph
from ..progress import progress
from ..ranking.ranker import FILE_NAME, FORMAT, ThreadRanker
from ..thread_files import read_threads
from .encoder import fine_tune
from .examples import Example
from .labels import LONGEST, Labelled, label
from .networks import fit_networks
from .synthetic import invented, other_endings
from .thresholds import CAUTIOUS, describe_thresholds, fit_thresholds

_FEWEST_THREADS = 10
_FEWEST_FOR_THRESHOLDS = 100


def train(
    files: Sequence[Path], out: Path, seed: int, encoder: str | None = None, validate: Collection[str] = ()
) -> str:
    """Fit a ranker and its thresholds on thread files, write it to `out`, and return a summary.

    The communities in `validate`, or else every fifth thread, are held out to fit the thresholds.
    """
    items = label(read_threads(files))
    if unknown := set(validate) - {item.thread.community for item in items}:
        raise AnswerpinError(f"these files have no labelled thread of {', '.join(sorted(unknown))}")
    learned: list[Labelled] = []
    held_out: list[Labelled] = []
    for number, item in enumerate(items):
        is_fifth = len(items) >= _FEWEST_FOR_THRESHOLDS and number % 5 == 0
        (held_out if (item.thread.community in validate if validate else is_fifth) else learned).append(item)
    if len(learned) < _FEWEST_THREADS:
        raise AnswerpinError(
            f"training needs at least {_FEWEST_THREADS} threads with an `accepted` reply and 2 to {LONGEST} "
            f"replies; these files have {len(learned)}"
        )
    ranker = fit([*learned, *invented(seed)], seed, encoder)
    ranker.thresholds, made = fit_thresholds(held_out, ranker)
    ranker.save(out)
    summary = describe_thresholds(ranker.thresholds, made)
    return f"Wrote {out / FILE_NAME}, fitted on {len(learned):,} labelled threads.\n{summary}"


def fit(items: Sequence[Labelled], seed: int, encoder: str | None = None) -> ThreadRanker:
    """A ranker with cautious thresholds. Without an `encoder` to fine-tune, the bundled one reads the messages."""
    random = Random(seed)
    examples = [Example.of(item, random) for item in progress(items, "threads")]
    # Only their ends differ from the originals, so they teach nothing about earlier checkpoints.
    rare = [replace(Example.of(item, random), lengths=[]) for item in other_endings(items, seed)]
    if encoder:
        reader, committee = fine_tune(examples, rare, encoder, seed)
    else:
        reader = ThreadRanker.from_file(ModelFile.load(BUNDLED / FILE_NAME, "ranker", FORMAT)).encoder
        keys = {key for example in (*examples, *rare) for key in example.texts}
        vectors = {key: reader.vector(*key) for key in progress(keys, "messages")}
        committee = fit_networks(
            examples,
            rare,
            lambda batch: torch.tensor(np.array([vectors[key] for e in batch for key in e.texts])),
            None,
            seed,
        )
    first = examples[0]
    inputs = np.array([reader.vector(*key) for key in first.texts]), first.features, first.pairs
    example = [(torch.tensor(array)[None], range(1, array.ndim)) for array in inputs]
    return ThreadRanker(reader, to_graph(committee, example, eight_bits=False), CAUTIOUS)
