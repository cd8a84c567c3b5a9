"""The check mark, forms, user groups, search, reminders and the digest."""

import json

import pytest

from answerpin.adapters.cards import Button, Card, Line
from answerpin.adapters.contract import NeedsAdmin
from answerpin.adapters.slack.translate import Translator
from answerpin.bot.config import load_config
from answerpin.engine.events import Posted, Reacted
from answerpin.models.errors import AnswerpinError
from tests.platforms.harness import ANSWER, CLEAR, TITLE
from tests.platforms.slack.block_kit import of_type, pings
from tests.platforms.slack.workspace import BOT_USER, ELSEWHERE, HELP, Channel
from tests.platforms.slack.world import WORKFLOW
from tests.platforms.test_scenarios import answerpin
from tests.platforms.world import until


@pytest.fixture
def ticking(world):
    world.settings = 'solved_reaction = "✅"'


def place(thread):
    return Translator("help").ref(HELP, thread)


async def test_the_bots_own_tick_is_nobodys_word_and_a_persons_stays(ticking, adapter, world):
    ours, theirs = [await world.ask("ann", TITLE, CLEAR) for _ in range(2)]
    world.tick(theirs, "bo")
    for thread in (ours, ours, theirs):
        await adapter.show_solved(place(thread))
    assert (world.ticks(ours), world.ticks(theirs)) == ([BOT_USER], ["UBO"])
    assert not [event for event in (await adapter.read(place(ours))).events if isinstance(event, Reacted)]
    for thread in (ours, ours, theirs):
        await adapter.hide_solved(place(thread))
    assert (world.ticks(ours), world.ticks(theirs), world.writes) == ([], ["UBO"], ["react", "unreact"])
    world.emoji.clear()
    with pytest.raises(NeedsAdmin, match="solved_reaction"):
        await adapter.show_solved(place(ours))


async def test_a_reminder_mentions_its_asker_and_a_warning_or_a_digest_nobody(adapter, world):
    thread = await world.ask("ann", TITLE, CLEAR)
    card = Card((Line(("Ask <@UBO> or @here",)),), (Button("Done", "solved", place(thread)),), to="UANN")
    reminder, warning = [await adapter.post_note(place(thread), kind, "", card) for kind in ("reminder", "warning")]
    await adapter.post_digest(HELP, "", card)
    messages = world.help.messages
    assert [user["user_id"] for user in of_type(messages[reminder], "user")] == ["UANN"]
    assert [pings(messages[its]) for its in (warning, world.help.timeline[-1])] == [False, False]
    found = [await adapter.find_note(place(thread), kind) for kind in ("reminder", "warning", "answer")]
    assert found == [reminder, warning, None]
    assert sum(isinstance(event, Posted) for event in (await adapter.read(place(thread))).events) == 1


async def test_commands_about_a_thread_are_typed_in_it_and_not_stored(start, world):
    bot = await start(defaults="tips = false")
    thread = await world.ask("ann", TITLE, CLEAR)
    assert "which thread" in await world.command("ann", "not a question")
    assert "which thread" in await world.mention("ann", "solved")
    for words, declared in [("Not a question", "nonquestion"), ("undo", None), ("solved, thanks!", "solved")]:
        await world.mention("ann", words, thread)
        assert [(case.feedback.declared, case.thread.replies) for case in bot.cases()] == [(declared, ())]


async def test_help_and_a_mention_that_is_no_command_say_how_to_type_one(start, world):
    bot = await start(defaults="tips = false")
    thread = await world.ask("ann", TITLE, CLEAR)
    assert "type /answerpin and the command" in await world.command("ann", "help")
    answer = await world.mention("ann", "close this", thread)
    assert ("changed nothing" in answer, "my @name and then solved" in answer) == (True, True)
    await bot.knows("close this")


async def test_a_forms_post_follows_its_updates_and_goes_when_its_asker_opts_out(start, world):
    bot = await start(f'form_bots = ["{WORKFLOW}"]', "tips = false")
    thread = await world.submit_form("ann", "No sound", "Since Monday")
    await bot.knows("No sound\nSince Monday")
    world.change(HELP, thread, text="Claimed by <@UBO>\n" + world.help.messages[thread]["text"])
    await bot.knows("Claimed")
    assert bot.cases()[0].thread.question.author == "UANN"
    await world.command("ann", "optout")
    await bot.restart()
    await bot.rest()
    assert bot.cases() == []


