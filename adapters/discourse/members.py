"""Members' rights: those that the forum gives, and those that the config gives to their groups."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import quote

import msgspec

from ...engine.events import Actor
from ..contract import NotFound
from .client import Client, Forbidden
from .settings import DiscourseSettings
from .translate import ForumPost


class _Group(msgspec.Struct, frozen=True):
    name: str


class _User(msgspec.Struct, frozen=True):
    """`groups` are those whose members the bot may see. A hidden profile gives only the id."""

    id: int
    admin: bool = False
    moderator: bool = False
    groups: tuple[_Group, ...] = ()

    @property
    def group_names(self) -> list[str]:
        """A group that is named like a user id must not get that user's rights."""
        return [group.name for group in self.groups if not group.name.isdecimal()]


class _Profile(msgspec.Struct):
    user: _User


@dataclass
class Members:
    """Profiles are kept for three polls, so a change of groups takes a minute to count."""

    settings: DiscourseSettings
    client: Client
    _users: dict[str, _User | None] = field(default_factory=dict)
    _expires: float = 0.0

    async def author(self, post: ForumPost) -> Actor:
        """It takes a request only where the config lists a group."""
        user = await self._user(str(post.username)) if self.settings.groups and not post.admin else None
        groups = user.group_names if user and user.id == post.user_id else []
        moderator = post.moderator or post.group_moderator
        return self.settings.actor(str(post.user_id), groups, moderator=moderator, admin=post.admin)

    async def named(self, username: str) -> Actor | None:
        if (user := await self._user(username)) is None:
            return None
        return self.settings.actor(str(user.id), user.group_names, moderator=user.moderator, admin=user.admin)

    async def _user(self, username: str) -> _User | None:
        if time.monotonic() > self._expires:
            self._users, self._expires = {}, time.monotonic() + 3 * self.settings.poll_seconds
        users = self._users
        if username not in users:
            user = None
            with suppress(NotFound, Forbidden):
                user = (await self.client.get(f"/u/{quote(username, safe='')}.json", _Profile)).user
            users[username] = user
        return users[username]
