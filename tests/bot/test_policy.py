"""The behaviour table, through the real store, policy and outbox."""

import pytest

from answerpin.engine.events import Actor, Deleted, Feedback, PinsSeen, Reacted, Skipped, ThreadRef
from tests.bot.simulated_bot import (
    ANN,
    BO,
    HERE,
    MOD,
    NOTHING,
    QUESTION,
    START,
    VAGUE,
    SimulatedBot,
    delete_note,
    posted,
    solved,
)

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
    bot = SimulatedBot(mode=mode)
    bot.ask()
    bot.say("1", "bo", f"1={probability}")
    bot.wait(590)
    assert bot.shows == NOTHING
    bot.wait(20)
    assert bot.shows == expected


def test_a_channels_thresholds_override_the_models():
    bot = solved(pin_threshold=0.95)
    bot.wait()
    assert bot.shows == (None, ("suggested", "2"))


def test_a_burst_is_judged_as_one():
    bot = SimulatedBot()
    bot.ask()
    bot.say("1", "bo", "1=0.9")
    bot.wait(300)
    bot.say("2", "cy", "1=0 2=0.9!")
    bot.wait()
    assert bot.actions == [("pin", "2"), ("solved", "2")]


def test_a_clear_confirmation_ends_the_wait():
    assert solved().shows == PINNED


def test_chatter_does_not_shake_a_pin_but_real_doubt_removes_it():
    bot = solved()
    bot.say("4", "bo", "2=0.6")
    bot.wait()
    assert bot.actions == [("pin", "2"), ("solved", "2")]
    bot.say("5", "ann", "2=0.1")
    bot.wait()
    assert bot.shows == NOTHING


@pytest.mark.parametrize("by", [ANN, MOD])
def test_a_ruling_wins_and_can_be_undone(by):
    bot = solved()
    bot.press("reject", None, by)
    assert bot.shows == NOTHING
    bot.press("mark", "1", by)
    bot.press("mark", "1", by)
    assert bot.shows == ("1", ("marked", "1"))
    assert (list(bot.context.feedback.accepted), list(bot.context.feedback.rejected)) == (["1"], ["2"])
    bot.press("undo", None, by)
    assert bot.shows == NOTHING
    bot.press("undo", None, by)
    assert bot.shows == PINNED
    assert not bot.context.feedback.accepted
    assert "nothing" in bot.press("undo", None, by)


def test_suggest_mode_pins_on_a_mark_and_observe_mode_never():
    for mode, expected in [("suggest", ("2", ("marked", "2"))), ("observe", NOTHING)]:
        bot = solved(mode=mode)
        bot.press("mark", "2", ANN)
        assert bot.shows == expected
        assert list(bot.context.feedback.accepted) == ["2"]


def test_anyone_else_has_one_vote_and_moves_nothing():
    bot = solved()
    for press, reply in [("reject", "2"), ("mark", "1"), ("mark", "1")]:
        assert "vote" in bot.press(press, reply, BO)
    assert bot.shows == PINNED
    assert [(vote.verb, vote.reply) for vote in bot.context.feedback.votes.values()] == [("mark", "1")]
    bot.press("undo", None, BO)
    assert not bot.context.feedback.votes


def test_the_asker_cannot_undo_a_moderator_but_a_moderator_can_undo_the_asker():
    bot = solved()
    bot.press("mark", "1", MOD)
    bot.press("undo", None, ANN)
    assert bot.state.pin == "1"
    bot.press("mark", "3", ANN)
    bot.press("undo", None, MOD)
    assert bot.state.pin == "1"


@pytest.mark.parametrize("reply", ["q", "unknown"])
def test_only_a_reply_can_be_marked(reply):
    bot = solved()
    assert "cannot be the solution" in bot.press("mark", reply, MOD)
    assert bot.shows == PINNED


def test_unpinning_the_bots_pin_rejects_the_reply():
    bot = solved()
    bot.tell("unpin", "2", MOD)
    bot.wait()
    assert bot.shows == NOTHING
    assert list(bot.context.feedback.rejected) == ["2"]
    assert ("unpin", "2") not in bot.actions


def test_a_bystanders_unpin_starts_no_pin_war():
    bot = solved()
    bot.tell("unpin", "2", BO)
    bot.say("4", "bo", "more")
    bot.wait()
    assert bot.actions.count(("pin", "2")) == 1
    assert not bot.context.feedback.rejected


