"""What `doctor` checks on Discord."""

from collections.abc import Sequence

import discord

from ...engine.policy.follow_up import warns_of_secrets
from ...engine.policy.states import solved_signal
from ..contract import Finding, NeedsAdmin
from .client import DiscordClient, available_tags, lacking, translated
from .invite import CREATE, EMBED, HISTORY, MANAGE, PIN, POST, SEND, VIEW, Permission
from .settings import is_id
from .solved_tag import wanted_tag


async def diagnose(client: DiscordClient) -> list[Finding]:
    settings = client.settings
    findings = [
        Finding(True, f"the bot is in the server {client.guild.name!r}"),
        await Finding.of(_check_content(client)),
        await Finding.of(_check_commands(client)),
    ]
    findings += [await Finding.of(_check_channel(client, channel)) for channel in settings.channels]
    findings += [await Finding.of(_check_listed(client, entry)) for entry in sorted(settings.listed)]
    if settings.digest_channel:
        findings.append(await Finding.of(_check_digest(client)))
    return findings


async def _check_content(client: DiscordClient) -> str:
    await client.require_content()
    return "the bot may read the text of messages"


async def _check_commands(client: DiscordClient) -> str:
    with translated(client.settings, f"the bot may not add commands: {client.invitation}"):
        await client.bot.http.get_guild_commands(client.application, client.settings.guild)
    if client.bot.application and client.bot.application.interactions_endpoint_url:
        raise NeedsAdmin("clear Interactions Endpoint URL in the Discord Developer Portal: commands go there, not here")
    return "the bot may add and receive commands"


async def _check_channel(client: DiscordClient, channel: str) -> str:
    found, settings = await client.channel(channel), client.settings.channels[channel]
    is_text, acts = isinstance(found, discord.TextChannel), settings.mode != "observe"
    needed = [VIEW, HISTORY]
    if acts:
        optional = {
            MANAGE: wanted_tag(client, found) or settings.close_solved,
            CREATE: is_text and settings.open_threads,
        }
        needed += [SEND, PIN, *filter(optional.get, optional)]
    await _require(client, channel, needed)
    said = f"the bot can work in channel {channel}"
    if not is_text:
        names = [tag.name for tag in available_tags(found)]
        solved = [repr(name) for name in names if solved_signal(None, [name], (), settings)]
        if names and not solved:
            return f"{said}. None of its tags is read as solved: if one means that, add it to `solved_tags`"
        return f"{said}, and reads the tag {' or '.join(solved)} as solved" if solved else said
    if acts and settings.open_threads:
        return (
            f"{said}, a text channel. It opens a titled thread on each question, and leaves chatter and replies alone"
            + (" unless they hold a secret" if warns_of_secrets(settings) else "")
        )
    remedy = "`open_threads = true`" + ("" if acts else ' and a `mode` other than "observe"')
    return (
        f"{said}, a text channel. It reads only the threads that members open there, and ignores every other message. "
        f"With {remedy}, it opens a thread on each question"
    )


async def _require(client: DiscordClient, channel: str, needed: Sequence[Permission]) -> None:
    held = await client.permissions(channel)
    if missing := [permission for permission in needed if not permission.is_in(held)]:
        raise NeedsAdmin(lacking(channel, *missing))


async def _check_listed(client: DiscordClient, entry: str) -> str:
    if is_id(entry) and (role := client.guild.get_role(int(entry))):
        return f"{entry} is the role {role.name!r}"
    if is_id(entry) and (member := await client.member(int(entry))):
        return f"{entry} is the member {member.name!r}"
    raise NeedsAdmin(f"{entry} is not the id of a role or member here: correct `moderators`, `admins` or `helpers`")


async def _check_digest(client: DiscordClient) -> str:
    staff, everyone = await client.digest_channel(), client.guild.default_role
    await _require(client, str(staff.id), [VIEW, POST, EMBED])
    for channel in client.settings.channels if staff.permissions_for(everyone).view_channel else ():
        if not (await client.channel(channel)).permissions_for(everyone).view_channel:
            raise NeedsAdmin(
                f"the digest would show questions from the private channel {channel} to everyone in #{staff.name}: "
                "change `digest_channel`"
            )
    return f"the daily digest goes to #{staff.name}"
