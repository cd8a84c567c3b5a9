"""Community models shed what was erased."""

import time
from contextlib import closing

from answerpin.bot.config import Config
from answerpin.bot.service import jobs
from answerpin.bot.service.runtime import Runtime
from answerpin.bot.store import erasure, model_versions
from answerpin.engine.events import Deleted
from answerpin.engine.playback import ref_of
from tests.bot.site import DISCORD
from tests.engine import guild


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
