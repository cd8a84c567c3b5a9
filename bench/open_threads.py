"""How well `open_threads` picks out questions. docs/discord.md has the method and the figures.

    python -m bench.open_threads FILE... [--channel NAME] [--opened OUT]

Each channel's threads are poured into one stream by time, without titles or reply links, as if it had no threads.
"""

import json
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

import click
import msgspec

from answerpin.engine.events import Posted, ThreadRef
from answerpin.engine.policy.open_threads import NEARBY, Nearby, should_open, thread_title
from answerpin.engine.policy.settings import ChannelSettings
from answerpin.engine.thread_files import read_threads
from answerpin.engine.threads import Thread
from answerpin.engine.training.labels import ThreadStatus, label


def opened(threads: Iterable[Thread]) -> Iterator[tuple[Thread, Posted]]:
    """The messages of one channel that would get a thread."""
    stream = [(post.time, thread, post) for thread in threads for post in thread.posts if post.time]
    nearby, settings = deque[Nearby](maxlen=NEARBY), ChannelSettings(open_threads=True)
    for at, thread, post in sorted(stream, key=lambda each: each[0]):
        message = Posted(ThreadRef("", "", post.id), msgspec.structs.replace(post, reply_to=None), thread.markup, at)
        opens = should_open(message, nearby, settings, at)
        nearby.append(Nearby(at, post.author, opens))
        if opens:
            yield thread, message


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--channel", help="Only this one.")
@click.option("--opened", "out", type=click.File("w"), help="Write each message that gets a thread, to read them.")
def main(files: tuple[Path, ...], channel: str | None, out: TextIO | None) -> None:
    for path in files:
        threads = [thread for thread in read_threads([path]) if channel in (None, thread.channel)]
        status = {item.thread.id: item.status for item in label(threads) if item.is_read}
        questions = {thread for thread, its in status.items() if its is not ThreadStatus.NONQUESTION}
        channels, counts, reached = defaultdict(list), Counter[str](), set()
        for thread in threads:
            channels[thread.channel].append(thread)
        started = time.process_time()
        for thread, message in (each for its in channels.values() for each in opened(its)):
            if thread.id not in status:
                continue
            is_opening = any(post.id == message.post.id for post in thread.opening())
            kind = "replies" if not is_opening else "questions" if thread.id in questions else "other openings"
            counts[kind] += 1
            reached |= {thread.id} if kind == "questions" else set()
            if out:
                row = {"thread": thread.id, "on": kind, "title": thread_title(message), "body": message.post.body}
                print(json.dumps(row, ensure_ascii=False), file=out)
        messages = sum(len(thread.posts) for thread in threads)
        print(
            f"{path.name}: {counts.total()} threads opened in labelled conversations, "
            f"{counts['questions'] / max(1, counts.total()):.3f} on questions ({dict(counts)}); "
            f"{len(reached)} of {len(questions)} questions got one ({len(reached) / max(1, len(questions)):.2f}); "
            f"{messages:,} messages at {(time.process_time() - started) / max(1, messages) * 1000:.2f} ms of CPU each"
        )


if __name__ == "__main__":
    main()
