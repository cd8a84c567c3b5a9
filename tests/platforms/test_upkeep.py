"""Deletions that no event tells of, renames, changed configs and wrong clocks, on the running service."""

import asyncio
import dataclasses
import logging
import sqlite3
import time

import pytest

from answerpin.adapters.contract import NeedsAdmin
from answerpin.bot.service import sync
from answerpin.bot.store.database import Store
from answerpin.engine.events import Actor, ThreadRef
from answerpin.models.errors import AnswerpinError
from tests.platforms import stories
from tests.platforms.harness import ANSWER, CLEAR, DEFAULTS, TITLE, Bot
from tests.platforms.test_scenarios import answerpin, shows, solved_thread
from tests.platforms.world import until

on_slack = pytest.mark.parametrize("platform", ["slack"])


async def delete_unnoticed(bot, world, thread, post, monkeypatch):
    """Delete a message while the bot is stopped, in a thread that is too old to be read at the start."""
    monkeypatch.setattr(sync, "_RECENT_THREADS", 0)
    monkeypatch.setattr(sync, "_OLD_THREADS", 0)
    await bot.stop()
    with Store.open(bot.database) as store:
        store.run("DELETE FROM cursors WHERE key GLOB 'seen *'")
    monkeypatch.setattr(sync, "_CLOCK_SLACK", -60)
    await world.delete(thread, post)


def holds(bot, post):
    return any(its.id == post for case in bot.cases() for its in case.thread.posts)


@pytest.fixture
async def solved(bot, world):
    thread, answer = await solved_thread(world)
    await shows(bot, world, thread, pins=[answer], about=[answer])
    return thread, answer


async def test_the_background_recheck_finds_an_old_deletion(bot, world, solved, monkeypatch):
    await delete_unnoticed(bot, world, *solved, monkeypatch)
    await bot.start(wait=False)
    adapter = bot.service.communities[0].adapter
    adapter.capabilities = dataclasses.replace(adapter.capabilities, recheck_seconds=0.1)
    await until(lambda: not holds(bot, solved[1]), "the recheck")
    await shows(bot, world, solved[0])


@pytest.mark.parametrize("asked", ["in a draft", "in a thread"])
async def test_a_deleted_answer_is_not_linked(bot, world, solved, monkeypatch, asked):
    await delete_unnoticed(bot, world, *solved, monkeypatch)
    await bot.start()
    if asked == "in a draft":
        assert "answered already" not in await world.check("dee", TITLE, CLEAR)
    else:
        thread = await world.ask("dee", TITLE, CLEAR)
        await until(lambda: not holds(bot, solved[1]), "the link to be checked")
        await shows(bot, world, thread)
    assert not holds(bot, solved[1])


@on_slack
@pytest.mark.parametrize("said", ["by command", "by reaction"])
async def test_a_deleted_reply_is_not_offered_to_who_says_solved(world, tmp_path, monkeypatch, said):
    bot = Bot(tmp_path, {"help": world}, f'{DEFAULTS}mode = "pin_only"\npin_threshold = 1\nsolved_emoji = ["✅"]')
    await bot.start()
    thread = await world.ask("ann", TITLE, CLEAR)
    await world.reply(thread, "bo", "Build a new dict with a comprehension, and leave out the empty values.")
    answer = await world.reply(thread, "cy", ANSWER)
    await bot.knows(ANSWER[:30])
    await bot.rest()
    await delete_unnoticed(bot, world, thread, answer, monkeypatch)
    await bot.start()
    try:
        if said == "by command":
            offer = await world.mention("ann", "solved", thread)
        else:
            world.tick(thread, "ann")
            offer = await world.private_answer("ann")
    finally:
        await bot.stop()
    assert ("Build a new dict" in offer, ANSWER[:30] in offer) == (True, False)


@pytest.mark.parametrize("platform", ["discord"])
async def test_backfill_erases_a_thread_that_is_no_longer_listed(bot, world, solved):
    await bot.stop()
    world.state.delete_thread(world.thread(solved[0]))
    assert (await answerpin(bot, "backfill", "--restart")).exit_code == 0
    assert bot.cases() == []


async def test_a_rename_keeps_opt_outs_and_makes_no_label_of_the_bots_pin(bot, world, solved):
    thread, answer = solved
    await world.command("dee", "optout")
    await bot.stop()
    renamed = Bot(bot.database.parent, {"support": world})
    await renamed.start()
    try:
        await world.reply(thread, "dee", "A private aside, to be ignored.")
        await world.reply(thread, "bo", "That is nice to know, I think.")
        await renamed.knows("nice to know", "support")
        await shows(renamed, world, thread, pins=[answer], about=[answer])
    finally:
        await renamed.stop()
    [case] = renamed.cases("support")
    assert (case.thread.accepted, len(case.thread.replies), renamed.cases("help")) == ((), 3, [])


