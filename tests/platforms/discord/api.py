"""A fake Discord's HTTP API, with the documented limits and errors. Rate limits occur only when a test asks."""

import asyncio
import json
import re
import time
from collections import OrderedDict, defaultdict, deque
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from aiohttp import web
from discord import Locale

from tests.platforms.discord.gateway import Gateway
from tests.platforms.discord.state import (
    CREATE_THREADS,
    EMBED,
    HISTORY,
    MANAGE_THREADS,
    PIN,
    PIN_NOTICE,
    SEND,
    SEND_IN_THREADS,
    TEXT,
    Channel,
    State,
    stamp,
)

EPHEMERAL = 64
_MESSAGE, _DEFERRED, _MODAL = 4, 5, 9
_PINS = 250
_LOCALES = {locale.value for locale in Locale}
_NONCE_SECONDS = 120


class Request(NamedTuple):
    method: str
    route: str
    query: dict
    body: object


class Failure(Exception):
    def __init__(self, status, code, **more):
        self.status, self.body = status, {"code": code, "message": f"error {code}", **more}


@dataclass
class Interaction:
    """`answer` becomes the form or the message that the member is shown."""

    channel: Channel
    kind: int
    started: float = field(default_factory=time.monotonic)
    acknowledged: bool = False
    flags: int = 0
    answer: asyncio.Future = field(default_factory=asyncio.Future)


