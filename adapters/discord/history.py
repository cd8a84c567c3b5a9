"""List a channel's threads, and read one whole."""

import math
import time
from collections.abc import Collection, Sequence
from datetime import datetime

import discord

from ...engine import limits
from ...engine.events import Described, Event, Feedback, PinsSeen, Posted, Reacted, Skipped, Snapshot, ThreadRef
from ...engine.policy.states import solved_signal
from ..cards import Button, Press
from ..contract import NeedsAdmin, NoteKind, NotFound, Page, TransientError
from .client import NO_CONTENT, UNKNOWN_MESSAGE, DiscordClient, HelpChannel, available_tags
from .invite import HISTORY, VIEW
from .solved_tag import SolvedTag
from .translate import STARTER_REFERENCE, Message, emoji_name, from_library, opening_message, to_event

_PAGE = 100
_FIRST_ARCHIVED = "archived"
# A forum post exists before its first message does, above all while a file uploads.
_STARTER_SECONDS = 10.0
# Naming who reacted takes a call for each emoji on each message.
_REACTION_CALLS = 25
# A pin's notice is as old as the pin. One that is older by more than this is about an earlier pin.
_NOTICE_SECONDS = 5.0
# A note with none of these buttons is about an answer.
_NOTE_KINDS: dict[Press, NoteKind] = {"dismiss": "tips", "handled": "warning", "solved": "reminder"}


async def list_threads(client: DiscordClient, channel: str, since: float | None, cursor: str | None) -> Page:
    """The active threads, then the archived ones, latest first."""
    parent, following = await client.channel(channel), None
    with client.needing(channel, VIEW, HISTORY):
        if cursor is None:
            threads, following = await client.guild.active_threads(), _FIRST_ARCHIVED
        else:
            before = None if cursor == _FIRST_ARCHIVED else datetime.fromisoformat(cursor)
            threads = [thread async for thread in parent.archived_threads(limit=_PAGE, before=before)]
            if len(threads) == _PAGE and threads[-1].archive_timestamp.timestamp() > (since or 0):
                following = threads[-1].archive_timestamp.isoformat()
    recent = (thread for thread in threads if thread.parent_id == parent.id and _last_active(thread) > (since or 0))
    return Page([ref for thread in recent if (ref := client.ref(thread))], following)


def _last_active(thread: discord.Thread) -> float:
    """A thread that is started from an old message has that message's id."""
    written = discord.utils.snowflake_time(thread.last_message_id or thread.id)
    return max(written, thread.created_at or written).timestamp()


async def read_thread(client: DiscordClient, tag: SolvedTag, ref: ThreadRef, *, own_account: bool) -> Snapshot:
    at = time.time()
    thread, tags = await tag.fetch_thread(ref)
    parent = await client.channel(ref.channel)
    # Pins first: it is the history that shows whether an empty list of them can be believed.
    pinned = await _list_pins(client, ref, thread)
    fetched = await _history(client, ref, thread)
    if starter := await _starter(client, parent, thread):
        fetched.insert(0, starter)
    history = list(map(from_library, fetched))
    question = _question(parent, thread, history)
    posts = [message for message in history if message.is_members]
    await _require_text(client, posts)
    if question and question.author in client.settings.form_bot_ids and not question.form:
        await client.require_content()
    events: list[Event | None] = [await describe(client, ref, at, thread.name, thread.owner_id, tags)]
    events += (
        message_event(client, ref, message, question=message is question)
        for message in history
        if not note_buttons(client, message)
    )
    if question is None and posts:
        # Saying where the question stood keeps the bot from looking for it again after each reply.
        events.append(Skipped(ref, ref.thread, discord.utils.snowflake_time(thread.id).timestamp(), True))
    # The bot removes the notice of its own pin, so that pin is known by the note that names the same reply.
    named = {button.reply for message in history for button in note_buttons(client, message)}
    notices = {
        str(message.pinned): original
        for message, original in zip(history, fetched, strict=True)
        if message.created.timestamp() > pinned.get(str(message.pinned), math.inf) - _NOTICE_SECONDS
    }
    events += [await pin_feedback(client, ref, notice) for notice in notices.values()]
    # On a host bot's account, a pin that kept its notice is the host's, made for a person.
    ours = {reply for reply, notice in notices.items() if own_account and notice.author.id == client.me}
    ours.update(reply for reply in pinned if reply in named and reply not in notices)
    kept = {event.post.id for event in events if isinstance(event, Posted)}
    reacted = [original for original in fetched if str(original.id) in kept]
    reactions, complete = await _reactions(client, ref, reacted, question.id if question else None)
    pins = PinsSeen(ref, frozenset(pinned), at, frozenset(ours))
    return Snapshot(ref, at, (*filter(None, events), *reactions, pins), complete)


async def describe(
    client: DiscordClient, ref: ThreadRef, at: float, name: str, owner: int, tags: Collection[int]
) -> Described:
    """A title that the bot wrote is not the asker's, to be judged by. It counts once a person puts "solved" in it."""
    parent, settings = await client.channel(ref.channel), client.settings.channels[ref.channel]
    is_ours = await client.opened_thread(ref, owner) and not solved_signal(name, (), (), settings)
    names = tuple(tag.name for tag in available_tags(parent) if tag.id in tags)
    return Described(ref, at, None if is_ours else name, names)


