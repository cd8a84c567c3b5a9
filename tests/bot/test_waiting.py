"""How long the bot waits for the asker in a slow thread."""

from tests.bot.desk import MOD, NOTHING, Desk, delete_note


def slow_thread(reply):
    desk = Desk()
    desk.ask()
    desk.wait(3600)
    desk.say("1", "bo", reply)
    return desk


def test_a_suggestion_waits_longer_in_a_slow_thread():
    desk = slow_thread("1=0.6")
    desk.wait(3 * 3600 - 60)
    assert desk.shows == NOTHING
    desk.wait(120)
    desk.say("2", "cy")
    desk.wait()
    assert desk.actions == [("suggest", "1")]


def test_an_unconfirmed_pin_waits_as_long_but_its_removal_does_not():
    desk = slow_thread("1=0.9")
    desk.wait(3 * 3600 - 60)
    assert desk.shows == NOTHING
    desk.wait(120)
    desk.say("2", "cy")
    desk.wait()
    assert desk.actions == [("pin", "1"), ("solved", "1")]
    desk.say("3", "cy", "1=0.1 3=0.6")
    desk.wait()
    assert desk.shows == NOTHING


def test_thanks_that_are_soon_taken_back_bring_no_pin():
    desk = slow_thread("1=0.6")
    desk.wait(4 * 3600)
    desk.say("2", "ann", "1=0.9")
    desk.wait(1800)
    assert desk.shows == (None, ("suggested", "1"))
    desk.say("3", "ann", "1=0.1")
    desk.wait(86_400)
    assert ("pin", "1") not in desk.actions


def test_a_confirmation_is_pinned_at_once_in_a_slow_thread():
    desk = slow_thread("an answer")
    desk.say("2", "ann", "1=0.9!")
    assert desk.state.pin == "1"


def test_a_pin_without_its_note_stays_through_the_longer_wait():
    desk = slow_thread("1=0.9")
    desk.wait(4 * 3600)
    delete_note(desk)
    desk.say("2", "cy")
    desk.wait()
    assert desk.shows == ("1", None)


def test_a_mark_that_is_taken_back_does_not_end_the_wait():
    desk = slow_thread("1=0.9")
    desk.wait()
    desk.press("mark", "1", MOD)
    desk.press("undo", "1", MOD)
    assert desk.shows == NOTHING
