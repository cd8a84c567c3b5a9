"""Time `answerpin sweep` on 5,000 unsolved threads and 500 marked ones.

    python -m bench.sweep [FILE...]

It takes the files' threads that have replies, or else invents some. Exits with 1 at five minutes of CPU time or more,
which is what the command takes on an idle machine: it uses one core.
"""

import resource
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from answerpin.engine.policy.states import without_signal
from answerpin.engine.thread_files import encode_thread, read_threads
from answerpin.engine.threads import Thread
from bench.invented import Inventor
from bench.measure import answerpin, print_table, scratch

UNSOLVED, MARKED = 5000, 500
LIMIT_SECONDS = 300


def threads(files: list[Path]) -> Iterator[Thread]:
    """All in one community. The first that have an accepted reply keep it, and the others lose every sign of one."""
    source = read_threads(files) if files else map(Inventor().thread, range(sys.maxsize))
    marked = unsolved = 0
    for number, thread in enumerate(its for its in source if its.replies):
        title = thread.title and without_signal(thread.title)
        thread = replace(thread, id=str(number), community="bench", title=title, tags=(), solved=None)
        if thread.accepted and marked < MARKED:
            marked += 1
            yield thread
        elif unsolved < UNSOLVED:
            unsolved += 1
            yield replace(thread, accepted=())


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main(files: list[Path]) -> int:
    chosen = list(islice(threads(files), UNSOLVED + MARKED))
    with scratch() as folder:
        database, path = Path(folder, "a.db"), Path(folder, "threads.jsonl")
        path.write_text("\n".join(map(encode_thread, chosen)), encoding="utf-8")
        answerpin("--db", database, "import", path)
        before = cpu_seconds()
        run = answerpin("--db", database, "sweep")
        seconds = cpu_seconds() - before
    marked, replies = sum(bool(its.accepted) for its in chosen), sum(len(its.replies) for its in chosen)
    header = ["Unsolved", "Marked", "Replies", "CPU (s)", "Elapsed (s)", "Memory (MB)"]
    print_table(header, [[len(chosen) - marked, marked, replies, seconds, run.seconds, run.peak_mb]])
    return int(seconds >= LIMIT_SECONDS)


if __name__ == "__main__":
    sys.exit(main(list(map(Path, sys.argv[1:]))))
