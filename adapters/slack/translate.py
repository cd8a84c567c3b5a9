"""Turn Slack's message objects into events. The Web API, the Events API and workspace exports share one shape."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any
from urllib.parse import quote

import msgspec

from ...engine.events import Actor, FormBot, Posted, Reacted, Skipped, ThreadRef
from ...engine.threads import Post
from ..contract import NotPossible
from ..forms import Form, parse_form
from ..forwards import Content, Part, joined, quoted
from .blocks import to_mrkdwn

# A message's id in its channel, and its time. It stays a string, as a float would lose digits.
_TIMESTAMP = r"^[0-9]{1,11}\.[0-9]{1,9}\Z"
Timestamp = Annotated[str, msgspec.Meta(pattern=_TIMESTAMP)]

# A note's first block has this id, followed by its kind.
NOTE_BLOCK = "answerpin-note-"
# Every other subtype is a system notice, such as `channel_join`.
_SPOKEN = frozenset([None, "thread_broadcast", "file_share", "me_message", "bot_message", "tombstone"])
_SLACKBOT = "USLACKBOT"
_ADDRESS = re.compile(r"[\s`]*+<@(\w++)[^<>]*>")
_TYPED_COMMAND = re.compile(
    r"\W*+(?:please\W++)?(?:(?:this|that|it)(?: thread| one)?(?: is|['’]?s) |mark (?:this |it )?(?:as )?)?"
    r"(opt[ -]?(?:out|in)|help|solved|not[ -]a[ -]question|undo)\b"
    r"(?:\W++(?:please|now|many|thanks|thank you|thx|cheers|a lot|(?:so|very) much|all|everyone))*+\W*+",
    re.I,
)
_EMOJI = re.compile(r":[\w+-]{1,100}:")
_SKIN_TONE = re.compile(r"::skin-tone-.*")


class File(msgspec.Struct, frozen=True):
    id: str = ""
    name: str | None = None
    mimetype: str | None = None
    mode: str | None = None


class Attachment(msgspec.Struct, frozen=True):
    """With `is_share`, a message that the member shared or forwarded. Any other is a link preview or an app's card."""

    is_share: bool = False
    text: str | None = None
    from_url: str | None = None
    author_id: str | None = None
    files: tuple[File, ...] | None = None
    # Apps fill these in many ways.
    pretext: Any = None
    title: Any = None
    fields: Any = None
    blocks: Any = None
    footer: Any = None
    ts: Any = None

    @property
    def parts(self) -> list[object]:
        """What an app's card shows."""
        return [] if self.from_url else [self.pretext, self.title, self.text, self.fields, self.blocks, self.footer]


class Edit(msgspec.Struct, frozen=True):
    ts: Timestamp


class Reaction(msgspec.Struct, frozen=True):
    """`users` may be only some of `count`."""

    name: str
    users: tuple[str, ...] = ()
    count: int = 0


class PinInfo(msgspec.Struct, frozen=True):
    pinned_by: str | None = None


class Profile(msgspec.Struct, frozen=True):
    display_name: str | None = None
    real_name: str | None = None

    @property
    def shown(self) -> str | None:
        return self.display_name or self.real_name or None


class BotProfile(msgspec.Struct, frozen=True):
    name: str | None = None


class Message(msgspec.Struct, frozen=True):
    """Build one with `msgspec.convert`, or decode straight to it."""

    ts: Timestamp
    text: str | None = None
    user: str | None = None
    bot_id: str | None = None
    app_id: str | None = None
    username: str | None = None
    bot_profile: BotProfile | None = None
    subtype: str | None = None
    thread_ts: Timestamp | None = None
    parent_user_id: str | None = None
    latest_reply: Timestamp | None = None
    edited: Edit | None = None
    files: tuple[File, ...] = ()
    attachments: tuple[Attachment, ...] | None = None
    blocks: tuple[dict[str, Any], ...] | None = None
    reactions: tuple[Reaction, ...] = ()
    pinned_to: tuple[str, ...] = ()
    pinned_info: PinInfo | None = None
    user_profile: Profile | None = None

    @property
    def root(self) -> str:
        """The timestamp of the question that this message is, or replies to."""
        return self.thread_ts or self.ts

    @property
    def is_question(self) -> bool:
        return self.root == self.ts

    @property
    def is_notice(self) -> bool:
        return self.subtype not in _SPOKEN

    @property
    def author(self) -> str | None:
        """The user who wrote it, who may be an app's bot user if there is a `bot_id`. A tombstone has none."""
        return None if self.subtype in ("bot_message", "tombstone") or self.user == _SLACKBOT else self.user

    @property
    def note_slot(self) -> str | None:
        """Which of answerpin's notes this is, if it is one."""
        first = str(self.blocks[0].get("block_id")) if self.bot_id and self.blocks else ""
        return first.removeprefix(NOTE_BLOCK) if first.startswith(NOTE_BLOCK) else None

    @property
    def can_be_solution(self) -> bool:
        """Whether a pin on it says what solved its thread. People also pin questions, and may pin a note."""
        return not (self.is_question or self.is_notice or self.note_slot)

    def typed_command(self, bot_user: str) -> str | None:
        """The word after `@answerpin`, in one piece. Threads, and other workspaces' guests, have no slash commands."""
        found = _TYPED_COMMAND.fullmatch(_EMOJI.sub("", self.said_to(bot_user) or ""))
        return re.sub("[ -]", "", found[1].lower()) if found else None

    def said_to(self, user: str) -> str | None:
        """The rest of a message that opens by mentioning this user."""
        found = _ADDRESS.match(text := self.text or "")
        return text[found.end() :] if found and found[1] == user and self.author and not self.is_notice else None

    @property
    def form(self) -> Form | None:
        """What a bot asks on behalf of the member whom it names."""
        if not (self.bot_id and self.is_question) or self.is_notice or self.subtype == "tombstone":
            return None
        cards = [card.parts for card in self.attachments or ()]
        shown = to_mrkdwn([self.blocks or self.text, cards])
        form = parse_form(shown) or parse_form(to_mrkdwn([self.text, shown]))
        return form and form._replace(body="\n".join((form.body, *map(_file_link, self.files))))

    @property
    def form_bot(self) -> FormBot:
        name = self.username or (self.bot_profile and self.bot_profile.name)
        return FormBot(str(self.bot_id), name or str(self.bot_id))

    @property
    def revised(self) -> float:
        return float(self.edited.ts) if self.edited else 0.0

    @property
    def content(self) -> Content:
        """The text, what it shares, and a link for each file. The member did not write a link's preview."""
        texts = [(Part(self.text), self.files)]
        for share in self.attachments or ():
            if share.is_share:
                text = quoted(share.text, "&gt;") if share.text else share.from_url and f"<{share.from_url}>"
                texts.append((Part(text, str(share.ts) if share.ts else None, share.author_id), share.files or ()))
        links = (its._replace(text=_file_link(f)) for its, files in texts for f in files if f.mode != "tombstone")
        return joined([*(its for its, _ in texts), *links], "\n")

    @property
    def body(self) -> str:
        return self.content.body


