"""Would more labelled threads make the ranker better? The model card has the figures.

python -m bench.learning_curve FILE... --validate COMMUNITY [--validate ...] [--share 0.25 ...]

Trains a ranker on each share of the labelled threads, fits its thresholds on the held-out communities, and scores it
there. The first row is the bundled ranker. It needs the `train` extra, and about 40 minutes of one core.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import click
from sklearn.metrics import average_precision_score

from answerpin.engine.policy.settings import ChannelSettings
from answerpin.engine.policy.simulate import claims
from answerpin.engine.predictions import Ranker
from answerpin.engine.ranking import load_ranker
from answerpin.engine.thread_files import read_threads
from answerpin.engine.training.labels import Labelled, ThreadStatus, label
from answerpin.engine.training.ranker import fit
from answerpin.engine.training.synthetic import invented
from answerpin.engine.training.thresholds import fit_thresholds
from bench.measure import print_table

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
HEADER = ["Labelled threads", "Average precision", "Right pins", "Wrong claims", "Confirmed, pinned", "Solved, named"]


def measures(ranker: Ranker, items: Sequence[Labelled]) -> list[float]:
    """The average precision is that of each finished thread's likeliest reply."""
    best = [(ranker.rank(item.thread).replies[0], item.right) for item in items]
    played = [(item, *claims(item.thread, ranker, ChannelSettings())) for item in items]

    def share(found: Sequence[object]) -> float:
        return sum(map(bool, found)) / len(found)

    return [
        average_precision_score([reply.id in right for reply, right in best], [reply.probability for reply, _ in best]),
        share([pin in item.right for item, pins, _ in played for pin in pins]),
        share([(pins | offers) - item.right for item, pins, offers in played]),
        share([pins & item.right for item, pins, _ in played if item.status is ThreadStatus.CONFIRMED]),
        share([(pins | offers) & item.right for item, pins, offers in played if item.status < ThreadStatus.OPEN]),
    ]


@click.command(help=__doc__)
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--validate", multiple=True, required=True)
@click.option("--share", "shares", multiple=True, default=[0.125, 0.25, 0.5], type=click.FloatRange(0, 1))
def main(files: tuple[Path, ...], validate: tuple[str, ...], shares: tuple[float, ...]) -> None:
    items = [item for item in label(read_threads(files)) if item.is_read]
    held_out = [item for item in items if item.thread.community in validate]
    learned = [item for item in items if item.thread.community not in validate]
    Random(0).shuffle(learned)

    def rows() -> Iterator[list[object]]:
        yield ["Bundled", *measures(load_ranker(), held_out)]
        for count in (round(share * len(learned)) for share in shares):
            ranker = fit([*learned[:count], *invented(0)], 0, ENCODER)
            ranker.thresholds, _ = fit_thresholds(held_out, ranker)
            yield [f"{count:,}", *measures(ranker, held_out)]

    print_table(HEADER, rows())


if __name__ == "__main__":
    main()
