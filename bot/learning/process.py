"""Retrain in a process of its own, so that the bot keeps answering. Run as a module, this is that process."""

import asyncio
import os
import sqlite3
import sys
import threading
from pathlib import Path

import msgspec

from ...models.errors import AnswerpinError
from ..config import Config
from ..store.database import explain
from .job import Job

FAILED = "Retraining failed"

# All that the child gets of the environment. Tokens can be in variables of any name, so this lists what may pass.
_INHERITED = ("HOME", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "PATH", "PYTHONHOME", "SYSTEMROOT", "TEMP", "TMPDIR")


async def retrain_in_subprocess(
    config: Config, database_path: Path, community: str, *, only_erase: bool = False
) -> str:
    """Retrain, and say in plain words what came of it, also on failure. Cancelling this stops the retraining."""
    job = msgspec.json.encode(Job.of(config, database_path, community, only_erase=only_erase))
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    environment |= {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
    pipe = asyncio.subprocess.PIPE
    try:
        child = await asyncio.create_subprocess_exec(
            sys.executable, "-P", "-m", __name__, job.decode(), stdin=pipe, stdout=pipe, env=environment
        )
    except OSError as error:
        return _failure(f"it could not be started ({error})")
    assert child.stdin is not None
    assert child.stdout is not None
    try:
        said = await child.stdout.read()
    finally:
        child.stdin.close()  # The child lives only while this pipe is open, so it also dies if the bot is killed.
        await child.wait()
    return said.decode() or _failure("its process was stopped or crashed; see the bot's log, and check the memory")


def _failure(cause: str) -> str:
    return f"{FAILED}: {cause}. The current model keeps serving."


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _main() -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(10)
    from .retrain import retrain

    job = msgspec.json.decode(sys.argv[1], type=Job)
    try:
        said = retrain(job)
    except (AnswerpinError, OSError) as error:
        said = _failure(str(error))
    except sqlite3.DatabaseError as error:
        said = _failure(explain(error, Path(job.database)))
    sys.stdout.buffer.write(said.encode())
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    _main()
