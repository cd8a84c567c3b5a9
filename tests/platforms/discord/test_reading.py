"""Reading threads and listing channels, with no gateway, as `backfill` does."""

import time

import pytest

from answerpin.adapters.contract import NeedsAdmin, NotFound, NotPossible, TransientError
from answerpin.engine.events import Feedback, PinsSeen, Reacted, Skipped, ThreadRef
from answerpin.engine.markup import Kind, parse
from tests.platforms.discord import state as s
from tests.platforms.discord.rig import Rig
from tests.platforms.discord.world import BOT_PERMISSIONS

both_kinds = pytest.mark.parametrize("kind", [s.FORUM, s.TEXT], ids=["forum", "text"])
STICKER = {"sticker_items": [{"id": "1", "name": "wave", "format_type": 1}]}


@pytest.fixture
async def rig(world):
    async with Rig(world, {"mark_emoji": ["✅"]}) as rig:
        yield rig


@both_kinds
async def test_a_long_thread_is_read_whole_with_all_its_pins(rig, world):
    thread = await world.ask("ann", "Title", "question")
    replies = [await world.reply(thread, "bo", f"reply {n}") for n in range(230)]
    for reply in replies[:60]:
        await world.pin(thread, "mod", reply)
    posts = await rig.read(thread)
    assert [(event.post.id, event.question) for event in posts] == [(thread, True), *((r, False) for r in replies)]
    home = world.find(thread, thread)[0].id
    assert posts[0].post.url == f"https://discord.com/channels/{world.guild.id}/{home}/{thread}"
    assert (await rig.read(thread, PinsSeen))[0].pinned == set(replies[:60])


@both_kinds
async def test_a_deleted_question_is_not_replaced_by_a_reply(rig, world):
    world.state.ago = 60
    thread = await world.ask("ann", "Title", "question")
    await world.reply(thread, "ann", "more")
    await world.delete(thread, thread)
    assert [event.question for event in await rig.read(thread)] == [False]
    assert [(event.post, event.question) for event in await rig.read(thread, Skipped)] == [(thread, True)]


async def test_a_forum_post_whose_first_message_is_late_is_tried_again(rig, world):
    thread = world.state.add_thread(world.help, world.state.user("ann"), "Title")
    with pytest.raises(TransientError):
        await rig.read(thread.id)
    world.state.send(thread, world.state.user("ann"), "question", id=thread.id)
    assert [event.question for event in await rig.read(thread.id)] == [True]


async def test_missing_history_permission_is_not_an_empty_thread(rig, world):
    thread = await world.ask("ann", "Title", "question")
    world.state.overwrite(world.help, world.bot_role, deny=s.HISTORY)
    for call in (rig.read(thread), rig.adapter.find_note(rig.place(thread), "answer")):
        with pytest.raises(NeedsAdmin, match="Read Message History"):
            await call


@pytest.mark.parametrize("visible", [{}, STICKER, {"mentions": "the bot"}], ids=["nothing", "sticker", "mention"])
async def test_hidden_text_is_not_an_empty_message(rig, world, visible):
    thread = await world.ask("ann", "Title", "question")
    await world.reply(thread, "bo", "reply", **({"mentions": [world.state.bot]} if "mentions" in visible else visible))
    world.state.content_intent = False
    with pytest.raises(NeedsAdmin, match="Message Content Intent"):
        await rig.read(thread)


async def test_only_a_thread_that_is_gone_counts_as_gone(rig, world):
    thread = await world.ask("ann", "Title", "question")
    world.fail("channel", 404)
    with pytest.raises(TransientError):
        await rig.read(thread)
    world.state.overwrite(world.help, world.bot_role, deny=s.VIEW)
    with pytest.raises(NeedsAdmin, match="View Channel"):
        await rig.read(thread)
    world.state.delete_thread(world.thread(thread))
    with pytest.raises(NotFound):
        await rig.read(thread)


@pytest.mark.parametrize("kind", [s.TEXT])
async def test_private_and_unwatched_threads_are_never_read_or_listed(rig, world):
    private = world.state.add_thread(world.help, world.state.user("ann"), "Secret", kind=s.PRIVATE_THREAD)
    elsewhere = await world.ask("ann", "Title", "question", channel=world.lobby)
    assert (await rig.adapter.threads(world.channel, None, None)).refs == []
    with pytest.raises(NotFound):
        await rig.read(private.id)
    for place in (rig.place(elsewhere), ThreadRef("help", world.lobby.id, elsewhere), rig.place("imported-7")):
        with pytest.raises(NotPossible):
            await rig.adapter.read(place)


