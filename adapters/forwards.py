"""How a forwarded message stands in the message that carries it, on Discord and Slack."""

import re

_CODE_BLOCK = re.compile(r"(```.+?```)", re.S)


def quoted(text: str, mark: str) -> str:
    """A quote, so that forwarded thanks are never taken for the sender's. Code blocks stay code."""
    lines: list[str] = []
    for index, piece in enumerate(_CODE_BLOCK.split(text)):
        lines += [piece] if index % 2 else (f"{mark} {line}" for line in piece.strip().splitlines())
    return "\n".join(lines)
