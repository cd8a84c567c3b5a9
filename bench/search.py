"""Measure search and "already answered" links on real communities, and time them on invented ones.

python -m bench.search quality CORPUS_FOLDER [--tuning]
python -m bench.search speed

`search_data/rewordings.tsv` has a thread's id and a model-written search for it. `search_data/links.tsv` has a new
thread's id, the id of the one linked from it, and whether they ask the same thing (model-labelled).
"""

import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage

import click
from msgspec.structs import replace

from answerpin.bot.chat.search import RESULTS, read_query, results_card
from answerpin.bot.config import Config
from answerpin.bot.store import similar, solved
from answerpin.bot.store.database import Store
from answerpin.bot.store.ingest import ingest
from answerpin.engine.playback import history
from answerpin.engine.similarity import read_question
from answerpin.engine.thread_files import read_threads
from answerpin.engine.threads import Thread
from answerpin.models.sentence_encoder import Encode, source_of
from bench.invented import Inventor
from bench.measure import answerpin, print_table, scratch

DATA = Path(__file__).with_name("search_data")
REPORTED = ("moose", "titanium", "monday", "slack-julia")
TUNING = ("urho3d", "docusign", "zulip-lean")
WELL_MARKED = ("moose", "titanium")  # Elsewhere few threads have a mark, so a first reply stands in for the solution.
SCOPE = ("bench", ["help"])


def table(name: str) -> list[list[str]]:
    return [line.split("\t") for line in (DATA / name).read_text(encoding="utf-8").splitlines()]


def community(corpus: Path, name: str) -> Iterator[Thread]:
    """Its threads in one channel, oldest first."""
    for thread in sorted(read_threads([corpus / f"{name}.jsonl.gz"]), key=lambda its: its.question.time or 0):
        replies = [] if name in WELL_MARKED else [its.id for its in thread.replies if not thread.by_asker(its)]
        accepted = thread.accepted or tuple(replies[:1])
        url = f"https://example.org/{thread.id}"
        yield replace(thread, community="bench", channel="help", accepted=accepted, url=url)


def add(store: Store, thread: Thread) -> None:
    ingest(store, history(thread), Config().channel_settings, 0, "history")


def measure(corpus: Path, name: str, encode: Encode) -> Counter[str]:
    """Ask each question among the threads that came before it; then search among them all."""
    counts, labels = Counter[str](), {(new, old): label for new, old, label in table("links.tsv")}
    ways = {"meaning": lambda: encode, "words": lambda: None}
    with Store(None) as store:
        for thread in community(corpus, name):
            counts["asked"] += 1
            for way, encoder in ways.items():
                question = read_question(thread.title, thread.question.body, thread.markup, encoder)
                found = solved.load_all(store, similar.find(store, *SCOPE, question))
                counts[f"linked by {way}"] += bool(found)
                for linked in found:
                    counts[f"links by {way}"] += 1
                    counts[f"right by {way}"] += labels.get((thread.id, linked.key)) == "same"
                    if (thread.id, linked.key) not in labels:
                        click.echo(f"not labelled, so counted as wrong:\t{thread.id}\t{linked.key}", err=True)
            if thread.accepted:
                counts["solved"] += 1
                add(store, thread)
                list(solved.encode_missing(store, encode))
        for original, query in table("rewordings.tsv"):
            if original.startswith(f"{name}/"):
                counts["searches"] += 1
                for way, encoder in ways.items():
                    found = [its.key for its in similar.search(store, *SCOPE, read_query(query, encoder), RESULTS)]
                    counts[f"three by {way}"] += original in found[:3]
                    counts[f"shown by {way}"] += original in found
                strict = solved.load_all(
                    store, similar.find(store, *SCOPE, read_query(query, lambda: None), asked=True)
                )
                counts["strict"] += original in [its.key for its in strict]
    return counts


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("corpus", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--tuning", is_flag=True, help="Use the communities on which the weights were chosen.")
def quality(corpus: Path, tuning: bool) -> None:
    encode = lru_cache(source_of(None).load(download=True))
    results = {name: measure(corpus, name, encode) for name in (TUNING if tuning else REPORTED)}
    results["All"] = sum(results.values(), Counter())
    columns = {
        "Solved threads": "solved",
        "Searches": "searches",
        "In the first three": "three by meaning",
        "In the first five": "shown by meaning",
        "First three, by words": "three by words",
        "Found by the word rule for links": "strict",
    }
    print_table(
        ["Community", *columns], ([name, *map(its.__getitem__, columns.values())] for name, its in results.items())
    )
    keys = ["asked", *(f"{what} by {way}" for way in ("meaning", "words") for what in ("linked", "links", "right"))]
    print_table(["Community", *keys], ([name, *map(its.__getitem__, keys)] for name, its in results.items()))


def cpu_ms(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return 1000 * (time.process_time() - started)


def timings(folder: Path, threads: int, encode: Encode) -> Iterator[tuple[str, float]]:
    """Only 200 threads are really encoded. The rest reuse their vectors, which a search compares at the same cost."""
    inventor = Inventor()
    with Store.open(folder / "a.db", create=True) as store:
        with store.transaction():
            for number in range(threads):
                add(store, inventor.thread(2 * number + 1, replies=2))
                if number == 199:
                    yield "Encoding one thread (ms)", cpu_ms(partial(list, solved.encode_missing(store, encode))) / 200
        store.run(
            "UPDATE vectors SET vector = (SELECT vector FROM vectors v WHERE v.thread = vectors.thread % 200 + 1)"
        )
        with store.transaction():
            indexing = cpu_ms(lambda: [solved.index(store, number, 0) for number in range(1, 201)])
        yield "Indexing one thread's words (ms)", indexing / 200

        def search() -> None:
            results_card(similar.search(store, *SCOPE, read_query(inventor.text(10), lambda: encode), RESULTS))

        def link() -> None:
            thread = solved.load_all(store, [next(numbers)])[0]
            similar.find(store, *SCOPE, read_question(thread.title, thread.body, thread.markup, lambda: encode))

        numbers = iter(range(1, 21))
        yield "A search (ms)", statistics.median(cpu_ms(search) for _ in range(20))
        yield "Links for a new question (ms)", statistics.median(cpu_ms(link) for _ in range(20))
    before = getrusage(RUSAGE_CHILDREN)
    answerpin("--db", folder / "a.db", "search", inventor.text(10))
    yield "`answerpin search` (s)", sum(getrusage(RUSAGE_CHILDREN)[:2]) - sum(before[:2])


@main.command()
def speed() -> None:
    """Processor time, in stores of 200 and of 20,000 solved threads."""
    encode, results = source_of(None).load(download=True), []
    for threads in (200, 20_000):
        with scratch() as folder:
            results.append(dict(timings(Path(folder), threads, encode)))
    print_table(["Measure", "200 threads", "20,000"], ([what, *(its[what] for its in results)] for what in results[0]))


if __name__ == "__main__":
    main()
