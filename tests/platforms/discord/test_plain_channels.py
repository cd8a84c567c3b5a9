"""Text channels in which the bot opens the threads."""

import logging

import pytest

from tests.platforms.discord import state as s
from tests.platforms.discord.world import BOT_PERMISSIONS
from tests.platforms.harness import DEFAULTS, SECRET, Bot
from tests.platforms.world import until

ASKED = "How do I export my project as a PDF with the comments included?"
ANOTHER = "Is there a way to change the font size of the editor on Windows?"


@pytest.fixture
def kind():
    return s.TEXT


@pytest.fixture
async def bot(world, tmp_path):
    world.permit(BOT_PERMISSIONS | s.CREATE_THREADS)
    bot = Bot(tmp_path, {"help": world}, f"{DEFAULTS}open_threads = true\n")
    yield bot
    await bot.stop()


def titles(world):
    return {its.id: its.data["name"] for its in world.state.channels.values() if its.parent}


async def test_only_questions_get_a_thread_and_nothing_else_is_stored(bot, world):
    world.deliver_twice = True
    await bot.start()
    await world.command("dee", "optout")
    await world.say("dee", ANOTHER)
    await world.say("ann", "hi")
    asked = await world.say("ann", f"Hello everyone! {ASKED}")
    await world.say("bo", ANOTHER, to=asked)
    await world.say("cy", "Which version are you using, and did you try the export menu?")
    await world.say("bo", ANOTHER, channel=world.lobby)
    secret = await world.say(
        "mod", "How do I log in with my token ghp_" + "x7Kq2mZp9RtV4wLb8NcY3hJd6FsG1aEu5oXi on the command line?"
    )
    await until(lambda: len(bot.cases()) == 2, "two threads")
    assert titles(world) == {asked: ASKED, secret: "About this message"}
    assert [(its.thread.title, its.thread.replies) for its in bot.cases()] == [(None, ())] * 2
    world.state.update_thread(world.thread(asked), name=f"[solved] {ASKED}")
    await until(lambda: any(its.feedback.declared == "solved" for its in bot.cases()), "the title to count")
    await until(lambda: world.notes(secret), "the warning, which would come between the writes below")
    world.state.update_thread(world.thread(asked), archived=True)
    await world.delete(asked, asked)
    await until(lambda: world.writes[-3:] == ["reopen", "rename", "archive"], "the question's words to leave the title")
    assert titles(world)[asked] == "Deleted question"


async def test_a_question_from_a_short_downtime_gets_its_thread_once(bot, world):
    world.state.ago = 3600
    await world.say("bo", ANOTHER)
    world.state.ago = 60
    asked = await world.say("ann", ASKED)
    world.state.ago = 0
    await bot.start()
    await until(lambda: bot.cases(), "the thread")
    assert list(titles(world)) == [asked]
    world.state.delete_thread(world.thread(asked))
    world.help.messages[asked]["flags"] = 0
    await bot.restart()
    await bot.rest()
    assert world.writes == ["thread"], "a moderator deleted it"


async def test_a_question_deleted_during_downtime_leaves_the_title_and_a_moderators_title_stays(bot, world):
    await bot.start()
    asked = await world.say("ann", ASKED)
    await bot.knows(ASKED)
    await world.reply(asked, "bo", "Use the export menu.")
    await bot.stop()
    await world.delete(asked, asked)
    await bot.start()
    await until(lambda: "PDF" not in titles(world)[asked], "the title to change")
    await bot.rest()
    world.state.update_thread(world.thread(asked), name="Exporting")
    await bot.restart()
    await bot.rest()
    assert titles(world) == {asked: "Exporting"}


async def test_a_secret_in_a_reply_gets_a_thread_and_a_warning_and_is_kept_only_until_it_is_edited_out(
    bot, world, caplog
):
    caplog.set_level(logging.DEBUG, "answerpin")
    world.deliver_twice = True
    key = SECRET.split()[-1]
    await bot.start()
    await world.command("dee", "optout")
    await world.say("dee", SECRET)
    await world.say("cy", SECRET, channel=world.lobby)
    leak = await world.say("bo", f"lol just use mine {key}", to=await world.say("ann", "good morning!"))
    await until(lambda: leak in titles(world) and world.notes(leak), "the warning")
    await bot.rest()
    (note,) = world.notes(leak)
    assert titles(world) == {leak: "About this message"}
    assert "revoke it" in note.text.lower()
    assert "answer sooner" not in note.text
    await world.edit(leak, leak, "lol just use mine")
    await until(lambda: not world.notes(leak), "the warning to go")
    await bot.stop()
    assert key not in note.text + caplog.text
    assert not any(key.encode() in file.read_bytes() for file in bot.database.parent.glob("answerpin.db*"))


async def test_a_secret_that_an_edit_adds_is_warned_of_and_no_other_edit_opens_a_thread(bot, world):
    await bot.start()
    chatter, leak = await world.say("ann", "hi"), await world.say("bo", "one moment")
    for message, text in ((chatter, ASKED), (leak, SECRET)):
        world.state.edit(
            world.help, world.help.messages[message], content=text, edited_timestamp=s.stamp(world.state.now())
        )
    await until(lambda: leak in titles(world) and world.notes(leak), "the warning")
    assert list(titles(world)) == [leak]


async def test_a_secret_from_a_long_downtime_is_warned_of_though_the_talk_has_gone_on(bot, world):
    world.state.ago = 3600
    leak = await world.say("bo", SECRET)
    await world.say("ann", "nice weather today")
    world.state.ago = 0
    await bot.start()
    await until(lambda: leak in titles(world) and world.notes(leak), "the warning")
    await bot.restart()
    await bot.rest()
    assert ["Revoke it" in note.text for note in world.notes(leak)] == [True]


async def test_a_missing_permission_is_reported(bot, world, caplog):
    world.permit(BOT_PERMISSIONS)
    await bot.start()
    await world.say("ann", ASKED)
    await until(lambda: "Create Public Threads" in caplog.text, "the advice")