async def test_files_stickers_forwards_and_replies_reach_the_engine(rig, world):
    def upload(name, kind):
        url = f"https://cdn.discordapp.com/attachments/1/2/{name}?ex=1&hm=signature"
        return {"id": "2", "filename": name, "size": 1, "url": url, "proxy_url": url, "content_type": kind}

    files = [upload("a_b.avif", "image/avif"), upload("trace.txt", "text/plain")]
    thread = await world.ask("ann", "Title", "", attachments=files)
    reference = {"channel_id": thread, "message_id": thread}
    await world.reply(thread, "bo", "", type=s.REPLY, message_reference=reference, **STICKER)
    snapshots = [{"message": world.state.new_message(world.lobby, world.state.user("dee"), "try\nthis")}]
    await world.reply(thread, "cy", "", message_reference=reference | {"type": 1}, message_snapshots=snapshots)
    question, sticker, forward = (event.post for event in await rig.read(thread))
    document = parse(question.body, "markdown")
    assert (len(document.texts(Kind.IMAGE)), len(document.texts(Kind.FILE))) == (1, 1)
    assert "signature" not in question.body
    assert (sticker.body, sticker.reply_to) == (":wave:", thread)
    assert (forward.body, forward.reply_to) == ("> try\n> this", None)


async def test_a_forward_keeps_its_code_embeds_and_stickers_and_is_never_the_senders_words(rig, world):
    embeds = [{"type": "rich", "title": "Build failed", "fields": [{"name": "Step", "value": "lint"}]}]
    embeds.append({"type": "article", "title": "A link preview"})
    text = "That worked! ```py\nif a:\n    b()\n``` Thanks"
    forwarded = world.state.new_message(world.lobby, world.state.user("dee"), text, embeds=embeds, **STICKER)
    reference = {"type": 1, "channel_id": world.lobby.id, "message_id": forwarded["id"]}
    thread = await world.ask(
        "ann", "Title", "", message_reference=reference, message_snapshots=[{"message": forwarded}]
    )
    document = parse((await rig.read(thread))[0].post.body, "markdown")
    assert document.quotes == ["That worked!", "Thanks\nBuild failed\nStep: lint"]
    assert (document.code, document.prose) == (["if a:\n    b()"], "👋")
    world.state.content_intent = False
    with pytest.raises(NeedsAdmin, match="Message Content Intent"):
        await rig.read(thread)


@pytest.mark.parametrize(("everyone", "rights"), [(0, [True, True]), (s.PIN, [False, True])])
async def test_a_pin_has_authority_unless_everyone_may_pin(world, everyone, rights):
    world.state.overwrite(world.help, world.guild.id, allow=everyone)
    thread = await world.ask("ann", "Title", "question")
    await world.pin(thread, "mod", thread)
    for name in ("bo", "mod"):
        await world.pin(thread, name, await world.reply(thread, "cy", "reply"))
    async with Rig(world) as rig:
        assert [event.by.moderator for event in await rig.read(thread, Feedback)] == rights
        assert thread not in (await rig.read(thread, PinsSeen))[0].pinned


async def test_reactions_read_the_same_each_time_and_marks_come_first(rig, world):
    thread = await world.ask("ann", "Title", "question")
    reply = await world.reply(thread, "cy", "reply")
    await world.react(thread, "mod", reply, "✅")
    await world.react(thread, "owner", reply, "✅")
    await world.react(thread, "ann", reply, "party:123")
    reactions = await rig.read(thread, Reacted)
    assert sorted((e.emoji, e.by.moderator) for e in reactions) == [(":party:", False), ("✅", False), ("✅", True)]
    assert reactions == await rig.read(thread, Reacted)
    assert (await rig.adapter.read(rig.place(thread))).all_reactions
    for _ in range(30):
        await world.react(thread, "ann", await world.reply(thread, "bo", "chatter"), "👍")
    snapshot = await rig.adapter.read(rig.place(thread))
    assert not snapshot.all_reactions
    assert reactions[0] in snapshot.events


async def listed(rig, since):
    threads, cursor, pages = [], None, 0
    while not pages or cursor:
        places, cursor = await rig.adapter.threads(rig.world.channel, since, cursor)
        threads += [place.thread for place in places]
        pages += 1
    return threads, pages


async def test_listing_pages_through_the_archive_and_stops_at_old_threads(rig, world):
    world.state.active_limit, world.state.ago = 5, 3600
    old = [await world.ask("ann", "Title", "question") for _ in range(230)]
    world.state.ago = 0
    new = [await world.ask("ann", "Title", "question") for _ in range(7)]
    threads, pages = await listed(rig, None)
    assert (sorted(threads), pages) == (sorted(old + new), 4)
    threads, pages = await listed(rig, time.time() - 60)
    assert (sorted(threads), pages) == (sorted(new), 2)


@pytest.mark.parametrize("lost", [s.VIEW, s.HISTORY])
async def test_a_listing_without_access_is_refused_and_not_empty(rig, world, lost):
    world.state.set_role(world.guild, world.guild.id, 0)
    world.permit(BOT_PERMISSIONS & ~lost)
    with pytest.raises(NeedsAdmin, match=world.channel):
        await listed(rig, None)
