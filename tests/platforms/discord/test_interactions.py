"""Commands, buttons and the draft form."""

import asyncio
from typing import get_args

import pytest

from answerpin.adapters.contract import Command
from answerpin.bot.chat.member_views import receipt
from answerpin.engine.events import Actor, ThreadRef
from answerpin.engine.text import ENGLISH
from tests.platforms.discord import state as s
from tests.platforms.discord.rig import listening


@pytest.fixture
def staff(world):
    """A second help channel, which only `mod` and `bo` can see, and in which `bo` moderates."""
    channel = world.state.add_channel(world.guild, s.FORUM, "staff")
    world.state.overwrite(channel, world.guild.id, deny=s.VIEW)
    for role, more in [(world.bot_role, 0), (world.roles["mod"], 0), (world.roles["bo"], s.MANAGE_THREADS)]:
        world.state.overwrite(channel, role, allow=s.VIEW | more)
    world.watched.append(channel.id)
    return channel


@pytest.fixture
async def rig(world, staff):
    async with listening(world) as rig:
        yield rig


def actor(world, name, *rights):
    return Actor(world.state.user(name)["id"], *rights)


async def test_every_command_is_reachable_and_registered_only_once(world):
    for _ in range(2):
        async with listening(world) as rig:
            for name in get_args(Command):
                await world.command("ann", name)
            assert [call[0] for call in rig.host.calls] == list(get_args(Command))
    assert sum(r.method == "POST" and r.route.endswith("/commands") for r in world.api.requests) == 4


async def test_commands_cover_only_the_channels_that_the_member_moderates_or_reads(rig, world, staff):
    for name in ("ann", "bo", "mod", "admin"):
        await world.command(name, "queue")
    assert [call[1:3] for call in rig.host.calls] == [
        (actor(world, "ann"), [world.channel]),
        (actor(world, "bo", True), [staff.id]),
        (actor(world, "mod", True), world.watched),
        (actor(world, "admin", True, True), world.watched),
    ]


async def test_a_search_covers_the_channels_that_the_member_reads(rig, world, staff):
    for name in ("ann", "bo"):
        await world.search(name, "no sound")
    assert [call[1:3] for call in rig.host.calls] == [([world.channel], "no sound"), (world.watched, "no sound")]


async def test_a_button_is_judged_by_the_rights_in_its_threads_channel(rig, world, staff):
    thread = await world.ask("ann", "Title", "question")
    elsewhere = await world.ask("bo", "Title", "question", channel=staff)
    place = ThreadRef("help", staff.id, elsewhere)
    note = await rig.adapter.post_note(place, "answer", "k" * 20, receipt(ENGLISH, "marked", rig.place(thread)))
    await world.click("bo", world.find(elsewhere, note)[1], "Undo")
    assert rig.host.calls[0][:4] == ("undo", rig.place(thread), None, actor(world, "bo"))


async def test_a_draft_is_checked_for_readable_channels_and_can_be_revised_after_a_restart(world, staff):
    body = "**my** `code` @everyone\n" + "😀" * 3900
    async with listening(world) as rig:
        answer = await world.submit("ann", await world.slash("ann", "answerpin check"), title=" Title ", body=body)
        await world.submit("mod", await world.slash("mod", "check"), staff, title="", body="text")
        assert [call[1:4] for call in rig.host.calls] == [
            ([world.channel], "Title", body),
            ([world.channel, staff.id], None, "text"),
        ]
        assert rig.host.calls[1][-1] == staff.id
    async with listening(world) as rig:
        form = await world.click("ann", answer, "Revise and check again")
        assert [label["component"]["value"] for label in form["components"]] == ["Title", body]
        await world.submit("ann", form, title="Title", body="revised")
        assert rig.host.calls[0][3] == "revised"


async def test_the_acknowledgement_comes_first_and_the_confirmation_last(rig, world):
    stored, press = asyncio.Event(), rig.host.press

    async def slowly(*arguments):
        assert [interaction.acknowledged for interaction in world.api.interactions.values()] == [True]
        assert not any(interaction.answer.done() for interaction in world.api.interactions.values())
        stored.set()
        return await press(*arguments)

    rig.host.press = slowly
    assert await world.undo(await world.ask("ann", "Title", "question"), "ann") == "noted"
    assert stored.is_set()


async def test_a_press_delivered_twice_counts_once_and_a_late_one_not_at_all(rig, world):
    thread = await world.ask("ann", "Title", "question")
    world.deliver_twice = True
    await world.undo(thread, "ann")
    world.api.acknowledge_within = 0
    assert await world.slash("ann", "answerpin undo", world.thread(thread)) is None
    assert len(rig.host.calls) == 1


async def test_commands_that_discord_refuses_do_not_stop_the_bot(world):
    world.fail("command", 403, code=50001)
    async with listening(world) as rig:
        assert "applications.commands" in rig.host.problems[0]
