"""The settings that every community has, whatever its platform."""

import os
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Literal, NamedTuple

import msgspec

from ..engine.events import Actor
from ..engine.policy.settings import ChannelSettings
from ..engine.text import Catalogue
from ..models.errors import AnswerpinError

# The pattern also refuses a token that was pasted in place of its variable's name.
VariableName = Annotated[str, msgspec.Meta(pattern=r"^[A-Z_][A-Z0-9_]{0,63}$")]
Port = Annotated[int, msgspec.Meta(ge=1, le=65535)]


class Badge(NamedTuple):
    """What shows that a thread is solved: a tag on it, or a reaction on its question."""

    kind: Literal["tag", "reaction"]
    name: str


class CommunitySettings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="platform"):
    """`moderators`, `admins` and `helpers` list members, roles and groups, besides those whom the platform names."""

    name: str
    channels: dict[str, ChannelSettings]
    moderators: frozenset[str | int] = frozenset()
    admins: frozenset[str | int] = frozenset()
    helpers: frozenset[str | int] = frozenset()
    digest_channel: str | int | None = None
    digest_hour: Annotated[int, msgspec.Meta(ge=0, le=23)] = 9
    text: dict[str, dict[str, str]] = {}  # The admin's own lines, by language and key.

    @property
    def platform(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def badge(self) -> Badge | None:
        """What the bot puts on solved threads, if the admin has asked for that."""
        return None

    @property
    def pins(self) -> bool:
        """Whether the bot may pin or accept a reply."""
        return True

    @property
    def sweep_advice(self) -> str:
        """What an admin should know of this platform before applying a sweep."""
        raise NotImplementedError

    @property
    def listed(self) -> set[str]:
        """Every member, role and group to which the config gives rights."""
        return set(map(str, self.moderators | self.admins | self.helpers))

    def catalogue(self, channel: str = "", written: str | None = None) -> Catalogue:
        """For an answer to words `written` in that language. Outside the help channels, it is what most of them use."""
        meant = [self.channels[channel]] if channel in self.channels else self.channels.values()
        usual = Counter(its.language_for(written) for its in meant).most_common(1)
        return self.catalogue_in(usual[0][0] if usual else "en")

    def catalogue_in(self, language: str) -> Catalogue:
        return Catalogue(language, self.text.get(language, {}))

    def variables(self) -> list[str]:
        """The environment variables that must hold this community's secrets."""
        raise NotImplementedError

    def missing_variables(self) -> list[str]:
        return [name for name in self.variables() if not os.environ.get(name, "").strip()]

    def actor(self, member: str, groups: Iterable[str] = (), *, moderator: bool = False, admin: bool = False) -> Actor:
        """A member with the rights that the platform gives, and those that the config gives them or their `groups`."""
        names = {name.casefold() for name in (member, *groups)}
        is_admin, is_moderator, is_helper = (
            any(str(entry).casefold() in names for entry in listed)
            for listed in (self.admins, self.moderators, self.helpers)
        )
        return Actor(member, admin or is_admin or moderator or is_moderator, admin or is_admin, is_helper)


def secret(variable: str) -> str:
    if value := os.environ.get(variable, "").strip():
        return value
    raise AnswerpinError(f"the environment variable {variable} is not set")
