"""Open the database, and say plainly what is wrong when that fails."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...models.errors import AnswerpinError
from . import schema

_BUSY_SECONDS = 10.0
_APPLIED = "_sqlite_migrations"  # sqlite-utils' record of them.


class Store:
    """One connection, for one thread at a time."""

    def __init__(self, path: Path | None, *, check: bool = False, upgrade: bool = True) -> None:
        self.path = path
        self.connection = sqlite3.connect(
            path or ":memory:", timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            self._prepare(check, upgrade)
        except BaseException:
            self.connection.close()
            raise

    @classmethod
    def open(cls, path: Path, *, create: bool = False, check: bool = False, upgrade: bool = True) -> "Store":
        """With `check`, a damaged file is refused before anything is written to it.

        Without `upgrade`, an earlier release's tables stay as they are, so the store is good only for copying.
        """
        if not path.exists():
            if not create:
                raise AnswerpinError(f"there is no database at {path}: `answerpin run` or `answerpin import` makes one")
            if not path.parent.is_dir():
                raise AnswerpinError(f"there is no folder {path.parent} for the database: make it, or change the path")
            path.touch(0o600)  # SQLite gives its journal files the same mode.
        return cls(path, check=check, upgrade=upgrade)

    def _prepare(self, check: bool, upgrade: bool) -> None:
        self.connection.row_factory = sqlite3.Row
        tables = set(self.column("SELECT name FROM sqlite_schema WHERE type = 'table'"))
        applied = set()
        if _APPLIED in tables:
            applied = set(self.column(f"SELECT name FROM {_APPLIED} WHERE migration_set = ?", schema.NAME))
        if applied - schema.MIGRATIONS.keys():
            raise AnswerpinError(f"{self.path} was written by a newer answerpin: upgrade, or restore an older backup")
        if not applied and tables:
            raise AnswerpinError(f"{self.path} is another program's database: choose another path")
        if check or applied != schema.MIGRATIONS.keys():
            self.check()
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
            self.connection.execute(f"PRAGMA {pragma}")
        if upgrade and applied != schema.MIGRATIONS.keys():
            with self.transaction():
                schema.migrate(self.connection)

    def check(self) -> None:
        """Read every page, and raise `sqlite3.DatabaseError` if one is damaged."""
        if (finding := self.value("PRAGMA quick_check(1)")) != "ok":
            error = sqlite3.DatabaseError(finding)
            error.sqlite_errorcode = sqlite3.SQLITE_CORRUPT
            raise error

    def flush(self) -> bool:
        """Empty the write-ahead log. Until then, it and the file still hold what was erased.

        False if another connection is in the way. It does not wait for that one, which would hold up every write.
        """
        patience = self.value("PRAGMA busy_timeout")
        self.run("PRAGMA busy_timeout = 0")
        try:
            return not self.value("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            self.run(f"PRAGMA busy_timeout = {patience}")

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.connection.close()

    @contextmanager
    def transaction(self, *, durable: bool = True) -> Iterator[None]:
        """All or nothing. It takes the write lock first, so that another process's write makes it wait, not fail.

        Any write outlives a crash of the process. Only a `durable` one waits for the disk, to outlive a power cut too;
        the others can be read from the platform or worked out again.
        """
        if self.connection.in_transaction:
            yield
            return
        self.connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
        try:
            self.connection.execute("BEGIN IMMEDIATE")
            with self.connection:
                yield
        finally:
            self.connection.execute("PRAGMA synchronous = FULL")

    def run(self, sql: str, *values: Any) -> int:
        """Write, and return how many rows changed."""
        return self.connection.execute(sql, values).rowcount

    def rows(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        return self.connection.execute(sql, values).fetchall()

    def row(self, sql: str, *values: Any) -> sqlite3.Row | None:
        return next(iter(self.rows(sql, *values)), None)

    def value(self, sql: str, *values: Any) -> Any:
        """The first column of the first row, or None."""
        row = self.row(sql, *values)
        return None if row is None else row[0]

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.connection.execute(sql, values)]

    def recall(self, community: str, key: str) -> str | None:
        value: str | None = self.value("SELECT value FROM cursors WHERE community = ? AND key = ?", community, key)
        return value

    def remember(self, community: str, key: str, value: str) -> None:
        self.run("INSERT OR REPLACE INTO cursors VALUES (?, ?, ?)", community, key, value)


def is_damage(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def explain(error: sqlite3.DatabaseError, path: Path | None) -> str:
    """The cause of a database failure, and what to do."""
    advice = {
        sqlite3.SQLITE_FULL: "the disk is full: free some space; what was stored is intact",
        sqlite3.SQLITE_IOERR: "the disk is full or failing: check it; what was stored is intact",
        sqlite3.SQLITE_BUSY: "another program keeps it locked: close that program",
        sqlite3.SQLITE_CORRUPT: "it is damaged: keep a copy, then use `answerpin restore` or try sqlite3's .recover",
        sqlite3.SQLITE_NOTADB: "it is damaged or is not a database: check the path, or restore a backup",
        sqlite3.SQLITE_INTERRUPT: "the command was stopped; what was stored is intact",
        sqlite3.SQLITE_READONLY: "this user may not write to it or its folder",
        sqlite3.SQLITE_CANTOPEN: "this user may not open it or write to its folder",
    }.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, str(error))
    return f"cannot use the database {path}: {advice}"
