import json

from hypothesis import given, settings
from hypothesis import strategies as st

from answerpin.adapters.cards import Button, Card, Line, Link
from answerpin.adapters.slack import rendering
from answerpin.engine.events import ThreadRef
from tests.platforms.slack.block_kit import check_message, check_view, nodes, of_type, pings, visible_text

PLACE = ThreadRef("help", "C1", "C1-1.000001")
AWKWARD = ["<!channel>", "<@U1>", "@here", "<!subteam^S1>", "*", "_", "```", "|>", "&", "\n", "\u202e", "\ud800", "🙂"]
pieces = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=8), max_size=5).map("".join)
texts = st.builds(lambda text, times: text * times, pieces, st.sampled_from([1, 1, 50, 3000]))
addresses = texts | texts.map(lambda text: f"https://example.org/{text}") | st.just("javascript:alert(1)")
lines = st.builds(Line, st.lists(texts | st.builds(Link, texts, addresses), max_size=3).map(tuple), st.booleans())
buttons = st.builds(Button, texts, st.just("mark"), st.just(PLACE))
cards = st.builds(
    lambda its_lines, its_buttons, times: Card(tuple(its_lines * times), tuple(its_buttons * times)),
    st.lists(lines, max_size=4),
    st.lists(buttons, max_size=2),
    st.sampled_from([1, 20]),
)


@given(cards)
@settings(max_examples=100, derandomize=True, deadline=None, database=None)
def test_any_card_fits_pings_nobody_and_stays_text(card):
    message = rendering.message(card, "answer")
    check_message(message)
    check_view(rendering.check_view(card.text, "draft", "C1", card))
    json.dumps(message, ensure_ascii=False).encode()
    assert not pings(message)
    assert not any(node.get("type") == "mrkdwn" or isinstance(node.get("style"), dict) for node in nodes(message))
    assert visible_text(message["blocks"]).count("\n") < max(1, len(card.lines))
    assert all(link["url"].startswith("https://") for link in of_type(message, "link"))


def test_a_members_markup_is_shown_as_typed():
    typed = "*why* is <!channel> & `a|b` > _c_?"
    card = Card((Line(("Asked:",)), Line((Link(typed, "https://acme.slack.com/x?a=1&b=2"), " today"), bullet=True)))
    message = rendering.message(card)
    assert visible_text(message["blocks"]) == f"Asked:\n{typed} today"
    assert of_type(message, "link") == [{"type": "link", "url": "https://acme.slack.com/x?a=1&b=2", "text": typed}]
