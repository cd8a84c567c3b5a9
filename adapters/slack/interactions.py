"""Answer the slash command, the draft check's modal, the buttons and the message shortcuts."""

import asyncio
import contextlib
import html
import logging
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, cast, get_args

import msgspec

from ...engine.events import Actor, ThreadRef
from ...engine.language import language_to_answer
from ...engine.text import Catalogue
from ..cards import Button, Card, Press, line, say
from ..contract import Command, Host, NeedsAdmin, PlatformError
from . import rendering
from .blocks import escape
from .client import Answer, SlackClient
from .members import Members
from .settings import SlackSettings
from .translate import Message, Timestamp, Translator

log = logging.getLogger("answerpin.slack")

SHORTCUTS: dict[str, Press] = {
    "answerpin-mark": "mark",
    "answerpin-solved": "solved",
    "answerpin-nonquestion": "nonquestion",
    "answerpin-undo": "undo",
}
_ABOUT_A_THREAD: dict[str, Press] = {"solved": "solved", "notaquestion": "nonquestion", "undo": "undo"}
_OPEN_TO_ALL = ("help", "optout", "optin")
# An update that overtook the acknowledgement would be overwritten by it.
_ACKNOWLEDGEMENT_SECONDS = 0.5


class _Id(msgspec.Struct, frozen=True):
    id: str


class _Slash(msgspec.Struct, frozen=True):
    user_id: str
    channel_id: str
    response_url: str
    trigger_id: str
    text: str = ""


class _Value(msgspec.Struct, frozen=True):
    value: str | None = None


class _State(msgspec.Struct, frozen=True):
    values: dict[str, dict[str, _Value]]


class _View(msgspec.Struct, frozen=True):
    id: str
    private_metadata: str
    state: _State

    @property
    def draft(self) -> str:
        return self.state.values.get(rendering.DRAFT_FIELD, {}).get(rendering.DRAFT_FIELD, _Value()).value or ""


class _Submission(msgspec.Struct, frozen=True):
    user: _Id
    view: _View


class _Container(msgspec.Struct, frozen=True):
    thread_ts: str | None = None


class _Action(msgspec.Struct, frozen=True):
    value: str
    action_ts: Timestamp | None = None


class _Click(msgspec.Struct, frozen=True):
    """On a button, which comes with `actions`, or on a message shortcut, which comes with `message`."""

    user: _Id
    channel: _Id
    response_url: str
    container: _Container = _Container()
    actions: tuple[_Action, ...] = ()
    message: Message | None = None
    action_ts: Timestamp | None = None


class Interaction(NamedTuple):
    """Slack must have the `acknowledgement` within three seconds. The `work` comes after it.

    Quick work may offer its `result` in place of the acknowledgement, until the one who answers Slack cancels that.
    """

    acknowledgement: rendering.Json
    work: Callable[[], Awaitable[None]]
    result: Future[rendering.Json] | None = None


def _showing(view: rendering.Json) -> rendering.Json:
    return {"response_action": "update", "view": view}


