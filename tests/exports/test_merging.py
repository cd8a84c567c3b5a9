"""Thread files, the round trip through `export`, and what an import does to what is already stored."""

import gzip
import json
import sqlite3
import stat
import time
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from answerpin.adapters.exports.detect import load_paths
from answerpin.adapters.exports.session import ImportSession
from answerpin.bot import importing
from answerpin.bot.config import Config
from answerpin.bot.store import erasure, schedule
from answerpin.bot.store.database import Store
from answerpin.engine.events import Deleted
from tests.bot.simulated_bot import ANN, START, solved
from tests.bot.test_commands import answerpin, write

from .files import chat, contents, dump, exported, imported, message, refused, said, save, thread, topic, workspace

DB = Path("answerpin.db")
SAMPLES = Path(__file__).parents[3] / "shared" / "samples"


def everything():
    return dump(), workspace(), save("7.json", topic()), save("d.json", chat(message(120, 1))), write(thread())


def test_importing_twice_changes_nothing_and_gives_the_bot_no_work():
    paths = everything()
    assert len(imported(*paths)["communities"]) == 5
    before = contents()
    assert answerpin("import", *paths).count("nothing is new") == 5
    assert contents() == before
    assert stat.S_IMODE(DB.stat().st_mode) == 0o600
    with Store.open(DB) as store:
        assert schedule.due(store, time.time(), 1) == []


def test_an_export_round_trips():
    imported(*everything(), write(thread("odd", "a\u2028b\r\n\x00"), name="odd.jsonl"))
    first = answerpin("export")
    Path("out.jsonl.gz").write_bytes(gzip.compress(first.encode()))
    assert not any(tally["changed"] for tally in imported("out.jsonl.gz")["communities"].values())
    answerpin("--db", "copy.db", "import", "out.jsonl.gz")
    assert answerpin("--db", "copy.db", "export") == first


def test_export_labels_only_what_people_marked_and_names_a_live_community_s_platform():
    save("answerpin.toml", '[communities.help]\nplatform = "discord"\nguild = 1\nchannels = [2]')
    bot = solved(DB)
    assert bot.shows == ("2", ("solved", "2"))
    assert "accepted" not in exported()["t"]
    bot.tell("mark", "1", ANN)
    assert (exported()["t"]["accepted"], exported()["t"]["platform"]) == (["1"], "discord")
    assert "there are: help" in answerpin("export", "--community", "hlep", status=1)


def test_the_bot_s_own_pin_does_not_come_back_as_a_label():
    bot = solved(DB)
    imported(write(exported()["t"] | {"accepted": ["2"]}))
    assert "accepted" not in exported()["t"]
    bot.tell("reject", "2", ANN)
    imported("threads.jsonl")
    assert "accepted" not in exported()["t"]


def test_an_old_export_undoes_nothing_that_happened_since():
    bot = solved(DB)
    bot.tell("pin", "1", ANN)
    old = write(exported()["t"])
    bot.edit("1", "bo", "a better answer")
    bot.say("4", "di")
    bot.send(Deleted(bot.ref, "2"))
    bot.tell("unpin", "1", ANN)
    erasure.forget_person(bot.store, "help", "cy", bot.now)
    before = exported()
    assert imported(old)["skipped"] == {"messages of members who opted out": 1}
    assert exported() == before
    bot.send(Deleted(bot.ref))
    assert imported(old)["skipped"] == {"threads that were deleted or erased here": 1}


def test_threads_past_the_retention_period_stay_out():
    save("answerpin.toml", "[privacy]\nretention_days = 30")
    assert imported(save("7.json", topic()))["skipped"]["threads older than privacy.retention_days"] == 1
    assert exported() == {}


def test_a_configured_moderator_s_mark_emoji_is_a_label():
    config = (
        '[defaults]\nmark_emoji = [":+1:"]\n[communities.c]\nplatform = "slack"\nchannels = ["C2"]\nmoderators = ["U9"]'
    )
    save("answerpin.toml", config)
    reply = said(1, "U2", "So.", 0, reactions=[{"name": "+1", "users": ["U9"]}])
    save(workspace() / "random/2023-11-15.json", [reply])
    imported("export")
    assert [its["accepted"] for its in exported().values()] == [[reply["ts"]]]


def test_threads_that_share_an_id_are_all_kept():
    path = write(thread(body="One?", community="a"), thread(body="Two?", community="b"), thread(body="Three?"))
    assert list(imported(path)["communities"]) == ["a", "b", "default"]
    for changed in (3, 0):
        account = imported(path, "--community", "all")
        assert (account["renamed"], account["communities"]["all"]["changed"]) == (2, changed)
    assert [its["question"]["body"] for its in exported("--community", "all").values()] == ["One?", "Two?", "Three?"]


