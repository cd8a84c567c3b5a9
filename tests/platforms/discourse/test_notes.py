"""What notes and tips do to the forum, and what the bot does when the forum refuses them."""

import pytest

from answerpin.adapters.discourse import private_notes
from answerpin.engine.policy import decide
from tests.platforms.discourse.forum import HELP
from tests.platforms.discourse.test_topics import errors, noted
from tests.platforms.harness import ANSWER, CLEAR, QUERY, SECRET, TITLE, VAGUE
from tests.platforms.test_scenarios import shows, solved_thread
from tests.platforms.world import until


def demote(world, trust_level=4):
    world.forum.bot.moderator, world.forum.bot.trust_level = False, trust_level
    world.api.post_seconds = world.api.topic_seconds = 0


async def tipped(world, asker="ann"):
    thread = await world.ask(asker, TITLE, VAGUE)
    await noted(world, thread, None)
    return thread, world.post(world.notes(thread)[0].id)


@pytest.mark.parametrize("staff", [True, False])
async def test_a_note_and_its_edit_bump_nothing(world, start, staff):
    if not staff:
        demote(world)
    await start()
    thread, answer = await solved_thread(world)
    bumped = world.topic(thread).bumped
    await noted(world, thread, answer)
    await world.command("ann", f"solution {world.url}/t/{world.topic(thread).id}/2")
    await until(lambda: "edit" in world.writes)
    assert world.topic(thread).bumped == bumped


async def test_a_bot_that_would_bump_posts_no_note_until_it_is_promoted(world, start, caplog):
    demote(world, trust_level=2)
    bot = await start(accept_answers=False)
    thread, _ = await solved_thread(world)
    assert "would bump" in (await until(lambda: errors(caplog)))[0]
    await shows(bot, world, thread)
    world.forum.bot.trust_level = 4
    await noted(world, *await solved_thread(world))


async def test_tips_leave_a_question_unanswered_and_follow_its_edits(world, start):
    await start()
    thread, tips = await tipped(world)
    topic, before = world.topic(thread), tips.raw
    assert (topic.posts_count, topic.in_progress, topic.may_delete(world.forum.user("ann"))) == (1, False, True)
    assert f"{world.url}/t/-/{topic.id}" in before
    await world.edit(thread, thread, "my script doesn't work, any ideas?")
    await until(lambda: tips.raw != before, "the edit")
    await world.delete(thread, thread)
    await until(lambda: tips.topic.deleted, "the message to be deleted")
    assert world.writes == ["post", "edit", "delete"]


async def test_a_reply_to_tips_is_no_draft_and_keeps_the_conversation(world, start):
    bot = await start()
    thread, tips = await tipped(world)
    world.write(tips.topic, "ann", "Thanks a lot!")
    assert "edit your question" in await world.answer_to(world.write(tips.topic, "ann", "I am on Python 3.12."))
    assert "dismissed" in await world.answer_to(world.write(tips.topic, "ann", "dismiss please"))
    await shows(bot, world, thread)
    assert "withdrawn" in tips.cooked
    assert not tips.topic.deleted
    assert world.writes.count("message") == 2


async def test_tips_that_may_not_be_deleted_any_more_are_emptied(world, start):
    demote(world)
    await start()
    thread, tips = await tipped(world)
    tips.created -= 2 * 86_400
    await world.edit(thread, thread, CLEAR)
    await until(lambda: "withdrawn" in tips.cooked)


async def test_tips_of_an_unknown_outcome_are_sent_once(world, start):
    bot = await start()
    world.fail("post", 500, applied=True)
    thread, _ = await tipped(world)
    await shows(bot, world, thread, about=[None])
    assert world.api.counts["post"] == 1


async def test_public_tips_of_an_earlier_release_are_found_and_withdrawn(world, start):
    await start()
    thread = await world.ask("ann", TITLE, VAGUE)
    old = world.forum.write(
        world.topic(thread), world.forum.bot, "Some tips for you here.\n\n<!-- answerpin tips k -->"
    )
    await until(lambda: "edit" in world.writes)
    await world.edit(thread, thread, CLEAR)
    await until(lambda: old.deleted)
    assert "post" not in world.writes


async def test_at_the_daily_cap_all_else_goes_on_and_the_admin_hears_once(world, start, caplog):
    demote(world)
    world.api.messages_a_day = 1
    await start()
    thread, answer = await solved_thread(world)
    await noted(world, thread, answer)
    await world.mark(thread, "ann", answer)
    vague = await world.ask("bo", "Prices", VAGUE)
    await until(lambda: errors(caplog))
    await world.reply(thread, "dee", "@answerpin this is the solution", to=answer)
    second, answer = await solved_thread(world)
    await until(lambda: world.pins(second) == {answer})
    assert "Undone" in await world.undo(thread, "ann")
    assert "Before you post" in await world.check("dee", TITLE, VAGUE)
    assert "make answerpin a moderator" in await world.command("mod", "status")
    begun = [body["target_recipients"] for *_, body in world.api.requests if "title" in (body or ())]
    assert [begun.count(member) for member in ("bo", "dee")] == [1, 1]
    [error] = errors(caplog)
    assert ("daily cap" in error, world.notes(vague)) == (True, [])


