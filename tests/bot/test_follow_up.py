"""The warning about a secret, the reminder and closing, through the real store, policy and outbox."""

import pytest

from answerpin.bot.store import outbox
from answerpin.engine.events import Actor, Deleted, Described, Feedback, Skipped

from .simulated_bot import ANN, BO, HERE, MOD, QUESTION, SimulatedBot, posted, solved
from .test_states import DAY, replied, tag, tagging, tick

HOUR = 3600
SECRET = "my key is " + "ghp_" + "Zx81kQp0Lm2Nv7Rt4Yw9Bc3Df6Gh5Js1Ua8E"
RUSSIAN = "Почему программа падает при втором запуске, хотя ключ верный и файл на месте?"


def kinds(bot):
    return [kind for kind, _ in bot.actions]


def test_a_secret_in_any_message_is_warned_of_once_until_it_is_gone():
    bot = replied()
    bot.say("3", "bo", SECRET)
    bot.say("4", "ann", "hm")
    assert bot.actions == [("warn", "3")]
    bot.say("5", "ann", SECRET)
    bot.edit("5", "ann", "my key is hidden")
    bot.wait()
    assert bot.actions == [("warn", "3"), ("withdraw", None), ("warn", "5"), ("withdraw", None)]


def test_a_secret_in_the_question_is_for_the_tips_unless_there_are_none():
    bot = SimulatedBot()
    bot.ask(f"{QUESTION} {SECRET}")
    bot.wait()
    assert "exposed_secret" in bot.tips
    bot.press("dismiss", None, ANN)
    assert kinds(bot) == ["tips", "withdraw"]
    bot = SimulatedBot()
    bot.ask(f"{QUESTION} {SECRET}")
    bot.say("1", "bo")
    assert bot.actions == [("warn", "q")]


@pytest.mark.parametrize(
    ("title", "messages", "warned"),
    [
        (None, [f"{RUSSIAN} {SECRET}"], "q"),
        (None, [RUSSIAN, SECRET], "1"),
        (f"Не работает ключ {SECRET.split()[-1]}", [RUSSIAN], "q"),
    ],
    ids=["question", "second message", "title"],
)
def test_a_secret_is_warned_of_in_a_language_that_gets_no_tips(title, messages, warned):
    bot = SimulatedBot()
    bot.ask(messages[0], title)
    for body in messages[1:]:
        bot.say("1", "ann", body)
    bot.wait()
    bot.say("2", "bo")
    bot.wait()
    assert bot.actions == [("warn", warned)]


def test_a_secret_in_the_title_is_warned_of_once_until_the_thread_is_renamed():
    bot = SimulatedBot()
    bot.ask(title=SECRET)
    bot.wait()
    assert kinds(bot) == ["tips"]
    bot = SimulatedBot()
    bot.ask(title=SECRET)
    bot.say("1", "bo")
    bot.send(Described(HERE, bot.now, "My key is refused"))
    assert bot.actions == [("warn", "q"), ("withdraw", None)]


def test_the_author_withdraws_a_warning_and_a_bystander_does_not():
    bot = replied(SECRET)
    assert "Only" in bot.press("handled", "2", BO)
    assert bot.state.warning
    bot.press("handled", None, Actor("cy"))
    assert bot.state.warning is None


@pytest.mark.parametrize("options", [{"mode": "observe"}, {"tips": False}, {"tips_off": frozenset({"exposed_secret"})}])
def test_no_warning_where_it_is_turned_off(options):
    assert replied(SECRET, **options).actions == []


def test_an_old_secret_and_a_deleted_warning_stay_quiet():
    bot = SimulatedBot()
    bot.send(posted("q", "ann", QUESTION, bot.now - DAY), posted("1", "bo", SECRET, bot.now - DAY + 1))
    bot.say("2", "cy", SECRET)
    bot.send(Deleted(HERE, bot.store.value("SELECT note FROM outbox WHERE slot = 'warning'")))
    bot.say("3", "ann", "hm")
    assert bot.actions == [("warn", "2")]


def test_a_quiet_asker_is_reminded_once_and_the_reminder_goes_when_solved():
    bot = replied(remind_after_hours=24)
    bot.wait(23 * HOUR)
    assert bot.actions == []
    bot.wait(2 * HOUR)
    bot.press("solved", None, ANN)
    bot.press("undo", None, ANN)
    bot.say("3", "bo", "still there?")
    bot.wait(3 * DAY)
    assert kinds(bot) == ["remind", "withdraw"]


@pytest.mark.parametrize(
    "then",
    [
        lambda bot: bot.say("3", "ann", "no luck"),
        lambda bot: bot.say("3", "cy", "2=0.9!"),
        lambda bot: bot.press("nonquestion", None, MOD),
        lambda bot: tag(bot, "solved"),
        lambda bot: bot.send(Skipped(HERE, "3", bot.now)),
    ],
    ids=["the asker spoke last", "pinned", "not a question", "tagged", "an unseen message"],
)
def test_no_reminder_where_the_asker_owes_nothing(then):
    bot = replied(remind_after_hours=24)
    then(bot)
    bot.wait(3 * DAY)
    assert "remind" not in kinds(bot)


def test_reminders_are_off_by_default_and_never_reach_back_into_history():
    bot = replied()
    bot.wait(9 * DAY)
    old = SimulatedBot(remind_after_hours=24)
    old.send(posted("q", "ann", QUESTION, old.now - 9 * DAY), posted("1", "bo", "hm", old.now - 8 * DAY))
    old.wait(DAY)
    assert bot.actions == old.actions == []


def test_a_person_s_word_closes_after_a_wait_and_undo_reopens_first():
    bot = replied("", tagging(close_solved=True))
    bot.press("mark", "2", ANN)
    bot.wait(500)
    assert kinds(bot) == ["pin", "marked", "badge"]
    bot.wait(200)
    bot.press("undo", None, ANN)
    assert kinds(bot)[3:] == ["close", "reopen", "unpin", "withdraw", "unbadge"]


def test_a_thread_is_closed_only_after_all_else_is_shown():
    bot = replied(close_solved=True, close_wait_seconds=0)
    bot.dispatcher.receive([Feedback(HERE, "mark", "2", ANN, bot.now)], bot.now)
    bot.evaluate()
    outbox.postpone(bot.store, outbox.begin_next(bot.store, "help", bot.now), bot.now, 30)
    bot.wait(10)
    assert kinds(bot) == ["marked"]
    bot.wait(30)
    assert kinds(bot) == ["marked", "pin", "close"]


def test_the_bot_reopens_to_move_the_pin_but_leaves_a_revived_thread_open():
    bot = replied(close_solved=True)
    bot.press("mark", "2", ANN)
    bot.wait()
    bot.press("mark", "1", MOD)
    bot.wait()
    bot.say("3", "bo", "one more thing")
    bot.wait(DAY)
    assert kinds(bot)[2:] == ["close", "reopen", "unpin", "pin", "marked", "close"]


def test_neither_the_model_nor_a_bystander_closes_a_thread():
    pinned = solved(close_solved=True)
    ticked = replied(close_solved=True, solved_emoji=frozenset("✅"))
    tick(ticked, BO)
    for bot in (pinned, ticked):
        bot.wait(HOUR)
        assert "close" not in kinds(bot)
    tick(ticked, MOD)
    assert "close" in kinds(ticked)
