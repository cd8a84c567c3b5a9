"""The ranker's contract, with the bundled model."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from answerpin.engine.ranking import cache, load_ranker, messages
from answerpin.engine.ranking.ranker import FILE_NAME, FORMAT, excerpt
from answerpin.engine.threads import Post, Thread
from answerpin.models.errors import AnswerpinError
from answerpin.models.files import BUNDLED, ModelFile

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
    assert ranking.status.confirmed > 0.8
    assert sum(msgspec.structs.astuple(ranking.status)) == pytest.approx(1)


def test_none_leads_until_an_answer_comes(ranker):
    nones = [ranker.rank(thread_of(SOLVED).prefix(count)).none for count in range(5)]
    assert nones[0] == 1
    assert min(nones[:3]) > 0.7 > nones[3] > nones[4]


@pytest.mark.parametrize(
    ("reaction", "reasons"),
    [
        ("thanks", ("the asker thanked its author",)),
        ("That worked.", ("the asker said it worked",)),
        ("Perfect, exactly what I needed", ("the asker was satisfied with it",)),
        ("Thanks, but it still fails", ()),
    ],
)
def test_reasons_say_only_what_happened(ranker, reaction, reasons):
    assert ranker.rank(thread_of([SOLVED[0], SOLVED[3], ("ann", reaction)])).replies[0].reasons == reasons


@pytest.mark.parametrize("body", ["", "   ", "👍", "@cy", "thanks!", "can you post the logs?", "same problem here"])
def test_an_empty_reply_is_never_the_solution_however_warmly_received(ranker, body):
    ranking = ranker.rank(thread_of([SOLVED[0], ("bo", body), SOLVED[4]]))
    assert all(reply.empty or reply.probability < 0.5 for reply in ranking.replies)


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
    assert ranker.rank(slow).probability("3") == pytest.approx(ranker.rank(quick).probability("3"), abs=0.05)


@pytest.mark.parametrize("missing", ["author", "created"])
def test_authors_and_times_may_be_missing(ranker, missing):
    assert ranker.rank(changed(thread_of(SOLVED), **{missing: None})).replies[0].id == "3"


def test_the_parts_of_one_answer_do_not_split_its_probability(ranker):
    parts = [("bo", "the file is in another encoding"), ("bo", "pass it to `open`"), ("bo", "try latin-1 or cp1252")]
    best, second, *_ = ranker.rank(thread_of([SOLVED[0], *parts, SOLVED[4]])).replies
    assert best.probability >= ranker.thresholds.pin
    assert second.probability > 0.5


def test_an_announcement_is_not_a_question(ranker):
    lines = [("ann", "Version 4.0 is out today, with a new editor and faster builds. Enjoy!"), ("bo", "Congrats!")]
    assert ranker.rank(thread_of(lines)).status.nonquestion > 0.5


def test_a_new_message_is_the_only_one_parsed(monkeypatch):
    parsed, parse = [], messages.parse
    monkeypatch.setattr(messages, "parse", lambda body, markup: parsed.append(body) or parse(body, markup))
    monkeypatch.setattr(cache, "_CHARACTERS", 2000)
    ranker = load_ranker()
    long = thread_of([SOLVED[0], *((f"user{n % 7}", f"try option {n}") for n in range(30))])
    ranker.rank(long.prefix(29))
    parsed.clear()
    ranker.rank(long)
    assert parsed == ["try option 29"]

    ranker.rank(thread_of(SOLVED))
    parsed.clear()
    ranker.rank(long)
    assert len(parsed) > 20, "a thread past the cache's size goes when another comes"


def test_a_fix_in_the_middle_of_a_long_thread_is_read(ranker):
    chatter = [(f"user{n % 7}", f"I see this on machine {n} too") for n in range(300)]
    thread = thread_of([*SOLVED[:3], *chatter[:150], *SOLVED[3:], *chatter[150:]])
    ranking = ranker.rank(thread)
    assert len(excerpt(thread)) <= 40
    assert (len(ranking.replies), ranking.replies[0].id) == (304, "153")


def test_a_language_that_it_does_not_read_is_not_understood(ranker):
    russian = [("ann", "Не запускается контейнер, порт занят"), ("bo", "останови nginx"), ("ann", "спасибо")]
    assert ranker.rank(thread_of(SOLVED)).understood
    assert not ranker.rank(thread_of(russian)).understood


def test_workers_may_share_a_ranker(ranker, monkeypatch):
    threads = [thread_of([*SOLVED, ("cy", f"also see page {n}")]) for n in range(40)]
    expected = [ranker.rank(thread) for thread in threads]
    monkeypatch.setattr(cache, "_CHARACTERS", 1000)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(load_ranker().rank, threads)) == expected


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(AnswerpinError, match="there is no ranker model at"):
        load_ranker(tmp_path)


def test_serving_imports_no_training_library():
    program = (
        "import sys; from answerpin.engine.ranking import load_ranker; from answerpin.engine.threads import *;"
        "load_ranker().rank(Thread(id='t', markup='markdown', question=Post('0', 'a?'), replies=(Post('1', 'b'),)));"
        "print({'torch', 'onnx', 'scipy', 'sklearn', 'lightgbm'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_a_file_whose_graph_is_damaged_is_refused(tmp_path):
    arrays = dict(ModelFile.load(BUNDLED / FILE_NAME, "ranker", FORMAT).arrays)
    ModelFile("ranker", FORMAT, {}, arrays | {"encoder": arrays["encoder"][:1000]}).save(tmp_path / FILE_NAME)
    with pytest.raises(AnswerpinError, match="cannot be loaded"):
        load_ranker(tmp_path)
