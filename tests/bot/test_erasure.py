"""Opt-outs, renames, backups and damage, on real files."""

import json
import signal
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from answerpin.bot.store import optouts, schedule, similar, sites
from answerpin.bot.store.database import Store
from answerpin.engine.events import Deleted, Snapshot, ThreadRef
from answerpin.engine.similarity import read_question
from tests.bot.simulated_bot import ANN, HERE, MOD, NOTHING, QUESTION, START, SimulatedBot, posted, solved
from tests.bot.test_commands import answerpin, bare, write

FORUM = "https://forum.example.org/t/-/1"
DATABASE = Path("answerpin.db")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def thread(community, url=FORUM, *, key="1", **fields):
    question = {"id": "q", "author": "ann", "body": "Why?", "url": url}
    replies = [{"id": "r", "author": "cy", "body": f"remedy {key} in {community}"}]
    return bare() | {"id": key, "community": community, "question": question, "replies": replies} | fields


def remedies():
    threads = map(json.loads, answerpin("export").splitlines())
    return [reply["body"] for its in threads for reply in its["replies"]]


def on_disk(text):
    return any(text.encode() in path.read_bytes() for path in Path().glob("answerpin.*"))


@pytest.mark.parametrize("url", [FORUM, "https://beer.stackexchange.com/q/1"])
def test_an_opt_out_covers_the_sites_other_copies_and_no_other_site(url):
    other = "https://other.example.org/t/-/1"
    answerpin("import", write(thread("help", url), thread("copy", url), thread("elsewhere", other)))
    assert "Erased 2 messages" in answerpin("forget", "cy", "--community", "help")
    answerpin("import", write(thread("later", url)))
    assert remedies() == ["remedy 1 in elsewhere"]


def test_an_opt_out_on_slack_covers_an_export_without_links():
    live = thread("work", "https://acme.slack.com/archives/C1/p1")
    answerpin("import", write(live, thread("export", None, platform="slack")))
    answerpin("forget", "cy", "--community", "work")
    assert remedies() == []


@pytest.mark.parametrize("url", [FORUM, None])
@pytest.mark.parametrize("by_hand", [False, True])
def test_an_opt_out_outlives_a_restore(url, by_hand):
    answerpin("import", write(thread("help", url)))
    answerpin("backup", "copy")
    answerpin("forget", "cy")
    Path("copy").replace(DATABASE) if by_hand else answerpin("restore", "copy")
    answerpin("import", write(thread("help", url, key="2")))
    assert remedies() == []
    assert not on_disk("remedy")


def test_a_restore_keeps_an_opt_in_and_brings_back_nothing_that_was_erased():
    answerpin("import", write(thread("help")))
    answerpin("backup", "copy")
    answerpin("forget", "cy")
    with Store.open(DATABASE) as store:
        optouts.opt_in(store, "help", "cy", time.time())
    answerpin("restore", "copy")
    answerpin("import", write(thread("help", key="2")))
    assert remedies() == ["remedy 2 in help"]


@pytest.mark.parametrize("deleted", ["r", None], ids=["a reply", "the thread"])
def test_a_restore_brings_back_no_deleted_message(deleted):
    answerpin("import", write(thread("help")))
    answerpin("backup", "copy")
    bot = SimulatedBot(DATABASE)
    bot.send(Deleted(ThreadRef("help", "", "1"), deleted))
    bot.store.close()
    answerpin("restore", "copy")
    answerpin("import", write(thread("help")))
    assert (remedies(), on_disk("remedy")) == ([], False)


def test_a_restore_says_when_it_cannot_tell_what_the_bot_has_done_since():
    answerpin("import", write(thread("help")))
    answerpin("backup", "copy")
    DATABASE.write_text("not a database" * 100)
    assert "may count as people's" in answerpin("restore", "copy")
    assert remedies() == ["remedy 1 in help"]


def test_an_older_database_does_not_overrule_a_later_backup():
    bot = solved(DATABASE)
    answerpin("backup", "older")
    bot.wait()
    bot.tell("mark", "1", MOD)
    answerpin("backup", "later")
    bot.store.close()
    Path("older").replace(DATABASE)
    bot = SimulatedBot(DATABASE)
    bot.wait()
    assert bot.state.pin == "2"
    bot.store.close()
    answerpin("restore", "later")
    assert SimulatedBot(DATABASE).state.pin == "1"


def damage(path):
    with closing(sqlite3.connect(path)) as connection:
        [page] = connection.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'reactions'").fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xa5" * 4096)


def test_damage_fails_status_and_only_a_sound_backup_is_restored():
    answerpin("import", write(thread("help")))
    for name in ("good", "bad"):
        answerpin("backup", name)
    damage(Path("bad"))
    damage(DATABASE)
    Path("empty").touch()
    before = DATABASE.read_bytes()
    assert "damaged" in answerpin("status", status=1)
    assert "nothing was restored" in answerpin("restore", "bad", status=1)
    assert "not a backup" in answerpin("restore", "empty", status=1)
    assert DATABASE.read_bytes() == before
    answerpin("restore", "good")
    assert "Threads in help: 1" in answerpin("status")


