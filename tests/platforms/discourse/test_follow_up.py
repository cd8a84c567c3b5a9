"""Saying "solved" and choosing the reply, warnings, reminders, groups, search and the digest."""

import pytest

from tests.platforms.discourse.forum import HELP, OTHER, PRIVATE, STAFF
from tests.platforms.discourse.test_commands import accepted_thread
from tests.platforms.discourse.test_notes import demote
from tests.platforms.discourse.test_states import TICK, signalled
from tests.platforms.discourse.test_topics import errors, noted
from tests.platforms.discourse.world import text_of
from tests.platforms.harness import CLEAR, QUERY, SECRET, TITLE
from tests.platforms.test_scenarios import answerpin
from tests.platforms.world import until

NEVER_SURE = {"pin_threshold": 1.0, "suggest_threshold": 1.0, "tips": False}


async def thread_of_guesses(world):
    thread = await world.ask("ann", TITLE, CLEAR)
    guesses = {"bo": "Try a copy of the dict.", "cy": "Try a comprehension.", "dee": "Try `pop` after the loop."}
    return thread, {name: await world.reply(thread, name, guess) for name, guess in guesses.items()}


async def message_to(world, member):
    [conversation] = await until(lambda: world.messages_to(member), f"a message to {member}")
    return conversation


def offered(conversation, replies, number):
    return next(reply for name, reply in replies.items() if f"#{number} {name}:" in text_of(conversation.posts[0]))


async def test_who_says_solved_chooses_the_reply_by_its_number_or_with_a_click(world, start):
    bot = await start(defaults=NEVER_SURE)
    thread, replies = await thread_of_guesses(world)
    assert "Only the asker" in await world.type_command(thread, "bo", "this topic is solved")
    assert "Which reply" in await world.type_command(thread, "ann", "this topic is solved")
    await signalled(bot, world, thread, "solved")
    conversation = await message_to(world, "ann")
    assert "changed nothing" in await world.answer_in(conversation, "ann", "it was number 4")
    assert (world.pins(thread), world.notes(thread)) == (set(), [])
    await world.answer_in(conversation, "ann", "it was number 2")
    await noted(world, thread, offered(conversation, replies, 2))
    await world.answer_in(conversation, "ann", "number 1, sorry")
    await noted(world, thread, offered(conversation, replies, 1))
    await world.click("ann", conversation.posts[0], "#3")
    await until(lambda: world.pins(thread) == {offered(conversation, replies, 3)})
    assert len(bot.cases()[0].thread.replies) == 3


async def test_who_reacts_is_offered_the_replies_once_if_they_have_a_say(world, start):
    bot = await start(defaults=NEVER_SURE | {"solved_emoji": [TICK]})
    thread, replies = await thread_of_guesses(world)
    await world.react(thread, "bo", TICK)
    await signalled(bot, world, thread, "reaction")
    await bot.rest()
    assert world.writes == []
    world.fail("message", 500, applied=True)
    await world.react(thread, "mod", TICK)
    conversation = await message_to(world, "mod")
    await bot.rest()
    assert world.writes == ["message"]
    await world.answer_in(conversation, "mod", "it was number 3")
    await noted(world, thread, offered(conversation, replies, 3))


async def test_a_group_gives_its_members_rights_and_not_a_question_leaves_the_queue(world, start):
    world.forum.groups = {"Support": True, "leads": True, str(world.forum.user("cy").id): True}
    world.forum.user("bo").groups, world.forum.user("dee").groups = {"Support"}, {"leads"}
    world.forum.user("eve").groups = {str(world.forum.user("cy").id)}
    bot = await start(helpers=["support"], moderators=["leads", world.forum.user("cy").id])
    thread = await world.ask("ann", TITLE, CLEAR)
    await bot.knows("drop the empty values")
    assert "Only moderators" in await world.command("eve", "queue")
    assert "Only moderators" in await world.command("bo", "status")
    assert "Unanswered: 1" in await world.command("dee", "status")
    assert TITLE in await world.command("bo", "queue")
    assert "left the queue" in await world.type_command(thread, "bo", "this is not a question")
    assert TITLE not in await world.command("bo", "queue")
    assert "Undone" in await world.undo(thread, "bo")
    assert TITLE in await world.command("bo", "queue")


