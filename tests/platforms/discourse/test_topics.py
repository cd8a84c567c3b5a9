"""What the bot notices and does in topics, with an API key alone."""

import asyncio

import pytest

from answerpin.adapters.discourse import history
from answerpin.engine.events import ThreadRef
from tests.platforms.discourse.forum import HELP, OTHER, PRIVATE, WHISPER, Category
from tests.platforms.harness import ANSWER, CLEAR, QUERY, TITLE, VAGUE, WORKED
from tests.platforms.test_scenarios import answerpin, shows, solved_thread
from tests.platforms.world import until


def stored(bot):
    return b"".join(path.read_bytes() for path in bot.database.parent.glob("answerpin.db*"))


async def noted(world, thread, *about):
    await until(lambda: [note.about for note in world.notes(thread)] == list(about), lambda: world.notes(thread))


async def chatter(world, posts=55):
    """Push everything so far off the list of latest posts."""
    thread = await world.ask("dee", "The weather", "Nice today.", OTHER)
    for _ in range(posts):
        await world.reply(thread, "dee", "Still nice.")


def errors(caplog):
    return [record.getMessage() for record in caplog.records if record.levelname == "ERROR"]


async def test_by_default_the_note_links_the_answer_and_nothing_is_accepted(world, start):
    del world.settings["accept_answers"]
    bot = await start()
    thread, answer = await solved_thread(world)
    await shows(bot, world, thread, about=[answer])
    assert world.writes == ["post"]


async def test_edits_accepts_and_deletions_are_noticed_beyond_the_latest_posts(world, start):
    world.forum.solved_year = 2025
    bot = await start()
    thread = await world.ask("ann", TITLE, VAGUE)
    await noted(world, thread, None)
    other = await world.reply(thread, "bo", QUERY)
    await chatter(world)
    await bot.knows(QUERY)
    await world.edit(thread, thread, CLEAR)
    await noted(world, thread)
    await world.pin(thread, "ann", other)
    await until(lambda: bot.cases()[0].thread.accepted == (other,), "the accept")
    await world.delete(thread, other, by="mod")
    await until(lambda: not bot.cases()[0].thread.replies, "the deletion")


async def test_nothing_private_or_hidden_is_stored_or_credited(world, start):
    bot = await start(hooks=True)
    await world.ask("cy", "Unwatched", "Secret chat", OTHER)
    world.topic(await world.ask("cy", "Unlisted", "Secret unlisted")).visible = False
    await world.reply(str(world.forum.categories[HELP].about.posts[0].id), "cy", "Secret about")
    thread = await world.ask("ann", TITLE, CLEAR)
    await world.reply(thread, "bo", "Maybe reinstall Python?")
    await world.reply(thread, "mod", f"Secret whisper. {ANSWER}", kind=WHISPER)
    world.post(await world.reply(thread, "cy", f"Secret hidden. {ANSWER}")).hidden = True
    await world.reply(thread, "ann", WORKED)
    await world.check("dee", "Secret title", "Secret draft that does not work")
    await bot.knows(WORKED)
    await shows(bot, world, thread)
    assert len(bot.cases()) == 1
    assert b"Secret" not in stored(bot)


async def test_a_hidden_or_deleted_answer_loses_its_note_until_it_is_back(world, start):
    bot = await start()
    thread, answer = await solved_thread(world)
    await noted(world, thread, answer)
    world.post(answer).hidden = True
    await until(lambda: not (world.notes(thread) or world.pins(thread)))
    world.post(answer).hidden = False
    await noted(world, thread, answer)
    await world.delete(thread, answer, by="mod")
    await noted(world, thread)
    await world.recover(answer)
    await shows(bot, world, thread, pins=[answer], about=[answer])
    [case] = bot.cases()
    assert (case.thread.accepted, case.feedback.rejected) == ((), {})


