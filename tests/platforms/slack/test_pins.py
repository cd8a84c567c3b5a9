"""A channel's threads share its pins, and so do the bot and people."""

import pytest

from answerpin.adapters.contract import NotPossible
from answerpin.engine.events import ThreadRef
from tests.platforms.harness import ANSWER, CLEAR, TITLE, WORKED
from tests.platforms.slack.workspace import BOT_USER, HELP
from tests.platforms.test_scenarios import answerpin, shows, solved_thread
from tests.platforms.world import until


@pytest.mark.parametrize(("setting", "slack_allows"), [(2, 100), (30, 3)], ids=["our limit", "Slack's limit"])
async def test_the_bots_oldest_pin_makes_room_and_a_persons_never_does(start, world, setting, slack_allows):
    world.pin_limit = slack_allows
    rules = world.say(HELP, "UMOD", "Read this first")
    await world.pin(rules, "mod", rules)
    bot = await start(f"pins_per_channel = {setting}", "tips = false")
    solved = []
    for _ in range(3):
        solved.append(await solved_thread(world))
        await until(lambda: world.pins(solved[-1][0]), "a pin")
    await bot.restart()
    await shows(bot, world, solved[0][0], about=[solved[0][1]])
    assert list(world.help.pins) == [rules, solved[1][1], solved[2][1]]
    assert not any(case.feedback.rejected for case in bot.cases())


@pytest.mark.parametrize("cause", [{"replies_can_be_pinned": False}, {"pin_limit": 0}], ids=["not_pinnable", "full"])
async def test_the_note_stays_when_a_reply_cannot_be_pinned(bot, world, caplog, cause):
    vars(world).update(cause)
    thread, answer = await solved_thread(world)
    await shows(bot, world, thread, about=[answer])
    assert world.calls["pins.add"] == 1
    assert "ERROR" not in caplog.text


@pytest.mark.parametrize(("person", "is_label"), [("mod", True), ("dee", False)])
async def test_a_persons_pin_that_the_bot_missed_never_becomes_the_bots(bot, world, person, is_label):
    thread = await world.ask("ann", TITLE, CLEAR)
    await bot.rest()
    answer = await world.reply(thread, "cy", ANSWER)
    world.deaf = True
    await world.pin(thread, person, answer)
    world.deaf = False
    await world.reply(thread, "ann", WORKED)
    await until(lambda: any(answer in case.feedback.pinned for case in bot.cases()), "the bot to learn of the pin")
    assert bot.cases()[0].thread.accepted == ((answer,) if is_label else ())
    await world.edit(thread, answer, "Never mind.")
    await world.mark(thread, "ann", await world.reply(thread, "bo", "Build a new dict."))
    await bot.rest()
    assert world.help.pins[answer]["pinned_by"] != BOT_USER
    assert "unpin" not in world.writes


async def test_a_pin_that_a_person_has_taken_over_is_not_removed(adapter, world):
    thread, answer = await solved_thread(world)
    place = ThreadRef("help", HELP, f"{HELP}-{thread}")
    for call in (adapter.pin, adapter.pin, adapter.unpin, adapter.unpin):
        await call(place, answer)
    assert world.writes == ["pin", "unpin"]
    await world.pin(thread, "dee", answer)
    with pytest.raises(NotPossible):
        await adapter.unpin(place, answer)
    assert world.pins(thread) == {answer}


@pytest.mark.parametrize("flags_pins", [True, False])
async def test_in_history_the_askers_pin_is_a_label_but_not_a_bystanders_or_ours(stopped_bot, world, flags_pins):
    world.flags_pins, answers = flags_pins, []
    for person in ("UANN", "UDEE", BOT_USER):
        _, answer = await solved_thread(world)
        world.set_pin(HELP, person, answer, True)
        answers.append(answer)
    await answerpin(stopped_bot, "backfill")
    assert [case.thread.accepted for case in stopped_bot.cases()] == [(answers[0],), (), ()]


async def test_the_bots_pin_does_not_look_rejected_where_a_reply_lacks_pinned_to(bot, world):
    world.flags_pins = False
    thread, answer = await solved_thread(world)
    await shows(bot, world, thread, pins=[answer], about=[answer])
    await bot.restart()
    await shows(bot, world, thread, pins=[answer], about=[answer])
