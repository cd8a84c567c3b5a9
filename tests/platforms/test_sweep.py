"""`answerpin sweep --apply` and `--undo` on the fake platforms, with the bot running and without."""

import asyncio
import json
from itertools import count

import pytest

from answerpin.bot.chat import review
from answerpin.bot.locks import exclusive_lock
from answerpin.bot.service import jobs
from answerpin.bot.store import sweeps
from answerpin.bot.store.database import Store
from answerpin.bot.sweep import applying, delivery
from tests.bot.scripted_ranker import use_scripted
from tests.platforms import stories
from tests.platforms.discord.state import MANAGE_THREADS
from tests.platforms.discord.world import BOT_PERMISSIONS
from tests.platforms.harness import CLEAR, DEFAULTS, Bot
from tests.platforms.test_scenarios import answerpin
from tests.platforms.world import until

on_slack, on_discord = (pytest.mark.parametrize("platform", [name]) for name in ("slack", "discord"))


class History:
    """A community whose threads are older than its bot."""

    def __init__(self, world, platform, folder):
        self.world, self.platform, self.folder = world, platform, folder
        self.numbers = count()
        self.bot = None

    async def thread(self, odds=95, response="That worked for me, thank you"):
        world = self.world
        thread = await world.ask("ann", stories.title(next(self.numbers)), CLEAR)
        answer = await world.reply(thread, "cy", f"Loop over a copy of it, odds {odds}")
        await world.reply(thread, "ann", response)
        if self.platform == "discord":
            world.state.update_thread(world.thread(thread), archived=True)
        return thread, answer

    def configure(self, *, badge=True, more="", defaults=""):
        if self.platform == "discourse":
            self.world.settings |= {"solved_tag": "solved"} if badge else {}
        else:
            key = 'solved_tag = "Solved"' if self.platform == "discord" else 'solved_reaction = "white_check_mark"'
            self.world.settings = f"{key if badge else ''}\n{more}"
        # Threads are old as soon as they have settled.
        self.bot = Bot(self.folder, {"help": self.world}, f"{DEFAULTS}quiet_after_hours = 0.0001\n{defaults}")

    async def backfill(self, **settings):
        self.configure(**settings)
        await self.run("backfill")
        await asyncio.sleep(0.4)

    async def run(self, *arguments, status=0):
        result = await answerpin(self.bot, *arguments)
        assert result.exit_code == status, (result.output, result.exception)
        return result.output

    def has_badge(self, thread):
        if self.platform == "discourse":
            return "solved" in self.world.topic(thread).tags
        return bool(self.world.tags(thread) if self.platform == "discord" else self.world.ticks(thread))

    def shows(self, thread):
        assert self.world.notes(thread) == []
        return self.world.pins(thread), self.has_badge(thread)

    def labels(self):
        with Store.open(self.bot.database) as store:
            return store.value("SELECT count(*) FROM feedback") + store.value("SELECT count(declared) FROM threads")


NOTHING = (set(), False)


@pytest.fixture
async def history(world, platform, tmp_path, monkeypatch):
    use_scripted(monkeypatch)
    monkeypatch.setattr(jobs, "_TICK_SECONDS", 0.05)
    monkeypatch.setattr(delivery, "_POLL_SECONDS", 0.02)
    if platform == "discord":
        world.permit(BOT_PERMISSIONS | MANAGE_THREADS)
    yield (history := History(world, platform, tmp_path))
    await history.bot.stop()


@pytest.mark.parametrize("running", [False, True], ids=["alone", "beside the bot"])
async def test_a_sweep_is_quiet_makes_no_labels_and_can_be_undone(history, world, platform, running):
    (sure, answer), (unsure, _) = await history.thread(), await history.thread(70)
    (disputed, _), (stale, _) = await history.thread(99, "No, it is still broken"), await history.thread()
    await history.backfill()
    assert "With --apply, 2 threads would be shown as solved" in await history.run("sweep")
    await world.reply(stale, "ann", "I spoke too soon: it is broken")
    await asyncio.sleep(0.4)
    if running:
        await history.bot.start()
    assert world.writes == []
    bumped = platform == "discourse" and world.topic(sure).bumped

    said = await history.run("sweep", "--apply", "--above", "0.9")
    assert "Sweep 1 showed 1 thread as solved: 1 pinned or accepted, 1 given the" in said
    assert [history.shows(its) for its in (sure, unsure, disputed, stale)] == [({answer}, True), *[NOTHING] * 3]
    assert platform != "discord" or world.thread(sure).metadata["archived"]
    assert platform != "discourse" or world.topic(sure).bumped == bumped
    await history.run("backfill", "--restart")
    assert history.labels() == 0
    assert "Solved by my judgement: 1" in await history.run("status")
    assert "nothing to apply" in await history.run("sweep", "--apply", "--above", "0.9")

    assert "Sweep 1 is undone in 1 thread." in await history.run("sweep", "--undo")
    await history.run("backfill", "--restart")
    assert (history.shows(sure), history.labels()) == (NOTHING, 0)
    assert platform != "discord" or world.thread(sure).metadata["archived"]
    assert "no sweep to undo" in await history.run("sweep", "--undo", status=1)