def message_event(
    client: DiscordClient, ref: ThreadRef, message: Message, *, question: bool, kind: type[Posted] = Posted
) -> Posted | Skipped | None:
    settings = client.settings
    return to_event(message, ref, settings.guild, question=question, kind=kind, form_bots=settings.form_bot_ids)


async def _list_pins(client: DiscordClient, ref: ThreadRef, thread: discord.Thread) -> dict[str, float]:
    """When each reply was pinned. A pinned question is a forum's habit, and says nothing about the answer."""
    with client.needing(ref.channel, VIEW, HISTORY):
        return {str(its.id): its.pinned_at.timestamp() async for its in thread.pins(limit=None) if its.id != thread.id}


async def pin_feedback(client: DiscordClient, ref: ThreadRef, notice: discord.Message) -> Feedback | None:
    """Who pinned: only the notice says. The bot's own account is left to the core, which knows what it pinned."""
    reply = from_library(notice).pinned
    if reply in (None, int(ref.thread)) or notice.author.id == client.me:
        return None
    by = await client.pinner(notice.author, ref.channel)
    return Feedback(ref, "pin", str(reply), by, notice.created_at.timestamp())


def note_buttons(client: DiscordClient, message: Message) -> list[Button]:
    """Only its buttons tell one of our notes, as a host bot's messages have the same author."""
    tokens = message.buttons if message.author == client.me else ()
    return [button for token in tokens if (button := Button.from_token(token, client.settings.name))]


async def find_note(client: DiscordClient, ref: ThreadRef, kind: NoteKind) -> str | None:
    for message in reversed(await _history(client, ref, await client.thread(ref))):
        buttons = note_buttons(client, from_library(message))
        if buttons and kind == _NOTE_KINDS.get(buttons[0].press, "answer"):
            return str(message.id)
    return None


async def _history(client: DiscordClient, ref: ThreadRef, thread: discord.Thread) -> list[discord.Message]:
    """Every message, oldest first."""
    if thread.message_count > limits.REPLIES:
        raise NeedsAdmin(f"thread {thread.id} is past the limit of {limits.REPLIES:,} replies, and is not read")
    with client.needing(ref.channel, VIEW, HISTORY):
        history = [message async for message in thread.history(limit=None)]
    if len(history) % _PAGE == 0:  # The last page was empty.
        await client.require_history(ref.channel)
    return history[::-1]


async def _starter(client: DiscordClient, parent: HelpChannel, thread: discord.Thread) -> discord.Message | None:
    """Under a text channel, the message that a thread was started from lies in that channel."""
    if isinstance(parent, discord.ForumChannel):
        return None
    with client.needing(str(parent.id), VIEW, HISTORY):
        try:
            return await parent.fetch_message(thread.id)
        except discord.NotFound as error:
            if error.code != UNKNOWN_MESSAGE:
                raise
            return None


def _question(parent: HelpChannel, thread: discord.Thread, history: Sequence[Message]) -> Message | None:
    """The message that has the thread's id or, in a thread that was started from none, its owner's opening words."""
    if starter := discord.utils.get(history, id=thread.id, is_spoken=True):
        return starter
    if not isinstance(parent, discord.ForumChannel):
        return None if discord.utils.get(history, type=STARTER_REFERENCE) else opening_message(history, thread.owner_id)
    if time.time() - discord.utils.snowflake_time(thread.id).timestamp() < _STARTER_SECONDS:
        raise TransientError(f"the first message of thread {thread.id} is not there yet")
    return None


async def _require_text(client: DiscordClient, posts: Sequence[Message]) -> None:
    """Hidden text must not pass for an edit. A sticker shows even when the text beside it is hidden."""
    if posts and not any(post.body or post.forwards for post in posts):
        raise NeedsAdmin(NO_CONTENT)
    if not all(post.text or post.files for post in posts):
        await client.require_content()


def _emoji(reaction: discord.Reaction) -> str:
    emoji = reaction.emoji
    return emoji if isinstance(emoji, str) else emoji_name(emoji.name, emoji.id)


async def _reactions(
    client: DiscordClient, ref: ThreadRef, posts: Sequence[discord.Message], question: int | None
) -> tuple[list[Reacted], bool]:
    """Members' reactions, and whether those are all. Those that decide anything come first, and then the newest."""
    settings = client.settings.channels[ref.channel]
    calls = [
        ((settings.says_solved if post.id == question else settings.is_mark)(_emoji(reaction)), reaction, kind, count)
        for post in reversed(posts)
        for reaction in post.reactions
        for kind, count in [
            (discord.ReactionType.normal, reaction.count - reaction.burst_count),
            (discord.ReactionType.burst, reaction.burst_count),
        ]
        if count
    ]
    calls.sort(key=lambda call: not call[0])
    events: list[Reacted] = []
    for decides, reaction, kind, count in calls[:_REACTION_CALLS]:
        post, emoji = reaction.message, _emoji(reaction)
        try:
            with client.needing(ref.channel, VIEW, HISTORY):
                users = [user async for user in reaction.users(limit=min(count, _PAGE), type=kind) if not user.bot]
        except NotFound:
            raise TransientError(f"thread {ref.thread} changed while it was being read") from None
        for user in users:
            by = await client.fetch_actor(user, ref.channel) if decides else client.actor(user, ref.channel)
            # Discord keeps no time for a reaction. The earliest possible one cannot overrule a later word.
            events.append(Reacted(ref, str(post.id), by, emoji, post.created_at.timestamp()))
    return events, len(calls) <= _REACTION_CALLS and all(count <= _PAGE for *_, count in calls)
