"""Discord shows each member the commands in the language of their own app."""

from collections.abc import Mapping
from typing import Any

from ..settings import CommunitySettings

_LOCALES = {"en-US": "en", "en-GB": "en", "es-ES": "es", "es-419": "es", "de": "de", "fr": "fr", "pt-BR": "pt"}
_MESSAGE_MENU = 3


def description_key(name: str) -> str:
    return f"command.{name.replace('-', '_')}"


def localised(command: Mapping[str, Any], settings: CommunitySettings) -> dict[str, Any]:
    """Not through discord.py's translator: a tree has only one, and it may be a host bot's."""
    is_menu = command.get("type") == _MESSAGE_MENU and "description" not in command
    field, key = ("name", "command.mark") if is_menu else ("description", description_key(command["name"]))
    lines = {locale: settings.catalogue_in(language)(key) for locale, language in _LOCALES.items()}
    result = {**command, f"{field}_localizations": {at: its for at, its in lines.items() if its != command[field]}}
    if command.get("options"):
        result["options"] = [localised(option, settings) for option in command["options"]]
    return result
