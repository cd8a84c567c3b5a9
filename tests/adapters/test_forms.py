"""Who asked, and what, in a post that a bot made for a member."""

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from answerpin.adapters.forms import parse_form
from answerpin.adapters.slack.translate import Message


@pytest.mark.parametrize(
    ("text", "body"),
    [
        ("*IT* submission from <@U1|ann>\n\n*Summary*\n*VPN down*\n\n*More*\n_left blank_", "*VPN down*"),
        ("cc <@U2>\n*Requester:* <@U1>\n*Issue:* VPN down", "cc <@U2>\nVPN down"),
        ("*Assigned to*\n<@U2>\n*Wer fragt?*\n<@U1>\n*Frage*\nVPN down", "<@U2>\nVPN down"),
        ("<@U1> asks: why is the VPN down?", "why is the VPN down?"),
        ("<@U1> submitted a new support request\nVPN down", "VPN down"),
        (":ticket: New question from <@U1>: VPN down", "VPN down"),
        ("*VPN down* reported by <@U1>", "*VPN down*"),
        ("The link from <@U2> is dead\nSubmitted by <@U1>", "The link from <@U2> is dead"),
        ("VPN down\nClaimed by <@U2>\nFrom: <@U1>", "VPN down\nClaimed by <@U2>"),
        ("Request from <@U1>\n```\n*bold*\n\nfrom <@U2>\n```", "```\n*bold*\n\nfrom <@U2>\n```"),
    ],
)
def test_the_asker_is_found_and_the_forms_own_words_are_left_out(text, body):
    assert parse_form(text) == ("U1", body)


@pytest.mark.parametrize(
    "text",
    ["Deploy finished", "On call today: <@U2>", "*Anonymous*\nI asked <@U2> and heard nothing", "```\n<@U2>\n```"],
)
def test_a_post_may_name_no_asker(text):
    assert parse_form(text) is None


def mrkdwn(text):
    return {"type": "mrkdwn", "text": text}


def rich(*elements):
    return {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": list(elements)}]}


@pytest.mark.parametrize(
    "content",
    [
        {
            "text": "New ticket",
            "blocks": [
                {"type": "section", "fields": [mrkdwn("*Problem*\na &lt; b")]},
                {"type": "context", "elements": [{"type": "image"}, mrkdwn("Submitted by <@U1>")]},
                {"type": "actions", "elements": [{"type": "button", "text": {"type": "plain_text", "text": "Claim"}}]},
            ],
        },
        {"text": "Request from <@U1>", "blocks": [rich({"type": "text", "text": "a < b"})]},
        {
            "blocks": [
                rich(
                    {"type": "text", "text": "Asked by\n", "style": {"bold": True}},
                    {"type": "user", "user_id": "U1"},
                    {"type": "text", "text": "\na < b"},
                )
            ]
        },
        {"attachments": [{"text": "a &lt; b", "fields": [{"title": "Reporter", "value": "<@U1>"}], "footer": 7}]},
    ],
)
def test_a_slack_app_may_put_the_form_in_blocks_or_attachments(content):
    assert msgspec.convert({"ts": "1.1", "bot_id": "B1"} | content, Message).form == ("U1", "a &lt; b")


@given(st.lists(st.sampled_from(["<@U1>", "<@U2>", "*", "from ", "cc ", ":", "\n", "```", "word ", " asks"])))
def test_any_text_gives_one_of_its_mentions_and_some_words(pieces):
    form = parse_form(text := "".join(pieces))
    assert form is None or (f"<@{form.asker}>" in text and form.body)
