"""Exports that come in several files, with media beside them, or with changed names."""

import json
import random
import shutil
import unicodedata
import zipfile
from pathlib import Path

import pytest

from .files import chat, exported, imported, message, said, save, thread, topic, workspace


def result(*commands):
    """The threads that a new database holds after these imports, and the last one's account."""
    Path("answerpin.db").unlink(missing_ok=True)
    accounts = [imported(*paths) for paths in commands]
    return exported(), accounts[-1]


def cut(items, rng):
    first, second = sorted(rng.sample(range(1, len(items)), 2))
    return items[:first], items[first:second], items[second:]


def pin_notice(number, user, pinned, **more):
    return message(number, user, type="ChannelPinnedMessage", reference={"messageId": str(pinned)}, **more)


@pytest.mark.parametrize("seed", range(4))
def test_a_split_discord_export_equals_the_whole_in_any_order(seed):
    messages = [
        message(120, 1, "Why?"),
        message(121, 2, isPinned=True),
        message(122, 3, isPinned=True),
        message(123, 1, "Thanks", type="Reply", reference={"messageId": "122"}),
        pin_notice(124, 9, 121, bot=True),
        pin_notice(125, 1, 122),
    ]
    whole = result([save("whole.json", chat(*messages))])
    assert whole[0]["120"]["accepted"] == ["122"]
    rng = random.Random(seed)
    names = ("parts/a.json", "parts/a [part 2].json", "parts/a [part 3].json")
    paths = rng.sample([save(name, chat(*part)) for name, part in zip(names, cut(messages, rng), strict=True)], 3)
    assert result(paths) == whole
    assert result(*([path] for path in paths))[0] == whole[0]


def test_of_two_exports_of_a_thread_the_later_one_counts():
    old = chat(message(120, 1), message(121, 2, "Old", isPinned=True)) | {"exportedAt": "2025-02-01T00:00:00Z"}
    new = chat(message(120, 1), message(121, 2, "New", timestampEdited="2025-02-02T00:00:00Z"))
    paths = save("z.json", old), save("a.json", new | {"exportedAt": "2025-03-01T00:00:00Z"})
    threads, account = result(paths)
    assert (threads, account) == result(paths[::-1])
    assert (threads["120"]["replies"][0]["body"], threads["120"].get("accepted")) == ("New", None)
    assert account["communities"]["discord-9"]["threads"] == 1


def test_the_bot_s_pin_is_known_by_its_note_once_the_notice_is_gone():
    note = message(123, 9, "Solved: [the answer](https://discord.com/channels/9/120/121)", bot=True)
    messages = [message(120, 1), message(121, 2, isPinned=True), message(122, 3, isPinned=True), note]
    assert result([save("a.json", chat(*messages))])[0]["120"]["accepted"] == ["122"]
    assert result([save("a.json", chat(*messages, pin_notice(124, 1, 121)))])[0]["120"]["accepted"] == ["121", "122"]


@pytest.mark.parametrize("posts_alone", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_topic_s_pages_equal_the_whole_in_any_order(seed, posts_alone):
    full = topic(accepted_answer={"post_number": 4})
    posts = full["post_stream"]["posts"]
    posts[1]["accepted_answer"] = False
    mention = '<p><a class="mention" href="/u/user1">@user1</a> so.</p>'
    posts[3] |= {"username": "user9", "reply_to_post_number": 1, "cooked": mention, "avatar_template": "/letter"}
    whole = result([save("whole/7.json", full)])
    assert (whole[0]["7"]["accepted"], whole[0]["7"]["replies"][-1]["reply_to"]) == (["74"], "71")
    rng, paths = random.Random(seed), []
    for number, part in enumerate(cut(posts, rng)):
        page = full | {"post_stream": full["post_stream"] | {"posts": part}}
        alone = {"id": 7, "post_stream": {"posts": part}}
        paths.append(save(f"pages/7-{9 - number}.json", alone if number and posts_alone else page))
    rng.shuffle(paths)
    assert result(paths) == whole
    assert result(*([path] for path in paths))[0] == whole[0]


def test_a_page_of_posts_is_not_stored_without_its_topic_or_with_a_private_one():
    page = save("7-2.json", {"id": 7, "post_stream": {"posts": topic()["post_stream"]["posts"]}})
    assert imported(page)["skipped"] == {"pages of posts without their topic's own file": 1}
    imported(page, save("7.json", topic(archetype="private_message")))
    assert exported() == {}


@pytest.mark.parametrize(
    ("folder", "url"),
    [("all/a.json_Files", None), ("all/Media", "Media\\one-1F.json"), ("all/old/deep", "old/deep/one-1F.json")],
)
def test_members_attachments_are_never_imported(folder, url):
    save("all/a.json", chat(message(120, 1, attachments=[{"id": "5", "url": url, "fileName": "one.json"}])))
    save(f"{folder}/one-1F.json", chat(message(130, 1), channel=130))
    save(f"{folder}/two-2F.jsonl", json.dumps(thread()))
    save(f"{folder}/logs-3F.zip", "PK")
    assert list(result(["all"])[0]) == list(result(sorted(Path("all").iterdir()))[0]) == ["120"]


def test_an_attachment_beside_the_exports_hides_only_itself():
    save("all/a.json", chat(message(120, 1, attachments=[{"id": "5", "url": "one-1F.json"}, {"id": "6", "url": "."}])))
    save("all/one-1F.json", {"name": "shop"})
    save("all/My_Files/b.json", chat(message(130, 1), channel=130))
    assert sorted(result(["all"])[0]) == ["120", "130"]


def test_an_upload_in_a_slack_zip_is_not_taken_for_a_second_export():
    save(workspace() / "__uploads/F1/channels.json", {"name": "shop"})
    assert result([shutil.make_archive("packed", "zip", "export")])[0] == result(["export"])[0] != {}


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("folder_form", ["NFC", "NFD", "NFKD", "cp437"])
@pytest.mark.parametrize("index_form", ["NFC", "NFD"])
def test_a_slack_folder_matches_its_channel_in_any_unicode_form(index_form, folder_form, packed):
    name = "büro-ガイド-２"
    listed = unicodedata.normalize(index_form, name)
    folder = listed.encode().decode("cp437") if folder_form == "cp437" else unicodedata.normalize(folder_form, name)
    files = {"channels.json": [{"id": "C1", "name": listed}], f"{folder}/2023-11-14.json": [said(0, "U1", "How?")]}
    with zipfile.ZipFile("export.zip", "w") as archive:
        for file, content in files.items():
            archive.write(save(f"export/{file}", content), file)
    imported("export.zip" if packed else "export", "--channel", unicodedata.normalize("NFD", f"#{name}"))
    assert len(exported()) == 1
