"""Paging, rate limits and errors of the Web API, and what `doctor` finds."""

import pytest

from answerpin.adapters.cards import Card, Line
from answerpin.adapters.contract import FatalError, NeedsAdmin, NotFound, NotPossible, TransientError
from answerpin.bot.config import load_config
from answerpin.engine.events import Posted, ThreadRef
from answerpin.models.errors import AnswerpinError
from tests.platforms.harness import Bot
from tests.platforms.slack.server import BOT_TOKEN
from tests.platforms.slack.workspace import BOT_USER, HELP, Channel
from tests.platforms.test_scenarios import answerpin
from tests.platforms.world import until


def ref_of(thread, channel=HELP):
    return ThreadRef("help", channel, f"{channel}-{thread}")


async def long_thread(world, replies):
    thread = await world.ask("ann", "Title", "body")
    return [thread, *[await world.reply(thread, "bo", str(number)) for number in range(replies)]]


async def test_a_long_thread_is_read_whole_through_a_rate_limit(adapter, world):
    posts, world.page_size = await long_thread(world, 7), 3
    world.fail("read", None)
    world.fail("read", 429)
    snapshot = await adapter.read(ref_of(posts[0]))
    assert [event.post.id for event in snapshot.events if isinstance(event, Posted)] == posts
    assert (world.calls["conversations.replies"], world.calls["users.info"]) == (4, 2)
    world.fail("read", None)
    world.fail("read", 503)
    with pytest.raises(TransientError):
        await adapter.read(ref_of(posts[0]))


async def test_slack_is_not_called_again_before_retry_after(adapter, world):
    world.fail("read", 429)
    for _ in range(2):
        with pytest.raises(TransientError) as caught:
            await adapter.threads(HELP, None, None)
        assert 0 < caught.value.after <= 1
    assert world.calls["conversations.history"] == 1


async def test_history_is_listed_past_short_and_empty_pages(adapter, world):
    threads = [await world.ask("ann", "Title", str(number)) for number in range(10)]
    for thread in threads[3:8]:
        await world.delete(thread, thread)
    world.page_size, listed, cursor = 2, [], None
    while True:
        places, cursor = await adapter.threads(HELP, None, cursor)
        listed += places
        if cursor is None:
            break
    assert listed == [ref_of(thread) for thread in reversed(threads[:3] + threads[8:])]


async def test_the_history_limit_on_distributed_apps_is_named(start, world, caplog):
    for number in range(16):
        world.say(HELP, "UANN", str(number), subtype="channel_join")
    world.page_size = 15
    bot = await start()
    await until(lambda: "create an app of your own" in caplog.text, "the advice")
    assert "15 messages" in await world.command("mod", "status")
    await bot.rest()


async def test_an_incomplete_list_of_reactions_removes_none(adapter, world):
    [thread] = await long_thread(world, 0)
    world.react(HELP, "UBO", thread, "eyes")
    assert (await adapter.read(ref_of(thread))).all_reactions
    world.help.messages[thread]["reactions"][0]["count"] = 80
    assert not (await adapter.read(ref_of(thread))).all_reactions


async def test_only_a_missing_thread_is_gone_not_a_channel_that_the_bot_has_left(adapter, world):
    with pytest.raises(NotFound):
        await adapter.read(ref_of("1.000001"))
    with pytest.raises(NotPossible):
        await adapter.read(ThreadRef("help", HELP, "imported-7"))
    world.help.members.remove(BOT_USER)
    for world.help.is_private in (False, True):
        with pytest.raises(NeedsAdmin, match="/invite"):
            await adapter.read(ref_of("1.000001"))


async def test_an_archived_channel_closes_its_threads_and_links_start_with_the_site(adapter, world):
    place = ref_of((await long_thread(world, 0))[0])
    assert (await adapter.read(place)).events[0].post.url.startswith(f"{adapter.site}/archives/")
    assert await adapter.closure(place) is None
    world.help.is_archived = True
    assert await adapter.closure(place) == "closed"


async def test_a_note_for_a_deleted_question_is_not_left_in_the_channel(adapter, world):
    with pytest.raises(NotFound):
        await adapter.post_note(ref_of("1.000001"), "tips", "key", Card((Line(("A tip",)),)))
    assert world.help.messages == {}


async def test_a_note_is_found_by_its_slot_and_another_apps_copy_is_not(adapter, world):
    [thread] = await long_thread(world, 0)
    world.say(HELP, "UOTHER", "copy", thread, bot_id="B0OTHER", blocks=[{"block_id": "answerpin-note-answer"}])
    note = await adapter.post_note(ref_of(thread), "tips", "key", Card((Line(("A tip",)),)))
    await adapter.edit_note(ref_of(thread), "tips", note, Card((Line(("A better tip",)),)))
    assert [await adapter.find_note(ref_of(thread), slot) for slot in ("tips", "answer")] == [note, None]


@pytest.mark.parametrize(
    ("failure", "kind"),
    [
        (502, TransientError),
        (404, TransientError),
        ("internal_error", TransientError),
        ("fatal_error", TransientError),
        ("rate_limited", TransientError),
        ("cannot_reply_to_message", NotPossible),
        ("restricted_action_thread_locked", NotPossible),
        ("is_archived", NeedsAdmin),
        ("restricted_action", NeedsAdmin),
        ("invalid_blocks", NeedsAdmin),
        ("account_inactive", FatalError),
    ],
)
async def test_a_failed_post_is_named_and_never_repeated(adapter, world, failure, kind):
    world.fail("post", failure)
    with pytest.raises(kind) as caught:
        await adapter.post_note(ref_of("1.000001"), "tips", "key", Card((Line(("A tip",)),)))
    assert caught.type is kind
    assert BOT_TOKEN not in str(caught.value)
    assert world.calls["chat.postMessage"] == 1


async def test_doctor_names_each_thing_to_change(world, tmp_path, monkeypatch):
    world.channels |= {"C0OLD": Channel("C0OLD", is_archived=True), "C0STAFF": Channel("C0STAFF", is_private=True)}
    world.watched = [HELP, "C0OLD", "C0STAFF", "C0NONE"]
    world.help.members.remove(BOT_USER)
    world.scopes -= {"pins:write", "groups:history"}
    monkeypatch.setenv("SLACK_APP_TOKEN", "xapp-wrong")
    result = await answerpin(Bot(tmp_path, {"help": world}), "doctor")
    fixes = [line for line in result.output.splitlines() if "FIX" in line]
    causes = [
        "pins:write",
        f"not in channel {HELP}",
        "C0OLD is archived",
        "groups:history",
        "C0NONE",
        "SLACK_APP_TOKEN",
    ]
    assert [cause in fix for cause, fix in zip(causes, fixes, strict=True)] == [True] * 6


@pytest.mark.parametrize(
    ("lines", "advice"),
    [
        ('channels = ["#help"]', "such as C0123456789"),
        ('channels = ["C1"]\napi_url = "http://example.invalid/api/"', "https://"),
        ('channels = ["C1"]\ncommand = "Pin Bot"', '"/answerpin"'),
    ],
)
def test_a_bad_setting_is_answered_with_an_example(tmp_path, lines, advice):
    (path := tmp_path / "answerpin.toml").write_text(f'[communities.a]\nplatform = "slack"\n{lines}')
    with pytest.raises(AnswerpinError, match=advice):
        load_config(path)
