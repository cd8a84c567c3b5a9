"""A limit on each member's commands."""

import time
from collections import deque

COMMANDS_A_MINUTE = 20


class Throttle:
    """Remembers only the last minute, so its size does not grow with the membership."""

    def __init__(self) -> None:
        self._calls: deque[tuple[float, str]] = deque()

    def allows(self, member: str) -> bool:
        now = time.monotonic()
        while self._calls and self._calls[0][0] < now - 60:
            self._calls.popleft()
        if allowed := sum(caller == member for _, caller in self._calls) < COMMANDS_A_MINUTE:
            self._calls.append((now, member))
        return allowed