async def test_a_restore_keeps_the_bots_pin_its_own_and_a_mark_that_it_shows(bot, world, tmp_path):
    backup = str(tmp_path / "copy")
    await answerpin(bot, "backup", backup)
    thread, answer = await solved_thread(world)
    await shows(bot, world, thread, pins=[answer], about=[answer])
    marked = await world.ask("dee", stories.title(1), CLEAR)
    reply = await world.reply(marked, "bo", "A comprehension does it.")
    await bot.knows("comprehension")
    await world.mark(marked, "mod", reply)
    await shows(bot, world, marked, pins=[reply], about=[reply])
    await bot.stop()
    assert (await answerpin(bot, "restore", backup)).exit_code == 0
    await bot.start()
    await shows(bot, world, thread, pins=[answer], about=[answer])
    await shows(bot, world, marked, pins=[reply], about=[reply])
    assert [case.thread.accepted for case in bot.cases()] == [(), (reply,)]


@pytest.mark.parametrize("platform", ["discord"])
async def test_a_forward_goes_when_the_original_s_author_opts_out(bot, world, solved):
    reference = {"type": 1, "channel_id": solved[0], "message_id": solved[1]}
    snapshot = {"message": world.state.new_message(world.lobby, world.state.user("cy"), ANSWER)}
    await world.ask("dee", "Is this so?", "", message_reference=reference, message_snapshots=[snapshot])
    await bot.knows(f"> {ANSWER}")
    await world.command("cy", "optout")
    await bot.restart()
    await bot.rest()
    assert not any(ANSWER in post.body for case in bot.cases() for post in case.thread.posts)


@on_slack
async def test_opting_out_asks_first(bot, solved):
    service = bot.service.communities[0]
    asker = bot.cases()[0].thread.question.author
    card = await service.command("optout", Actor(asker), [])
    assert ([button.press for button in card.buttons], len(bot.cases())) == (["erase"], 1)


@on_slack
async def test_a_failing_post_slows_down_and_is_dropped_in_observe_mode(bot, world):
    world.fail("post", 503, times=3)
    thread, _ = await stories.confirmed(world, 1)

    def pause():
        with Store.open(bot.database) as store:
            return store.value("SELECT not_before - ? FROM outbox WHERE slot = 'answer'", time.time()) or 0

    await until(lambda: pause() > 1, "a longer pause")
    await bot.stop()
    bot.config_path.write_text(bot.config_path.read_text().replace("[defaults]", '[defaults]\nmode = "observe"'))
    await bot.start()
    await bot.rest()
    assert world.notes(thread) == []


@on_slack
async def test_a_corrected_clock_loses_no_message_and_no_deletion(bot, world):
    first, answer = await stories.confirmed(world, 1)
    await until(lambda: world.notes(first))
    await bot.stop()
    with Store.open(bot.database) as store:
        store.run("UPDATE cursors SET value = ? WHERE key GLOB 'seen *'", time.time() + 7200)
        store.run("UPDATE posts SET stored = stored + 7200")
    await world.delete(first, answer)
    second, pinned = await stories.confirmed(world, 2)
    await bot.start()
    await shows(bot, world, second, pins=[pinned], about=[pinned])
    assert not holds(bot, answer)


@on_slack
async def test_a_refused_read_is_tried_again(bot, world, solved, monkeypatch):
    service, reads = bot.service.communities[0], []
    read = service.adapter.read

    async def refused_once(place):
        reads.append(place)
        if len(reads) == 1:
            raise NeedsAdmin("invite the bot")
        return await read(place)

    monkeypatch.setattr(service.adapter, "read", refused_once)
    await service.refresh(ThreadRef("help", world.channel, bot.cases()[0].thread.id))
    await bot.rest()
    assert len(reads) == 2


@pytest.mark.parametrize("platform", ["discord"])
async def test_a_mark_in_an_archived_thread_says_so_and_shows_when_it_reopens(bot, world):
    thread = await world.ask("ann", TITLE, CLEAR)
    reply = await world.reply(thread, "bo", "A comprehension does it.")
    await bot.knows("comprehension")
    world.state.update_thread(world.thread(thread), archived=True)
    assert "this thread is archived" in await world.mark(thread, "mod", reply)
    await shows(bot, world, thread)
    await world.reply(thread, "cy", "I wondered about that too.")
    await shows(bot, world, thread, pins=[reply], about=[reply])


@on_slack
async def test_an_event_does_not_silence_the_log(bot, world, caplog):
    caplog.set_level(logging.INFO, "answerpin")
    await world.command("ann", "help")
    assert logging.getLogger("answerpin").level == logging.INFO


@on_slack
async def test_damage_found_while_running_ends_the_service(bot):
    error = sqlite3.DatabaseError("malformed")
    error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
    bot.service.runtime.report("help", error)
    with pytest.raises(AnswerpinError, match="damaged"):
        await asyncio.wait_for(bot.service.wait(), 30)
