"""Typed commands and private messages."""

import re

from tests.platforms.discourse.forum import HELP, OTHER, PRIVATE
from tests.platforms.discourse.test_topics import chatter, noted
from tests.platforms.harness import ANSWER, CLEAR, QUERY, TITLE, VAGUE, WORKED
from tests.platforms.test_scenarios import answerpin, solved_thread
from tests.platforms.world import until


async def accepted_thread(bot, world, category):
    thread = await world.ask("cy", TITLE, CLEAR, category)
    await world.pin(thread, "cy", await world.reply(thread, "mod", ANSWER))
    await until(lambda: bot.cases() and bot.cases()[0].thread.accepted and bot.is_idle())
    return thread


async def test_commands_from_downtime_are_handled_once_in_order_and_are_no_conversation(world, start):
    bot = await start()
    thread = await world.ask("ann", TITLE, CLEAR)
    first, second = await world.reply(thread, "bo", QUERY), await world.reply(thread, "cy", "Or sort them first.")
    await bot.stop()
    commands = [await world.reply(thread, "ann", "@answerpin solution 2")]
    await chatter(world, 120)
    commands += [await world.reply(thread, "ann", "@answerpin this is the solution", to=second)]
    await chatter(world)
    commands += [await world.reply(thread, "ann", "@answerpin undo my feedback"), world.message("dee", "help", VAGUE)]
    await bot.start()
    for command in commands:
        await world.answer_to(command)
    await bot.restart()
    await noted(world, thread, first)
    await bot.rest()
    [case] = bot.cases()
    assert (case.thread.accepted, len(case.thread.replies)) == ((first,), 2)
    assert world.writes.count("message") == 4


async def test_a_link_alone_on_its_line_marks_the_post_that_it_links(world, start):
    bot = await start()
    thread, answer = await solved_thread(world)
    other = await world.reply(thread, "bo", "A dict comprehension does it in one line.")
    await noted(world, thread, answer)
    link = f"{world.url}/t/a-slug/{world.topic(thread).id}/{world.post(other).number}"
    await world.type_command(thread, "ann", f"this is the solution\n{link}")
    assert bot.cases()[0].thread.accepted == (other,)
    await world.command("ann", f"not the solution\n\n{world.url}/p/{other}")
    assert list(bot.cases()[0].feedback.rejected) == [other]


async def test_an_unclear_command_is_answered_once_and_can_be_corrected(world, start):
    bot = await start()
    thread = await world.ask("ann", TITLE, CLEAR)
    reply = await world.reply(thread, "bo", QUERY)
    await world.reply(thread, "dee", "@answerpin thanks a lot!")
    typo = await world.reply(thread, "ann", "@answerpin solutoin 2")
    assert "did not understand" in await world.answer_to(typo)
    await bot.restart()
    await world.edit(thread, typo, "`@answerpin solution 2`, thanks!")
    await noted(world, thread, reply)
    await until(lambda: world.writes.count("message") > 1)
    assert "Marked" in await world.answer_to(typo)
    assert world.writes.count("message") == 2


async def test_history_holds_no_commands(world, start):
    thread = await world.ask("ann", TITLE, CLEAR)
    await world.reply(thread, "ann", "@answerpin this is the solution", to=await world.reply(thread, "bo", QUERY))
    world.message("bo", "Old", "@answerpin optout")
    bot = await start(run=False)
    await answerpin(bot, "backfill")
    await bot.start()
    await bot.rest()
    [case] = bot.cases()
    assert (case.thread.accepted, len(case.thread.replies), world.writes) == ((), 1, [])


async def test_commands_about_what_is_no_reply_mark_nothing_and_category_moderators_have_a_say(world, start):
    world.forum.categories[HELP].moderators.add(world.forum.user("dee"))
    bot = await start()
    thread = await world.ask("ann", TITLE, CLEAR)
    reply = await world.reply(thread, "bo", QUERY)
    assert "no such post" in await world.type_command(thread, "ann", "solution 99")
    assert "no such post" in await world.type_command(thread, "ann", f"solution {world.url}/t/other/101/2")
    assert "cannot be the solution" in await world.type_command(thread, "ann", "solution 3")
    assert "vote" in await world.type_command(thread, "cy", "solution 2")
    assert (bot.cases()[0].thread.accepted, world.notes(thread)) == ((), [])
    assert "Marked" in await world.type_command(thread, "dee", "solution 2")
    await noted(world, thread, reply)


