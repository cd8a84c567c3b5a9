"""Run answerpin inside an existing discord.py bot: `await bot.load_extension("answerpin.bot.discord_extension")`.

The config is `answerpin.toml`, or the file that the variable ANSWERPIN_CONFIG names. Only its Discord communities
are served, all through the host's own connection.
"""

import os
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

from discord.ext import commands

from ..adapters.discord.adapter import create
from ..adapters.discord.connection import PluginConnection
from ..models.errors import AnswerpinError
from .config import DEFAULT_PATH, load_config
from .service.service import serve

_INTENTS = ("guilds", "guild_messages", "guild_reactions", "message_content")

# discord.py executes this module afresh for each load, so each has its own.
_running = AsyncExitStack()


async def setup(bot: commands.Bot) -> None:
    if missing := [intent for intent in _INTENTS if not getattr(bot.intents, intent)]:
        raise AnswerpinError(f"answerpin needs the bot to be created with these intents: {', '.join(missing)}")
    path = Path(os.environ.get("ANSWERPIN_CONFIG") or DEFAULT_PATH)
    config = load_config(path)
    communities = [settings for settings in config.communities.values() if settings.platform == "discord"]
    if not communities:
        raise AnswerpinError(f"{path} has no Discord community: `answerpin init --platform discord` writes one")
    make = partial(create, plugin=PluginConnection(bot))
    await _running.enter_async_context(serve(config, communities=communities, make=make))


async def teardown(bot: commands.Bot) -> None:
    await _running.aclose()
