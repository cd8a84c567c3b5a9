"""Calls to one Discord server: its help channels, their threads and members' rights, with the contract's errors."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

import aiohttp
import discord
from discord.ext import commands

from ...engine.events import Actor, ThreadRef
from ..contract import FatalError, Host, NeedsAdmin, NotFound, NotPossible, PinsFull, PlatformError, TransientError
from .invite import HISTORY, VIEW, Permission
from .settings import DiscordSettings, is_id

HelpChannel = discord.ForumChannel | discord.TextChannel

UNKNOWN_MESSAGE = 10008
NO_CONTENT = (
    "Discord hides the text of messages from the bot: "
    "turn on Message Content Intent on the application's Bot page in the Discord Developer Portal"
)

_GONE = {10003, UNKNOWN_MESSAGE}
_DENIED = {10004, 50001, 50013, 160002}
_IMPOSSIBLE = {
    50021,
    50083,
    160004,
    160005,
}  # A system message; a thread that is archived, exists already or is locked.
_LATE_OR_ANSWERED = {10015, 10062, 40060, 50027}
_UNKNOWN_MEMBER = {10007, 10013}
_PINS_FULL = 30003
_NO_STARTER_YET = 40058
_SLOWED = {20016, 20028, 30046}  # Slow mode, the channel's write limit, too many edits to old messages.
_AUTOMOD = {200000, 200001}
_SLOWED_SECONDS = 10.0
_BANNED_SECONDS = 60.0


class DiscordClient:
    """Answers from the gateway's cache where there is one. `doctor` and `backfill` have none, and ask Discord."""

    _fetched: discord.Guild

    def __init__(self, bot: commands.Bot, settings: DiscordSettings) -> None:
        self.bot = bot
        self.settings = settings
        self._channels: dict[str, HelpChannel] = {}

    async def open(self) -> None:
        self._fetched = await self._fetch_guild()

    @property
    def cached(self) -> discord.Guild | None:
        guild = self.bot.get_guild(self.settings.guild)
        return None if guild is None or guild.unavailable else guild

    @property
    def guild(self) -> discord.Guild:
        return self.cached or self._fetched

    @property
    def me(self) -> int:
        assert self.bot.user is not None
        return self.bot.user.id

    @property
    def application(self) -> int:
        assert self.bot.application_id is not None
        return self.bot.application_id

    @property
    def invitation(self) -> str:
        link = self.settings.invite_link(self.application)
        return f"check `guild`, and add the bot to server {self.settings.guild} with {link}"

    def needing(self, channel: str = "", *permissions: Permission) -> AbstractContextManager[None]:
        """Translate the failures of calls that need these permissions or, with none, only membership of the server."""
        return translated(self.settings, lacking(channel, *permissions) if permissions else self.invitation)

    def ref(self, thread: discord.Thread) -> ThreadRef | None:
        """None unless the thread is watched. A private one never is: its text could surface where others read."""
        return self.ref_of(thread.parent_id, thread.id, thread.type)

    def ref_of(self, parent: int, thread: int, kind: discord.ChannelType) -> ThreadRef | None:
        if kind is discord.ChannelType.private_thread or str(parent) not in self.settings.channels:
            return None
        return ThreadRef(self.settings.name, str(parent), str(thread))

    async def channel(self, channel: str) -> HelpChannel:
        found = self.guild.get_channel(int(channel))
        if isinstance(found, HelpChannel):
            return found
        if channel not in self._channels:
            self._channels[channel] = await self._fetch_channel(self.guild, channel)
        return self._channels[channel]

    async def thread(self, ref: ThreadRef) -> discord.Thread:
        """The thread as it is now, and not as the cache has it."""
        if not is_id(ref.thread) or ref.channel not in self.settings.channels:
            raise NotPossible(f"{ref.thread} is not a thread in a watched Discord channel")
        with self.needing(ref.channel, VIEW):
            thread = await self.guild.fetch_channel(int(ref.thread))
        if not isinstance(thread, discord.Thread) or thread.is_private():
            raise NotFound(f"{ref.thread} is not a public thread")
        if self.ref(thread) != ref:
            raise NotPossible(f"thread {ref.thread} is not in channel {ref.channel}")
        return thread

    async def open_thread(self, ref: ThreadRef) -> discord.Thread:
        """A thread to write in. Discord would take a late note, and bring an archived thread back with it."""
        thread = await self.thread(ref)
        if thread.archived or thread.locked:
            raise NotPossible(f"thread {thread.id} is archived or locked")
        return thread

    async def opened_thread(self, ref: ThreadRef, owner: int) -> bool:
        """Whether a thread comes from `open_threads`. A host bot's own threads have the same owner."""
        is_on = self.settings.channels[ref.channel].open_threads and owner == self.me
        return is_on and isinstance(await self.channel(ref.channel), discord.TextChannel)

    async def digest_channel(self) -> discord.TextChannel:
        channel = str(self.settings.digest_channel)
        with suppress(NotFound, NotPossible), self.needing(channel, VIEW):
            found = await self.guild.fetch_channel(int(channel))
            if isinstance(found, discord.TextChannel):
                return found
        raise NeedsAdmin(f"server {self.guild.id} has no text channel {channel}: correct `digest_channel`")

    async def permissions(self, channel: str) -> int:
        """The bot's permissions in a channel, as they are now."""
        guild = await self._fetch_guild()
        with self.needing():
            me = await guild.fetch_member(self.me)
        return (await self._fetch_channel(guild, channel)).permissions_for(me).value

    async def may(self, channel: str, permission: Permission) -> bool:
        """Whether the bot has a permission, as far as the gateway has told."""
        if self.cached and (me := self.cached.get_member(self.me)):
            return permission.is_in((await self.channel(channel)).permissions_for(me).value)
        return permission.is_in(await self.permissions(channel))

    async def require_history(self, channel: str) -> None:
        """Without this permission Discord lists no messages and no pins, and reports no error."""
        if not HISTORY.is_in(await self.permissions(channel)):
            raise NeedsAdmin(lacking(channel, VIEW, HISTORY))

    async def require_content(self) -> None:
        """Without this intent Discord empties members' messages, and reports no error."""
        with self.needing():
            flags = (await self.bot.application_info()).flags
        if not (flags.gateway_message_content or flags.gateway_message_content_limited):
            raise NeedsAdmin(NO_CONTENT)

    def actor(self, user: discord.abc.User, channel: str) -> Actor:
        """Moderators can manage the channel's threads or messages. Admins can manage the server.

        The config gives rights to further members and roles.
        """
        found = self._known_channel(channel)
        if not isinstance(user, discord.Member):
            return self.settings.actor(str(user.id))
        rights = found.permissions_for(user) if found else discord.Permissions.none()
        moderator = rights.manage_threads or rights.manage_messages
        roles = (str(role.id) for role in user.roles)
        return self.settings.actor(str(user.id), roles, moderator=moderator, admin=user.guild_permissions.manage_guild)

    async def fetch_actor(self, user: discord.abc.User, channel: str) -> Actor:
        """As `actor`, where Discord has named a person without their roles."""
        return self.actor(user if isinstance(user, discord.Member) else await self.member(user.id) or user, channel)

    async def member(self, user: int) -> discord.Member | None:
        with self.needing():
            try:
                return await self.guild.fetch_member(user)
            except discord.NotFound as error:
                if error.code not in _UNKNOWN_MEMBER:
                    raise
                return None

    async def pinner(self, user: discord.abc.User, channel: str) -> Actor:
        """Whoever was given the right to pin speaks as a moderator by pinning, unless everyone has that right."""
        if (await self.channel(channel)).permissions_for(self.guild.default_role).pin_messages:
            return await self.fetch_actor(user, channel)
        return self.settings.actor(str(user.id), moderator=True)

    def readable(self, user: discord.abc.User) -> list[str]:
        """The watched channels whose history a member can read."""
        if not isinstance(user, discord.Member):
            return []
        channels = filter(None, map(self._known_channel, self.settings.channels))
        needed = discord.Permissions(view_channel=True, read_message_history=True)
        return [str(channel.id) for channel in channels if channel.permissions_for(user) >= needed]

    def solved_tag(self, channel: HelpChannel) -> discord.ForumTag | None:
        name = (self.settings.solved_tag or "").strip().casefold()
        return next((tag for tag in available_tags(channel) if tag.name.casefold() == name), None)

    def _known_channel(self, channel: str) -> discord.abc.GuildChannel | None:
        return (self.guild.get_channel(int(channel)) if is_id(channel) else None) or self._channels.get(channel)

    async def _fetch_guild(self) -> discord.Guild:
        with self.needing():
            return await self.bot.fetch_guild(self.settings.guild, with_counts=False)

    async def _fetch_channel(self, guild: discord.Guild, channel: str) -> HelpChannel:
        try:
            with self.needing(channel, VIEW):
                found = await guild.fetch_channel(int(channel))
        except (NotFound, NotPossible):
            raise NeedsAdmin(f"server {guild.id} has no channel {channel}: correct `channels`") from None
        if not isinstance(found, HelpChannel):
            raise NeedsAdmin(f"{channel} is neither a forum nor a text channel: correct `channels`")
        return found


