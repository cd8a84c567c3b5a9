"""What `answerpin doctor` checks in a workspace."""

import re
from collections import Counter
from collections.abc import Awaitable

from ...engine.events import Skipped
from ..contract import Finding, PlatformError
from .client import CHANNEL_ADVICE, SlackClient, scope_advice
from .history import History
from .members import Members
from .settings import SlackSettings

SCOPES = (
    "channels:history", "channels:read", "chat:write", "commands", "pins:read", "pins:write", "reactions:read",
    "users:read",
)  # fmt: skip
PRIVATE_SCOPES = ("groups:history", "groups:read")
REACTION_SCOPE, GROUP_SCOPE = "reactions:write", "usergroups:read"
_LISTS = "correct `moderators`, `admins` or `helpers`"


async def diagnose(settings: SlackSettings, client: SlackClient, members: Members, history: History) -> list[Finding]:
    writes = any(its.mode != "observe" for its in settings.channels.values())
    scopes = (*SCOPES, *[REACTION_SCOPE] * bool(settings.badge and writes), *[GROUP_SCOPE] * bool(settings.user_groups))
    findings = _missing(client, scopes) or [Finding(True, "the app has the scopes that it needs")]
    for channel in settings.channels:
        findings += (found := await _findings(_check_channel(client, channel)))
        if all(finding.ok for finding in found):
            findings += await _findings(_check_forms(history, channel))
    findings += [
        Finding(False, f"{entry!r} is neither a member's id, such as U0123456789, nor a user group's @handle: {_LISTS}")
        for entry in sorted(settings.listed.difference(settings.user_groups))
        if not re.fullmatch("[UW][A-Z0-9]+", entry)
    ]
    if settings.user_groups:
        findings += await _findings(_check_groups(settings, members))
    if settings.digest_channel:
        findings += await _findings(_check_digest(settings, client, str(settings.digest_channel)))
    if any(its.close_solved or its.open_threads for its in settings.channels.values()):
        findings.append(Finding(True, "`close_solved` and `open_threads` do nothing on Slack"))
    if settings.connection == "socket":
        findings += await _findings(_check_socket(settings, client))
    return list(dict.fromkeys(findings))


async def _findings(check: Awaitable[list[Finding]]) -> list[Finding]:
    try:
        return await check
    except PlatformError as error:
        return [Finding(False, str(error))]


def _missing(client: SlackClient, scopes: tuple[str, ...]) -> list[Finding]:
    return [Finding(False, scope_advice(scope)) for scope in scopes if scope not in client.me.scopes]


async def _check_socket(settings: SlackSettings, client: SlackClient) -> list[Finding]:
    await client.socket_url()
    return [Finding(True, f"{settings.app_token_env} can open a Socket Mode connection")]


async def _check_channel(client: SlackClient, channel: str) -> list[Finding]:
    found = await client.channel(channel)
    if found.is_archived or not found.is_member:
        return [
            Finding(False, CHANNEL_ADVICE["is_archived" if found.is_archived else "not_in_channel"].format(channel))
        ]
    missing = _missing(client, PRIVATE_SCOPES) if found.is_private else []
    return missing or [Finding(True, f"the bot is in #{found.name} ({channel})")]


async def _check_forms(history: History, channel: str) -> list[Finding]:
    """Skipped posts are no failure: a bot may name members for other reasons."""
    messages = await history.latest(channel)
    events = [await history.event(channel, message) for message in messages if message.form]
    skipped = Counter(event.form for event in events if isinstance(event, Skipped) and event.form)
    taken = Counter(message.form_bot for message in messages if history.translator.listed_form(message))
    share = f"of the last {len(messages)} messages in channel {channel}"
    return [
        Finding(True, f"{count} {share} are questions that {bot.name!r} posted for members")
        for bot, count in taken.items()
    ] + [
        Finding(
            True,
            f"{count} {share} are being skipped: the bot {bot.name!r} posted them, and they name a member. "
            f'If they are questions, add "{bot.id}" to `form_bots`',
        )
        for bot, count in skipped.items()
    ]


async def _check_groups(settings: SlackSettings, members: Members) -> list[Finding]:
    groups = {name.casefold(): group for group in await members.user_groups() for name in group.names}
    return [
        Finding(True, f"the user group @{group.handle} has {len(group.users)} members")
        if (group := groups.get(name.casefold()))
        else Finding(False, f"the workspace has no user group {name}: {_LISTS}")
        for name in settings.user_groups
    ]


async def _check_digest(settings: SlackSettings, client: SlackClient, channel: str) -> list[Finding]:
    try:
        found = await client.channel(channel)
    except PlatformError as error:
        return [Finding(False, f"`digest_channel`: {error}")]
    if found.is_archived or not found.is_member:
        return [Finding(False, f"the digest cannot go to #{found.name}: /invite the bot, or change `digest_channel`")]
    for watched in () if found.is_private else settings.channels:
        if (await client.channel(watched)).is_private:
            leak = f"the digest would show questions from the private channel {watched} in the public #{found.name}"
            return [Finding(False, f"{leak}: change `digest_channel`")]
    return [Finding(True, f"the daily digest goes to #{found.name}")]
