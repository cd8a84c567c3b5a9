"""The solved tag, archived threads, roles and questions that bots post."""

import pytest

from answerpin.adapters.contract import NeedsAdmin, NotPossible, TransientError
from answerpin.engine.events import Described, FormBot, Posted, Reacted, Skipped
from tests.platforms.discord import state as s
from tests.platforms.discord.rig import Rig, listening
from tests.platforms.discord.world import BOT_PERMISSIONS


@pytest.fixture
async def rig(world):
    world.settings = 'solved_tag = "solved"'
    world.permit(BOT_PERMISSIONS | s.MANAGE_THREADS)
    async with listening(world) as rig:
        yield rig


@pytest.fixture
async def thread(rig, world):
    return await world.ask("ann", "Title", "question")


async def heard(rig, thread):
    """The tags in the last event about a thread, which must be those that reading it gives."""
    await rig.settle()
    [read] = await rig.read(thread, Described)
    assert [event.tags for event in rig.host.of(Described) if event.ref.thread == thread][-1] == read.tags
    return read.tags


async def test_the_bots_own_tag_spares_the_others_and_is_nobodys_word(rig, world, thread):
    world.retag(thread, "a")
    for _ in range(2):
        await rig.adapter.show_solved(rig.place(thread))
    assert (world.tags(thread), await heard(rig, thread)) == (["a", "Solved"], ("a",))
    for _ in range(2):
        await rig.adapter.hide_solved(rig.place(thread))
    assert (world.tags(thread), world.writes) == (["a"], ["tag", "tag"])


async def test_events_that_lag_behind_the_bots_changes_never_show_its_tag(rig, world, thread):
    rig.host.taking.clear()
    world.retag(thread, "a")
    for change in (rig.adapter.show_solved, rig.adapter.hide_solved, rig.adapter.show_solved):
        await change(rig.place(thread))
    rig.host.taking.set()
    assert await heard(rig, thread) == ("a",)
    assert not any("Solved" in event.tags for event in rig.host.of(Described))


async def test_a_tag_whose_call_failed_but_took_effect_is_still_the_bots(rig, world, thread):
    world.fail("modify", 503, applied=True)
    with pytest.raises(TransientError):
        await rig.adapter.show_solved(rig.place(thread))
    assert (world.tags(thread), await heard(rig, thread)) == (["Solved"], ())


@pytest.mark.parametrize("before", ["nothing", "removed by a person", "refused"])
async def test_a_persons_tag_is_their_word_and_stays(rig, world, thread, before):
    if before == "removed by a person":
        await rig.adapter.show_solved(rig.place(thread))
        world.retag(thread)
        await rig.settle()
    elif before == "refused":
        world.fail("modify", 403, code=50013)
        with pytest.raises(NeedsAdmin, match="Manage Threads"):
            await rig.adapter.show_solved(rig.place(thread))
    world.retag(thread, "Solved")
    await rig.adapter.show_solved(rig.place(thread))
    await rig.adapter.hide_solved(rig.place(thread))
    assert (world.tags(thread), await heard(rig, thread)) == (["Solved"], ("Solved",))


async def test_a_tag_that_comes_with_the_archiving_is_heard(rig, world, thread):
    await rig.settle()
    world.retag(thread, "Solved", archived=True)
    assert await heard(rig, thread) == ("Solved",)


async def test_a_post_with_five_tags_keeps_them(rig, world, thread):
    world.retag(thread, *"abcde")
    with pytest.raises(NotPossible):
        await rig.adapter.show_solved(rig.place(thread))
    assert world.writes == []


