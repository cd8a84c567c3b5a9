"""What every loader of an export shares: the admin's choices, the tally of what is left out, and the limits."""

import json
import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple, TypeVar

import msgspec

from ...engine import limits
from ...engine.events import Event, Feedback, Posted
from ...models.errors import AnswerpinError
from ..settings import CommunitySettings

T = TypeVar("T")
S = TypeVar("S", bound=CommunitySettings)

JSON_BYTES = 256_000_000
EXPANSION = 200
ALWAYS_UNPACKED_BYTES = 256_000_000
_FAULTS_NAMED = 20

NOTICES = "system notices"
BOT_PINS = "pins made by a bot"
UNLISTED_FORMS = "posts for members by the bot {}, which `form_bots` does not list"
EMPTY = "threads without a message"


class ImportedThread(NamedTuple):
    """One thread's events, at least one. `guessed` says that only a file's or folder's name chose its community."""

    events: list[Event]
    guessed: bool = False


@dataclass
class ImportSession:
    """One run of `import`. Leaving something out is ordinary; a fault is input that is broken or past a limit."""

    configured: Mapping[str, CommunitySettings] = field(default_factory=dict)
    community: str | None = None
    channels: Collection[str] = ()
    tags: Collection[str] = ()
    site: str | None = None
    skipped: Counter[str] = field(default_factory=Counter)
    faults: int = 0
    first_faults: list[str] = field(default_factory=list)

    def skip(self, what: str, count: int = 1) -> None:
        if count:
            self.skipped[what] += count

    def fault(self, message: str) -> None:
        self.faults += 1
        if self.faults <= _FAULTS_NAMED:
            self.first_faults.append(message)

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """A broken file is a fault, and does not keep the others from being read."""
        try:
            yield
        except (AnswerpinError, OSError) as error:
            self.fault(str(error))

    def settings(self, kind: type[S], is_source: Callable[[S], bool]) -> S | None:
        """The configured community that an export goes to: the one named, or else the one that it came from."""
        for settings in self.configured.values():
            if isinstance(settings, kind) and (
                settings.name == self.community if self.community else is_source(settings)
            ):
                return settings
        return None

    def name(self, settings: CommunitySettings | None, default: str) -> str:
        return self.community or (settings.name if settings else default)

    def wants(self, channel: str | None, tags: Collection[str]) -> bool:
        """Whether a thread passes `--channel` and `--tag`. One that does not is tallied."""
        if self.channels and channel not in self.channels:
            self.skip("threads in channels that --channel does not name")
        elif self.tags and not any(tag.casefold() in self.tags for tag in tags):
            self.skip("threads without a tag that --tag names")
        else:
            return True
        return False


def accept(reply: Posted) -> Feedback:
    """A pin or solved mark. Exports do not date them; the reply's own time is the same in every export."""
    return Feedback(reply.ref, "pin", reply.post.id, None, reply.at)


def read_json(file: IO[bytes], where: object) -> bytes:
    """A whole JSON file, in UTF-8."""
    data = file.read(JSON_BYTES + 1)
    if len(data) > JSON_BYTES:
        raise limits.LimitError(f"{where} is over the limit of {JSON_BYTES // 10**6} MB for one JSON file")
    try:
        return data.decode(json.detect_encoding(data)).encode()
    except UnicodeError as error:
        raise AnswerpinError(f"{where} is not UTF-8 text: save it as UTF-8") from error


def load_json(path: Path, kind: type[T]) -> T:
    with path.open("rb") as file:
        return decode_json(read_json(file, path), kind, path)


def decode_json(data: bytes | msgspec.Raw, kind: type[T], where: object) -> T:
    try:
        return msgspec.json.decode(data, type=kind, strict=False)
    except msgspec.DecodeError as error:
        cause = re.sub(r"`str` matching regex .*(?= - at )", "a value as the platform writes it", str(error))
        raise AnswerpinError(f"{where}: {cause}") from error
    except RecursionError as error:
        raise limits.LimitError(f"{where}: the JSON is nested too deeply") from error


def check_expansion(archive: object, packed: int, unpacked: int) -> None:
    """`unpacked` is what an archive declares, which the libraries hold it to."""
    if unpacked > max(ALWAYS_UNPACKED_BYTES, EXPANSION * packed):
        raise limits.LimitError(
            f"{archive} would unpack to {unpacked:,} bytes, over the limit of {EXPANSION} times its own size; "
            "if you trust it, unpack it yourself and import the folder"
        )


@contextmanager
def scratch(schema: str) -> Iterator[sqlite3.Connection]:
    """A private database on disk, in which to gather a thread's scattered messages. It vanishes however we exit."""
    try:
        with closing(sqlite3.connect("")) as database:
            database.executescript(f"PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; {schema}")
            yield database
    except sqlite3.OperationalError as error:
        raise AnswerpinError(
            f"cannot write a temporary file ({error}): set TMPDIR to a folder with room for the unpacked export"
        ) from error
