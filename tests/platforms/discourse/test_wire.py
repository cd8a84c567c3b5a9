"""Webhooks, rate limits, and the bot's requests beside Discourse's published description."""

import json
import re
from pathlib import Path

import jsonschema
import msgspec
import pytest

from answerpin.adapters.discourse.categories import Listing
from answerpin.adapters.discourse.translate import ForumPost, Topic
from answerpin.adapters.discourse.webhooks import BODY_BYTES
from tests.platforms.discourse.test_topics import errors, noted
from tests.platforms.discourse.world import sign
from tests.platforms.harness import CLEAR, QUERY, TITLE, VAGUE
from tests.platforms.test_scenarios import solved_thread
from tests.platforms.world import until

SPECS = Path(__file__).parents[4] / "shared/platforms/specs/discourse"
needs_specs = pytest.mark.skipif(not SPECS.exists(), reason="needs the shared specs")


async def send(world, body, signature):
    headers = {"X-Discourse-Event-Signature": signature} if signature else {}
    async with world.http.post(world.hook_url, data=body, headers=headers) as response:
        return response.status


async def test_hooks_alone_make_the_bot_prompt(world, start):
    await start(hooks=True, poll_seconds=3600)
    thread, answer = await solved_thread(world)
    await noted(world, thread, answer)
    await world.press(thread, "ann", "Not it")
    await noted(world, thread)
    assert "Before you post" in await world.check("dee", "help", VAGUE)


async def test_bad_hooks_are_refused_and_a_good_ones_text_is_not_believed(world, start):
    bot = await start(hooks=True, poll_seconds=3600)
    await bot.rest()
    topic = world.forum.open(TITLE, world.forum.categories[5])
    post = world.forum.write(topic, world.forum.user("ann"), CLEAR)
    body = json.dumps({"post": world.forum.post_json(post, listed=True) | {"cooked": "Forged"}}).encode()
    for signature in (None, sign(body, "another secret"), sign(body + b" "), "sha256=é"):
        assert await send(world, body, signature) == 401
    for odd, status in (
        (b" " * (BODY_BYTES + 1), 413),
        (b"payload=1", 400),
        (b"[" * 99_999, 400),
        (b'{"ping":"OK"}', 200),
    ):
        assert await send(world, odd, sign(odd)) == status
    assert world.api.counts["read"] == 0
    assert await send(world, body, sign(body)) == 200
    await bot.knows("drop the empty values")
    topic.deleted = 1.0
    body = json.dumps({"topic": world.forum.listed_json(topic)}).encode()
    await send(world, body, sign(body))
    await until(lambda: not bot.cases(), "the topic to be erased")


async def test_a_taken_port_is_reported_and_polling_goes_on(world, start, caplog):
    world.reserved.listen()
    bot = await start(hooks=True)
    world.forum.write(world.forum.open(TITLE, world.forum.categories[5]), world.forum.user("ann"), CLEAR)
    await bot.knows("drop the empty values")
    [error] = errors(caplog)
    assert "webhook_port" in error


async def test_after_a_rate_limit_the_bot_waits_and_then_catches_up(world, start):
    bot = await start()
    world.fail("list", 429)
    await until(lambda: world.api.counts["limited"])
    asked = len(world.api.requests)
    await world.ask("ann", TITLE, CLEAR)
    await until(lambda: len(world.api.requests) > asked + 1)
    assert world.api.quiet_seconds >= 0.9
    await bot.knows("drop the empty values")


@needs_specs
async def test_requests_agree_with_the_published_description(world, start):
    await start()
    thread, answer = await solved_thread(world)
    await noted(world, thread, answer)
    await world.mark(thread, "ann", other := await world.reply(thread, "bo", QUERY))
    await noted(world, thread, other)
    await world.press(thread, "ann", "Not it")
    await world.check("dee", TITLE, CLEAR)
    await world.delete(thread, answer)
    await noted(world, thread)
    paths = json.loads((SPECS / "openapi/openapi.json").read_text())["paths"]
    patterns = {re.sub(r"\{\w+\}", "[^/]+", path): operations for path, operations in paths.items()}
    unlisted, checked = set(), set()
    for method, path, _, body in world.api.requests:
        operation = next((ops.get(method.lower()) for it, ops in patterns.items() if re.fullmatch(it, path)), None)
        if operation is None:
            unlisted.add(path)
        elif body is not None:
            described = {key: value for key, value in body.items() if key != "no_bump"}
            jsonschema.validate(described, operation["requestBody"]["content"]["application/json"]["schema"])
        checked.add(method)
    assert checked == {"GET", "POST", "PUT", "DELETE"}
    assert unlisted == {
        "/session/current.json",
        "/c/help/5/l/latest.json",
        "/solution/accept.json",
        "/solution/unaccept.json",
    }


@needs_specs
def test_recorded_answers_decode():
    def sample(name):
        return json.loads((SPECS / f"samples/{name}.json").read_text())

    assert msgspec.convert(sample("topic"), Topic).is_public
    assert msgspec.convert(sample("category_latest_topics"), Listing).topic_list.topics
    assert msgspec.convert(sample("posts_latest")["latest_posts"], list[ForumPost])
