"""Give solved threads their vectors in the background. Until a thread has one, its words find it."""

import asyncio
import math
import threading
import time

from ...models.errors import AnswerpinError
from ...models.sentence_encoder import EncoderSource
from ..store import solved
from .runtime import Runtime, log

_RETRY_SECONDS = 3600.0


class Indexer:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._next_download = -math.inf

    async def index_next(self) -> bool:
        runtime, source = self._runtime, self._runtime.config.models.encoder_source
        if await runtime.query(solved.index_upgraded):
            return True
        if source is None:
            return False
        if (encode := await asyncio.to_thread(source.get)) is None:
            if time.monotonic() >= self._next_download:
                self._next_download = time.monotonic() + _RETRY_SECONDS
                # A daemon, so that a stalled download cannot hold up a stop.
                threading.Thread(target=_download, args=[source], name="answerpin-download", daemon=True).start()
            return False
        if thread_ids := await runtime.query(solved.unencoded):
            threads = await runtime.query(solved.load_all, thread_ids)
            encoded = await asyncio.to_thread(solved.encode_threads, encode, threads)
            await runtime.query(solved.save_vectors, thread_ids, encoded)
        return bool(thread_ids)


def _download(source: EncoderSource) -> None:
    log.info("getting the search model (23 MB)")
    try:
        source.load(download=True)
    except AnswerpinError as error:
        log.warning("search matches words only for now, as %s", error)
    else:
        log.info("search now matches by meaning")
