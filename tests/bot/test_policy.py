"""The behaviour table, through the real store, policy and outbox."""

import pytest

from answerpin.engine.events import Actor, Deleted, Feedback, PinsSeen, Place, Reacted, Skipped
from tests.bot.desk import ANN, BO, HERE, MOD, NOTHING, QUESTION, START, VAGUE, Desk, delete_note, posted, solved

PINNED = ("2", ("solved", "2"))


@pytest.mark.parametrize(
    ("probability", "mode", "expected"),
    [
        (0.9, "pin", ("1", ("solved", "1"))),
        (0.6, "pin", (None, ("suggested", "1"))),
        (0.4, "pin", NOTHING),
        (0.9, "suggest", (None, ("suggested", "1"))),
        (0.9, "observe", NOTHING),
    ],
)
def test_confidence_and_mode_decide_after_the_pause(probability, mode, expected):
    desk = Desk(mode=mode)
    desk.ask()
    desk.say("1", "bo", f"1={probability}")
    desk.wait(590)
    assert desk.shows == NOTHING
    desk.wait(20)
    assert desk.shows == expected


def test_a_channels_thresholds_override_the_models():
    desk = solved(pin_threshold=0.95)
    desk.wait()
    assert desk.shows == (None, ("suggested", "2"))


def test_a_burst_is_judged_as_one():
    desk = Desk()
    desk.ask()
    desk.say("1", "bo", "1=0.9")
    desk.wait(300)
    desk.say("2", "cy", "1=0 2=0.9!")
    desk.wait()
    assert desk.actions == [("pin", "2"), ("solved", "2")]


def test_a_clear_confirmation_ends_the_wait():
    assert solved().shows == PINNED


def test_chatter_does_not_shake_a_pin_but_real_doubt_removes_it():
    desk = solved()
    desk.say("4", "bo", "2=0.6")
    desk.wait()
    assert desk.actions == [("pin", "2"), ("solved", "2")]
    desk.say("5", "ann", "2=0.1")
    desk.wait()
    assert desk.shows == NOTHING


@pytest.mark.parametrize("by", [ANN, MOD])
def test_a_ruling_wins_and_can_be_undone(by):
    desk = solved()
    desk.press("reject", None, by)
    assert desk.shows == NOTHING
    desk.press("mark", "1", by)
    desk.press("mark", "1", by)
    assert desk.shows == ("1", ("marked", "1"))
    assert (list(desk.case.standing.accepted), list(desk.case.standing.rejected)) == (["1"], ["2"])
    desk.press("undo", None, by)
    assert desk.shows == NOTHING
    desk.press("undo", None, by)
    assert desk.shows == PINNED
    assert not desk.case.standing.accepted
    assert "nothing" in desk.press("undo", None, by)


def test_suggest_mode_pins_on_a_mark_and_observe_mode_never():
    for mode, expected in [("suggest", ("2", ("marked", "2"))), ("observe", NOTHING)]:
        desk = solved(mode=mode)
        desk.press("mark", "2", ANN)
        assert desk.shows == expected
        assert list(desk.case.standing.accepted) == ["2"]


def test_anyone_else_has_one_vote_and_moves_nothing():
    desk = solved()
    for press, reply in [("reject", "2"), ("mark", "1"), ("mark", "1")]:
        assert "vote" in desk.press(press, reply, BO)
    assert desk.shows == PINNED
    assert [(vote.verb, vote.reply) for vote in desk.case.standing.votes.values()] == [("mark", "1")]
    desk.press("undo", None, BO)
    assert not desk.case.standing.votes


def test_the_asker_cannot_undo_a_moderator_but_a_moderator_can_undo_the_asker():
    desk = solved()
    desk.press("mark", "1", MOD)
    desk.press("undo", None, ANN)
    assert desk.state.pin == "1"
    desk.press("mark", "3", ANN)
    desk.press("undo", None, MOD)
    assert desk.state.pin == "1"


@pytest.mark.parametrize("reply", ["q", "unknown"])
def test_only_a_reply_can_be_marked(reply):
    desk = solved()
    assert "cannot be the solution" in desk.press("mark", reply, MOD)
    assert desk.shows == PINNED


def test_unpinning_the_bots_pin_rejects_the_reply():
    desk = solved()
    desk.tell("unpin", "2", MOD)
    desk.wait()
    assert desk.shows == NOTHING
    assert list(desk.case.standing.rejected) == ["2"]
    assert ("unpin", "2") not in desk.actions


