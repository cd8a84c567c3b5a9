"""A community's model versions. Each change is one transaction, so a model is either wholly there or not at all."""

import secrets
from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from .database import Store
from .erasure import LAST_ERASURE

CLEARED = "models cleared of"  # The last erasure that a retraining has allowed for.
BASE = 0  # Stands for the base model alone, where a version is asked for.

_KEPT = 5
_REVISION = "models revision"
_REQUESTS = "request offsets"


class Figures(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a version did when it was adopted. A later release may add fields, with defaults.

    It learned from `labels` threads with feedback, and was `tested` on so many threads. The figures that start with
    `previous` are those of the model that it replaced. `top1` is how often it put a marked reply first.
    """

    labels: int
    tested: int
    top1: float
    previous_top1: float
    pin_threshold: float
    suggest_threshold: float
    right_pins: int | None = None
    previous_right_pins: int | None = None
    wrong_notes: int | None = None
    previous_wrong_notes: int | None = None


class Version(NamedTuple):
    """`kept` is False once the model itself has been discarded, so that only its figures are left."""

    number: int
    created: float
    active: bool
    kept: bool
    figures: Figures


def versions(store: Store, community: str) -> list[Version]:
    """Oldest first. If none is active, the base model serves alone."""
    sql = "SELECT version, created, active, data IS NOT NULL, figures FROM models WHERE community = ? ORDER BY version"
    return [
        Version(number, created, bool(active), bool(kept), msgspec.json.decode(figures, type=Figures))
        for number, created, active, kept, figures in store.rows(sql, community)
    ]


def active(store: Store, community: str) -> int:
    return int(store.value("SELECT version FROM models WHERE community = ? AND active", community) or BASE)


def data(store: Store, community: str, version: int) -> bytes | None:
    sql = "SELECT CAST(data AS BLOB) FROM models WHERE community = ? AND version = ?"
    blob: bytes | None = store.value(sql, community, version)
    return blob


def revision(store: Store, community: str) -> str | None:
    """Differs after any change to the community's models, by any process."""
    return store.recall(community, _REVISION)


def request_offsets(store: Store, community: str) -> dict[str, float]:
    """How much likelier than usual its helpers are to ask for each kind of detail, in log-odds."""
    return msgspec.json.decode(store.recall(community, _REQUESTS) or "{}", type=dict[str, float])


def save_request_offsets(store: Store, community: str, offsets: Mapping[str, float]) -> None:
    store.remember(community, _REQUESTS, msgspec.json.encode(offsets).decode())


def may_hold_erased(store: Store, community: str) -> bool:
    """Whether anything has been learned, and something was erased since that was last checked."""
    has_model = store.row("SELECT 1 FROM models WHERE community = ? AND data IS NOT NULL", community) is not None
    has_learned = has_model or bool(request_offsets(store, community))
    return has_learned and store.recall(community, LAST_ERASURE) != store.recall(community, CLEARED)


def with_erased(store: Store) -> list[str]:
    """The communities whose models may hold erased data."""
    erased = store.column("SELECT community FROM cursors WHERE key = ?", LAST_ERASURE)
    return [name for name in erased if may_hold_erased(store, name)]


def adopt(store: Store, community: str, blob: bytes, figures: Figures, now: float) -> int:
    """Store a new version and make it serve. Only the newest few keep their models."""
    with store.transaction():
        version: int = store.value("SELECT ifnull(max(version), 0) + 1 FROM models WHERE community = ?", community)
        store.run("INSERT INTO models VALUES (?, ?, ?, 0, ?, ?)", community, version, now, _encode(figures), blob)
        activate(store, community, version)
        store.run(
            """UPDATE models SET data = NULL WHERE community = ?1 AND version IN (
                   SELECT version FROM models WHERE community = ?1 AND data IS NOT NULL
                   ORDER BY version DESC LIMIT -1 OFFSET ?2)""",
            community, _KEPT,
        )  # fmt: skip
    return version


def activate(store: Store, community: str, version: int) -> None:
    _change(store, community, "UPDATE models SET active = (version = ?2) WHERE community = ?1", version)


def replace(store: Store, community: str, version: int, blob: bytes, figures: Figures) -> None:
    sql = "UPDATE models SET data = ?3, figures = ?4 WHERE community = ?1 AND version = ?2"
    _change(store, community, sql, version, blob, _encode(figures))


def discard(store: Store, community: str, version: int) -> None:
    """Erase a version's model. If it was serving, the base model takes over."""
    sql = "UPDATE models SET data = NULL, active = 0 WHERE community = ?1 AND version = ?2"
    _change(store, community, sql, version)


def _change(store: Store, community: str, sql: str, *values: object) -> None:
    with store.transaction():
        if store.run(sql, community, *values):
            store.remember(community, _REVISION, secrets.token_hex(8))


def _encode(figures: Figures) -> str:
    return msgspec.json.encode(figures).decode()
