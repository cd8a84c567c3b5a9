"""Read each message only once, however often its thread is ranked."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from threading import Lock
from typing import Any, Generic, TypeVar

T = TypeVar("T")
Key = tuple[str, *tuple[Any, ...]]

# Room for about 3,000 usual messages in some 15 MB. A message costs its length, and a fixed part.
_CHARACTERS = 2_000_000
_OVERHEAD = 300


class MessageCache(Generic[T]):
    """Keeps `read(*key)`, where a key starts with a message's body. Safe to share between threads of execution.

    Unlike `lru_cache`, it keeps the whole of the latest thread, however long, so that its next message is cheap too.
    """

    def __init__(self, read: Callable[..., T]) -> None:
        self._read = read
        self._values: OrderedDict[Key, T] = OrderedDict()
        self._size = 0
        self._lock = Lock()

    def get(self, keys: Sequence[Key]) -> list[T]:
        with self._lock:
            found = list(map(self._values.get, keys))
        values = [self._read(*key) if value is None else value for key, value in zip(keys, found, strict=True)]
        with self._lock:
            for key, value in zip(keys, values, strict=True):
                if self._values.pop(key, None) is None:
                    self._size += len(key[0]) + _OVERHEAD
                self._values[key] = value
            while self._size > _CHARACTERS and len(self._values) > len(keys):
                self._size -= len(self._values.popitem(last=False)[0][0]) + _OVERHEAD
        return values
