"""Turn the Events API's events into the bot's."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import msgspec

from ...engine.events import Actor, Deleted, Edited, Feedback, Posted, Reacted, ThreadRef
from ..contract import FatalError, Host, PlatformError
from ..event_queue import EventQueue
from .client import SlackClient
from .history import DELETED_CHANNEL, History
from .members import Members
from .settings import SlackSettings
from .translate import Message, Timestamp, root_of, shortcode

CHANNEL_EVENTS = (
    "message",
    "pin_added",
    "pin_removed",
    "reaction_added",
    "reaction_removed",
    "channel_deleted",
    "group_deleted",
)
WORKSPACE_EVENTS = ("app_uninstalled", "tokens_revoked", "app_rate_limited")


class _Item(msgspec.Struct, frozen=True):
    ts: Timestamp | None = None
    message: Message | None = None


class _ItemEvent(msgspec.Struct, frozen=True):
    """A reaction or a pin, added or removed."""

    type: str
    user: str
    item: _Item
    event_ts: Timestamp
    item_user: str | None = None
    reaction: str = ""

    @property
    def added(self) -> bool:
        return self.type.endswith("_added")


class _Change(msgspec.Struct, frozen=True):
    """An edit or a deletion. The event's own `ts` is not the message's."""

    message: Message | None = None
    previous_message: Message | None = None
    deleted_ts: Timestamp | None = None


class Inbound:
    def __init__(
        self, settings: SlackSettings, host: Host, client: SlackClient, members: Members, history: History
    ) -> None:
        self.queue = EventQueue(settings.name, host)
        self._settings = settings
        self._host = host
        self._client = client
        self._members = members
        self._history = history

    def put(self, event: Mapping[str, Any]) -> None:
        kind, item = event.get("type"), event.get("item")
        channel = str(
            event.get("channel") or event.get("channel_id") or (isinstance(item, dict) and item.get("channel"))
        )
        if kind in WORKSPACE_EVENTS or (kind in CHANNEL_EVENTS and channel in self._settings.channels):
            self.queue.put(partial(self._take, channel, event))

    async def _take(self, channel: str, event: Mapping[str, Any]) -> None:
        match event["type"], event.get("subtype"):
            case "message", "message_changed":
                await self._changed(channel, msgspec.convert(event, _Change))
            case "message", "message_deleted":
                await self._deleted(channel, msgspec.convert(event, _Change))
            case "message", _:
                await self._posted(channel, msgspec.convert(event, Message), Posted)
            case "reaction_added" | "reaction_removed", _:
                await self._reacted(channel, msgspec.convert(event, _ItemEvent))
            case "pin_added" | "pin_removed", _:
                await self._pinned(channel, msgspec.convert(event, _ItemEvent))
            case "channel_deleted" | "group_deleted", _:
                await self._host.set_state(DELETED_CHANNEL + channel, "yes")
            case "app_rate_limited", _:
                self.queue.has_gap = True
            case _:
                await self._client.sign_in()  # Some token was revoked. This is fatal if it was ours.

    async def _posted(self, channel: str, message: Message, kind: type[Posted]) -> None:
        event = await self._history.event(channel, message, kind)
        if event is None:
            return
        if self._settings.connection == "plugin" and message.author and message.author == message.parent_user_id:
            # Bolt keeps a host's own messages from us, and the asker may be thanking one of them.
            await self._host.refresh(event.ref)
        self.queue.add(event)

    async def _changed(self, channel: str, change: _Change) -> None:
        new, old = change.message, change.previous_message
        if new is None or (old and (old.body, old.author, old.form) == (new.body, new.author, new.form)):
            return  # A link preview, or a question's count of replies.
        await self._posted(channel, new, Edited)
        if old and (new.author or self._history.translator.listed_form(new)) and old.revised == new.revised:
            # A file was deleted, or two edits fell in one second: only the thread itself says which text is last.
            await self.queue.flush()
            await self._host.refresh(self._history.translator.ref(channel, new.root))

    async def _deleted(self, channel: str, change: _Change) -> None:
        old, post = change.previous_message, change.deleted_ts
        if post is None or (old and old.is_notice):
            return
        if old and old.thread_ts and not old.is_question:
            self.queue.add(Deleted(self._history.translator.ref(channel, old.root), post))
        elif (ref := await self.queue.locate(channel, post)) and ref != self._history.translator.ref(channel, post):
            self.queue.add(Deleted(ref, post))
        elif old or ref:
            # A question that has replies is never deleted, only changed to a tombstone.
            self.queue.add(Deleted(self._history.translator.ref(channel, post)))

    async def _reacted(self, channel: str, event: _ItemEvent) -> None:
        post = event.item.ts
        if post is None or self._client.me.user_id in (event.user, event.item_user):
            return
        matters = self._members.needs_rights(channel, event.reaction)
        ref = await self.queue.locate(channel, post)
        if ref is None and matters:
            ref = await self._history.ref_of(channel, post)
        if ref and (by := await self._actor(ref, event.user) if matters and event.added else Actor(event.user)):
            self.queue.add(Reacted(ref, post, by, shortcode(event.reaction), float(event.event_ts), event.added))

    async def _pinned(self, channel: str, event: _ItemEvent) -> None:
        message = event.item.message
        if message is None or event.user == self._client.me.user_id:
            return
        if message.thread_ts is None and (ref := await self.queue.locate(channel, message.ts)):
            message = msgspec.structs.replace(message, thread_ts=root_of(ref))
        ref = self._history.translator.ref(channel, message.root)
        if message.can_be_solution and (by := await self._actor(ref, event.user)):
            self.queue.add(Feedback(ref, "pin" if event.added else "unpin", message.ts, by, float(event.event_ts)))

    async def _actor(self, ref: ThreadRef, member: str) -> Actor | None:
        """Rights are never guessed. If Slack cannot say now, reading the thread later shows what the member did."""
        try:
            return await self._members.actor(member)
        except FatalError:
            raise
        except PlatformError:
            await self._host.refresh(ref)
            return None
