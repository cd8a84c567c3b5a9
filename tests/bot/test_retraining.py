import json
import random
import time
from contextlib import closing

import pytest
from msgspec.structs import replace

from answerpin.bot.config import Config, load_config
from answerpin.bot.learning import registry, retrain
from answerpin.bot.learning.registry import ModelRegistry
from answerpin.bot.service.community import CommunityService
from answerpin.bot.service.runtime import Runtime
from answerpin.bot.store import erasure, model_versions
from answerpin.bot.store.threads import thread_id_of
from answerpin.bot.store.training_data import read_history
from answerpin.engine.events import Actor, Reacted
from answerpin.engine.playback import ref_of
from answerpin.engine.thread_files import encode_thread
from answerpin.engine.threads import Post
from tests.bot.site import DISCORD, LATER
from tests.engine import guild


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
