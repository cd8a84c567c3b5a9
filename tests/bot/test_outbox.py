"""Attempts whose outcome is unknown, as after a crash."""

from answerpin.bot.store import outbox
from answerpin.engine.events import Feedback, PinsSeen, ThreadRef
from tests.bot.simulated_bot import ANN, HERE, QUESTION, START, VAGUE, SimulatedBot, posted, solved


def about_to_pin(path=None):
    bot = SimulatedBot(path)
    events = [
        posted("q", "ann", "Why?", bot.now),
        posted("1", "bo", "so", bot.now),
        posted("2", "ann", "1=0.9!", bot.now + 1),
    ]
    bot.dispatcher.receive(events, bot.now)
    bot.evaluate()
    return bot


def begin(bot):
    return outbox.begin_next(bot.store, "help", bot.now)


def test_an_interrupted_note_is_looked_for_before_it_is_posted_again(tmp_path):
    bot = about_to_pin(tmp_path / "a.db")
    outbox.succeed(bot.store, begin(bot), None, bot.now)
    first = begin(bot)
    bot.store.close()
    bot = SimulatedBot(tmp_path / "a.db")
    find = begin(bot)
    assert (first.operation, find.operation) == ("post", "find")
    outbox.succeed(bot.store, find, None, bot.now)
    again = begin(bot)
    assert (again.operation, again.key) == ("post", first.key)
    outbox.succeed(bot.store, begin(bot), "found", bot.now)
    assert begin(bot) is None
    assert bot.shows == ("1", ("solved", "1"))


def test_an_interrupted_pin_is_no_label_and_is_undone_if_no_longer_wanted():
    bot = about_to_pin()
    assert begin(bot).operation == "pin"
    bot.dispatcher.receive([PinsSeen(HERE, frozenset("1"), bot.now + 1)], bot.now + 1)
    assert not bot.context.feedback.accepted
    bot.send(Feedback(HERE, "reject", "1", ANN, bot.now))
    assert bot.actions == [("unpin", "1")]


def test_nothing_is_sent_between_an_event_and_its_judgement():
    bot = about_to_pin()
    bot.dispatcher.receive([Feedback(HERE, "reject", "1", ANN, bot.now)], bot.now)
    assert begin(bot) is None


def test_a_judgement_that_an_event_overtook_is_dropped():
    bot = SimulatedBot()
    bot.ask()
    bot.dispatcher.receive([posted("1", "ann", "1=0.9!", bot.now)], bot.now)
    evaluation = bot.dispatcher.load(bot.thread_id, bot.now)
    bot.dispatcher.receive([Feedback(HERE, "reject", "1", ANN, bot.now)], bot.now)
    bot.dispatcher.commit(evaluation, *evaluation.evaluate())
    bot.wait()
    assert bot.actions == []


def test_a_step_that_an_outage_made_stale_is_not_sent():
    bot = about_to_pin()
    outbox.postpone(bot.store, begin(bot), bot.now, after=86_400)
    bot.now += 86_401
    bot.wait(1)
    assert bot.shows == (None, None)


def test_the_oldest_pin_is_retired_and_stays_retired():
    bot = SimulatedBot()
    for thread in "abc":
        bot.ask(f"Question {thread}?", ref=ThreadRef("help", "python", thread))
        bot.say("1", "bo")
        bot.say("thanks", "ann", "1=0.9!")
    assert outbox.begin_retirement(bot.store, bot.ref, keep=3) is None
    step = outbox.begin_retirement(bot.store, bot.ref, keep=2)
    outbox.succeed(bot.store, step, None, bot.now)
    bot.ref = step.ref
    bot.say("2", "ann", "still 1=0.9!")
    assert (step.ref.thread, bot.shows) == ("a", (None, ("solved", "1")))


def test_a_refused_unpin_is_tried_again_on_the_next_rejection():
    bot = solved()
    bot.dispatcher.receive([Feedback(HERE, "reject", "2", ANN, bot.now)], bot.now)
    bot.evaluate()
    outbox.skip(bot.store, begin(bot))
    bot.wait(1)
    assert bot.state.pin == "2"
    bot.press("reject", "2", ANN)
    assert bot.state.pin is None


def test_giving_up_on_one_pin_does_not_give_up_on_the_next():
    bot = about_to_pin()
    step = begin(bot)
    bot.dispatcher.receive([Feedback(HERE, "mark", "2", ANN, bot.now)], bot.now)
    bot.evaluate()
    outbox.skip(bot.store, step)
    bot.wait(1)
    assert bot.state.pin == "2"


def test_tips_that_cannot_be_edited_are_deleted():
    bot = SimulatedBot()
    bot.ask(VAGUE, title="help")
    bot.wait(130)
    bot.dispatcher.receive([posted("q", "ann", QUESTION, START, revised=bot.now)], bot.now)
    bot.evaluate()
    outbox.delete_instead(bot.store, begin(bot))
    bot.wait()
    assert bot.actions == [("tips", None), ("withdraw", None)]


def test_the_refusal_of_a_note_is_not_kept_as_it_may_name_a_member():
    bot = about_to_pin()
    outbox.skip(bot.store, begin(bot), "the thread is locked")
    outbox.skip(bot.store, begin(bot), "Sorry, ann is not accepting messages at the moment.")
    assert bot.store.column("SELECT refusal FROM outbox ORDER BY rowid") == ["the thread is locked", None]
