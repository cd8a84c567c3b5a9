"""Whatever befalls a live event, it is stored, or the bot is told to catch up."""

import asyncio
import random
from functools import partial

import pytest

from answerpin.adapters import event_queue
from answerpin.adapters.contract import FatalError, NeedsAdmin, NotFound, TransientError
from answerpin.adapters.event_queue import EventQueue
from tests.platforms.discord.rig import RecordingHost
from tests.platforms.world import until


@pytest.fixture
def host(monkeypatch):
    monkeypatch.setattr(event_queue, "RETRY_SECONDS", 0.001)
    return RecordingHost()


@pytest.mark.parametrize("seed", range(5))
async def test_outages_and_lost_connections_lose_no_event(host, seed):
    queue, chance = EventQueue("help", host), random.Random(seed)
    outages = [chance.choice([0, 0, 1, 3]) for _ in range(250)]

    async def handle(number):
        await asyncio.sleep(0)
        if outages[number]:
            outages[number] -= 1
            raise TransientError("down")
        queue.add(number)

    for number in range(250):
        queue.put(partial(handle, number))
    async with asyncio.timeout(30):
        while len(host.events) < 250:
            await queue.run(asyncio.sleep(chance.random() / 1000))
    assert sorted(host.events) == list(range(250))


@pytest.mark.parametrize(
    ("error", "attempts", "catches_up", "problems"),
    [
        (TransientError("down"), 4, True, []),
        (KeyError("a bug"), 1, True, []),
        (NotFound("gone"), 1, False, []),
        (NeedsAdmin("add a scope"), 1, False, ["add a scope"]),
    ],
)
async def test_a_failing_event_holds_up_no_other(host, error, attempts, catches_up, problems):
    queue, calls = EventQueue("help", host), []

    async def store():
        queue.add("event")

    async def fail():
        calls.append(error)
        raise error

    await queue.connected()
    queue.put(store)
    queue.put(fail)
    await queue.run(until(lambda: len(calls) == attempts and host.events))
    assert (host.events, len(host.states) > 1, host.problems) == (["event"], catches_up, problems)


@pytest.mark.parametrize(("error", "essential"), [(FatalError, False), (TransientError, True)])
async def test_a_fatal_error_or_a_failed_change_of_connection_ends_the_run(host, error, essential):
    async def fail():
        raise error("stop")

    queue = EventQueue("help", host)
    queue.put(fail, essential=essential)
    with pytest.raises(error):
        await queue.run(asyncio.Future())
