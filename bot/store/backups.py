"""Copy the database, and put a copy back. Either gets its name only once it is whole."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ...models.errors import AnswerpinError
from ..locks import exclusive_lock
from . import optouts
from .carry_over import carry_over
from .database import Store, explain


def back_up(store: Store, target: Path) -> None:
    with private_draft(target) as partial:
        store.connection.set_progress_handler(lambda: None, 1000)  # Lets Python see a signal during the copy.
        store.run("VACUUM INTO ?", str(partial))
        partial.rename(target)


def restore(backup: Path, database: Path) -> bool:
    """The database is not touched unless the backup is sound. The backup is only read.

    Returns whether the replaced database could be read, to carry over what has happened since.
    """
    database = database.resolve()
    if backup.resolve() == database:
        raise AnswerpinError(f"{backup} is the database itself: name a file that `answerpin backup` wrote")
    busy = f"answerpin is running or retraining on {database}: stop it first"
    with (
        exclusive_lock(database, ".lock", busy),
        exclusive_lock(database, ".retrain.lock", busy),
        private_draft(database) as partial,
    ):
        try:
            with closing(sqlite3.connect(f"{backup.resolve().as_uri()}?mode=ro", uri=True)) as source:
                if not source.execute("SELECT 1 FROM sqlite_schema WHERE name = 'outbox'").fetchone():
                    raise AnswerpinError(f"{backup} is not a backup of answerpin's database")
                source.execute("VACUUM INTO ?", [str(partial)])
            Store.open(partial, check=True).close()
        except sqlite3.DatabaseError as error:
            raise AnswerpinError(f"nothing was restored: {explain(error, backup)}") from error
        with suppress(AnswerpinError, sqlite3.DatabaseError), Store.open(database) as current:  # It may be damaged.
            optouts.sync(current, time.time())
        is_carried = _try_carry_over(database, partial)
        for journal in ("-wal", "-shm"):
            Path(f"{database}{journal}").unlink(missing_ok=True)
        partial.replace(database)
        with Store.open(database) as store:
            optouts.sync(store, time.time())
    return is_carried


def _try_carry_over(database: Path, partial: Path) -> bool:
    try:
        with Store.open(database) as replaced, Store.open(partial) as restored:
            carry_over(replaced, restored, time.time())
    except (AnswerpinError, sqlite3.DatabaseError):
        return False
    return True


@contextmanager
def private_draft(target: Path) -> Iterator[Path]:
    """An empty file that only its owner can read. The name is fixed, so a later run clears up after a power cut."""
    folder = target.with_name(f"{target.name}.partial")

    def clear() -> None:
        for path in folder.glob("backup*"):
            path.unlink()

    folder.mkdir(0o700, exist_ok=True)
    try:
        clear()
        (folder / "backup").touch(0o600)
        yield folder / "backup"
    finally:
        clear()
        folder.rmdir()
