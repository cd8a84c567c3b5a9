"""The real `answerpin run`, in a process of its own, against all three fake platforms."""

import asyncio
import os
import socket
import sys
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

import aiohttp

from tests.platforms.harness import DEFAULTS, Bot
from tests.platforms.world import PLATFORMS, open_world

SLACK_PINS = 90


class BotProcess(Bot):
    def __init__(self, folder, worlds):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.health_port = free.getsockname()[1]
        # By meaning the stories are all one question, and whether one is linked would depend on timing.
        tables = f'[models]\nsearch_by = "words"\n[health]\nport = {self.health_port}\n'
        super().__init__(folder, worlds, DEFAULTS + tables)
        self.environment = os.environ | {k: v for world in worlds.values() for k, v in world.environment.items()}
        self.log = folder / "log"
        self.process = None

    async def launch(self):
        command = [Path(sys.executable).with_name("answerpin"), "--config", self.config_path, "run"]
        with self.log.open("a") as log:
            return await asyncio.create_subprocess_exec(*command, env=self.environment, stderr=log)

    async def health(self):
        """The health check's status and body, or None while nothing listens."""
        with suppress(aiohttp.ClientError):
            async with aiohttp.request("GET", f"http://127.0.0.1:{self.health_port}/health") as response:
                return response.status, await response.json()
        return None

    async def start(self, *, wait=True):
        self.process = await self.launch()
        async with asyncio.timeout(120):
            while wait and ((await self.health()) or [0])[0] != 200:
                assert self.process.returncode is None, self.log.read_text()
                await asyncio.sleep(0.05)

    async def kill(self):
        self.process.kill()
        await self.process.wait()

    async def stop(self):
        if self.process and self.process.returncode is None:
            self.process.terminate()
            await self.process.wait()


@asynccontextmanager
async def serving(folder, *, start=True):
    """A bot process and its worlds, each a community named after its platform."""
    async with AsyncExitStack() as stack:
        worlds = {platform: await stack.enter_async_context(open_world(platform)) for platform in PLATFORMS}
        worlds["slack"].settings = f"pins_per_channel = {SLACK_PINS}"
        bot = BotProcess(folder, worlds)
        stack.push_async_callback(bot.stop)
        if start:
            await bot.start()
        yield bot, worlds
