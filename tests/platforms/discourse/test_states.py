"""Reading the forum's own signs of "solved", and showing the state with a tag and by closing."""

import json

import pytest

from answerpin.bot.store.database import Store
from tests.platforms.discourse.forum import HELP
from tests.platforms.discourse.test_notes import demote
from tests.platforms.discourse.test_topics import chatter, errors, noted
from tests.platforms.harness import ANSWER, CLEAR, QUERY, TITLE
from tests.platforms.test_scenarios import answerpin, shows, solved_thread
from tests.platforms.world import until

TICK = "white_check_mark"


def signals(bot):
    """What says of each stored topic, by its id, that a person has called it solved."""
    with Store.open(bot.database) as store:
        rows = store.rows("SELECT key, ifnull(signal, declared) FROM threads WHERE question IS NOT NULL")
        return {int(key): signal for key, signal in rows}


async def signalled(bot, world, thread, signal):
    await until(lambda: signals(bot).get(world.topic(thread).id, "unread") == signal, lambda: signals(bot))


async def tagged(world, thread, *tags):
    await until(lambda: world.topic(thread).tags == list(tags), lambda: world.topic(thread).tags)


@pytest.mark.parametrize("year", [2025, 2026])
async def test_a_tag_a_title_and_a_reaction_say_solved_while_they_stand(world, start, year):
    world.forum.solved_year = year
    bot = await start(defaults={"solved_emoji": ["✅"], "tips": False})
    thread = await world.ask("ann", TITLE, CLEAR)
    await world.react(thread, "bo", "heart")
    await signalled(bot, world, thread, None)
    await world.tag(thread, "python", "solved")
    await signalled(bot, world, thread, "tag")
    await world.retitle(thread, f"[Solved] {TITLE}")
    await world.tag(thread, "python")
    await signalled(bot, world, thread, "title")
    await world.retitle(thread, TITLE)
    await chatter(world)
    for _ in range(2):
        await signalled(bot, world, thread, None)
        await world.react(thread, "dee", TICK)
        await signalled(bot, world, thread, "reaction")
        await world.react(thread, "dee", None)
    await signalled(bot, world, thread, None)
    assert world.writes == []


@pytest.mark.parametrize("year", [2025, 2026])
async def test_a_reaction_on_a_reply_marks_it_and_a_vote_revives_no_mark(world, start, year):
    world.forum.solved_year = year
    bot = await start(defaults={"mark_emoji": ["✅"], "tips": False})
    thread = await world.ask("ann", TITLE, CLEAR)
    reply = await world.reply(thread, "bo", QUERY)
    await world.react(reply, "bo", TICK)
    await world.react(reply, "ann", "heart")
    await until(lambda: bot.cases() and bot.cases()[0].feedback.votes, "the vote")
    await shows(bot, world, thread)
    await world.react(reply, "ann", TICK)
    await shows(bot, world, thread, pins=[reply], about=[reply])
    await world.react(reply, "ann", None)
    await shows(bot, world, thread)
    await chatter(world)
    await world.react(reply, "mod", TICK)
    await shows(bot, world, thread, pins=[reply], about=[reply])
    await world.press(thread, "ann", "Not it")
    await world.react(reply, "dee", TICK)
    await until(lambda: len(bot.cases()[0].feedback.votes) == 2, "the second vote")
    await shows(bot, world, thread)


async def test_an_old_reaction_on_a_reply_is_only_a_label_and_a_new_one_is_shown(world, start):
    threads = [await world.ask("ann", TITLE, CLEAR) for _ in range(2)]
    old, new = [await world.reply(thread, "bo", QUERY) for thread in threads]
    await world.react(old, "ann", TICK)
    for thread in threads:
        world.backdate(thread, 30)
    bot = await start(run=False, hooks=True, poll_seconds=3600, defaults={"mark_emoji": [TICK]})
    await answerpin(bot, "backfill")
    await bot.start()
    await shows(bot, world, threads[0])
    assert [case.thread.accepted for case in bot.cases()] == [(old,), ()]
    await world.react(new, "ann", TICK)
    await shows(bot, world, threads[1], pins=[new], about=[new])


async def test_doctor_names_the_settings_that_do_nothing(world, start):
    world.forum.has_reactions = False
    result = await answerpin(await start(run=False, defaults={"mark_emoji": ["✅"], "open_threads": True}), "doctor")
    assert (result.exit_code, result.output.count("does nothing")) == (0, 2)


@pytest.mark.parametrize("command", ["backfill", "import"])
async def test_history_brings_its_signals_and_changes_nothing(world, start, tmp_path, command):
    threads = [await world.ask("ann", TITLE, CLEAR) for _ in range(4)]
    await world.tag(threads[0], "solved")
    await world.retitle(threads[1], f"{TITLE} (solved)")
    await world.react(threads[2], "ann", TICK)
    await world.react(await world.reply(threads[3], "bo", QUERY), "ann", TICK)
    (folder := tmp_path / "export").mkdir()
    for thread in threads:
        world.backdate(thread, 30)
        (folder / f"{thread}.json").write_text(json.dumps(world.forum.topic_json(world.topic(thread))))
    bot = await start(run=False, solved_tag="solved", defaults={"solved_emoji": [TICK], "close_solved": True})
    result = await answerpin(bot, command, *([str(folder), "--community", "help"] if command == "import" else []))
    assert result.exit_code == 0, result.output
    assert list(signals(bot).values()) == ["tag", "title", "reaction", None]
    await bot.start()
    await bot.rest()
    assert (list(signals(bot).values()), world.writes) == (["tag", "title", "reaction", None], [])