def test_a_comment_with_a_post_s_id_does_not_replace_it():
    its = thread()
    its["question"]["comments"] = [{"id": "1", "body": "Zounds"}]
    imported(write(its | {"accepted": ["1", "0", "9"]}))
    found = exported()["t"]
    assert (found["question"]["comments"][0]["body"], found["replies"][0]["body"]) == ("Zounds", "Like so.")
    assert found["accepted"] == ["1"]


def test_a_broken_line_is_named_and_the_others_are_stored():
    lines = [json.dumps(thread("a")), "{", json.dumps(thread("b", markup="rtf")), json.dumps(thread("c"))]
    output = refused(save("threads.json", "\n".join(lines)))
    assert "threads.json, line 2" in output
    assert "threads.json, line 3" in output
    assert list(exported()) == ["a", "c"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("notes.txt", "hello", "is not a thread file"),
        ("list.json", [thread()], "is not a thread file"),
        ("pretty.json", thread(), "one thread a line"),
        ("list.jsonl", [thread()], "one thread a line"),
        ("cut.json", '{"post_stream": {', "truncated"),
        ("deep.json", '{"a": ' + "[" * 100_000, "nested too deeply"),
        ("half.json", {"post_stream": {"posts": []}}, "missing required field `id`"),
        ("type.json", chat(message(120, 1, type="default ")), "messages[0].type"),
        ("zone.json", json.dumps(topic()).replace(".000Z", ""), "no zone"),
        ("score.jsonl", json.dumps(thread(question={"id": "0", "body": "", "score": 2**63})), "too large"),
    ],
    ids=range(10),
)
def test_other_files_are_refused_with_the_cause(name, text, cause):
    assert cause in refused(save(name, text))


def test_a_folder_with_nothing_to_import_says_so():
    assert "holds nothing to import" in refused(save("photos/cat.png", "").parent)


def test_another_writer_gets_the_lock_between_batches(monkeypatch):
    monkeypatch.setattr(importing, "_BATCH_EVENTS", 1)
    stored = []

    def watched(threads):
        with closing(sqlite3.connect(DB, timeout=0)) as other:
            for found in threads:
                other.execute("BEGIN IMMEDIATE")
                stored.append(other.execute("SELECT count(*) FROM threads").fetchone()[0])
                other.rollback()
                yield found

    session, path = ImportSession(), Path(write(*map(thread, "abc")))
    with Store.open(DB, create=True) as store:
        importing.Importer(store, Config(), session).run(watched(load_paths([path], session)))
    assert stored == [0, 1, 2]


def places(value):
    """Every (container, key) in a JSON value."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


ODD = [None, "", "\ud83d", -1, 10**30, 1e999, True, [], {}, "0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59", "\x00"]


@settings(max_examples=60)
@given(st.integers(0, 3), st.integers(0, 500), st.sampled_from(ODD))
def test_an_odd_value_anywhere_is_stored_or_reported(tmp_path_factory, kind, where, value):
    timed = thread()
    timed["question"]["created"] = "2020-01-01T00:00:00Z"
    day = [said(0, "U1", "How?", 0), said(1, "U2", "So.", 0, pinned_to=["C1"], edited={"ts": f"{START}"})]
    export = [timed, topic(), chat(message(120, 1), message(121, 2, isPinned=True)), day][kind]
    container, key = (spots := list(places(export)))[where % len(spots)]
    container[key] = value
    folder = tmp_path_factory.mktemp("odd")
    if export is day:
        save(folder / "channels.json", [{"id": "C1", "name": "help"}])
    save(folder / "help" / "2023-11-14.json", json.dumps(export))
    session = ImportSession()
    with Store(None) as store:
        importer = importing.Importer(store, Config(), session)
        importer.run(load_paths([folder], session))
        assert importer.tallies or session.faults or session.skipped


@pytest.mark.skipif(not SAMPLES.exists(), reason="needs the real exports in ../shared/samples")
def test_real_exports():
    account = imported(SAMPLES)
    assert {name: (its["threads"], its["replies"]) for name, its in account["communities"].items()} == {
        "ai": (604, 1004),
        "beer.stackexchange.com": (1029, 2277),
        "discourse.urho3d.io": (20, 219),
        "slack-C081MTEGP8B": (35, 228),
        "discord-1361349522684510449": (1, 1),
    }
