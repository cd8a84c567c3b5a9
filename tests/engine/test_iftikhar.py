"""The first thesis: its features, its model and its study. Needs the `theses` extra."""

import json
import random
import subprocess
import sys
from importlib.util import find_spec

import msgspec
import numpy as np
import pytest
from click.testing import CliRunner

from answerpin.bot.cli.main import main
from answerpin.engine.evaluation.metrics import probabilities, top1_hits
from answerpin.engine.markup import parse
from answerpin.engine.theses.iftikhar import ensemble, ensemble_training, study
from answerpin.engine.theses.iftikhar.answers import keyword_scores, read_answers
from answerpin.engine.theses.iftikhar.ensemble_training import Moment
from answerpin.engine.theses.iftikhar.experiments import EXPERIMENTS
from answerpin.engine.theses.iftikhar.folds import Sample
from answerpin.engine.theses.iftikhar.methods import Neural, resample
from answerpin.engine.theses.iftikhar.preprocessing import correct, preprocess
from answerpin.engine.thread_files import encode_thread
from answerpin.engine.threads import Post, Thread
from answerpin.models.ensemble import logits
from answerpin.models.errors import AnswerpinError
from answerpin.models.files import ModelFile

pytestmark = [
    pytest.mark.skipif(
        not all(map(find_spec, (*ensemble.LIBRARIES, "tensorflow", "gensim", "imblearn"))),
        reason="needs the theses extra",
    ),
    # One worker imports TensorFlow and compiles the networks for all of these.
    pytest.mark.xdist_group("iftikhar"),
]

CURES = ["upgrade", "driver", "restart", "service", "clear", "cache", "raise", "limit", "config", "install"]
CHATTER = ["problem", "wonder", "idea", "strange", "luck", "weird", "guess", "today"]


def generated(count, seed=0):
    """Threads whose accepted answer is longer, better voted and worded differently."""
    draw = random.Random(seed)
    threads = []
    for number in range(count):
        size = draw.randint(2, 4)
        best = draw.randrange(size)
        replies = tuple(
            Post(str(place + 1), " ".join(draw.choices(CURES, k=25)), f"helper{place}", score=9)
            if place == best
            else Post(str(place + 1), " ".join(draw.choices(CHATTER, k=6)), f"helper{place}", score=0)
            for place in range(size)
        )
        question = Post("0", f"Why does job {number} fail?", "ann")
        threads.append(
            Thread(id=str(number), markup="text", question=question, replies=replies, accepted=(str(best + 1),))
        )
    return threads


def write(path, threads):
    path.write_text("".join(encode_thread(thread) + "\n" for thread in threads))
    return path


def with_replies(*bodies, markup="markdown", question="Why?"):
    replies = tuple(Post(str(number), body) for number, body in enumerate(bodies, 1))
    return Thread(id="t", markup=markup, question=Post("0", question), replies=replies)


