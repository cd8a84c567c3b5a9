from contextlib import closing

import pytest

from answerpin.bot.config import load_config
from answerpin.bot.service.community import CommunityService
from answerpin.bot.service.runtime import Runtime
from answerpin.bot.store.database import Store
from tests.platforms.harness import DEFAULTS, Bot


@pytest.fixture
def platform():
    return "slack"


@pytest.fixture
async def start(world, tmp_path):
    """Start a bot with more settings for the community, or more defaults. Threads here are alike on purpose."""
    bots = []

    async def start(settings="", defaults="", *, wait=True):
        world.settings = settings
        bots.append(bot := Bot(tmp_path, {"help": world}, f"{DEFAULTS}similar = false\n{defaults}"))
        await bot.start(wait=wait)
        return bot

    yield start
    for bot in bots:
        await bot.stop()


@pytest.fixture
async def adapter(world, stopped_bot):
    """A signed-in adapter that nothing drives, with the real host behind it."""
    config = load_config(stopped_bot.config_path)
    with Store(None) as store, closing(Runtime(config, store)) as core:
        adapter = CommunityService(core, config.communities["help"]).adapter
        await adapter.open()
        yield adapter
        await adapter.close()