def test_a_humans_pin_is_a_label_and_is_never_removed():
    bot = solved()
    bot.tell("pin", "1", MOD)
    assert bot.shows == NOTHING
    assert list(bot.context.feedback.accepted) == ["1"]
    bot.press("mark", "1", ANN)
    assert "leave people's pins alone" in bot.press("reject", "1", ANN)
    assert not [action for action in bot.actions if action[1] == "1"]


def test_taking_back_ones_own_pin_leaves_no_label_and_no_new_pin():
    bot = SimulatedBot()
    bot.ask()
    bot.say("1", "bo", "1=0.9")
    bot.tell("pin", "1", MOD)
    bot.tell("unpin", "1", MOD)
    bot.wait()
    assert (bot.shows, bot.context.feedback.accepted, bot.context.feedback.rejected) == (NOTHING, {}, {})


def test_the_bots_own_pin_never_becomes_a_label():
    bot = solved()
    bot.send(PinsSeen(HERE, frozenset("2"), bot.now))
    bot.tell("pin", "2", None)
    bot.send(PinsSeen(HERE, frozenset(), START))  # Fetched before the bot pinned.
    assert (bot.shows, bot.context.feedback.accepted, bot.context.feedback.rejected) == (PINNED, {}, {})


def test_a_list_of_pins_shows_what_humans_changed():
    bot = solved()
    bot.send(PinsSeen(HERE, frozenset("1"), bot.now))
    assert (list(bot.context.feedback.accepted), list(bot.context.feedback.rejected)) == (["1"], ["2"])


def test_an_emoji_marks_only_where_the_config_says_so():
    plain, marking = solved(), solved(mark_emoji=frozenset({"✅"}))
    for bot in (plain, marking):
        bot.send(Reacted(HERE, "1", ANN, ":white_check_mark:", bot.now))
    assert (plain.state.pin, plain.context.thread.replies[0].reactions[0].emoji) == ("2", "✅")
    assert (marking.state.pin, marking.context.thread.replies[0].reactions) == ("1", ())
    marking.send(Reacted(HERE, "1", Actor("ann"), "✅", marking.now, added=False))
    assert marking.shows == PINNED


@pytest.mark.parametrize("post", ["2", "q", None])
def test_deletion_takes_the_pin_and_note_away(post):
    bot = solved()
    bot.send(Deleted(HERE, post))
    assert bot.shows == NOTHING


def test_thanks_after_a_missing_message_credit_nobody():
    bot = SimulatedBot()
    bot.ask()
    bot.say("1", "bo")
    bot.send(Skipped(HERE, "2", bot.now))
    bot.say("3", "ann", "1=0.9!")
    bot.wait()
    assert bot.shows == NOTHING


def test_a_message_deleted_after_the_thanks_changes_nothing():
    bot = solved()
    bot.say("4", "spammer")
    bot.say("5", "bo")
    bot.send(Deleted(HERE, "4"))
    bot.wait()
    assert bot.shows == PINNED


def test_a_note_that_a_moderator_deleted_is_not_posted_again():
    bot = solved()
    delete_note(bot)
    bot.say("4", "bo")
    bot.wait()
    assert bot.shows == ("2", None)


@pytest.mark.parametrize(("source", "delay"), [("history", 5), ("read", 13 * 3600)])
def test_the_bot_is_quiet_on_history(source, delay):
    bot = SimulatedBot()
    bot.now += delay
    events = [posted("q", "ann", VAGUE, START), posted("1", "bo", "1=0.9", START + 200)]
    bot.send(*events, source=source)
    bot.wait(3600)
    bot.send(*events, source="read")
    assert bot.actions == []
    bot.press("mark", "1", MOD)
    assert bot.state.pin == "1"


def test_tips_wait_for_the_question_to_finish_then_shrink_and_go():
    bot = SimulatedBot()
    bot.ask(VAGUE, title="help")
    assert bot.tips == []
    bot.wait(130)
    before = bot.tips
    bot.edit("q", "ann", QUESTION)
    assert 0 < len(bot.tips) < len(before) <= 3
    bot.ask(VAGUE, title="Why does int() refuse a decimal string?")
    assert bot.state.tips is None


def test_tips_go_when_the_asker_supplies_what_was_missing():
    bot = SimulatedBot()
    bot.ask("My login page doesn't work, what is wrong?")
    bot.wait(130)
    assert bot.tips
    bot.say("1", "bo", "What is the error?")
    bot.say("2", "ann", "```\nKeyError: 'user'\n```")
    assert bot.tips == []