async def test_an_archived_thread_is_pinned_and_tagged_and_left_as_it_was(rig, world, thread):
    adapter, place, channel = rig.adapter, rig.place(thread), world.thread(thread)
    reply = await world.reply(thread, "cy", "reply")
    for _ in range(2):
        await adapter.close_thread(place)
    assert (world.writes, await adapter.closure(place)) == (["archive"], None)
    await adapter.pin(place, reply)
    await adapter.show_solved(place)
    assert (world.pins(thread), world.tags(thread), channel.metadata["archived"]) == ({reply}, ["Solved"], True)
    await adapter.unpin(place, reply)
    await adapter.hide_solved(place)
    assert (world.pins(thread), world.tags(thread), channel.metadata["archived"]) == (set(), [], True)
    assert list(channel.messages) == [thread, reply]
    await adapter.reopen_thread(place)
    assert not channel.metadata["archived"]


async def test_a_refused_pin_does_not_leave_the_thread_open(rig, world, thread):
    reply = await world.reply(thread, "cy", "reply")
    await rig.adapter.close_thread(rig.place(thread))
    world.fail("pin", 403, code=50013)
    with pytest.raises(NeedsAdmin):
        await rig.adapter.pin(rig.place(thread), reply)
    assert world.writes == ["archive", "reopen", "archive"]


@pytest.mark.parametrize("revived", [False, True])
async def test_a_thread_that_an_outage_left_open_is_archived_at_the_next_start(world, revived):
    world.permit(BOT_PERMISSIONS | s.MANAGE_THREADS)
    thread = await world.ask("ann", "Title", "question")
    reply = await world.reply(thread, "cy", "reply")
    world.state.update_thread(world.thread(thread), archived=True)
    world.state.ago = -1
    async with Rig(world) as rig:
        world.fail("read", 503, times=2)
        with pytest.raises(TransientError):
            await rig.adapter.pin(rig.place(thread), reply)
    assert not world.thread(thread).metadata["archived"]
    if revived:
        await world.reply(thread, "bo", "I have this too")
    async with listening(world, memory=rig.host.memory) as rig:
        await rig.settle()
    assert world.thread(thread).metadata["archived"] != revived


async def test_a_role_gives_its_rights_to_commands_and_to_reactions_in_history(world):
    world.settings = f'helpers = [{world.roles["cy"]}]\nmoderators = ["{world.roles["dee"]}"]'
    thread = await world.ask("ann", "Title", "question")
    for number in range(30):
        await world.react(thread, "bo", await world.reply(thread, "bo", "reply"), f"party:{number + 1}")
    for name in ("bo", "cy", "dee"):
        await world.react(thread, name, thread, "✅")
    async with listening(world, {"solved_emoji": ["✅"]}) as rig:
        for name in ("bo", "cy", "dee"):
            await world.slash(name, "answerpin not-a-question", world.thread(thread))
        ticks = {event.by for event in await rig.read(thread, Reacted) if event.post == thread}
    pressed = [call[3] for call in rig.host.calls if call[:3] == ("nonquestion", rig.place(thread), None)]
    assert [(by.helper, by.moderator) for by in pressed] == [(False, False), (True, False), (False, True)]
    assert ticks == set(pressed), "also beyond the limit on reactions"


@pytest.mark.parametrize("listed", [False, True])
async def test_a_ticket_bots_post_is_the_named_members_question_once_it_is_listed(world, listed):
    tickets, ann = world.state.user("tickets", bot=True)["id"], world.state.user("ann")["id"]
    world.settings = f"form_bots = [{tickets}]" * listed
    fields = [{"name": "Opened by", "value": f"<@{ann}>"}, {"name": "Problem", "value": "No sound"}]
    async with listening(world) as rig:
        thread = await world.ask("tickets", "Audio", "", bot=True, embeds=[{"type": "rich", "fields": fields}])
        await world.reply(thread, "tickets", f"Thanks <@{ann}>, we are on it", bot=True)
        await rig.settle()
        question, reply = events = await rig.read(thread, Posted | Skipped)
        assert rig.host.of(Posted | Skipped) == events
    if listed:
        assert (question.post.author, question.post.body, question.from_form) == (ann, "No sound", True)
    else:
        assert question.form == FormBot(tickets, "Tickets")
    assert (type(reply), reply.form) == (Skipped, None)
