"""Stories that only Discord has, through the whole service."""

import pytest

from tests.platforms.discord import state as s
from tests.platforms.discord.world import BOT_PERMISSIONS, World, buttons
from tests.platforms.harness import ANSWER, CLEAR, DEFAULTS, QUERY, TITLE, VAGUE, WORKED, Bot
from tests.platforms.test_scenarios import shows, solved_thread
from tests.platforms.world import until

under_a_text_channel = pytest.mark.parametrize("kind", [s.TEXT])


@under_a_text_channel
async def test_the_question_is_followed_in_the_parent_channel(bot, world):
    thread = await world.ask("ann", TITLE, VAGUE)
    await shows(bot, world, thread, about=[None])
    await world.edit(thread, thread, CLEAR)
    answer = await world.reply(thread, "cy", ANSWER)
    await world.reply(thread, "ann", WORKED)
    await shows(bot, world, thread, pins=[answer], about=[answer])
    assert "cannot be the solution" in await world.mark(thread, "ann", thread)
    world.state.update_thread(world.thread(thread), archived=True)
    await world.delete(thread, thread)
    await until(lambda: not bot.cases() and not world.notes(thread), "the question and the note to go")
    assert world.thread(thread).metadata["archived"]


@under_a_text_channel
async def test_in_a_thread_started_from_no_message_the_owners_first_words_are_the_question(bot, world):
    ann = world.state.user("ann")
    notice = world.state.send(world.help, ann, TITLE, type=s.THREAD_NOTICE)
    thread = world.state.add_thread(world.help, ann, TITLE, its_id=notice["id"]).id
    await world.reply(thread, "greeter", "Welcome! Say what you have tried.", bot=True)
    await bot.rest()
    question = await world.reply(thread, "ann", CLEAR)
    await bot.knows("drop the empty values")
    assert bot.cases()[0].thread.question.id == question


@under_a_text_channel
async def test_a_private_thread_is_not_stored_even_when_a_moderator_marks_it(bot, world):
    thread = world.state.add_thread(world.help, world.state.user("ann"), "Secret", kind=s.PRIVATE_THREAD).id
    await world.reply(thread, "ann", "Secret question")
    assert "my help channels" in await world.mark(thread, "mod", await world.reply(thread, "cy", "Secret answer"))
    await bot.restart()
    await bot.rest()
    await bot.stop()
    stored = b"".join(path.read_bytes() for path in bot.database.parent.glob("answerpin.db*"))
    assert b"Secret" not in stored
    assert thread.encode() not in stored


async def test_a_review_confirms_an_archived_thread_without_waking_it(stopped_bot, world):
    await stopped_bot.start()
    await stopped_bot.stop()
    thread, answer = await solved_thread(world)
    world.state.update_thread(world.thread(thread), archived=True)
    await stopped_bot.start()
    await stopped_bot.knows(WORKED)
    await stopped_bot.rest()
    review = await world.slash("mod", "answerpin review")
    assert list(buttons(review)) == ["#1 That's it", "#1 Not it"]
    receipt = await world.click("mod", review, "#1 That's it")
    await stopped_bot.rest()
    assert stopped_bot.cases()[0].thread.accepted == (answer,)
    assert (world.writes, world.thread(thread).metadata["archived"]) == ([], True)
    assert (await world.click("mod", receipt, "Undo"))["content"] == "Undone."


@pytest.mark.parametrize(("closing", "said"), [("archived", "archived"), ("locked", "closed")])
async def test_a_mark_waits_for_its_thread_to_reopen_and_says_so(bot, world, closing, said):
    thread = await world.ask("ann", TITLE, CLEAR)
    answer = await world.reply(thread, "cy", "Copy the keys first.")
    await bot.knows("Copy the keys")
    world.state.update_thread(world.thread(thread), **{closing: True})
    assert said in await world.mark(thread, "mod", answer)
    await shows(bot, world, thread)
    world.state.update_thread(world.thread(thread), **{closing: False})
    await shows(bot, world, thread, pins=[answer], about=[answer])


