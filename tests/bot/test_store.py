import sqlite3
import stat

import pytest

from answerpin.bot.store import erasure, optouts
from answerpin.bot.store.database import Store
from answerpin.engine import limits
from answerpin.engine.events import Actor, Deleted, PinsSeen, Reacted, Skipped, Snapshot, ThreadRef
from answerpin.models.errors import AnswerpinError
from tests.bot.simulated_bot import ANN, BO, HERE, MOD, NOTHING, QUESTION, START, SimulatedBot, posted, solved


def stored_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir())


def bodies(bot):
    return [post.body for post in bot.context.thread.posts]


def test_only_the_owner_can_read_the_database(tmp_path):
    bot = solved(tmp_path / "a.db")
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {0o600}
    bot.store.close()


def test_a_newer_database_is_refused_untouched(tmp_path):
    with Store.open(path := tmp_path / "a.db", create=True) as store:
        store.run("INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('answerpin', 'm999_future')")
    before = path.read_bytes()
    with pytest.raises(AnswerpinError, match="newer answerpin"):
        Store.open(path)
    assert path.read_bytes() == before


def test_another_programs_database_is_refused(tmp_path):
    sqlite3.connect(path := tmp_path / "a.db").execute("CREATE TABLE recipes (name)").connection.close()
    with pytest.raises(AnswerpinError, match="another program"):
        Store.open(path)


def test_a_batch_of_events_is_stored_whole_or_not_at_all():
    def events():
        yield posted("q", "ann", "Why?", START)
        raise RuntimeError

    bot = SimulatedBot()
    with pytest.raises(RuntimeError):
        bot.dispatcher.receive(events(), START)
    assert bot.thread_id is None


def test_a_snapshot_deletes_what_it_lacks_and_restores_what_it_holds():
    bot = SimulatedBot()
    question, reply = posted("q", "ann", "Why?", START), posted("1", "bo", "So.", START + 1)
    bot.send(question, reply, Reacted(HERE, "q", BO, "👍", START))
    bot.send(Snapshot(HERE, START - 1, (question,)))
    assert bodies(bot) == ["Why?", "So."], "the reply came while the thread was being read"
    bot.send(Snapshot(HERE, bot.now, (question,), all_reactions=True))
    bot.send(reply)
    assert (bodies(bot), bot.context.thread.question.reactions) == (["Why?"], ())
    bot.send(Deleted(HERE))
    bot.send(Snapshot(HERE, bot.now, (question, reply)))
    assert bodies(bot) == ["Why?", "So."]


def test_a_tick_on_another_bots_reply_settles_the_thread():
    bot = SimulatedBot(mark_emoji=frozenset("✅"))
    bot.ask()
    bot.send(Skipped(HERE, "1", bot.now), Reacted(HERE, "1", ANN, "✅", bot.now))
    assert bot.context.feedback.settled


def test_replies_past_the_limit_are_not_kept(monkeypatch, caplog):
    monkeypatch.setattr(limits, "REPLIES", 3)
    bot = solved()
    bot.say("4", "bo")
    assert len(bot.context.thread.replies) == 3
    assert "limit of 3 replies" in caplog.text


@pytest.mark.parametrize("how", ["deleted", "forgotten", "expired", "community"])
def test_erased_text_leaves_the_file(tmp_path, how):
    bot = solved(tmp_path / "a.db")
    assert b"secret remedy" in stored_bytes(tmp_path)
    if how == "deleted":
        bot.send(Deleted(HERE, "2"))
    elif how == "forgotten":
        erasure.forget_person(bot.store, "help", "cy", bot.now)
    elif how == "expired":
        erasure.expire(bot.store, bot.now, bot.now)
    else:
        erasure.forget_community(bot.store, "help")
    assert bot.store.flush()
    assert b"secret remedy" not in stored_bytes(tmp_path)
    bot.store.close()


def test_a_forgotten_member_does_not_return_with_history():
    bot = solved()
    bot.press("mark", "1", ANN)
    erasure.forget_person(bot.store, "help", "ann", bot.now)
    optouts.opt_in(bot.store, "help", "ann", bot.now)
    bot.send(Snapshot(HERE, bot.now + 1, (posted("q", "ann", QUESTION, START),)))
    assert (bot.context, bot.shows) == (None, NOTHING)
    assert "'ann'" not in "".join(bot.store.connection.iterdump())


def test_forgetting_stops_at_the_community():
    bot = solved()
    bot.ask(ref=ThreadRef("other", "python", "t"))
    erasure.forget_person(bot.store, "help", "ann", bot.now)
    assert bodies(bot) == [QUESTION]


def test_an_expired_thread_keeps_its_pin_which_never_becomes_a_label():
    bot = solved()
    assert erasure.expire(bot.store, START, bot.now) == 0
    assert erasure.expire(bot.store, bot.now, bot.now) == 1
    assert erasure.expire(bot.store, bot.now, bot.now) == 0
    bot.send(Snapshot(HERE, bot.now, (posted("q", "ann", QUESTION, START), PinsSeen(HERE, frozenset("2"), bot.now))))
    bot.wait()
    assert (bot.context, bot.state.pin) == (None, "2")
    assert bot.store.value("SELECT (SELECT count(*) FROM feedback) + (SELECT count(*) FROM people)") == 0


def test_opting_out_neither_gains_nor_loses_authority():
    bot = solved()
    bot.tell("pin", "1", Actor("eve"))
    bot.press("reject", "2", MOD)
    for person in ("eve", "mod"):
        erasure.forget_person(bot.store, "help", person, bot.now)
    bot.tell("pin", "3", Actor("eve"))
    feedback = bot.context.feedback
    assert (feedback.accepted, feedback.votes, list(feedback.rejected), feedback.pinned) == ({}, {}, ["2"], {"1", "3"})
    assert not {"eve", "mod"}.intersection(bot.store.column("SELECT person FROM feedback"))
