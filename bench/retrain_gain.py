"""Does retraining help a community that the base model has never seen? docs/learning.md has the method and the figures.

    python bench/retrain_gain.py CORPUS [--semeval FILE]

CORPUS holds train/ and dev/ thread files. FILE holds threads in which every good reply is accepted.
"""

import random
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from unittest import mock

import click
import msgspec
import numpy as np

from answerpin.bot.config import Config
from answerpin.bot.learning import registry, retrain
from answerpin.bot.learning.job import Job
from answerpin.bot.store.database import Store
from answerpin.bot.store.ingest import ingest
from answerpin.bot.store.threads import thread_id_of
from answerpin.engine.evaluation.claims import Tally
from answerpin.engine.evaluation.metrics import mean
from answerpin.engine.events import Actor, Event, Feedback, Verb
from answerpin.engine.playback import arrival_times, history, messages, ref_of
from answerpin.engine.policy.settings import ChannelSettings
from answerpin.engine.policy.simulate import claims, simulate
from answerpin.engine.predictions import Ranker, Ranking
from answerpin.engine.ranking import load_ranker
from answerpin.engine.thread_files import read_threads
from answerpin.engine.threads import Thread
from answerpin.engine.training.labels import Labelled, ThreadStatus, label

COMMUNITIES = ("zulip-julia", "zulip-roc", "docusign")
EARLIER = 300
SEMEVAL_EARLIER = 800
CHANNEL = ChannelSettings(tips=False)


class RememberingRanker:
    """The bundled ranker, asked about each moment of a thread once for the whole benchmark."""

    def __init__(self) -> None:
        self.ranker = load_ranker()
        self.thresholds = self.ranker.thresholds
        self.rankings: dict[tuple[str, int], Ranking] = {}

    def rank(self, thread: Thread) -> Ranking:
        if (key := (thread.id, len(thread.replies))) not in self.rankings:
            self.rankings[key] = self.ranker.rank(thread)
        return self.rankings[key]


def feedback(item: Labelled, base: Ranker) -> Iterator[Event]:
    """The asker rejects each wrong claim, and then says what they can. A real tick on Zulip names no reply."""
    thread = item.thread
    wrong = frozenset[str]().union(*claims(thread, base, CHANNEL)) - item.right
    said: list[tuple[Verb, str | None]] = [("reject", reply) for reply in sorted(wrong)]
    if item.status == ThreadStatus.NONQUESTION:
        said.append(("nonquestion", None))
    elif thread.solved and not thread.accepted:
        said.append(("solved", None))
    elif item.acceptable:
        said.append(("mark", thread.posts[item.acceptable[0]].id))
    asker = Actor(thread.question.author) if thread.question.author else None
    for seconds, (verb, reply) in enumerate(said, 1):
        yield Feedback(ref_of(thread), verb, reply, asker, arrival_times(thread)[-1] + seconds)


def retrained(base: Ranker, events: Sequence[Event], served: Sequence[Thread] = ()) -> Ranker:
    """The model that serves after a real retraining on these events. The base model was live in `served`."""
    config, community = Config(), events[0].ref.community
    with (
        tempfile.TemporaryDirectory() as folder,
        Store.open(Path(folder, "bench.db"), create=True) as store,
        mock.patch.object(retrain, "load_ranker", return_value=base),
        mock.patch.object(registry, "load_ranker", return_value=base),
    ):
        ingest(store, events, config.channel_settings, time.time(), "history")
        with store.transaction():
            for thread in served:
                for step in simulate(thread, base, CHANNEL):
                    store.run(
                        "INSERT INTO actions (thread, at, action, slot, reply, detail) VALUES (?, ?, ?, '', ?, '[]')",
                        thread_id_of(store, ref_of(thread)), step.at, step.action.action, step.action.reply,
                    )  # fmt: skip
        click.echo(retrain.retrain(Job.of(config, Path(folder, "bench.db"), community)), err=True)
        return registry.ModelRegistry(None, store).ranker(community)


def counts(ranker: Ranker, items: Sequence[Labelled]) -> list[tuple[int, int, int, int]]:
    """Each thread's right pins, wrong pins, right suggestions and wrong claims."""
    rows = []
    for item in items:
        made = Tally.of([(claims(item.thread, ranker, CHANNEL), item.right)])
        wrong_pins, wrong_suggestions = made.pins - made.right_pins, made.suggestions - made.right_suggestions
        rows.append((made.right_pins, wrong_pins, made.right_suggestions, wrong_pins + wrong_suggestions))
    return rows


def compare(base: Ranker, earlier: Sequence[Labelled], later: Sequence[Labelled], share: float) -> str:
    """A row of the table, with feedback in that `share` of the earlier threads. Margins are 95% ones."""
    draw = random.Random(0)
    events = [event for item in earlier for _, posted in messages(item.thread) for event in posted]
    events += (event for item in earlier if draw.random() < share for event in feedback(item, base))
    model = retrained(base, events, [item.thread for item in earlier])
    before, after = np.array(counts(base, later)), np.array(counts(model, later))
    margins = 1.96 * (after - before).std(0) * len(later) ** 0.5
    cells = (f"{b} → {a} (±{m:.0f})" for b, a, m in zip(before.sum(0), after.sum(0), margins, strict=True))
    return f"| {later[0].thread.community} | {len(later)} | {share:.0%} | {' | '.join(cells)} |"


def semeval(base: Ranker, file: Path) -> None:
    threads = sorted(read_threads([file]), key=lambda thread: thread.question.time or 0)
    earlier, later = threads[:SEMEVAL_EARLIER], [t for t in threads[SEMEVAL_EARLIER:] if t.accepted]
    draw = random.Random(0)
    shuffled = [
        msgspec.structs.replace(t, accepted=tuple(reply.id for reply in draw.sample(t.replies, len(t.accepted))))
        for t in earlier
    ]
    models = {"base": base}
    for name, some in (("retrained", earlier), ("shuffled labels", shuffled)):
        models[name] = retrained(base, [event for thread in some for event in history(thread)])
    for name, model in models.items():
        top1 = mean(np.array([model.rank(thread).replies[0].id in thread.accepted for thread in later], float))
        tally = Tally.of((claims(thread, model, CHANNEL), thread.accepted) for thread in threads[SEMEVAL_EARLIER:])
        print(f"{name}: top-1 {top1} in {len(later)} threads; {tally}")


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--semeval", "semeval_file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(corpus: Path, semeval_file: Path | None) -> None:
    base = RememberingRanker()
    print("| Community | Later threads | Feedback in | Right pins | Wrong pins | Right suggestions | Wrong claims |")
    for community in COMMUNITIES:
        files = [file for part in ("train", "dev") for file in corpus.glob(f"{part}/{community}.jsonl.gz")]
        items = sorted(label(read_threads(files)), key=lambda item: item.thread.question.time or 0)
        for share in (1, 0.5):
            print(compare(base, items[:EARLIER], items[EARLIER:], share), flush=True)
    if semeval_file:
        semeval(base, semeval_file)


if __name__ == "__main__":
    main()
