import json

import pytest

from tests.platforms.harness import DEFAULTS, Bot


@pytest.fixture
def platform():
    return "discourse"


@pytest.fixture
async def start(world, tmp_path):
    """Start the bot with these settings, once a test has arranged its forum. It only polls unless `hooks` is set."""
    bots = []

    async def start(*, hooks=False, run=True, defaults=None, **settings):
        if not hooks:
            del world.settings["webhook_port"]
        world.settings |= {"poll_seconds": 0.08} | settings
        more = "".join(f"{key} = {json.dumps(value)}\n" for key, value in (defaults or {}).items())
        bots.append(bot := Bot(tmp_path, {"help": world}, DEFAULTS + more))
        if run:
            await bot.start()
        return bot

    yield start
    for bot in bots:
        await bot.stop()
