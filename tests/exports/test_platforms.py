"""Discourse topics, Slack exports and DiscordChatExporter files."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from answerpin.adapters.exports import session
from answerpin.engine import limits

from .files import chat, contents, exported, imported, message, refused, said, save, topic, workspace

ROOT = "C1-1700000000.000100"


def configure(platform, channel, settings=""):
    save("answerpin.toml", f'[communities.ours]\nplatform = "{platform}"\nchannels = ["{channel}"]\n{settings}')


def replies(thread):
    return [reply["id"] for reply in thread["replies"]]


def test_a_topic_keeps_the_forum_s_ids_and_its_solved_mark_and_no_whisper_or_note():
    imported(save("7.json", topic()))
    found = exported()["7"]
    assert (found["community"], found["channel"], found["platform"]) == ("forum.example.org", "5", "discourse")
    assert (replies(found), found["accepted"]) == (["72"], ["72"])
    assert found["replies"][0]["url"] == "https://forum.example.org/t/-/7/2"


def test_a_configured_forum_gets_its_own_topics_without_its_bots_and_no_other_forum_s():
    configure("discourse", 5, 'url = "https://forum.example.org/community/"\nbots = ["User2"]')
    account = imported(save("7.json", topic()), save("other/7.json", topic(host="other.example.org")))
    assert list(account["communities"]) == ["ours", "other.example.org"]
    ours = exported("--community", "ours")["7"]
    assert (replies(ours), ours["question"]["url"]) == ([], "https://forum.example.org/community/t/-/7/1")


def test_a_topic_that_names_no_forum_goes_with_its_neighbours_if_they_agree():
    nameless = save("topics/8.json", topic(8, host=None))
    assert list(imported(nameless)["communities"]) == ["topics"]
    save("topics/7.json", topic())
    assert list(imported(nameless)["communities"]) == ["forum.example.org"]
    save("topics/9.json", topic(9, host="other.example.org"))
    assert "say which with --community" in refused(nameless)


def test_private_messages_are_left_out_and_missing_posts_are_counted():
    partial = topic(8)
    partial["post_stream"]["stream"] += [85, 86]
    account = imported(save("7.json", topic(archetype="private_message")), save("8.json", partial))
    assert list(exported()) == ["8"]
    assert [count for what, count in account["skipped"].items() if "lacks" in what] == [2]


def test_slack_threads_span_days_and_only_people_s_pins_are_labels():
    account = imported(workspace(), "--site", "https://acme.slack.com/")
    threads = exported()
    assert list(threads) == [ROOT, "C2-1700000000.000100"]
    found = threads[ROOT]
    assert (found["channel"], found["markup"], found["platform"]) == ("C1", "slack", "slack")
    assert (replies(found), found["accepted"]) == (["1700900000.000100", "1700900001.000100"], ["1700900000.000100"])
    assert found["replies"][0]["reactions"] == [{"author": "U1", "emoji": "👍"}]
    assert found["question"]["url"] == "https://acme.slack.com/archives/C1/p1700000000000100"
    assert list(account["skipped"].values()) == [1] * 6
    assert not any("in staff" in line or "in D1" in line or "Lost" in line for line in contents())


def test_a_configured_workspace_gives_only_its_help_channels_unless_others_are_named():
    configure("slack", "C1")
    assert list(imported(workspace())["communities"]) == ["ours"]
    assert list(exported()) == [ROOT]
    imported("export/channels.json", "--channel", "#staff")
    assert [thread["channel"] for thread in exported().values()] == ["C1", "G1"]


@pytest.mark.parametrize("inside", [".", "export"])
def test_a_zip_equals_its_folder(inside):
    imported(workspace())
    before = contents()
    shutil.make_archive("packed", "zip", "export" if inside == "." else ".", inside)
    with zipfile.ZipFile("packed.zip", "a") as archive:
        archive.writestr("../../2023-11-14.json", json.dumps([said(7, "U1", "outside")]))
    assert [tally["threads"] for tally in imported("packed.zip")["communities"].values()] == [2]
    assert contents() == before


def test_a_later_slack_export_adds_replies_to_stored_questions_and_follows_deletions():
    imported(workspace())
    shutil.copytree("export", "later", ignore=shutil.ignore_patterns("2023-*"))
    save("later/hilfe-ü/2023-12-01.json", [said(950_000, "U1", "That worked", 0)])
    save("later/random/2023-11-14.json", [said(0, "USLACKBOT", "This message was deleted.", subtype="tombstone")])
    imported("later")
    assert exported()[ROOT]["replies"][-1]["body"] == "That worked"
    assert not any("in random" in line for line in contents())


def test_a_broken_day_or_message_costs_only_itself():
    folder = workspace()
    save(folder / "hilfe-ü/2023-11-15.json", '[{"ts": ')
    save(folder / "hilfe-ü/2023-11-16.json", [{"ts": "soon"}, said(5, "U1", "x" * 300_000, 0), said(6, "U2", "Hi", 0)])
    output = refused(folder)
    for expected in ("2023-11-15.json", "2023-11-16.json, message 1", "the limit is 250,000", "3 faults"):
        assert expected in output
    assert len(exported()[ROOT]["replies"]) == 3
    assert "regex" not in output
    assert "import the folder that holds channels.json" in refused(folder / "random/2023-11-14.json")


def test_zips_that_cannot_be_read_say_why(monkeypatch):
    def packed(name, text, method=zipfile.ZIP_DEFLATED):
        with zipfile.ZipFile("some.zip", "w", method) as archive:
            archive.writestr(name, text)
        return Path("some.zip")

    assert "not a whole zip" in refused(save("cut.zip", "PK"))
    assert "not one Slack export" in refused(packed("notes.txt", ""))
    assert "not compressed as Slack" in refused(packed("channels.json", "[]", zipfile.ZIP_LZMA))
    damaged = packed("channels.json", "[1234]", zipfile.ZIP_STORED)
    damaged.write_bytes(damaged.read_bytes().replace(b"1234", b"4321"))
    assert "cannot be unpacked" in refused(damaged)
    monkeypatch.setattr(session, "JSON_BYTES", 10**5)
    assert "for one JSON file" in refused(packed("channels.json", " " * 10**6))
    monkeypatch.setattr(session, "ALWAYS_UNPACKED_BYTES", 10**5)
    assert "200 times its own size" in refused("some.zip")


def test_a_discord_thread_reads_as_it_would_live():
    helper = message(121, 2)["author"]
    file = {"id": "7", "url": "media/log-1F.txt", "fileName": "my log.txt"}
    liked = [{"emoji": {"id": "", "name": "👍"}, "users": [{"id": "1"}, {"id": "3", "isBot": True}]}]
    export = chat(
        message(120, 1, "Why?", attachments=[file], isPinned=True),
        message(121, 2, isPinned=True, reactions=liked),
        message(122, 1, "Thanks @User 2!", type="Reply", reference={"messageId": "121"}, mentions=[helper]),
        message(123, 4, isPinned=True),
        message(124, 3, "Pinned a message.", bot=True, type="ChannelPinnedMessage", reference={"messageId": "123"}),
        message(125, 3, "Beep", bot=True),
    )
    account = imported(save("thread.json", export))
    found = exported()["120"]
    assert (found["community"], found["channel"], found["platform"]) == ("discord-9", "50", "discord")
    assert (found["title"], replies(found), found["accepted"]) == ("Help me", ["121", "122", "123"], ["121"])
    assert found["question"]["body"] == "Why?\n\n<https://cdn.discordapp.com/attachments/120/7/my%20log.txt>"
    assert found["replies"][0]["reactions"] == [{"author": "1", "emoji": "👍"}]
    assert found["replies"][1] == {
        "id": "122",
        "body": "Thanks <@2>!",
        "author": "1",
        "created": "2025-01-01T00:02:00Z",
        "reply_to": "121",
        "url": "https://discord.com/channels/9/120/122",
    }
    assert account["skipped"] == {"pins made by a bot": 1, "system notices": 1, "bots' messages": 1}


def test_a_thread_past_the_limit_of_replies_is_refused_and_its_neighbours_are_not(monkeypatch):
    monkeypatch.setattr(limits, "REPLIES", 1)
    assert f"thread {ROOT} is past the limit of 1 replies" in refused(workspace())
    assert list(exported()) == ["C2-1700000000.000100"]


def test_a_discord_question_is_found_in_another_part_or_in_its_channel():
    configure("discord", 50, "guild = 9")
    save("all/a [part 2].json", chat(message(122, 2)))
    save("all/a.json", chat(message(120, 1), message(121, 2)))
    save("all/b.json", chat(message(131, 1, "", type="21"), message(132, 2), channel=130))
    save("all/c.json", chat(message(141, 1), message(142, 2), channel=140))
    save("all/d.json", chat(message(151, 2), channel=150))
    save("all/e.json", chat(message(160, 1), channel=160, kind="GuildPrivateThread"))
    starters = message(130, 1), message(140, 1, type="ThreadCreated"), message(145, 5)
    save("all/z.json", chat(*starters, channel=50, kind="GuildTextChat"))
    account = imported("all")
    assert {key: (its["question"]["id"], replies(its)) for key, its in exported("--community", "ours").items()} == {
        "120": ("120", ["121", "122"]),
        "130": ("130", ["132"]),
        "140": ("141", ["142"]),
    }
    assert account["communities"]["ours"]["threads"] == 3
    assert account["skipped"]["replies whose question is missing, deleted or a bot's"] == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("export", [topic(title="Café?"), chat(message(120, 1, "Café?"))])
def test_json_as_windows_saves_it(export, encoding):
    Path("saved.txt").write_bytes(
        json.dumps(export, indent=1, ensure_ascii=False).replace("\n", "\r\n").encode(encoding)
    )
    imported("saved.txt")
    assert "Café?" in str(exported())


def test_a_discord_forward_keeps_its_words_and_files_and_is_no_reply():
    embeds = [{"title": "Build failed", "fields": [{"name": "Step", "value": "link"}]}, {"title": "Ad", "url": "u"}]
    forward = {"content": "Use\n--force", "attachments": [{"id": "7", "fileName": "a.log"}], "embeds": embeds}
    reference = {"type": "Forward", "messageId": "99"}
    imported(save("a.json", chat(message(120, 1), message(121, 2, "", forwardedMessage=forward, reference=reference))))
    [reply] = exported()["120"]["replies"]
    assert all(words in reply["body"] for words in ("> Use\n> --force", "Build failed", "Step: link", "/7/a.log"))
    assert "Ad" not in reply["body"]
    assert "reply_to" not in reply


def test_slack_keeps_shared_messages_and_what_members_post_through_an_app():
    shared = [{"is_share": True, "text": "Ask at the front desk."}]
    day = [
        said(1, "U2", "", 0, attachments=shared),
        said(2, "U2", "From my editor", 0, bot_id="B2"),
        said(3, "U7", "From a guest's editor", 0, bot_id="B2", user_profile={"real_name": "Di"}),
        said(4, "UB", "Beep", 0, bot_id="B1", user_profile={"real_name": "Beeper"}),
        said(5, "U8", "Beep", 0, bot_id="B3"),
    ]
    save(workspace() / "random/2023-11-15.json", day)
    imported("export")
    found = exported()["C2-1700000000.000100"]["replies"]
    assert [reply["author"] for reply in found] == ["U2", "U2", "U7"]
    assert "front desk" in found[0]["body"]
