"""Offer the bot's commands in one server, and answer commands, buttons and forms in private."""

import logging
from collections.abc import Callable, Coroutine, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, cast, get_args

import discord
from discord import app_commands
from discord.http import Route

from ...engine.events import ThreadRef
from ...engine.language import language_to_answer
from ...engine.text import ENGLISH
from ..cards import Button, Card, Press
from ..contract import Command, FatalError, Host, NotPossible, PlatformError, TransientError
from . import rendering
from .client import DiscordClient
from .localisation import description_key, localised
from .rendering import Draft

TopCommand = app_commands.Command[Any, ..., None] | app_commands.ContextMenu | app_commands.Group
Callback = Callable[[discord.Interaction], Coroutine[Any, Any, None]]

_COMMANDS = "/applications/{application_id}/guilds/{guild_id}/commands"
_LONGEST_WAIT = 60.0
_log = logging.getLogger("answerpin.discord")


class Interactions:
    def __init__(self, client: DiscordClient, host: Host) -> None:
        self._client = client
        self._host = host

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        """Take our own buttons and forms, and leave a host bot's alone."""
        if interaction.guild_id != self._client.settings.guild:
            return
        data = cast(dict[str, Any], interaction.data or {})
        token = data.get("custom_id", "")
        if token == rendering.SUBMIT:
            await self._check(interaction, Draft.from_form(data["components"]))
        elif token == rendering.REVISE:
            await self._open_form(interaction)
        elif button := Button.from_token(token, self._client.settings.name):
            await self._press(interaction, button.press, button.ref, button.reply)

    def commands(self) -> list[TopCommand]:
        """discord.py takes a method for one of a cog's, so each callback is a plain function."""
        text = self._client.settings.catalogue_in("en")

        async def check(interaction: discord.Interaction) -> None:
            await self._open_form(interaction)

        @app_commands.describe(query=text("command.query"))
        async def search(interaction: discord.Interaction, query: str) -> None:
            await self._search(interaction, query)

        async def mark(interaction: discord.Interaction, message: discord.Message) -> None:
            started = self._client.guild.get_thread(message.id)
            await self._press(interaction, "mark", self._ref(started or interaction.channel), str(message.id))

        # Discord sets who sees a group only as a whole, so everyone sees all of it, and the core checks rights.
        group = app_commands.Group(name="answerpin", description=text("command.answerpin"))
        callbacks: dict[str, Any] = {
            "check": check,
            "search": search,
            "solved": self._about_thread("solved"),
            "not-a-question": self._about_thread("nonquestion"),
            "undo": self._about_thread("undo"),
            **{name: self._command(name) for name in get_args(Command)},
        }
        for name, callback in callbacks.items():
            group.command(name=name, description=text(description_key(name)))(callback)
        short: list[TopCommand] = [
            app_commands.Command(name=name, description=text(description_key(name)), callback=callbacks[name])
            for name in ("check", "solved")
        ]
        # Discord knows a command by its name, so an admin's wording for this one goes in its localisations.
        return [group, *short, app_commands.ContextMenu(name=ENGLISH("command.mark"), callback=mark)]

    def _about_thread(self, press: Press) -> Callback:
        async def run(interaction: discord.Interaction) -> None:
            await self._press(interaction, press, self._ref(interaction.channel), None)

        return run

    def _command(self, name: Command) -> Callback:
        async def run(interaction: discord.Interaction) -> None:
            """A moderator of some channels is shown those, and no others. A helper's queue has all that they read."""
            with self._answering():
                await interaction.response.defer(ephemeral=True, thinking=True)
                client, user = self._client, interaction.user
                readable = client.readable(user)
                moderated = [channel for channel in readable if client.actor(user, channel).moderator]
                by = client.actor(user, moderated[0] if moderated else "")
                channels = readable if name == "queue" and by.helper else moderated or readable
                thread = self._ref(interaction.channel).thread
                await _answer(interaction, await self._host.command(name, by, channels, _here(interaction), thread))

        return run

    async def _search(self, interaction: discord.Interaction, query: str) -> None:
        with self._answering():
            await interaction.response.defer(ephemeral=True, thinking=True)
            here, readable = _here(interaction), self._client.readable(interaction.user)
            by = self._client.actor(interaction.user, here)
            await _answer(interaction, await self._host.search(by, readable, query, here))

    async def _open_form(self, interaction: discord.Interaction) -> None:
        with self._answering():
            draft = Draft.from_answer(interaction.message)
            text = self._client.settings.catalogue(_here(interaction), language_to_answer(" ".join(draft)))
            await interaction.response.send_modal(draft.form(text))

    async def _press(self, interaction: discord.Interaction, press: Press, ref: ThreadRef, reply: str | None) -> None:
        with self._answering():
            await interaction.response.defer(ephemeral=True, thinking=True)
            by, at = self._client.actor(interaction.user, ref.channel), interaction.created_at.timestamp()
            await _answer(interaction, await self._host.press(press, ref, reply, by, at))

    async def _check(self, interaction: discord.Interaction, draft: Draft) -> None:
        with self._answering():
            await interaction.response.defer(ephemeral=True, thinking=True)
            here, readable = _here(interaction), self._client.readable(interaction.user)
            by = self._client.actor(interaction.user, here)
            card = await self._host.check(by, readable, draft.title or None, draft.body, "markdown", here)
            label = card.text("button.revise")
            revise = rendering.inert_view([discord.ui.Button(label=label, custom_id=rendering.REVISE)])
            await _answer(interaction, card, revise, draft.preview(card.text))

    def _ref(self, channel: object) -> ThreadRef:
        """Outside a watched thread, a reference that the core turns down."""
        ref = self._client.ref(channel) if isinstance(channel, discord.Thread) else None
        return ref or ThreadRef(self._client.settings.name, "", "")

    @contextmanager
    def _answering(self) -> Iterator[None]:
        """An interaction that is late, or delivered twice, fails when it is acknowledged, and so does nothing."""
        try:
            with self._client.needing():
                yield
        except PlatformError as error:
            level = logging.DEBUG if isinstance(error, NotPossible) else logging.WARNING
            _log.log(level, "%s: a member got no answer: %s", self._client.settings.name, error)


