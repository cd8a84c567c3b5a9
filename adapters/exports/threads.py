"""Load answerpin's own thread files."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from ...engine.playback import history
from ...engine.thread_files import decode_thread, numbered_lines
from ...engine.threads import Post, Thread
from ...models.errors import AnswerpinError
from .session import ImportedThread, ImportSession

SPREAD = "is one JSON document, and a thread file has one thread a line, with no brackets or commas around it"


def load(path: Path, session: ImportSession) -> Iterator[ImportedThread]:
    for number, line in numbered_lines(path):
        if number == 1 and (line.lstrip().startswith("[") or line.strip() == "{"):
            raise AnswerpinError(f"{path} {SPREAD}")
        try:
            thread = decode_thread(line)
        except ValueError as error:
            session.fault(f"{path}, line {number}: {error}")
            continue
        if session.wants(thread.channel, thread.tags):
            replies = {reply.id for reply in thread.replies}
            session.skip("accepted ids that name no reply", len(set(thread.accepted) - replies))
            accepted = tuple(reply for reply in thread.accepted if reply in replies)
            thread = replace(thread, community=session.community or thread.community, accepted=accepted)
            yield ImportedThread(history(_with_distinct_comments(thread)))


def _with_distinct_comments(thread: Thread) -> Thread:
    """Sites number comments apart from posts, but the store knows every message of a thread by one id."""
    if not any(post.comments for post in thread.posts):
        return thread
    taken, serial = {post.id for post in thread.posts}, count(1)

    def distinct(comment: Post) -> Post:
        name = comment.id
        while name in taken:
            name = f"{comment.id}~{next(serial)}"
        taken.add(name)
        return replace(comment, id=name)

    question, *replies = (replace(post, comments=tuple(map(distinct, post.comments))) for post in thread.posts)
    return replace(thread, question=question, replies=tuple(replies))