class Interactions:
    def __init__(self, settings: SlackSettings, host: Host, client: SlackClient, members: Members) -> None:
        self._settings = settings
        self._host = host
        self._client = client
        self._members = members

    def claim(self, body: Mapping[str, Any]) -> Interaction | None:
        """None if the request is not answerpin's. This changes nothing, so any thread may call it."""
        match body:
            case {"command": self._settings.command}:
                return Interaction({}, partial(self._slash, msgspec.convert(body, _Slash)))
            case {"type": "view_submission", "view": {"callback_id": rendering.CHECK_VIEW}}:
                sent = msgspec.convert(body, _Submission)
                text = self._text(here := sent.view.private_metadata, sent.view.draft)
                view = rendering.check_view(text, sent.view.draft, here, say(text, "check.checking"))
                result = Future[rendering.Json]()
                return Interaction(_showing(view), partial(self._check, sent, result), result)
            case {"type": "block_actions", "actions": [{"action_id": str(name)}]} if name.startswith(
                rendering.BUTTON_ACTION
            ):
                return Interaction({}, partial(self._button, msgspec.convert(body, _Click)))
            case {"type": "message_action", "callback_id": str(name), "message": dict()} if name in SHORTCUTS:
                return Interaction({}, partial(self._shortcut, SHORTCUTS[name], msgspec.convert(body, _Click)))
        return None

    def claim_message(self, event: Mapping[str, Any]) -> Interaction | None:
        """A command that was typed as a mention of the bot, in a watched channel."""
        match event:
            case {"type": "message", "channel": str(channel)} if channel in self._settings.channels:
                with contextlib.suppress(msgspec.ValidationError):
                    message, me = msgspec.convert(event, Message), self._client.me.user_id
                    if name := message.typed_command(me):
                        return Interaction({}, partial(self._typed, name, channel, message))
                    is_for_host = self._settings.connection == "plugin"  # It shares the bot's name.
                    if message.said_to(me) is not None and not (message.bot_id or is_for_host):
                        return Interaction({}, partial(self._not_understood, channel, message))
        return None

    async def _typed(self, name: str, channel: str, message: Message) -> None:
        member, ref = str(message.author), Translator(self._settings.name).ref(channel, message.root)
        if name not in _ABOUT_A_THREAD:
            card = await self._open_command(cast(Command, name), member, channel, ref.thread)
        elif message.is_question:
            card = say(self._text(channel), "slack.which_thread")
        else:
            card = await self._or_apology(channel, self._feedback(member, _ABOUT_A_THREAD[name], ref, None, message.ts))
        await self.tell(channel, message.thread_ts, member, card)

    async def _not_understood(self, channel: str, message: Message) -> None:
        text = await self._host.catalogue(Translator(self._settings.name).ref(channel, message.root))
        card = say(text, "slack.not_understood", "slack.how_to_type", command=self._settings.command)
        await self.tell(channel, message.thread_ts, str(message.author), card)

    async def _open_command(self, name: Command, member: str, channel: str, thread: str = "") -> Card:
        """One that takes no rights."""
        card = await self._host.command(name, Actor(member), (), channel, thread)
        how = line(card.text, "slack.how_to_type", command=self._settings.command)
        return replace(card, lines=(*card.lines, how)) if name == "help" else card

    async def tell(self, channel: str, thread: str | None, member: str, card: Card) -> None:
        """Show a card to one member alone. Slack keeps it only until they reload."""
        where: rendering.Json = {"channel": channel, "thread_ts": thread, "user": member}
        await self._client.call("chat.postEphemeral", Answer, **where, **rendering.message(card))

    async def run(self, interaction: Interaction) -> None:
        try:
            await interaction.work()
        except PlatformError as error:
            self._report(error)
        except Exception:
            log.exception("%s: a member's request failed", self._settings.name)

    async def _slash(self, slash: _Slash) -> None:
        word, rest = [*slash.text.split(maxsplit=1), "", ""][:2]
        name, draft = word.lower(), html.unescape(rest)
        text = self._text(here := slash.channel_id, draft)
        if name == "check" and len(draft) <= rendering.DRAFT_CHARACTERS:
            view = rendering.check_view(text, draft, here)
            await self._client.call("views.open", Answer, trigger_id=slash.trigger_id, view=view)
            return
        if name == "check":
            card = say(text, "check.too_long", count=rendering.DRAFT_CHARACTERS)
        elif name == "search":
            card = await self._or_apology(here, self._search(draft, slash))
        elif re.sub(r"\W", "", slash.text.lower()) in _ABOUT_A_THREAD:
            card = say(text, "slack.which_thread")
        else:
            command = cast(Command, name) if name in get_args(Command) else "help"
            card = await self._or_apology(here, self._command(command, slash))
        await self._client.respond(slash.response_url, rendering.message(card))

    async def _command(self, name: Command, slash: _Slash) -> Card:
        if name in _OPEN_TO_ALL:
            return await self._open_command(name, slash.user_id, slash.channel_id)
        by = await self._members.actor(slash.user_id)
        channels = await self._members.joined(by.id, slash.channel_id) if by.trusted else set()
        return await self._host.command(name, by, channels, slash.channel_id)

    async def _search(self, query: str, slash: _Slash) -> Card:
        channels = await self._members.readable(slash.user_id, slash.channel_id)
        return await self._host.search(Actor(slash.user_id), channels, query, slash.channel_id)

    async def _check(self, sent: _Submission, result: Future[rendering.Json]) -> None:
        member, here, draft = sent.user.id, sent.view.private_metadata, sent.view.draft

        async def check() -> Card:
            channels = await self._members.joined(member, here)
            return await self._host.check(Actor(member), channels, None, escape(draft), "slack", here)

        card = await self._or_apology(here, check())
        view = rendering.check_view(card.text, draft, here, card)
        if result.set_running_or_notify_cancel():
            result.set_result(_showing(view))
            return
        await asyncio.sleep(_ACKNOWLEDGEMENT_SECONDS)
        # The member may have closed the modal by now.
        await self._client.call("views.update", Answer, expect=["not_found"], view_id=sent.view.id, view=view)

    async def _button(self, click: _Click) -> None:
        [action] = click.actions
        if button := Button.from_token(action.value, self._settings.name):
            await self._press(click, button.press, button.ref, button.reply, action.action_ts)

    async def _shortcut(self, press: Press, click: _Click) -> None:
        assert click.message is not None
        ref = Translator(self._settings.name).ref(click.channel.id, click.message.root)
        await self._press(click, press, ref, click.message.ts if press == "mark" else None, click.action_ts)

    async def _press(self, click: _Click, press: Press, ref: ThreadRef, reply: str | None, at: str | None) -> None:
        card = await self._or_apology(click.channel.id, self._feedback(click.user.id, press, ref, reply, at))
        # A response URL answers in the channel, where someone who is reading the thread would not see it.
        if thread := click.container.thread_ts or (click.message and click.message.thread_ts):
            with contextlib.suppress(PlatformError):
                await self.tell(click.channel.id, thread, click.user.id, card)
                return
        await self._client.respond(click.response_url, rendering.message(card))

    async def _feedback(self, member: str, press: Press, ref: ThreadRef, reply: str | None, at: str | None) -> Card:
        when = float(at) if at else time.time()
        by = Actor(member) if press == "erase" else await self._members.actor(member)
        return await self._host.press(press, ref, reply, by, when)

    async def _or_apology(self, channel: str, card: Awaitable[Card]) -> Card:
        try:
            return await card
        except PlatformError as error:
            self._report(error)
            return say(self._text(channel), "slack.unknown_member")

    def _text(self, channel: str, draft: str = "") -> Catalogue:
        return self._settings.catalogue(channel, language_to_answer(draft))

    def _report(self, error: PlatformError) -> None:
        if isinstance(error, NeedsAdmin):
            self._host.problem(str(error))
        else:
            log.warning("%s: %s", self._settings.name, error)
