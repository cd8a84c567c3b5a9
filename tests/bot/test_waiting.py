"""How long the bot waits for the asker in a slow thread."""

from tests.bot.simulated_bot import MOD, NOTHING, SimulatedBot, delete_note


def slow_thread(reply):
    bot = SimulatedBot()
    bot.ask()
    bot.wait(3600)
    bot.say("1", "bo", reply)
    return bot


def test_a_suggestion_waits_longer_in_a_slow_thread():
    bot = slow_thread("1=0.6")
    bot.wait(3 * 3600 - 60)
    assert bot.shows == NOTHING
    bot.wait(120)
    bot.say("2", "cy")
    bot.wait()
    assert bot.actions == [("suggest", "1")]


def test_an_unconfirmed_pin_waits_as_long_but_its_removal_does_not():
    bot = slow_thread("1=0.9")
    bot.wait(3 * 3600 - 60)
    assert bot.shows == NOTHING
    bot.wait(120)
    bot.say("2", "cy")
    bot.wait()
    assert bot.actions == [("pin", "1"), ("solved", "1")]
    bot.say("3", "cy", "1=0.1 3=0.6")
    bot.wait()
    assert bot.shows == NOTHING


def test_thanks_that_are_soon_taken_back_bring_no_pin():
    bot = slow_thread("1=0.6")
    bot.wait(4 * 3600)
    bot.say("2", "ann", "1=0.9")
    bot.wait(1800)
    assert bot.shows == (None, ("suggested", "1"))
    bot.say("3", "ann", "1=0.1")
    bot.wait(86_400)
    assert ("pin", "1") not in bot.actions


def test_a_confirmation_is_pinned_at_once_in_a_slow_thread():
    bot = slow_thread("an answer")
    bot.say("2", "ann", "1=0.9!")
    assert bot.state.pin == "1"


def test_a_pin_without_its_note_stays_through_the_longer_wait():
    bot = slow_thread("1=0.9")
    bot.wait(4 * 3600)
    delete_note(bot)
    bot.say("2", "cy")
    bot.wait()
    assert bot.shows == ("1", None)


def test_a_mark_that_is_taken_back_does_not_end_the_wait():
    bot = slow_thread("1=0.9")
    bot.wait()
    bot.press("mark", "1", MOD)
    bot.press("undo", "1", MOD)
    assert bot.shows == NOTHING


def test_an_own_fix_waits_for_the_pause_that_a_confirmed_reply_skips():
    bot = slow_thread("")
    bot.say("2", "ann", "2=0.95!")
    bot.wait(3 * 3600 - 60)
    assert bot.shows == NOTHING
    bot.wait(120)
    assert bot.actions == [("pin", "2"), ("solved", "2")]