async def test_the_review_card_and_its_receipt_work_in_private(world, start):
    bot = await start(accept_answers=False)
    thread = await world.ask("ann", TITLE, CLEAR)
    answer = await world.reply(thread, "cy", ANSWER)
    await world.reply(thread, "ann", WORKED)
    for post in world.topic(thread).posts:
        post.created -= 86_400  # Too quiet for a note, so it waits for review.
    await bot.knows(WORKED)
    conversation = world.topic(asked := world.message("mod", "A command", "review please"))
    [confirm] = re.findall(r"@answerpin this is the solution \w+", await world.answer_to(asked))
    receipt = await world.answer_to(world.write(conversation, "mod", confirm))
    assert bot.cases()[0].thread.accepted == (answer,)
    [undo] = re.findall(r"@answerpin undo my feedback \w+", receipt)
    assert "Undone" in await world.answer_to(world.write(conversation, "mod", undo))
    assert bot.cases()[0].thread.accepted == ()


async def test_a_restricted_category_is_linked_only_if_everyone_in_the_message_can_read_it(world, start):
    world.channels = [HELP, PRIVATE]
    bot = await start()
    thread = await accepted_thread(bot, world, PRIVATE)
    world.topic(with_group := world.message("cy", TITLE, CLEAR)).groups = [{"id": 41, "name": "friends"}]
    alone, together = world.message("cy", TITLE, CLEAR), world.message("cy", TITLE, CLEAR, also=["dee"])
    for asked in (alone, together, with_group, world.message("dee", TITLE, CLEAR)):
        assert (TITLE in await world.answer_to(asked)) == (asked == alone)
    assert "cannot tell" in await world.command("dee", f"solution {world.url}/t/x/{world.topic(thread).id}/2")


async def test_a_topic_that_has_quietly_left_is_not_linked(world, start):
    bot = await start()
    old = await world.ask("cy", TITLE, CLEAR)
    await world.pin(old, "cy", await world.reply(old, "mod", ANSWER))
    for post in world.topic(old).posts:
        post.created = post.updated = post.created - 30 * 86_400
    await chatter(world)
    await bot.knows("Loop over a copy")
    assert "answered already" in await world.check("dee", TITLE, CLEAR)
    await world.move(old, OTHER)
    assert "answered already" not in await world.check("dee", TITLE, CLEAR)
    await until(lambda: not bot.cases(), "the moved topic to be erased")


async def test_a_draft_can_be_revised_and_a_failed_answer_is_sent_once(world, start):
    await start()
    world.fail("message", 503)
    world.fail("message", 500, applied=True)
    conversation = world.topic(asked := world.message("dee", TITLE, VAGUE))
    assert "Before you post" in await world.answer_to(asked)
    assert "ready to post" in await world.answer_to(world.write(conversation, "dee", CLEAR))
    assert world.writes == ["message"] * 2


async def test_the_bot_stays_out_of_peoples_talk_and_ignores_other_bots(world, start):
    await start()
    world.message("discobot", "Greetings", "Welcome to the forum!")
    conversation = world.topic(asked := world.message("dee", TITLE, VAGUE, also=["bo"]))
    await world.answer_to(asked)
    world.write(conversation, "bo", "I would add the error message.")
    assert "optout" in await world.answer_to(world.write(conversation, "bo", "@answerpin help"))
    assert world.writes == ["message"] * 2


async def test_a_second_check_says_that_the_draft_improved(bot, world):
    assert "last draft" not in await world.check("dee", TITLE, VAGUE)
    assert "It has improved since your last draft." in await world.check("dee", TITLE, CLEAR)