def test_a_bystanders_unpin_starts_no_pin_war():
    desk = solved()
    desk.tell("unpin", "2", BO)
    desk.say("4", "bo", "more")
    desk.wait()
    assert desk.actions.count(("pin", "2")) == 1
    assert not desk.case.standing.rejected


def test_a_humans_pin_is_a_label_and_is_never_removed():
    desk = solved()
    desk.tell("pin", "1", MOD)
    assert desk.shows == NOTHING
    assert list(desk.case.standing.accepted) == ["1"]
    desk.press("mark", "1", ANN)
    assert "leave people's pins alone" in desk.press("reject", "1", ANN)
    assert not [action for action in desk.actions if action[1] == "1"]


def test_taking_back_ones_own_pin_leaves_no_label_and_no_new_pin():
    desk = Desk()
    desk.ask()
    desk.say("1", "bo", "1=0.9")
    desk.tell("pin", "1", MOD)
    desk.tell("unpin", "1", MOD)
    desk.wait()
    assert (desk.shows, desk.case.standing.accepted, desk.case.standing.rejected) == (NOTHING, {}, {})


def test_the_bots_own_pin_never_becomes_a_label():
    desk = solved()
    desk.send(PinsSeen(HERE, frozenset("2"), desk.now))
    desk.tell("pin", "2", None)
    desk.send(PinsSeen(HERE, frozenset(), START))  # Fetched before the bot pinned.
    assert (desk.shows, desk.case.standing.accepted, desk.case.standing.rejected) == (PINNED, {}, {})


def test_a_list_of_pins_shows_what_humans_changed():
    desk = solved()
    desk.send(PinsSeen(HERE, frozenset("1"), desk.now))
    assert (list(desk.case.standing.accepted), list(desk.case.standing.rejected)) == (["1"], ["2"])


def test_an_emoji_marks_only_where_the_config_says_so():
    plain, marking = solved(), solved(mark_emoji=frozenset({"✅"}))
    for desk in (plain, marking):
        desk.send(Reacted(HERE, "1", ANN, ":white_check_mark:", desk.now))
    assert (plain.state.pin, plain.case.thread.replies[0].reactions[0].emoji) == ("2", "✅")
    assert (marking.state.pin, marking.case.thread.replies[0].reactions) == ("1", ())
    marking.send(Reacted(HERE, "1", Actor("ann"), "✅", marking.now, added=False))
    assert marking.shows == PINNED


@pytest.mark.parametrize("post", ["2", "q", None])
def test_deletion_takes_the_pin_and_note_away(post):
    desk = solved()
    desk.send(Deleted(HERE, post))
    assert desk.shows == NOTHING


def test_thanks_after_a_missing_message_credit_nobody():
    desk = Desk()
    desk.ask()
    desk.say("1", "bo")
    desk.send(Skipped(HERE, "2", desk.now))
    desk.say("3", "ann", "1=0.9!")
    desk.wait()
    assert desk.shows == NOTHING


def test_a_message_deleted_after_the_thanks_changes_nothing():
    desk = solved()
    desk.say("4", "spammer")
    desk.say("5", "bo")
    desk.send(Deleted(HERE, "4"))
    desk.wait()
    assert desk.shows == PINNED


def test_a_note_that_a_moderator_deleted_is_not_posted_again():
    desk = solved()
    delete_note(desk)
    desk.say("4", "bo")
    desk.wait()
    assert desk.shows == ("2", None)


@pytest.mark.parametrize(("source", "delay"), [("history", 5), ("read", 13 * 3600)])
def test_the_bot_is_quiet_on_history(source, delay):
    desk = Desk()
    desk.now += delay
    events = [posted("q", "ann", VAGUE, START), posted("1", "bo", "1=0.9", START + 200)]
    desk.send(*events, source=source)
    desk.wait(3600)
    desk.send(*events, source="read")
    assert desk.actions == []
    desk.press("mark", "1", MOD)
    assert desk.state.pin == "1"


def test_tips_wait_for_the_question_to_finish_then_shrink_and_go():
    desk = Desk()
    desk.ask(VAGUE, title="help")
    assert desk.tips == []
    desk.wait(130)
    before = desk.tips
    desk.edit("q", "ann", QUESTION)
    assert 0 < len(desk.tips) < len(before) <= 3
    desk.ask(VAGUE, title="Why does int() refuse a decimal string?")
    assert desk.state.tips is None


