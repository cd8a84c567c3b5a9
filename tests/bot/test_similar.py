import pytest

from answerpin.adapters.slack.settings import SlackSettings
from answerpin.bot.config import Config
from answerpin.bot.store import similar
from answerpin.engine.events import Deleted, ThreadRef
from answerpin.engine.policy.settings import ChannelSettings
from tests.bot.simulated_bot import SimulatedBot

FIRST = ThreadRef("help", "python", "first")
TITLE = "RuntimeError: dictionary changed size during iteration"
BODY = "I delete keys from a dictionary while iterating over it and get this RuntimeError."
AGAIN = ("Dictionary changed size during iteration?", "Deleting keys in a loop raises RuntimeError. Why?")
CHANNELS = {
    "python": ChannelSettings(group="public"),
    "web": ChannelSettings(group="public"),
    "staff": ChannelSettings(),
}


def bot_with_history(*, is_solved=True):
    bot = SimulatedBot(config=Config(communities={"help": SlackSettings(name="help", channels=CHANNELS)}))
    bot.ask(BODY, TITLE, FIRST)
    bot.say("1", "bo")
    bot.say("2", "ann", "1=0.9!" if is_solved else "no")
    return bot


def linked(bot, ref, title, body):
    bot.ask(body, title, ref)
    bot.wait(130)
    return similar.links(bot.store, [cited.number for cited in bot.state.tips.similar]) if bot.state.tips else []


@pytest.mark.parametrize(
    ("community", "channel", "found"),
    [("help", "python", True), ("help", "web", True), ("help", "staff", False), ("other", "python", False)],
)
def test_links_come_only_from_the_channel_or_its_group(community, channel, found):
    links = linked(bot_with_history(), ThreadRef(community, channel, "second"), *AGAIN)
    assert links == [(TITLE, "https://example.org/first/1")] * found


def test_a_shared_topic_is_not_the_same_question():
    other = ("How do I sort a dictionary by its values?", "I have a dictionary of counts and want the keys by size.")
    assert linked(bot_with_history(), ThreadRef("help", "python", "second"), *other) == []


def test_an_unsolved_thread_is_not_linked():
    assert linked(bot_with_history(is_solved=False), ThreadRef("help", "python", "second"), *AGAIN) == []


@pytest.mark.parametrize("post", ["q", "1", None])
def test_the_quote_goes_with_the_deleted_message(post):
    bot = bot_with_history()
    assert linked(bot, ThreadRef("help", "python", "second"), *AGAIN)
    bot.say("1", "bo")
    bot.send(Deleted(FIRST, post))
    assert bot.state.tips is None
    assert bot.store.value("SELECT count(*) FROM terms") == 0


def test_the_opposite_direction_is_not_the_same_question():
    bot = SimulatedBot()
    bot.ask("How?", "Convert a String array to an ArrayList", FIRST)
    bot.say("1", "bo")
    bot.say("2", "ann", "1=0.9!")
    assert not linked(bot, ThreadRef("help", "python", "second"), "Convert an ArrayList to a String array", "How?")
    assert linked(bot, ThreadRef("help", "python", "third"), "Converting String arrays into ArrayLists", "How?")