@pytest.mark.parametrize("away", ["unwatched", "unseen", "deleted"])
async def test_a_topic_that_leaves_is_erased_and_returns_with_one_note_and_no_label(world, start, away):
    world.forum.categories[PRIVATE].readers.clear()
    bot = await start()
    thread, answer = await solved_thread(world)
    await noted(world, thread, answer)
    if away == "deleted":
        await world.delete(thread, thread, by="mod")
    else:
        await world.move(thread, OTHER if away == "unwatched" else PRIVATE)
    await until(lambda: not bot.cases() and bot.is_idle(), "the thread to be erased")
    await (world.recover(thread) if away == "deleted" else world.move(thread, HELP))
    await until(bot.cases)
    await shows(bot, world, thread, pins=[answer], about=[answer])
    assert bot.cases()[0].thread.accepted == ()


async def test_topics_and_posts_move_between_watched_places(world, start):
    world.channels = [HELP, OTHER]
    bot = await start()
    first, second = await world.ask("ann", TITLE, CLEAR), await world.ask("dee", TITLE, CLEAR)
    post = world.post(await world.reply(first, "bo", QUERY))
    await bot.knows(QUERY)
    post.topic.posts.remove(post)
    post.topic = world.topic(second)
    post.topic.posts.append(post)
    await world.move(first, OTHER)
    await until(lambda: sorted((c.thread.channel, len(c.thread.replies)) for c in bot.cases()) == [("5", 1), ("6", 0)])


async def test_a_deleted_note_stays_deleted_also_after_downtime(world, start):
    bot = await start(accept_answers=False)
    thread, answer = await solved_thread(world)
    await shows(bot, world, thread, about=[answer])
    await bot.stop()
    await world.delete(thread, world.notes(thread)[0].id, by="mod")
    await bot.start()
    await world.reply(thread, "bo", "Good to know.")
    await bot.knows("Good to know")
    await shows(bot, world, thread)
    assert world.writes == ["post"]


async def test_a_persons_accept_is_never_replaced_even_of_the_post_that_the_bot_once_accepted(world, start):
    bot = await start()
    thread, answer = await solved_thread(world)
    await noted(world, thread, answer)
    await world.unpin(thread, "ann", answer)
    await noted(world, thread)
    await world.pin(thread, "ann", answer)
    await until(lambda: bot.cases()[0].thread.accepted == (answer,))
    other = await world.reply(thread, "bo", "A dict comprehension does it in one line.")
    await world.mark(thread, "mod", other)
    await shows(bot, world, thread, pins=[answer], about=[other])
    assert (world.writes.count("pin"), world.writes.count("unpin")) == (1, 0)


async def test_an_accept_that_comes_while_the_bot_waits_to_accept_is_the_persons(world, start):
    bot = await start()
    world.fail("pin", 429)
    thread, answer = await solved_thread(world)
    await until(lambda: world.api.counts["pin"])
    await world.pin(thread, "ann", answer)
    await until(lambda: bot.cases()[0].thread.accepted == (answer,), "the label")
    await world.type_command(thread, "mod", "not the solution", to=answer)
    await shows(bot, world, thread, pins=[answer])


async def test_an_accept_is_not_cleared_if_the_forum_names_a_person(world, start):
    world.forum.shows_accepter = True
    bot = await start()
    thread, answer = await solved_thread(world)
    await noted(world, thread, answer)
    await world.pin(thread, "mod", answer)
    await world.press(thread, "ann", "Not it")
    await until(lambda: bot.cases()[0].feedback.pinned == {answer})
    assert "unpin" not in world.writes


async def test_a_long_topic_is_read_whole_and_then_cheaply(world, start):
    bot = await start(hooks=True, poll_seconds=3600)
    thread = await world.ask("ann", TITLE, CLEAR)
    topic = world.topic(thread)
    for number in range(300):
        world.forum.write(topic, world.forum.user("bo"), f"Remark {number}")
    await world.pin(thread, "ann", late := str(topic.posts[250].id))
    await until(lambda: [(len(c.thread.replies), c.thread.accepted) for c in bot.cases()] == [(300, (late,))])
    await until(bot.is_idle)
    reads = world.api.counts["read"]
    await world.edit(thread, topic.posts[280].id, "A corrected remark")
    await bot.knows("A corrected remark")
    assert world.api.counts["read"] - reads <= 6


