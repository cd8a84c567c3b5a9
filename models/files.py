"""Model files: NumPy archives with a JSON header. Loading one never runs code."""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import AnswerpinError

BUNDLED = Path(__file__).with_name("bundled")


@dataclass(frozen=True)
class ModelFile:
    """`version` numbers the layout and the features of one `kind` of model; `meta` is any JSON."""

    kind: str
    version: int
    meta: dict[str, Any]
    arrays: Mapping[str, NDArray[Any]]

    def part(self, prefix: str) -> dict[str, NDArray[Any]]:
        """The arrays named `prefix.*`, without the prefix."""
        return {k.removeprefix(f"{prefix}."): v for k, v in self.arrays.items() if k.startswith(f"{prefix}.")}

    def to_bytes(self) -> bytes:
        header = json.dumps({"kind": self.kind, "version": self.version, "meta": self.meta}).encode()
        contents: dict[str, Any] = {"header": np.frombuffer(header, np.uint8), **self.arrays}
        buffer = io.BytesIO()
        np.savez_compressed(buffer, allow_pickle=False, **contents)
        return buffer.getvalue()

    def save(self, path: Path) -> None:
        """Replace `path` in one step, so that a reader never meets half a model."""
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{path.name}.partial")
        partial.write_bytes(self.to_bytes())
        partial.replace(path)

    @classmethod
    def from_bytes(cls, data: bytes, kind: str, version: int, name: str, oldest: int | None = None) -> "ModelFile":
        """Read a model of this kind, in `version` or one back to `oldest`; `name` says in errors where it came from."""
        try:
            with np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False) as archive:
                arrays = dict(archive)
            model = cls(**json.loads(arrays.pop("header").tobytes()), arrays=arrays)
        except Exception as error:  # One flipped bit can fail in any of zipfile's, zlib's or NumPy's ways.
            raise AnswerpinError(f"{name} is damaged or is not an answerpin model ({error})") from error
        if model.kind != kind:
            raise AnswerpinError(f"{name} holds a {model.kind} model, not a {kind} model")
        if not (oldest or version) <= model.version <= version:
            remedy = "upgrade answerpin" if model.version > version else "train it again"
            raise AnswerpinError(f"{name} has format {model.version} and this release reads format {version}: {remedy}")
        return model

    @classmethod
    def load(cls, path: Path, kind: str, version: int, oldest: int | None = None) -> "ModelFile":
        if not path.is_file():
            raise AnswerpinError(f"there is no {kind} model at {path}")
        return cls.from_bytes(path.read_bytes(), kind, version, str(path), oldest)
