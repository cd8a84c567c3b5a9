"""Run the real service against fake platforms."""

import asyncio
from contextlib import AsyncExitStack

from answerpin.bot.config import load_config
from answerpin.bot.service.service import serve
from answerpin.bot.store.database import Store
from answerpin.bot.store.threads import community_threads
from tests.platforms.world import until

# Waits are short. The thresholds are the shipped ones, so the threads must be plain enough for any good model.
DEFAULTS = """[defaults]
settle_seconds = 0.2
longest_settle_seconds = 0.2
tips_wait_seconds = 0.1
"""

TITLE = "RuntimeError when removing keys from a dict in a loop"
VAGUE = (
    "my script doesn't work\nfor key in prices:\n    if not prices[key]:\n        del prices[key]\n"
    "print(prices)\nany ideas?"
)
CLEAR = (
    "I want to drop the empty values from a dict:\n```\nfor key in prices:\n    del prices[key]\n```\n"
    "This raises `RuntimeError: dictionary changed size during iteration`. What should I do instead?"
)
QUERY = "Which Python version are you on?"
ANSWER = (
    "You can't delete from a dict while you iterate over it. Loop over a copy with `for key in list(prices):` instead."
)
WORKED = "That worked, thanks a lot!"
SECRET = "This is how I log in: token = ghp_" + "R8d2Kq7LmX4vB9nT1cW6yZ3hJ5sF0gA2eU7p"


class Bot:
    """The service, in this process, for one world or several. Each world is a community named by its key."""

    def __init__(self, folder, worlds, defaults=DEFAULTS):
        self.config_path = folder / "answerpin.toml"
        self.config_path.write_text("\n".join([defaults, *(world.config(name) for name, world in worlds.items())]))
        self.database = folder / "answerpin.db"
        self.service = None
        self._stack = AsyncExitStack()

    async def start(self, *, wait=True):
        self.service = await self._stack.enter_async_context(serve(load_config(self.config_path)))
        self.service.outposts = self.service.communities  # Scripts outside the project use this name.
        if wait:
            await until(lambda: all(its.is_current for its in self.service.communities), "the bot to connect")

    async def stop(self):
        await self._stack.aclose()

    async def restart(self):
        await self.stop()
        await self.start()

    def cases(self, community="help"):
        with Store.open(self.database) as store:
            return list(community_threads(store, community))

    def is_idle(self):
        with Store.open(self.database) as store:
            return not store.row("SELECT 1 FROM threads WHERE unread OR due UNION SELECT 1 FROM outbox WHERE pending")

    async def rest(self, seconds=30):
        """Wait until the bot has had nothing to do for a while, so that what it has not done can be asserted."""
        for _ in range(4):
            await asyncio.sleep(0.1)
            await until(self.is_idle, "the bot to finish", seconds)

    async def knows(self, text, community="help"):
        await until(
            lambda: any(text in post.body for case in self.cases(community) for post in case.thread.posts), repr(text)
        )
