"""A help desk with a Workflow form and a check mark, from `init` to the report, at the shipped thresholds."""

from tests.platforms.harness import WORKED
from tests.platforms.set_up import counts, initialise, open_questions, succeeds
from tests.platforms.slack.block_kit import of_type, visible_text
from tests.platforms.slack.workspace import BOT_USER, ELSEWHERE, HELP
from tests.platforms.slack.world import WORKFLOW
from tests.platforms.test_scenarios import shows
from tests.platforms.world import until

VPN = "The VPN client says `certificate expired` and will not connect since this morning. How do I renew it?"
VPN_ANSWER = "Open Self Service, choose Renew VPN Certificate, and then restart the VPN client."
PRINTER = "Every job that I send to the second floor printer fails with `driver unavailable`. How do I fix it?"
PRINTER_ANSWER = "Remove the printer under Settings, then add it again from Self Service. That installs the new driver."
UNANSWERED = "The projector in room 4 shows no picture"


async def test_a_help_desk_with_a_form_and_a_check_mark(stopped_bot, world):
    bot = stopped_bot
    world.groups["it-team"] = ["UCY"]

    # Last week: two requests were ticked off, one was solved without a tick, and one got no reply.
    world.clock_offset = -7 * 86_400
    for summary, answer in [("I need a second monitor", "It is on your desk."), ("Wiki access, please", "Granted.")]:
        old = await world.submit_form("bo", summary, "For my new project")
        await world.reply(old, "cy", answer)
        world.tick(old, "cy")
    unticked = await world.submit_form("bo", "Cannot print", PRINTER)
    await world.reply(unticked, "cy", PRINTER_ANSWER)
    await world.reply(unticked, "bo", WORKED)
    await world.submit_form("dee", UNANSWERED, "I tried two HDMI cables and another laptop. What else can I do?")
    world.clock_offset = 0

    options = ["--platform", "slack", "--channel", HELP, "--solved-reaction", "white_check_mark"]
    options += ["--helpers", "@it-team", "--digest-channel", ELSEWHERE]
    await initialise(bot, world.api_url, *options, community="digest_hour = 0")
    assert f'add "{WORKFLOW}" to `form_bots`' in await succeeds(bot, "doctor")
    await succeeds(bot, "backfill")
    assert "Skipped 4 posts by the bot Help desk" in await succeeds(bot, "queue")

    bot.config_path.write_text(f'{bot.config_path.read_text()}\nform_bots = ["{WORKFLOW}"]')
    await succeeds(bot, "backfill")
    assert "kipped" not in await succeeds(bot, "doctor") + await succeeds(bot, "queue")
    assert (await counts(bot, "Solved", "Unanswered"), world.writes) == ([2, 1], [])
    await succeeds(bot, "sweep", "--apply")
    assert (world.ticks(unticked), world.notes(unticked)) == ([BOT_USER], [])
    await bot.start()

    # The thanks of the member whom the form names are enough for the pin and the check mark.
    thanked = await world.submit_form("ann", "VPN certificate expired", VPN)
    answer = await world.reply(thanked, "cy", VPN_ANSWER)
    await world.reply(thanked, "ann", WORKED)
    await shows(bot, world, thanked, pins=[answer], about=[answer])
    assert world.ticks(thanked) == [BOT_USER]

    # A helper ticks off a request with two suggestions and no word on either, and chooses in private.
    unsure = await world.submit_form("bo", "Outlook is slow", "It takes minutes to open a message. How do I fix that?")
    first = await world.reply(unsure, "cy", "Try turning off the Grammar add-in under Options.")
    await world.reply(unsure, "dee", "Try archiving the mail that is over a year old.")
    await bot.knows("Try archiving")
    world.tick(unsure, "cy")
    assert "Which reply solved it?" in await world.private_answer("cy")
    [button] = (its for its in of_type(world.last_answer, "button") if its["value"].endswith(first))
    await world.click(world.last_answer, "cy", button["text"]["text"])
    await shows(bot, world, unsure, pins=[first], about=[first])
    assert world.ticks(unsure) == ["UCY"]

    # "Solved" shows on the question, undo takes it off, and an announcement leaves the queue.
    notice = await world.ask("dee", "Cake in the kitchen", "It is my last day, so help yourselves.")
    await world.shortcut("cy", "Mark thread as solved", notice)
    await until(lambda: world.ticks(notice), "the check mark")
    await world.undo(notice, "cy")
    await until(lambda: not world.ticks(notice), "the check mark to go")
    await world.shortcut("cy", "Not a question", notice)
    queue = await world.command("cy", "queue")
    assert (UNANSWERED in queue, "Cake" in queue) == (True, False)
    assert "Only moderators and helpers" in await world.command("bo", "queue")

    assert "VPN certificate expired" in await world.command("dee", "search renew vpn certificate")
    await bot.service.communities[0].post_digest()
    digests = world.channels[ELSEWHERE].messages.values()
    assert [UNANSWERED in visible_text(message["blocks"]) for message in digests] == [True]
    await bot.rest()
    assert await counts(bot, "Solved", "Solved by my judgement", "Unanswered", "Not a question") == [5, 2, 1, 1]
    report = await succeeds(bot, "report", "--channel", HELP, "--days", "30", "--output", "-")
    assert [UNANSWERED in row for row in open_questions(report)] == [True]
