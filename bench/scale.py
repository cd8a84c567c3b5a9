"""Time each feature on an input and on one ten times as large.

python -m bench.scale [commands] [thread] [store] [dump] [platforms]
"""

import asyncio
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from xml.etree import ElementTree

import click

from answerpin.adapters.exports.dump_files import POSTS, read_tables
from answerpin.bot.store.database import Store
from answerpin.engine.playback import messages
from bench.invented import Inventor
from bench.measure import answerpin, print_table, scratch
from bench.speed import decide, dispatcher_on
from tests.platforms import stories
from tests.platforms.harness import ANSWER, CLEAR, WORKED
from tests.platforms.process import serving

Figures = Iterator[tuple[str, float]]


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def commands(_: Path, words: int) -> Figures:
    yield "`--help` (s)", answerpin("--help").seconds
    yield "`check` (s)", answerpin("check", stdin=Inventor().text(words)).seconds


def thread(folder: Path, replies: int) -> Figures:
    file = Inventor().write_threads(folder / "thread.jsonl", 1, replies)
    yield "`rank` (s)", answerpin("rank", file).seconds
    yield "`replay` (s)", answerpin("replay", file).seconds
    with Store.open(folder / "a.db", create=True) as store:
        dispatcher, moments = dispatcher_on(store), list(messages(Inventor().thread(0, replies)))
        decide(dispatcher, [event for _, events in moments[:-10] for event in events], moments[-11][0])
        yield "One new message (ms)", statistics.median(decide(dispatcher, events, at) for at, events in moments[-10:])


def store(folder: Path, threads: int) -> Figures:
    database, inventor = folder / "a.db", Inventor()
    imported = answerpin("--db", database, "import", inventor.write_threads(folder / "threads.jsonl", threads))
    yield "`import` (s)", imported.seconds
    yield "`import` (MB)", imported.peak_mb
    with Store.open(database) as opened:
        dispatcher, new = dispatcher_on(opened), [inventor.thread(threads + n) for n in range(40)]
        costs = [decide(dispatcher, events, at) for one in new for at, events in messages(one)]
        yield "One new message (ms)", statistics.median(costs)
    for command, *rest in (
        ["status"],
        ["queue"],
        ["review"],
        ["report", "--output", folder / "a.html"],
        ["export"],
        ["retrain"],
    ):
        yield f"`{command}` (s)", answerpin("--db", database, command, *rest).seconds


def dump(folder: Path, megabytes: int) -> Figures:
    posts = Inventor().write_dump(folder / "dump", megabytes)

    def bare() -> None:
        rows = ElementTree.iterparse(posts, ("start",))
        _, root = next(rows)
        for _ in rows:
            root.clear()

    yield "A bare `iterparse` loop (s)", seconds(bare)
    yield "Our parser (s)", seconds(lambda: read_tables(posts, {POSTS: lambda row: None}, print))
    yield "`import --tag`, keeping 1% (s)", answerpin("--db", folder / "b.db", "import", posts, "--tag", "tag0").seconds
    imported = answerpin("--db", folder / "a.db", "import", posts)
    yield "`import` (s)", imported.seconds
    yield "`import` (MB)", imported.peak_mb


def platforms(folder: Path, threads: int) -> Figures:
    async def measure() -> list[tuple[str, float]]:
        figures = []
        async with serving(folder, start=False) as (bot, worlds):
            for name, world in worlds.items():
                for number in range(threads):
                    await stories.confirmed(world, number)
                arguments = ["--config", bot.config_path, "backfill", "--community", name]
                run = await asyncio.to_thread(answerpin, *arguments, environment=bot.environment)
                figures.append((f"`backfill`, {name} (s)", run.seconds))
            await bot.start()
            for name, world in worlds.items():
                waits = []
                for number in range(threads, threads + 9):
                    question = await world.ask("ann", stories.title(number), CLEAR)
                    await world.reply(question, "cy", ANSWER)
                    await bot.rest(seconds=300)
                    started = time.perf_counter()
                    await world.reply(question, "ann", WORKED)
                    while not world.pins(question):  # noqa: ASYNC110
                        await asyncio.sleep(0.001)
                    waits.append(1000 * (time.perf_counter() - started))
                figures.append((f'From "that worked" to the pin, {name} (ms)', statistics.median(waits)))
        return figures

    yield from asyncio.run(measure())


PARTS = {
    "commands": (commands, 500, "words in a draft"),
    "thread": (thread, 200, "replies"),
    "store": (store, 10_000, "stored threads"),
    "dump": (dump, 100, "MB of dump"),
    "platforms": (platforms, 50, "threads a channel"),
}


def rows(names: tuple[str, ...]) -> Iterator[tuple[object, ...]]:
    for name in names or PARTS:
        measure, size, unit = PARTS[name]
        results = []
        for its_size in (size, 10 * size):
            with scratch() as folder:
                results.append(dict(measure(Path(folder), its_size)))
        small, large = results
        for what in small:
            yield (
                f"{size:,} and {10 * size:,} {unit}",
                what,
                small[what],
                large[what],
                f"{large[what] / small[what]:.1f}x",
            )


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(PARTS)))
def main(names: tuple[str, ...]) -> None:
    print_table(["Input", "Measure", "Small", "Large", "Growth"], rows(names))


if __name__ == "__main__":
    main()
