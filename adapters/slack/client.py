"""Slack's Web API: typed answers, and errors as the contract names them."""

import asyncio
import logging
import time
from collections.abc import Collection, Mapping
from typing import Any, TypeVar

import aiohttp
import msgspec
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from ..contract import FatalError, NeedsAdmin, NotFound, NotPossible, PinsFull, PlatformError, TransientError
from ..settings import secret
from .settings import SlackSettings

T = TypeVar("T")

# Below this level, the SDK and Bolt log whole requests, with members' text in them.
library_log = logging.getLogger("answerpin.slack.library")
library_log.setLevel(logging.ERROR)

_TIMEOUT = 20
_LONGEST_PAUSE = 120.0
_SOCKET_METHOD = "apps.connections.open"
_BAD_TOKEN = {
    "invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type",
}  # fmt: skip
_RATE_LIMITED = {"ratelimited", "rate_limited"}
_KINDS: dict[type[PlatformError], set[str]] = {
    TransientError: {
        "internal_error", "fatal_error", "service_unavailable", "request_timeout", "update_failed",
        "external_channel_migrating", "team_added_to_org", "org_login_required", "invalid_cursor",
    },
    NotFound: {"message_not_found", "thread_not_found", "user_not_found", "user_not_visible", "not_found"},
    PinsFull: {"too_many_pins"},
    NotPossible: {
        "not_pinnable", "cannot_reply_to_message", "restricted_action_thread_locked", "edit_window_closed",
        "user_not_in_channel", "expired_trigger_id", "exchanged_trigger_id", "not_reactable", "thread_locked",
        "too_many_emoji", "too_many_reactions",
    },
}  # fmt: skip
CHANNEL_ADVICE = {
    "not_in_channel": "the bot is not in channel {}: add it there with /invite",
    "channel_not_found": "the bot cannot see channel {}: check its id, and /invite the bot there",
    "is_archived": "channel {} is archived: unarchive it, or take it out of `channels`",
}
_SETTINGS_ADVICE = {
    "invalid_name": "the workspace has no such emoji: correct `solved_reaction`",
    "plan_upgrade_required": "user groups take a paid Slack plan: list members in `moderators` and `helpers` instead",
}


class Answer(msgspec.Struct, frozen=True):
    """`error` is one that the caller said it expects."""

    error: str | None = None


class Metadata(msgspec.Struct, frozen=True):
    next_cursor: str | None = None


class Paged(msgspec.Struct, frozen=True, kw_only=True):
    response_metadata: Metadata = Metadata()


class Identity(msgspec.Struct, frozen=True):
    url: str = ""
    team_id: str = ""
    user_id: str = ""
    bot_id: str | None = None
    scopes: frozenset[str] = frozenset()


class Channel(msgspec.Struct, frozen=True):
    name: str = ""
    is_member: bool = False
    is_private: bool = False
    is_archived: bool = False


class _ChannelInfo(msgspec.Struct, frozen=True):
    channel: Channel


P = TypeVar("P", bound=Paged)


