"""Load a Slack workspace export: a folder or a zip, with a folder for each channel and a file for each day."""

import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import IO
from unicodedata import normalize

import msgspec

from ...engine.events import Described, Event, Posted, Skipped
from ...models.errors import AnswerpinError
from ..slack.settings import SlackSettings
from ..slack.translate import Message, Profile, Translator
from .session import (
    BOT_PINS,
    NOTICES,
    UNLISTED_FORMS,
    ImportedThread,
    ImportSession,
    accept,
    check_expansion,
    decode_json,
    read_json,
    scratch,
)

INDEX = "channels.json"
DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")
_SCHEMA = "CREATE TABLE messages (root TEXT, ts TEXT, message BLOB); CREATE INDEX threads ON messages (root, ts)"


class _Pin(msgspec.Struct):
    id: str = ""
    user: str | None = None


class _Channel(msgspec.Struct):
    id: str
    name: str
    created: float = 0.0
    is_private: bool = False
    pins: tuple[_Pin, ...] | None = None


class _User(msgspec.Struct):
    id: str
    name: str | None = None
    is_bot: bool = False
    profile: Profile | None = None


@dataclass(frozen=True)
class _Files:
    """An export's files, by their paths within it."""

    path: Path
    names: frozenset[str]
    open: Callable[[str], IO[bytes]]

    def listing(self, name: str) -> list[msgspec.Raw]:
        if name not in self.names:
            return []
        try:
            with self.open(name) as file:
                data = read_json(file, self.path / name)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise AnswerpinError(f"{self.path / name} cannot be unpacked: {error}") from error
        return decode_json(data, list[msgspec.Raw], self.path / name)

    def channels(self, name: str) -> list[_Channel]:
        return [decode_json(raw, _Channel, self.path / name) for raw in self.listing(name)]

    def days(self, channels: list[_Channel]) -> dict[str, list[str]]:
        """Each conversation's files, by its channel's id or else by its folder's name."""
        # File systems change a name's Unicode form, and some tools unzip UTF-8 names as code page 437.
        ids = {normalize("NFC", channel.name.encode().decode("cp437")): channel.id for channel in channels}
        ids |= {normalize("NFKC", channel.name): channel.id for channel in channels}
        ids |= {normalize("NFC", channel.name): channel.id for channel in channels}
        days = defaultdict(list)
        for name in sorted(self.names):
            folder, _, file = name.partition("/")
            if DAY.fullmatch(file):
                days[ids.get(normalize("NFC", folder)) or ids.get(normalize("NFKC", folder), f"{folder}/")].append(name)
        return days


def load(path: Path, session: ImportSession) -> Iterator[ImportedThread]:
    with _opened(path) as files:
        listed, groups = files.channels(INDEX), files.channels("groups.json")
        channels = [*listed, *(msgspec.structs.replace(group, is_private=True) for group in groups)]
        if not channels:
            raise AnswerpinError(f"{path / INDEX} lists no channel")
        settings = session.settings(SlackSettings, lambda its: any(c.id in its.channels for c in channels))
        # An export does not name its workspace, but no other workspace has its first channel.
        first = min(channels, key=lambda channel: (channel.created, channel.id))
        users = (decode_json(raw, _User, path / "users.json") for raw in files.listing("users.json"))
        form_bots = settings.form_bots if settings else ()
        translator = Translator(session.name(settings, f"slack-{first.id}"), session.site, form_bots)
        export, days = _Export(files, translator, {user.id: user for user in users}, session), files.days(channels)
        for channel in channels:
            its_days = days.pop(channel.id, [])
            if reason := _unwanted(channel, settings, session):
                session.skip(reason)
            else:
                yield from export.threads(channel, its_days)
        session.skip("direct conversations, and folders that the export lists as no channel", len(days))


def _unwanted(channel: _Channel, settings: SlackSettings | None, session: ImportSession) -> str | None:
    """An export holds a whole workspace, of which the bot was asked to know only a part."""
    if session.channels:
        names = {normalize("NFC", name.removeprefix("#")) for name in session.channels}
        named = channel.id in names or normalize("NFC", channel.name) in names
        return None if named else "channels that --channel does not name"
    if settings:
        return None if channel.id in settings.channels else "channels that the config does not list (see --channel)"
    return "private channels (see --channel)" if channel.is_private else None


