"""The real process, serving all three platforms at once."""

import asyncio
import sqlite3

import pytest

from answerpin.bot.store.database import Store
from answerpin.engine.text import ENGLISH
from tests.platforms import kills, stories
from tests.platforms.process import serving
from tests.platforms.world import until


async def test_kills_lose_nothing_and_repeat_nothing(tmp_path):
    outcomes, acknowledged, lost = await kills.play(tmp_path, rounds=10, seed=0, kill=True)
    expected = {
        "confirmed": (["answer"], ["answer"]),
        "overruled": (["other"], ["other"]),
        "deleted": ([], []),
        "vague": ([], ["tips"]),
        "fixed": ([], []),
    }
    assert outcomes == [expected[plot] for plot in kills.PLOTS * 2]
    assert (acknowledged, lost) == (2, 0)


async def test_one_platform_failing_stops_no_other_and_sigterm_is_clean(tmp_path):
    async with serving(tmp_path, start=False) as (bot, worlds):
        secrets = [secret for world in worlds.values() for secret in world.environment.values()]
        worlds["slack"].revoke_credentials()
        await bot.start(wait=False)
        await until(
            lambda: bot.log.read_text().count("connected to") == 2 and "stopped" in bot.log.read_text(), seconds=90
        )
        for platform in ("discord", "discourse"):
            thread, answer = await stories.confirmed(worlds[platform], 1)
            assert await until(lambda world=worlds[platform], thread=thread: world.pins(thread)) == {answer}
        states = {"discord": "connected", "slack": "stopped", "discourse": "connected"}
        assert await bot.health() == (503, {"ok": False, "communities": states})
        second = await bot.launch()
        assert await second.wait() == 1
        await bot.stop()
        log = bot.log.read_text()
        assert bot.process.returncode == 0
        assert "SLACK_BOT_TOKEN" in log
        assert "another answerpin is already running" in log
        assert "Traceback" not in log
        assert not any(secret in log for secret in secrets)


async def test_a_full_disk_is_reported_and_made_good(bot, world, caplog):
    core = bot.service.communities[0]._runtime
    thread, answer = await stories.confirmed(world, 1)
    await until(lambda: world.pins(thread))
    await bot.rest()
    await core.db(core.store.rows, "PRAGMA max_page_count = 1")  # SQLite now reports a full disk on growth.
    long_thread = await world.ask("ann", stories.title(2), "Why is this so slow? " + "Some more words. " * 100)
    replies = [await world.reply(long_thread, "bo", f"Number {n}. " + "And more words. " * 100) for n in range(8)]
    await until(lambda: "the disk is full" in caplog.text)
    await core.db(core.store.rows, "PRAGMA max_page_count = 1000000")
    await until(lambda: [len(case.thread.replies) for case in bot.cases()] == [2, len(replies)], "the catch-up")
    assert world.pins(thread) == {answer}


async def test_a_press_on_a_locked_database_is_not_acknowledged(bot, world, caplog):
    core = bot.service.communities[0]._runtime
    thread, answer = await stories.confirmed(world, 1)
    await until(lambda: world.pins(thread))
    await bot.rest()
    await core.db(core.store.rows, "PRAGMA busy_timeout = 10")
    other = sqlite3.connect(bot.database, isolation_level=None)
    other.execute("BEGIN IMMEDIATE")
    marking = asyncio.create_task(world.mark(thread, "ann", answer))
    await until(lambda: "keeps it locked" in caplog.text)
    other.close()
    # A platform that keeps the command, as a forum does, may be served once the lock is gone.
    acknowledged = ENGLISH("receipt.marked") in await marking
    assert bot.cases()[0].thread.accepted == ((answer,) if acknowledged else ())


@pytest.mark.parametrize("platform", ["slack"])
async def test_a_thread_that_cannot_be_evaluated_holds_up_no_other(bot, world, caplog):
    broken = await stories.vague(world, 1)
    await until(lambda: world.notes(broken))
    with Store.open(bot.database) as store:
        store.run("UPDATE posts SET body = CAST(body AS BLOB)")
    await world.reply(broken, "cy", "Which error?")
    await until(lambda: "could not be evaluated" in caplog.text)
    thread, answer = await stories.confirmed(world, 2)
    assert await until(lambda: world.pins(thread)) == {answer}
