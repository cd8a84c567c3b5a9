from contextlib import closing

import pytest

from answerpin.bot.chat.throttle import COMMANDS_A_MINUTE
from answerpin.bot.service.community import CommunityService
from answerpin.bot.service.runtime import Runtime
from tests.bot.simulated_bot import ANN, BO
from tests.bot.test_similar import AGAIN, bot_with_history


@pytest.fixture
async def service():
    bot = bot_with_history()
    with closing(Runtime(bot.dispatcher.config, bot.store)) as runtime:
        yield CommunityService(runtime, runtime.config.communities["help"])


@pytest.mark.parametrize(
    ("readable", "here", "linked"),
    [
        (["python", "web"], "web", True),
        (["web"], "web", False),
        (["python", "staff"], "staff", False),
        (["python", "staff"], "lobby", True),
        ([], "", False),
    ],
)
async def test_a_draft_links_only_what_the_member_can_read_and_the_channel_may_link(service, readable, here, linked):
    card = await service.check(BO, readable, *AGAIN, "markdown", here)
    assert ("answered already" in card.plain) == linked


async def test_each_member_has_a_limit_of_commands(service):
    answers = [(await service.command("help", BO, [])).plain for _ in range(COMMANDS_A_MINUTE + 1)]
    assert ["a lot of commands" in answer for answer in answers] == [False] * COMMANDS_A_MINUTE + [True]
    assert "a lot of commands" not in (await service.command("help", ANN, [])).plain