def test_no_tips_where_someone_is_already_helping():
    bot = SimulatedBot()
    bot.ask(VAGUE)
    bot.say("1", "bo")
    bot.wait()
    assert bot.actions == []


def test_tips_can_be_dismissed_by_the_asker_or_switched_off():
    bot = SimulatedBot()
    bot.ask(VAGUE)
    bot.wait(130)
    given = bot.tips
    assert "Only the asker" in bot.press("dismiss", None, BO)
    assert bot.tips == given != []
    bot.press("dismiss", None, ANN)
    assert bot.tips == []
    for quiet in (SimulatedBot(tips=False), SimulatedBot(tips_off=frozenset(given))):
        quiet.ask(VAGUE)
        quiet.wait()
        assert not set(quiet.tips) & set(given)


def test_a_tick_or_pin_on_the_question_does_not_displace_a_mark():
    bot = solved(mark_emoji=frozenset({"✅"}))
    bot.press("mark", "1", ANN)
    bot.send(Reacted(HERE, "q", ANN, "✅", bot.now))
    bot.tell("pin", "q", MOD)
    assert bot.shows == ("1", ("marked", "1"))


def test_deleting_the_answer_does_not_make_the_thread_look_new():
    bot = SimulatedBot()
    bot.ask(VAGUE)
    bot.say("1", "bo")
    bot.say("2", "ann", "thanks")
    bot.send(Deleted(HERE, "1"))
    bot.wait()
    assert bot.actions == []


def test_a_pin_that_the_platform_credits_to_the_bot_is_no_label_in_a_new_database():
    bot = SimulatedBot()
    bot.send(posted("q", "ann", QUESTION, START), posted("1", "bo", "so", START + 1), source="history")
    bot.send(PinsSeen(HERE, frozenset("1"), bot.now, ours=frozenset("1")), source="history")
    assert not bot.context.feedback.accepted


def test_a_pin_without_its_note_does_not_flicker():
    bot = solved()
    delete_note(bot)
    for post in "456":
        bot.say(post, "bo")
        bot.wait()
    assert bot.actions == [("pin", "2"), ("solved", "2")]


def test_accepting_another_bots_answer_silences_the_model():
    bot = solved()
    bot.send(Skipped(HERE, "4", bot.now))
    bot.tell("pin", "4", ANN)
    bot.wait()
    assert (bot.shows, bot.context.feedback.accepted) == (NOTHING, {})


def test_one_unpin_reported_twice_is_no_rejection():
    bot = solved()
    bot.tell("pin", "1", MOD)
    bot.send(PinsSeen(HERE, frozenset(), bot.now))
    bot.tell("unpin", "1", MOD)
    assert not bot.context.feedback.rejected


@pytest.mark.parametrize("first", ["mark", "reject", None])
def test_an_undo_does_not_let_the_model_loose_on_history(first):
    bot = SimulatedBot()
    bot.now += 400 * 86_400
    bot.send(posted("q", "ann", QUESTION, START), posted("1", "bo", "1=0.9", START + 1), source="history")
    if first:
        bot.press(first, "1", MOD)
    bot.press("undo", None, MOD)
    assert bot.shows == NOTHING


def test_an_undo_brings_back_an_old_pin():
    bot = solved()
    bot.wait(5 * 86_400)
    bot.press("reject", "2", ANN)
    bot.press("undo", None, ANN)
    assert bot.shows == PINNED


def test_a_mark_that_arrives_late_still_moves_the_pin():
    bot = solved()
    made = bot.now
    bot.wait(86_400)
    bot.send(Feedback(HERE, "mark", "1", ANN, made))
    assert bot.shows == ("1", ("marked", "1"))


def test_tips_come_on_time_and_once_or_not_at_all():
    late = SimulatedBot()
    late.now += 3600
    late.send(posted("q", "ann", VAGUE, START), source="read")
    assert late.actions == []
    bot = SimulatedBot()
    bot.ask(VAGUE)
    bot.wait(130)
    bot.say("1", "ann", "1=0.9!")
    bot.press("reject", "1", ANN)
    assert (bot.actions.count(("tips", None)), bot.tips) == (1, [])


def test_no_tips_for_a_question_that_runs_on_into_another_thread():
    bot = SimulatedBot()
    bot.ask("My deploy doesn't work, what is wrong?")
    bot.ask(VAGUE, ref=ThreadRef("help", "python", "next"))
    bot.wait()
    assert bot.actions == []
