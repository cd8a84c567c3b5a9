"""Topic JSON to events, typed commands, and cards to Markdown. Nothing here needs a server."""

import asyncio
import json
import re
from pathlib import Path

import msgspec
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from answerpin.adapters.cards import Button, Card, Line, Link
from answerpin.adapters.discourse import rendering
from answerpin.adapters.discourse.client import Client
from answerpin.adapters.discourse.command_syntax import (
    TypedCommand,
    format_command,
    parse_choice,
    parse_command,
    says_yes,
)
from answerpin.adapters.discourse.settings import DiscourseSettings
from answerpin.adapters.discourse.translate import Topic, topic_events
from answerpin.engine.events import Described, Posted, Skipped, ThreadRef
from answerpin.engine.language import LANGUAGES
from answerpin.engine.markup import parse
from answerpin.engine.text import Catalogue
from tests.platforms.discourse.forum import HELP, SMALL_ACTION, WHISPER, Forum, cook

SITE = "https://forum.example.org"
UNCLEAR, THANKS = TypedCommand("unclear", is_whole_post=False), TypedCommand("thanks", is_whole_post=False)
SAMPLES = Path(__file__).parents[4] / "shared/samples/discourse"


def events_of(data):
    return list(topic_events(msgspec.json.decode(json.dumps(data), type=Topic), "help", 1.0, site=SITE, bots={"ai"}))


@pytest.mark.parametrize("year", [2025, 2026])
def test_a_topic_becomes_its_conversation_and_its_accepts(year):
    forum = Forum()
    forum.solved_year = year
    topic, ann, cy = forum.open("A title", forum.categories[HELP]), forum.user("ann"), forum.user("cy")
    forum.write(topic, ann, "A question")
    forum.write(topic, forum.user("mod"), "A whisper", kind=WHISPER)
    forum.write(topic, forum.user("mod"), "Closed", kind=SMALL_ACTION)
    forum.write(topic, cy, "Flagged").hidden = True
    forum.remove(forum.write(topic, cy, "Withdrawn"), cy)
    bots = [forum.write(topic, forum.user(name), "Beep") for name in ("discobot", "AI")]
    forum.accept(answer := forum.write(topic, cy, "An answer", reply_to=2), ann)
    forum.write(topic, ann, "Thanks @Cy and @stranger, not `@cy`", reply_to=answer.number)
    data = forum.topic_json(topic)
    for post in data["post_stream"]["posts"]:
        del post["accepted_answer"]
    described, *events, pins = events_of(data)
    question, reply, thanks = (event for event in events if isinstance(event, Posted))
    assert described == Described(ThreadRef("help", "5", str(topic.id)), 1.0, "A title", ("python",), "discourse")
    assert [event.post for event in events if isinstance(event, Skipped)] == [str(post.id) for post in bots]
    assert (question.question, question.revised, question.post.author) == (True, 0, str(ann.id))
    assert (reply.post.reply_to, reply.post.url) == (None, f"{SITE}/t/-/{topic.id}/8")
    assert thanks.post.reply_to == reply.post.id
    assert parse(thanks.post.body, "html").mentions == [str(cy.id), "stranger"]
    assert pins.pinned == {reply.post.id}


@pytest.mark.skipif(not SAMPLES.exists(), reason="needs the shared samples")
def test_real_topics_keep_every_post_and_accept():
    for path in SAMPLES.glob("*.json"):
        data = json.loads(path.read_text())
        _, *posted, pins = events_of(data)
        posts = data["post_stream"]["posts"]
        assert [event.post.body.count("<") for event in posted] == [post["cooked"].count("<") for post in posts]
        assert pins.pinned == {str(post["id"]) for post in posts if post["accepted_answer"]}


