"""The workspace on loopback: the Web API over HTTP, and deliveries over Socket Mode or as signed requests."""

import asyncio
import contextlib
import hashlib
import hmac
import itertools
import json
import time
from collections import Counter, defaultdict, deque
from urllib.parse import urlencode

import aiohttp
from aiohttp import web

from tests.platforms.slack.block_kit import ApiError, check_message, check_view, require
from tests.platforms.slack.workspace import BOT_USER, MANIFEST, TEAM, Workspace
from tests.platforms.world import until

BOT_TOKEN, APP_TOKEN, SIGNING_SECRET = "xoxb-fake-bot-token", "xapp-fake-app-token", "fake-signing-secret"
KIND_OF = {
    "chat.postMessage": "post",
    "chat.update": "edit",
    "chat.delete": "delete",
    "pins.add": "pin",
    "pins.remove": "unpin",
    "reactions.add": "react",
    "reactions.remove": "unreact",
    "conversations.history": "read",
    "conversations.replies": "read",
}
SUBSCRIBED = {name.partition(".")[0] for name in MANIFEST["settings"]["event_subscriptions"]["bot_events"]}
PATIENCE = 30


def signed(body, *, secret=SIGNING_SECRET, age=0):
    stamp = str(int(time.time() - age))
    digest = hmac.new(secret.encode(), f"v0:{stamp}:{body}".encode(), hashlib.sha256).hexdigest()
    kind = "application/json" if body.startswith("{") else "application/x-www-form-urlencoded"
    return {"X-Slack-Request-Timestamp": stamp, "X-Slack-Signature": f"v0={digest}", "Content-Type": kind}


