"""Everything that the bot says to members: one TOML file for each language, and the lookup."""

from .catalogue import ENGLISH, Catalogue, built_in, flatten

__all__ = ["ENGLISH", "Catalogue", "built_in", "flatten"]
