"""Load DiscordChatExporter's JSON: a file for each thread or channel, or several where the export was split."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import msgspec

from ...engine.events import Actor, Described, Event, Posted, Reacted, Skipped, ThreadRef
from ...models.errors import AnswerpinError
from ..discord import translate
from ..discord.settings import DiscordSettings
from .session import (
    BOT_PINS,
    EMPTY,
    NOTICES,
    UNLISTED_FORMS,
    ImportedThread,
    ImportSession,
    accept,
    decode_json,
    load_json,
)

# Where the exporter puts the files that it downloads, unless it is told another place.
MEDIA_FOLDER = re.compile(r"\.(?:json|html|csv|txt)_Files\Z")
_PART = re.compile(r" \[part \d+\]")
_TYPES = {
    "Default": translate.DEFAULT,
    "Reply": translate.REPLY,
    "ChannelPinnedMessage": translate.PIN_NOTICE,
    "ThreadCreated": translate.THREAD_NOTICE,
}
_OTHER_NOTICE = -1
_THREADS = ("GuildPublicThread", "GuildNewsThread")
_PRIVATE = ("GuildPrivateThread", "DirectTextChat", "DirectGroupTextChat")
_MOST_MENTIONS = 100

# The files quote these, and they are read as numbers, so that nothing else gets into a link.
_Id = Annotated[int, msgspec.Meta(ge=0)]
# A name, or a number where the exporter knows none. A mangled one must not pass for a kind of notice.
_Type = Annotated[str, msgspec.Meta(pattern=r"^(?:[A-Z][a-z][A-Za-z0-9]{0,60}|[0-9]{1,3})\Z")]
_Time = Annotated[datetime, msgspec.Meta(tz=True)]


class _Named(msgspec.Struct, rename="camel"):
    id: _Id
    name: str | None = None


class _Channel(_Named):
    type: _Type | None = None
    category_id: _Id | None = None  # Of a thread, this is its parent channel.


class _User(_Named):
    nickname: str | None = None
    is_bot: bool = False

    @property
    def shown(self) -> str | None:
        return self.nickname or self.name


class _Attachment(msgspec.Struct, rename="camel"):
    id: _Id
    file_name: str = "file"
    url: str | None = None


class _Field(msgspec.Struct):
    name: str | None = None
    value: str | None = None


class _Embed(msgspec.Struct):
    title: str | None = None
    url: str | None = None
    description: str | None = None
    fields: tuple[_Field, ...] | None = None


class _Content(msgspec.Struct, rename="camel", kw_only=True):
    """What a message has in common with one that it forwards."""

    content: str | None = None
    attachments: tuple[_Attachment, ...] | None = None
    stickers: tuple[_Named, ...] | None = None
    embeds: tuple[_Embed, ...] | None = None

    def files(self, channel: int) -> tuple[translate.File, ...]:
        """The exporter may swap an attachment's address for a local path, so the address is built again."""
        top = f"https://cdn.discordapp.com/attachments/{channel}"
        return tuple(translate.File(f"{top}/{it.id}/{quote(it.file_name, safe='')}") for it in self.attachments or ())

    @property
    def sticker_names(self) -> tuple[str, ...]:
        return tuple(sticker.name for sticker in self.stickers or () if sticker.name)

    def cards(self, restore: Callable[[str | None], str | None] = lambda text: text) -> tuple[translate.Embed, ...]:
        """A bot's words are often in an embed. One with an address is taken for a link's preview."""
        return tuple(
            translate.Embed(
                it.title, restore(it.description), tuple((f.name, restore(f.value)) for f in it.fields or ())
            )
            for it in self.embeds or ()
            if not it.url
        )


class _Forward(_Content):
    def translated(self, channel: int) -> translate.Forward:
        text = translate.forwarded_text(self.content, self.cards())
        return translate.Forward(text, self.files(channel), self.sticker_names)


class _Emoji(msgspec.Struct):
    name: str = ""
    id: str | int | None = None


class _Reaction(msgspec.Struct):
    emoji: _Emoji
    users: tuple[_User, ...] = ()


