"""Training the ranker on a small invented community."""

from itertools import islice
from random import Random

import msgspec
import numpy as np
import pytest

from answerpin.engine.ranking import load_ranker
from answerpin.engine.ranking.ranker import UNTRIED_CEILING
from answerpin.engine.ranking.reading import ThreadReader
from answerpin.engine.thread_files import encode_thread
from answerpin.engine.threads import Post, Thread
from answerpin.engine.training import ranker as training
from answerpin.engine.training import scorers
from answerpin.engine.training.folds import folds_of
from answerpin.engine.training.invented import chats
from answerpin.engine.training.labels import Genre, Labelled, label
from answerpin.engine.training.moments import Moment, moments_of
from answerpin.engine.training.ranker import fit, train
from answerpin.engine.training.thresholds import CAUTIOUS, Claim, fit_thresholds, pins, suggestions
from answerpin.models.errors import AnswerpinError

PARTS = ["cache", "driver", "firewall", "index", "proxy", "queue", "socket", "token"]


def invented(number):
    """Up to two answers fail, and then one works."""
    random = Random(number)
    lines = [("asker", f"Why does job {number} stop with an error?")]
    for helper in range(random.randint(1, 3)):
        lines += [(f"helper{helper}", f"You need to reset the {random.choice(PARTS)}."), ("asker", "It still fails.")]
    lines[-1] = ("asker", "That worked, thanks!")
    question, *replies = (Post(str(n), body, author) for n, (author, body) in enumerate(lines))
    return Thread(id=str(number), markup="text", question=question, replies=tuple(replies), accepted=(replies[-2].id,))


def test_a_small_file_gives_a_model_that_pins_new_threads(tmp_path, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    monkeypatch.setattr(scorers, "_NETWORKS", 1)
    monkeypatch.setattr(scorers, "_ROUNDS", 40)
    monkeypatch.setattr(training, "chats", lambda seed: islice(chats(seed), 20))
    file = tmp_path / "threads.jsonl"
    file.write_text("".join(encode_thread(invented(number)) + "\n" for number in range(100)))
    summary = train([file], tmp_path, 0)
    ranker = load_ranker(tmp_path)
    assert "100 labelled threads" in summary
    assert f"Pins at {ranker.thresholds.pin:.2f}: right" in summary
    for thread in map(invented, range(100, 110)):
        best = ranker.rank(thread).replies[0]
        assert (best.id,) == thread.accepted
        assert best.probability >= ranker.thresholds.pin


def test_too_few_labels_are_refused_with_the_count():
    unmarked = [msgspec.structs.replace(invented(number), accepted=()) for number in range(20)]
    with pytest.raises(AnswerpinError, match=r"at least 10 threads .* these files have 3"):
        fit([*unmarked, *map(invented, range(3))])


def moments(thread, seed=0, verdict="?"):
    bundled, item = load_ranker(), Labelled.of(thread, Genre.FORUM, "." * len(thread.replies), verdict)
    return moments_of(item, ThreadReader(bundled.reader).conversation, bundled.reference_weights, seed)


LONG = next(thread for thread in map(invented, range(20)) if len(thread.replies) == 6)


def test_a_marked_thank_you_teaches_the_reply_that_it_thanks():
    thread = invented(0)
    whole, *_ = moments(msgspec.structs.replace(thread, accepted=(thread.replies[-1].id,)))
    assert np.flatnonzero(whole.solves).tolist() == [len(thread.replies) - 2]


def test_prefixes_before_the_solution_teach_none():
    each = moments(LONG)
    assert min(len(moment.rows) for moment in each) < 5
    assert all(moment.solves.any() == (len(moment.rows) >= 5) for moment in each)


@pytest.mark.parametrize(("verdict", "taught"), [("?", {4: 1}), ("5,1", {4: 1}), ("3", {4: 0.6, 2: 0.4})])
def test_a_mark_and_a_judgement_share_a_threads_weight(verdict, taught):
    assert {m.solves.argmax(): m.weight for m in moments(LONG, verdict=verdict) if m.is_whole} == taught


def test_the_seed_decides_the_moments():
    first, again, *others = (b"".join(m.rows.tobytes() for m in moments(LONG, seed)) for seed in (0, *range(6)))
    assert first == again
    assert set(others) != {first}


def test_a_lone_answer_teaches_nothing():
    thread = msgspec.structs.replace(LONG.prefix(1), accepted=("1",))
    assert moments(thread) == label([thread]) == []


def test_labels_for_a_thread_of_another_length_are_ignored():
    item = Labelled.of(LONG, Genre.FORUM, "an1af3", "3")
    assert (item.judged, set(item.acts), item.solutions) == (None, {None}, (4,))


def test_every_invented_chat_is_wholly_labelled_and_points_backwards():
    every = list(chats(0))
    assert len(every) > 2000
    for chat in every:
        assert None not in chat.acts, chat.thread.id
        assert all(0 <= place < len(chat.acts) for place in chat.judged), chat.thread.id
        assert all(meant is None or 0 <= meant < place for place, meant in enumerate(chat.meant)), chat.thread.id


def test_forums_are_held_out_whole():
    threads = [msgspec.structs.replace(invented(number), community=f"forum{number % 5}") for number in range(50)]
    items = label(Random(0).sample(threads, 50))
    pairs = {(item.thread.community, fold) for item, fold in zip(items, folds_of(items), strict=True)}
    assert len(pairs) == len({fold for _, fold in pairs}) == 5


def test_slopes_are_those_of_the_likelihood():
    solves = [np.array([False, True, True]), np.array([False, False])]
    choices = scorers.Choices([Moment(Genre.FORUM, np.zeros((len(s), 1), "f"), s, 1, True) for s in solves])

    def loss(scores):
        odds = np.exp(scores)
        return np.log(1 + odds[:3].sum()) - np.log(odds[1:3].sum()) + np.log(1 + odds[3:].sum())

    scores = np.array([0.3, -1, 2, 0.5, -0.2])
    numeric = [(loss(scores + step) - loss(scores - step)) / 2e-5 for step in np.eye(5) * 1e-5]
    np.testing.assert_allclose(choices.slopes(scores), numeric, atol=1e-6)


def test_thresholds_rise_until_precision_is_reached():
    def claims(probability, right, wrong):
        return [Claim([probability], True)] * right + [Claim([probability], False)] * wrong

    thresholds = fit_thresholds(
        claims(0.95, 95, 5) + claims(0.845, 60, 40) + claims(0.7, 80, 20) + claims(0.555, 30, 70)
    )
    assert (thresholds.pin, thresholds.suggest) == (0.85, 0.56)
    assert fit_thresholds(claims(0.7, 500, 0) + claims(0.9, 500, 0)).pin > UNTRIED_CEILING
    assert fit_thresholds(claims(0.95, 10, 0)) == CAUTIOUS
    assert fit_thresholds(claims(0.92, 900, 100) + claims(0.96, 94, 6)).pin == CAUTIOUS.pin


def test_a_reply_suggested_and_then_pinned_counts_as_both():
    claims = [Claim([0.3, 0.7, 0.95], True), Claim([0.95, 0.7], False), Claim([0.3], False)]
    assert pins(claims, CAUTIOUS.pin) == [True, False]
    assert suggestions(claims, CAUTIOUS) == [True]
