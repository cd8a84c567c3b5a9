"""answerpin beside the same job built the plain way, on the same threads, in one run.

python -m bench.speed THREADS --plain-stack SCRIPT --spacy-model NAME_OR_FOLDER
"""

import asyncio
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import click

from answerpin.bot.config import Config
from answerpin.bot.dispatcher import Dispatcher
from answerpin.bot.learning.registry import ModelRegistry
from answerpin.bot.store import schedule
from answerpin.bot.store.database import Store
from answerpin.engine.events import Event
from answerpin.engine.playback import messages
from answerpin.engine.ranking import load_ranker
from answerpin.engine.thread_files import encode_thread, read_threads
from answerpin.engine.threads import Thread
from bench.measure import answerpin, memory_mb, p50_p95, print_table, scratch


def threads_a_second(threads: Sequence[Thread]) -> float:
    """As the baseline counts it, without start-up; but with no warm-up, and no message seen before."""
    ranker, started = load_ranker(), time.perf_counter()
    for thread in threads:
        ranker.rank(thread)
    return len(threads) / (time.perf_counter() - started)


def decide(dispatcher: Dispatcher, events: Sequence[Event], at: float) -> float:
    """Milliseconds to store events on disk, read the thread back, judge it as settled and store the decision."""
    started = time.perf_counter()
    dispatcher.receive(events, at)
    for number in schedule.due(dispatcher.store, at, 1, [events[0].ref.community]):
        evaluation = dispatcher.load(number, at + dispatcher.config.defaults.settle_seconds)
        dispatcher.commit(evaluation, *evaluation.evaluate())
    return 1000 * (time.perf_counter() - started)


def dispatcher_on(store: Store) -> Dispatcher:
    config = Config()
    return Dispatcher(store, config, ModelRegistry(None, store), config.channel_settings)


def last_message_times(threads: Sequence[Thread], database: Path) -> list[float]:
    with Store.open(database, create=True) as store:
        dispatcher = dispatcher_on(store)
        return [[decide(dispatcher, events, at) for at, events in messages(thread)][-1] for thread in threads]


async def serving_mb(folder: Path, threads: int) -> float:
    """The peak memory of `answerpin run`, once it has pinned threads on all three platforms."""
    from tests.platforms.process import serving
    from tests.platforms.stories import confirmed
    from tests.platforms.world import until

    async with serving(folder) as (bot, worlds):
        for world in worlds.values():
            for number in range(threads // len(worlds)):
                thread, _ = await confirmed(world, number)
            await until(lambda world=world, thread=thread: world.pins(thread), seconds=300)
        return memory_mb(bot.process.pid, "VmHWM")


@click.command(help=__doc__)
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option("--plain-stack", required=True, type=click.Path(exists=True))
@click.option("--spacy-model", default="en_core_web_sm")
@click.option("--limit", default=200)
def main(file: Path, plain_stack: str, spacy_model: str, limit: int) -> None:
    command = [sys.executable, plain_stack, str(file), "--limit", str(limit), "--spacy-model", spacy_model]
    plain = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()[-1])
    threads = list(islice((thread for thread in read_threads([file]) if thread.replies), limit))
    throughput = threads_a_second(threads)
    with scratch() as name:
        folder = Path(name)
        (folder / "one.jsonl").write_text(encode_thread(threads[0]))
        (folder / "all.jsonl").write_text("\n".join(map(encode_thread, threads)))
        first = statistics.median(answerpin("rank", folder / "one.jsonl", "--json").seconds for _ in range(3))
        ranking = answerpin("rank", folder / "all.jsonl", "--json")
        p50, p95 = p50_p95(last_message_times(threads, folder / "bench.db"))
        serving = asyncio.run(serving_mb(folder, 60))
    costs = [
        ("Deciding after one new message, p50 (ms)", plain["rescore_thread_ms_p50"], p50),
        ("Deciding after one new message, p95 (ms)", plain["rescore_thread_ms_p95"], p95),
        ("Time to the first answer (s)", plain["seconds_to_first_answer"], first),
        ("Peak memory of `rank` (MB)", float(plain["peak_mb"]), ranking.peak_mb),
        ("Peak memory of `run` with three adapters (MB)", float(plain["peak_mb"]), serving),
    ]
    rate = plain["threads_per_second"]
    rows = [("Threads a second, nothing cached", rate, throughput, f"{throughput / rate:.1f}x")]
    rows += [(name, theirs, ours, f"{theirs / ours:.1f}x") for name, theirs, ours in costs]
    print_table(["Measure", "Baseline", "answerpin", "Better by"], rows)


if __name__ == "__main__":
    main()
