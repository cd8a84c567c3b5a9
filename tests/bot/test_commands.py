"""The commands as users call them, with the bundled model."""

import gzip
import json
import stat
from pathlib import Path

import pytest
from click.testing import CliRunner

from answerpin.bot.cli.commands.demo import THREADS
from answerpin.bot.cli.main import main
from answerpin.bot.config import load_config
from answerpin.bot.store.database import Store
from answerpin.bot.store.threads import community_threads

DOCS = Path(__file__).parents[2] / "docs"
DEMO = [json.loads(line) for line in THREADS.read_text(encoding="utf-8").splitlines()]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def answerpin(*arguments, status=0, keys=None):
    result = CliRunner().invoke(main, list(map(str, arguments)), input=keys, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def rows(*arguments):
    return [json.loads(line) for line in answerpin(*arguments, "--json").splitlines()]


def write(*threads, name="threads.jsonl"):
    Path(name).write_text("".join(json.dumps(thread) + "\n" for thread in threads))
    return name


def bare(*bodies, question=""):
    replies = [{"id": str(n), "body": body} for n, body in enumerate(bodies, 1)]
    return {"id": "t", "markup": "markdown", "question": {"id": "0", "body": question}, "replies": replies}


def test_the_demo_pins_gives_tips_and_stays_silent():
    output = answerpin("demo")
    for expected in ("(pins cy's reply)", "(pins fay's reply)", "This may get you an answer sooner", "stays silent"):
        assert expected in output
    assert "pins eli's" not in output
    assert list(Path().iterdir()) == []


def test_rank_gives_probabilities_best_first():
    for row, thread in zip(rows("rank", THREADS), DEMO, strict=True):
        probabilities = [reply["probability"] for reply in row["ranking"]]
        assert (row["id"], len(probabilities)) == (thread["id"], len(thread["replies"]))
        assert probabilities == sorted(probabilities, reverse=True)
        assert 0 <= row["none"] <= 1 - max(probabilities, default=0)
        assert sum(row["status"].values()) == pytest.approx(1, abs=1e-3)
    assert "because the asker" in answerpin("rank", THREADS)


def test_replay_never_reads_labels():
    actions = rows("replay", THREADS)
    assert {"thread": "confirmed", "action": "pin", "reply": "3", "detail": []} in actions
    assert {row["action"] for row in actions} <= {"pin", "unpin", "suggest", "tips", "withdraw"}
    assert rows("replay", write(*(thread | {"accepted": ["1"]} for thread in DEMO))) == actions


def test_replay_obeys_the_config():
    Path("answerpin.toml").write_text('[defaults]\nmode = "suggest"\ntips = false')
    assert {row["action"] for row in rows("replay", THREADS)} <= {"suggest", "withdraw"}


def test_sparse_threads_work_and_earn_nothing():
    file = write(bare(), bare(""), bare("👍", ":tada:"), bare("thanks", "<@1>", question="?"))
    assert [len(row["ranking"]) for row in rows("rank", file)] == [0, 1, 2, 2]
    assert len(rows("grade", file)) == 4
    assert [row for row in rows("replay", file) if row["action"] != "tips"] == []


def test_a_file_saved_on_windows_or_gzipped_reads_the_same():
    Path("a.jsonl").write_bytes(b"\xef\xbb\xbf" + THREADS.read_bytes().replace(b"\n", b"\r\n\r\n"))
    Path("a.jsonl.gz").write_bytes(gzip.compress(THREADS.read_bytes()))
    assert rows("rank", "a.jsonl") == rows("rank", "a.jsonl.gz") == rows("rank", THREADS)


@pytest.mark.parametrize("command", ["rank", "replay", "grade"])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"id": "t", "mark', "truncated"),
        (json.dumps(bare() | {"markup": "rtf"}), "markup"),
        (json.dumps(bare() | {"question": {"id": "0"}}), "missing required field `body`"),
        (json.dumps(bare() | {"replies": [{"id": "0", "body": ""}]}), "2 posts have the id '0'"),
        (json.dumps(bare("x" * 250_001)), "the limit is 250,000"),
        ('{"x":' + "[" * 100_000, "nested too deeply"),
    ],
    ids=["cut", "markup", "body", "ids", "size", "depth"],
)
def test_a_broken_line_gives_its_file_line_and_cause(command, line, cause):
    Path("bad.jsonl").write_text(json.dumps(bare()) + "\n\n" + line + "\n")
    output = answerpin(command, "bad.jsonl", status=1)
    assert "bad.jsonl, line 3" in output
    assert cause in output


