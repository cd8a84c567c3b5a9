"""The discord.py client behind an adapter: a host program's, or our own, shared by the communities of one token."""

import asyncio
from typing import ClassVar

import discord
import yarl
from discord.ext import commands
from discord.gateway import DiscordWebSocket

from ..contract import FatalError, TransientError
from ..settings import secret
from .client import NO_CONTENT, bad_token, translated
from .settings import DiscordSettings

# Discord resets the token of a bot that starts over 1,000 sessions in a day.
_SESSIONS_SPARED = 10
_BAD_TOKEN = 4004


class Connection:
    """Serves several servers, each for one community."""

    bot: commands.Bot

    def __init__(self) -> None:
        self._members: dict[int, str] = {}

    async def join(self, settings: DiscordSettings) -> None:
        """Return once `bot` can make calls."""
        other = self._members.setdefault(settings.guild, settings.name)
        if other != settings.name:
            raise FatalError(f"community {other} serves server {settings.guild} already: list all its channels there")

    async def leave(self, settings: DiscordSettings) -> None:
        if self._members.get(settings.guild) == settings.name:
            del self._members[settings.guild]

    async def run(self, settings: DiscordSettings) -> None:
        """Keep events coming, until cancelled or until it raises."""
        await asyncio.Event().wait()


class PluginConnection(Connection):
    """Another program's bot. That program signs in, reconnects and closes."""

    def __init__(self, bot: commands.Bot) -> None:
        super().__init__()
        self.bot = bot

    async def join(self, settings: DiscordSettings) -> None:
        await super().join(settings)
        # `wait_until_ready` raises if the host has not yet begun to sign in.
        ready = asyncio.Event()

        async def on_ready() -> None:
            ready.set()

        if not self.bot.is_ready():
            self.bot.add_listener(on_ready)
            try:
                await ready.wait()
            finally:
                self.bot.remove_listener(on_ready)


class _Bot(commands.Bot):
    def __init__(self) -> None:
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
        super().__init__(
            command_prefix=(),
            help_command=None,
            intents=discord.Intents(guilds=True, guild_messages=True, guild_reactions=True, message_content=True),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            max_ratelimit_timeout=30,
            guild_ready_timeout=0.05,  # Each adapter waits for its own server.
        )

    async def on_message(self, message: discord.Message, /) -> None:
        """There are no prefix commands to look for."""


class OwnConnection(Connection):
    """One session and one set of rate limits for a token, closed when its last community leaves."""

    _shared: ClassVar[dict[tuple[asyncio.AbstractEventLoop, str], "OwnConnection"]] = {}

    def __init__(self, token: str, api_url: str) -> None:
        super().__init__()
        self._token = token
        self._api_url = api_url
        self._signing_in = asyncio.Lock()
        self._signed_in = False
        self._gateway: asyncio.Task[None] | None = None

    @classmethod
    def of(cls, settings: DiscordSettings) -> "OwnConnection":
        if missing := settings.missing_variables():
            raise FatalError(f"the environment variable {missing[0]} is not set")
        loop, token = asyncio.get_running_loop(), secret(settings.token_env)
        # discord.py keeps one address for the whole process.
        if any(its is loop and other._api_url != settings.api_url for (its, _), other in cls._shared.items()):
            raise FatalError("give every Discord community the same `api_url`")
        return cls._shared.setdefault((loop, token), cls(token, settings.api_url))

    async def join(self, settings: DiscordSettings) -> None:
        await super().join(settings)
        async with self._signing_in:
            if self._gateway and self.bot.is_closed():
                await self._gateway  # Raises what made discord.py give up.
            if self._signed_in:
                return
            discord.http.Route.BASE = self._api_url.rstrip("/")
            self.bot = _Bot()
            try:
                with translated(settings, f"check that {settings.token_env} holds a bot's token"):
                    await self.bot.login(self._token)
            except BaseException:
                await self.bot.close()
                raise
            self._signed_in = True

    async def run(self, settings: DiscordSettings) -> None:
        if self._gateway is None or (self._gateway.done() and not self.bot.is_closed()):
            self._gateway = asyncio.create_task(self._connect(settings))
        await asyncio.shield(self._gateway)

    async def _connect(self, settings: DiscordSettings) -> None:
        with translated(settings, f"check that {settings.token_env} holds a bot's token"):
            gateway = await self.bot.http.request(discord.http.Route("GET", "/gateway/bot"))
        sessions = gateway["session_start_limit"]
        if sessions["remaining"] < _SESSIONS_SPARED:
            raise TransientError(
                "the bot has nearly used up today's sign-ins to Discord", sessions["reset_after"] / 1000
            )
        DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(gateway["url"])
        try:
            await self.bot.connect()
        except discord.PrivilegedIntentsRequired:
            raise FatalError(NO_CONTENT) from None
        except discord.ConnectionClosed as error:
            if error.code == _BAD_TOKEN:
                raise bad_token(settings) from None
            raise FatalError(f"Discord closed the connection for good, with code {error.code}") from None
        except AttributeError:
            if self.bot.ws:
                raise
            # discord.py tries to resume a session even if its very first attempt failed.
            raise TransientError("Discord's gateway cannot be reached") from None

    async def leave(self, settings: DiscordSettings) -> None:
        await super().leave(settings)
        if self._members:
            return
        self._shared.pop((asyncio.get_running_loop(), self._token), None)
        if self._gateway is not None:
            self._gateway.cancel()
            await asyncio.gather(self._gateway, return_exceptions=True)
        if self._signed_in:
            await self.bot.close()
