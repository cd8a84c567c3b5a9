"""What a sweep lists and may choose, and what becomes of its pin. tests/platforms/test_sweep.py applies it."""

import json
import math
import random
from pathlib import Path

import msgspec
import pytest
from click.testing import CliRunner

from answerpin.bot.chat import review
from answerpin.bot.cli.main import main
from answerpin.bot.learning.registry import ModelRegistry
from answerpin.bot.store import sweeps
from answerpin.bot.store.database import Store
from answerpin.bot.store.erasure import forget_community
from answerpin.bot.store.optouts import opt_out
from answerpin.engine.feedback import FeedbackState
from answerpin.engine.playback import arrival_times
from answerpin.engine.policy.assess import ThreadContext
from answerpin.engine.policy.settings import ChannelSettings
from answerpin.engine.policy.sweep import Rule, choose
from answerpin.engine.threads import Thread
from tests.bot.scripted_ranker import Scripted, use_scripted
from tests.bot.simulated_bot import ANN, BO, MOD, NOTHING, DictatedRegistry, SimulatedBot, posted
from tests.bot.test_commands import answerpin, write

DAY = 86_400


@pytest.fixture(autouse=True)
def scripted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    use_scripted(monkeypatch)
    monkeypatch.setattr(DictatedRegistry, "ranker", lambda *_: Scripted())


def thread(key, *replies, question="Why?", **more):
    """Replies alternate between a helper and the asker."""
    posts = [{"id": str(n), "author": "bo" if n % 2 else "ann", "body": body} for n, body in enumerate(replies, 1)]
    asked = {"id": "q", "author": "ann", "body": question}
    return {"id": key, "community": "help", "markup": "markdown", "question": asked, "replies": posts} | more