def test_tips_go_when_the_asker_supplies_what_was_missing():
    desk = Desk()
    desk.ask("My login page doesn't work, what is wrong?")
    desk.wait(130)
    assert desk.tips
    desk.say("1", "bo", "What is the error?")
    desk.say("2", "ann", "```\nKeyError: 'user'\n```")
    assert desk.tips == []


def test_no_tips_where_someone_is_already_helping():
    desk = Desk()
    desk.ask(VAGUE)
    desk.say("1", "bo")
    desk.wait()
    assert desk.actions == []


def test_tips_can_be_dismissed_by_the_asker_or_switched_off():
    desk = Desk()
    desk.ask(VAGUE)
    desk.wait(130)
    given = desk.tips
    assert "Only the asker" in desk.press("dismiss", None, BO)
    assert desk.tips == given != []
    desk.press("dismiss", None, ANN)
    assert desk.tips == []
    for quiet in (Desk(tips=False), Desk(tips_off=frozenset(given))):
        quiet.ask(VAGUE)
        quiet.wait()
        assert not set(quiet.tips) & set(given)


def test_a_tick_or_pin_on_the_question_does_not_displace_a_mark():
    desk = solved(mark_emoji=frozenset({"✅"}))
    desk.press("mark", "1", ANN)
    desk.send(Reacted(HERE, "q", ANN, "✅", desk.now))
    desk.tell("pin", "q", MOD)
    assert desk.shows == ("1", ("marked", "1"))


def test_deleting_the_answer_does_not_make_the_thread_look_new():
    desk = Desk()
    desk.ask(VAGUE)
    desk.say("1", "bo")
    desk.say("2", "ann", "thanks")
    desk.send(Deleted(HERE, "1"))
    desk.wait()
    assert desk.actions == []


def test_a_pin_that_the_platform_credits_to_the_bot_is_no_label_in_a_new_database():
    desk = Desk()
    desk.send(posted("q", "ann", QUESTION, START), posted("1", "bo", "so", START + 1), source="history")
    desk.send(PinsSeen(HERE, frozenset("1"), desk.now, ours=frozenset("1")), source="history")
    assert not desk.case.standing.accepted


def test_a_pin_without_its_note_does_not_flicker():
    desk = solved()
    delete_note(desk)
    for post in "456":
        desk.say(post, "bo")
        desk.wait()
    assert desk.actions == [("pin", "2"), ("solved", "2")]


def test_accepting_another_bots_answer_silences_the_model():
    desk = solved()
    desk.send(Skipped(HERE, "4", desk.now))
    desk.tell("pin", "4", ANN)
    desk.wait()
    assert (desk.shows, desk.case.standing.accepted) == (NOTHING, {})


def test_one_unpin_reported_twice_is_no_rejection():
    desk = solved()
    desk.tell("pin", "1", MOD)
    desk.send(PinsSeen(HERE, frozenset(), desk.now))
    desk.tell("unpin", "1", MOD)
    assert not desk.case.standing.rejected


@pytest.mark.parametrize("first", ["mark", "reject", None])
def test_an_undo_does_not_let_the_model_loose_on_history(first):
    desk = Desk()
    desk.now += 400 * 86_400
    desk.send(posted("q", "ann", QUESTION, START), posted("1", "bo", "1=0.9", START + 1), source="history")
    if first:
        desk.press(first, "1", MOD)
    desk.press("undo", None, MOD)
    assert desk.shows == NOTHING


def test_an_undo_brings_back_an_old_pin():
    desk = solved()
    desk.wait(5 * 86_400)
    desk.press("reject", "2", ANN)
    desk.press("undo", None, ANN)
    assert desk.shows == PINNED


def test_a_mark_that_arrives_late_still_moves_the_pin():
    desk = solved()
    made = desk.now
    desk.wait(86_400)
    desk.send(Feedback(HERE, "mark", "1", ANN, made))
    assert desk.shows == ("1", ("marked", "1"))


def test_tips_come_on_time_and_once_or_not_at_all():
    late = Desk()
    late.now += 3600
    late.send(posted("q", "ann", VAGUE, START), source="read")
    assert late.actions == []
    desk = Desk()
    desk.ask(VAGUE)
    desk.wait(130)
    desk.say("1", "ann", "1=0.9!")
    desk.press("reject", "1", ANN)
    assert (desk.actions.count(("tips", None)), desk.tips) == (1, [])


def test_no_tips_for_a_question_that_runs_on_into_another_thread():
    desk = Desk()
    desk.ask("My deploy doesn't work, what is wrong?")
    desk.ask(VAGUE, place=Place("help", "python", "next"))
    desk.wait()
    assert desk.actions == []
