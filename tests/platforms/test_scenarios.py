"""The same stories on every platform. Each ends with exactly the right notes and pins on the fake server."""

import asyncio

import pytest
from click.testing import CliRunner

from answerpin.bot.cli.main import main
from tests.platforms.harness import ANSWER, CLEAR, QUERY, SECRET, TITLE, VAGUE, WORKED
from tests.platforms.world import until


async def shows(bot, world, thread, *, pins=(), about=()):
    """The thread comes to have these pins and one note for each of `about` (None is the tips note), and stays so."""

    def state():
        return world.pins(thread), [note.about for note in world.notes(thread)]

    await until(lambda: state() == (set(pins), list(about)), lambda: f"{pins}, {about}; there is {state()}")
    await bot.rest()
    assert state() == (set(pins), list(about))


async def solved_thread(world):
    thread = await world.ask("ann", TITLE, CLEAR)
    answer = await world.reply(thread, "cy", ANSWER)
    await world.reply(thread, "ann", WORKED)
    return thread, answer


async def answerpin(bot, *arguments):
    return await asyncio.to_thread(CliRunner().invoke, main, ["--config", str(bot.config_path), *arguments])


@pytest.mark.parametrize("twice", [False, True], ids=["once", "twice"])
async def test_the_life_of_a_thread(bot, world, twice):
    world.deliver_twice = twice
    thread = await world.ask("ann", TITLE, VAGUE)
    await shows(bot, world, thread, about=[None])
    await world.edit(thread, thread, CLEAR)
    await shows(bot, world, thread)
    other = await world.reply(thread, "bo", QUERY)
    await world.reply(thread, "ann", "I am on Python 3.12 here.")
    answer = await world.reply(thread, "cy", ANSWER)
    await world.reply(thread, "ann", WORKED)
    await shows(bot, world, thread, pins=[answer], about=[answer])
    await world.press(thread, "ann", "Not it")
    await shows(bot, world, thread)
    await world.mark(thread, "mod", other)
    await shows(bot, world, thread, pins=[other], about=[other])
    assert bot.cases()[0].thread.accepted == (other,)
    await world.delete(thread, other)
    await shows(bot, world, thread)
    writes = len(world.writes)
    await bot.restart()
    await shows(bot, world, thread)
    assert len(world.writes) == writes
    [case] = bot.cases()
    assert (case.thread.accepted, list(case.feedback.rejected)) == ((), [answer])


async def test_an_unconfirmed_answer_is_only_suggested_until_the_asker_says_that_it_is_the_one(bot, world):
    thread = await world.ask("ann", TITLE, CLEAR)
    answer = await world.reply(thread, "cy", ANSWER)
    await shows(bot, world, thread, about=[answer])
    assert "solve your problem?" in world.notes(thread)[0].text
    assert bot.cases()[0].thread.accepted == ()
    await world.press(thread, "ann", "That's it")
    await shows(bot, world, thread, pins=[answer], about=[answer])
    assert "the asker marked it" in world.notes(thread)[0].text
    assert bot.cases()[0].thread.accepted == (answer,)


async def test_votes_move_nothing_and_buttons_outlive_a_restart(bot, world):
    thread, answer = await solved_thread(world)
    await shows(bot, world, thread, pins=[answer], about=[answer])
    await bot.restart()
    await world.press(thread, "dee", "Not it")
    await shows(bot, world, thread, pins=[answer], about=[answer])
    [case] = bot.cases()
    assert case.thread.accepted == (), "the bot's own pin is no label"
    assert [vote.verb for vote in case.feedback.votes.values()] == ["reject"]
    await world.press(thread, "ann", "Not it")
    await shows(bot, world, thread)
    await world.undo(thread, "ann")
    await shows(bot, world, thread, pins=[answer], about=[answer])


async def test_a_secret_in_a_question_is_not_offered_as_a_way_to_a_sooner_answer(bot, world):
    thread = await world.ask("ann", TITLE, f"{CLEAR}\n{SECRET}")
    [note] = await until(lambda: world.notes(thread))
    assert "revoke it now" in note.text.partition("answer sooner")[0]


async def test_only_the_asker_or_a_moderator_dismisses_tips(bot, world):
    thread = await world.ask("ann", TITLE, VAGUE)
    await shows(bot, world, thread, about=[None])
    await world.press(thread, "dee", "Dismiss")
    await shows(bot, world, thread, about=[None])
    await world.press(thread, "ann", "Dismiss")
    await shows(bot, world, thread)


async def test_humans_pins_win_and_are_left_alone(bot, world):
    thread, answer = await solved_thread(world)
    await shows(bot, world, thread, pins=[answer], about=[answer])
    await world.unpin(thread, "mod", answer)
    await shows(bot, world, thread)
    other = await world.reply(thread, "bo", "A dict comprehension does it in one line.")
    await world.pin(thread, "mod", other)
    await until(lambda: bot.cases()[0].thread.accepted == (other,), "the pin to become a label")
    await bot.restart()
    await shows(bot, world, thread, pins=[other])


