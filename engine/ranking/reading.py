"""Read a thread's messages, each only once however often the thread is judged."""

from collections import OrderedDict
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from ..markup import parse
from ..threads import Markup, Thread
from .conversation import Conversation
from .messages import Message, read_message
from .reader import Reader

Read = tuple[Message, NDArray[np.float32]]

# Room for about 3,000 usual messages in some 15 MB. A message costs its length, and a fixed part.
_CACHE_CHARACTERS = 2_000_000
_OVERHEAD = 300


class ThreadReader:
    """Safe to share between threads of execution."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self._cache: OrderedDict[tuple[str, Markup, bool], Read] = OrderedDict()
        self._size = 0
        self._lock = Lock()

    def conversation(self, thread: Thread) -> Conversation:
        """`thread` has at least one reply."""
        keys = [(post.body, thread.markup, post is thread.question or thread.by_asker(post)) for post in thread.posts]
        messages, scores = zip(*map(self._read, keys), strict=True)
        with self._lock:
            # The thread just read always stays, however long, so that its next message is cheap too.
            while self._size > _CACHE_CHARACTERS and len(self._cache) > len(keys):
                (body, _, _), _ = self._cache.popitem(last=False)
                self._size -= len(body) + _OVERHEAD
        return self.reader.follow(thread, messages, np.array(scores[1:]))

    def _read(self, key: tuple[str, Markup, bool]) -> Read:
        with self._lock:
            if key in self._cache:
                self._cache.move_to_end(key)
                return self._cache[key]
        body, markup, by_asker = key
        message = read_message(parse(body, markup))
        read = message, self.reader.score(message, by_asker)
        with self._lock:
            self._size += 0 if key in self._cache else len(body) + _OVERHEAD
            self._cache[key] = read
        return read
