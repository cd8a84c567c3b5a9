"""Slack's own ways of telling what happened in a thread."""

import pytest

from answerpin.adapters import event_queue
from answerpin.adapters.contract import NeedsAdmin, NotFound
from answerpin.engine.events import ThreadRef
from tests.platforms.harness import ANSWER, CLEAR, TITLE, VAGUE, WORKED
from tests.platforms.slack.workspace import ELSEWHERE, HELP
from tests.platforms.test_scenarios import shows, solved_thread
from tests.platforms.world import until

MARKS = 'mark_emoji = ["✅"]'


def stored(bot):
    return b"".join(path.read_bytes() for path in bot.database.parent.glob("answerpin.db*"))


async def test_a_broadcast_reply_with_a_file_is_a_reply_and_notices_and_other_channels_are_not_kept(bot, world):
    world.say(ELSEWHERE, "UANN", "an unwatched secret")
    notice = world.say(HELP, "UBO", "<@UBO> has joined the channel", subtype="channel_join")
    await world.reply(notice, "cy", "Welcome!")
    thread = await world.ask("ann", TITLE, CLEAR)
    file = {"id": "F1", "name": "fix.png", "mimetype": "image/png"}
    answer = world.say(HELP, "UCY", ANSWER, thread, subtype="thread_broadcast", files=[file])
    world.say(HELP, "UANN", WORKED, thread, subtype="file_share")
    await shows(bot, world, thread, pins=[answer], about=[answer])
    [case] = bot.cases()
    assert case.thread.replies[0].body.endswith("/F1/fix.png>")
    assert b"unwatched secret" not in stored(bot)
    world.change(HELP, answer, files=[{"id": "F1", "mode": "tombstone"}])
    await until(lambda: bot.cases()[0].thread.replies[0].body == ANSWER, "the deleted file to go")


async def test_a_link_preview_is_no_edit_and_of_two_edits_in_a_second_the_last_wins(bot, world):
    thread = await world.ask("ann", TITLE, CLEAR)
    await bot.knows("drop the empty values")
    await bot.rest()
    reads = world.calls["conversations.replies"]
    world.change(HELP, thread, attachments=[{"title": "A page", "text": "words from the preview"}])
    reply = await world.reply(thread, "bo", "first")
    await bot.knows("first")
    assert world.calls["conversations.replies"] == reads
    assert b"words from the preview" not in stored(bot)
    for text in ("zebra", "apple"):
        world.change(HELP, reply, text=text, edited={"user": "UBO", "ts": thread.partition(".")[0] + ".000000"})
    await bot.knows("apple")


@pytest.mark.parametrize("away", [False, True], ids=["live", "away"])
async def test_a_tombstone_takes_the_question_the_note_and_the_pin_with_it(bot, world, away):
    thread, answer = await solved_thread(world)
    await shows(bot, world, thread, pins=[answer], about=[answer])
    world.deaf = away
    await world.delete(thread, thread)
    if away:
        await bot.restart()
    await shows(bot, world, thread)
    assert bot.cases() == []
    await bot.stop()
    assert b"drop the empty values" not in stored(bot)


async def test_a_deleted_question_leaves_nothing_and_a_deleted_tips_note_stays_away(bot, world):
    plain, vague = await world.ask("bo", TITLE, CLEAR), await world.ask("ann", TITLE, VAGUE)
    await shows(bot, world, vague, about=[None])
    await world.delete(plain, plain)
    await world.delete(vague, world.notes(vague)[0].id)
    await until(lambda: [case.feedback.tips_dismissed for case in bot.cases()] == [True], "both deletions")
    await shows(bot, world, vague)


async def test_reactions_find_their_thread_and_mark_only_with_rights(start, world):
    thread = await world.ask("ann", TITLE, CLEAR)
    answer = await world.reply(thread, "cy", "Copy the keys first.")
    bot = await start(defaults=MARKS)
    world.react(HELP, "UDEE", answer, "white_check_mark")
    world.react(HELP, "UBO", answer, "+1::skin-tone-4")
    await until(lambda: [len(c.thread.replies[0].reactions) for c in bot.cases() if c.thread.replies] == [1], "+1")
    [case] = bot.cases()
    assert (case.thread.accepted, list(case.feedback.votes)) == ((), ["UDEE"])
    world.react(HELP, "UADMIN", answer, "white_check_mark")
    await shows(bot, world, thread, pins=[answer], about=[answer])
    assert bot.cases()[0].thread.accepted == (answer,)
    await world.press(thread, "ann", "Not it")
    await bot.restart()
    await shows(bot, world, thread)


