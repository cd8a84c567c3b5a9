"""The Slack adapter: requests in through Bolt, notes and pins out through the Web API."""

import asyncio
from collections.abc import Mapping
from concurrent import futures
from typing import Any

import msgspec
from slack_bolt import BoltResponse

from ...engine.events import Snapshot, ThreadRef
from ..cards import Card
from ..contract import (
    Capabilities,
    Closure,
    FatalError,
    Finding,
    Host,
    NoteKind,
    NotFound,
    NotPossible,
    Page,
    TransientError,
)
from ..settings import secret
from . import rendering
from .client import Answer, SlackClient
from .connection import bolt_app, serve_http, serve_socket
from .diagnosis import diagnose
from .history import History
from .inbound import Inbound
from .interactions import Interaction, Interactions
from .members import Members
from .settings import SlackSettings
from .translate import Message, root_of, shortcode


class _Sent(msgspec.Struct, frozen=True):
    ts: str
    message: Message


_RESULT_SECONDS = 1.0  # How long an acknowledgement waits for a draft check's result.


def _response(interaction: Interaction | None) -> BoltResponse | None:
    if interaction is None:
        return None
    result = interaction.result
    body = result.result() if result and not result.cancel() else interaction.acknowledgement
    return BoltResponse(status=200, body=body or "")


