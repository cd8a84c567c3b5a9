from answerpin.bot.learning.registry import ModelRegistry
from answerpin.bot.store import dismissals
from answerpin.engine.events import Actor, ThreadRef
from tests.bot.simulated_bot import BO, MOD, QUESTION, VAGUE, SimulatedBot, posted
from tests.bot.test_follow_up import SECRET


def ask(bot, number, asker, dismisser=None, body=VAGUE):
    bot.ref = ThreadRef("help", "python", f"t{number}")
    bot.send(posted("q", asker, body, bot.now, ref=bot.ref))
    bot.wait(200)
    tips = bot.tips
    if dismisser:
        bot.tell("dismiss", None, dismisser)
    return tips


def test_only_dismissals_with_authority_count():
    bot = SimulatedBot()
    for number, dismisser in enumerate([Actor("ann"), MOD, BO, None]):
        tips = ask(bot, number, "ann", dismisser)
    assert tips
    assert dismissals.tip_counts(bot.store, "help") == [(tip, 4, 2, 1, 2) for tip in sorted(tips)]
    assert dismissals.tip_counts(bot.store, "another") == []


def test_one_person_mutes_nothing():
    bot = SimulatedBot()
    for number in range(12):
        ask(bot, number, f"asker{number}", MOD)
    assert dismissals.mute_unwanted(bot.store, "help", bot.now) == []


def test_many_askers_mute_a_tip_for_a_while():
    bot = SimulatedBot()
    registry = ModelRegistry(None, bot.store)
    for number in range(8):
        tips = ask(bot, number, f"asker{number}", Actor(f"asker{number}"))
    dismissals.mute_unwanted(bot.store, "help", bot.now)
    assert registry.muted_tips("help") == set(tips)
    assert registry.muted_tips("another") == set()
    dismissals.mute_unwanted(bot.store, "help", bot.now + 200 * 86_400)
    assert registry.muted_tips("help") == set()


def test_a_tip_that_most_askers_keep_is_not_muted():
    bot = SimulatedBot()
    for number in range(20):
        ask(bot, number, f"asker{number}", Actor(f"asker{number}") if number < 9 else None)
    assert dismissals.mute_unwanted(bot.store, "help", bot.now) == []


def test_the_warning_of_a_secret_is_never_muted():
    bot = SimulatedBot()
    for number in range(8):
        tips = ask(bot, number, f"asker{number}", Actor(f"asker{number}"), f"{QUESTION} {SECRET}")
    assert "exposed_secret" in tips
    dismissals.mute_unwanted(bot.store, "help", bot.now)
    assert "exposed_secret" not in dismissals.muted(bot.store, "help")