async def test_what_a_person_did_while_the_bot_was_away_is_respected(history, world, platform):
    (taken, answer), (confirmed, kept) = await history.thread(), await history.thread()
    await history.backfill()
    await world.pin(taken, "mod", answer)
    assert "It left 1 thread alone" in await history.run("sweep", "--apply")
    if platform == "slack":
        world.tick(confirmed, "ann")
    elif platform == "discord":
        world.state.update_thread(world.thread(confirmed), name="[solved] RuntimeError")
    else:
        await world.retitle(confirmed, "[solved] RuntimeError in a loop")
    assert "It stands in 1 thread" in await history.run("sweep", "--undo")
    assert (history.shows(taken), history.shows(confirmed)) == (({answer}, False), ({kept}, True))


@pytest.mark.parametrize("backup_has", ["the thread", "nothing of it", "another name"])
async def test_a_backup_from_before_a_sweep_makes_no_labels_of_it(history, world, backup_has):
    backup = str(history.folder / "copy")
    if backup_has == "nothing of it":
        await history.backfill()
        await history.run("backup", backup)
    thread, answer = await history.thread()
    await history.backfill()
    if backup_has != "nothing of it":
        await history.run("backup", backup)
    if backup_has == "another name":
        history.bot.config_path.write_text(history.bot.config_path.read_text().replace("ies.help", "ies.support"))
        await history.run("backfill")
    await history.run("sweep", "--apply")

    assert "people's" not in await history.run("restore", backup)
    writes = len(world.writes)
    await history.bot.start()
    await history.bot.rest()
    assert (history.shows(thread), history.labels(), world.writes[writes:]) == (({answer}, True), 0, [])
    await history.bot.stop()
    assert "Sweep 1 is undone in 1 thread." in await history.run("sweep", "--undo")
    assert history.shows(thread) == NOTHING


async def test_a_backup_from_before_an_undo_makes_no_rejection_of_it(history):
    (thread, _), backup = await history.thread(), str(history.folder / "copy")
    await history.backfill()
    await history.run("sweep", "--apply")
    await history.run("backup", backup)
    await history.run("sweep", "--undo")
    await history.run("restore", backup)
    await history.run("backfill", "--restart")
    assert (history.shows(thread), history.labels()) == (NOTHING, 0)
    assert "Sweep 2 showed 1 thread" in await history.run("sweep", "--apply")


async def test_rate_limits_and_failures_are_waited_out(history, world):
    thread, answer = await history.thread()
    await history.backfill(badge=False)
    world.fail("read", 429)
    world.fail("pin", 429)
    [row] = map(json.loads, (await answerpin(history.bot, "sweep", "--apply", "--json")).stdout.splitlines())
    assert (row["result"], row["pin"], world.pins(thread), world.writes.count("pin")) == ("done", True, {answer}, 1)


async def test_a_missing_permission_is_named_and_the_threads_stay_unsolved(history, world, platform, monkeypatch):
    monkeypatch.setattr(applying, "_AT_ONCE", 1)
    monkeypatch.setattr(applying, "_REFUSALS_IN_A_ROW", 2)
    for _ in range(3):
        await history.thread()
    await history.backfill(badge=False)
    world.forbid_pins()
    said = await history.run("sweep", "--apply", status=1)
    assert "It could do nothing in 3 threads" in said
    assert {"discord": "the permission", "slack": "pins:write", "discourse": "may not accept"}[platform] in said
    assert "Solved: 0" in await history.run("status")
    with Store.open(history.bot.database) as store:
        assert store.value("SELECT count(swept) FROM threads") == 2  # It gave up before the third.


@pytest.mark.parametrize("then", ["resumed", "undone"])
@on_slack
async def test_a_stopped_sweep_goes_on_and_is_undone_as_one(history, world, monkeypatch, then):
    monkeypatch.setattr(applying, "_AT_ONCE", 2)
    threads = [await history.thread(99 - n) for n in range(5)]
    await history.backfill()
    send_next = delivery.Direct._send_next

    async def stopping(self):
        if world.writes.count("pin") == 3:
            raise OSError("the power went")
        return await send_next(self)

    with monkeypatch.context() as patch:
        patch.setattr(delivery.Direct, "_send_next", stopping)
        await history.run("sweep", "--apply", status=1)
    assert [bool(world.pins(thread)) for thread, _ in threads] == [True] * 3 + [False] * 2
    if then == "resumed":
        assert "Going on with sweep 1" in await history.run("sweep", "--apply")
        assert [history.shows(thread) for thread, _ in threads] == [({answer}, True) for _, answer in threads]
        assert world.writes.count("pin") == 5
    await history.run("sweep", "--undo")
    assert [history.shows(thread) for thread, _ in threads] == [NOTHING] * 5


