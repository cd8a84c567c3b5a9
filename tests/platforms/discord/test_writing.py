"""Notes, pins and digests."""

import asyncio

import pytest

from answerpin.adapters.cards import Button, Card, Line, Link
from answerpin.adapters.contract import FatalError, NeedsAdmin, NotFound, NotPossible, PinsFull, TransientError
from answerpin.bot.chat.member_views import answer_note, tips_note
from answerpin.engine.events import Feedback, PinsSeen
from answerpin.engine.policy.shown import AnswerNote
from answerpin.engine.predictions import Tip
from answerpin.engine.text import ENGLISH
from tests.platforms.discord import state as s
from tests.platforms.discord.rig import Rig
from tests.platforms.discord.world import BOT_PERMISSIONS

KEY = "k" * 20


@pytest.fixture
async def rig(world):
    async with Rig(world) as rig:
        yield rig


@pytest.fixture
async def place(rig, world):
    return rig.place(await world.ask("ann", "Title", "question"))


@pytest.fixture
async def reply(place, world):
    return await world.reply(place.thread, "cy", "reply")


@pytest.fixture
def card(place, reply):
    return answer_note(ENGLISH, AnswerNote(kind="solved", reply=reply, reasons=("@everyone says so",)), place, None)


async def test_a_note_is_silent_and_is_posted_once_for_a_key(rig, world, place, card):
    note = await rig.adapter.post_note(place, "answer", KEY, card)
    assert await rig.adapter.post_note(place, "answer", KEY, card) == note
    await rig.adapter.edit_note(place, "answer", note, card)
    assert world.writes == ["post", "edit"]
    assert [r.body["allowed_mentions"]["parse"] for r in world.api.requests if r.body] == [[], [], []]
    assert world.find(place.thread, note)[1]["flags"] == 1 << 2 | 1 << 12, "no previews, and no notification"
    assert not rig.adapter._client.bot.persistent_views


async def test_a_note_is_found_by_its_slot_among_other_messages(rig, world, place, card):
    assert await rig.adapter.find_note(place, "answer") is None
    answer = await rig.adapter.post_note(place, "answer", KEY, card)
    tips = await rig.adapter.post_note(place, "tips", "t" * 20, tips_note(ENGLISH, [Tip("shouting", "")], [], place))
    await world.reply(place.thread, "answerpin", "a host bot's own words", bot=True)
    await world.reply(
        place.thread, "mimic", "text", bot=True, components=world.find(place.thread, tips)[1]["components"]
    )
    for _ in range(120):
        await world.reply(place.thread, "bo", "chatter")
    assert [await rig.adapter.find_note(place, slot) for slot in ("answer", "tips")] == [answer, tips]


@pytest.mark.parametrize("closed", ["archived", "locked"])
async def test_a_closed_thread_stays_closed_and_can_only_lose_a_note(rig, world, place, reply, card, closed):
    adapter, thread = rig.adapter, world.thread(place.thread)
    note = await adapter.post_note(place, "answer", KEY, card)
    world.permit(BOT_PERMISSIONS | (s.MANAGE_THREADS if closed == "locked" else 0))
    world.state.update_thread(thread, **{closed: True})
    for call in (
        adapter.post_note(place, "tips", "t" * 20, card),
        adapter.edit_note(place, "answer", note, card),
        adapter.pin(place, reply),
        adapter.unpin(place, reply),
    ):
        with pytest.raises(NotPossible):
            await call
    await adapter.delete_note(place, note)
    assert (world.writes, thread.metadata[closed]) == (["post", "delete"], True)


@pytest.mark.parametrize(("locked", "as_documented"), [(True, True), (False, False)])
async def test_a_deletion_that_an_archived_thread_refuses_is_not_called_done(
    rig, world, place, card, locked, as_documented
):
    note = await rig.adapter.post_note(place, "answer", KEY, card)
    world.api.deletes_when_archived = as_documented
    world.state.update_thread(world.thread(place.thread), archived=True, locked=locked)
    with pytest.raises(NotPossible):
        await rig.adapter.delete_note(place, note)


def notices(world, place):
    messages = world.thread(place.thread).messages.values()
    return [message["author"]["username"] for message in messages if message["type"] == s.PIN_NOTICE]


async def test_only_the_bots_own_notice_goes_also_when_the_first_attempt_fails(rig, world, place, reply):
    await world.pin(place.thread, "mod", await world.reply(place.thread, "bo", "another"))
    world.fail("delete", 503)
    with pytest.raises(TransientError):
        await rig.adapter.pin(place, reply)
    assert notices(world, place) == ["mod", "answerpin"]
    await rig.adapter.pin(place, reply)
    assert notices(world, place) == ["mod"]