def applied_tags(thread: discord.Thread) -> list[int]:
    """`Thread.applied_tags` drops every tag that the cache does not know, and the list is written back whole."""
    return list(thread._applied_tags)


def available_tags(channel: HelpChannel) -> Iterable[discord.ForumTag]:
    return channel.available_tags if isinstance(channel, discord.ForumChannel) else ()


def lacking(channel: str, *permissions: Permission) -> str:
    return f"in channel {channel}, give the bot's role the permission {' and '.join(p.name for p in permissions)}"


def bad_token(settings: DiscordSettings) -> FatalError:
    return FatalError(
        f"Discord refuses the token in {settings.token_env}: "
        "reset it on the application's Bot page in the Discord Developer Portal, and set the variable again"
    )


@contextmanager
def translated(settings: DiscordSettings, advice: str) -> Iterator[None]:
    """Raise only `PlatformError`s. `advice` is what the admin must do if Discord denies access."""
    try:
        yield
    except discord.LoginFailure:
        raise bad_token(settings) from None
    except discord.RateLimited as error:
        raise TransientError("Discord's rate limit was reached", error.retry_after) from None
    except discord.HTTPException as error:
        raise (bad_token(settings) if error.status == 401 else _from_response(error, advice)) from None
    except discord.InvalidData as error:
        raise NotPossible(str(error)) from None
    except (aiohttp.ClientError, OSError) as error:
        # These can quote an address, and an interaction's address holds its token.
        raise TransientError(f"Discord cannot be reached ({type(error).__name__})") from None


