"""The slash command, the modal, buttons and shortcuts."""

import asyncio
import threading

import pytest

from answerpin.adapters.slack import adapter
from answerpin.bot.chat import commands
from answerpin.engine.text import ENGLISH
from tests.platforms.harness import CLEAR, TITLE, VAGUE
from tests.platforms.slack.block_kit import of_type, visible_text
from tests.platforms.slack.workspace import ELSEWHERE, HELP, Channel
from tests.platforms.slack.world import ERASE
from tests.platforms.test_scenarios import answerpin, shows, solved_thread
from tests.platforms.world import until


def draft_in(view):
    return of_type(view, "plain_text_input")[0].get("initial_value")


async def test_a_quick_check_comes_with_the_acknowledgement_and_a_slow_one_after_it(bot, world, monkeypatch):
    updates, show = [], world.api_views_update
    view = await world.open_check("dee")
    monkeypatch.setattr(world, "api_views_update", lambda **sent: updates.append(sent) or show(**sent))
    for seconds, count in ((2.5, 0), (0, 1)):
        monkeypatch.setattr(adapter, "_RESULT_SECONDS", seconds)
        assert "Before you post" in visible_text((await world.submit("dee", view, VAGUE))["blocks"])
        assert len(updates) == count


async def test_a_draft_is_checked_revised_and_checked_again(bot, world):
    view = await world.open_check("dee", "Check is a < b && c?")
    assert draft_in(view) == "is a < b && c?"
    view = await world.submit("dee", view, VAGUE)
    assert "Before you post" in visible_text(view["blocks"])
    assert (draft_in(view), view["submit"]["text"]) == (VAGUE, "Check again")
    view = await world.submit("dee", view, CLEAR)
    assert "ready to post" in visible_text(view["blocks"])
    assert "3,000 characters" in await world.command("dee", "check " + "word " * 1000)
    assert world.writes == []


async def test_no_word_or_an_unknown_one_gives_help_under_any_command_name(start, world):
    await start('command = "/pinbot"')
    await world.slash("dee", "optout")
    for typed in ("", "  frobnicate now"):
        await world.slash("dee", typed, command="/pinbot")
        assert "optout: erase" in visible_text((await world.private_answers["UDEE"].get())["blocks"])


async def test_a_press_is_acknowledged_at_once_and_confirmed_only_when_it_is_stored(bot, world, monkeypatch):
    thread, answer = await solved_thread(world)
    await shows(bot, world, thread, pins=[answer], about=[answer])
    entered, release, store = threading.Event(), threading.Event(), commands.handle_feedback

    def slowly(*arguments):
        entered.set()
        release.wait(30)
        return store(*arguments)

    monkeypatch.setattr(commands, "handle_feedback", slowly)
    pressing = asyncio.create_task(world.press(thread, "ann", "Not it"))
    await until(lambda: entered.is_set() and not world.unacknowledged, "the acknowledgement")
    await world.drop_connection()
    assert not pressing.done()
    release.set()
    assert await pressing == ENGLISH("receipt.rejected")
    assert world.last_answer["thread_ts"] == thread
    assert await world.click(world.last_answer, "ann", "Undo") == ENGLISH("receipt.undone")


async def test_the_review_cards_buttons_mark_a_thread_from_history(stopped_bot, world):
    thread, answer = await solved_thread(world)
    await answerpin(stopped_bot, "backfill")
    await stopped_bot.start()
    assert "Did these replies" in await world.command("mod", "review")
    assert await world.click(world.last_answer, "mod", "#1 That's it") == ENGLISH("receipt.marked")
    await shows(stopped_bot, world, thread, pins=[answer], about=[answer])


async def test_the_shortcut_explains_itself_on_a_question_and_in_another_channel(bot, world):
    question = await world.ask("ann", TITLE, CLEAR)
    assert await world.mark(question, "ann", question) == ENGLISH("refusal.not_a_reply")
    reply = world.say(ELSEWHERE, "UBO", "a reply", world.say(ELSEWHERE, "UANN", "a question"))
    world.channels[ELSEWHERE].members.clear()
    assert await world.shortcut("ann", "Mark as solution", reply, ELSEWHERE) == ENGLISH("refusal.not_watched")


async def test_rights_come_from_this_workspace_and_are_never_guessed(bot, world):
    world.users |= {"UBO": {"is_owner": True}, "UDEE": {"is_admin": True, "team_id": "T0PARTNER"}}
    thread, answer = await solved_thread(world)
    await shows(bot, world, thread, pins=[answer], about=[answer])
    assert await world.press(thread, "dee", "Not it") == ENGLISH("receipt.voted")
    assert await world.mark(thread, "bo", answer) == ENGLISH("receipt.marked")
    world.fail("users.info", 503, times=2)
    assert "did nothing" in await world.undo(thread, "admin")
    assert bot.cases()[0].thread.accepted == (answer,)
    assert await world.command("mod", "optout") == ENGLISH("privacy.opted_out")


@pytest.mark.parametrize("in_thread", [False, True])
async def test_a_guest_from_another_workspace_opts_out_by_mention(bot, world, in_thread):
    world.users["UDEE"] = {"team_id": "T0PARTNER"}
    thread = await world.ask("ann", TITLE, CLEAR)
    await world.reply(thread, "dee", "A guest's words")
    await bot.knows("guest's words")
    assert "optout" in await world.mention("dee", "help")
    await world.mention("dee", "optout", thread if in_thread else None)
    await bot.restart()
    await bot.rest()
    assert [len(case.thread.replies) for case in bot.cases()] == [1], "nothing goes yet, and no command is stored"
    world.fail("users.info", 503, times=5)
    await world.click(world.last_answer, "dee", ERASE)
    assert [len(case.thread.replies) for case in bot.cases()] == [0]
    assert await world.mention("dee", "optin") == ENGLISH("privacy.opted_in")


async def test_a_private_channels_threads_are_shown_only_to_its_members(start, world):
    world.channels["C0STAFF"] = Channel("C0STAFF", is_private=True)
    world.channels["C0STAFF"].members.remove("UMOD")
    world.watched = [HELP, "C0STAFF"]
    bot = await start(defaults="tips = false")
    world.say("C0STAFF", "UANN", "Who gets a raise?")
    await bot.knows("raise")
    assert "raise" not in await world.command("mod", "queue", ELSEWHERE)
    assert "raise" in await world.command("admin", "queue", ELSEWHERE)
