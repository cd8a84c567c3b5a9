"""Socket Mode's changes of connection, and signed HTTP."""

import asyncio
import io
import json
import socket

import pytest
from aiohttp.test_utils import unused_port

from answerpin.adapters.slack.connection import BODY_BYTES
from tests.platforms.harness import VAGUE
from tests.platforms.slack.server import signed
from tests.platforms.slack.workspace import HELP
from tests.platforms.test_scenarios import shows, solved_thread
from tests.platforms.world import until


@pytest.fixture
async def http_bot(start, world, monkeypatch):
    monkeypatch.delenv("SLACK_APP_TOKEN")
    bot = await start(f'connection = "http"\nhttp_port = {(port := unused_port())}')
    world.request_url = f"http://127.0.0.1:{port}/slack/events"
    return bot


async def test_a_routine_change_of_connection_loses_nothing(start, world):
    bot = await start(defaults="tips = false")
    await until(lambda: world.calls["conversations.history"], "the first catch-up")
    [old], asked = world.sockets, 0
    await world.ask_to_reconnect()
    while not world.sockets or old in world.sockets:
        await world.ask("ann", "Question", str(asked := asked + 1))
        await asyncio.sleep(0.002)
    await until(lambda: len(bot.cases()) == asked, "every question")
    await until(lambda: len(world.sockets) == 1, "one connection")


async def test_socket_mode_switched_off_is_reported_and_ridden_out(bot, world, caplog):
    await world.ask_to_reconnect("link_disabled")
    await until(lambda: "Socket Mode is off" in caplog.text, "the advice")
    assert "optout" in await world.command("ann", "help")


async def test_a_wrong_app_token_stops_the_adapter_without_showing_it(start, world, monkeypatch, caplog):
    monkeypatch.setenv("SLACK_APP_TOKEN", "xapp-wrong")
    bot = await start(wait=False)
    await asyncio.wait_for(bot.service.wait(), 30)
    assert "SLACK_APP_TOKEN" in caplog.text
    assert "xapp-wrong" not in caplog.text


async def test_everything_works_over_http(http_bot, world):
    thread, answer = await solved_thread(world)
    await shows(http_bot, world, thread, pins=[answer], about=[answer])
    await world.press(thread, "ann", "Not it")
    await shows(http_bot, world, thread)
    assert "Before you post" in await world.check("dee", "help", VAGUE)
    assert world.calls["apps.connections.open"] == 0


async def test_http_takes_only_fresh_signed_requests_of_a_sane_size(http_bot, world):
    async def post(body, headers):
        async with world.http.post(world.request_url, data=io.BytesIO(body.encode()), headers=headers) as response:
            return response.status, await response.text()

    def message(text):
        event = {"type": "message", "channel": HELP, "user": "UANN", "text": text, "ts": world.stamp()}
        return json.dumps({"type": "event_callback", "event": event})

    challenge = json.dumps({"type": "url_verification", "challenge": "abc"})
    assert await post(challenge, signed(challenge)) == (200, '{"challenge": "abc"}')
    forged = message("forged")
    for headers in ({}, signed(forged, secret="wrong"), signed(forged, age=400), signed(message("other"))):
        assert (await post(forged, headers))[0] == 401
    for body in ("{not json", "payload=[1]", '{"a":' * 50_000):
        assert (await post(body, {}))[0] == 400
    huge, real = message("x" * BODY_BYTES), message("real")
    assert (await post(huge, signed(huge)))[0] == 413
    assert (await post(real, signed(real)))[0] == 200
    await http_bot.knows("real")
    assert len(http_bot.cases()) == 1


async def test_a_port_in_use_is_named(start, caplog):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        await start(f'connection = "http"\nhttp_port = {taken.getsockname()[1]}', wait=False)
        await until(lambda: "change `http_host` or `http_port`" in caplog.text, "the advice")
