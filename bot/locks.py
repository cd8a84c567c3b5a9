"""Jobs of which only one may run on a database at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ..models.errors import AnswerpinError


@contextmanager
def exclusive_lock(database: Path, suffix: str, refusal: str) -> Iterator[None]:
    """Hold a lock file beside the database, or fail with `refusal`. The system frees the lock if the process dies."""
    try:
        held = FileLock(f"{database.resolve()}{suffix}", mode=0o600, thread_local=False).acquire(blocking=False)
    except Timeout:
        raise AnswerpinError(refusal) from None
    with held:
        yield


def is_locked(database: Path, suffix: str) -> bool:
    try:
        with exclusive_lock(database, suffix, ""):
            return False
    except AnswerpinError:
        return True