async def test_user_groups_that_the_app_may_not_read_give_no_rights_and_block_no_asker(start, world, caplog):
    world.groups["it"] = ["UCY"]
    world.scopes.remove("usergroups:read")
    await start('helpers = ["S0IT"]', "tips = false")
    thread = await world.ask("ann", TITLE, CLEAR)
    answer = await world.reply(thread, "cy", ANSWER)
    assert "vote" in await world.mark(thread, "cy", answer)
    assert "Marked" in await world.mark(thread, "ann", answer)
    assert "usergroups:read" in caplog.text


async def test_search_covers_the_channels_that_the_member_can_read(start, world):
    world.channels["C0STAFF"] = Channel("C0STAFF", is_private=True, members={BOT_USER, "UANN"})
    world.watched = [HELP, "C0STAFF"]
    world.help.members -= {"UBO", "UDEE"}
    world.users["UDEE"] = {"is_restricted": True}
    bot = await start('solved_reaction = "white_check_mark"', "tips = false")
    for channel, words in [(HELP, "public"), ("C0STAFF", "private")]:
        world.react(channel, "UANN", world.say(channel, "UANN", f"Printer jams in {words}"), "white_check_mark")
    await until(lambda: [case.feedback.declared for case in bot.cases()] == ["solved"] * 2, "both ticks")
    answers = [await world.command(name, "search printer jams", ELSEWHERE) for name in ("ann", "bo", "dee")]
    assert [("in public" in its, "in private" in its) for its in answers] == [
        (True, True),
        (True, False),
        (False, False),
    ]


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ("", None),
        ('solved_reaction = "white_check_mark"', "reactions:write"),
        ('helpers = ["@it"]', "usergroups:read"),
        ('helpers = ["it-team", "UCY"]', "'it-team' is neither"),
        ('digest_channel = "C0NOWHERE"', "digest_channel"),
        (f'digest_channel = "{ELSEWHERE}"', "from the private channel"),
    ],
)
async def test_doctor_asks_for_more_only_where_a_setting_needs_it(stopped_bot, world, settings, advice):
    world.scopes -= {"reactions:write", "usergroups:read"}
    world.help.is_private = True
    stopped_bot.config_path.write_text(stopped_bot.config_path.read_text() + settings)
    fixes = [line for line in (await answerpin(stopped_bot, "doctor")).output.splitlines() if "FIX" in line]
    assert [advice in line for line in fixes] == [True] * bool(advice)


@pytest.mark.parametrize("line", ['form_bots = ["Help desk"]', 'solved_reaction = "✅ or ✔️"'])
def test_a_name_in_place_of_an_id_or_emoji_is_refused(tmp_path, line):
    (path := tmp_path / "answerpin.toml").write_text(f'[communities.a]\nplatform = "slack"\nchannels = ["C1"]\n{line}')
    with pytest.raises(AnswerpinError, match=line.split()[0]):
        load_config(path)


async def test_an_export_gives_the_same_forms_and_ticks_as_the_workspace(stopped_bot, world, tmp_path):
    by_person, by_bot = [await world.submit_form("ann", "No sound", day) for day in ("Monday", "Friday")]
    world.tick(by_person, "bo")
    world.react(HELP, BOT_USER, by_bot, "white_check_mark")
    (export := tmp_path / "export").joinpath("help").mkdir(parents=True)
    (export / "channels.json").write_text(json.dumps([{"id": HELP, "name": "help"}]))
    (export / "users.json").write_text(json.dumps([{"id": BOT_USER, "is_bot": True}]))
    (export / "help/2026-01-01.json").write_text(json.dumps(list(world.help.messages.values())))
    assert WORKFLOW in (await answerpin(stopped_bot, "import", str(export))).output
    config = stopped_bot.config_path
    config.write_text(f'{config.read_text()}form_bots = ["{WORKFLOW}"]\nsolved_reaction = "white_check_mark"')
    await answerpin(stopped_bot, "import", str(export))
    stored = {
        case.thread.question.id: (case.thread.question.author, case.feedback.declared) for case in stopped_bot.cases()
    }
    assert stored == {by_person: ("UANN", "solved"), by_bot: ("UANN", None)}
