"""Who a member is: their name, their user groups, their rights and the channels that they can read."""

import math
import time
from collections import OrderedDict
from contextlib import suppress
from typing import NamedTuple

import msgspec

from ...engine.events import Actor
from ..contract import FatalError, Host, NeedsAdmin, NotFound, PlatformError
from .client import Paged, SlackClient
from .settings import SlackSettings
from .translate import Message, Profile, shortcode

_MEMBERS_KEPT = 5_000
_NAME_SECONDS = 86_400.0
_RIGHTS_SECONDS = 60.0
_PAUSE_SECONDS = 60.0


class _Enterprise(msgspec.Struct, frozen=True):
    teams: tuple[str, ...] = ()


class _User(msgspec.Struct, frozen=True):
    team_id: str | None = None
    is_admin: bool = False
    is_owner: bool = False
    is_bot: bool = False
    is_restricted: bool = False
    profile: Profile = Profile()
    enterprise_user: _Enterprise = _Enterprise()


class _UserInfo(msgspec.Struct, frozen=True):
    user: _User


class _Channel(msgspec.Struct, frozen=True):
    id: str


class _Joined(Paged, frozen=True):
    channels: tuple[_Channel, ...]


class UserGroup(msgspec.Struct, frozen=True):
    id: str
    handle: str = ""
    users: frozenset[str] = frozenset()

    @property
    def names(self) -> tuple[str, str]:
        """What the config may call it."""
        return self.id, f"@{self.handle}"


class _UserGroups(msgspec.Struct, frozen=True):
    usergroups: tuple[UserGroup, ...]


class _Member(NamedTuple):
    fetched: float
    name: str | None
    admin: bool
    is_person: bool
    is_guest: bool


class Members:
    def __init__(self, settings: SlackSettings, host: Host, client: SlackClient) -> None:
        self._settings = settings
        self._host = host
        self._client = client
        self._known: OrderedDict[str, _Member] = OrderedDict()
        self._no_names_until = 0.0
        self._groups: tuple[UserGroup, ...] = ()
        self._groups_fetched = -math.inf

    async def actor(self, member: str) -> Actor:
        """Slack has no moderators: the workspace's admins and owners have every right, and the config names others."""
        groups = [name for group in await self._recent_groups() if member in group.users for name in group.names]
        return self._settings.actor(member, groups, admin=(await self._member(member, _RIGHTS_SECONDS)).admin)

    async def user_groups(self) -> tuple[UserGroup, ...]:
        return (await self._client.call("usergroups.list", _UserGroups, include_users=True)).usergroups

    async def _recent_groups(self) -> tuple[UserGroup, ...]:
        """Groups that the app may not read give no rights, and askers can still mark their own threads."""
        if self._settings.user_groups and time.monotonic() - self._groups_fetched > _RIGHTS_SECONDS:
            try:
                self._groups = await self.user_groups()
            except FatalError:
                raise
            except NeedsAdmin as error:
                self._host.problem(str(error))
                self._groups = ()
            self._groups_fetched = time.monotonic()
        return self._groups

    async def name(self, member: str) -> str | None:
        """A name is not worth holding events up for: after a failure, none is asked for in a while."""
        if time.monotonic() < self._no_names_until:
            return None
        try:
            return (await self._member(member, _NAME_SECONDS)).name
        except FatalError:
            raise
        except PlatformError:
            self._no_names_until = time.monotonic() + _PAUSE_SECONDS
            return None

    async def is_person(self, message: Message) -> bool:
        """Only `users.info` tells a member who posts through an app from the app's own bot user."""
        if message.author in (None, self._client.me.user_id) or message.is_notice:
            return False
        return not message.bot_id or (await self._member(str(message.author), _NAME_SECONDS)).is_person

    def needs_rights(self, channel: str, reaction: str) -> bool:
        """Rights cost a call, and of all reactions they matter only for those that mark a solution or say "solved"."""
        settings, emoji = self._settings.channels[channel], shortcode(reaction)
        return settings.is_mark(emoji) or settings.says_solved(emoji)

    async def joined(self, member: str, here: str) -> set[str]:
        """The watched channels that a member is in. They can read the one in which they just typed a command."""
        watched = set(self._settings.channels)
        if watched == {here}:
            return watched
        types = "public_channel,private_channel" if "groups:read" in self._client.me.scopes else "public_channel"
        pages = await self._client.pages("users.conversations", _Joined, user=member, types=types, limit=999)
        return watched & {here, *(channel.id for page in pages for channel in page.channels)}

    async def readable(self, member: str, here: str) -> set[str]:
        """Those that they are in and, unless they are a guest, the public ones."""
        readable = await self.joined(member, here)
        others = self._settings.channels.keys() - readable
        if others and not (await self._member(member, _RIGHTS_SECONDS)).is_guest:
            for channel in sorted(others):
                with suppress(NeedsAdmin):
                    if not (await self._client.channel(channel)).is_private:
                        readable.add(channel)
        return readable

    async def _member(self, member: str, max_age: float) -> _Member:
        known = self._known.get(member)
        if known is None or time.monotonic() - known.fetched > max_age:
            try:
                user = (await self._client.call("users.info", _UserInfo, user=member)).user
            except NotFound:
                user = _User(is_bot=True)
            # In a shared channel, an admin of the other organisation is no admin of ours.
            ours = self._client.me.team_id in (user.team_id, *user.enterprise_user.teams)
            admin = ours and (user.is_admin or user.is_owner)
            known = _Member(
                time.monotonic(), user.profile.shown, admin, not user.is_bot, user.is_restricted or not ours
            )
            self._known[member] = known
        self._known.move_to_end(member)
        if len(self._known) > _MEMBERS_KEPT:
            self._known.popitem(last=False)
        return known