def test_members_text_cannot_steer_the_terminal():
    assert "\x1b" not in answerpin("rank", write(bare("\x1b]0;owned\x07 hi") | {"title": "\x1bc"}))


@pytest.mark.parametrize("platform", ["discord", "slack", "discourse"])
def test_init_then_doctor_names_the_missing_variables(platform, monkeypatch):
    output = answerpin("init", "--platform", platform, "--application-id", 42)
    assert ("client_id=42" in output) == (platform == "discord")
    variables = load_config(Path("answerpin.toml")).communities[platform].variables()
    for variable in variables:
        monkeypatch.delenv(variable, raising=False)
    assert all(variable in answerpin("doctor", status=1) for variable in variables)
    assert variables[0] in answerpin("run", status=78)
    assert "exists already" in answerpin("init", status=1)


def test_doctor_without_a_config_says_how_to_start():
    assert "answerpin init" in answerpin("doctor", status=1)


def test_moderators_queues():
    answerpin("import", write(*DEMO, bare(question="Is anyone there?") | {"community": "demo"}))
    assert "Unanswered: 1" in answerpin("status")
    assert "Is anyone there?" in answerpin("queue")
    assert "delete from a dict" in answerpin("review")
    answerpin("review", "--ask", keys="ynq")
    with Store.open(Path("answerpin.db")) as store:
        states = [context.feedback for context in community_threads(store, "demo")]
    assert (sum(len(s.accepted) for s in states), sum(len(s.rejected) for s in states)) == (1, 1)


def test_a_solved_thread_is_no_accepted_answer_and_its_own_export_is_no_news():
    said = answerpin("import", write(bare("So.") | {"solved": True}, bare("So.") | {"id": "u", "tags": ["solved"]}))
    assert "0 accepted answers" in said
    Path("own.jsonl").write_text(answerpin("export"))
    assert "nothing is new" in answerpin("import", "own.jsonl")


def test_the_queue_gives_no_age_to_a_question_without_a_time():
    answerpin("import", write(bare(question="Why is it so?")))
    assert answerpin("queue").endswith("- Why is it so?\n")


def test_backup_and_forget():
    answerpin("import", THREADS)
    answerpin("backup", "copy.db")
    assert stat.S_IMODE(Path("copy.db").stat().st_mode) == 0o600
    assert "exists already" in answerpin("backup", "copy.db", status=1)
    assert "Erased 1 message of" in answerpin("forget", "cy")
    answerpin("import", THREADS)
    assert "Loop over a copy" not in answerpin("export")
    assert "Loop over a copy" in answerpin("--db", "copy.db", "export")
    answerpin("forget", "--everything", keys="n\n", status=1)
    assert "Erased 5 threads" in answerpin("forget", "--everything", "--yes")


def test_a_missing_or_damaged_database_is_named():
    assert "there is no folder data" in answerpin("--db", "data/a.db", "import", THREADS, status=1)
    assert "no database at answerpin.db" in answerpin("status", status=1)
    Path("answerpin.db").write_bytes(b"not a database" * 100)
    assert "damaged" in answerpin("status", status=1)


def test_every_command_is_documented():
    page = (DOCS / "commands.md").read_text()
    assert [name for name in main.list_commands(None) if f"`{name}`" not in page] == []