def _file_link(file: File) -> str:
    """An address that shows only what kind of file it is. The real one can hold an access token, in an export."""
    name = file.name or "file"
    if (file.mimetype or "").startswith("image/"):
        name = f"{name.rpartition('.')[0] or name}.png"
    return f"<https://files.slack.com/{quote(file.id, safe='')}/{quote(name, safe='', errors='replace')}>"


def root_of(ref: ThreadRef) -> str:
    """The timestamp of a thread's question. Slack would say that an id from a thread file is a deleted thread's."""
    channel, _, root = ref.thread.rpartition("-")
    if channel != ref.channel or not re.fullmatch(_TIMESTAMP, root):
        raise NotPossible(f"{ref.thread} is not a thread in a Slack channel")
    return root


def shortcode(reaction: str) -> str:
    return f":{_SKIN_TONE.sub('', reaction)}:"


@dataclass(frozen=True)
class Translator:
    """`site` is the workspace's address, as in `https://acme.slack.com/`; without it, posts have no link."""

    community: str
    site: str | None = None
    form_bots: Collection[str] = ()

    def ref(self, channel: str, root: str) -> ThreadRef:
        """A timestamp is unique only within its channel, so a thread's id holds both."""
        return ThreadRef(self.community, channel, f"{channel}-{root}")

    def url(self, channel: str, message: Message) -> str | None:
        """What `chat.getPermalink` would answer, without a call for each message."""
        if self.site is None:
            return None
        url = f"{self.site.rstrip('/')}/archives/{channel}/p{message.ts.replace('.', '')}"
        return url if message.is_question else f"{url}?thread_ts={message.root}&cid={channel}"

    def listed_form(self, message: Message) -> Form | None:
        """A bot may be listed by its own id, its app's or its user's."""
        is_listed = any(its in self.form_bots for its in (message.bot_id, message.app_id, message.user))
        return message.form if is_listed else None

    def event(
        self,
        channel: str,
        message: Message,
        name: str | None = None,
        kind: type[Posted] = Posted,
        *,
        is_person: bool = False,
    ) -> Posted | Skipped | None:
        """None for a system notice or one of our notes. Raises `ValueError` past the limit on a message's size.

        A member's post through an app looks like a bot's, and is kept only if its user `is_person`. The `name` is
        the asker's, for a form.
        """
        if message.is_notice or message.note_slot:
            return None
        ref, at = self.ref(channel, message.root), float(message.ts)
        is_bots = message.author is None or (message.bot_id and not is_person)
        form = self.listed_form(message) if is_bots else None
        if is_bots and not form:
            return Skipped(ref, message.ts, at, message.is_question, message.form and message.form_bot)
        author, (body, forwards) = (form.asker, Content(form.body)) if form else (message.author, message.content)
        post = Post(message.ts, body, author, datetime.fromtimestamp(at, UTC), url=self.url(channel, message))
        name = name or (message.user_profile.shown if message.user_profile else None)
        return kind(
            ref,
            post,
            "slack",
            at,
            message.is_question,
            message.revised,
            name,
            from_form=form is not None,
            forwards=forwards,
        )

    def reactions(self, channel: str, message: Message, actor: Callable[[str], Actor] = Actor) -> Iterator[Reacted]:
        """Slack keeps no time for a reaction. The message's own stands in, so that every reading is the same."""
        ref = self.ref(channel, message.root)
        for reaction in message.reactions:
            for member in reaction.users:
                yield Reacted(ref, message.ts, actor(member), shortcode(reaction.name), float(message.ts))
