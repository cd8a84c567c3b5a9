"""Which model serves which community."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ...engine.policy.precision import PIN_PRECISION, for_precision
from ...engine.predictions import Ranker, Ranking, Thresholds
from ...engine.ranking import load_ranker
from ...engine.threads import Thread
from ...models.errors import AnswerpinError
from ...models.files import ModelFile
from ..store import dismissals, model_versions
from ..store.database import Store

if TYPE_CHECKING:
    from ...engine.community.model import CommunityModel

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _AtPrecision:
    """A base model, with the thresholds for the configured `pin_precision`."""

    ranker: Ranker
    thresholds: Thresholds

    def rank(self, thread: Thread) -> Ranking:
        return self.ranker.rank(thread)


class ModelRegistry:
    """Call it on the store's thread. The rankers that it returns may be used on any thread."""

    def __init__(self, folder: Path | None, store: Store | None, pin_precision: float = PIN_PRECISION) -> None:
        base = load_ranker(folder)
        self.base = _AtPrecision(base, for_precision(base.thresholds, pin_precision))
        self._store, self._pin_precision = store, pin_precision
        self._loaded: dict[str, tuple[str | None, Ranker]] = {}

    def ranker(self, community: str) -> Ranker:
        """The model that serves now, whichever process last adopted one or rolled back."""
        if self._store is None:
            return self.base
        revision = model_versions.revision(self._store, community)
        if community not in self._loaded or self._loaded[community][0] != revision:
            self._loaded[community] = revision, self._load(self._store, community)
        return self._loaded[community][1]

    def muted_tips(self, community: str) -> frozenset[str]:
        """The tips that this community keeps dismissing, which are no longer given unasked."""
        return dismissals.muted(self._store, community) if self._store else frozenset()

    def _load(self, store: Store, community: str) -> Ranker:
        if not (version := model_versions.active(store, community)):
            return self.base
        from ...engine.community.model import CommunityRanker, fingerprint

        try:
            model = read_version(store, community, version)[0]
        except AnswerpinError as error:
            _log.error("%s; the base model serves until `answerpin retrain` or `answerpin rollback`", error)
            return self.base
        if not model.settings.has_base(fingerprint(self.base.ranker)):
            _log.warning("the model of %s was fitted on another base model: `answerpin retrain` renews it", community)
            return CommunityRanker(self.base, self.base.thresholds, model, is_stale=True)
        thresholds = for_precision(model.thresholds, self._pin_precision, model.settings.pin_precision)
        return CommunityRanker(self.base, thresholds, model)


def describe(store: Store, community: str, folder: Path | None) -> str:
    """Name the model that serves. `folder` holds the base model, if that is not the bundled one."""
    base = f"the base model in the folder {folder.name}" if folder else "the base model"
    if not (version := model_versions.active(store, community)):
        return base
    if problem(store, community, version):
        return f"{base}, as community version {version} cannot be read"
    return f"community version {version}"


def problem(store: Store, community: str, version: int) -> str | None:
    """Why a stored version cannot be used, if it cannot."""
    try:
        read_version(store, community, version)
    except AnswerpinError as error:
        return str(error)
    return None


def read_version(store: Store, community: str, version: int) -> tuple["CommunityModel", ModelFile]:
    """A stored model and its file. Raises `AnswerpinError` if it cannot be used."""
    from ...engine.community import files

    name, data = f"model version {version} of {community}", model_versions.data(store, community, version)
    if data is None:
        raise AnswerpinError(f"{name} is not stored")
    file = ModelFile.from_bytes(data, files.KIND, files.FORMAT, name, files.OLDEST_FORMAT)
    return files.from_file(file, name), file
