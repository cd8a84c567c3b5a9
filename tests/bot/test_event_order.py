"""Any duplication or reordering of a thread's events ends in the same state."""

from hypothesis import given, settings
from hypothesis import strategies as st

from answerpin.engine.events import Deleted, Described, Feedback, Reacted, Skipped
from tests.bot.simulated_bot import ANN, BO, HERE, MOD, QUESTION, START, VAGUE, SimulatedBot, posted

REPLIES = ["1", "2", "3", "4"]
replies, actors = st.sampled_from(REPLIES), st.sampled_from([ANN, BO, MOD])
questions = st.sampled_from([QUESTION, VAGUE])
bodies = st.builds("{}={}{}".format, replies, st.sampled_from([0.1, 0.4, 0.6, 0.9]), st.sampled_from(["", "!"]))


@st.composite
def histories(draw, verbs):
    at, posts = START, {"q": ("ann", START)}
    events = [Described(HERE, START, "help"), posted("q", "ann", draw(questions), START)]
    for reply in REPLIES:
        at += draw(st.sampled_from([5, 50, 130]))
        posts[reply] = (draw(st.sampled_from(["ann", "bo", "cy", None])), at)
        events.append(posted(reply, posts[reply][0], draw(bodies), at) if posts[reply][0] else Skipped(HERE, reply, at))
    for kind in draw(st.lists(st.sampled_from(["edit", "delete", "react", "title", "tell", "tell"]), max_size=8)):
        at += 1
        post = draw(st.sampled_from(list(posts)))
        author, created = posts[post]
        if kind == "edit" and author:
            events.append(posted(post, author, draw(questions if post == "q" else bodies), created, revised=at))
        elif kind == "delete":
            events.append(Deleted(HERE, post))
        elif kind == "react":
            events.append(Reacted(HERE, post, draw(actors), draw(st.sampled_from("👍✅")), at, draw(st.booleans())))
        elif kind == "title":
            events.append(Described(HERE, at, draw(st.sampled_from(["help me", "Why does int() refuse '1.5'?"]))))
        elif kind == "tell":
            events.append(Feedback(HERE, draw(st.sampled_from(verbs)), draw(replies), draw(actors), at))
    repeats = draw(st.lists(st.sampled_from(events), max_size=5))
    return events, draw(st.permutations(events + repeats))


def outcome(events):
    """The bot judges and acts after each event, so a different order takes it through different states."""
    bot = SimulatedBot(mark_emoji=frozenset("✅"), settle_seconds=100, tips_wait_seconds=30)
    bot.now += 700
    for event in events:
        bot.send(event)
    bot.wait(3600)  # Longer than any of these threads must be quiet.
    return bot


@settings(max_examples=150)
@given(histories(["mark", "reject", "undo", "dismiss"]))
def test_the_thread_ends_up_showing_the_same(history):
    ordered, shuffled = map(outcome, history)
    assert shuffled.state == ordered.state
    assert shuffled.context == ordered.context


@settings(max_examples=100)
@given(histories(["mark", "reject", "undo", "pin", "unpin"]))
def test_labels_are_the_same_with_peoples_pins_too(history):
    ordered, shuffled = map(outcome, history)
    assert shuffled.context == ordered.context
    assert shuffled.state.answer == ordered.state.answer
