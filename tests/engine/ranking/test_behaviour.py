"""Play the threads of behaviour.txt through the bundled model and the real policy."""

from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path

import pytest

from answerpin.engine.assessment import Case, assess
from answerpin.engine.behaviour import Behaviour
from answerpin.engine.playback import arrival_times
from answerpin.engine.ranking import load_ranker
from answerpin.engine.threads import Post, Thread
from answerpin.engine.training.invented import chats, phrases

GAPS = {"chat": timedelta(minutes=1), "forum": timedelta(hours=3)}
START = datetime(2026, 1, 1, tzinfo=UTC)


def cases():
    for block in Path(__file__).with_name("behaviour.txt").read_text(encoding="utf-8").split("\n= ")[1:]:
        heading, *lines = block.strip().splitlines()
        style, name, outcome = heading.split(" | ")
        authors, wordings = zip(*(line.split(": ", 1) for line in lines), strict=True)
        for number, bodies in enumerate(product(*(wording.split(" || ") for wording in wordings))):
            posts = [Post(str(n), body, authors[n], START + n * GAPS[style]) for n, body in enumerate(bodies)]
            thread = Thread(id=name, markup="markdown", question=posts[0], replies=tuple(posts[1:]))
            yield pytest.param(thread, outcome, id=f"{style}: {name} {number}")


def guesses(thread, ranker):
    """What the bot believes just before each new message, and a day after the last."""
    times = arrival_times(thread)
    for count, now in enumerate([*times[2:], times[-1] + 86_400], 1):
        yield assess(Case(thread.prefix(count), times[: count + 1]), ranker, Behaviour(tips=False), now).guess


@pytest.fixture(scope="module")
def ranker():
    return load_ranker()


@pytest.mark.parametrize(("thread", "outcome"), list(cases()))
def test_behaviour(ranker, thread, outcome):
    *_, last = seen = list(guesses(thread, ranker))
    pinned = {guess.reply.id for guess in seen if guess and guess.confidence == "confident"}
    kind, _, reply = outcome.partition(" ")
    allowed = {"pin": {"confident"}, "pick": {"confident", "likely"}, "unpinned": {"likely", "unsure"}}
    assert last.confidence in allowed.get(kind, {"unsure"})
    assert kind == "withdrawn" or pinned <= {reply}
    if reply:
        assert last.reply.id == reply


def test_no_thread_is_training_data():
    taught = {phrase.lower() for texts in phrases().values() for phrase in texts}
    taught |= {post.body.lower() for chat in chats(0) for post in chat.thread.posts}
    threads = [case.values[0] for case in cases()]
    assert len({thread.question.body for thread in threads}) >= 40
    assert not [t.id for t in threads if max((post.body.lower() for post in t.posts), key=len) in taught]
