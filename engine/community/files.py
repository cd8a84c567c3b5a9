"""A community model as a file. Weights are stored by name, so a release that adds a feature still reads older ones."""

from collections.abc import Collection, Mapping
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from ...models.errors import AnswerpinError
from ...models.files import ModelFile
from ..predictions import Thresholds
from .corrections import Corrections, Wording
from .features import FEATURES, Floats
from .format1 import REPLY_FEATURES, THREAD_FEATURES, SoftmaxCorrections
from .model import CommunityModel, FitSettings

KIND = "community"
FORMAT = 2
OLDEST_FORMAT = 1


class _Weights(msgspec.Struct):
    features: dict[str, float]
    helpers: dict[str, float]
    may_raise: bool
    reads_foreign: bool


class _Header(msgspec.Struct):
    settings: FitSettings
    thresholds: Thresholds
    corrections: _Weights | None


class _Format1Header(msgspec.Struct):
    recipe: FitSettings
    thresholds: Thresholds
    weights: dict[str, float]
    floor: dict[str, float]
    ceiling: dict[str, float]
    records: dict[str, tuple[float, float, float]]


def to_file(model: CommunityModel, extra: Mapping[str, NDArray[Any]]) -> ModelFile:
    """`extra` arrays are the caller's own."""
    weights, arrays = None, dict(extra)
    if its := model.corrections:
        assert isinstance(its, Corrections), "format 1 is only read"
        features = dict(zip(FEATURES, its.weights.tolist(), strict=True))
        weights = _Weights(features, dict(its.helpers), its.may_raise, its.reads_foreign)
        arrays |= {"ngrams": its.wording.ngrams, "wording": its.wording.weights.astype(np.float32)}
    return ModelFile(KIND, FORMAT, msgspec.to_builtins(_Header(model.settings, model.thresholds, weights)), arrays)


def from_file(file: ModelFile, name: str) -> CommunityModel:
    """`name` says in errors where the file came from."""
    try:
        return _from_format_1(file, name) if file.version == 1 else _from_format_2(file, name)
    except (msgspec.ValidationError, KeyError, ValueError) as error:
        raise AnswerpinError(f"{name} is damaged ({error})") from error


def _from_format_2(file: ModelFile, name: str) -> CommunityModel:
    header, corrections = msgspec.convert(file.meta, _Header), None
    if its := header.corrections:
        weights = _row(its.features, FEATURES, name)
        corrections = Corrections(weights, its.helpers, _wording(file), its.may_raise, its.reads_foreign)
    return CommunityModel(corrections, header.thresholds, header.settings)


def _from_format_1(file: ModelFile, name: str) -> CommunityModel:
    header = msgspec.convert(file.meta, _Format1Header)
    bounds = np.array([_row(each, THREAD_FEATURES, name) for each in (header.floor, header.ceiling)])
    corrections = SoftmaxCorrections(_row(header.weights, REPLY_FEATURES, name), header.records, _wording(file), bounds)
    return CommunityModel(corrections, header.thresholds, header.recipe)


def _wording(file: ModelFile) -> Wording:
    ngrams, weights = file.arrays["ngrams"].astype(np.uint32), file.arrays["wording"].astype(float)
    if ngrams.ndim != 1 or ngrams.shape != weights.shape:
        raise ValueError("its n-grams and their weights do not match")
    return Wording(ngrams, np.asarray_chkfinite(weights))


def _row(weights: Mapping[str, float], features: Collection[str], name: str) -> Floats:
    if weights.keys() - features:
        raise AnswerpinError(f"{name} uses features that this release lacks: upgrade answerpin")
    return np.asarray_chkfinite([weights.get(feature, 0.0) for feature in features])