class SlackAdapter:
    """Implements `Adapter`. A host app passes its own bot token, and gives each of its requests to `take`."""

    def __init__(self, settings: SlackSettings, host: Host, plugin_token: str | None = None) -> None:
        self.capabilities = Capabilities(pins_per_channel=settings.pins_per_channel, recheck_seconds=12)
        self._settings = settings
        self._host = host
        self._is_plugin = plugin_token is not None
        self._loop = asyncio.get_running_loop()
        self._client = SlackClient(settings, plugin_token)
        self._members = Members(settings, host, self._client)
        self._history = History(settings, host, self._client, self._members)
        self._inbound = Inbound(settings, host, self._client, self._members, self._history)
        self._interactions = Interactions(settings, host, self._client, self._members)
        self._tasks: set[asyncio.Task[None]] = set()  # Answers to members outlive a connection.

    @property
    def site(self) -> str:
        return self._client.me.url.rstrip("/")

    async def open(self) -> None:
        await self._client.sign_in()

    async def listen(self) -> None:
        settings, queue = self._settings, self._inbound.queue
        if self._is_plugin:
            await queue.connected()
            await queue.run(asyncio.Future())
        elif settings.connection == "socket":
            await queue.run(serve_socket(bolt_app(self._client, self.take_async), self._client, queue.connected))
        elif settings.connection == "http":
            app = bolt_app(self._client, self.take_async, secret(settings.signing_secret_env))
            await queue.run(serve_http(app, settings, queue.connected))
        else:
            raise FatalError('with connection = "plugin" your own Bolt app runs answerpin: start that, or use "socket"')

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._client.close()

    def take(self, body: Mapping[str, Any]) -> BoltResponse | None:
        """Start on one of Slack's requests, from any thread but the bot's. Only a draft check makes it wait.

        Returns the acknowledgement if the request is answerpin's alone. An event is not: a host may want it too.
        """
        interaction = self._claim(body)
        if interaction and interaction.result:
            futures.wait([interaction.result], _RESULT_SECONDS)
        return _response(interaction)

    async def take_async(self, body: Mapping[str, Any]) -> BoltResponse | None:
        """As `take`, on any event loop."""
        interaction = self._claim(body)
        if interaction and interaction.result:
            await asyncio.wait([asyncio.wrap_future(interaction.result)], timeout=_RESULT_SECONDS)
        return _response(interaction)

    def _claim(self, body: Mapping[str, Any]) -> Interaction | None:
        interaction = self._interactions.claim(body)
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._start, interaction, body.get("event", body))
        return interaction

    def _start(self, interaction: Interaction | None, event: object) -> None:
        if interaction is None and isinstance(event, dict):
            self._inbound.put(event)
            interaction = self._interactions.claim_message(event)
        if interaction:
            self._tasks.add(task := asyncio.create_task(self._interactions.run(interaction)))
            task.add_done_callback(self._tasks.discard)

    async def diagnose(self) -> list[Finding]:
        return await diagnose(self._settings, self._client, self._members, self._history)

    async def threads(self, channel: str, since: float | None, cursor: str | None) -> Page:
        return await self._history.threads(channel, since, cursor)

    async def read(self, ref: ThreadRef) -> Snapshot:
        return await self._history.read(ref)

    async def closure(self, ref: ThreadRef) -> Closure | None:
        return "closed" if (await self._client.channel(ref.channel)).is_archived else None

    async def pin(self, ref: ThreadRef, reply: str) -> None:
        where: rendering.Json = {"channel": ref.channel, "timestamp": reply}
        answer = await self._client.call("pins.add", Answer, expect=["already_pinned"], **where)
        if answer.error and not await self._has_own_pin(ref, reply):
            raise TransientError("Slack says that a reply is pinned, but does not list the pin")

    async def unpin(self, ref: ThreadRef, reply: str) -> None:
        await self._has_own_pin(ref, reply)
        await self._client.call(
            "pins.remove", Answer, expect=["no_pin", "not_pinned"], channel=ref.channel, timestamp=reply
        )

    async def _has_own_pin(self, ref: ThreadRef, reply: str) -> bool:
        """A person's pin, whose event was missed or is on its way, is not ours to claim or remove: `NotPossible`."""
        pin = (await self._history.pins(ref.channel)).get(reply)
        if pin and pin.created_by != self._client.me.user_id:
            await self._host.submit(await self._history.persons_pin(ref, reply, pin))
            raise NotPossible("a person pinned that reply")
        return pin is not None

    async def show_solved(self, ref: ThreadRef) -> None:
        """A second tick beside a person's would stay behind when they take theirs off."""
        if (badge := self._settings.badge) is None:
            raise NotPossible("no `solved_reaction` is set")
        question = await self._history.message(ref.channel, root_of(ref))
        if not any(shortcode(reaction.name) == shortcode(badge.name) for reaction in question.reactions):
            where: rendering.Json = {"channel": ref.channel, "timestamp": question.ts, "name": badge.name}
            await self._client.call("reactions.add", Answer, expect=["already_reacted"], **where)

    async def hide_solved(self, ref: ThreadRef) -> None:
        if badge := self._settings.badge:
            where: rendering.Json = {"channel": ref.channel, "timestamp": root_of(ref), "name": badge.name}
            await self._client.call("reactions.remove", Answer, expect=["no_reaction"], **where)

    async def close_thread(self, ref: ThreadRef) -> None:
        raise NotPossible("Slack's threads cannot be closed")

    async def reopen_thread(self, ref: ThreadRef) -> None:
        """Every thread is open."""

    async def tell(self, ref: ThreadRef, member: str, card: Card) -> None:
        await self._interactions.tell(ref.channel, root_of(ref), member, card)

    async def post_digest(self, channel: str, key: str, card: Card) -> None:
        await self._post(channel, None, rendering.message(card, "digest"))

    async def _post(self, channel: str, thread: str | None, message: rendering.Json) -> _Sent:
        plain: rendering.Json = {"mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
        return await self._client.call("chat.postMessage", _Sent, channel=channel, thread_ts=thread, **plain, **message)

    async def post_note(self, ref: ThreadRef, kind: NoteKind, key: str, card: Card) -> str:
        """Slack has no use for `key`: `find_note` goes by the note's first block."""
        sent = await self._post(ref.channel, root_of(ref), rendering.message(card, kind))
        if sent.message.is_question:
            # With its question just deleted, a reply can land in the channel itself.
            await self.delete_note(ref, sent.ts)
            raise NotFound("the question was deleted")
        return sent.ts

    async def find_note(self, ref: ThreadRef, kind: NoteKind) -> str | None:
        messages = await self._history.messages(ref)
        return next((m.ts for m in messages if m.note_slot == kind and m.bot_id == self._client.me.bot_id), None)

    async def edit_note(self, ref: ThreadRef, kind: NoteKind, note: str, card: Card) -> None:
        await self._client.call("chat.update", Answer, channel=ref.channel, ts=note, **rendering.message(card, kind))

    async def delete_note(self, ref: ThreadRef, note: str) -> None:
        await self._client.call("chat.delete", Answer, channel=ref.channel, ts=note)


def create(settings: SlackSettings, host: Host) -> SlackAdapter:
    return SlackAdapter(settings, host)
