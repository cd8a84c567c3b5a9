"""Whatever members write, a card stays plain text within Discord's limits."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from answerpin.adapters.cards import Button, Card, Line, Link
from answerpin.adapters.discord.rendering import content, view
from answerpin.engine.events import ThreadRef
from tests.platforms.discord.api import checked

URL = "https://discord.com/channels/1234567890123456789/1234567890123456789/1234567890123456789"
PIECES = [
    "@",
    "everyone",
    "@here",
    "<@1>",
    "<@&1>",
    "<#1>",
    "</a:1>",
    "<t:1:R>",
    "http",
    "s:",
    "//a.example",
    "discord",
]
PIECES += [
    ".gg/a",
    "```",
    "||",
    "~~",
    "**",
    "__",
    "](",
    "-# ",
    ">>> ",
    "1. ",
    "- ",
    "+ ",
    "\ud800",
    "\u202e",
    "😀" * 400,
]
PIECES += [*"\\`*_[]()<>#!\n\r\u2028 a1.", "*" * 3000, "w" * 3000]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=6).map("".join)
links = st.builds(Link, texts, st.just(URL) | texts | texts.map("https://a.example/{}".format))
lines = st.builds(Line, st.lists(texts | links, max_size=4).map(tuple), st.booleans())
cards = st.builds(Card, st.lists(lines, max_size=25).map(tuple))

# Another reader of Markdown. Discord has neither images, entities nor rules.
MARKDOWN = MarkdownIt("commonmark").enable("strikethrough").disable(["image", "entity", "hr"])


@settings(max_examples=50)
@given(cards)
def test_a_card_fits_and_holds_nothing_live(card):
    text = content(card)
    assert 0 < len(text.encode("utf-16-le")) // 2 <= 2000
    assert text.strip()
    assert len(text.splitlines()) <= max(1, len(card.lines))
    assert not re.search(r"@(?!\u200b)", text)
    bare = re.sub(r"\]\(<https?://[^\s<>()]*>\)", "", re.sub(r"\\.", "", text))
    assert not re.search(r"[*_~`|<>#\]]|://|discord\.gg", bare)


@given(st.lists(texts | links, max_size=4))
def test_a_line_reads_as_text_and_its_own_links(parts):
    tokens = MARKDOWN.parse(content(Card((Line(tuple(parts)),))))
    assert [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"]
    kinds = [child.type for child in tokens[1].children]
    assert set(kinds) <= {"text", "link_open", "link_close"}
    assert kinds.count("link_open") <= sum(isinstance(part, Link) for part in parts)


def test_ordinary_words_are_unchanged_and_code_in_a_title_is_kept():
    card = Card((Line((Link("This reply", URL), " is it: 90% sure.")), Line((Link("__init__ fails", URL),), True)))
    assert content(card) == f"[This reply](<{URL}>) is it: 90% sure.\n- \\_\\_init\\_\\_ fails ([open](<{URL}>))"


def test_a_full_review_keeps_every_line_and_link():
    card = Card(
        (Line(("Did these replies solve their threads?",)), *[Line((Link("*" * 80, URL), " (93%)"), True)] * 10)
    )
    assert content(card).count(f"(<{URL}>)) (93%)") == 10


@settings(max_examples=30)
@given(st.lists(st.builds(Button, texts, st.just("mark"), st.builds(ThreadRef, texts, texts, texts)), max_size=30))
async def test_buttons_fit(buttons):
    checked({"content": "text", "components": view(buttons).to_components()})