@pytest.mark.parametrize(
    ("raw", "command"),
    [
        ("@answerpin not it", TypedCommand("reject")),
        ("@AnswerPin, That’s not it. Sorry!", TypedCommand("reject")),
        ("@answerpin that's it, thank you", TypedCommand("mark")),
        ("@answerpin solution", TypedCommand("mark")),
        ("@answerpin solution #4", TypedCommand("mark", number=4)),
        ("@answerpin the solution is post 12.", TypedCommand("mark", number=12)),
        ("> Loop over a copy\n\n@answerpin this is the solution", TypedCommand("mark")),
        (f"@answerpin solution {SITE}/t/a-slug/17/3?u=ann", TypedCommand("mark", topic=17, number=3)),
        ("@answerpin please undo", TypedCommand("undo")),
        ("@answerpin opt out please", TypedCommand("optout")),
        ("@answerpin not it, I still get the error", TypedCommand("reject", is_whole_post=False)),
        ("`@answerpin not it`", TypedCommand("reject")),
        ("@answerpin `this is the solution`", TypedCommand("mark")),
        ("```\n@answerpin this is the solution\n```", TypedCommand("mark")),
        ("    @answerpin undo my feedback", TypedCommand("undo")),
        ("**@answerpin this is the solution**", TypedCommand("mark")),
        ("@answerpin this is the solution, thanks a lot @bo! :tada:", TypedCommand("mark")),
        ("@answerpin this is the solution\n\nThank you so much for your help", TypedCommand("mark")),
        ("@answerpin solution 2 thx", TypedCommand("mark", number=2)),
        ("@answerpin that's it. Cheers, you saved my evening", TypedCommand("mark", is_whole_post=False)),
        ("Thanks @bo! @answerpin this is the solution", TypedCommand("mark")),
        (f"@answerpin this is the solution\n{SITE}/t/a-slug/17/3", TypedCommand("mark", topic=17, number=3)),
        (
            f"@answerpin solution:\r\n\r\n{SITE}/t/a-slug/17/3?u=ann\r\n\r\nThanks!",
            TypedCommand("mark", topic=17, number=3),
        ),
        (f"{SITE}/t/a-slug/17/3\n\n@answerpin not the solution", TypedCommand("reject", topic=17, number=3)),
        (f"@answerpin not it.\n{SITE}/t/17/3", TypedCommand("reject", topic=17, number=3)),
        (f"@answerpin solution <{SITE}/p/1203>", TypedCommand("mark", post=1203)),
        (
            '[quote="bo, post:3, topic:17"]\nA copy\n[/quote]\n@answerpin solution',
            TypedCommand("mark", topic=17, number=3),
        ),
        ("@answerpin this topic is solved", TypedCommand("solved")),
        ("@answerpin solved, thanks all!", TypedCommand("solved")),
        ("@answerpin yes, it's resolved", TypedCommand("solved")),
        ("@answerpin mark as solved", TypedCommand("solved")),
        ("@answerpin solved. I had to restart the server", TypedCommand("solved", is_whole_post=False)),
        (f"@answerpin solved {SITE}/t/a-slug/17/3", TypedCommand("solved", topic=17, number=3)),
        (f"@answerpin solved by {SITE}/t/a-slug/17/3", TypedCommand("mark", topic=17, number=3)),
        ("@answerpin solved by post 4", TypedCommand("mark", number=4)),
        ("@answerpin this is not a question", TypedCommand("nonquestion")),
        ("@answerpin not a question, only a notice", TypedCommand("nonquestion", is_whole_post=False)),
        ("@answerpin I've dealt with it", TypedCommand("handled")),
        ("@answerpin search for `KeyError` in a loop", TypedCommand("search", query="keyerror in a loop")),
        ("@answerpin search format strings", TypedCommand("search", query="format strings")),
        ("@answerpin this is not solved", UNCLEAR),
        ("@answerpin is this solved?", UNCLEAR),
        ("@answerpin solved?", UNCLEAR),
        ("@answerpin solved, but only on Linux", UNCLEAR),
        ("@answerpin solved nothing for me", UNCLEAR),
        ("@answerpin searching did not help", UNCLEAR),
        ("@answerpin yes, erase my data", TypedCommand("erase")),
        ("@answerpin thanks a lot!", THANKS),
        ("Thank you, @answerpin", THANKS),
        (f"@answerpin solution 2\n{SITE}/t/a-slug/17/3", UNCLEAR),
        (f"@answerpin not it, see {SITE}/t/a-slug/17/3", UNCLEAR),
        ("@answerpin solution, thanks to post 4", UNCLEAR),
        ("@answerpin solution?", UNCLEAR),
        ("@answerpin solutoin 2", UNCLEAR),
        ("@answerpin solution: loop over a copy", UNCLEAR),
        ("@answerpin solution\n```\n5\n```", UNCLEAR),
        ("@answerpin solution 2 did not work", UNCLEAR),
        ("@answerpin solution https://elsewhere.example/t/a-slug/17/3", UNCLEAR),
        ("@answerpin undo does nothing in my editor", UNCLEAR),
        ("@answerpin not items() but keys()", UNCLEAR),
        ("`@answerpin not it`, is what you should reply", UNCLEAR),
        ("Post 4 was right. @answerpin this is the solution", UNCLEAR),
        ("Reply with @answerpin not it", None),
        ("@ann `@answerpin this is the solution`", None),
        ("I think that @answerpin is wrong here.", None),
        ("> @answerpin not it", None),
        ("@answerpin2 not it", None),
        ("@answerpin " + " ," * 15_000, UNCLEAR),
        ("@answerpin solution" + " " * 9 + ", thanks" * 200 + " but no", UNCLEAR),
    ],
    ids=lambda value: str(value)[:40],
)
def test_only_a_clear_command_is_one(raw, command):
    assert parse_command(raw, "answerpin", SITE) == command


