"""Files that commit edf5ee0 wrote, from invented threads, and what that commit's commands printed about them."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from answerpin.bot.store import moderation, optouts, outbox, similar, sites, solved
from answerpin.bot.store.database import Store
from answerpin.bot.store.threads import load_thread, thread_id_of
from answerpin.engine.events import ThreadRef
from answerpin.engine.similarity import read_question
from tests.bot.test_commands import answerpin, rows

FILES = Path(__file__).with_name("first_release")
EXPECTED = json.loads(gzip.decompress((FILES / "expected.json.gz").read_bytes()))


@pytest.fixture(autouse=True)
def installation(tmp_path, monkeypatch):
    """Its own trained ranker is the base model, so the bundled one plays no part."""
    monkeypatch.chdir(tmp_path)
    Path("answerpin.db").write_bytes(gzip.decompress((FILES / "answerpin.db.gz").read_bytes()))
    Path("answerpin.toml").write_text(f"[models]\nranker = {json.dumps(str(FILES))}")


def test_every_thread_label_and_model_version_is_there():
    assert [json.loads(line) for line in answerpin("export").splitlines()] == EXPECTED["export"]
    assert rows("models") == EXPECTED["models"]
    assert "Model: community version 1" in answerpin("status", "--community", "guild")


def test_pins_notes_feedback_and_opt_outs_are_there():
    with Store.open(Path("answerpin.db")) as store:
        ids = [thread_id_of(store, ThreadRef("help", "python", key)) for key in ("t", "vague", "marked")]
        pinned, vague, marked = (outbox.shown(store, its) for its in ids)
        assert (pinned.pin, pinned.answer.kind, marked.pin, marked.answer.kind) == ("2", "solved", "1", "marked")
        assert vague.tips.tips
        assert list(load_thread(store, ids[0]).feedback.votes) == ["bo"]
        assert list(load_thread(store, ids[2]).feedback.rejected) == ["3"]
        question = read_question("Reverse a list", "How do I reverse a list in place?", "markdown")
        assert similar.find(store, "help", ["python"], question, asked=True) == [ids[2]]
        assert store.recall("help", "seen python")
        sites.link(store, "copy", "forum.example.org")
        optouts.enforce(store, 0)
        assert store.column("SELECT community FROM people WHERE id = 'dee' AND opted_out") == ["copy", "help"]


def test_threads_that_it_scored_are_scored_again_for_their_state():
    with Store.open(Path("answerpin.db")) as store:
        pinned = thread_id_of(store, ThreadRef("help", "python", "t"))
        assert pinned in moderation.unscored(store, moderation.Scope("help"))


def test_indexing_ends_though_a_thread_that_it_indexed_is_no_longer_solved():
    with closing(sqlite3.connect("answerpin.db", isolation_level=None)) as database:
        database.execute("UPDATE outbox SET wanted = 'null'")
    with Store.open(Path("answerpin.db")) as store:
        assert store.row("SELECT 1 FROM vectors JOIN threads ON id = thread WHERE state != 'solved'")
        assert not all(solved.index_upgraded(store) for _ in range(10))


def test_a_backup_upgrades_nothing_so_that_there_is_a_way_back():
    answerpin("backup", "before.db")
    for name in ("answerpin.db", "before.db"):
        with closing(sqlite3.connect(name)) as database:
            assert database.execute("SELECT name FROM _sqlite_migrations").fetchall() == [("m001_first_tables",)]
    answerpin("restore", "before.db", "--yes")
    assert [json.loads(line) for line in answerpin("export").splitlines()] == EXPECTED["export"]


@pytest.mark.parametrize(("model", "options"), [("base", []), ("community", ["--db", "answerpin.db"])])
def test_its_models_rank_as_they_did(model, options):
    for row, before in zip(rows(*options, "rank", FILES / "threads.jsonl"), EXPECTED[model], strict=True):
        assert {reply["id"]: reply["probability"] for reply in row["ranking"]} == pytest.approx(before, abs=0.01)


def test_its_community_model_serves_on_the_bundled_base_and_is_fitted_again():
    Path("answerpin.toml").write_text("")
    alone, with_it = (rows(*options, "rank", FILES / "threads.jsonl") for options in ([], ["--db", "answerpin.db"]))
    assert alone != with_it
    assert all(
        its["ranking"][0]["probability"] <= row["ranking"][0]["probability"]
        for row, its in zip(alone, with_it, strict=True)
    )
    assert "Version 2 now serves" in answerpin("retrain", "--community", "guild")
