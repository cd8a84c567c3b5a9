"""Turn Discord's messages into events, for the live adapter and for exports. It runs without discord.py."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from ...engine.events import FormBot, Posted, Skipped, ThreadRef
from ...engine.threads import Post
from ..forms import Form, parse_form
from ..forwards import Content, Part, joined, quoted

if TYPE_CHECKING:
    import discord

DEFAULT, PIN_NOTICE, THREAD_NOTICE, REPLY, STARTER_REFERENCE = 0, 6, 18, 19, 21
_SPOKEN = (DEFAULT, REPLY, 20, 23)  # The last two are answers to commands.


class File(NamedTuple):
    url: str
    is_image: bool = False

    @property
    def markdown(self) -> str:
        # The query is a signature that lets anyone download the file, and it differs on each fetch.
        link = f"<{self.url.partition('?')[0]}>"
        return f"![]({link})" if self.is_image else link


class Embed(NamedTuple):
    """A bot's card. `fields` are names and values."""

    title: str | None
    description: str | None
    fields: tuple[tuple[str | None, str | None], ...] = ()


class Forward(NamedTuple):
    text: str
    files: tuple[File, ...] = ()
    stickers: tuple[str, ...] = ()


class Message(msgspec.Struct, frozen=True, kw_only=True):
    """`type` is Discord's number. The `channel` of a question under a text channel is that channel, not the thread."""

    id: int
    channel: int
    author: int
    created: datetime
    type: int = DEFAULT
    text: str = ""
    name: str | None = None
    is_bot: bool = False
    is_private: bool = False
    edited: datetime | None = None
    reference: int | None = None
    files: tuple[File, ...] = ()
    stickers: tuple[str, ...] = ()
    forwards: tuple[Forward, ...] = ()
    embeds: tuple[Embed, ...] = ()
    buttons: tuple[str, ...] = ()

    @property
    def is_spoken(self) -> bool:
        """Whether somebody said it for all to see, as opposed to a system notice or a private answer to a command."""
        return self.type in _SPOKEN and not self.is_private

    @property
    def is_members(self) -> bool:
        return self.is_spoken and not self.is_bot

    @property
    def pinned(self) -> int | None:
        """The message that a "pinned a message" notice is about."""
        return self.reference if self.type == PIN_NOTICE else None

    @property
    def content(self) -> Content:
        """All that the message shows, as Markdown. Link previews are not the author's words.

        Discord says which message was forwarded, and not who wrote it.
        """
        parts: list[Part] = []
        original = str(self.reference) if self.reference else None
        forwards = ((quoted(its.text, ">"), its.files, its.stickers, original) for its in self.forwards)
        for text, files, stickers, post in [(self.text, self.files, self.stickers, None), *forwards]:
            pieces = [text, *(file.markdown for file in files), *(f":{sticker}:" for sticker in stickers)]
            parts += (Part(piece, post) for piece in pieces)
        return joined(parts, "\n\n")

    @property
    def body(self) -> str:
        return self.content.body

    @property
    def form(self) -> Form | None:
        """What a bot asks on behalf of the member whom it names."""
        lines: list[str | None] = [self.text]
        for title, description, fields in self.embeds:
            lines += [title, description, *(f"**{name}**\n{value}" for name, value in fields)]
        form = parse_form("\n".join(filter(None, (*lines, *(file.markdown for file in self.files)))))
        return form if self.is_bot and form and form.asker.isdecimal() else None


def from_library(message: "discord.Message") -> Message:
    author = message.author
    items = (item for row in message.components for item in getattr(row, "children", ()))
    return Message(
        id=message.id,
        channel=message.channel.id,
        author=author.id,
        created=message.created_at,
        type=message.type.value,
        text="\n\n".join(filter(None, (message.content, message.poll.question if message.poll else ""))),
        # Not the nickname, which only events carry: a name would change each time that a thread is read.
        name=author.global_name or author.name,
        is_bot=bool(author.bot or author.system or message.webhook_id),
        is_private=message.flags.ephemeral,
        edited=message.edited_at,
        reference=message.reference.message_id if message.reference else None,
        files=_files(message.attachments),
        stickers=tuple(sticker.name for sticker in message.stickers),
        forwards=tuple(map(_forward, message.message_snapshots)),
        embeds=_embeds(message.embeds),
        buttons=tuple(filter(None, (getattr(item, "custom_id", None) for item in items))),
    )


def _forward(snapshot: "discord.MessageSnapshot") -> Forward:
    stickers = tuple(sticker.name for sticker in snapshot.stickers)
    return Forward(forwarded_text(snapshot.content, _embeds(snapshot.embeds)), _files(snapshot.attachments), stickers)


def forwarded_text(content: str | None, embeds: Iterable[Embed]) -> str:
    """A forwarded bot's message, such as a failed build's report, often has all its words in an embed."""
    texts = [content]
    for title, description, fields in embeds:
        texts += [title, description, *(f"{name}: {value}" for name, value in fields)]
    return "\n".join(filter(None, texts))


def _embeds(embeds: Iterable["discord.Embed"]) -> tuple[Embed, ...]:
    cards = (embed for embed in embeds if embed.type == "rich")
    return tuple(Embed(its.title, its.description, tuple((f.name, f.value) for f in its.fields)) for its in cards)


def _files(attachments: Iterable["discord.Attachment"]) -> tuple[File, ...]:
    return tuple(File(its.url, (its.content_type or "").startswith("image/")) for its in attachments)


def to_event(
    message: Message,
    thread: ThreadRef,
    guild: int,
    *,
    question: bool,
    kind: type[Posted] = Posted,
    form_bots: Collection[int] = (),
) -> Posted | Skipped | None:
    """None for a system notice. Raises `ValueError` past the limit on a message's size."""
    if not message.is_spoken:
        return None
    at = message.created.timestamp()
    form = message.form if question and message.is_bot else None
    if message.is_bot and not (form and message.author in form_bots):
        bot = FormBot(str(message.author), message.name or str(message.author))
        return Skipped(thread, str(message.id), at, question, form and bot)
    body, forwards = Content(form.body) if form else message.content
    post = Post(
        id=str(message.id),
        body=body,
        author=form.asker if form else str(message.author),
        created=message.created,
        reply_to=str(message.reference) if message.type == REPLY and message.reference and not question else None,
        url=f"https://discord.com/channels/{guild}/{message.channel}/{message.id}",
    )
    revised, name = message.edited.timestamp() if message.edited else 0.0, None if form else message.name
    return kind(thread, post, "markdown", at, question, revised, name, from_form=form is not None, forwards=forwards)


def opening_message(history: Iterable[Message], owner: int) -> Message | None:
    """The question of a thread that was started from no message: the first words in it, if they are its owner's."""
    first = next((message for message in history if message.is_members), None)
    return first if first and first.author == owner else None


def emoji_name(name: str, custom_id: int | str | None) -> str:
    return f":{name}:" if custom_id else name