@pytest.fixture(scope="module", autouse=True)
def _quick():
    """On data this small, optimising the graphs and resampling the intervals would take most of the time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XLA_FLAGS", "--xla_backend_optimization_level=0 --xla_llvm_disable_expensive_passes=true")
        patch.setattr("answerpin.engine.evaluation.metrics.RESAMPLES", 20)
        patch.setattr("answerpin.models.ensemble_network.EPOCHS", 4)
        yield


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ensemble")
    file = write(folder / "threads.jsonl", generated(120))
    result = CliRunner().invoke(main, ["train", "--model", "ensemble", str(file), "--out", str(folder)])
    assert result.exit_code == 0, result.output
    return folder


def test_the_example_of_table_3_1():
    text = (
        "You could use any of the DLR languages which provide a way to really easily host your own scripting platform"
    )
    stems = ["us", "dlr", "languag", "provid", "wai", "easili", "host", "script", "platform"]
    assert preprocess(parse(text, "text")) == stems


def test_cleaning_drops_code_links_numbers_and_punctuation():
    body = '<p>Mice, 42 <b>mice</b>! <a href="https://example.org/docs">manual</a></p><pre>print(hello)</pre>'
    assert preprocess(parse(body, "html")) == ["mous", "mous", "manual"]


@pytest.mark.parametrize(
    ("slip", "word"), [("recieve", "receive"), ("occured", "occurred"), ("seperate", "separate"), ("serach", "search")]
)
def test_slips_are_corrected(slip, word):
    assert correct(slip) == word


@pytest.mark.parametrize(
    "term", ["gradle", "numpy", "struct", "stdout", "mutex", "keystore", "Serach", "log4j", "async"]
)
def test_technical_terms_are_left_alone(term):
    assert correct(term) == term


def test_a_word_from_the_question_or_from_code_is_left_alone():
    assert read_answers(with_replies("serach"))[0].tokens == ("search",)
    assert read_answers(with_replies("serach", question="What is `serach`?"))[0].tokens == ("serach",)
    assert read_answers(with_replies("serach `serach()`"))[0].tokens == ("serach",)


def test_metadata():
    first, second = read_answers(with_replies("The cat sat. See [it](https://example.org) on the red mat.", ""))
    assert first.metadata._asdict() | {"readability": None} == {
        "characters": 35,
        "words": 9,
        "sentences": 2,
        "longest_sentence": 6,
        "words_per_sentence": 4.5,
        "characters_per_word": 25 / 9,
        "has_link": True,
        "readability": None,
        "votes": 0,
        "answers": 2,
    }
    assert first.metadata.readability == pytest.approx(0.39 * 4.5 + 11.8 - 15.59)
    assert second.metadata.words == 0


def test_without_preprocessing_the_markup_stays():
    thread = with_replies("<p>The Limits</p>", markup="html")
    assert read_answers(thread, preprocessed=False)[0].tokens == ("<p>The", "Limits</p>")


def test_textrank_favours_the_word_that_links_the_others():
    scores = keyword_scores(["a", "b", "c", "hub", "d", "e", "f", "hub", "g", "h", "i"])
    assert next(iter(scores)) == "hub"
    assert np.mean(list(scores.values())) == pytest.approx(1)


def test_folds_keep_threads_whole_and_learn_no_test_word():
    threads = [with_replies(*[f"word{number}x common"] * 3) for number in range(9)]
    folds = list(Sample(threads).folds(3, seed=0))
    assert sorted(place for fold in folds for place in fold.test) == list(range(9))
    for fold in folds:
        assert set(fold.train) == set(range(9)) - set(fold.test) == set(np.concatenate(fold.early_stopping))
        assert set(fold.encoder().words) == {"common"} | {f"word{place}x" for place in fold.train}


@pytest.mark.parametrize(("how", "each"), [("under", 4), ("smote", 16)])
def test_resampling_balances_the_classes_and_keeps_inputs_with_their_labels(how, each):
    labels = np.arange(20) < 4
    noise = np.random.default_rng(0).random((20, 3, 2), np.float32)
    inputs = {"text": noise + 10 * labels[:, None, None], "metadata": noise[:, :, :1] + 10 * labels[:, None, None]}
    inputs, labels = resample(inputs, labels, how, seed=0)
    assert np.bincount(labels).tolist() == [each, each]
    assert all(((values.min(axis=(1, 2)) > 9) == labels).all() for values in inputs.values())


def test_numpy_gives_the_scores_of_keras():
    fold = next(Sample(generated(30)).folds(3, seed=0))
    network = Neural().fit(fold, votes=True)
    inputs = fold.encoder().encode(fold.sample.answers(fold.test), votes=True)
    assert np.ptp(network.logits(inputs)) > 1
    assert logits(network.export(), inputs) == pytest.approx(network.logits(inputs), abs=1e-5)


def test_a_refitted_network_remembers_nothing():
    first, second = Sample(generated(30)).folds(2, seed=0)
    before = Neural().score(first, votes=False)
    Neural().score(second, votes=True)
    assert Neural().score(first, votes=False) == pytest.approx(before, abs=1e-6)


def test_the_trained_model_finds_answers_in_new_threads_without_reading_votes(model):
    ranker, threads = ensemble.load(model), generated(20, seed=1)
    assert top1_hits(threads, [probabilities(thread, ranker.rank(thread)) for thread in threads]).mean() == 1
    revoted = tuple(msgspec.structs.replace(reply, score=500 - reply.score) for reply in threads[0].replies)
    assert ranker.rank(msgspec.structs.replace(threads[0], replies=revoted, accepted=())) == ranker.rank(threads[0])


@pytest.mark.parametrize(
    "bodies", [(), ("",), ("```\nx\n```", "🙂", "你好"), ("!" * 200_000, "a" * 200_000, "a. " * 9999)]
)
def test_any_thread_gets_probabilities_that_sum_to_one(model, bodies):
    ranking = ensemble.load(model).rank(with_replies(*bodies))
    shares = [reply.probability for reply in ranking.replies]
    assert len(shares) == len(bodies)
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) + ranking.none == pytest.approx(1)


def test_rank_serves_it_without_tensorflow_or_git_and_prints_only_json(model, tmp_path):
    thread = generated(1, seed=2)[0]
    blocked = "import sys; sys.modules['tensorflow'] = sys.modules['keras'] = None"
    script = f"{blocked}; import answerpin.bot.cli.main as c; c.main()"
    command = [sys.executable, "-c", script, "rank", str(write(tmp_path / "one.jsonl", [thread])), "--json"]
    result = subprocess.run([*command, "--model", str(model)], capture_output=True, env={"PATH": ""}, cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, b"")
    assert json.loads(result.stdout)["ranking"][0]["id"] == thread.accepted[0]


def test_a_missing_library_names_the_extra(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "textstat", None)
    with pytest.raises(AnswerpinError, match=r"needs textstat.*\[ensemble\]"):
        ensemble.load(model)


def test_a_file_without_its_parts_is_refused(tmp_path):
    ModelFile("ensemble", 1, {}, {}).save(tmp_path / ensemble.FILE)
    with pytest.raises(AnswerpinError, match="damaged"):
        ensemble.load(tmp_path)


def moments(count, right):
    return [Moment(np.array([6.0, -6.0]), np.array([n < count * right, False])) for n in range(count)]


def test_calibration_tames_an_overconfident_network():
    calibration = ensemble_training.calibrate(moments(200, right=0.6))
    assert np.exp(calibration.log_shares(np.array([6.0, -6.0]))) == pytest.approx([0.6, 0, 0.4], abs=0.02)


def test_too_few_threads_are_refused_and_copies_do_not_count(tmp_path):
    file = write(tmp_path / "few.jsonl", generated(15))
    with pytest.raises(AnswerpinError, match="hold 15"):
        ensemble_training.train([file, file], tmp_path / "out", 0)
    with pytest.raises(AnswerpinError, match="hold 15"):
        study.run([file, file], tmp_path / "out", 100, 0, (), 10)


def test_a_tiny_study_writes_every_table_and_figure_and_can_redo_one_row(tmp_path):
    file, out = write(tmp_path / "threads.jsonl", generated(70)), tmp_path / "study"
    command = ["study", "iftikhar", str(file), "--out", str(out), "--size", "60", "--folds", "2"]
    result = CliRunner().invoke(main, command)
    assert result.exit_code == 0, result.output
    report = (out / "iftikhar.md").read_text()
    assert "60 solved threads" in report
    for name, experiment in EXPERIMENTS.items():
        assert (out / f"{name}.png").exists()
        assert all(f"| {row.label} " in report for row in experiment.rows)
    assert "| Ensemble without votes        | 1.000" in report

    assert CliRunner().invoke(main, [*command, "--only", "preprocessing"]).exit_code == 0
    assert (out / "iftikhar.md").read_text() == report
    result = CliRunner().invoke(main, [*command, "--only", "default", "--seed", "1"])
    assert "other threads or folds" in result.output
    assert (out / "iftikhar.md").read_text() == report
