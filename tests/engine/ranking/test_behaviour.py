"""Play the threads of behaviour.txt through the bundled model and the real policy."""

from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path

import pytest

from answerpin.engine.policy.settings import ChannelSettings
from answerpin.engine.policy.simulate import simulate
from answerpin.engine.ranking import load_ranker
from answerpin.engine.threads import Post, Thread
from answerpin.engine.training.synthetic import chats, phrases

GAPS = {"chat": timedelta(minutes=1), "forum": timedelta(hours=3)}
START = datetime(2026, 1, 1, tzinfo=UTC)
KNOWN_MISSES = (
    "it failed, and then it worked 0",
    "it failed, and then it worked 1",
    "names the remedy 1",
    "sarcasm about the obvious 0",
)


def cases():
    for block in Path(__file__).with_name("behaviour.txt").read_text(encoding="utf-8").split("\n= ")[1:]:
        heading, *lines = block.strip().splitlines()
        style, name, outcome = heading.split(" | ")
        authors, wordings = zip(*(line.split(": ", 1) for line in lines), strict=True)
        for number, bodies in enumerate(product(*(wording.split(" || ") for wording in wordings))):
            posts = [Post(str(n), body, authors[n], START + n * GAPS[style]) for n, body in enumerate(bodies)]
            thread = Thread(id=name, markup="markdown", question=posts[0], replies=tuple(posts[1:]))
            marks = [pytest.mark.xfail(reason="a known miss")] if f"{name} {number}".endswith(KNOWN_MISSES) else []
            yield pytest.param(thread, outcome, marks=marks, id=f"{style}: {name} {number}")


@pytest.fixture(scope="module")
def ranker():
    return load_ranker()


@pytest.mark.parametrize(("thread", "outcome"), list(cases()))
def test_behaviour(ranker, thread, outcome):
    steps = list(simulate(thread, ranker, ChannelSettings(tips=False)))
    pinned = {step.action.reply for step in steps if step.action.action == "pin"}
    notes = [step.content for step in steps if step.action.action not in ("pin", "unpin")]
    last = (notes[-1].kind, notes[-1].reply) if notes and notes[-1] else None
    kind, _, reply = outcome.partition(" ")
    assert kind == "withdrawn" or pinned <= {reply}
    if reply:
        assert last in [("solved", reply), *[("suggested", reply)] * (kind == "pick")]
    elif kind != "unpinned":
        assert last is None


def test_no_thread_is_training_data():
    taught = {phrase.lower() for table in (None, "misleading") for texts in phrases(table).values() for phrase in texts}
    taught |= {post.body.lower() for chat in chats(0) for post in chat.thread.posts}
    threads = [case.values[0] for case in cases()]
    assert len({thread.question.body for thread in threads}) >= 40
    assert not [t.id for t in threads if max((post.body.lower() for post in t.posts), key=len) in taught]