@pytest.mark.parametrize("in_question", [True, False])
async def test_a_warning_outlasts_the_daily_cap(world, start, caplog, monkeypatch, in_question):
    monkeypatch.setattr(private_notes, "_CAPPED_SECONDS", 0.5)
    demote(world)
    world.api.messages_a_day = 1
    await start()
    thread, _ = await tipped(world)
    await (world.ask("bo", "I cannot log in", SECRET) if in_question else world.reply(thread, "bo", SECRET))
    await until(lambda: errors(caplog))
    monkeypatch.setattr(decide, "_TIPS_LATE_SECONDS", 0)
    await until(lambda: world.api.counts["message"], "the warning to be refused")
    world.forum.bot.moderator = True
    [warning] = await until(lambda: world.messages_to("bo"))
    assert "Revoke it" in warning.posts[0].raw


async def test_two_new_conversations_keep_the_forums_pause(world, start, caplog):
    demote(world)
    world.api.topic_seconds = 2
    await start()
    for asker in ("ann", "bo"):
        await world.ask(asker, TITLE, VAGUE)
    await until(lambda: world.messages_to("ann") and world.messages_to("bo"))
    assert world.api.counts["post"] <= 3
    assert not errors(caplog)


async def test_an_asker_who_takes_no_messages_gets_no_tips_and_the_admin_no_error(world, start, caplog):
    demote(world)
    world.forum.user("ann").takes_messages = False
    bot = await start()
    thread = await world.ask("ann", TITLE, VAGUE)
    await until(lambda: world.api.counts["post"])
    await shows(bot, world, thread)
    assert not errors(caplog)


async def test_a_held_note_is_reported_once_and_deleted_if_it_is_approved(world, start, caplog):
    demote(world)
    world.api.moderates = True
    bot = await start(accept_answers=False)
    for _ in range(2):
        await solved_thread(world)
    await until(lambda: world.api.queue)
    await bot.rest()
    [error], [(topic, raw)] = errors(caplog), world.api.queue.values()
    assert "approval" in error
    approved = world.forum.write(topic, world.forum.bot, raw)
    await until(lambda: approved.deleted)


async def test_a_mark_in_a_closed_topic_is_shown_when_it_reopens(world, start):
    bot = await start(accept_answers=False)
    thread = await world.ask("ann", TITLE, CLEAR)
    reply = await world.reply(thread, "bo", QUERY)
    world.topic(thread).closed = True
    assert "closed" in await world.command("ann", f"solution t{world.topic(thread).id}p{reply}")
    await shows(bot, world, thread)
    await bot.stop()
    world.topic(thread).closed = False
    await bot.start()
    await noted(world, thread, reply)


async def test_who_calls_a_closed_topic_solved_hears_that_its_reply_cannot_be_shown_yet(world, start):
    thread, answer = await solved_thread(world)
    world.backdate(thread, 2)
    world.topic(thread).closed = True
    bot = await start(accept_answers=False)
    assert "this thread is closed" in await world.command("ann", f"solved t{world.topic(thread).id}")
    await shows(bot, world, thread)
    world.forum.set_closed(world.topic(thread), world.forum.user("mod"), False)
    await noted(world, thread, answer)


async def test_a_topic_that_is_archived_as_the_bot_posts_is_no_error_and_its_rejection_is_not_repeated(
    world, start, caplog
):
    demote(world)
    bot = await start(accept_answers=False)
    thread, answer = await solved_thread(world)
    world.api.before_post = lambda: setattr(world.topic(thread), "archived", True)
    await until(lambda: world.api.counts["post"])
    await shows(bot, world, thread)
    world.api.before_post, world.topic(thread).archived = None, False
    await noted(world, thread, answer)
    assert not errors(caplog)


async def test_a_read_only_category_is_reported(world, start, caplog):
    world.forum.categories[HELP].read_only = True
    await start()
    await solved_thread(world)
    assert "may not reply in category 5" in (await until(lambda: errors(caplog)))[0]


async def test_a_note_that_is_too_old_to_edit_never_names_the_wrong_reply(world, start, caplog):
    demote(world)
    world.api.edit_seconds = 0
    bot = await start(accept_answers=False)
    thread, answer = await solved_thread(world)
    await noted(world, thread, answer)
    await world.mark(thread, "ann", answer)
    await shows(bot, world, thread, about=[answer])
    await world.mark(thread, "ann", other := await world.reply(thread, "bo", ANSWER.replace("a copy", "a list")))
    await noted(world, thread, other)
    assert not errors(caplog)
