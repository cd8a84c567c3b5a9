import asyncio
import json
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from filelock import FileLock
from msgspec.structs import replace

from answerpin.bot.cli.main import main
from answerpin.bot.config import Config, Learning, Models, load_config
from answerpin.bot.learning import registry, retrain
from answerpin.bot.learning.process import retrain_in_subprocess
from answerpin.bot.learning.registry import ModelRegistry, read_version
from answerpin.bot.service import jobs
from answerpin.bot.service.community import CommunityService
from answerpin.bot.service.runtime import Runtime
from answerpin.bot.store import erasure, model_versions
from answerpin.bot.store.database import Store
from answerpin.bot.store.ingest import ingest
from answerpin.bot.store.threads import thread_id_of
from answerpin.bot.store.training_data import read_history
from answerpin.engine.events import Actor, Deleted, Reacted
from answerpin.engine.playback import history, ref_of
from answerpin.engine.thread_files import encode_thread
from answerpin.engine.threads import Post
from answerpin.models.ngrams import hash_ngrams
from tests.engine import guild

LATER = guild.threads(20, 900)
DISCORD = '[communities.guild]\nplatform = "discord"\nguild = 1\nchannels = [2]\n'
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it finds processes in /proc")


class Site:
    def __init__(self, folder):
        self.folder, self.path = folder, folder / "answerpin.db"
        self.store = Store.open(self.path, create=True)
        self.registry = ModelRegistry(None, self.store)
        self.configure("")

    def configure(self, text):
        (self.folder / "answerpin.toml").write_text(text)

    def send(self, events):
        ingest(self.store, events, Config().channel_settings, time.time(), "history")

    def add(self, threads):
        self.send(event for thread in threads for event in history(thread))

    def run(self, *arguments, code=0):
        options = ["--config", str(self.folder / "answerpin.toml"), "--db", str(self.path)]
        result = CliRunner().invoke(main, [*options, *arguments], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    def states(self):
        return [json.loads(line)["state"] for line in self.run("models", "--json").splitlines()]

    def model(self, version):
        return read_version(self.store, "guild", version)[0]

    def knows(self, version, word):
        return bool(np.isin(hash_ngrams([word]), self.model(version).corrections.wording.ngrams).all())

    @property
    def has_learned(self):
        return guild.top1(self.registry.ranker("guild"), LATER) > 0.8


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    site.add(guild.threads(60, word="frobnicate"))
    with site.store:
        yield site


@pytest.fixture
def trained(site):
    assert "Version 1 now serves" in site.run("retrain")
    return site


def test_an_adoption_and_a_rollback_reach_a_running_bot(site):
    assert not site.has_learned
    site.run("retrain", "--community", "guild")
    assert site.has_learned
    assert site.registry.ranker("guild") is site.registry.ranker("guild")
    assert site.registry.ranker("another") is site.registry.base
    assert "base model now serves" in site.run("rollback")
    assert not site.has_learned
    assert "already serves" in site.run("rollback", code=1)
    assert "version 7 of guild is not stored" in site.run("rollback", "7", code=1)
    site.run("rollback", "1")
    assert site.has_learned
    assert "guild: version 1 serves" in site.run("models")


def test_rank_uses_the_community_model(trained):
    file = trained.folder / "threads.jsonl"
    file.write_text("\n".join(map(encode_thread, LATER)))
    rows = map(json.loads, trained.run("rank", str(file), "--json").splitlines())
    assert sum(row["ranking"][0]["id"] in t.accepted for row, t in zip(rows, LATER, strict=True)) > 16


def test_it_says_how_many_labels_it_needs_and_shares_none(trained):
    trained.add(guild.threads(12, community="small"))
    assert "at least 28 more threads" in trained.run("retrain", "--community", "small")
    assert "at least 20 more threads" in trained.run("retrain", "--community", "guild")
    assert "there is no community 'typo'" in trained.run("retrain", "--community", "typo", code=1)
    assert trained.states() == ["serving"]


def test_shuffled_labels_leave_the_current_model_serving(trained):
    trained.add(guild.shuffled(guild.threads(60, 60), seed=1))
    assert "refused" in trained.run("retrain")
    assert trained.states() == ["serving"]


def test_pin_precision_applies_at_once_with_or_without_a_community_model(trained):
    for community in ("guild", "another"):
        low, usual, high = (
            ModelRegistry(None, trained.store, precision).ranker(community).thresholds.pin
            for precision in (0.9, Config().learning.pin_precision, 0.98)
        )
        assert low < usual < high
        assert (1 - low) / (1 - high) == pytest.approx(5)


def test_pin_precision_reaches_a_replay(site):
    asked = guild.thread(0).question
    said = [("bo", "Install it with `pip install pyyaml`."), (asked.author, "That worked, thanks!")]
    replies = tuple(Post(str(n), body, author, asked.created) for n, (author, body) in enumerate(said))
    file = site.folder / "threads.jsonl"
    file.write_text(encode_thread(guild.thread(0, replies=replies, accepted=())))
    assert '"pin"' in site.run("replay", str(file), "--json")
    site.configure("[learning]\npin_precision = 0.99999")
    assert '"pin"' not in site.run("replay", str(file), "--json")


def test_a_model_from_another_base_is_cautious_until_it_is_fitted_again(trained, monkeypatch, caplog):
    for module in (registry, retrain):
        monkeypatch.setattr(module, "load_ranker", lambda _: guild.Base())
    stale = ModelRegistry(None, trained.store).ranker("guild")
    assert (stale.is_stale, stale.thresholds) == (True, guild.Base().thresholds)
    assert "another base model" in caplog.text
    assert "Version 2 now serves" in trained.run("retrain")
    assert not ModelRegistry(None, trained.store).ranker("guild").is_stale


def test_it_tells_the_admin_what_members_would_see(site, monkeypatch):
    monkeypatch.setattr(retrain, "load_ranker", lambda _: guild.Base((0.4, 0.9), confirmed=True))
    said = site.run("retrain")
    (row,) = map(json.loads, site.run("models", "--json").splitlines())
    gained = row["right_pins"] - row["previous_right_pins"]
    assert f"On your last 60 threads, compared with the base model: {gained} more right pins" in said
    assert f"{row['right_pins']} (+{gained})" in site.run("models")


def test_only_claims_that_members_saw_count_as_seen(site):
    for number, action in enumerate(["suggest", "solved", "marked"]):
        thread_id = thread_id_of(site.store, ref_of(guild.thread(number)))
        site.store.run("INSERT INTO actions VALUES (NULL, ?, 0, ?, 'answer', 'r0', '[]')", thread_id, action)
    assert read_history(site.store, "guild").claimed == {"t0": {"r0"}, "t1": {"r0"}}


@pytest.mark.parametrize(
    ("config", "platform", "learns"),
    [(DISCORD, None, False), ("", "discord", False), (DISCORD + "train_on_content = true", "discord", True)],
)
def test_discord_text_is_learned_only_with_permission(site, config, platform, learns):
    site.configure(config)
    site.add([guild.thread(60, platform=platform)])
    assert ("No message text" in site.run("retrain")) != learns
    assert site.knows(1, "frobnicate") == learns


def test_withdrawing_the_permission_clears_stored_versions(trained):
    trained.configure(DISCORD)
    trained.run("retrain")
    assert trained.model(1).corrections.wording.ngrams.size == 0


def test_an_erased_member_leaves_every_version_and_rollback_still_works(trained):
    trained.add(guild.threads(90, 60, expert=None, word="zap"))
    trained.run("retrain")
    blobs = [model_versions.data(trained.store, "guild", version) for version in (1, 2)]
    assert all("bo" in trained.model(version).corrections.helpers for version in (1, 2))
    erasure.forget_person(trained.store, "guild", "bo", time.time())
    assert "Too few new labels" in trained.run("retrain")
    assert trained.states() == ["stored", "serving"]
    assert not any("bo" in trained.model(version).corrections.helpers for version in (1, 2))
    on_disk = b"".join(file.read_bytes() for file in trained.folder.glob("answerpin.db*"))
    assert not any(blob[200:260] in on_disk for blob in blobs)
    trained.run("rollback")
    assert (trained.knows(1, "zap"), trained.knows(2, "zap")) == (False, True)
    assert trained.has_learned


async def test_the_running_bot_rids_its_models_of_erased_data_by_itself(trained):
    erasure.forget_person(trained.store, "guild", "bo", time.time())
    with closing(Runtime(Config(), trained.store)) as runtime:
        await jobs.update_models(runtime, ["guild"])
    assert "bo" not in trained.model(1).corrections.helpers
    assert (trained.states(), model_versions.with_erased(trained.store)) == (["serving"], [])


def test_forget_rids_the_models_of_the_member(trained):
    assert "bo" in trained.model(1).corrections.helpers
    trained.run("forget", "bo")
    assert "bo" not in trained.model(1).corrections.helpers


async def test_a_scheduled_retraining_that_fails_is_due_again(site):
    with closing(Runtime(Config(learning=Learning(retrain_every_days=7)), site.store)) as runtime:
        with FileLock(f"{site.path}.retrain.lock"):
            await jobs.update_models(runtime, ["guild"])
        assert site.states() == []
        await jobs.update_models(runtime, ["guild"])
    assert site.states() == ["serving"]


def test_deleted_words_leave_the_model(site):
    secret = guild.threads(4, 60, word="xyzzy")
    site.add(secret)
    site.run("retrain")
    assert site.knows(1, "xyzzy")
    site.send(Deleted(ref_of(thread), thread.accepted[0]) for thread in secret)
    site.run("retrain")
    assert not site.knows(1, "xyzzy")
    assert site.has_learned


def test_a_version_is_discarded_when_too_little_is_left(trained):
    erasure.expire(trained.store, guild.thread(45).question.time, time.time())
    assert "discarded" in trained.run("retrain")
    assert trained.states() == ["discarded"]
    assert trained.registry.ranker("guild") is trained.registry.base


def test_an_erasure_elsewhere_costs_a_version_nothing(trained):
    before, newer = model_versions.data(trained.store, "guild", 1), guild.thread(70)
    trained.add([newer])
    trained.send([Deleted(ref_of(newer), "r0")])
    trained.run("retrain")
    assert model_versions.data(trained.store, "guild", 1) == before


def test_a_damaged_model_is_logged_and_loses_nothing(trained, caplog):
    whole = model_versions.data(trained.store, "guild", 1)
    trained.store.run("UPDATE models SET data = ?", whole[:500])
    assert trained.registry.ranker("guild") is trained.registry.base
    assert "model version 1 of guild is damaged" in caplog.text
    assert "Model: the base model, as community version 1 cannot be read" in trained.run("status")
    assert "damaged" in trained.run("rollback", "1", code=1)
    trained.run("retrain")
    assert trained.states() == ["unreadable", "serving"]
    assert model_versions.data(trained.store, "guild", 1) == whole[:500]
    erasure.forget_person(trained.store, "guild", "bo", time.time())
    trained.run("retrain")
    assert trained.states() == ["discarded", "serving"]


def test_any_damage_to_a_model_is_caught(trained):
    whole, draw = model_versions.data(trained.store, "guild", 1), random.Random(0)
    for _ in range(150):
        damaged = bytearray(whole)
        damaged[draw.choice([draw.randrange(len(whole)), -draw.randrange(1, 400)])] ^= 1 << draw.randrange(8)
        trained.store.run("UPDATE models SET data = ?", bytes(damaged))
        assert trained.states() in (["unreadable"], ["serving"])


def test_reactions_that_only_echo_a_mark_are_not_learned_from(site):
    thread = guild.thread(0)
    reply = next(reply for reply in thread.replies if reply.id in thread.accepted)
    site.send(
        Reacted(ref_of(thread), reply.id, Actor(who), "👍", reply.time + wait) for who, wait in [("a", 0), ("b", 9)]
    )
    replies = read_history(site.store, "guild").contexts[0].thread.replies
    assert [reaction.author for reply in replies for reaction in reply.reactions] == ["a"]


def asked_for_the_version(count):
    for thread in guild.threads(count, 60, accepted=()):
        yield replace(thread, replies=(replace(thread.replies[0], body="Which version are you using?"),))


async def test_the_draft_check_learns_what_helpers_ask_for_and_forgets_it(site):
    site.configure(DISCORD + "train_on_content = true")
    site.add(asked_for_the_version(60))
    config = load_config(site.folder / "answerpin.toml")
    draft = "The export fails with a timeout whenever I pick more than ten files. How do I get it to run?"

    async def asks_for_the_version():
        with closing(Runtime(config, site.store)) as runtime:
            service = CommunityService(runtime, config.communities["guild"])
            return "version" in (await service.check(Actor("ann"), ["2"], None, draft, "markdown")).plain

    assert not await asks_for_the_version()
    assert "helpers here ask more often for the version" in site.run("retrain")
    assert await asks_for_the_version()
    erasure.expire(site.store, guild.thread(100).question.time, time.time())
    site.run("forget", "asker119")
    assert model_versions.request_offsets(site.store, "guild") == {}


def test_what_helpers_ask_for_is_not_learned_without_permission(site):
    site.configure(DISCORD)
    site.add(asked_for_the_version(60))
    site.run("retrain")
    assert model_versions.request_offsets(site.store, "guild") == {}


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
