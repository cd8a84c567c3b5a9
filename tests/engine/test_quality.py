import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from sklearn.metrics import f1_score

from answerpin.bot.cli.main import main
from answerpin.engine import limits
from answerpin.engine.evaluation.grader import evaluate_grader, report
from answerpin.engine.quality import load_grader
from answerpin.engine.quality.features import read_answer, read_question
from answerpin.engine.quality.labels import GRADES, answer_grade, classes, graded_examples, question_grade, voted
from answerpin.engine.threads import Post, Thread
from answerpin.engine.training.grader import train
from answerpin.models.errors import AnswerpinError
from answerpin.models.files import BUNDLED
from tests.engine.votes import voted_threads, write

CLEAR = (
    "I'd like to sort a list of tuples by their second item. `sorted(rows)` orders them by the first:\n"
    "```\nrows = [(1, 'b'), (2, 'a')]\nprint(sorted(rows))\n```\n"
    "I expected `[(2, 'a'), (1, 'b')]`. Is there a way to choose the key, without writing a comparison function?"
)
SLOPPY = "hi i need code for my project plz help me its not working"


def thread(body, *replies, markup="markdown", title=None):
    posts = tuple(Post(f"r{number}", reply) for number, reply in enumerate(replies))
    return Thread(id="t", markup=markup, title=title, question=Post("q", body), replies=posts)


def run(*arguments, **options):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)


@pytest.fixture(scope="module")
def bundled():
    return load_grader()


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grader")
    assert "48 graded questions" in train([write(folder / "votes.jsonl", voted_threads(12))], folder, 0)
    return folder


@pytest.mark.parametrize(
    ("score", "closed", "solved", "question", "answer"),
    [
        (-2, True, False, "very_bad", "very_bad"),
        (-2, False, True, "bad", "very_bad"),
        (-1, True, False, "very_bad", "bad"),
        (0, True, True, None, None),
        (None, False, True, None, None),
        (1, False, False, None, "good"),
        (6, False, True, "good", "good"),
        (7, True, True, "very_good", "very_good"),
    ],
)
def test_the_labelling_rules(score, closed, solved, question, answer):
    post = Post("q", "", score=score)
    assert question_grade(replace(thread(""), question=post, closed=closed, solved=solved)) == question
    assert answer_grade(post) == answer


def test_likes_are_not_votes_and_a_repeated_thread_counts_once():
    threads = voted_threads(1)
    liked = replace(threads[2], community="forum")
    assert voted([*threads, liked]) == threads
    assert len(graded_examples(threads * 2, "answer")) == 4


def test_a_trained_grader_learns_both_roles(trained):
    results = evaluate_grader(load_grader(trained), voted_threads(5, seed=1))
    assert list(results) == ["question", "answer"]
    for result in results.values():
        assert result.model.confusion.tolist() == (5 * np.eye(4)).tolist()
        assert result.rules["Random grade"].macro_f1.value < 0.5
        assert "| very_good | 1.000" in result.markdown()


def test_training_repeats_with_its_seed(trained, tmp_path):
    train([trained / "votes.jsonl"], tmp_path, 0)
    first, second = (dict(np.load(folder / "grader.npz")) for folder in (trained, tmp_path))
    np.testing.assert_equal(first, second)


def test_files_without_votes_are_refused_with_the_reason(tmp_path, bundled):
    with pytest.raises(AnswerpinError, match=r"0 very_bad.*`score`"):
        train([write(tmp_path / "plain.jsonl", [thread("Why?")])], tmp_path, 0)
    with pytest.raises(AnswerpinError, match="`score`"):
        evaluate_grader(bundled, [thread("Why?")])


def test_the_report_is_macro_f1_with_equal_classes():
    sample = graded_examples(voted_threads(20), "question")
    predicted = np.random.default_rng(1).integers(4, size=80)
    result = report(sample, predicted).macro_f1
    assert result.value == pytest.approx(f1_score(classes(sample), predicted, average="macro"))
    assert result.low < result.value < result.high
    common = [place for place, example in enumerate(sample) if example.grade == "good"] * 5
    skewed = report(sample + [sample[place] for place in common], np.r_[predicted, predicted[common]])
    assert skewed.macro_f1.value == pytest.approx(result.value)


def readings(thread):
    question = read_question(thread)
    return [reading[:2] for reading in (question, read_answer(thread, thread.replies[0], question))]


def test_a_message_reads_the_same_in_any_markup():
    bodies = {
        "markdown": "Why is **this** `x` slow? See [the docs](https://a.example).\n```py\nif a < b:\n  go()\n```",
        "slack": "Why is *this* `x` slow? See <https://a.example|the docs>.\n```if a &lt; b:\n  go()```",
        "html": '<p>Why is <b>this</b> <code>x</code> slow? See <a href="https://a.example" rel="nofollow">the docs'
        "</a>.</p>\n\n<pre><code>if a &lt; b:\n  go()\n</code></pre>\n",
    }
    first, *others = (readings(thread(body, body, markup=markup, title="Slow")) for markup, body in bodies.items())
    for other in others:
        np.testing.assert_equal(other, first)


