"""Read what is already in a channel: its threads, and each thread's messages, reactions and pins."""

import time
from typing import Any

import msgspec

from ...engine.events import Actor, Event, Feedback, PinsSeen, Posted, Skipped, Snapshot, ThreadRef
from ..contract import Host, NotFound, Page
from .client import Paged, SlackClient
from .members import Members
from .settings import SlackSettings
from .translate import Message, Translator, root_of

# Only an event tells a deleted channel from one that the bot may no longer see, so that event is kept as state.
DELETED_CHANNEL = "deleted channel "
_DAY = 86_400.0
_PAGE = 500
_BACKFILL_PAGE = 100  # A backfill resumes at a page's start, and each thread on the page costs a call.
_PINS_SECONDS = 30.0
_RESTRICTED_PAGE = 15
_RESTRICTED = (
    "Slack gives this app 15 messages a call and one call a minute, as it does to distributed apps, so catching up "
    "is very slow: create an app of your own from answerpin's manifest, and leave its distribution off"
)


class _Messages(Paged, frozen=True):
    messages: tuple[Message, ...]


class Pin(msgspec.Struct, frozen=True):
    created: float
    created_by: str
    message: Message | None = None


class _Pins(msgspec.Struct, frozen=True):
    items: tuple[Pin, ...] = ()


class History:
    def __init__(self, settings: SlackSettings, host: Host, client: SlackClient, members: Members) -> None:
        self._settings = settings
        self._host = host
        self._client = client
        self._members = members
        self._pins: dict[str, tuple[float, dict[str, Pin]]] = {}

    @property
    def translator(self) -> Translator:
        return Translator(self._settings.name, self._client.me.url, self._settings.form_bots)

    async def threads(self, channel: str, since: float | None, cursor: str | None) -> Page:
        """History is ordered by question, not by last reply, so older questions are searched for new replies.

        Our cursor is the oldest timestamp seen: Slack's own cursors expire, and ours must outlive a restart.
        """
        arguments: dict[str, Any] = {
            "channel": channel,
            # Given only `oldest`, Slack would page from that end.
            "latest": cursor or f"{time.time() + _DAY:.6f}",
            "oldest": None if since is None else f"{max(0, since - self._settings.lookback_days * _DAY):.6f}",
            "limit": _BACKFILL_PAGE if since is None else _PAGE,
        }
        fetch = self._client.later_page if cursor else self._client.call
        page = await fetch("conversations.history", _Messages, **arguments)
        while (more := page.response_metadata.next_cursor) and not page.messages:
            page = await self._client.later_page("conversations.history", _Messages, cursor=more, **arguments)
        if more and len(page.messages) == _RESTRICTED_PAGE:
            self._host.problem(_RESTRICTED)
        roots = dict.fromkeys(
            message.root
            for message in page.messages
            if not message.is_notice and (since is None or float(message.latest_reply or message.ts) > since)
        )
        oldest = min((message.ts for message in page.messages), key=float) if more else None
        return Page([self.translator.ref(channel, root) for root in roots], oldest)

    async def messages(self, ref: ThreadRef) -> list[Message]:
        """The question may come again on every page."""
        pages = await self._client.pages(
            "conversations.replies", _Messages, channel=ref.channel, ts=root_of(ref), limit=_PAGE
        )
        return list({message.ts: message for page in pages for message in page.messages}.values())

    async def latest(self, channel: str) -> tuple[Message, ...]:
        """What the channel itself shows, as far as one page goes."""
        page = await self._client.call("conversations.history", _Messages, channel=channel, limit=_BACKFILL_PAGE)
        return page.messages

    async def message(self, channel: str, post: str) -> Message:
        page = await self._client.call("conversations.replies", _Messages, channel=channel, ts=post, limit=1)
        if not page.messages:
            raise NotFound(f"channel {channel} has no message {post}")
        return page.messages[0]

    async def ref_of(self, channel: str, post: str) -> ThreadRef | None:
        """The thread of a message that the bot has never stored."""
        try:
            return self.translator.ref(channel, (await self.message(channel, post)).root)
        except NotFound:
            return None

    async def read(self, ref: ThreadRef) -> Snapshot:
        if await self._host.get_state(DELETED_CHANNEL + ref.channel):
            raise NotFound(f"channel {ref.channel} was deleted")
        at = time.time()
        messages = await self.messages(ref)
        events = [event for message in messages for event in await self._events(ref, message)]
        events += await self._pin_events(ref, [message for message in messages if message.can_be_solution])
        complete = all(len(its.users) >= its.count for message in messages for its in message.reactions)
        return Snapshot(ref, at, tuple(events), complete)

    async def event(self, channel: str, message: Message, kind: type[Posted] = Posted) -> Posted | Skipped | None:
        if message.typed_command(self._client.me.user_id):
            return None
        is_person = await self._members.is_person(message)
        form = self.translator.listed_form(message)
        author = message.author if is_person else form and form.asker
        name = await self._members.name(author) if author and not message.user_profile else None
        return self.translator.event(channel, message, name, kind, is_person=is_person)

    async def pins(self, channel: str) -> dict[str, Pin]:
        """A channel's pins as they are now, by message."""
        at, listed = time.time(), await self._client.call("pins.list", _Pins, channel=channel)
        self._pins[channel] = at, (pins := {pin.message.ts: pin for pin in listed.items if pin.message})
        return pins

    async def persons_pin(self, ref: ThreadRef, reply: str, pin: Pin) -> Feedback:
        """Any member can pin, so it matters who did: only the asker's or a moderator's pin is a label."""
        return Feedback(ref, "pin", reply, await self._members.actor(pin.created_by), pin.created)

    async def _pin_events(self, ref: ThreadRef, replies: list[Message]) -> list[Event]:
        """Only `pins.list` says who pinned, and it allows few calls: a recent list serves if the replies agree with it.

        `pinned_to` is not trusted alone. Were Slack to leave it off a reply, our own pin would look rejected.
        """
        at, pins = self._pins.get(ref.channel, (0.0, {}))
        if time.time() - at > _PINS_SECONDS or any((m.ts in pins) != (ref.channel in m.pinned_to) for m in replies):
            at, pins = time.time(), await self.pins(ref.channel)
        pinned = [message.ts for message in replies if message.ts in pins]
        ours = frozenset(reply for reply in pinned if pins[reply].created_by == self._client.me.user_id)
        theirs = [await self.persons_pin(ref, reply, pins[reply]) for reply in pinned if reply not in ours]
        return [*theirs, PinsSeen(ref, frozenset(pinned), at, ours)]

    async def _events(self, ref: ThreadRef, message: Message) -> list[Event]:
        event = await self.event(ref.channel, message)
        if event is None:
            # People can reply to a notice. Said plainly, such a thread is not read again for want of its question.
            return [Skipped(ref, message.ts, float(message.ts), question=True)] if message.is_question else []
        actors = {
            member: await self._members.actor(member)
            for reaction in message.reactions
            if self._members.needs_rights(ref.channel, reaction.name)
            for member in reaction.users
        }
        reactions = self.translator.reactions(ref.channel, message, lambda member: actors.get(member) or Actor(member))
        return [event, *(reaction for reaction in reactions if reaction.by.id != self._client.me.user_id)]
