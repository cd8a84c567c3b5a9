"""What reaches the host from the gateway."""

import pytest

from answerpin.adapters import event_queue
from answerpin.engine.events import Deleted, Described, Edited, Feedback, Posted, Reacted, Reopened, Skipped
from tests.platforms.discord import state as s
from tests.platforms.discord.rig import listening
from tests.platforms.world import until


@pytest.fixture
async def rig(world):
    async with listening(world) as rig:
        yield rig


async def test_events_and_a_later_reading_agree(rig, world):
    thread = await world.ask("ann", "Title", "question")
    reply = await world.reply(thread, "cy", "reply")
    await world.edit(thread, reply, "better reply")
    await world.pin(thread, "mod", reply)
    await rig.settle()
    question, _, edit, echo = rig.host.of(Posted)
    assert (type(edit), edit.name, edit) == (Edited, "Cy", echo)
    assert edit.revised > 0
    assert [(e.post, e.at, e.revised) for e in await rig.read(thread)] == [
        (e.post, e.at, e.revised) for e in (question, edit)
    ]
    assert rig.host.of(Feedback) == await rig.read(thread, Feedback) != []
    assert rig.host.refreshed == [thread]


async def test_a_forum_post_is_taken_up_only_when_its_first_message_comes(rig, world):
    thread = world.state.add_thread(world.help, world.state.user("ann"), "Title")
    await rig.settle()
    assert rig.host.events == rig.host.refreshed == []
    world.state.send(thread, world.state.user("ann"), "question", id=thread.id)
    await rig.settle()
    world.state.update_thread(thread, name="A better title")
    await rig.settle()
    assert [event.title for event in rig.host.of(Described)] == ["Title", "A better title"]
    assert [event.question for event in rig.host.of(Posted)] == [True]


async def test_other_bots_and_webhooks_are_skipped_and_notices_are_ignored(rig, world):
    thread = await world.ask("ann", "Title", "question")
    skipped = [await world.reply(thread, name, "text", bot=True) for name in ("other", "answerpin")]
    skipped.append(await world.reply(thread, "bridge", "text", webhook_id="5"))
    await world.reply(thread, "ann", "A new title", type=4)
    await world.reply(thread, "answerpin", "only for you", bot=True, type=20, flags=64)
    await rig.settle()
    assert [event.post for event in rig.host.of(Skipped)] == skipped
    assert len(rig.host.of(Posted)) == 1


@pytest.mark.parametrize("kind", [s.TEXT])
async def test_nothing_from_private_threads_other_channels_or_the_channel_itself_arrives(rig, world):
    state, ann = world.state, world.state.user("ann")
    private = state.add_thread(world.help, ann, "Secret", kind=s.PRIVATE_THREAD)
    for channel in (private, world.help, world.lobby, state.add_thread(world.lobby, ann, "Elsewhere")):
        message = state.send(channel, ann, "text")
        state.edit(channel, message, content="new text")
        state.react(channel, message, ann, "👍", True)
        state.set_pinned(channel, message, ann, True)
        state.delete(channel, message["id"])
    state.update_thread(private, name="Still secret")
    await rig.settle()
    state.delete_thread(private)
    await rig.settle()
    assert rig.host.events == rig.host.refreshed == []


async def test_an_update_with_hidden_text_is_no_edit(rig, world):
    thread = await world.ask("ann", "Title", "question")
    await world.edit(thread, thread, "")
    await rig.settle()
    assert (rig.host.of(Edited), rig.host.refreshed) == ([], [thread])


async def test_an_archived_thread_still_reports_deletions_and_its_return(rig, world):
    thread = await world.ask("ann", "Title", "question")
    replies = [await world.reply(thread, "cy", "reply") for _ in range(3)]
    world.state.update_thread(world.thread(thread), archived=True)
    await world.delete(thread, replies[0])
    world.state.delete(world.thread(thread), *replies[1:])
    await rig.settle()
    late = await world.reply(thread, "bo", "late")
    await rig.settle()
    world.state.delete_thread(world.thread(thread))
    await rig.settle()
    assert [event.post for event in rig.host.of(Deleted)] == [*replies, None]
    assert rig.host.of(Posted)[-1].post.id == late