def test_neither_the_outcome_nor_the_year_is_read():
    def posted(year, score):
        asked = datetime(year, 4, 1, tzinfo=UTC)
        question = Post("q", f"Is Studio {year} needed?", "ann", asked, score=score, edited=score > 0)
        reply = Post("r", "No.", "bo", asked + timedelta(hours=1), score=score)
        outcome = {"accepted": ("r",), "solved": True} if score > 0 else {"closed": True}
        return replace(thread(""), question=question, replies=(reply,), **outcome)

    np.testing.assert_equal(readings(posted(2009, 500)), readings(posted(2018, -4)))


@pytest.mark.parametrize("title", [None, "Sort a list of tuples by their second item"])
def test_the_bundled_grader_tells_care_from_carelessness(bundled, title):
    answer = "Pass a `key`, which is called once for each item:\n```\nsorted(rows, key=lambda row: row[1])\n```"
    grades = bundled.grade(thread(CLEAR, answer, "i have same problem plz help", title=title))
    assert [grade.endswith("good") for grade in (grades.question, *grades.replies)] == [True, True, False]
    assert bundled.grade(thread(SLOPPY, title=title and "help")).question.endswith("bad")


def test_a_chat_question_is_graded_with_the_messages_that_it_runs_into(bundled):
    split = replace(thread(""), question=Post("q", "hi", "ann"), replies=(Post("r", CLEAR, "ann"),))
    assert bundled.grade(split).question == bundled.grade(thread(f"hi\n{CLEAR}")).question
    assert bundled.grade(split).question != bundled.grade(thread("hi")).question


@settings(max_examples=40)
@given(st.text(max_size=40), st.text(max_size=9), st.sampled_from(["markdown", "html", "slack", "text"]))
def test_any_text_gets_a_grade(bundled, body, title, markup):
    grades = bundled.grade(thread(body, body, "👍", "", markup=markup, title=title))
    assert len(grades.replies) == 3
    assert {grades.question, *grades.replies} <= set(GRADES)


def test_the_bundled_grader_is_small_and_needs_numpy_alone():
    assert (BUNDLED / "grader.npz").stat().st_size < 4_000_000
    script = (
        "import sys; from answerpin.bot.cli.main import main\n"
        "main(['check', '--json'], standalone_mode=False); print(*sys.modules)"
    )
    result = subprocess.run([sys.executable, "-c", script], input=CLEAR, capture_output=True, text=True, check=True)
    assert '"grade"' in result.stdout
    assert not {"sklearn", "scipy", "lightgbm"} & set(result.stdout.split())


def test_a_folder_must_hold_exactly_one_grader(tmp_path):
    with pytest.raises(AnswerpinError, match="holds neither"):
        load_grader(tmp_path)
    (tmp_path / "grader.npz").write_text("half a file")
    with pytest.raises(AnswerpinError, match="damaged"):
        load_grader(tmp_path)
    (tmp_path / "forest.npz").touch()
    with pytest.raises(AnswerpinError, match="holds both"):
        load_grader(tmp_path)


def test_grade_prints_the_contract_and_a_readable_form(tmp_path):
    file = write(tmp_path / "threads.jsonl", [thread("it doesn't work", "Which version?")])
    row = json.loads(run("grade", file, "--json").stdout)
    assert (row["id"], row["replies"][0]["id"], row["question"]["tips"][0]["id"]) == ("t", "r0", "doesnt_work")
    assert {row["question"]["grade"], row["replies"][0]["grade"]} <= set(GRADES)
    readable = run("grade", file).stdout
    assert row["question"]["tips"][0]["text"] in readable
    assert "reply r0: Which version?" in readable


def test_the_option_and_the_config_choose_the_model(trained, tmp_path):
    file = write(tmp_path / "threads.jsonl", voted_threads(1, seed=2))
    (tmp_path / "answerpin.toml").write_text(f"[models]\ngrader = '{trained}'\n")
    for arguments in (["grade", "--model", trained], ["--config", tmp_path / "answerpin.toml", "grade"]):
        rows = map(json.loads, run(*arguments, file, "--json").stdout.splitlines())
        assert tuple(row["question"]["grade"] for row in rows) == GRADES


def test_check_reads_a_file_or_standard_input_and_obeys_the_off_switch(tmp_path):
    draft = "How do I recieve a file?\r\n"
    (tmp_path / "draft.md").write_bytes(draft.encode("utf-8-sig"))
    piped = json.loads(run("check", "--title", "help", "--json", input=draft).stdout)
    assert [tip["id"] for tip in piped["tips"]] == ["vague_title", "spelling"]
    assert json.loads(run("check", tmp_path / "draft.md", "--title", "help", "--json").stdout) == piped
    (tmp_path / "answerpin.toml").write_text("[defaults]\ntips_off = ['spelling']\n")
    assert "spelling" not in run("--config", tmp_path / "answerpin.toml", "check", input=draft).stdout


@pytest.mark.parametrize(
    ("draft", "cause"),
    [("café".encode("utf-16"), "UTF-8"), (b"a" * (limits.MESSAGE_CHARACTERS + 1), "limit")],
    ids=["encoding", "size"],
)
def test_check_names_the_cause_of_a_bad_draft(draft, cause):
    result = run("check", input=draft)
    assert result.exit_code == 1
    assert cause in result.stderr