async def test_a_search_finds_only_what_its_readers_can_see_and_help_says_how_to_type(world, start):
    world.channels = [HELP, PRIVATE]
    bot = await start()
    await accepted_thread(bot, world, PRIVATE)
    words = "search RuntimeError removing keys from a dict"
    assert "no solved thread" in await world.command("dee", words)
    assert "Loop over a copy" in await world.command("cy", words)
    public = await world.ask("cy", "How do I install it?", "I cannot find the installer. Where is it?")
    assert TITLE in await world.type_command(public, "cy", words)
    assert [post.user.username for post in world.topic(public).posts] == ["cy", "cy"]
    assert "@answerpin this topic is solved" in await world.command("dee", "help")


async def test_a_secret_in_a_reply_is_warned_of_in_private_until_it_is_dealt_with(world, start):
    bot = await start()
    thread = await world.ask("ann", TITLE, CLEAR)
    world.fail("message", 500, applied=True)
    leak = await world.reply(thread, "bo", SECRET)
    world.topic(thread).closed = True
    warning = await message_to(world, "bo")
    await bot.rest()
    assert "Revoke it" in text_of(warning.posts[0])
    assert "ghp_" not in warning.posts[0].raw
    assert (world.writes, world.notes(thread)) == (["message"], [])
    await world.edit(thread, leak, "This is how I log in: with a token.")
    await until(lambda: warning.deleted)
    world.topic(thread).closed = False
    await world.reply(thread, "cy", SECRET)
    warning = await message_to(world, "cy")
    assert "withdrawn" in await world.answer_in(warning, "cy", "I have dealt with it")
    await until(lambda: "no longer applies" in warning.posts[0].raw)


async def test_a_quiet_asker_is_reminded_once_in_private_and_a_yes_is_enough(world, start):
    bot = await start(defaults=NEVER_SURE | {"remind_after_hours": 0.0001})
    thread, replies = await thread_of_guesses(world)
    reminder = await message_to(world, "ann")
    assert "Helpers do not see" in await world.answer_in(reminder, "ann", "No, I still get the error.")
    await signalled(bot, world, thread, None)
    assert "Which reply" in await world.answer_in(reminder, "ann", "Yes, thank you!")
    await until(lambda: "no longer applies" in reminder.posts[0].raw)
    assert "Marked" in await world.answer_in(reminder, "ann", "it was number 1")
    await until(lambda: world.pins(thread))
    assert world.pins(thread) <= set(replies.values())
    assert world.messages_to("ann") == [reminder]


@pytest.mark.parametrize("category", [STAFF, OTHER])
async def test_the_digest_goes_once_a_day_to_a_topic_that_members_cannot_read(world, start, caplog, category):
    desk = world.topic(await world.ask("mod", "The help desk", "The digest goes here.", category))
    bot = await start(digest_channel=desk.id, digest_hour=0, defaults={"tips": False})
    await world.ask("ann", f"@here {TITLE}", CLEAR)
    await bot.knows("drop the empty values")
    for _ in range(2):
        await bot.service.communities[0].post_digest()
    if category == STAFF:
        [digest] = await until(lambda: desk.posts[1:])
        assert TITLE in text_of(digest)
        assert 'class="mention"' not in digest.cooked
    else:
        assert "staff category" in (await until(lambda: errors(caplog)))[0]
        assert world.writes == []


async def test_doctor_asks_for_a_right_only_where_its_feature_is_on(world, start):
    forum = world.forum
    await world.reply(await world.ask("ann", TITLE, CLEAR), "bo", QUERY)
    desk = world.topic(await world.ask("mod", "The help desk", "The digest goes here.", STAFF))
    forum.groups = {"support": True}

    async def doctor(*, on, **defaults):
        features = {"accept_answers": True, "solved_tag": "solved", "helpers": ["support"], "digest_channel": desk.id}
        world.settings = {"webhook_port": 0, "requests_per_minute": 600_000} | (features if on else {})
        defaults |= {"close_solved": True, "solved_emoji": [TICK]} if on else {}
        return (await answerpin(await start(run=False, defaults=defaults), "doctor")).output

    assert "All is well" in await doctor(on=True)
    demote(world)
    forum.may_accept = forum.has_tags = forum.has_reactions = forum.groups["support"] = False
    assert "All is well" in await doctor(on=False)
    demote(world, trust_level=1)
    assert "All is well" in await doctor(on=False, mode="observe")
    output = await doctor(on=True)
    for advice in (
        "tagging enabled",
        "reactions enabled",
        "named 'support'",
        "may not close",
        "fourth digest",
        "7 to fix",
    ):
        assert advice in output