async def test_a_deletion_deep_in_an_old_topic_is_found_by_one_reading(world, start, monkeypatch):
    monkeypatch.setattr(history, "_KEPT_SECONDS", 0)
    thread = await world.ask("ann", TITLE, CLEAR)
    posts = [world.forum.write(world.topic(thread), world.forum.user("bo"), f"Remark {n}") for n in range(200)]
    for post in world.topic(thread).posts:
        post.created = post.updated = post.created - 30 * 86_400
    await chatter(world)
    bot = await start(run=False)
    await answerpin(bot, "backfill")
    await bot.start()
    await bot.rest()
    world.forum.remove(posts[-1], posts[-1].user)
    reads = world.api.counts["read"]
    await bot.service.communities[0].refresh(ThreadRef("help", "5", str(world.topic(thread).id)))
    await until(lambda: len(bot.cases()[0].thread.replies) == 199, "the deletion")
    assert world.api.counts["read"] - reads == 11


async def test_equal_notes_pass_the_duplicate_and_speed_rules_for_members(world, start, caplog):
    world.forum.bot.moderator, world.forum.bot.trust_level, world.api.post_seconds = False, 4, 0.3
    await start()
    for thread in [await world.ask(name, TITLE, VAGUE) for name in ("ann", "bo")]:
        await noted(world, thread, None)
    assert not errors(caplog)


async def test_a_proxys_error_page_erases_nothing(world, start):
    bot = await start()
    await world.ask("ann", TITLE, CLEAR)
    await bot.knows("drop the empty values")
    [outpost] = bot.service.communities
    world.api.outage = 404
    await outpost.refresh(place := await outpost.locate("5", bot.cases()[0].thread.question.id))
    await until(lambda: outpost.state == "connecting")
    assert [case.thread.id for case in bot.cases()] == [place.thread]
    world.api.outage = None
    await until(lambda: outpost.is_current)


async def test_a_revoked_key_stops_the_adapter_and_names_the_variable(world, start, caplog):
    bot = await start()
    world.revoke_credentials()
    await until(lambda: bot.service.communities[0].state == "stopped")
    assert "DISCOURSE_API_KEY" in errors(caplog)[0]


async def test_backfill_lists_a_subcategory_by_latest_without_its_about_topic(world, start):
    world.forum.categories[HELP].parent = Category(1, "support")
    world.forum.categories[HELP].default_view = "top"
    for _ in range(35):
        await world.ask("ann", TITLE, CLEAR)
    bot = await start(run=False)
    assert "read 35 threads" in (await answerpin(bot, "backfill")).output


async def test_doctor_names_each_thing_to_change(world, start):
    await solved_thread(world)
    world.forum.bot.moderator = world.forum.may_accept = False
    world.channels = [HELP, 99, OTHER]
    world.forum.categories[OTHER].read_only = True
    result = await answerpin(await start(run=False, moderators=["mod"]), "doctor")
    for advice in (
        "trust level 4",
        "cannot see category 99",
        "may not reply in category 6",
        "solved plugin",
        "user ids",
    ):
        assert advice in result.output
    assert "5 to fix" in result.output
    assert "read and reply in category 5" in result.output


async def test_doctor_refuses_a_category_name(world, start):
    world.channels = ["#help"]
    result = await answerpin(await start(run=False), "doctor")
    assert result.exit_code != 0
    assert "category id" in result.output


async def test_losing_a_category_erases_nothing(world, start, caplog):
    bot = await start()
    await world.ask("ann", TITLE, CLEAR)
    await bot.knows("drop the empty values")
    await bot.stop()
    world.forum.categories[HELP].readers = set()
    await bot.start()
    await until(lambda: errors(caplog))
    await asyncio.sleep(0.4)
    assert "cannot see category 5" in errors(caplog)[0]
    assert len(bot.cases()) == 1