@on_slack
async def test_each_sweep_is_undone_on_its_own(history, world):
    (first, _), (second, answer) = await history.thread(99), await history.thread(90)
    await history.backfill()
    await history.run("sweep", "--apply", "--limit", "1")
    assert "Sweep 2 showed 1 thread" in await history.run("sweep", "--apply")
    assert "there are: 1, 2" in await history.run("sweep", "--undo", "3", status=1)
    await history.run("sweep", "--undo", "1")
    assert (history.shows(first), history.shows(second)) == (NOTHING, ({answer}, True))


@on_slack
async def test_a_sweep_displaces_no_pin_and_its_own_are_the_first_to_go(history, world):
    (surest, answer), (other, _) = await history.thread(99), await history.thread(90)
    await history.backfill(more="pins_per_channel = 2")
    history.bot = Bot(history.folder, {"help": world})
    with Store.open(history.bot.database) as store:
        store.run("UPDATE posts SET at = at - 86400")
    await history.bot.start()
    recent, _ = await history.thread()
    await until(lambda: world.pins(recent))
    said = await history.run("sweep", "--apply")
    assert "1  channel C" in said
    assert "as many of the bot's pins as pins_per_channel allows" in said
    assert (history.shows(surest), history.shows(other)) == (({answer}, True), (set(), True))
    assert world.pins(recent)
    newest, _ = await history.thread()
    await until(lambda: world.pins(newest))
    assert (bool(world.pins(recent)), history.shows(surest)) == (True, (set(), True))


@on_discord
async def test_what_cannot_be_undone_is_reported_and_tried_again(history, world):
    (thread, answer), (locked, _) = await history.thread(), await history.thread()
    world.state.update_thread(world.thread(locked), locked=True)
    await history.backfill()
    assert f"thread {locked} is locked" in await history.run("sweep", "--apply")
    world.permit(BOT_PERMISSIONS)
    assert "Manage Threads" in await history.run("sweep", "--undo", status=1)
    assert history.shows(thread) == ({answer}, True)
    world.permit(BOT_PERMISSIONS | MANAGE_THREADS)
    await history.run("sweep", "--undo")
    assert history.shows(thread) == NOTHING


@on_slack
async def test_nothing_is_applied_in_a_channel_that_only_observes_or_to_another_site_s_threads(history, world):
    await history.thread()
    await history.backfill(defaults='mode = "observe"')
    assert f'because channel {world.channel} has mode = "observe"' in await history.run("sweep")
    assert '"observe"' in await history.run("sweep", "--apply", status=1)
    history.configure()
    with Store.open(history.bot.database) as store:
        store.run("UPDATE posts SET url = 'https://other.example.org/archives/C1/p1'")
    assert "imported from another site" in await history.run("sweep", "--apply", status=1)
    assert world.writes == []


@on_slack
async def test_alone_it_leaves_the_bot_s_other_work_for_the_bot(history, world):
    (thread, answer), (other, _) = await history.thread(), await history.thread(60)
    await history.backfill()
    with Store.open(history.bot.database) as store:
        sql = "INSERT INTO outbox (thread, slot, wanted) SELECT id, 'badge', '{}' FROM threads WHERE key LIKE '%' || ?"
        assert store.run(sql, other) == 1
    await history.run("sweep", "--apply")
    assert (history.shows(thread), history.shows(other)) == (({answer}, True), NOTHING)


@on_slack
async def test_it_says_so_when_it_cannot_start_or_the_bot_does_not_answer(history, world, monkeypatch):
    await history.thread()
    await history.backfill()
    database = history.bot.database
    with exclusive_lock(database, ".sweep.lock", ""):
        assert "another sweep is running" in await history.run("sweep", "--apply", status=1)
    monkeypatch.delenv("SLACK_BOT_TOKEN")
    assert "not set: SLACK_BOT_TOKEN" in await history.run("sweep", "--apply", status=1)
    with exclusive_lock(database, ".lock", ""), Store.open(database) as store:
        with monkeypatch.context() as patch:
            patch.setattr(delivery, "_PATIENCE_SECONDS", 0)
            assert "its log says why" in await history.run("sweep", "--apply", status=1)
        store.run("UPDATE threads SET unread = 0")
        sweep = asyncio.create_task(history.run("sweep", "--apply", status=1))
        await until(lambda: sweeps.unread(store, [1]))
    assert "the bot has stopped" in await sweep
    assert world.writes == []


@on_slack
async def test_review_in_chat_reaches_past_the_newest_threads(history, world, monkeypatch):
    monkeypatch.setattr(review, "_AT_LEAST", 2)
    for odds in (1, 60, 61, 62, 63, 64, 2, 3, 4):
        await history.thread(odds)
    await history.backfill()
    await history.bot.start()
    said = await world.command("mod", "review")
    assert (said.count("odds 6"), "Older threads not scored yet: 1." in said) == (5, True)
