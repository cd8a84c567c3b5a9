"""Which messages of a plain channel get a thread, and under what title."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from answerpin.engine.events import Posted, ThreadRef
from answerpin.engine.policy.open_threads import Nearby, should_open, thread_title
from answerpin.engine.policy.settings import ChannelSettings
from answerpin.engine.threads import Post
from tests.engine.tip_examples import SECRETS

NOW = 1_000_000.0
ON = ChannelSettings(open_threads=True)
ASKED = "Hi all, is there a way to export my project as a PDF?"


def message(body, reply_to=None):
    return Posted(ThreadRef("", "", "1"), Post("1", body, "ann", reply_to=reply_to), "markdown", NOW)


@pytest.mark.parametrize(
    ("body", "title"),
    [
        (ASKED, "Is there a way to export my project as a PDF?"),
        ("how do i reset my password in the mobile app?", "How do i reset my password in the mobile app?"),
        (
            "Hey, I'm new to Rust. I'm trying to build on Windows but the linker fails:\n```\nLNK1181\n```\nAny ideas?",
            "I'm trying to build on Windows but the linker fails",
        ),
        (
            "Hello @everyone, I am using <https://a.example> for backups. Does anyone know how to restore one file?",
            "Does anyone know how to restore one file?",
        ),
        ("Hola, ¿alguien sabe cómo exportar el proyecto?", "¿alguien sabe cómo exportar el proyecto?"),
        ("Hallo zusammen, wie kann ich das Projekt exportieren?", "Wie kann ich das Projekt exportieren?"),
    ],
)
def test_a_question_gets_a_thread_under_its_own_words(body, title):
    assert (should_open(message(body), [], ON, NOW), thread_title(message(body))) == (True, title)


@pytest.mark.parametrize(
    "body",
    [
        "good morning everyone!",
        "anyone here?",
        "lol that was a great talk yesterday",
        "Thanks, that worked perfectly!",
        "What version are you on? Can you paste the full error?",
        "You can use the export menu, and tick the box for comments.",
        "We just released version 2.1, check out the changelog at https://a.example",
        "how is everyone doing today?",
        "did you guys see the game last night?",
        "¿Qué versión estás usando en tu proyecto ahora mismo?",
    ],
)
def test_chatter_and_replies_get_none(body):
    assert not should_open(message(body), [], ON, NOW)


@pytest.mark.parametrize(
    ("nearby", "opens"),
    [
        ([(-60, "bo", False), (-30, "ann", False)], True),
        ([(-60, "ann", False), (-30, "bo", False)], False),
        ([(-60, "ann", True)], False),
        ([(-7 * 86_400, "ann", True), (-30, "bo", False)], True),
        ([(30, "bo", False)], False),
    ],
    ids=["after their own hi", "in a conversation", "has a thread", "had one last week", "taken up meanwhile"],
)
def test_the_messages_around_it_tell_a_follow_up_from_a_new_question(nearby, opens):
    around = [Nearby(NOW + offset, author, has_thread) for offset, author, has_thread in nearby]
    assert should_open(message("Can I export the project without the comments?"), around, ON, NOW) == opens


def test_nothing_opens_on_a_reply_when_late_or_unless_it_is_turned_on():
    assert not should_open(message(ASKED, reply_to="0"), [], ON, NOW)
    assert not should_open(message(ASKED), [], ON, NOW + 3600)
    assert not should_open(message(ASKED), [], ChannelSettings(), NOW)
    assert not should_open(message(ASKED), [], ChannelSettings(open_threads=True, mode="observe"), NOW)


@pytest.mark.parametrize(
    ("settings", "hours", "opens"),
    [
        ({}, 11, True),
        ({}, 13, False),
        ({"open_threads": False}, 0, False),
        ({"mode": "observe"}, 0, False),
        ({"tips": False}, 0, False),
        ({"tips_off": frozenset({"exposed_secret"})}, 0, False),
    ],
)
def test_a_secret_gets_a_thread_only_where_a_warning_will_follow(settings, hours, opens):
    leak, later = message(SECRETS[0], reply_to="0"), [Nearby(NOW + 30, "bo", False)]
    assert should_open(leak, later, ChannelSettings(**{"open_threads": True} | settings), NOW + hours * 3600) == opens
    assert thread_title(leak) is None


@given(
    st.lists(st.sampled_from(["hi ", "word " * 30, "x" * 200, "?", ".", "\n", "😀" * 20, "\u202e", "<@1>", "`", "> "]))
)
def test_a_title_is_one_line_that_discord_takes(pieces):
    title = thread_title(message(" ".join(pieces)))
    assert title is None or (title.isprintable() and 1 <= len(title.strip()) <= 100)
