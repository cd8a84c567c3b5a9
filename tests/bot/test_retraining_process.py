"""Retraining runs apart from the bot, one at a time, and may be killed."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock

from answerpin.bot.config import Config, Learning, Models
from answerpin.bot.learning.process import retrain_in_subprocess
from answerpin.bot.service import jobs
from answerpin.bot.service.runtime import Runtime
from answerpin.bot.store import model_versions
from tests.engine import guild

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it finds processes in /proc")


async def test_a_scheduled_retraining_that_fails_is_due_again(site):
    with closing(Runtime(Config(learning=Learning(retrain_every_days=7)), site.store)) as runtime:
        with FileLock(f"{site.path}.retrain.lock"):
            await jobs.update_models(runtime, ["guild"])
        assert site.states() == []
        await jobs.update_models(runtime, ["guild"])
    assert site.states() == ["serving"]


def test_only_one_retraining_runs_at_a_time(site):
    with FileLock(f"{site.path}.retrain.lock"):
        assert "another retraining is running" in site.run("retrain", code=1)


async def test_retraining_apart_reports_success_and_failure(site):
    broken = await retrain_in_subprocess(Config(models=Models(ranker=site.folder)), site.path, "guild")
    assert broken.startswith("Retraining failed: there is no ranker model")
    assert "Version 1 now serves" in await retrain_in_subprocess(Config(), site.path, "guild")
    assert site.has_learned


def child_of(parent):
    for task in Path(f"/proc/{parent}/task").iterdir():
        for child in (task / "children").read_text().split():
            if b"learning.process" in Path(f"/proc/{child}/cmdline").read_bytes():
                return int(child)
    return None


async def started(parent):
    async with asyncio.timeout(60):
        while (child := child_of(parent)) is None:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    return child


@on_linux
async def test_the_child_gets_no_tokens_and_ends_on_cancellation(site, monkeypatch):
    monkeypatch.setenv("ANY_NAME", "xoxb-secret")
    task = asyncio.create_task(retrain_in_subprocess(Config(), site.path, "guild"))
    child = await started(os.getpid())
    assert b"xoxb-secret" not in await asyncio.to_thread(Path(f"/proc/{child}/environ").read_bytes)
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
    await asyncio.sleep(0.1)
    assert child_of(os.getpid()) is None
    assert site.states() == []


@on_linux
async def test_a_killed_child_is_reported(site):
    task = asyncio.create_task(retrain_in_subprocess(Config(), site.path, "guild"))
    os.kill(await started(os.getpid()), signal.SIGKILL)
    assert "The current model keeps serving" in await task


BOT = """import asyncio, pathlib, sys
from answerpin.bot import config
from answerpin.bot.learning import process
asyncio.run(process.retrain_in_subprocess(config.Config(), pathlib.Path(sys.argv[1]), "guild"))"""


@on_linux
async def test_the_child_dies_with_the_bot(site):
    bot = await asyncio.create_subprocess_exec(sys.executable, "-c", BOT, site.path, stderr=subprocess.PIPE)
    await started(bot.pid)
    bot.kill()
    assert await bot.stderr.read() == b""  # The child shares this pipe, so it has ended too.
    await bot.wait()
    assert site.states() == []


# Kills itself for real just before the given statement of the transaction that stores the outcome.
DOOMED = """import os, signal, sqlite3, sys
from answerpin.bot.cli.main import main
connect = sqlite3.connect
def doomed(*arguments, **options):
    connection, writing = connect(*arguments, **options), []
    def trace(statement):
        writing.extend([1] * (statement == "BEGIN IMMEDIATE"))
        if writing and statement.startswith(sys.argv[2]):
            os.kill(os.getpid(), signal.SIGKILL)
    connection.set_trace_callback(trace)
    return connection
sqlite3.connect = doomed
main(["--db", sys.argv[1], "retrain"])"""


@on_linux
def test_a_kill_leaves_the_current_model_serving(trained):
    trained.add(guild.threads(60, 60, expert=None, word="zap"))
    before = model_versions.data(trained.store, "guild", 1)
    for statement in ("UPDATE models SET active", "COMMIT"):
        done = subprocess.run([sys.executable, "-c", DOOMED, trained.path, statement], cwd=trained.folder, check=False)
        assert done.returncode == -signal.SIGKILL
        assert trained.states() == ["serving"]
        assert model_versions.data(trained.store, "guild", 1) == before
    assert "Version 2 now serves" in trained.run("retrain")
