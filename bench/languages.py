"""The language that the bot would answer each thread in. docs/languages.md has the figures.

python -m bench.languages FILE... [--first N]
"""

import itertools
import time
from collections import Counter
from pathlib import Path

import click

from answerpin.engine.language import LANGUAGES
from answerpin.engine.thread_files import read_threads
from answerpin.engine.tips.question import PostedQuestion


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--first", default=500, show_default=True, help="Threads to take from each file.")
def main(files: tuple[Path, ...], first: int) -> None:
    counts, seconds = Counter[str](), []
    for thread in (its for file in files for its in itertools.islice(read_threads([file]), first)):
        start = time.process_time()
        language = (question := PostedQuestion(thread)).language
        seconds.append(time.process_time() - start)
        counts[language or "no evidence"] += 1
        if language in LANGUAGES[1:]:
            print(language, f"{question.title} {question.written}"[:100].split("\n")[0])
    seconds.sort()
    print(f"{len(seconds):,} threads: {dict(counts.most_common())}")
    print(f"CPU time: median {1000 * seconds[len(seconds) // 2]:.1f} ms, longest {1000 * seconds[-1]:.0f} ms")


if __name__ == "__main__":
    main()