@contextmanager
def optional(host: Host) -> Iterator[None]:
    """For a step that nothing depends on, such as removing a pin's notice. The admin hears of what they can fix."""
    try:
        yield
    except (NotFound, NotPossible):
        pass
    except FatalError:
        raise
    except NeedsAdmin as error:
        host.problem(str(error))


def _from_response(error: discord.HTTPException, advice: str) -> PlatformError:
    status, code = error.status, error.code
    text = f"Discord answered with status {status}, code {code}"
    if status == 429 or (status == 403 and not code):
        # discord.py waits out ordinary limits. What is left is the network's edge, turning this address away.
        wait = error.response.headers.get("Retry-After", "")
        return TransientError(text, float(wait) if wait.isdecimal() else _BANNED_SECONDS)
    if code in _SLOWED:
        return TransientError(text, _SLOWED_SECONDS)
    if status >= 500 or code in (0, _NO_STARTER_YET):
        return TransientError(text)
    if code in _GONE:
        return NotFound(text)
    if code in _DENIED:
        return NeedsAdmin(advice)
    if code == _PINS_FULL:
        return PinsFull(text)
    if code in _IMPOSSIBLE | _LATE_OR_ANSWERED:
        return NotPossible(text)
    if code in _AUTOMOD:
        return NeedsAdmin("AutoMod blocks the bot's notes: exempt the bot's role in the server's AutoMod rules")
    summary = error.text.partition("\n")[0]
    return NeedsAdmin(f"{text}: {summary}")