def test_a_stopped_backup_leaves_no_copy(monkeypatch):
    answerpin("import", write(thread("help")))
    before, run = set(Path().iterdir()), Store.run

    def stopped(store, sql, *values):
        changed = run(store, sql, *values)
        if sql.startswith("VACUUM"):
            assert signal.getsignal(signal.SIGTERM) != signal.SIG_DFL
            signal.raise_signal(signal.SIGTERM)
        return changed

    monkeypatch.setattr(Store, "run", stopped)
    answerpin("backup", "copy", status=1)
    assert set(Path().iterdir()) == before


def test_forget_does_not_say_erased_while_a_reader_keeps_the_text_on_the_disk():
    answerpin("import", write(thread("help")))
    with Store.open(DATABASE) as reader:
        reader.run("BEGIN")
        reader.rows("SELECT * FROM posts")
        said = answerpin("forget", "cy", status=1)
        assert ("Erased" in said, "still on the disk" in said) == (False, True)
    assert not on_disk("remedy")


@pytest.mark.parametrize("name", ["émile", "@ÉMILE", "E\u0301mile", "u7", "@U7"])
def test_forget_finds_a_name_however_it_is_typed(name):
    bot = SimulatedBot(DATABASE)
    bot.send(posted("q", "u7", "Why?", START))
    bot.store.run("UPDATE people SET name = 'Émile'")
    assert "nothing was erased" in answerpin("forget", "emil", status=1)
    assert "Erased 1 message" in answerpin("forget", name)
    bot.store.close()


def test_a_name_goes_with_the_last_message():
    bot = solved()
    bot.say("4", "cy")
    for post, names in [("2", ["Cy"]), ("4", [])]:
        bot.send(Deleted(HERE, post))
        assert bot.store.column("SELECT name FROM people WHERE id = 'cy'") == names


@pytest.mark.parametrize("who", ["cy", "ann"], ids=["solver", "asker"])
@pytest.mark.parametrize("kind", ["solved", "marked"])
def test_a_thread_stays_solved_after_an_opt_out_until_the_answer_is_deleted(who, kind):
    bot = solved()
    if kind == "marked":
        bot.press("mark", "2", ANN)
    optouts.opt_out(bot.store, "help", who, bot.now)
    bot.wait()
    assert bot.shows == ("2", (kind, "2"))
    assert bot.store.value("SELECT solution FROM threads") == ("2" if (who, kind) == ("cy", "marked") else None)
    bot.send(Snapshot(HERE, bot.now, (posted("q", "ann", QUESTION, START),)))
    assert bot.shows == NOTHING


@pytest.mark.parametrize(("press", "reply", "pin"), [("reject", None, None), ("undo", None, None), ("mark", "1", "1")])
def test_a_moderator_can_still_overrule_the_answer_of_a_member_who_opted_out(press, reply, pin):
    bot = solved()
    bot.press("mark", "2", MOD)
    optouts.opt_out(bot.store, "help", "cy", bot.now)
    bot.press(press, reply, MOD)
    bot.wait()
    assert bot.state.pin == pin


def test_a_rename_keeps_the_copy_that_knows_the_bots_pin():
    bot = solved()
    bot.store.remember("help", "seen python", "1")
    optouts.opt_out(bot.store, "help", "dee", bot.now)
    bot.ask(ref=ThreadRef("support", "python", "t"))
    bot.say("2", "cy")
    bot.tell("pin", "2", None)
    assert sites.connect(bot.store, "support", "example.org", ["python"], ["support"], bot.now) == ["help"]
    assert (bot.state.pin, bot.context.feedback.accepted) == ("2", {})
    assert similar.find(bot.store, "support", ["python"], read_question(None, QUESTION, "markdown")) == [bot.thread_id]
    bot.say("5", "dee", "ignored")
    assert [reply.id for reply in bot.context.thread.replies] == ["1", "2", "3"]


@pytest.mark.parametrize(("site", "configured"), [("b.example", ["new"]), ("a.example", ["new", "help"])])
def test_another_site_or_a_community_still_in_use_is_not_taken_over(site, configured):
    bot = solved()
    sites.connect(bot.store, "help", "a.example", ["python"], ["help"], bot.now)
    bot.store.remember("help", "seen python", "1")
    assert sites.connect(bot.store, "new", site, ["python"], configured, bot.now) == []


def test_putting_off_a_thread_does_not_put_off_its_newer_events():
    bot = solved()
    _, version = schedule.version_of(bot.store, bot.thread_id)
    bot.dispatcher.receive([posted("4", "bo", "more", bot.now)], bot.now)
    schedule.defer(bot.store, bot.thread_id, version, bot.now + 3600)
    assert schedule.due(bot.store, bot.now, 1) == [bot.thread_id]


def test_a_message_that_cannot_be_parsed_breaks_no_list_and_its_id_steers_no_terminal():
    deep = "*" * 210 + "a" + "*" * 210
    file = write(bare(question=deep), bare(deep) | {"id": "t\x1b]0;title\x07"})
    answerpin("import", file)
    assert "***" in answerpin("queue")
    answerpin("review")
    answerpin("report")
    error = answerpin("rank", write(bare(deep) | {"id": "t\x1b]0;title\x07"}), status=1)
    assert ("title" in error, "\x1b" in error) == (True, False)