async def test_a_tick_or_a_pin_on_the_question_leaves_the_marked_reply_alone(start, world):
    bot = await start(defaults=MARKS)
    thread, answer = await solved_thread(world)
    await world.mark(thread, "ann", answer)
    await world.pin(thread, "mod", thread)
    world.react(HELP, "UANN", thread, "white_check_mark")
    world.react(HELP, "UBO", thread, "eyes")
    await until(lambda: bot.cases()[0].thread.question.reactions, "the reaction")
    assert bot.cases()[0].thread.accepted == (answer,)


async def test_replies_to_an_old_question_during_downtime_are_caught_up(stopped_bot, world):
    world.clock_offset = -20 * 86_400
    thread = await world.ask("ann", TITLE, CLEAR)
    for number in range(5):
        await world.ask("bo", "Old and quiet", str(number))
    world.clock_offset, world.page_size = 0, 2
    await stopped_bot.start()
    await stopped_bot.stop()
    answer = await world.reply(thread, "cy", ANSWER)
    await world.reply(thread, "ann", WORKED)
    await stopped_bot.start()
    await shows(stopped_bot, world, thread, pins=[answer], about=[answer])
    assert len(stopped_bot.cases()) == 1


async def test_what_a_full_backlog_drops_is_read_from_slack(start, world, monkeypatch):
    monkeypatch.setattr(event_queue, "BACKLOG", 3)
    bot = await start(defaults="tips = false")
    for number in range(20):
        await world.ask("ann", "Question", str(number))
    await until(lambda: len(bot.cases()) == 20, "every question")
    assert world.calls["conversations.replies"] > 0


@pytest.mark.parametrize("away", [False, True], ids=["live", "away"])
async def test_a_members_post_through_an_app_is_theirs_and_the_apps_own_is_not(bot, world, away):
    world.deaf = away
    thread = await world.ask("ann", TITLE, CLEAR)
    await world.reply(thread, "relay", "Forwarded to the team.", bot=True)
    answer = world.say(HELP, "UCY", ANSWER, thread, bot_id="B0OTHER", app_id="A0OTHER")
    if away:
        await bot.restart()
    await bot.knows("iterate over it")
    assert [(reply.id, reply.author) for reply in bot.cases()[0].thread.replies] == [(answer, "UCY")]


async def test_an_event_that_meets_an_outage_is_caught_up(bot, world):
    thread = await world.ask("ann", TITLE, CLEAR)
    await bot.rest()
    world.fail("users.info", 503)
    world.say(HELP, "UCY", ANSWER, thread, bot_id="B0OTHER")
    await bot.knows("iterate over it")


async def test_a_mark_on_an_old_unknown_reply_outlasts_an_outage(start, world, monkeypatch):
    monkeypatch.setattr(event_queue, "RETRY_SECONDS", 0.05)
    world.clock_offset = -60 * 86_400
    thread, answer = await solved_thread(world)
    world.clock_offset = 0
    bot = await start(defaults=MARKS)
    world.fail("conversations.replies", 503)
    world.react(HELP, "UANN", answer, "white_check_mark")
    await shows(bot, world, thread, pins=[answer], about=[answer])


@pytest.mark.parametrize("announced", [True, False])
async def test_a_channels_threads_are_gone_only_if_slack_said_that_it_was_deleted(bot, world, announced):
    thread = await world.ask("ann", TITLE, CLEAR)
    await bot.rest()
    del world.channels[HELP]
    if announced:
        world.emit({"type": "channel_deleted", "channel": HELP})
    await bot.rest()
    with pytest.raises(NotFound if announced else NeedsAdmin):
        await bot.service.communities[0].adapter.read(ThreadRef("help", HELP, f"{HELP}-{thread}"))


async def test_odd_events_are_acknowledged_and_stop_nothing(bot, world):
    world.fail("users.info", 429)
    world.emit({"type": "message", "channel": HELP, "ts": 12, "text": ["?"]})
    world.emit({"type": "message", "channel": HELP, "subtype": "message_changed"})
    world.emit({"type": "pin_added", "channel_id": HELP, "user": "UBO", "item": {"type": "file"}, "event_ts": "1.1"})
    world.emit({"type": "tokens_revoked", "tokens": {"oauth": ["UBO"]}})
    thread, answer = await solved_thread(world)
    await shows(bot, world, thread, pins=[answer], about=[answer])
    assert world.unacknowledged == {}


async def test_an_uninstall_stops_the_adapter_and_names_the_token(bot, world, caplog):
    world.revoke_credentials()
    world.emit({"type": "app_uninstalled"})
    await until(lambda: bot.service.communities[0].state == "stopped", "the adapter to stop")
    assert "SLACK_BOT_TOKEN" in caplog.text
