import msgspec
import pytest

from answerpin.adapters.slack.translate import Message, Translator, root_of
from answerpin.engine.events import Posted, Skipped
from answerpin.engine.markup.document import Kind
from answerpin.engine.markup.to_html import to_html
from answerpin.engine.markup.tree import read_html

TRANSLATOR = Translator("help", "https://acme.slack.com/")
REPLY = {"ts": "1358546517.000020", "thread_ts": "1358546515.000008", "user": "U1", "text": "Try this"}


def event(channel="C1", **fields):
    return TRANSLATOR.event(channel, msgspec.convert(REPLY | fields, Message))


def test_a_reply_keeps_its_exact_timestamp_and_gets_a_permalink():
    reply = event(edited={"ts": "1358546600.000000"}, user_profile={"display_name": "", "real_name": "Ann Lee"})
    assert (reply.post.id, reply.question, reply.revised, reply.name) == (REPLY["ts"], False, 1358546600, "Ann Lee")
    assert reply.post.url == "https://acme.slack.com/archives/C1/p1358546517000020?thread_ts=1358546515.000008&cid=C1"


def test_the_same_timestamp_in_two_channels_makes_two_threads():
    one, other = event("C1").ref, event("C2").ref
    assert one.thread != other.thread
    assert ":" not in one.thread
    assert root_of(one) == REPLY["thread_ts"]


@pytest.mark.parametrize(
    ("fields", "kind"),
    [
        ({"subtype": "thread_broadcast"}, Posted),
        ({"subtype": "file_share"}, Posted),
        ({"subtype": "me_message"}, Posted),
        ({"blocks": [{"block_id": "answerpin-note-answer"}]}, Posted),
        ({"subtype": "bot_message", "user": None}, Skipped),
        ({"bot_id": "B1"}, Skipped),
        ({"user": "USLACKBOT"}, Skipped),
        ({"subtype": "tombstone"}, Skipped),
        ({"subtype": "channel_join"}, type(None)),
        ({"subtype": "a_notice_of_the_future"}, type(None)),
        ({"bot_id": "B1", "blocks": [{"block_id": "answerpin-note-tips"}]}, type(None)),
    ],
)
def test_only_members_messages_are_kept(fields, kind):
    assert type(event(**fields)) is kind


def test_files_are_seen_as_images_and_files_without_their_private_addresses():
    files = [
        {"id": "F1", "name": "my <shot>|1", "mimetype": "image/png", "url_private": "https://x/?t=xoxe-secret"},
        {"id": "F2", "name": "crash log.txt", "mimetype": "text/plain"},
        {"id": "F3", "mode": "tombstone"},
    ]
    body = event(text="", files=files).post.body
    kinds = [span.kind for span in read_html(to_html(body, "slack")).spans if span.kind is not Kind.PROSE]
    assert kinds == [Kind.IMAGE, Kind.FILE]
    assert "secret" not in body


def test_a_shared_message_is_a_quote_with_its_code_and_files_and_a_link_preview_is_nothing():
    attachments = [
        {"is_share": True, "text": "That worked:\n```a &lt; b\n  c```", "files": [{"id": "F1", "name": "log.txt"}]},
        {"is_share": True, "text": "", "from_url": "https://acme.slack.com/archives/C2/p1"},
        {"is_msg_unfurl": True, "text": "a pasted link's preview"},
    ]
    document = read_html(to_html(event(attachments=attachments).post.body, "slack"))
    assert (document.prose, document.quotes, document.code) == ("Try this", ["That worked:"], ["a < b\n  c"])
    assert (len(document.links), len(document.attachments)) == (1, 1)


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("<@UBOT> optout", "optout"),
        (" <@UBOT|answerpin>: `Opt-out`, please!", "optout"),
        ("<@UBOT> please opt in", "optin"),
        ("`<@UBOT> solved`", "solved"),
        ("<@UBOT> it’s solved now, thanks a lot! :tada: :+1:", "solved"),
        ("<@UBOT> this is not a question", "notaquestion"),
        ("<@UBOT> this is not solved", None),
        ("<@UBOT> solved, but only on Linux", None),
        ("<@UOTHER> optout", None),
        ("<@UBOT> opt out of emails: how do I?", None),
        ("Type <@UBOT> optout", None),
    ],
)
def test_a_mention_is_a_command_only_if_it_says_nothing_else(text, command):
    assert msgspec.convert(REPLY | {"text": text}, Message).typed_command("UBOT") == command


def test_a_reaction_loses_its_skin_tone():
    message = msgspec.convert(REPLY | {"reactions": [{"name": "+1::skin-tone-3", "users": ["U2"]}]}, Message)
    assert [(its.by.id, its.emoji) for its in TRANSLATOR.reactions("C1", message)] == [("U2", ":+1:")]


@pytest.mark.parametrize("ts", ["", "nan", "1e400", "1:2.3", "9" * 20 + ".1", 1358546517.00002])
def test_a_bad_timestamp_is_refused(ts):
    with pytest.raises(msgspec.ValidationError, match="ts"):
        event(ts=ts)