async def test_with_manage_threads_a_mark_is_pinned_in_an_archived_thread_and_only_its_note_waits(bot, world):
    world.permit(BOT_PERMISSIONS | s.MANAGE_THREADS)
    thread = await world.ask("ann", TITLE, CLEAR)
    answer = await world.reply(thread, "cy", QUERY)
    await bot.knows(QUERY)
    world.state.update_thread(world.thread(thread), archived=True)
    assert "archived" not in await world.mark(thread, "mod", answer)
    await shows(bot, world, thread, pins=[answer])
    assert world.writes == ["reopen", "pin", "notice", "archive"]
    await world.reply(thread, "bo", "Good to know")
    await shows(bot, world, thread, pins=[answer], about=[answer])


async def test_a_reminders_button_solves_tags_and_archives_the_thread_and_undo_takes_it_all_back(world, tmp_path):
    world.permit(BOT_PERMISSIONS | s.MANAGE_THREADS)
    world.settings = 'solved_tag = "Solved"'
    options = 'mode = "pin_only"\nremind_after_hours = 0.0001\nclose_solved = true\nclose_wait_seconds = 0.2\n'
    bot = Bot(tmp_path, {"help": world}, DEFAULTS + options)
    await bot.start()
    try:
        thread = await world.ask("ann", TITLE, CLEAR)
        await world.reply(thread, "cy", QUERY)
        [reminder] = await until(lambda: world.notes(thread), "the reminder")
        message, metadata = world.find(thread, reminder.id)[1], world.thread(thread).metadata
        assert message["mentions"] == [world.state.user("ann")]
        receipt = await world.click("ann", message, "Solved")
        await until(lambda: metadata["archived"], "the thread to close")
        assert (world.tags(thread), world.notes(thread)) == (["Solved"], [])
        await world.click("ann", receipt, "Undo")
        await until(lambda: not world.tags(thread), "the tag to go")
        await bot.rest()
        assert (metadata["archived"], world.notes(thread), bot.cases()[0].feedback.declared) == (False, [], None)
    finally:
        await bot.stop()


async def test_a_note_that_an_archived_thread_would_not_let_go_is_removed_when_it_reopens(bot, world):
    world.api.deletes_when_archived = False
    thread, answer = await solved_thread(world)
    await shows(bot, world, thread, pins=[answer], about=[answer])
    world.state.update_thread(world.thread(thread), archived=True)
    await world.delete(thread, answer)
    await shows(bot, world, thread, about=[answer])
    world.state.update_thread(world.thread(thread), archived=False)
    await shows(bot, world, thread)


async def test_losing_the_history_permission_erases_nothing(bot, world, caplog):
    thread, answer = await solved_thread(world)
    await shows(bot, world, thread, pins=[answer], about=[answer])
    world.state.overwrite(world.help, world.bot_role, deny=s.HISTORY)
    await bot.restart()
    await until(lambda: "Read Message History" in caplog.text, "the refused read")
    assert "Read Message History" in await world.command("mod", "status")
    assert [len(case.thread.replies) for case in bot.cases()] == [2]
    world.state.overwrite(world.help, world.bot_role)
    await bot.restart()
    await shows(bot, world, thread, pins=[answer], about=[answer])


async def test_two_servers_share_one_token_and_one_session_and_nothing_else(world, tmp_path):
    second = World(beside=world)
    bot = Bot(tmp_path, {"help": world, "second": second, "again": world})
    await bot.start(wait=False)
    try:
        outposts = bot.service.communities
        await until(lambda: [outpost.state for outpost in outposts] == ["connected", "connected", "stopped"])
        thread, answer = await solved_thread(second)
        await shows(bot, second, thread, pins=[answer], about=[answer])
        assert (len(bot.cases("second")), bot.cases("help"), world.gateway.identifies) == (1, [], 1)
        assert "answered already" not in await world.check("dee", TITLE, CLEAR)
        assert "answered already" in await second.check("dee", TITLE, CLEAR)
    finally:
        await bot.stop()
    await until(lambda: not world.gateway.is_connected, "the session to close")
