"""What the running bot does beyond pins and tips. Slack stands for all where the adapter only carries a card."""

import pytest

from tests.bot.test_follow_up import SECRET
from tests.platforms.harness import ANSWER, CLEAR, DEFAULTS, QUERY, TITLE, Bot
from tests.platforms.slack.workspace import ELSEWHERE, user_id
from tests.platforms.world import until

on_slack = pytest.mark.parametrize("platform", ["slack"])


@pytest.fixture
async def start(world, tmp_path):
    bots = []

    async def start(settings="", defaults=""):
        world.settings = settings
        bots.append(bot := Bot(tmp_path, {"help": world}, f"{DEFAULTS}{defaults}"))
        await bot.start()
        return bot

    yield start
    await bots[0].stop()


@pytest.mark.parametrize("platform", ["discord", "slack"])
async def test_a_secret_in_a_reply_is_warned_of_without_being_quoted(start, world):
    bot = await start(defaults='mode = "pin_only"')
    thread = await world.ask("ann", TITLE, CLEAR)
    await world.reply(thread, "bo", QUERY)
    leak = await world.reply(thread, "ann", SECRET)
    [note] = await until(lambda: world.notes(thread))
    assert (note.about, SECRET[-20:] in note.text) == (leak, False)
    await bot.restart()
    await world.edit(thread, leak, "my key is hidden")
    await until(lambda: not world.notes(thread), "the warning to go")


@on_slack
async def test_a_helper_sees_the_queue_says_solved_and_chooses_the_reply(start, world):
    bot = await start(f'helpers = ["{user_id("dee")}"]', 'mode = "suggest"\nsuggest_threshold = 1')
    thread = await world.ask("ann", TITLE, CLEAR)
    await bot.knows("What should I do instead?")
    assert "RuntimeError" in await world.command("dee", "queue")
    assert "Only moderators and helpers" in await world.command("bo", "queue")
    assert "Only moderators can" in await world.command("dee", "status")
    await world.reply(thread, "bo", QUERY)
    answer = await world.reply(thread, "cy", ANSWER)
    await bot.knows(ANSWER[:30])
    assert "Only the asker" in await world.mention("bo", "solved", thread)
    assert "Which reply solved it?" in await world.mention("dee", "solved", thread)
    await world.click(world.last_answer, "dee", "#1")
    await until(lambda: world.pins(thread) == {answer}, "the pin")
    assert "Mark as solution" in await world.command("bo", "help")


@on_slack
async def test_the_digest_comes_once_a_day_and_only_with_something_to_list(start, world):
    bot = await start(f'digest_channel = "{ELSEWHERE}"\ndigest_hour = 0')
    staff = world.channels[ELSEWHERE].messages

    def next_day():
        return bot.service.runtime.query(lambda store: store.remember("help", "last digest", "yesterday"))

    await bot.service.communities[0].post_digest()
    answered = await world.ask("ann", "Answered already", CLEAR)
    await world.reply(answered, "bo", QUERY)
    await world.ask("cy", "Why is <!channel> not pinged", CLEAR)
    await bot.rest()
    await bot.service.communities[0].post_digest()
    assert not staff
    await next_day()
    for _ in range(2):
        await bot.service.communities[0].post_digest()
        await bot.restart()
    [digest] = map(str, staff.values())
    assert ("not pinged" in digest, "Answered already" in digest) == (True, False)
