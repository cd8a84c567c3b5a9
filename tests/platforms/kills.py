"""Kill the bot at seeded random moments while it serves three platforms, and compare with an undisturbed run."""

import asyncio
import random
from dataclasses import dataclass

from answerpin.engine.text import ENGLISH
from tests.platforms import stories
from tests.platforms.harness import CLEAR
from tests.platforms.process import serving
from tests.platforms.world import PLATFORMS, until

PLOTS = ["confirmed", "overruled", "deleted", "vague", "fixed"]


@dataclass
class Story:
    platform: str
    thread: str
    replies: dict
    """The role of each reply, by id, so that runs can be compared."""


async def _tell(world, platform, number, plot, owed, pause):
    if plot in ("vague", "fixed"):
        story = Story(platform, await stories.vague(world, number), {})
        await asyncio.sleep(pause)
        if plot == "fixed":
            await world.edit(story.thread, story.thread, CLEAR)
        return story
    thread, answer = await stories.confirmed(world, number)
    story = Story(platform, thread, {answer: "answer"})
    await asyncio.sleep(pause)
    if plot == "deleted":
        await world.delete(thread, answer)
    elif plot == "overruled":
        other = await world.reply(thread, "dee", "A dict comprehension does it in one line.")
        story.replies[other] = "other"
        owed.append((world, thread, other))
    return story


async def _mark(owed, acknowledged):
    """A member who gets no answer presses again later; one who gets an answer never does."""
    while True:
        await until(lambda: owed, seconds=3600)
        world, thread, reply = owed[0]
        by = ("ann", "mod", "admin")[len(acknowledged) % 3]
        if ENGLISH("receipt.marked") in await world.mark(thread, by, reply):
            acknowledged.append(owed.pop(0))
        else:
            await asyncio.sleep(1)


def _outcome(story, world):
    pins = sorted(story.replies.get(pin, "stray") for pin in world.pins(story.thread))
    notes = [story.replies.get(note.about, "stray") if note.about else "tips" for note in world.notes(story.thread)]
    return pins, notes


async def play(folder, rounds, seed, *, kill):
    """One story a round. Returns each one's pins and notes, how many marks were acknowledged, and how many lost."""
    plots, moments = random.Random(seed), random.Random(seed + 1)
    telling, owed, acknowledged = [], [], []
    async with serving(folder) as (bot, worlds):
        marking = asyncio.create_task(_mark(owed, acknowledged))
        for number in range(rounds):
            platform, plot, pause = PLATFORMS[number % 3], PLOTS[number % len(PLOTS)], plots.uniform(0, 0.2)
            telling.append(asyncio.create_task(_tell(worlds[platform], platform, number, plot, owed, pause)))
            # Half of the kills wait for a write to reach the platform: the bot has not yet recorded its outcome.
            writes = sum(len(world.writes) for world in worlds.values())
            if not kill or moments.random() < 0.5:
                await asyncio.sleep(moments.uniform(0, 0.6) if kill else 0.1)
            else:
                for _ in range(2000):
                    if sum(len(world.writes) for world in worlds.values()) > writes:
                        break
                    await asyncio.sleep(0.0005)
            if kill:
                await bot.kill()
                await _cancel(marking)
                await bot.start(wait=number == rounds - 1 or moments.random() > 0.1)
                marking = asyncio.create_task(_mark(owed, acknowledged))
        told = await asyncio.gather(*telling)
        await until(lambda: not owed, "every mark to be acknowledged", seconds=300)
        await _cancel(marking)
        await asyncio.sleep(1)
        await bot.rest(seconds=300)
        labels = {(name, reply) for name in worlds for case in bot.cases(name) for reply in case.thread.accepted}
        names = {world: name for name, world in worlds.items()}
        lost = sum((names[world], reply) not in labels for world, _, reply in acknowledged)
        return [_outcome(story, worlds[story.platform]) for story in told], len(acknowledged), lost


async def _cancel(task):
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