def listed(*options):
    result = CliRunner().invoke(main, ["sweep", "--json", *options], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def verdicts(*options):
    return [(row["thread"], row["verdict"]) for row in listed(*options)]


def test_every_unsolved_thread_is_listed_surest_first_and_nothing_changes():
    threads = [
        thread("good", "odds 85", "it worked"),
        thread("best", "odds 97", "it worked"),
        thread("unthanked", "odds 99"),
        thread("disputed", "odds 98", "still broken"),
        thread("empty", "empty, odds 96", "it worked"),
        thread("foreign", "odds 95", "it worked", question="foreign"),
        thread("news", "odds 94", "it worked", question="an announcement"),
        thread("weak", "odds 40", "it worked"),
        thread("alone"),
        thread("marked", "odds 99", "it worked", accepted=["1"]),
        thread("tagged", "odds 90", tags=["Solved"]),
    ]
    answerpin("import", write(*threads))
    with Store.open(Path("answerpin.db")) as store:
        before = list(store.connection.iterdump())
        found = verdicts()
        assert list(store.connection.iterdump()) == before
    assert found[:3] == [("best", "sure"), ("good", "sure"), ("unthanked", "unconfirmed")]
    assert dict(found).keys() == {its["id"] for its in threads} - {"marked", "tagged"}
    assert {"foreign": "doubted", "news": "nonquestion", "weak": "unsure", "alone": "no_reply"}.items() <= set(found)

    def sure(*options):
        return [key for key, verdict in verdicts(*options) if verdict == "sure"]

    assert sure("--above", "0.9") == ["best"]
    assert sure("--include-unconfirmed") == ["unthanked", "best", "good"]
    assert sure("--include-solved") == ["best", "tagged", "good"]
    assert sure("--above", "0.01", "--include-unconfirmed") == ["unthanked", "best", "good", "weak"]
    assert verdicts("--limit", "1") == [("best", "sure")]


def test_the_question_and_the_reply_are_shown_whole_and_cannot_steer_the_terminal():
    question, reply = "<p>" + "word " * 500 + "end\x1b[2J</p>", "<p>odds 95</p><pre><code>a &lt; b\n#2 x</code></pre>"
    answerpin("import", write(thread("t", reply, "it worked", question=question, markup="html", title="A title")))
    said = answerpin("sweep")
    assert ("word " * 500 + "end" in said, "\x1b" in said) == (True, False)
    assert "Reply:\n    odds 95\n    ```\n    a < b\n    #2 x\n    ```\nThe asker's last word:\n    it worked" in said
    [row] = listed()
    assert (row["title"], row["question"], row["reply"]["body"]) == ("A title", question, reply)


def test_it_first_says_how_precise_it_would_have_been_with_the_marks_hidden(monkeypatch):
    titles, rank = [], Scripted.rank
    monkeypatch.setattr(Scripted, "rank", lambda self, its: titles.append((its.title, its.tags)) or rank(self, its))
    threads = [
        thread("a", "odds 96", "it worked", accepted=["1"], title="[SOLVED] Why", tags=["solved"]),
        thread("b", "odds 91", "it worked", "odds 10", accepted=["3"]),
        thread("c", "odds 75", "it worked", accepted=["1"]),
        thread("d", "odds 99", accepted=["1"]),
    ]
    answerpin("import", write(*threads))
    lines = [" ".join(line.split()) for line in answerpin("sweep", "--above", "0.85").splitlines()]
    assert lines[0].startswith("Tried on 4 threads in which a person marked the solution")
    assert {"0.7 3 2 (67%)", "0.85 2 1 (50%) <- this sweep", "0.95 1 1 (100%)"} <= set(lines)
    assert set(titles) == {("Why", ()), (None, ())}


def test_a_model_that_learned_from_the_marks_is_not_tried_on_them(monkeypatch):
    answerpin("import", write(thread("a", "odds 96", "it worked", accepted=["1"])))
    monkeypatch.setattr(ModelRegistry, "ranker", lambda *_: type("Unusable", (Scripted,), {"rank": None})())
    assert "These figures are the base model's" in answerpin("sweep")


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["--apply"], 1, "only imported"),
        (["--undo"], 1, "no sweep to undo"),
        (["--channel", "x"], 1, "no thread of channel x"),
        (["--above", "90"], 2, "such as 0.9"),
        (["--above", "nan"], 2, "such as 0.9"),
        (["--undo", "--apply"], 2, "takes back a whole sweep"),
    ],
)
def test_what_it_cannot_do_is_refused_with_the_cause(options, status, cause):
    answerpin("import", write(thread("t", "odds 95", "it worked")))
    assert cause in answerpin("sweep", *options, status=status)


def test_a_forum_that_allows_neither_accepts_nor_tags_is_told_so():
    config = '[communities.help]\nplatform = "discourse"\nurl = "https://forum.example.org"\nchannels = [5]\n'
    Path("answerpin.toml").write_text(config)
    answerpin("import", write(thread("t", "odds 95", "it worked", channel="5")))
    assert "because the config sets neither accept_answers nor solved_tag" in answerpin("sweep")
    Path("answerpin.toml").write_text(f"{config}accept_answers = true")
    assert "1 thread would be shown as solved. Discourse itself notifies" in answerpin("sweep")


def with_history(*bodies, age=9 * DAY):
    bot = SimulatedBot()
    posts = [("q", "ann", "?"), *((str(n), "bo" if n % 2 else "ann", body) for n, body in enumerate(bodies, 1))]
    bot.send(*(posted(*post, bot.now - age + n) for n, post in enumerate(posts)), source="history")
    return bot


def swept(age=9 * DAY):
    bot = with_history("odds 95", "it worked", age=age)
    sweeps.add(bot.store, 1, bot.thread_id, "1", bot.now)
    bot.wait()
    assert bot.shows == ("1", None)
    return bot


def undo(bot):
    withdrawn = sweeps.withdraw(bot.store, bot.thread_id, bot.now)
    bot.wait()
    return withdrawn


def test_a_conversation_that_is_still_going_on_is_left_to_the_bot():
    bot = with_history("odds 95", "it worked", "one more thing", age=60)
    assert choose(bot.context, Scripted(), ChannelSettings(), Rule(0.8), bot.now).verdict == "unsettled"
    assert choose(bot.context, Scripted(), ChannelSettings(), Rule(0.8), bot.now + DAY).verdict == "sure"


