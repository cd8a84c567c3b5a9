"""The service as an extension of somebody else's bot."""

import discord
from discord.ext import commands

from answerpin.bot.service import service
from tests.platforms.harness import Bot
from tests.platforms.world import until

EXTENSION = "answerpin.bot.discord_extension"


def host_bot(kind=commands.Bot, **options):
    intents = discord.Intents.default() | discord.Intents(message_content=True)
    return kind("!", intents=intents, guild_ready_timeout=0.05, **options)


class HostedBot(Bot):
    """Starting and stopping it loads and unloads the extension."""

    def __init__(self, host, folder, world, monkeypatch):
        super().__init__(folder, {"help": world})
        self.host = host
        monkeypatch.setenv("ANSWERPIN_CONFIG", str(self.config_path))
        real = service.Service

        def watched(*arguments):
            self.service = real(*arguments)
            return self.service

        monkeypatch.setattr(service, "Service", watched)

    async def start(self, *, wait=True):
        await self.host.load_extension(EXTENSION)
        if wait:
            await self.connected()

    async def connected(self):
        await until(lambda: self.service.communities[0].is_current, "the extension to connect")

    async def stop(self):
        if EXTENSION in self.host.extensions:
            await self.host.unload_extension(EXTENSION)
