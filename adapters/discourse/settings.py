"""A Discourse forum's settings."""

import re
from typing import Annotated

import msgspec

from ..settings import Badge, CommunitySettings, Port, VariableName


class DiscourseSettings(CommunitySettings, frozen=True, kw_only=True, tag="discourse"):
    """`channels` are category ids, and `digest_channel` is a topic's. `bots` are usernames.

    `moderators`, `admins` and `helpers` are user ids and group names.
    """

    url: str
    username: Annotated[str, msgspec.Meta(pattern=r"^[\w.-]{1,60}$")] = "answerpin"
    api_key_env: VariableName = "DISCOURSE_API_KEY"
    accept_answers: bool = False
    solved_tag: str | None = None
    bots: frozenset[str] = frozenset()
    poll_seconds: Annotated[float, msgspec.Meta(gt=0, le=3600)] = 20
    requests_per_minute: Annotated[int, msgspec.Meta(ge=12)] = 54
    webhook_port: Port | None = None
    webhook_host: str = "127.0.0.1"
    webhook_secret_env: VariableName = "DISCOURSE_WEBHOOK_SECRET"

    def __post_init__(self) -> None:
        if not re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", self.url):
            raise ValueError("`url` must be the forum's address, such as https://forum.example.org")
        if self.solved_tag is not None and not re.fullmatch(r"[^\s/?#@,.]{1,100}", self.solved_tag):
            raise ValueError('`solved_tag` must be the name of one tag, such as "solved"')

    @property
    def badge(self) -> Badge | None:
        return Badge("tag", self.solved_tag) if self.solved_tag else None

    @property
    def pins(self) -> bool:
        return self.accept_answers

    @property
    def sweep_advice(self) -> str:
        return (
            "Discourse itself notifies the author of an accepted answer and may start its timer that closes solved "
            "topics. It may also tell the asker of a new tag. Undoing a sweep takes back no notification."
        )

    @property
    def groups(self) -> list[str]:
        """The groups to which the config gives rights."""
        return sorted(entry for entry in self.listed if not entry.isdecimal())

    @property
    def site(self) -> str:
        return self.url.rstrip("/")

    @property
    def bot_names(self) -> set[str]:
        return {name.lower() for name in self.bots}

    def variables(self) -> list[str]:
        return [self.api_key_env, *([self.webhook_secret_env] if self.webhook_port else [])]