class _Reference(msgspec.Struct, rename="camel"):
    message_id: _Id | None = None


class _Message(_Content):
    id: _Id
    type: _Type
    timestamp: _Time
    author: _User
    timestamp_edited: _Time | None = None
    is_pinned: bool = False
    reactions: tuple[_Reaction, ...] | None = None
    mentions: tuple[_User, ...] | None = None
    reference: _Reference | None = None
    forwarded_message: _Forward | None = None

    def _with_mentions(self, text: str | None) -> str:
        """The exporter writes a mention as a name."""
        text = text or ""
        if ids := {f"@{it.shown}": f"<@{it.id}>" for it in (self.mentions or ())[:_MOST_MENTIONS] if it.shown}:
            names = "|".join(map(re.escape, sorted(ids, key=len, reverse=True)))
            text = re.sub(rf"(?<![\w<])(?:{names})(?!\w)", lambda found: ids[found[0]], text)
        return text

    def translated(self, channel: int) -> translate.Message:
        return translate.Message(
            id=self.id,
            channel=channel,
            author=self.author.id,
            created=self.timestamp,
            type=int(self.type) if self.type.isdigit() else _TYPES.get(self.type, _OTHER_NOTICE),
            text=self._with_mentions(self.content),
            name=self.author.shown,
            is_bot=self.author.is_bot,
            edited=self.timestamp_edited,
            reference=self.reference.message_id if self.reference else None,
            files=self.files(channel),
            stickers=self.sticker_names,
            forwards=(self.forwarded_message.translated(channel),) if self.forwarded_message else (),
            embeds=self.cards(self._with_mentions) if self.author.is_bot else (),
        )


class _Header(msgspec.Struct):
    guild: _Named
    channel: _Channel


class _Export(_Header, rename="camel"):
    messages: list[_Message]
    exported_at: datetime | None = None

    @property
    def age(self) -> tuple[float, int]:
        """Sorts the oldest export first."""
        return self.exported_at.timestamp() if self.exported_at else 0, max((m.id for m in self.messages), default=0)


def media_paths(path: Path) -> set[Path]:
    """Where the attachments of the export at `path` were saved: their folders, or the files if it lies there too."""
    try:
        messages = load_json(path, _Export).messages if path.suffix.lower() == ".json" and path.is_file() else []
    except (AnswerpinError, OSError):  # It is another kind of file, or is reported when it is loaded.
        return set()
    contents = (it for message in messages for it in (message, message.forwarded_message) if it)
    urls = (file.url for it in contents for file in it.attachments or () if file.url and "://" not in file.url)
    files = {Path(os.path.normpath(path.parent / url.replace("\\", "/"))) for url in urls}
    return {file if file.parent in path.parents else file.parent for file in files} - {path, *path.parents}


