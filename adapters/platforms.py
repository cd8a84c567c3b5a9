"""The platforms that the bot runs on. To add one, write its package beside this file and list it in `PLATFORMS`."""

import importlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from .contract import Adapter, Host
from .discord.settings import DiscordSettings
from .discourse.settings import DiscourseSettings
from .settings import CommunitySettings
from .slack.settings import SlackSettings


@dataclass(frozen=True)
class Prompt:
    """A value that `init` asks for. `key` names its option, and its config key if the platform's settings have one.

    The first group of `pattern` is the value, so that a pasted link can stand for the id in it.
    """

    key: str
    noun: str
    pattern: str
    example: str | int
    advice: str

    def parse(self, text: str) -> str | int:
        """Raises `ValueError` with an example, and where to find the value."""
        if found := re.fullmatch(self.pattern, text.strip().strip("\"'")):
            return type(self.example)(found[1])
        raise ValueError(f"{text[:40]!r} is not a {self.noun}, such as {self.example}: {self.advice}")


@dataclass(frozen=True)
class Platform:
    """`starter` holds further lines of a starter config. `hint` gives the first set-up step, from what was chosen.

    `digest` is where a digest goes, unless that is a channel.
    """

    settings: type[CommunitySettings]
    channel: Prompt
    hint: Callable[[Mapping[str, object], CommunitySettings], str]
    prompts: tuple[Prompt, ...] = ()
    starter: tuple[str, ...] = ()
    digest: Prompt | None = None

    def channel_id(self, text: str) -> str:
        """The id in an id, a link or a mention. A name raises `ValueError`: it can pass to another channel."""
        return str(self.channel.parse(text))

    def digest_id(self, text: str) -> str:
        return str((self.digest or self.channel).parse(text))


def _discord_hint(answers: Mapping[str, object], settings: CommunitySettings) -> str:
    assert isinstance(settings, DiscordSettings)
    link = settings.invite_link(answers.get("application_id", "YOUR_APPLICATION_ID"))
    return f"Turn on the Message Content intent, and invite the bot: {link}"


_SNOWFLAKE = r"([1-9][0-9]{0,19})"
_DISCORD_LINK = r"https://(?:\w+\.)?discord(?:app)?\.com/channels/"

PLATFORMS = {
    "discord": Platform(
        DiscordSettings,
        Prompt(
            "channel",
            "channel id",
            rf"(?:<#|{_DISCORD_LINK}[0-9]+/)?{_SNOWFLAKE}[>/]?",
            "100000000000000002",
            "turn on Developer Mode, right-click the channel and choose Copy Channel ID",
        ),
        _discord_hint,
        (
            Prompt(
                "application_id",
                "Discord application id",
                _SNOWFLAKE,
                100000000000000000,
                "copy it from General Information in the Discord Developer Portal",
            ),
            Prompt(
                "guild",
                "Discord server id",
                rf"(?:{_DISCORD_LINK})?{_SNOWFLAKE}(?:/[0-9/]*)?",
                100000000000000001,
                "turn on Developer Mode, right-click the server and choose Copy Server ID",
            ),
        ),
    ),
    "slack": Platform(
        SlackSettings,
        Prompt(
            "channel",
            "channel id",
            r"(?:<#|https://[\w.-]+/(?:archives|client/\w+)/)?([CG][A-Z0-9]+)(?:[|>/?].*)?",
            "C0123456789",
            "click the channel's name, and copy the Channel ID at the foot of its details",
        ),
        lambda *_: f"Create the Slack app from this manifest: {Path(__file__).with_name('slack') / 'manifest.json'}",
    ),
    "discourse": Platform(
        DiscourseSettings,
        Prompt(
            "channel",
            "category id",
            r"(?:https?://\S+?/c/(?:[^/\s]+/){0,3}?)?([1-9][0-9]{0,9})(?:/(?:l/\w+|none|all)?)?",
            "5",
            "it is the number that ends the category's address, as in /c/support/5",
        ),
        lambda *_: "Create the bot's account on the forum, make it a moderator and give it an API key.",
        (
            Prompt(
                "url",
                "forum address",
                r"(https?://[^\s/@?#]+(?:/[^\s?#]*?)??)(?:/[ct]/\S*|/latest|/categories|/)?",
                "https://forum.example.org",
                "copy the address of the forum's front page",
            ),
        ),
        ('username = "answerpin"',),
        Prompt(
            "digest_channel",
            "topic id",
            r"(?:\S*?/t/(?:[^/\s]*[^/\d\s][^/\s]*/)?)?([1-9][0-9]{0,11})(?:/[0-9]*)?(?:\?\S*)?",
            "42",
            "it is the number in a staff topic's address, as in /t/daily-digest/42",
        ),
    ),
}


def create_adapter(settings: CommunitySettings, host: Host) -> Adapter:
    """Imports a platform's library only if a community uses it."""
    adapter: Adapter = importlib.import_module(f".{settings.platform}.adapter", __package__).create(settings, host)
    return adapter