@contextmanager
def _opened(path: Path) -> Iterator[_Files]:
    """A zip is read where it is, and nothing is unpacked to disk."""
    if path.is_dir():
        found = (file for pattern in ("*.json", "*/*.json") for file in path.glob(pattern))
        names = frozenset(file.relative_to(path).as_posix() for file in found)
        yield _Files(path, names, lambda name: (path / name).open("rb"))
        return
    try:
        archive = zipfile.ZipFile(path, metadata_encoding="utf-8")
    except (zipfile.BadZipFile, UnicodeError, NotImplementedError) as error:
        raise AnswerpinError(f"{path} is not a whole zip file ({error}): download it again, or unpack it") from error
    with archive:
        members = archive.infolist()
        check_expansion(path, path.stat().st_size, sum(member.file_size for member in members))
        # Python holds only these two methods to the size that they declare.
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
            raise AnswerpinError(f"{path} is not compressed as Slack does it: unpack it and import the folder")
        indexes = [name for name in archive.namelist() if name.rpartition("/")[2] == INDEX]
        top = min(indexes, key=len, default="").removesuffix(INDEX)
        # Another one below it is a member's upload.
        if not indexes or not all(name.startswith(top) for name in indexes):
            raise AnswerpinError(f"{path} is not one Slack export, with one {INDEX}: unpack it and import the folder")
        names = frozenset(name.removeprefix(top) for name in archive.namelist() if name.startswith(top))
        yield _Files(path, names, lambda name: archive.open(top + name))


@dataclass(frozen=True)
class _Export:
    files: _Files
    translator: Translator
    users: dict[str, _User]
    session: ImportSession

    def threads(self, channel: _Channel, days: list[str]) -> Iterator[ImportedThread]:
        """A reply is filed under its own day, which may be years after its question's."""
        pins = {pin.id: pin.user for pin in channel.pins or ()}
        with scratch(_SCHEMA) as database:
            for day in days:
                with self.session.attempt():
                    database.executemany("INSERT INTO messages VALUES (?, ?, ?)", self._rows(day))
            rows = database.execute("SELECT root, message FROM messages ORDER BY root, ts")
            for _, group in groupby(rows, lambda row: row[0]):
                messages = (msgspec.json.decode(message, type=Message) for _, message in group)
                events = list(self._events(channel.id, messages, pins))
                if events and (not self.session.tags or self.session.wants(channel.id, ())):
                    yield ImportedThread(events)

    def _rows(self, day: str) -> Iterator[tuple[str, str, bytes]]:
        for number, raw in enumerate(self.files.listing(day), 1):
            with self.session.attempt():
                message = decode_json(raw, Message, f"{self.files.path / day}, message {number}")
                if message.is_notice or message.note_slot:
                    self.session.skip(NOTICES)
                else:
                    yield message.root, message.ts, msgspec.json.encode(message)

    def _events(self, channel: str, messages: Iterable[Message], pins: dict[str, str | None]) -> Iterator[Event]:
        for message in messages:
            user = self.users.get(message.user or "")
            # What a member posts through an app has a `bot_id` too. Only people's messages carry a profile.
            is_person = not user.is_bot if user else message.user_profile is not None
            if not is_person and (form := self.translator.listed_form(message)):
                user = self.users.get(form.asker)
            name = ((user.profile.shown if user.profile else None) or user.name) if user else None
            try:
                event = self.translator.event(channel, message, name, is_person=is_person)
            except ValueError as error:
                self.session.fault(f"{self.files.path}, channel {channel}, message {message.ts}: {error}")
                continue
            if event:
                yield event
            if isinstance(event, Skipped) and event.form:
                self.session.skip(UNLISTED_FORMS.format(event.form.id))
            if not isinstance(event, Posted):
                continue
            # One of the bots may be answerpin, whose own tick is nobody's word.
            yield from (its for its in self.translator.reactions(channel, message) if not self._is_bot(its.by.id))
            if event.question:
                yield Described(event.ref, event.at, None, (), "slack")
            elif channel in message.pinned_to or message.ts in pins:
                if self._is_bot((message.pinned_info and message.pinned_info.pinned_by) or pins.get(message.ts)):
                    self.session.skip(BOT_PINS)
                else:
                    yield accept(event)

    def _is_bot(self, user: str | None) -> bool:
        return user in self.users and self.users[user].is_bot