@pytest.mark.parametrize(
    ("closing", "closure"),
    [(["archived"], "archived"), (["locked"], "closed"), (["archived", "locked"], "closed"), ([], None)],
)
async def test_a_thread_is_reopened_once_and_only_when_nothing_closes_it(rig, world, closing, closure):
    thread = world.thread(await world.ask("ann", "Title", "question"))
    world.state.update_thread(thread, **dict.fromkeys(closing, True))
    await rig.settle()
    assert await rig.adapter.closure(rig.place(thread.id)) == closure
    for flag in closing:
        assert rig.host.of(Reopened) == []
        world.state.update_thread(thread, **{flag: False})
        await rig.settle()
    world.state.update_thread(thread, name="A new title")
    await rig.settle()
    assert rig.host.of(Reopened) == [Reopened(rig.place(thread.id))] * bool(closing)


async def test_a_message_in_a_thread_that_was_never_announced_is_placed_despite_an_outage(rig, world, monkeypatch):
    monkeypatch.setattr(event_queue, "RETRY_SECONDS", 0.05)
    emit, world.state.emit = world.state.emit, lambda *_: None
    thread = await world.ask("ann", "Title", "question")
    world.state.emit = emit
    world.fail("channel", 503)
    await world.reply(thread, "bo", "late")
    [event] = await until(lambda: rig.host.of(Posted), "the second attempt")
    assert (event.ref, event.post.body, rig.host.states) == (rig.place(thread), "late", ["connected"] * 2)


async def test_reactions_carry_rights_and_clearing_them_has_the_thread_read(rig, world):
    thread = await world.ask("ann", "Title", "question")
    reply = await world.reply(thread, "cy", "reply")
    await world.react(thread, "mod", reply, "yes:123")
    await world.react(thread, "mod", reply, "yes:123", added=False)
    await world.react(thread, "ann", await world.reply(thread, "answerpin", "a note", bot=True), "✅")
    world.state.react(*world.find(thread, reply), world.state.user("other", bot=True), "✅", True)
    world.state.clear_reactions(*world.find(thread, reply))
    await rig.settle()
    assert [(e.emoji, e.added, e.by.moderator) for e in rig.host.of(Reacted)] == [
        (":yes:", True, True),
        (":yes:", False, False),
    ]
    assert rig.host.refreshed == [thread]


async def test_a_resumed_session_replays_what_was_missed_and_needs_no_catch_up(rig, world):
    world.gateway.sessions["session-1"].line = None
    await world.ask("ann", "Title", "question")
    await world.gateway.cut(resumable=True)
    await until(lambda: "resumed" in rig.host.states)
    assert (rig.host.states, len(rig.host.of(Posted))) == (["connected", "disconnected", "resumed"], 1)


async def test_a_flood_is_not_held_in_memory_but_caught_up(rig, world, monkeypatch):
    monkeypatch.setattr(event_queue, "BACKLOG", 10)
    rig.host.taking.clear()
    thread = await world.ask("ann", "Title", "question")
    for number in range(300):
        await world.reply(thread, "bo", str(number))
    assert await world.command("ann", "help") == "noted", "commands do not wait behind events"
    rig.host.taking.set()
    await until(lambda: rig.host.states == ["connected"] * 2, "a catch-up")
    numbers = [int(event.post.body) for event in rig.host.of(Posted)[1:]]
    assert numbers == sorted(numbers)
    assert len(numbers) < 300


async def test_being_removed_from_the_server_is_reported_with_the_invite_link(rig, world):
    world.gateway.emit("GUILD_DELETE", {"id": world.guild.id})
    [problem] = await until(lambda: rig.host.problems)
    assert "oauth2/authorize" in problem
    world.gateway.emit("GUILD_CREATE", world.state.guild_create(world.guild))
    await until(lambda: rig.host.states == ["connected", "disconnected", "connected"])
