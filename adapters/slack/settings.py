"""A Slack workspace's settings."""

import re
from typing import Annotated, Literal
from urllib.parse import urlsplit

import msgspec

from ..settings import Badge, CommunitySettings, Port, VariableName


class SlackSettings(CommunitySettings, frozen=True, kw_only=True, tag="slack"):
    """With `connection = "plugin"`, another Bolt app receives the events and passes them on.

    `solved_reaction` is the emoji that the bot puts on solved questions. `form_bots` post questions for members.
    """

    connection: Literal["socket", "http", "plugin"] = "socket"
    token_env: VariableName = "SLACK_BOT_TOKEN"
    app_token_env: VariableName = "SLACK_APP_TOKEN"
    signing_secret_env: VariableName = "SLACK_SIGNING_SECRET"
    http_host: str = "127.0.0.1"
    http_port: Port = 3000
    command: str = "/answerpin"
    # Slack allows a channel 100 pins, and people need some of them.
    pins_per_channel: Annotated[int, msgspec.Meta(ge=1, le=100)] = 30
    lookback_days: Annotated[float, msgspec.Meta(ge=0, le=3650)] = 30
    solved_reaction: Annotated[str, msgspec.Meta(min_length=1)] | None = None
    form_bots: frozenset[str] = frozenset()
    api_url: str = "https://slack.com/api/"

    def __post_init__(self) -> None:
        if not re.fullmatch(r"/[a-z0-9_-]{1,31}", self.command):
            raise ValueError('`command` must be a slash and one lower-case word, as in "/answerpin"')
        if self.badge and not re.fullmatch(r"[\w+'-]+", self.badge.name):
            raise ValueError('`solved_reaction` must be one emoji or its name, as in "white_check_mark"')
        for bot in sorted(self.form_bots):
            if not re.fullmatch("[ABUW][A-Z0-9]+", bot):
                raise ValueError(f"`form_bots` takes ids such as B0123456789, not {bot!r}: `doctor` shows a form's id")
        url = urlsplit(self.api_url)
        if url.scheme != "https" and not (url.scheme == "http" and url.hostname in ("127.0.0.1", "::1", "localhost")):
            raise ValueError("`api_url` must start with https://, as the token is sent there")

    @property
    def badge(self) -> Badge | None:
        """Slack takes an emoji's name, without colons."""
        if (name := self.solved_reaction) is None:
            return None
        if not name.isascii():
            import emoji

            name = emoji.demojize(name, language="alias")
        return Badge("reaction", name.strip(": "))

    @property
    def sweep_advice(self) -> str:
        rest = "get the reaction alone" if self.badge else "get nothing, unless you set solved_reaction"
        return f"A sweep pins only until the bot has {self.pins_per_channel} pins in a channel. Further threads {rest}."

    @property
    def user_groups(self) -> list[str]:
        """The user groups to which the config gives rights, each as its id or its @handle."""
        return sorted(entry for entry in self.listed if entry.startswith(("S", "@")))

    def variables(self) -> list[str]:
        second = {"socket": [self.app_token_env], "http": [self.signing_secret_env], "plugin": []}
        return [self.token_env, *second[self.connection]]