async def test_a_hook_tells_of_a_reaction_on_an_old_question(world, start):
    thread = await world.ask("ann", TITLE, CLEAR)
    world.backdate(thread, 30)
    bumped = world.topic(thread).bumped
    bot = await start(run=False, hooks=True, poll_seconds=3600, solved_tag="solved", defaults={"solved_emoji": [TICK]})
    await answerpin(bot, "backfill")
    await bot.start()
    await until(bot.is_idle)
    await world.react(thread, "ann", TICK)
    await tagged(world, thread, "python", "solved")
    await until(lambda: world.topic(thread).bumped == pytest.approx(bumped, abs=1), "the bump to be taken back")


@pytest.mark.parametrize("year", [2025, 2026])
async def test_the_bots_tag_bumps_nothing_is_nobodys_word_and_goes_with_its_pin(world, start, tmp_path, year):
    world.forum.solved_year = year
    world.fail("tags", 500, applied=True)
    bot = await start(solved_tag="Solved")
    thread, answer = await solved_thread(world)
    topic = world.topic(thread)
    bumped = topic.bumped
    await tagged(world, thread, "python", "solved")
    await noted(world, thread, answer)
    await bot.rest()
    await bot.stop()
    exported = world.forum.topic_json(topic)
    exported["post_stream"]["posts"][0]["updated_at"] = "2099-01-01T00:00:00Z" if year == 2025 else None
    (export := tmp_path / "topic.json").write_text(json.dumps(exported))
    assert (await answerpin(bot, "import", str(export), "--community", "help")).exit_code == 0
    assert (signals(bot), topic.bumped, world.writes.count("tags")) == ({topic.id: None}, bumped, 1)
    await bot.start()
    await world.press(thread, "ann", "Not it")
    await tagged(world, thread, "python")


async def test_a_tag_that_a_person_puts_back_is_theirs(world, start):
    bot = await start(solved_tag="solved")
    thread, answer = await solved_thread(world)
    await tagged(world, thread, "python", "solved")
    await noted(world, thread, answer)
    await world.tag(thread, "python")
    await bot.rest()
    await world.tag(thread, "solved")
    await signalled(bot, world, thread, "tag")
    await world.press(thread, "ann", "Not it")
    await bot.rest()
    assert (world.topic(thread).tags, world.writes.count("tags")) == (["solved"], 1)


async def test_no_tag_of_a_persons_gives_way_to_the_bots(world, start, caplog):
    world.forum.tags.append("windows")
    world.forum.most_tags = 2
    bot = await start(solved_tag="solved")
    (full, _), (excluded, _) = await solved_thread(world), await solved_thread(world)
    await world.tag(full, "python", "windows")
    await world.tag(excluded, "unsolved")
    await until(lambda: world.pins(full) and world.pins(excluded) and world.api.counts["tags"])
    await bot.rest()
    assert [world.topic(it).tags for it in (full, excluded)] == [["python", "windows"], ["unsolved"]]
    assert not errors(caplog)


@pytest.mark.parametrize("fault", ["allow it there", "tag topic allowed groups"])
async def test_a_tag_that_the_forum_refuses_is_reported_and_all_else_goes_on(world, start, caplog, fault):
    if fault == "allow it there":
        world.forum.categories[HELP].allowed_tags = {"python"}
    else:
        world.forum.may_tag = False
    await start(solved_tag="solved")
    thread, answer = await solved_thread(world)
    await noted(world, thread, answer)
    assert fault in (await until(lambda: errors(caplog)))[0]
    assert (world.topic(thread).tags, world.pins(thread)) == (["python"], {answer})


async def test_a_persons_word_closes_a_topic_and_undo_reopens_only_what_the_bot_closed(world, start, caplog):
    demote(world)
    bot = await start(solved_tag="solved", defaults={"close_solved": True, "close_wait_seconds": 0.2})
    thread = await world.ask("ann", TITLE, CLEAR)
    answer, topic = await world.reply(thread, "cy", ANSWER), world.topic(thread)
    await world.mark(thread, "ann", answer)
    await until(lambda: topic.closed)
    assert (world.pins(thread), topic.tags, len(world.notes(thread))) == ({answer}, ["python", "solved"], 1)
    [receipts] = world.messages_to("ann")
    assert "Undone" in await world.click("ann", receipts.posts[0], "Undo")
    await until(lambda: not (topic.closed or world.pins(thread)) and topic.tags == ["python"])

    await world.mark(thread, "ann", answer)
    await until(lambda: topic.closed)
    for closed in (False, True):
        world.forum.set_closed(topic, world.forum.user("mod"), closed)
    assert "Undone" in await world.answer_in(receipts, "ann", "undo please")
    await tagged(world, thread, "python")
    await bot.rest()
    assert topic.closed
    assert not errors(caplog)
