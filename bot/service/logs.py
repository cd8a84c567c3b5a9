"""Logging for the running bot."""

import logging
import os
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ...adapters.settings import CommunitySettings

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Members' text and ids must not steer a terminal."""
    return _CONTROL.sub("\ufffd", text)


class SafeFormatter(logging.Formatter):
    """Libraries' errors can hold a request, and with it a token."""

    def __init__(self, layout: str = "%(message)s", secrets: Iterable[str] = ()) -> None:
        super().__init__(layout)
        self._secrets = [secret for secret in secrets if secret]

    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        for secret in self._secrets:
            text = text.replace(secret, "[secret]")
        return printable(text)


def log_to_stderr(communities: Iterable["CommunitySettings"], *, quiet: bool = False) -> None:
    """With `quiet`, only what goes wrong."""
    handler = logging.StreamHandler()
    secrets = (os.environ.get(name, "").strip() for settings in communities for name in settings.variables())
    handler.setFormatter(SafeFormatter("%(asctime)s %(levelname)s %(name)s: %(message)s", secrets))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("answerpin").setLevel(logging.WARNING if quiet else logging.INFO)
