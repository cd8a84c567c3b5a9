"""The global options of one run of the command line, and what they lead to."""

import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...models.errors import AnswerpinError

if TYPE_CHECKING:
    from ..config import Config
    from ..learning.registry import ModelRegistry
    from ..store.database import Store


@dataclass
class CliContext:
    db_option: Path | None
    config_option: Path | None

    @cached_property
    def config(self) -> "Config":
        from ..config import DEFAULT_PATH, Config, load_config

        if self.config_option is None and not DEFAULT_PATH.exists():
            return Config()
        return load_config(self.config_option or DEFAULT_PATH)

    @property
    def database_path(self) -> Path:
        return self.db_option or self.config.database

    def store(self, *, create: bool = False, check: bool = False) -> "Store":
        """Open the database, until the command ends. Only a command that adds data may `create` it."""
        from ..config import DEFAULT_PATH
        from ..store import optouts, signals, threads
        from ..store.database import Store

        store = click.get_current_context().with_resource(Store.open(self.database_path, create=create, check=check))
        optouts.sync(store, time.time())  # It may be a backup that was put in place by hand.
        only_new = not (self.config_option or DEFAULT_PATH.exists())  # Defaults must not undo what a config counted.
        for community in threads.communities(store):
            signals.recount(store, community, self.config.channel_settings, time.time(), only_new=only_new)
        return store

    def communities(self, store: "Store", name: str | None) -> list[str]:
        """The named community, or with no name all that are stored or configured."""
        from ..store.threads import communities

        known = sorted({*communities(store), *self.config.communities})
        if name is not None and name not in known:
            raise AnswerpinError(f"there is no community {name!r}; there are: {', '.join(known) or 'none'}")
        return known if name is None else [name]

    def community(self, store: "Store", name: str | None) -> str:
        """The named community, or with no name the only one."""
        known = self.communities(store, name)
        if len(known) != 1:
            raise AnswerpinError(f"name a community with --community; there are: {', '.join(known) or 'none'}")
        return known[0]

    def registry(self, model: Path | None = None) -> "ModelRegistry":
        """The models for a command that reads files. Community models count only if `--db` is given."""
        from ..learning.registry import ModelRegistry

        store = self.store() if self.db_option else None
        return ModelRegistry(model or self.config.models.ranker, store, self.config.learning.pin_precision)
