"""A thread's state, the community's own signals and the words "solved" and "not a question"."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from answerpin.adapters.settings import Badge, CommunitySettings
from answerpin.bot.config import Config
from answerpin.bot.store import erasure, moderation, schedule, signals
from answerpin.engine.events import Actor, Described, Feedback, FormBot, Posted, Reacted, Skipped, Snapshot, ThreadRef
from answerpin.engine.policy.settings import ChannelSettings
from answerpin.engine.policy.states import predicted_state, solved_signal
from answerpin.engine.predictions import RankedReply, Status
from answerpin.engine.threads import Post

from .simulated_bot import ANN, BO, HERE, MOD, NOTHING, SimulatedBot, posted, solved
from .test_commands import answerpin, bare, write

HELPER = Actor("hal", helper=True)
DAY = 86_400
SCOPE = moderation.Scope("help")


class Tagging(CommunitySettings, frozen=True, kw_only=True, tag="tagging"):
    badge = Badge("tag", "Solved")


def tagging(**options):
    """A bot whose community has a solved tag."""
    channels = {"python": ChannelSettings(**options)}
    return SimulatedBot(config=Config(communities={"help": Tagging(name="help", channels=channels)}))


def replied(scores="", bot=None, **options):
    """Two replies and no word from the asker."""
    bot = bot or SimulatedBot(**options)
    bot.ask()
    bot.say("1", "bo")
    bot.say("2", "cy", f"try this {scores}")
    return bot


def state(bot):
    return bot.store.value("SELECT state FROM threads WHERE id = ?", bot.thread_id)


def tag(bot, *tags, title=None, source="live"):
    bot.send(Described(bot.ref, bot.now, title, tags), source=source)


def tick(bot, by, *, added=True):
    bot.send(Reacted(bot.ref, "q", by, "✅", bot.now, added))


def test_history_without_a_reply_is_scored_last_and_leaves_the_queue_if_it_is_no_question():
    bot = SimulatedBot()
    other = ThreadRef("help", "python", "older")
    older = [
        posted(*post, bot.now - DAY + n, ref=other) for n, post in enumerate([("q", "ann", "?"), ("1", "bo", "!")])
    ]
    bot.send(*older, posted("q", "ann", "Version 2 is out!", bot.now), source="history")
    assert moderation.unscored(bot.store, SCOPE)[1:] == [bot.thread_id]
    schedule.save_prediction(bot.store, bot.thread_id, 0, None, "nonquestion")
    assert (len(moderation.unscored(bot.store, SCOPE)), moderation.queue(bot.store, SCOPE, 5)) == (1, [])


def test_a_thread_goes_through_its_states():
    bot = SimulatedBot()
    bot.ask()
    bot.say("1", "ann", "and one more detail")
    assert state(bot) == "unanswered"
    bot.say("2", "bo", "which version?")
    bot.wait()
    assert (state(bot), moderation.queue(bot.store, SCOPE, 5)) == ("waiting", [])
    bot.say("3", "ann", "3.12")
    assert [entry.state for entry in moderation.queue(bot.store, SCOPE, 5)] == ["waiting"]
    bot.say("4", "bo", "4=0.6")
    bot.wait()
    assert state(bot) == "answered"
    bot.say("5", "ann", "4=0.9!")
    assert state(bot) == "solved"
    bot.say("6", "ann", "4=0.1")
    bot.wait()
    assert state(bot) == "waiting"


@pytest.mark.parametrize(
    ("status", "expected"),
    [((0, 0.03, 0.02, 0.95), "nonquestion"), ((0, 0.1, 0.2, 0.7), "waiting"), ((0.3, 0.3, 0.4, 0), "answered")],
)
def test_the_model_must_be_sure_to_take_a_thread_out_of_the_queue(status, expected):
    assert predicted_state(RankedReply("1", 0.4), Status(*status)) == expected


@pytest.mark.parametrize(
    "title",
    [
        *("[solved] Tabs", "Tabs [SOLVED]", "Tabs (Resolved!)", "SOLVED: tabs", "Solved - tabs", "Tabs - solved"),
        *(
            "[✅ Solved] Tabs",
            "[Gelöst] Tabs",
            "[RÉSOLU] Tabs",
            "(resuelto) Tabs",
            "[fixed] Tabs",
            "Tabs [Solved, see below]",
        ),
    ],
)
def test_titles_that_say_solved(title):
    assert solved_signal(title, (), (), ChannelSettings()) == "title"
    assert solved_signal(title, (), (), ChannelSettings(solved_title=False)) is None


@pytest.mark.parametrize(
    "title",
    [
        *("[unsolved] Tabs", "[not solved] Tabs", "How is this solved?", "Host cannot be resolved", "Width (fixed)"),
        *(
            "Solved problems are not listed",
            "[solved?] Tabs",
            "[Not-Completely-Solved] Tabs",
            "systemd-resolved: no DNS",
        ),
        *("DNS fails with systemd-resolved", "Promise.resolved: undefined"),
    ],
)
def test_titles_that_do_not(title):
    assert solved_signal(title, ("unsolved", "not solved"), ("✅",), ChannelSettings()) is None


@pytest.mark.parametrize(
    ("give", "take"),
    [
        (lambda bot: tag(bot, "help", "✅ Solved"), lambda bot: tag(bot, "help")),
        (lambda bot: tag(bot, title="[solved] Floats"), lambda bot: tag(bot, title="Floats")),
        (lambda bot: tick(bot, BO), lambda bot: tick(bot, BO, added=False)),
        (lambda bot: bot.press("solved", None, ANN), lambda bot: bot.press("undo", None, ANN)),
    ],
    ids=["tag", "title", "reaction", "command"],
)
def test_solved_pins_a_sure_reply_even_in_an_old_thread_and_can_be_taken_back(give, take):
    bot = replied("2=0.7", mode="pin_only", solved_emoji=frozenset("✅"))
    bot.wait(3 * DAY)
    assert (state(bot), bot.actions) == ("answered", [])
    give(bot)
    assert (state(bot), bot.shows) == ("solved", ("2", ("solved", "2")))
    assert not bot.context.feedback.accepted
    take(bot)
    assert (state(bot), bot.shows, bot.context.feedback.declared) == ("answered", NOTHING, None)


def test_talk_after_solved_settles_before_the_pin_moves():
    bot = replied("2=0.7")
    bot.press("solved", None, ANN)
    bot.say("3", "bo", "2=0 3=0.9")
    assert bot.state.pin == "2"
    bot.wait()
    assert bot.state.pin == "3"


def test_an_asker_s_own_answer_leaves_the_queue():
    bot = SimulatedBot()
    bot.ask()
    bot.say("1", "ann", "1=0.6")
    bot.wait()
    assert (state(bot), moderation.queue(bot.store, SCOPE, 5)) == ("answered", [])


def test_solved_with_no_sure_reply_asks_nothing_in_public():
    bot = replied("1=0.3 2=0.55")
    bot.press("solved", None, HELPER)
    bot.wait()
    assert (state(bot), bot.actions) == ("solved", [])
    assert bot.dispatcher.load(bot.thread_id, bot.now).evaluate()[0].choices == ("2", "1")


@pytest.mark.parametrize(("by", "offers"), [(ANN, 1), (HELPER, 1), (BO, 0)])
def test_a_reaction_gets_one_private_offer_if_its_author_may_choose(by, offers):
    bot = replied("2=0.3", solved_emoji=frozenset("✅"))
    tick(bot, by)
    bot.say("3", "bo", "3=0.4")
    bot.wait()
    assert (state(bot), bot.actions) == ("solved", [("offer", None)] * offers)


@pytest.mark.parametrize("source", ["history", "read"])
def test_a_signal_in_history_counts_and_changes_nothing_on_the_platform(source):
    bot = tagging(close_solved=True, solved_emoji=frozenset("✅"))
    for key, signal in [("tagged", Described(HERE, bot.now, None, ("Solved",))), ("ticked", None)]:
        bot.ref = ref = ThreadRef("help", "python", key)
        then = bot.now - 9 * DAY
        signal = Described(ref, bot.now, None, ("Solved",)) if signal else Reacted(ref, "q", MOD, "✅", then)
        events = (signal, posted("q", "ann", "Why?", then, ref=ref), posted("1", "bo", "1=0.99", then + 1, ref=ref))
        bot.send(Snapshot(ref, bot.now, events), source=source)
        bot.send(Reacted(ref, "1", BO, "🎉", bot.now))
        bot.wait()
        assert (state(bot), bot.actions) == ("solved", [])


@pytest.mark.parametrize(("last_look", "pin"), [(DAY, "1"), (9 * DAY, None)], ids=["yesterday", "an export"])
def test_a_tag_that_a_read_finds_is_news_only_if_the_bot_looked_lately(last_look, pin):
    """A Discord export holds no tags, so the first read of each imported thread finds them."""
    bot = tagging()
    then = bot.now - 9 * DAY
    posts = (posted("q", "ann", "Why?", then - 1), posted("1", "bo", "1=0.99", then))
    bot.send(*posts, Described(HERE, bot.now - last_look, "Floats"), source="history")
    bot.send(Snapshot(HERE, bot.now, (*posts, Described(HERE, bot.now, "Floats", ("Solved",)))), source="read")
    bot.wait()
    assert (state(bot), bot.state.pin, bool(bot.actions)) == ("solved", pin, bool(pin))


def test_undo_says_what_still_makes_a_thread_solved():
    bot = replied()
    tag(bot, "solved")
    assert "Remove the tag" in bot.press("undo", None, MOD)
    assert state(bot) == "solved"


def test_not_a_question_clears_the_thread_until_it_is_undone_or_a_reply_is_marked():
    bot = solved()
    assert "Only the asker" in bot.press("nonquestion", None, BO)
    bot.press("nonquestion", None, MOD)
    assert (state(bot), bot.shows) == ("nonquestion", NOTHING)
    bot.press("undo", None, MOD)
    assert (state(bot), bot.state.pin) == ("solved", "2")
    bot.press("nonquestion", None, ANN)
    bot.press("mark", "1", HELPER)
    assert (state(bot), bot.state.pin, bot.state.answer.reasons) == ("solved", "1", ("a helper marked it",))


def test_a_helper_undoes_only_their_own_word_and_it_outlives_their_opt_out():
    bot = solved()
    bot.press("mark", "1", ANN)
    assert "nothing" in bot.press("undo", None, HELPER)
    bot.press("mark", "2", HELPER)
    erasure.forget_person(bot.store, "help", "hal", bot.now)
    assert list(bot.context.feedback.accepted) == ["2"]
    assert "hal" not in bot.store.column("SELECT person FROM feedback")


def test_roles_and_groups_give_rights():
    community = Tagging(name="help", channels={}, moderators={7}, helpers={"Support-Team", "u1"})
    assert community.actor("u9", ["7"]) == Actor("u9", moderator=True)
    assert community.actor("u9", ["support-team"]) == Actor("u9", helper=True)
    assert community.actor("u1").helper
    assert not community.actor("u9", ["everyone"]).trusted


def test_the_badge_follows_the_state_and_only_where_it_is_configured():
    bot = replied("2=0.3", tagging())
    bot.press("solved", None, ANN)
    bot.press("undo", None, ANN)
    bot.say("3", "ann", "2=0.9!")
    bot.press("reject", None, ANN)
    assert [kind for kind, _ in bot.actions if "badge" in kind] == ["badge", "unbadge"] * 2
    assert solved().state.badge is None
    observer = replied("", tagging(mode="observe"))
    observer.press("solved", None, ANN)
    assert (state(observer), observer.actions) == ("solved", [])


def test_the_badge_stays_when_the_asker_who_said_solved_opts_out():
    bot = replied("2=0.3", tagging())
    bot.press("solved", None, ANN)
    erasure.forget_person(bot.store, "help", "ann", bot.now)
    bot.wait()
    assert bot.actions == [("badge", None)]


def test_pin_only_mode_never_suggests():
    bot = replied("2=0.7", mode="pin_only")
    bot.wait(DAY)
    assert bot.actions == []
    assert solved(mode="pin_only").state.pin == "2"


def test_a_sweep_s_pin_has_no_note_and_goes_when_undone_though_the_model_agrees():
    bot = tagging()
    bot.send(
        *(posted(*post, bot.now - 9 * DAY) for post in [("q", "ann", "?"), ("r", "bo", "r=0.9")]), source="history"
    )
    for swept, expected in [("r", "solved"), ("", "answered")]:
        bot.store.run("UPDATE threads SET swept = ?", swept)
        schedule.wake(bot.store, bot.thread_id, bot.now)
        bot.wait()
        assert (state(bot), bot.shows, bool(bot.state.badge)) == (expected, (swept or None, None), bool(swept))


def test_a_form_s_post_is_reported_while_skipped_and_becomes_a_question_once_its_bot_is_listed():
    bot = SimulatedBot()
    bot.send(Skipped(HERE, "q", bot.now, question=True, form=FormBot("B1", "IT request")))
    assert moderation.skipped_forms(bot.store, SCOPE) == [("B1", "IT request", 1)]
    bot.send(Posted(HERE, Post("q", "My laptop is dead", "ann"), "slack", bot.now, question=True, from_form=True))
    assert (state(bot), moderation.skipped_forms(bot.store, SCOPE)) == ("unanswered", [])


def test_status_counts_stored_signals_anew_when_the_config_changes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    threads = [bare("a") | {"id": str(n)} for n in range(4)]
    threads[0] |= {"tags": ["Solved"]}
    threads[1] |= {"solved": True}
    threads[2] |= {"question": threads[2]["question"] | {"reactions": [{"author": "bo", "emoji": "✅"}]}}
    answerpin("import", write(*threads))
    assert "Solved: 2" in answerpin("status")
    Path("other.toml").write_text('[defaults]\nsolved_emoji = ["white_check_mark"]')
    assert "Solved: 3" in answerpin("--config", "other.toml", "status")
    assert "Solved: 3" in answerpin("status")


def test_a_recount_wakes_no_thread():
    bot = replied("2=0.7", mode="pin_only")
    bot.wait(DAY)
    tick(bot, ANN)
    signals.recount(bot.store, "help", lambda *_: ChannelSettings(solved_emoji=frozenset("✅")), bot.now)
    bot.wait()
    assert (state(bot), bot.actions) == ("solved", [])


WORDS = st.tuples(
    st.sampled_from(["solved", "nonquestion", "undo", "mark", "reject"]), st.sampled_from([ANN, BO, MOD, HELPER])
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(WORDS, max_size=6), st.randoms(use_true_random=False))
def test_words_about_a_thread_may_arrive_twice_and_in_any_order(words, random):
    outcomes = []
    for shuffle in (False, True):
        bot = replied("2=0.7", tagging())
        events = [
            Feedback(HERE, verb, "1" if verb in ("mark", "reject") else None, by, bot.now + n / 10)
            for n, (verb, by) in enumerate(words)
        ]
        for event in random.sample(events * 2, 2 * len(events)) if shuffle else events:
            bot.send(event)
        bot.wait()
        outcomes.append((state(bot), bot.state.pin, bot.state.badge))
        assert (state(bot) == "solved") == bool(bot.state.badge)
    assert outcomes[0] == outcomes[1]