def test_no_threshold_lets_a_sweep_choose_a_reply_that_is_doubted_or_rejected():
    draw, chosen = random.Random(0), 0
    for _ in range(500):
        bodies = [
            f"{draw.choice(['', '', 'empty'])} odds {draw.randint(1, 99)}"
            if n % 2 == 0
            else draw.choice(["it worked", "it worked", "broken", "hm"])
            for n in range(draw.randint(1, 6))
        ]
        drawn, rejected = msgspec.convert(thread("t", *bodies), Thread), str(draw.randint(1, 9))
        context = ThreadContext(drawn, arrival_times(drawn), FeedbackState(blocked=frozenset([rejected])))
        rule = Rule(draw.choice([0.01, 0.2, 0.5, 0.9]), draw.random() < 0.5)
        settings = ChannelSettings(pin_threshold=draw.choice([None, 0.1]))
        verdict, reply = choose(context, Scripted(), settings, rule, math.inf)
        if verdict == "sure":
            chosen += 1
            assert (reply.disputed, reply.empty, reply.id == rejected) == (False, False, False)
            assert reply.probability >= rule.above
            assert rule.unconfirmed or reply.welcomed
    assert chosen > 100


def test_a_sweep_s_pin_stays_without_a_note_through_later_chatter():
    bot = swept()
    bot.say("3", "cy", "me too")
    bot.wait(DAY)
    assert bot.actions == [("pin", "1")]


def test_a_sweep_s_pin_goes_when_the_asker_comes_back_to_dispute_it():
    bot = swept()
    bot.say("3", "ann", "it is broken after all")
    bot.wait(DAY)
    assert bot.shows == NOTHING


def test_a_sweep_s_pin_gives_way_to_a_reply_that_the_asker_confirms_later():
    bot = swept()
    bot.say("3", "cy", "odds 99")
    bot.say("4", "ann", "that worked even better")
    bot.say("5", "dee", "nice")
    bot.wait(DAY)
    assert [action for action in bot.actions if action[0] == "pin"] == [("pin", "1"), ("pin", "3")]
    assert (undo(bot), bot.shows) == (False, ("3", ("solved", "3")))


def test_the_bot_does_not_redo_an_undone_sweep_in_a_recent_thread_until_someone_writes():
    bot = swept(age=3600)
    assert (undo(bot), bot.shows) == (True, NOTHING)
    bot.say("3", "ann", "yes, it worked")
    assert bot.shows == ("1", ("solved", "1"))


@pytest.mark.parametrize(
    ("press", "by", "stays"), [("mark", ANN, True), ("solved", MOD, True), ("mark", BO, False), ("reject", MOD, False)]
)
def test_undo_leaves_what_the_asker_or_a_moderator_has_confirmed(press, by, stays):
    bot = swept()
    bot.press(press, "1", by)
    assert (undo(bot), bot.shows[0]) == (not stays, "1" if stays else None)


def test_undo_reaches_a_thread_whose_asker_has_opted_out():
    bot = swept()
    opt_out(bot.store, "help", "ann", bot.now)
    bot.wait()
    assert (bot.shows, undo(bot), bot.shows) == (("1", None), True, NOTHING)


def test_a_sweep_is_erased_with_its_community():
    bot = swept()
    forget_community(bot.store, "help")
    assert bot.store.rows("SELECT * FROM sweeps") == []


def test_review_scores_on_until_it_has_something_and_says_what_is_left(monkeypatch):
    monkeypatch.setattr(review, "_AT_LEAST", 2)
    odds = [1, 2, 3, 4, 60, 5, 50, 6]
    answerpin("import", write(*(thread(str(n), f"odds {its}") for n, its in enumerate(odds))))
    said = answerpin("review", "--limit", "1")
    assert ("odds 60" in said, "Older threads not scored yet: 2." in said) == (True, True)
    said = answerpin("review", "--limit", "1", "--all")
    assert ("odds 50" in said, "not scored" in said) == (True, False)