class Api:
    def __init__(self):
        self.token = "fake.bot-token.for-tests"
        self.gateway = Gateway(self)
        self.state = State(self.gateway.emit)
        self.writes = []
        self.requests = deque(maxlen=2000)
        self.faults = defaultdict(deque)
        self.interactions = {}
        self.acknowledge_within = 3.0
        self.sessions_left = 1000
        self.interactions_url = None
        self.deletes_when_archived = True  # As the documentation says. Many reports say otherwise.
        self._nonces = OrderedDict()

    async def start(self):
        app = web.Application()
        app.router.add_get("/", self.gateway.serve)
        commands = "/applications/{application_id}/guilds/{guild_id}/commands"
        channel = "/channels/{channel_id}"
        for method, route, kind, handler in [
            ("GET", "/users/@me", None, lambda call: self.state.bot),
            ("GET", "/oauth2/applications/@me", None, self._application),
            ("GET", "/gateway/bot", None, self._gateway),
            ("GET", "/guilds/{guild_id}", None, lambda call: self.state.guild_payload(self._guild(call))),
            ("GET", "/guilds/{guild_id}/members/{user_id}", None, self._member),
            ("GET", "/guilds/{guild_id}/threads/active", None, self._active),
            ("GET", commands, None, self._commands),
            ("POST", commands, "command", self._add_command),
            ("GET", channel, "channel", lambda call: self._channel(call).data),
            ("PATCH", channel, "modify", self._modify),
            ("POST", channel + "/messages/{message_id}/threads", "thread", self._start_thread),
            ("GET", channel + "/threads/archived/public", None, self._archived),
            ("GET", channel + "/messages", "read", self._history),
            ("POST", channel + "/messages", "post", self._post),
            ("GET", channel + "/messages/pins", None, self._pins),
            ("PUT", channel + "/messages/pins/{message_id}", "pin", self._pin),
            ("DELETE", channel + "/messages/pins/{message_id}", "unpin", self._pin),
            ("GET", channel + "/messages/{message_id}", None, self._read_message),
            ("PATCH", channel + "/messages/{message_id}", "edit", self._edit),
            ("DELETE", channel + "/messages/{message_id}", "delete", self._delete),
            ("GET", channel + "/messages/{message_id}/reactions/{emoji_name}", None, self._reactors),
            ("POST", "/interactions/{interaction_id}/{interaction_token}/callback", None, self._acknowledge),
            ("PATCH", "/webhooks/{webhook_id}/{webhook_token}/messages/@original", None, self._replace_deferred),
        ]:
            app.router.add_route(method, "/api/v10" + route, self._serving(route, kind, handler))
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        port = self._runner.addresses[0][1]
        self.url, self.gateway_url = f"http://127.0.0.1:{port}/api/v10", f"ws://127.0.0.1:{port}/"

    async def stop(self):
        await self.gateway.cut(resumable=False)
        await self._runner.cleanup()

    def _serving(self, route, kind, handler):
        async def serve(call):
            text = await call.text()
            body = json.loads(text) if text else None
            self.requests.append(Request(call.method, route, dict(call.query), body))
            try:
                if "_token}" not in route and call.headers.get("Authorization") != f"Bot {self.token}":
                    raise Failure(401, 0)
                fault, applied = self.faults[kind].popleft() if self.faults[kind] else (None, True)
                result = (
                    (handler(call, body) if call.method in ("POST", "PATCH") else handler(call)) if applied else None
                )
                if fault:
                    raise fault
            except Failure as failure:
                return _response(failure.status, failure.body)
            return web.Response(status=204) if result is None else _response(200, result)

        return serve

    def _application(self, call):
        data = {"id": self.state.bot["id"], "name": "answerpin", "description": "", "icon": None, "verify_key": ""}
        data |= {"bot_public": False, "bot_require_code_grant": False, "owner": self.state.user("owner")}
        return data | {"flags": self.state.content_intent << 19, "interactions_endpoint_url": self.interactions_url}

    def _gateway(self, call):
        limit = {"total": 1000, "remaining": self.sessions_left, "reset_after": 3_600_000, "max_concurrency": 1}
        return {"url": self.gateway_url, "shards": 1, "session_start_limit": limit}

    def _guild(self, call):
        guild = self.state.guilds.get(call.match_info["guild_id"])
        if guild is None or self.state.bot["id"] not in guild.members:
            raise Failure(404, 10004)
        return guild

    def _member(self, call):
        guild, user = self._guild(call), call.match_info["user_id"]
        if user not in guild.members:
            raise Failure(404, 10007)
        return self.state.member(guild, self.state.users[user])

    def _commands(self, call):
        commands = list(self._guild(call).commands.values())
        return commands if call.query.get("with_localizations") == "true" else list(map(_unlocalised, commands))

    def _add_command(self, call, body):
        guild = self._guild(call)
        _check_localisations(body)
        command = {key: value for key, value in body.items() if value not in (None, [])}
        command = {"description": "", **command, "id": self.state.snowflake(), "guild_id": guild.id}
        guild.commands[body["name"]] = command | {"application_id": self.state.bot["id"], "version": "1"}
        return guild.commands[body["name"]]

    def _channel(self, call, needed=0, code=50013):
        channel = self.state.channels.get(call.match_info["channel_id"])
        if channel is None:
            raise Failure(404, 10003)
        if not self._may(channel, 0) or self.state.bot["id"] not in channel.guild.members:
            raise Failure(403, 50001)
        if not self._may(channel, needed):
            raise Failure(403, code)
        return channel

    def _may(self, channel, needed):
        held = self.state.permissions(channel, self.state.bot["id"])
        return held and held & needed == needed

    def _writable(self, call, needed, *, revives=False):
        channel = self._channel(call, needed)
        if channel.metadata.get("locked") and not self._may(channel, MANAGE_THREADS):
            raise Failure(403, 160005)
        if channel.metadata.get("archived") and not revives:
            raise Failure(400, 50083)
        return channel

    def _message(self, call, channel):
        if message := channel.messages.get(call.match_info["message_id"]):
            return message
        raise Failure(404, 10008)

    def _active(self, call):
        return {"threads": self.state.active_threads(self._guild(call)), "members": []}

    def _archived(self, call):
        threads = (thread.data for thread in reversed(self._channel(call, HISTORY, 50001).archive.values()))
        before = call.query.get("before", "9")
        older = (t for t in threads if t["type"] == 11 and t["thread_metadata"]["archive_timestamp"] < before)
        page, more = _page(older, call, 100)
        return {"threads": page, "members": [], "has_more": more}

    def _history(self, call):
        channel, before = self._channel(call), int(call.query.get("before", 1 << 64))
        messages = reversed(channel.messages.values()) if self._may(channel, HISTORY) else ()
        return list(map(self.state.shown, _page((m for m in messages if int(m["id"]) < before), call, 100)[0]))

    def _pins(self, call):
        channel, before = self._channel(call), call.query.get("before", "9")
        pins = reversed(channel.pins.items()) if self._may(channel, HISTORY) else ()
        page, more = _page(((its, at) for its, at in pins if at < before), call, 50)
        items = [{"pinned_at": at, "message": self.state.shown(channel.messages[its])} for its, at in page]
        return {"items": items, "has_more": more}

    def _read_message(self, call):
        return self.state.shown(self._message(call, self._channel(call, HISTORY, 50001)))

    def _reactors(self, call):
        message = self._message(call, self._channel(call, HISTORY, 50001))
        users = self.state.reactions.get(message["id"], {}).get(call.match_info["emoji_name"], {})
        return _page((users[its] for its in sorted(users) if its > call.query.get("after", "")), call, 100)[0]

    def _post(self, call, body):
        needed = SEND_IN_THREADS if self._channel(call).parent else SEND
        channel = self._writable(call, needed | (EMBED if body.get("embeds") else 0), revives=True)
        if channel.parent and not channel.data.get("last_message_id"):
            raise Failure(403, 40058)
        nonces, nonce = self._nonces, body.get("nonce")
        while nonces and next(iter(nonces.values()))[0] < time.monotonic() - _NONCE_SECONDS:
            nonces.popitem(last=False)
        if body.get("enforce_nonce") and nonce in nonces:
            return nonces[nonce][1]
        message = self.state.send(channel, self.state.bot, mentions=self._pinged(body), **checked(body))
        nonces[nonce] = time.monotonic(), message
        self.writes.append("post")
        return message

    def _pinged(self, body):
        """Every member whom the content mentions, unless `allowed_mentions` says otherwise."""
        allowed = body.get("allowed_mentions", {"parse": ["users"]})
        mentioned = re.findall(r"<@!?(\d+)>", body.get("content") or "")
        listed = set(map(str, allowed.get("users", ())))
        return [self.state.users[its] for its in mentioned if "users" in allowed["parse"] or its in listed]

    def _edit(self, call, body):
        channel = self._writable(call, 0)
        message = self._message(call, channel)
        if message["author"] != self.state.bot:
            raise Failure(403, 50005)
        self.state.edit(channel, message, **checked(body), edited_timestamp=stamp(self.state.now()))
        self.writes.append("edit")
        return message

    def _delete(self, call):
        channel = self._channel(call)
        if channel.metadata.get("archived") and (channel.metadata["locked"] or not self.deletes_when_archived):
            raise Failure(400, 50083)
        message = self._message(call, channel)
        if message["author"] != self.state.bot:
            raise Failure(403, 50013)
        self.state.delete(channel, message["id"])
        self.writes.append("notice" if message["type"] == PIN_NOTICE else "delete")

    def _pin(self, call):
        channel, pinned = self._writable(call, PIN), call.method == "PUT"
        message = self._message(call, channel)
        if pinned and message["type"] not in (0, 19):
            raise Failure(400, 50021)
        if message["pinned"] != pinned:
            if pinned and len(channel.pins) >= _PINS:
                raise Failure(400, 30003)
            self.state.set_pinned(channel, message, self.state.bot, pinned)
            self.writes.append("pin" if pinned else "unpin")

    def _modify(self, call, body):
        """Anyone who may write can reopen a thread. The rest is for its owner and for those who manage threads."""
        thread, reopens = self._channel(call), body.get("archived") is False
        is_owner = thread.data["owner_id"] == self.state.bot["id"]
        self._writable(
            call, SEND_IN_THREADS if is_owner or body == {"archived": False} else MANAGE_THREADS, revives=reopens
        )
        tags = body.get("applied_tags", ())
        _require(len(tags) <= 5 and set(tags) <= {tag["id"] for tag in thread.parent.data["available_tags"]})
        _require(1 <= len(body.get("name", "unchanged").strip()) <= 100)
        self.state.update_thread(thread, **body)
        kinds = {"archived": "reopen" if reopens else "archive", "applied_tags": "tag", "name": "rename"}
        self.writes += [kinds[field] for field in body]
        return thread.data

    def _start_thread(self, call, body):
        channel = self._channel(call, CREATE_THREADS | HISTORY)
        if channel.data["type"] != TEXT:
            raise Failure(400, 50024)
        message = self._message(call, channel)
        if message["id"] in self.state.channels:
            raise Failure(400, 160004)
        _require(1 <= len(body["name"].strip()) <= 100)
        self.writes.append("thread")
        return self.state.start_thread(channel, message, self.state.bot, body["name"]).data

    def _acknowledge(self, call, body):
        its = self.interactions.get(call.match_info["interaction_token"])
        if its and its.acknowledged:
            raise Failure(400, 40060)
        if its is None or time.monotonic() - its.started > self.acknowledge_within:
            raise Failure(404, 10062)
        data = body.get("data") or {}
        if body["type"] == _MODAL:
            _check_form(its, data)
            its.answer.set_result(data)
        elif body["type"] == _MESSAGE:
            its.answer.set_result(self.state.new_message(its.channel, self.state.bot, **checked(data)))
        its.acknowledged, its.flags = True, data.get("flags", 0)
        return {"interaction": {"id": call.match_info["interaction_id"], "type": its.kind}}

    def _replace_deferred(self, call, body):
        """This takes the place of "thinking", and is as private as that was."""
        its = self.interactions.get(call.match_info["webhook_token"])
        if its is None or not its.acknowledged:
            raise Failure(404, 10015)
        fields = checked(body) | {"flags": body.get("flags", 0) & ~EPHEMERAL | its.flags, "type": 20}
        its.answer.set_result(message := self.state.new_message(its.channel, self.state.bot, **fields))
        return message