async def test_another_bots_answer_is_no_candidate_and_its_thanks_go_to_nobody(bot, world):
    thread = await world.ask("ann", TITLE, CLEAR)
    await world.reply(thread, "bo", "Maybe reinstall Python?")
    await world.reply(thread, "cy", ANSWER, bot=True)
    await world.reply(thread, "ann", WORKED)
    await bot.knows(WORKED)
    await shows(bot, world, thread)
    assert len(bot.cases()[0].thread.replies) == 2


@pytest.mark.parametrize(("status", "applied"), [(429, False), (503, False), (500, True)])
async def test_failed_calls_are_made_good_exactly_once(bot, world, status, applied):
    world.fail("post", status, applied=applied)
    world.fail("pin", status, applied=applied)
    thread, answer = await solved_thread(world)
    await shows(bot, world, thread, pins=[answer], about=[answer])
    assert bot.cases()[0].thread.accepted == ()


async def test_a_missing_permission_is_reported_once_and_the_note_stays(bot, world, caplog):
    world.forbid_pins()
    for _ in range(2):
        thread, answer = await solved_thread(world)
        await shows(bot, world, thread, about=[answer])
    assert len([r for r in caplog.records if r.name == "answerpin" and r.levelname == "ERROR"]) == 1
    assert "Problem" in await world.command("mod", "status")


async def test_what_happens_during_a_dropped_connection_is_caught_up(bot, world):
    await world.drop_connection()
    thread, answer = await solved_thread(world)
    await shows(bot, world, thread, pins=[answer], about=[answer])


async def test_what_happens_during_downtime_is_caught_up(bot, world):
    first, first_answer = await solved_thread(world)
    await shows(bot, world, first, pins=[first_answer], about=[first_answer])
    await bot.stop()
    await world.delete(first, first_answer)
    second, second_answer = await solved_thread(world)
    await bot.start()
    await shows(bot, world, second, pins=[second_answer], about=[second_answer])
    await shows(bot, world, first)


async def test_backfill_posts_nothing_and_takes_pins_as_labels(stopped_bot, world):
    thread, answer = await solved_thread(world)
    await world.pin(thread, "mod", answer)
    await solved_thread(world)
    await world.ask("dee", TITLE, VAGUE)
    result = await answerpin(stopped_bot, "backfill")
    assert "read 3 threads" in result.output
    assert [case.thread.accepted for case in stopped_bot.cases()] == [(answer,), (), ()]
    await stopped_bot.start()
    await stopped_bot.rest()
    assert world.writes == []


async def test_the_draft_check_gives_tips_and_solved_threads(bot, world):
    assert "Before you post" in await world.check("dee", "help", VAGUE)
    assert "ready to post" in await world.check("dee", TITLE, CLEAR)
    thread, answer = await solved_thread(world)
    await shows(bot, world, thread, pins=[answer], about=[answer])
    assert "answered already" in await world.check("dee", TITLE, CLEAR)


async def test_commands_check_rights(bot, world):
    await world.ask("ann", TITLE, CLEAR)
    await bot.knows("drop the empty values")
    assert "Only moderators" in await world.command("ann", "queue")
    assert "Unanswered" in await world.command("mod", "queue")
    assert "Only admins" in await world.command("mod", "retrain")


async def test_opting_out_erases_and_ignores_a_member(bot, world):
    thread, answer = await solved_thread(world)
    await shows(bot, world, thread, pins=[answer], about=[answer])
    assert "erased" in await world.command("cy", "optout")
    await world.reply(thread, "cy", "One more thought on copying the keys.")
    await bot.restart()
    await shows(bot, world, thread, pins=[answer], about=[answer])
    await bot.stop()
    stored = b"".join(path.read_bytes() for path in bot.database.parent.glob("answerpin.db*"))
    assert b"That worked" in stored
    assert b"Loop over a copy" not in stored
    assert b"One more thought" not in stored
    assert not any(secret.encode() in stored for secret in world.environment.values())


async def test_doctor_passes_a_good_setup_and_names_bad_credentials(stopped_bot, world):
    good = await answerpin(stopped_bot, "doctor")
    assert good.exit_code == 0, good.output
    world.revoke_credentials()
    bad = await answerpin(stopped_bot, "doctor")
    assert bad.exit_code == 1
    assert any(variable in bad.output for variable in world.environment)
    assert not any(secret in bad.output for secret in world.environment.values())
    assert world.writes == []


async def test_a_restored_backup_repeats_no_note(bot, world):
    thread = await world.ask("ann", TITLE, CLEAR)
    answer = await world.reply(thread, "cy", ANSWER.replace("can't", "cannot"))
    await bot.knows("cannot delete")
    backup = bot.database.with_name("backup")
    assert (await answerpin(bot, "backup", str(backup))).exit_code == 0
    await world.reply(thread, "ann", WORKED)
    await shows(bot, world, thread, pins=[answer], about=[answer])
    await bot.stop()
    assert (await answerpin(bot, "restore", str(backup))).exit_code == 0
    await bot.start()
    await bot.knows(WORKED)
    await shows(bot, world, thread, pins=[answer], about=[answer])
