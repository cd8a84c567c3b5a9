"""What a retraining needs of the config, in a form that another process can be given."""

from pathlib import Path
from typing import Self

import msgspec

from ...adapters.discord.settings import DiscordSettings
from ...engine.policy.settings import ChannelSettings
from ..config import Config


class Job(msgspec.Struct, frozen=True):
    """`base` is the base ranker's folder, if it is not the bundled one. Threads are simulated in `channel`."""

    database: str
    community: str
    base: str | None
    pin_precision: float
    channel: ChannelSettings
    on_discord: bool
    train_on_content: bool
    only_erase: bool = False  # Rid the stored models of erased data, and learn nothing new.

    @classmethod
    def of(cls, config: Config, database: Path, community: str, *, only_erase: bool = False) -> Self:
        settings, base = config.communities.get(community), config.models.ranker
        return cls(
            str(database),
            community,
            None if base is None else str(base),
            config.learning.pin_precision,
            msgspec.structs.replace(config.defaults, mode="pin", pin_threshold=None, suggest_threshold=None),
            on_discord=isinstance(settings, DiscordSettings),
            train_on_content=isinstance(settings, DiscordSettings) and settings.train_on_content,
            only_erase=only_erase,
        )