def _response(status, body):
    """discord.py wants this very content type, and takes a 429 with no `Via` for a ban."""
    headers = {"Content-Type": "application/json", "Via": "1.1 google"}
    headers |= {"X-RateLimit-Limit": "50", "X-RateLimit-Remaining": "49", "X-RateLimit-Reset-After": "0.02"}
    return web.Response(status=status, body=json.dumps(body).encode(), headers=headers)


def _page(items, call, most):
    limit = int(call.query.get("limit", 50))
    if not 1 <= limit <= most:
        raise Failure(400, 50035)
    page = list(islice(items, limit + 1))
    return page[:limit], len(page) > limit


def _require(condition):
    if not condition:
        raise Failure(400, 50035)


def checked(body):
    """The fields of a message that is within Discord's limits."""
    rows, embeds = body.get("components") or [], body.get("embeds") or []
    if not (body.get("content") or "").strip() and not embeds:
        raise Failure(400, 50006)
    buttons = [button for row in rows for button in row["components"]]
    _require(len(body.get("content") or "") <= 2000 and len(body.get("nonce", "")) <= 25)
    _require(len(rows) <= 5 and all(1 <= len(row["components"]) <= 5 for row in rows))
    _require(all(1 <= len(button["label"]) <= 80 and len(button["custom_id"]) <= 100 for button in buttons))
    _require(len({button["custom_id"] for button in buttons}) == len(buttons))
    _require(all(len(e.get("title", "")) <= 256 and len(e.get("description", "")) <= 4096 for e in embeds))
    return {key: body[key] for key in ("content", "components", "embeds", "flags") if key in body}


def _check_form(interaction, form):
    _require(interaction.kind != 5 and len(form["title"]) <= 45 and 1 <= len(form["components"]) <= 5)
    for label in form["components"]:
        text = label["component"]
        _require(len(label["label"]) <= 45 and len(text.get("value", "")) <= text.get("max_length", 4000) <= 4000)


def _unlocalised(command):
    kept = {key: value for key, value in command.items() if not key.endswith("_localizations")}
    return kept | ({"options": list(map(_unlocalised, kept["options"]))} if "options" in kept else {})


def _check_localisations(command):
    for name, most in (("name", 32), ("description", 100)):
        for locale, text in (command.get(f"{name}_localizations") or {}).items():
            if locale not in _LOCALES or not 1 <= len(text) <= most:
                raise Failure(400, 50035)
    for option in command.get("options") or ():
        _check_localisations(option)