def test_a_draft_that_starts_like_a_command_is_a_draft():
    assert parse_command("status please", "answerpin", SITE, addressed=True) == TypedCommand("status")
    for draft in (
        "Help! My script crashes.",
        "Search returns nothing after the upgrade.",
        "Solved the import error, and now it crashes. Why?",
        "Undo, redo and history are broken.",
        "@answerpin check why does my loop never end",
    ):
        assert parse_command(draft, "answerpin", SITE, addressed=True) is None
    for typo in ("@answerpin statsu", "yes please", f"solution {SITE}/t/a/17/3 and also 4"):
        assert parse_command(typo, "answerpin", SITE, addressed=True) == UNCLEAR


def test_only_a_plain_number_chooses_a_reply_and_only_a_plain_yes_is_one():
    for raw in (
        "it was number 2",
        "2, thanks a lot",
        "@answerpin #2",
        "Reply 2 solved it!",
        "the solution is 2",
        "Nummer 2.",
    ):
        assert parse_choice(raw, "answerpin", SITE) == 2, raw
    for raw in ("2 did not work", "solution post 2", "2.7 works", "number 2?", "1 and 2, thanks", "not number 2"):
        assert parse_choice(raw, "answerpin", SITE) is None, raw
    assert all(says_yes(raw, "answerpin", SITE) for raw in ("Yes, thank you!", "yes it is.", "Yes, it works now"))
    assert not any(
        says_yes(raw, "answerpin", SITE) for raw in ("Yes and no", "Yes, but it is slow", "yesterday", "yes?")
    )


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("press", ["mark", "reject", "undo", "dismiss", "solved", "nonquestion", "handled", "erase"])
def test_the_written_commands_are_understood_and_long_enough_to_post(press, language):
    button, text = Button("", press, ThreadRef("help", "5", "17"), "1203"), Catalogue(language)
    public, private = (format_command(text, button, "bot", private=private) for private in (False, True))
    command = TypedCommand(press, language=None if language == "en" else language)
    assert len(public) >= 20
    assert parse_command(public, "bot", SITE) == command
    assert parse_command(private, "bot", SITE) == command._replace(topic=17, post=1203)
    assert parse_choice(f"{text('typed.choice')} 2", "bot", SITE) == 2


@pytest.mark.parametrize(
    ("raw", "verb"),
    [
        ("@bot Esta es la solucion, ¡muchas gracias!", "mark"),
        ("Merci ! @bot c’est la solution", "mark"),
        ("@bot ce n'est pas la solution, j'ai toujours l'erreur", "reject"),
        ("@bot das Thema ist gelöst, vielen Dank", "solved"),
        ("@bot este tópico está resolvido, mas ainda trava", "unclear"),
        ("@bot esta es la solución: usa una copia", "unclear"),
        ("@bot Muito obrigada!", "thanks"),
        ("@bot sim apague meus dados", "erase"),
        ("@bot that did the trick", "mark"),
        ("@bot this is the solution", "mark"),
    ],
)
def test_commands_in_other_languages_and_in_the_admins_words(raw, verb):
    assert parse_command(raw, "bot", SITE, overrides={"en": {"typed.mark": "That did the trick"}}).verb == verb


