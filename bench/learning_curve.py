"""Does retraining help a forum that the base model has never seen? docs/learning.md has the method and the figures.

    python bench/learning_curve.py CORPUS [--models DIR]

CORPUS holds train/ and dev/ thread files. DIR holds a ranker in `without-FORUM/` for each forum; any that is missing is
trained and saved there.
"""

import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click
import numpy as np

from answerpin.bot.config import Config, Models
from answerpin.bot.learner import retrain
from answerpin.bot.replay import Did, Replay
from answerpin.bot.retraining import Job
from answerpin.bot.shelf import Shelf
from answerpin.bot.store.database import Store
from answerpin.bot.store.ingest import ingest
from answerpin.engine.evaluation import Floats, is_contest, mean, probabilities, top1_hits
from answerpin.engine.playback import history
from answerpin.engine.thread_files import read_threads
from answerpin.engine.threads import Thread

FORUMS = ("moose", "urho3d", "stackstorm", "docusign", "sap")
SIZES = (50, 200, 500)


def base_without(forum: str, corpus: Path, models: Path) -> Path:
    folder = models / f"without-{forum}"
    if not folder.exists():
        from answerpin.engine.training.ranker import fit

        others = [file for file in sorted(corpus.glob("train/*.jsonl.gz")) if file.name != f"{forum}.jsonl.gz"]
        fit(read_threads(others)).save(folder)
    return folder


def newest(threads: Sequence[Thread], labels: int) -> Sequence[Thread]:
    """The newest threads, marked or not, that hold this many marked ones."""
    return threads[[place for place, thread in enumerate(threads) if thread.accepted][-labels] :]


@contextmanager
def retrained(threads: Sequence[Thread], config: Config) -> Iterator[Shelf]:
    with tempfile.TemporaryDirectory() as folder, Store.open(Path(folder, "bench.db"), create=True) as store:
        ingest(
            store, (event for thread in threads for event in history(thread)), config.behaviour, time.time(), "history"
        )
        retrain(Job.of(config, Path(folder, "bench.db"), threads[0].community))
        yield Shelf(config.models.ranker, store)


def hits(shelf: Shelf, threads: Sequence[Thread]) -> Floats:
    return top1_hits(threads, [probabilities(t, shelf.ranker(t.community).rank(t)) for t in threads])


def pins(shelf: Shelf, threads: Sequence[Thread]) -> str:
    """Every pin counts, also one that the bot later moved."""
    replay = Replay(Config(), shelf)
    made = {
        (thread.id, did.action.reply, did.action.reply in thread.accepted)
        for thread in threads
        for did in replay.play(thread)
        if isinstance(did, Did) and did.action.action == "pin"
    }
    return f"{sum(right for *_, right in made)} of {len(made)}"


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--models", type=click.Path(file_okay=False, path_type=Path), default="build/left-out")
def main(corpus: Path, models: Path) -> None:
    gains: dict[int, list[Floats]] = {size: [] for size in SIZES}
    print("| Forum | Test threads | Labels | Adopted | Top-1 | Right pins |\n|---|---|---|---|---|---|")
    for forum in FORUMS:
        config = Config(models=Models(ranker=base_without(forum, corpus, models)))
        local = sorted(read_threads([corpus / "train" / f"{forum}.jsonl.gz"]), key=lambda t: t.question.time or 0)
        tests = list(filter(is_contest, read_threads([corpus / "dev" / f"{forum}.jsonl.gz"])))
        base = Shelf(config.models.ranker, None)
        before, pinned = hits(base, tests), pins(base, tests)
        print(f"| {forum} | {len(tests)} | 0 | | {before.mean():.3f} | {pinned} |")
        for size in (size for size in SIZES if size <= sum(bool(thread.accepted) for thread in local)):
            with retrained(newest(local, size), config) as shelf:
                adopted = shelf.ranker(local[0].community) is not shelf.base
                after, its_pins = (hits(shelf, tests), pins(shelf, tests)) if adopted else (before, pinned)
                gains[size].append(after - before)
                print(f"| | | {size} | {'yes' if adopted else 'no'} | {after.mean():.3f} | {its_pins} |", flush=True)
    for size, each in gains.items():
        print(f"Gain in top-1 at {size} labels, over {len(each)} forums' threads: {mean(np.concatenate(each))}")


if __name__ == "__main__":
    main()