class Exports:
    """Nothing is loaded until `finish`, when every file has been seen, as a thread may be split over several.

    A thread's question has the thread's id. Under a text channel it lies in the channel's export, not the thread's.
    """

    def __init__(self, session: ImportSession) -> None:
        self._session = session
        self._files: defaultdict[tuple[int, int], dict[Path, Path]] = defaultdict(dict)
        self._channels: dict[tuple[int, int], _Channel] = {}
        self._parts_in = cache(_parts_in)

    def add(self, path: Path, data: bytes) -> None:
        """Any part of a split export stands for the whole, so that importing one file at a time loses nothing."""
        header = decode_json(data, _Header, path)
        key = header.guild.id, header.channel.id
        self._channels[key] = header.channel
        for part in (path, *self._parts_in(path.parent).get(_PART.sub("", path.name), ())):
            self._files[key].setdefault(part.resolve(), part)

    def finish(self) -> Iterator[ImportedThread]:
        starters: dict[int, _Message] = {}
        threads = []
        for key, channel in self._channels.items():
            if channel.type in _PRIVATE:
                self._session.skip("private threads and direct messages")
            elif channel.type not in _THREADS or channel.category_id is None:
                for message in (message for _, part in self._parts(key) for message in part.messages):
                    if (key[0], message.id) not in self._channels:
                        self._session.skip("messages outside a thread")
                    elif message.id not in starters or _edited(message) > _edited(starters[message.id]):
                        starters[message.id] = message
            elif self._session.wants(str(channel.category_id), ()):
                threads.append(key)
        for key in threads:
            if parts := sorted(self._parts(key), key=lambda part: part[1].age):
                # Where parts overlap, the later edit wins, and then the later export.
                copies = sorted((message for _, part in parts for message in part.messages), key=_edited)
                yield from self._thread(*parts[-1], {it.id: it for it in copies}, starters.pop(key[1], None))

    def _parts(self, key: tuple[int, int]) -> Iterator[tuple[Path, _Export]]:
        for _, path in sorted(self._files[key].items()):
            with self._session.attempt():
                export = load_json(path, _Export)
                if (export.guild.id, export.channel.id) == key:
                    yield path, export

    def _thread(
        self, path: Path, export: _Export, exported: dict[int, _Message], starter: _Message | None
    ) -> Iterator[ImportedThread]:
        session, guild, channel = self._session, export.guild.id, export.channel
        settings = session.settings(DiscordSettings, lambda its: its.guild == guild)
        ref = ThreadRef(session.name(settings, f"discord-{guild}"), str(channel.category_id), str(channel.id))
        messages, question = [exported[key].translated(channel.id) for key in sorted(exported)], channel.id
        if starter and question not in exported:
            first = starter.translated(channel.category_id or channel.id)
            if first.type != translate.THREAD_NOTICE:
                exported[first.id], messages = starter, [first, *messages]
            elif opening := translate.opening_message(messages, first.author):
                question = opening.id
        bot_pins = _pinned_by_bots(messages, channel.id)
        form_bots = settings.form_bot_ids if settings else ()
        events: list[Event] = []
        for message in messages:
            try:
                event = translate.to_event(message, ref, guild, question=message.id == question, form_bots=form_bots)
            except ValueError as error:
                session.fault(f"{path}, message {message.id}: {error}")
                continue
            if event is None:
                session.skip(NOTICES)
                continue
            events.append(event)
            if isinstance(event, Posted):
                events += self._marks(event, exported[message.id], message.id in bot_pins)
            elif isinstance(event, Skipped) and event.form:
                session.skip(UNLISTED_FORMS.format(event.form.id))
        if events:
            at = max(message.created.timestamp() for message in messages)
            yield ImportedThread([*events, Described(ref, at, channel.name, (), "discord")])
        else:
            session.skip(EMPTY)

    def _marks(self, posted: Posted, message: _Message, by_bot: bool) -> Iterator[Event]:
        """A message's reactions, and its pin if a person made it."""
        for reaction in message.reactions or ():
            emoji = translate.emoji_name(reaction.emoji.name, reaction.emoji.id)
            members = (Actor(str(user.id)) for user in reaction.users if not user.is_bot)
            yield from (Reacted(posted.ref, posted.post.id, member, emoji, posted.at) for member in members)
        if message.is_pinned and not posted.question:
            if by_bot:
                self._session.skip(BOT_PINS)
            else:
                yield accept(posted)


def _pinned_by_bots(messages: Collection[translate.Message], thread: int) -> set[int]:
    """The last notice of a pin says who made it. answerpin removes its own notice, but its note links to the reply."""
    bots_text = "\n".join(message.text for message in messages if message.is_bot)
    by_bot = dict.fromkeys(map(int, re.findall(rf"/{thread}/([0-9]{{1,20}})", bots_text)), True)
    by_bot |= {message.pinned: message.is_bot for message in messages if message.pinned}
    return {reply for reply, is_bots in by_bot.items() if is_bots}


def _edited(message: _Message) -> float:
    return message.timestamp_edited.timestamp() if message.timestamp_edited else 0.0


def _parts_in(folder: Path) -> dict[str, list[Path]]:
    """A folder's JSON files, by their names without ` [part 2]`."""
    parts = defaultdict(list)
    for path in filter(Path.is_file, folder.glob("*.json")):
        parts[_PART.sub("", path.name)].append(path)
    return parts