class Commands:
    """They are added one at a time, as syncing would replace a host bot's."""

    def __init__(self, client: DiscordClient, host: Host, interactions: Interactions) -> None:
        self._client = client
        self._host = host
        self._interactions = interactions
        self._scope = discord.Object(client.settings.guild)
        self._added: list[TopCommand] = []

    async def offer(self) -> None:
        """Have Discord show the commands. Only a passing failure is raised: pins and buttons work without them."""
        self._added = self._added or [command for command in self._interactions.commands() if self._add(command)]
        client, http = self._client, self._client.bot.http
        try:
            with client.needing():
                route = Route("GET", _COMMANDS, application_id=client.application, guild_id=self._scope.id)
                registered = list(map(_outline, await http.request(route, params={"with_localizations": "true"})))
                for command in self._added:
                    payload = localised(command.to_dict(client.bot.tree), client.settings)
                    if _outline(payload) not in registered:
                        await http.upsert_guild_command(client.application, self._scope.id, payload)
        except PlatformError as error:
            if isinstance(error, FatalError) or (isinstance(error, TransientError) and error.after <= _LONGEST_WAIT):
                raise
            self._host.problem(f"the commands could not be added: {error}")

    def withdraw(self) -> None:
        """Discord keeps them: it allows few new commands a day, and admins' settings for one die with it."""
        tree = self._client.bot.tree
        for command in self._added:
            if tree.get_command(command.name, guild=self._scope, type=_kind(command)) is command:
                tree.remove_command(command.name, guild=self._scope, type=_kind(command))
        self._added = []

    def _add(self, command: TopCommand) -> bool:
        tree = self._client.bot.tree
        if any(tree.get_command(command.name, guild=scope, type=_kind(command)) for scope in (None, self._scope)):
            if command.name not in ("check", "solved"):  # Those are also under `/answerpin`.
                self._host.problem(f"the host bot has its own command {command.name!r}: rename it to get answerpin's")
            return False
        try:
            tree.add_command(command, guild=self._scope)
        except app_commands.CommandLimitReached:
            self._host.problem(f"the host bot has no room for the command {command.name!r}: remove one of its own")
            return False
        return True


def _here(interaction: discord.Interaction) -> str:
    channel = interaction.channel
    return str(channel.parent_id if isinstance(channel, discord.Thread) else interaction.channel_id)


async def _answer(
    interaction: discord.Interaction, card: Card, view: discord.ui.View | None = None, *embeds: discord.Embed
) -> None:
    """Replace the private "thinking" message."""
    await interaction.edit_original_response(
        content=rendering.content(card),
        embeds=embeds,
        view=view or rendering.view(card.buttons),
        allowed_mentions=discord.AllowedMentions.none(),
    )


def _kind(command: TopCommand) -> discord.AppCommandType:
    return command.type if isinstance(command, app_commands.ContextMenu) else discord.AppCommandType.chat_input


def _outline(command: Mapping[str, Any]) -> tuple[object, ...]:
    """What we set of a command. Discord adds fields, and leaves out empty ones."""
    options = tuple(map(_outline, command.get("options") or ()))
    translations = (command.get(f"{field}_localizations") or {} for field in ("name", "description"))
    return command["name"], command.get("type", 1), command.get("description") or "", options, *translations
