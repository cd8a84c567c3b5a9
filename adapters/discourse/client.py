"""Call a forum's API within its rate limit, and turn its failures into the contract's."""

import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import aiohttp
import msgspec
from aiolimiter import AsyncLimiter
from yarl import URL

from ..contract import FatalError, NeedsAdmin, NotFound, NotPossible, PlatformError, TransientError
from ..settings import secret
from .settings import DiscourseSettings

T = TypeVar("T")
Query = Mapping[str, str | int | Sequence[str | int]]

_TIMEOUT = aiohttp.ClientTimeout(total=30)
_WHO_AM_I = "/session/current.json"
_LEADER = 4
_REDIRECTS = 3
_USUAL_WAIT = 10.0
_LONGEST_BURST = 40  # An address may make 50 requests in ten seconds.


class Limited(TransientError):
    """A rate limit, so the call certainly had no effect. One on a single action, such as posting, bars no others."""

    def __init__(self, after: float, *, is_of_one_action: bool = False) -> None:
        super().__init__("the forum's rate limit was reached", after)
        self.is_of_one_action = is_of_one_action


class Forbidden(NeedsAdmin):
    """The key works, and its user may not do this."""


class Rejected(NeedsAdmin):
    """The request breaks one of the forum's rules. Only a text in the forum's own language says which."""


class Account(msgspec.Struct, frozen=True):
    id: int
    username: str
    trust_level: int = 0
    admin: bool = False
    moderator: bool = False

    @property
    def is_staff(self) -> bool:
        return self.admin or self.moderator

    @property
    def may_skip_bump(self) -> bool:
        return self.is_staff or self.trust_level >= _LEADER


class SiteSettings(msgspec.Struct, frozen=True):
    """Some of those that the forum shows to every browser."""

    max_tags_per_topic: int = 5
    discourse_reactions_enabled: bool = False


class _Session(msgspec.Struct):
    current_user: Account


class _Extras(msgspec.Struct):
    wait_seconds: float | None = None


class _Failure(msgspec.Struct):
    errors: list[str] = []
    extras: _Extras | None = None


class _Answer(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


class Client:
    me: Account

    def __init__(self, settings: DiscourseSettings) -> None:
        self._settings = settings
        # A burst, and what drains from the bucket in a minute, add up to `requests_per_minute`.
        burst = min(settings.requests_per_minute // 6, _LONGEST_BURST)
        self.limiter = AsyncLimiter(burst, burst * 60 / (settings.requests_per_minute - burst))
        self._barred_until = 0.0
        self._session: aiohttp.ClientSession | None = None

    async def open(self) -> None:
        settings = self._settings
        if self._session is None:
            key = secret(settings.api_key_env)
            if not (key.isascii() and key.isprintable()):
                raise self._bad_key()
            headers = {"Api-Key": key, "Api-Username": settings.username, "Accept": "application/json"}
            self._session = aiohttp.ClientSession(
                headers=headers | {"User-Agent": "answerpin"}, timeout=_TIMEOUT, cookie_jar=aiohttp.DummyCookieJar()
            )
        try:
            self.me = (await self.get(_WHO_AM_I, _Session)).current_user
        except NotFound:
            raise self._bad_key() from None

    async def close(self) -> None:
        if self._session is not None:
            await self._session.close()
            self._session = None

    async def site_settings(self) -> SiteSettings:
        return await self.get("/site/settings.json", SiteSettings)

    async def get(self, path: str, kind: type[T], query: Query | None = None) -> T:
        return self._decode(await self.call("GET", path, query=query), kind)

    async def post(self, path: str, kind: type[T], body: dict[str, Any]) -> T:
        return self._decode(await self.call("POST", path, body), kind)

    async def edit(self, post: str, raw: str) -> None:
        try:
            await self.call("PUT", f"/posts/{post}.json", {"post": {"raw": raw}, "bypass_bump": True})
        except (Forbidden, Rejected) as error:  # Only staff have no time limit.
            raise NotPossible(str(error)) from None

    async def call(self, method: str, path: str, body: Any = None, *, query: Query | None = None) -> bytes:
        url = URL(self._settings.site + path).with_query(query)
        answer = await self._send(method, url, body)
        for _ in range(_REDIRECTS):
            # A category's address holds its slugs, and redirects. The key must never follow to another host.
            target = url.join(URL(answer.headers.get("Location", "")))
            if method != "GET" or answer.status // 100 != 3 or not str(target).startswith(f"{url.origin()}/"):
                break
            answer = await self._send(method, target.with_query(query), body)
        if answer.status // 100 != 2:
            raise await self._error(answer, path)
        return answer.body

    async def _send(self, method: str, url: URL, body: Any) -> _Answer:
        assert self._session is not None
        if (left := self._barred_until - time.monotonic()) > 0:
            raise Limited(left)
        await self.limiter.acquire()
        try:
            async with self._session.request(method, url, json=body, allow_redirects=False) as response:
                return _Answer(response.status, response.headers, await response.read())
        except (aiohttp.ClientError, TimeoutError) as error:
            raise TransientError(f"cannot reach {self._settings.site} ({type(error).__name__})") from error

    async def _error(self, answer: _Answer, path: str) -> PlatformError:
        status, site, failure = answer.status, self._settings.site, _failure(answer.body)
        if status == 429:
            return self._limited(answer, failure)
        if status // 100 == 3:
            return NeedsAdmin(f"{site} redirects elsewhere: set `url` to the address that a browser ends up at")
        if status >= 500 or status in (408, 409):
            return TransientError(f"the forum answered with status {status}")
        if failure is None and (answer.body or status != 404):
            # A proxy's 404 or 403 must not be taken to mean that a topic is deleted or the key revoked.
            return TransientError(
                f"{site} answered with status {status}, but not as Discourse does: check `url` and any proxy"
            )
        if status in (404, 410):
            return NotFound("the forum has no such post, topic or category, or hides it from the bot")
        if status in (401, 403):
            if path == _WHO_AM_I:
                return self._bad_key()
            await self.open()  # A revoked key and a missing right look the same.
            return Forbidden(f"the forum denies {self.me.username} a right that it needs: run `answerpin doctor`")
        cause = " ".join("; ".join(failure.errors if failure else ()).split())[:200]
        return Rejected(f"the forum rejected a request ({cause or status}): check its posting rules for the bot's user")

    def _limited(self, answer: _Answer, failure: _Failure | None) -> Limited:
        header, extras = answer.headers.get("Retry-After", ""), failure.extras if failure else None
        wait = float(header) if header.isdecimal() else (extras and extras.wait_seconds) or _USUAL_WAIT
        is_of_one_action = failure is not None and "Discourse-Rate-Limit-Error-Code" not in answer.headers
        if not is_of_one_action:
            self._barred_until = time.monotonic() + wait
        return Limited(wait, is_of_one_action=is_of_one_action)

    def _decode(self, body: bytes, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(body, type=kind)
        except msgspec.DecodeError as error:
            raise TransientError(
                f"{self._settings.site} did not answer as Discourse does ({error}): check `url`"
            ) from error

    def _bad_key(self) -> FatalError:
        return FatalError(
            f"the forum refuses the key in {self._settings.api_key_env}: under Admin > API keys, "
            f"make a key with the global scope for the single user {self._settings.username}"
        )


def _failure(body: bytes) -> _Failure | None:
    try:
        return msgspec.json.decode(body, type=_Failure)
    except msgspec.DecodeError:
        return None
