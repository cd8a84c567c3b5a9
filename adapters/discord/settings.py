"""A Discord server's settings."""

import re
from typing import Annotated

import msgspec

from ..settings import Badge, CommunitySettings, VariableName
from .invite import invite_link

# The token is sent to this address, so it may be unencrypted only on this machine.
_API_URL = re.compile(r"https://\S+|http://(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?(?:/\S*)?")


def is_id(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) <= 20


class DiscordSettings(CommunitySettings, frozen=True, kw_only=True, tag="discord"):
    """`solved_tag` is the forum tag that the bot puts on solved threads. `form_bots` post questions for members."""

    guild: Annotated[int, msgspec.Meta(ge=0)]
    token_env: VariableName = "DISCORD_TOKEN"
    solved_tag: Annotated[str, msgspec.Meta(min_length=1)] | None = None
    form_bots: frozenset[str | int] = frozenset()
    train_on_content: bool = False
    api_url: str = "https://discord.com/api/v10"

    def __post_init__(self) -> None:
        if not _API_URL.fullmatch(self.api_url):
            raise ValueError("`api_url` must start with https://, unless it is on this machine")
        for bot in sorted(map(str, self.form_bots)):
            if not is_id(bot):
                raise ValueError(f"`form_bots` takes ids, not {bot!r}: right-click the bot and choose Copy User ID")

    @property
    def badge(self) -> Badge | None:
        return Badge("tag", self.solved_tag) if self.solved_tag else None

    @property
    def sweep_advice(self) -> str:
        return (
            "An archived thread is opened for a moment and archived again, for which the bot needs Manage Threads. "
            "Locked threads are left alone."
        )

    @property
    def form_bot_ids(self) -> frozenset[int]:
        return frozenset(map(int, self.form_bots))

    def invite_link(self, application_id: object) -> str:
        """The link that grants what these settings need."""
        return invite_link(
            application_id,
            solved_tag=self.solved_tag is not None,
            close_solved=any(its.close_solved for its in self.channels.values()),
            open_threads=any(its.open_threads for its in self.channels.values()),
            digest=self.digest_channel is not None,
        )

    def variables(self) -> list[str]:
        return [self.token_env]
