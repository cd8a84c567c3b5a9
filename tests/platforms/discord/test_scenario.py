"""A help forum with a Solved tag, and a plain channel, from `init` to the report, at the shipped thresholds."""

import re

from tests.platforms.discord import state as s
from tests.platforms.discord.world import buttons
from tests.platforms.harness import ANSWER, CLEAR, TITLE, WORKED
from tests.platforms.set_up import counts, initialise, open_questions, succeeds
from tests.platforms.test_scenarios import shows
from tests.platforms.world import until

PORT = "Hi all, how do I change the port that the development server listens on? Port 8000 is taken on my laptop."
PORT_ANSWER = "Pass it on the command line: `serve --port 9000`. You can also set `PORT=9000` in your `.env` file."
YAML = "When I run my script I get `ModuleNotFoundError: No module named 'yaml'`. How do I fix it?"
YAML_ANSWER = (
    "The module comes from the PyYAML package. Install it with `pip install pyyaml`, and run the script again."
)
UNANSWERED = "Uploads over 2 GB time out"


async def test_a_forum_with_a_solved_tag_and_a_plain_channel(stopped_bot, world):
    bot, state, chat = stopped_bot, world.state, world.lobby
    staff = state.add_channel(world.guild, s.TEXT, "staff")

    # Last week: two posts were tagged Solved and have been archived since, one was solved without a tag, and
    # one got no reply.
    state.ago = 7 * 86_400
    for title, answer in [("Where are the log files kept?", "In `~/.app/logs`."), ("Dark theme?", "Under View.")]:
        old = await world.ask("bo", title, f"{title} I cannot find it in the manual.")
        await world.reply(old, "cy", answer)
        world.retag(old, "Solved", archived=True)
    untagged = await world.ask("bo", "ModuleNotFoundError for yaml", YAML)
    old_answer = await world.reply(untagged, "cy", YAML_ANSWER)
    await world.reply(untagged, "bo", WORKED)
    state.update_thread(world.thread(untagged), archived=True)
    await world.ask("dee", UNANSWERED, "Every upload over 2 GB stops with `504 Gateway Timeout`. What can I change?")
    state.ago = 0

    options = ["--platform", "discord", "--application-id", state.bot["id"], "--guild", world.guild.id]
    options += ["--channel", world.channel, "--channel", chat.id, "--solved-tag", "Solved", "--open-threads"]
    options += ["--helpers", world.roles["cy"], "--digest-channel", staff.id]
    advice = await initialise(bot, world.api.url, *options, community="digest_hour = 0")
    world.permit(int(re.search(r"permissions=(\d+)", advice)[1]))
    diagnosis = await succeeds(bot, "doctor")
    assert "reads the tag 'Solved' as solved" in diagnosis
    assert "opens a titled thread on each question" in diagnosis
    await succeeds(bot, "backfill")
    assert (await counts(bot, "Solved", "Unanswered"), world.writes) == ([2, 1], [])
    await succeeds(bot, "sweep", "--apply")
    assert (world.pins(untagged), world.tags(untagged)) == ({old_answer}, ["Solved"])
    assert (len(world.thread(untagged).messages), world.thread(untagged).metadata["archived"]) == (3, True)
    await bot.start()

    # In the forum, the asker's thanks are enough for the pin and the tag.
    thanked = await world.ask("ann", TITLE, CLEAR)
    answer = await world.reply(thanked, "cy", ANSWER)
    await world.reply(thanked, "ann", WORKED)
    await shows(bot, world, thanked, pins=[answer], about=[answer])
    assert world.tags(thanked) == ["Solved"]

    # After two suggestions and no word on either, /solved lets the asker choose.
    unsure = await world.ask("bo", "Thumbnails are blurry", "My thumbnails look blurry since 2.1. How do I fix that?")
    first = await world.reply(unsure, "cy", "Try setting `thumbnail_quality = 90` in the config.")
    await world.reply(unsure, "dee", "Try deleting the `cache/thumbnails` folder and restarting.")
    await bot.knows("deleting the")
    assert "Only the asker" in (await world.slash("ann", "solved", world.thread(unsure)))["content"]
    choice = await world.slash("bo", "solved", world.thread(unsure))
    await world.click("bo", choice, next(label for label, token in buttons(choice).items() if token.endswith(first)))
    await shows(bot, world, unsure, pins=[first], about=[first])
    assert world.tags(unsure) == ["Solved"]

    # A helper takes a showcase out of the queue.
    showcase = await world.ask("dee", "My new plugin", "I made a plugin for calendars. Have a look!")
    await world.slash("cy", "answerpin not-a-question", world.thread(showcase))
    queue = await world.command("cy", "queue")
    assert (UNANSWERED in queue, "plugin" in queue) == (True, False)
    assert "Only moderators and helpers" in await world.command("bo", "queue")

    # In the plain channel, only the question gets a thread, and it goes on like any other.
    await world.say("bo", "good morning everyone!", channel=chat)
    asked = await world.say("ann", PORT, channel=chat)
    await world.say("dee", "Oh, I have been wondering about that as well", channel=chat, to=asked)
    await until(lambda: asked in state.channels, "the thread")
    answer = await world.reply(asked, "cy", PORT_ANSWER)
    await world.reply(asked, "ann", WORKED)
    await shows(bot, world, asked, pins=[answer], about=[answer])
    opened = [its.data["name"] for its in state.channels.values() if its.parent is chat]
    assert opened == ["How do I change the port that the development server listens on?"]

    assert f"/{asked}/{answer}" in await world.search("dee", "change the server port")
    await bot.service.communities[0].post_digest()
    assert [UNANSWERED in message["embeds"][0]["description"] for message in staff.messages.values()] == [True]
    assert await counts(bot, "Solved", "Solved by my judgement", "Unanswered", "Not a question") == [6, 3, 1, 1]
    report = await succeeds(bot, "report", "--channel", world.channel, "--days", "30", "--output", "-")
    assert [UNANSWERED in row for row in open_questions(report)] == [True]