def test_yes_in_other_languages():
    assert all(
        says_yes(raw, "bot", SITE) for raw in ("¡Sí, gracias!", "Ja, danke schön", "Oui, merci beaucoup", "Sim, valeu")
    )
    assert not any(
        says_yes(raw, "bot", SITE) for raw in ("Si lo reinicio, falla", "Ja, aber langsam", "Simple as that")
    )


_TRAPS = (
    "@here @ann #help `` ``` ` \\ [ ] ( ) [quote=ann] /quote quote=ann <b> <!-- --> &#64;ann ![ ** _ ~~ | $ > 1. - ="
)
_PIECES = [*_TRAPS.split(), " ", "\n", "\n\n", "    ", "https://evil.example", "evil.com", "\u202e", "a" * 40_000]
_TEXTS = st.lists(st.sampled_from(_PIECES) | st.text(max_size=3), max_size=8).map("".join)
_LINKS = st.builds(Link, _TEXTS, st.sampled_from([f"{SITE}/t/-/1/2", f"{SITE}/a) [b](c", "javascript:alert(1)"]))
_LINES = st.builds(Line, st.lists(_TEXTS | _LINKS, max_size=4).map(tuple), st.booleans())


@given(st.lists(_LINES, max_size=5), _TEXTS, st.booleans())
@example([Line((Link("/quote @ann", SITE),))], "1. ", True)
@settings(max_examples=120, deadline=None, derandomize=True, database=None)
def test_no_text_pings_links_formats_or_overflows(lines, label, private):
    card = Card(tuple(lines), (Button(label, "undo", ThreadRef("help", "5", "17")),))
    raw = rendering.message(card, "bot", SITE, "answer key") if private else rendering.note(card, "bot", "answer key")
    assert rendering.context_of(raw) == (rendering.Context(17) if private else None)
    page = LexborHTMLParser(cook(raw)).body
    assert 20 <= len(raw) <= 32_000
    assert rendering.label_of(raw) == ["answer", "key"]
    assert {node.tag for node in page.css("*")} <= {"body", "p", "ul", "li", "a", "code", "small"}
    links = [part for line in lines for part in line.parts if isinstance(part, Link) and part.url.startswith(SITE)]
    assert [node.attributes["href"].startswith(SITE) for node in page.css("a")] == [True] * (len(links) + private)
    assert not re.search(r"(?<!\\)\[/?quote", re.sub(r"\\.|`[^`]*`", "_", raw))
    page.strip_tags(["code"])
    assert not re.search(r"@|://|evil\.com|#help", page.text())


def test_ordinary_text_reads_as_it_was_written():
    text = "1. Put ``` around *code*, as in a_b <T> & [x]; ask @ann at docs.python.org!"
    assert LexborHTMLParser(cook(rendering.note(Card((Line((text,)),)), "bot", "tips key"))).text().strip() == text


def test_a_huge_card_still_fits():
    assert len(rendering.message(Card((Line(("*" * 900,)),) * 200), "answerpin", SITE, "reply 1")) <= 32_000


async def test_the_default_pace_stays_within_the_forums_limits(monkeypatch):
    limiter, sent = Client(DiscourseSettings(name="help", channels={}, url=SITE)).limiter, []
    with monkeypatch.context() as patch:
        for tenth in range(3000):
            patch.setattr(asyncio.get_running_loop(), "time", lambda now=tenth / 10: now)
            while limiter.has_capacity() and not 1000 < tenth < 2000:
                await limiter.acquire()
                sent.append(tenth / 10)
    assert sent[8] == 0, "a few calls need not wait"
    assert 50 <= max(sum(start <= at <= start + 60 for at in sent) for start in sent) <= 54