async def test_a_notice_that_comes_after_the_pin_is_confirmed_goes_too(rig, world, place, reply, monkeypatch):
    send, loop = world.state.send, asyncio.get_running_loop()
    monkeypatch.setattr(world.state, "send", lambda *a, **k: loop.call_later(0.1, lambda: send(*a, **k)))
    await rig.adapter.pin(place, reply)
    assert world.writes[:2] == ["pin", "notice"]


async def test_without_its_notice_the_bots_pin_is_not_taken_for_a_persons(rig, world, place, reply, card):
    await world.pin(place.thread, "mod", reply)
    await world.unpin(place.thread, "mod", reply)
    await world.pin(place.thread, "mod", theirs := await world.reply(place.thread, "bo", "another"))
    await world.delete(place.thread, world.thread(place.thread).data["last_message_id"])  # That pin's notice.
    world.state.ago = -60
    await rig.adapter.pin(place, reply)
    await rig.adapter.post_note(place, "answer", KEY, card)
    [seen] = await rig.read(place.thread, PinsSeen)
    assert (seen.pinned, seen.ours, await rig.read(place.thread, Feedback)) == ({theirs, reply}, {reply}, [])


@pytest.mark.parametrize(
    ("status", "code", "error"),
    [
        (401, 0, FatalError),
        (403, 0, TransientError),
        (403, 40058, TransientError),
        (400, 20016, TransientError),
        (503, 0, TransientError),
        (404, 10003, NotFound),
        (403, 50013, NeedsAdmin),
        (400, 200000, NeedsAdmin),
        (400, 50035, NeedsAdmin),
        (400, 50083, NotPossible),
        (403, 160005, NotPossible),
        (400, 30003, PinsFull),
    ],
)
async def test_errors_become_the_contracts_and_are_not_repeated(rig, world, place, card, status, code, error):
    world.fail("post", status, code=code)
    with pytest.raises(error) as caught:
        await rig.adapter.post_note(place, "answer", KEY, card)
    assert caught.type is error
    assert world.api.token not in str(caught.value)
    assert world.writes == []


async def test_a_long_rate_limit_is_handed_to_the_core(rig, world, place, reply):
    world.fail("pin", 429)
    world.api.faults["pin"][0][0].body["retry_after"] = 900.5
    with pytest.raises(TransientError) as caught:
        await rig.adapter.pin(place, reply)
    assert caught.value.after == 900.5


async def test_only_a_reminder_notifies_and_only_its_asker(rig, world, place, reply):
    ann, bo = world.state.user("ann"), world.state.user("bo")
    line = Line((f"Ask <@{bo['id']}> or @everyone " * 200,))
    for kind, press in [("reminder", "solved"), ("warning", "handled")]:
        card = Card((line,), (Button("Done", press, place),), to=ann["id"])
        note = await rig.adapter.post_note(place, kind, kind, card)
        await rig.adapter.edit_note(place, kind, note, card)
        message, notifies = world.find(place.thread, note)[1], kind == "reminder"
        assert (message["mentions"], bool(message["flags"] & 1 << 12)) == ([ann] * notifies, not notifies)
        assert message["content"].startswith(f"<@{ann['id']}> ") == notifies
        assert (await rig.adapter.find_note(place, kind), await rig.adapter.find_note(place, "answer")) == (note, None)
    assert len(await rig.read(place.thread)) == 2, "neither is a message of the thread"


async def test_a_digest_has_room_for_its_links_and_is_posted_once(world):
    world.settings = f"digest_channel = {world.lobby.id}"
    url = f"https://discord.com/channels/{world.guild.id}/{world.guild.id}/{world.guild.id}"
    card = Card((Line((Link("word " * 15 + "end", url), " (3 days)"), bullet=True),) * 15)
    async with Rig(world) as rig:
        with pytest.raises(NeedsAdmin, match="Send Messages and Embed Links"):
            await rig.adapter.post_digest(world.lobby.id, KEY, card)
        world.permit(BOT_PERMISSIONS | s.SEND)
        for _ in range(2):
            await rig.adapter.post_digest(world.lobby.id, KEY, card)
    [digest] = world.lobby.messages.values()
    assert digest["embeds"][0]["description"].count(f"end](<{url}>) (3 days)") == 15
