import json
import sys

import pytest
from click.testing import CliRunner

from answerpin.bot.cli.main import main

FIX = "Set `max_connections` to 200 in the config, then restart the service."


def solved(number, community="help", accepted="2"):
    posts = [
        ("ann", "Why does the server refuse connections under load?"),
        ("bo", "Which version are you on? Please post the whole log, your config file and everything that you tried."),
        ("cy", FIX),
        ("ann", "That fixed it, thanks!"),
    ]
    question, *replies = ({"id": str(i), "author": author, "body": body} for i, (author, body) in enumerate(posts))
    fields = {"id": str(number), "community": community, "markup": "markdown", "accepted": [accepted]}
    return fields | {"question": question, "replies": replies}


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(threads, *options):
        (tmp_path / "threads.jsonl").write_text("".join(json.dumps(thread) + "\n" for thread in threads))
        return CliRunner().invoke(main, ["evaluate", "threads.jsonl", *options])

    return run


def test_a_ranker_is_scored_beside_the_rules(evaluate):
    threads = [solved(0), solved(1), solved(2), solved(3, "other", accepted="1"), solved(4) | {"accepted": []}]
    result = json.loads(evaluate(threads, "--json").stdout)
    assert (result["threads"], result["replies"]) == (4, 12)
    assert result["model"]["top1"]["low"] < result["model"]["top1"]["value"] == 0.75
    assert result["rules"]["First reply by someone else"]["value"] == 0.25
    assert result["lead"]["First reply by someone else"]["value"] == 0.5
    assert {name: top1["value"] for name, top1 in result["communities"].items()} == {"help": 1, "other": 0}


def test_tables_and_plots(evaluate, tmp_path):
    result = evaluate([solved(0), solved(1, "evil\x1b[2J|name")], "--plots", "plots")
    assert "| This model                    | 1.000 (1.000 to 1.000) |" in result.stdout
    assert "\x1b" not in result.stdout
    assert {path.name for path in (tmp_path / "plots").iterdir()} == {"top1.png", "roc.png", "calibration.png"}


def test_an_undefined_figure_is_null(evaluate):
    result = evaluate([solved(0) | {"accepted": ["1", "2", "3"]}], "--json")
    assert json.loads(result.stdout)["model"]["auc"] is None


def test_unlabelled_threads_are_refused(evaluate):
    result = evaluate([solved(0) | {"accepted": []}])
    assert result.exit_code == 1
    assert "`accepted`" in result.output


def test_plots_without_matplotlib_name_the_extra(evaluate, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "[train]" in evaluate([solved(0)], "--plots", "plots").output


def test_a_grader_is_scored_on_each_role_that_has_all_grades(evaluate, tmp_path):
    threads = [solved(number) for number in range(4)]
    for thread, score in zip(threads, [-3, -1, 2, 9], strict=True):
        thread["replies"][1]["score"] = score
    result = json.loads(evaluate(threads, "--grader", "--json", "--plots", ".").stdout)
    assert result["role"] == "answer"
    # The same text gets the same grade four times: one grade has F1 0.4, and three have none.
    assert result["model"]["macro_f1"]["value"] == pytest.approx(0.1)
    assert [sum(row) for row in result["confusion"]] == [1, 1, 1, 1]
    assert (tmp_path / "answer-confusion.png").exists()
    assert "Macro F1" in evaluate(threads, "--grader").stdout


def test_a_folder_with_only_a_grader_is_read_as_one(evaluate, tmp_path):
    (tmp_path / "grader.npz").write_text("no model")
    assert "grader.npz is damaged" in evaluate([solved(0)], "--model", ".").output
