"""Look up a line by its key, and fill it in."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")


@cache
def built_in(language: str) -> Mapping[str, str]:
    return flatten(tomllib.loads(files(__package__).joinpath(f"{language}.toml").read_text(encoding="utf-8")))


def flatten(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables as one, with keys such as `note.solved`."""
    flat: dict[str, Any] = {}
    for name, value in table.items():
        flat |= flatten(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat


@dataclass(frozen=True)
class Catalogue:
    """One language's lines, with an admin's overrides. `text("check.too_long", count=3000)` gives a line."""

    language: str = "en"
    overrides: Mapping[str, str] = field(default_factory=dict, hash=False)

    def __call__(self, key: str, /, **values: str | int) -> str:
        return self.fill(self.template(key), values)

    def template(self, key: str) -> str:
        return self.overrides.get(key) or built_in(self.language)[key]

    def fill(self, template: str, values: Mapping[str, str | int]) -> str:
        """Not `str.format`, which would let an override reach into objects."""

        def written(found: re.Match[str]) -> str:
            value = values[found[1]]
            # In the other languages a comma is the decimal mark.
            return f"{value:,}" if isinstance(value, int) and self.language == "en" else str(value)

        return PLACEHOLDER.sub(written, template)

    def reason(self, phrase: str) -> str | None:
        """A model's English reason in this language. One with no line, such as a plugin's, shows only in English."""
        key = f"reason.{phrase.replace(' ', '_')}"
        if key in built_in(self.language):
            return self(key)
        return phrase if self.language == "en" else None


ENGLISH = Catalogue()