class Server(Workspace):
    """Set `request_url` to deliver over HTTP. While `deaf`, events are lost with the connection still up."""

    def __init__(self):
        super().__init__()
        self.deliver_twice = self.deaf = self.revoked = False
        self.request_url = None
        self.writes = []
        self.calls = Counter()
        self.requests = deque(maxlen=500)
        self.sockets = []
        self.unacknowledged = {}
        self.slowest_acknowledgement = 0.0
        self.private_answers = defaultdict(asyncio.Queue)
        self.views = defaultdict(asyncio.Queue)
        self._failures = defaultdict(deque)
        self._triggers = {}
        self._tickets = set()
        self._numbers = itertools.count()
        self._outgoing = asyncio.Queue()

    async def __aenter__(self):
        app = web.Application()
        app.router.add_route("*", "/api/{method}", self._api)
        app.router.add_get("/link/{ticket}", self._socket)
        app.router.add_post("/respond/{user}", self._respond)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.address = f"127.0.0.1:{self._runner.addresses[0][1]}"
        self.api_url = f"http://{self.address}/api/"
        self.http = aiohttp.ClientSession()
        self._sender = asyncio.create_task(self._send_all())
        return self

    async def __aexit__(self, *_):
        self._sender.cancel()
        await self.drop_connection()
        await self.http.close()
        await self._runner.cleanup()

    def fail(self, kind, status, *, times=1, applied=False):
        """`kind` may also be a method's name, and `status` one of Slack's error codes. None lets a call pass."""
        self._failures[kind] += [(status, applied)] * times

    async def drop_connection(self):
        sockets, self.sockets = self.sockets, []
        for _, transport in sockets:
            transport.abort()

    async def ask_to_reconnect(self, reason="refresh_requested"):
        await self.sockets[-1][0].send_json({"type": "disconnect", "reason": reason})

    def emit(self, event):
        assert event["type"] in SUBSCRIBED
        there = self.channels.get(event.get("channel") or event.get("item", {}).get("channel"))
        if self.deaf or not (self.sockets or self.request_url) or (there and BOT_USER not in there.members):
            return
        payload = {"type": "event_callback", "team_id": TEAM, "event_id": f"Ev{next(self._numbers)}", "event": event}
        for attempt in range(1 + self.deliver_twice):
            self._outgoing.put_nowait(("events_api", json.dumps(payload), attempt, None))

    async def interact(self, kind, user, payload):
        """Deliver what a member did, and return the acknowledgement's payload."""
        await until(lambda: self.sockets or self.request_url, "the bot to connect")
        trigger = f"{user}.{next(self._numbers)}"
        self._triggers[trigger] = time.monotonic()
        while len(self._triggers) > 1000:
            del self._triggers[next(iter(self._triggers))]
        payload |= {"trigger_id": trigger, "response_url": f"http://{self.address}/respond/{user}"}
        self._outgoing.put_nowait((kind, json.dumps(payload), 0, done := asyncio.get_running_loop().create_future()))
        return await asyncio.wait_for(done, PATIENCE)

    async def _send_all(self):
        while True:
            delivery = await self._outgoing.get()
            with contextlib.suppress(ConnectionError, aiohttp.ClientError):
                await (self._post(*delivery) if self.request_url else self._push(*delivery))

    async def _push(self, kind, payload, attempt, done):
        if self.sockets:
            socket, name = self.sockets[-1][0], f"envelope-{next(self._numbers)}"
            self.unacknowledged[name] = (socket, time.monotonic(), (kind, payload, attempt + 1, done))
            envelope = {"envelope_id": name, "type": kind, "payload": json.loads(payload), "retry_attempt": attempt}
            await socket.send_json(envelope | {"accepts_response_payload": done is not None})

    async def _post(self, kind, payload, attempt, done):
        forms = {"slash_commands": json.loads(payload), "interactive": {"payload": payload}}
        body, sent = urlencode(forms[kind]) if kind in forms else payload, time.monotonic()
        async with self.http.post(self.request_url, data=body, headers=signed(body)) as response:
            response.raise_for_status()
            self._acknowledged(sent, done, json.loads(await response.text() or "null"))

    def _acknowledged(self, sent, done, payload):
        self.slowest_acknowledgement = max(self.slowest_acknowledgement, time.monotonic() - sent)
        if done and not done.done():
            done.set_result(payload)

    async def _socket(self, request):
        if request.match_info["ticket"] not in self._tickets:
            raise web.HTTPUnauthorized
        self._tickets.remove(request.match_info["ticket"])
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        self.sockets.append(entry := (socket, request.transport))
        try:
            await socket.send_json({"type": "hello", "num_connections": len(self.sockets)})
            async for frame in socket:
                if frame.type is aiohttp.WSMsgType.TEXT:
                    _, sent, delivery = self.unacknowledged.pop(frame.json()["envelope_id"])
                    self._acknowledged(sent, delivery[-1], frame.json().get("payload"))
        finally:
            self.sockets = [other for other in self.sockets if other is not entry]
            for name in [name for name, (its, *_) in self.unacknowledged.items() if its is socket]:
                delivery = self.unacknowledged.pop(name)[-1]
                if delivery[0] == "events_api" and self.sockets:
                    self._outgoing.put_nowait(delivery)
        return socket

    async def _respond(self, request):
        message = await request.json()
        check_message(message)
        assert (message["response_type"], message["replace_original"]) == ("ephemeral", False)
        self.private_answers[request.match_info["user"]].put_nowait(message)
        return web.Response(text="ok")

    async def _api(self, request):
        method = request.match_info["method"]
        if request.content_type == "application/json" and request.can_read_body:
            arguments = await request.json()
        else:
            arguments = {**request.query, **await request.post()}
        self.calls[method] += 1
        self.requests.append((method, arguments))
        failures = self._failures[method] or self._failures[KIND_OF.get(method)]
        status, applied = failures.popleft() if failures else (None, False)
        try:
            token = APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN
            require(request.headers.get("Authorization") == f"Bearer {token}", "invalid_auth")
            require(not self.revoked, "token_revoked")
            self.check_scope(method)
            if status is None or applied:
                answer = {"ok": True} | getattr(self, f"api_{method.replace('.', '_')}")(**arguments)
                if KIND_OF.get(method, "read") != "read":
                    self.writes.append(KIND_OF[method])
            require(not isinstance(status, str), status)
        except ApiError as error:
            return web.json_response(error.answer)
        if status == 429:
            return web.json_response({"ok": False, "error": "ratelimited"}, status=429, headers={"Retry-After": "1"})
        if status:
            return web.Response(status=status, text="<html>Something went wrong</html>", content_type="text/html")
        return web.json_response(answer, headers={"x-oauth-scopes": ",".join(sorted(self.scopes))})

    def api_apps_connections_open(self):
        self._tickets.add(ticket := str(next(self._numbers)))
        return {"url": f"ws://{self.address}/link/{ticket}"}

    def api_chat_postEphemeral(self, channel, user, text, blocks, thread_ts=None, **options):
        require(user in self._enter(channel, writing=True).members, "user_not_in_channel")
        check_message(message := {"text": text, "blocks": json.loads(blocks), "thread_ts": thread_ts})
        if thread_ts is None or self.channels[channel].replies.get(thread_ts):  # Otherwise there is nowhere to show it.
            self.private_answers[user].put_nowait(message)
        return {"message_ts": self.stamp()}

    def api_views_open(self, trigger_id, view):
        require(trigger_id in self._triggers, "exchanged_trigger_id")
        require(time.monotonic() - self._triggers.pop(trigger_id) < 3, "expired_trigger_id")
        return self.api_views_update(f"V{trigger_id}", view)

    def api_views_update(self, view_id, view):
        check_view(view := json.loads(view) | {"id": view_id})
        self.views[view_id[1:].partition(".")[0]].put_nowait(view)
        return {"view": view}
