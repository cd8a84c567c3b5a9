"""The ranker's contract, with the bundled model."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from answerpin.engine.ranking import load_ranker, reading
from answerpin.engine.ranking import ranker as ranker_module
from answerpin.engine.threads import Post, Thread
from answerpin.models.errors import AnswerpinError

SOLVED = [
    ("ann", "How do I read a file that is not UTF-8?"),
    ("bo", "Which error do you get?"),
    ("ann", "UnicodeDecodeError on the first line"),
    ("bo", "Pass the right encoding to `open`, such as latin-1."),
    ("ann", "That worked, thanks!"),
]


def thread_of(lines, markup="markdown", **fields):
    start = datetime(2026, 1, 1, tzinfo=UTC)
    posts = [Post(str(n), body, author, start + timedelta(minutes=n * n)) for n, (author, body) in enumerate(lines)]
    return Thread(id="t", markup=markup, question=posts[0], replies=tuple(posts[1:]), **fields)


def changed(thread, **fields):
    question, *replies = (msgspec.structs.replace(post, **fields) for post in thread.posts)
    return msgspec.structs.replace(thread, question=question, replies=tuple(replies))


@pytest.fixture(scope="module")
def ranker():
    return load_ranker()


def test_a_confirmed_answer_comes_first_with_its_reason(ranker):
    ranking = ranker.rank(thread_of(SOLVED))
    best, *others = ranking.replies
    assert (best.id, best.confirmed, best.reasons[0]) == ("3", True, "the asker said it worked")
    assert not any(reply.confirmed for reply in others)
    assert sum(reply.probability for reply in ranking.replies) + ranking.none == pytest.approx(1)


def test_none_leads_until_an_answer_comes(ranker):
    nones = [ranker.rank(thread_of(SOLVED).prefix(count)).none for count in range(5)]
    assert nones[0] == 1
    assert min(nones[:3]) > 0.9 > nones[3] > nones[4]


@pytest.mark.parametrize(
    ("reaction", "reason", "unsaid"),
    [
        ("thanks", "the asker thanked its author", "the asker said it worked"),
        ("That worked.", "the asker said it worked", "the asker thanked its author"),
        ("Perfect, exactly what I needed", "the asker was satisfied with it", "the asker said it worked"),
        ("Thanks, but it still fails", "it is the only answer so far", "the asker said it worked"),
    ],
)
def test_reasons_say_only_what_happened(ranker, reaction, reason, unsaid):
    best = ranker.rank(thread_of([SOLVED[0], SOLVED[3], ("ann", reaction)])).replies[0]
    assert reason in best.reasons
    assert unsaid not in best.reasons


@pytest.mark.parametrize("body", ["", "   ", "👍", "@cy", "thanks!", "can you post the logs?", "same problem here"])
def test_an_empty_reply_is_never_the_solution_however_warmly_received(ranker, body):
    ranking = ranker.rank(thread_of([SOLVED[0], ("bo", body), SOLVED[4]]))
    assert ranking.replies[0].probability < 0.3
    assert not any(reply.confirmed for reply in ranking.replies)


def test_labels_are_never_read(ranker):
    plain = thread_of(SOLVED)
    labelled = changed(thread_of(SOLVED, accepted=("1",), solved=True), score=9, comments=(Post("c", "it works"),))
    assert ranker.rank(labelled) == ranker.rank(plain)


def test_markup_makes_no_difference(ranker):
    as_html = [(author, f"<p>{body.replace('`open`', '<code>open</code>')}</p>") for author, body in SOLVED]
    rankings = [ranker.rank(thread_of(*each)) for each in ((SOLVED, "markdown"), (SOLVED, "slack"), (as_html, "html"))]
    assert rankings[0] == rankings[1] == rankings[2]


def test_pace_makes_little_difference(ranker):
    quick = thread_of(SOLVED)
    start = quick.question.created
    slowed = tuple(msgspec.structs.replace(r, created=start + 500 * (r.created - start)) for r in quick.replies)
    slow = msgspec.structs.replace(quick, replies=slowed)
    assert ranker.rank(slow).probability("3") == pytest.approx(ranker.rank(quick).probability("3"), abs=0.005)


@pytest.mark.parametrize("missing", ["author", "created"])
def test_authors_and_times_may_be_missing(ranker, missing):
    assert ranker.rank(changed(thread_of(SOLVED), **{missing: None})).replies[0].id == "3"


def test_the_parts_of_one_answer_do_not_split_its_probability(ranker):
    parts = [("bo", "the file is in another encoding"), ("bo", "pass it to `open`"), ("bo", "try latin-1 or cp1252")]
    assert ranker.rank(thread_of([SOLVED[0], *parts, SOLVED[4]])).replies[0].probability >= ranker.thresholds.pin


def test_a_new_message_is_the_only_one_parsed(monkeypatch):
    parsed, parse = [], reading.parse
    monkeypatch.setattr(reading, "parse", lambda body, markup: parsed.append(body) or parse(body, markup))
    monkeypatch.setattr(reading, "_CACHE_CHARACTERS", 5000)
    ranker = load_ranker()
    long = thread_of([SOLVED[0], *((f"user{n % 7}", f"try option {n}") for n in range(200))])
    ranker.rank(long.prefix(199))
    parsed.clear()
    ranker.rank(long)
    assert parsed == ["try option 199"]

    ranker.rank(thread_of(SOLVED))
    parsed.clear()
    ranker.rank(long)
    assert len(parsed) > 150, "a thread past the cache's size goes when another comes"


def test_workers_may_share_a_ranker(ranker, monkeypatch):
    threads = [thread_of([*SOLVED, ("cy", f"also see page {n}")]) for n in range(40)]
    expected = [ranker.rank(thread) for thread in threads]
    monkeypatch.setattr(reading, "_CACHE_CHARACTERS", 1000)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(load_ranker().rank, threads)) == expected


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(AnswerpinError, match="there is no ranker model at"):
        load_ranker(tmp_path)


def test_serving_imports_no_training_library():
    program = (
        "import sys; from answerpin.engine.ranking import load_ranker; from answerpin.engine.threads import *;"
        "load_ranker().rank(Thread(id='t', markup='markdown', question=Post('0', 'a?'), replies=(Post('1', 'b'),)));"
        "print({'scipy', 'sklearn', 'lightgbm'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


@pytest.mark.parametrize("last", ["That worked, thanks!", "That worked. Can I also make it the default?"])
def test_a_plain_last_word_raises_the_odds_that_the_thread_is_solved(ranker, monkeypatch, last):
    def odds():
        none = ranker.rank(thread_of([*SOLVED[:4], ("ann", last)])).none
        return (1 - none) / none

    raised = odds()
    monkeypatch.setattr(ranker_module, "_CLOSED_ODDS", 1)
    assert raised / odds() == pytest.approx(1 if "?" in last else 6)
