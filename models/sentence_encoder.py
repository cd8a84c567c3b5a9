"""The sentence encoder that search uses: all-MiniLM-L6-v2, by the Sentence Transformers project (Apache 2.0)."""

import hashlib
import threading
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .errors import AnswerpinError

Vector = NDArray[np.float32]
Encode = Callable[[str], "Encoding"]

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384

_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
# Stored vectors and the thresholds for links hold for these very files.
_FILES = {
    "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
}
_PIECES = 128
_CHARACTERS = 2000


class Encoding(NamedTuple):
    """A text's word pieces, by their numbers, and a row for each: what it means in that place."""

    pieces: list[int]
    meanings: NDArray[np.float32]

    @property
    def vector(self) -> Vector:
        """What the whole text means, as a unit vector."""
        return unit(self.meanings.mean(0))


class SentenceEncoder:
    """Encodes a text's start. Safe to share between threads of execution."""

    def __init__(self, tokenizer: bytes, graph: bytes) -> None:
        from tokenizers import Tokenizer

        from .graph import Graph

        self._tokenizer = Tokenizer.from_str(tokenizer.decode())
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_PIECES)
        self._graph = Graph(graph)

    def __call__(self, text: str) -> Encoding:
        encodable = text[:_CHARACTERS].encode(errors="ignore").decode()  # The tokenizer refuses a lone surrogate.
        pieces = np.array(self._tokenizer.encode(encodable).ids, np.int64)
        return Encoding(pieces.tolist(), self._graph(pieces, np.ones_like(pieces), np.zeros_like(pieces))[0])


class EncoderSource:
    """The encoder from a folder, or with no folder from the Hugging Face Hub by way of its cache."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._encoder: Encode | None = None
        self._has_looked = False

    def get(self) -> Encode | None:
        """The encoder if it is on this machine. The disk is searched only once, and the network never."""
        with self._lock:
            if not self._has_looked:
                self._has_looked = True
                try:
                    self.load(download=False)
                except AnswerpinError:
                    return None
        return self._encoder

    def load(self, *, download: bool) -> Encode:
        """Raises `AnswerpinError` with the reason and the remedy."""
        if self._encoder is None:
            self._encoder = SentenceEncoder(*(self._read(name, download) for name in _FILES))
        return self._encoder

    def _read(self, name: str, download: bool) -> bytes:
        path = self._folder / name if self._folder else _from_hub(name, download)
        try:
            data = path.read_bytes()
        except OSError as error:
            raise AnswerpinError(f"{path} cannot be read ({error.strerror}): check `models.search`") from error
        if hashlib.sha256(data).hexdigest() != _FILES[name]:
            raise AnswerpinError(f"{path} is damaged or is not that file of {REPOSITORY}: delete it and get it again")
        return data


def _from_hub(name: str, download: bool) -> Path:
    from huggingface_hub import hf_hub_download

    fetch = partial(hf_hub_download, REPOSITORY, name, revision=_REVISION, token=False)
    try:
        return Path(str(fetch(local_files_only=not download)))
    except Exception as error:  # The hub's client passes on the errors of its HTTP library and of the disk.
        if download:
            cause = f"{REPOSITORY} could not be downloaded ({type(error).__name__})"
            remedy = "allow huggingface.co and a writable HF_HOME, or set `models.search`"
            raise AnswerpinError(f"{cause}: {remedy}") from error
        raise AnswerpinError("its model is not here yet: `answerpin run` or `answerpin search` downloads it") from error


source_of = cache(EncoderSource)  # One copy in memory, however many parts of a process ask.


def unit(vector: Vector) -> Vector:
    """Scaled to length one. In a matrix, each row is."""
    length = np.linalg.norm(vector, axis=-1, keepdims=True)
    return np.asarray(vector / np.where(length, length, 1), np.float32)