class SlackClient:
    """`token` is the bot token, where it does not come from the environment."""

    def __init__(self, settings: SlackSettings, token: str | None = None) -> None:
        self.me = Identity()
        self._settings = settings
        self._token = token
        self._web: AsyncWebClient | None = None
        self._not_before: dict[str, float] = {}

    @property
    def web(self) -> AsyncWebClient:
        if self._web is None:
            # The SDK's own retry could post a note twice.
            self._web = AsyncWebClient(
                self._token or secret(self._settings.token_env),
                self._settings.api_url,
                session=aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=_TIMEOUT), trust_env=True),
                logger=library_log,
                retry_handlers=[],
            )
            self._web.proxy = None  # The SDK reads the proxy from the environment but ignores NO_PROXY.
        return self._web

    @property
    def session(self) -> aiohttp.ClientSession:
        assert self.web.session is not None
        return self.web.session

    @property
    def app_token(self) -> str:
        return secret(self._settings.app_token_env)

    async def sign_in(self) -> None:
        response = await self._send("auth.test", {})
        scopes = response.headers.get("x-oauth-scopes", "").replace(",", " ").split()
        me = msgspec.structs.replace(_parse("auth.test", response, Identity), scopes=frozenset(scopes))
        if not me.bot_id:
            raise FatalError(self._token_advice("auth.test", "not a bot's token"))
        self.me = me

    async def close(self) -> None:
        if self._web is not None:
            await self.session.close()
            self._web = None

    async def call(self, method: str, shape: type[T], *, expect: Collection[str] = (), **arguments: Any) -> T:
        return _parse(method, await self._send(method, arguments, expect), shape)

    async def channel(self, channel: str) -> Channel:
        return (await self.call("conversations.info", _ChannelInfo, channel=channel)).channel

    async def socket_url(self) -> str:
        return str((await self._send(_SOCKET_METHOD, {}, token=self.app_token))["url"])

    async def later_page(self, method: str, shape: type[P], **arguments: Any) -> P:
        """Waits out a rate limit. Starting again from the first page would only meet the same limit again."""
        try:
            return await self.call(method, shape, **arguments)
        except TransientError as error:
            if not 0 < error.after <= _LONGEST_PAUSE:
                raise
        while (wait := self._not_before[method] - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(wait)
        return await self.call(method, shape, **arguments)

    async def pages(self, method: str, shape: type[P], **arguments: Any) -> list[P]:
        """A short page is not the end: only an empty cursor is."""
        pages = [await self.call(method, shape, **arguments)]
        while cursor := pages[-1].response_metadata.next_cursor:
            pages.append(await self.later_page(method, shape, cursor=cursor, **arguments))
        return pages

    async def respond(self, url: str, message: Mapping[str, Any]) -> None:
        """Answer a member in private through an interaction's `response_url`, which works in any channel."""
        try:
            body = {**message, "response_type": "ephemeral", "replace_original": False}
            async with self.session.post(url, json=body, allow_redirects=False) as response:
                status = response.status
        except (aiohttp.ClientError, TimeoutError) as error:
            raise TransientError(f"cannot answer a member on Slack: {type(error).__name__}") from None
        if status != 200:
            raise TransientError(f"cannot answer a member on Slack: HTTP {status}")

    async def _send(
        self, method: str, arguments: Mapping[str, Any], expect: Collection[str] = (), token: str | None = None
    ) -> AsyncSlackResponse:
        if (wait := self._not_before.get(method, 0) - time.monotonic()) > 0:
            raise TransientError(f"Slack is limiting the rate of {method}", wait)
        # Every method takes a form, while only some take JSON.
        form = {
            name: value if isinstance(value, str) else msgspec.json.encode(value).decode()
            for name, value in arguments.items()
            if value is not None
        }
        try:
            return await self.web.api_call(method, data=form, params={"token": token})
        except SlackApiError as error:
            response = error.response
            if not isinstance(response, AsyncSlackResponse):
                raise TransientError(f"Slack's answer to {method} was not JSON") from None
            data = response.data if isinstance(response.data, dict) else {}
            if response.status_code == 200 and data.get("error") in expect:
                return response
            raise self._explain(method, arguments.get("channel"), response, data) from None
        except (aiohttp.ClientError, TimeoutError) as error:
            # The error's own text can hold the request, and so the token.
            raise TransientError(f"cannot reach Slack for {method}: {type(error).__name__}") from None

    def _explain(
        self, method: str, channel: str | None, response: AsyncSlackResponse, data: Mapping[str, Any]
    ) -> PlatformError:
        code = str(data.get("error") or "")
        if response.status_code == 429 or code in _RATE_LIMITED:
            header = response.headers.get("Retry-After", "")
            after = float(header) if header.isdecimal() else 1.0
            self._not_before[method] = time.monotonic() + after
            return TransientError(f"Slack is limiting the rate of {method}", after)
        if response.status_code >= 500 or not code:
            return TransientError(f"Slack answered {method} with HTTP {response.status_code}")
        if code in _BAD_TOKEN or (method == _SOCKET_METHOD and code == "missing_scope"):
            return FatalError(self._token_advice(method, code))
        if code == "missing_scope":
            return NeedsAdmin(scope_advice(str(data.get("needed") or f"that {method} needs")))
        if code in _SETTINGS_ADVICE:
            return NeedsAdmin(_SETTINGS_ADVICE[code])
        if code in CHANNEL_ADVICE:
            return NeedsAdmin(CHANNEL_ADVICE[code].format(channel))
        for kind, codes in _KINDS.items():
            if code in codes:
                return kind(f"Slack answered {method} with {code}")
        where = f" in channel {channel}" if channel else ""
        return NeedsAdmin(f"Slack refuses {method}{where} with {code}: check what the workspace lets apps do there")

    def _token_advice(self, method: str, cause: str) -> str:
        if method == _SOCKET_METHOD:
            return (
                f"Slack refuses {self._settings.app_token_env} ({cause}): set it to an app-level token (xapp-) "
                "with the scope connections:write, from the app's Basic Information page"
            )
        return (
            f"Slack refuses {self._settings.token_env} ({cause}): set it to the Bot User OAuth Token (xoxb-), "
            "from the app's OAuth & Permissions page"
        )


def scope_advice(scope: str) -> str:
    return f"the Slack app lacks the scope {scope}: add it under OAuth & Permissions, then reinstall the app"


def _parse(method: str, response: AsyncSlackResponse, shape: type[T]) -> T:
    try:
        return msgspec.convert(response.data, shape)
    except msgspec.ValidationError as error:
        raise TransientError(f"Slack's answer to {method} has an unknown shape: {error}") from None
