"""Stack Exchange dumps."""

import random
import tracemalloc
from pathlib import Path

import py7zr
import pytest

from answerpin.adapters.exports import dump_files, session, stackexchange
from tests.bot.test_commands import answerpin

from .files import POSTS, contents, dump, exported, imported, refused, row, save, table

TEA = "tea.stackexchange.com"


def pack(name, folder, *tables, **options):
    with py7zr.SevenZipFile(name, "w", **options) as archive:
        for its in tables or ("Comments", "Posts", "Users"):
            archive.write(folder / f"{its}.xml", f"{its}.xml")
    return name


def test_answers_and_comments_find_their_questions():
    account = imported(dump())
    assert account["communities"] == {TEA: {"threads": 2, "replies": 3, "comments": 2, "accepted": 1, "changed": 2}}
    assert sorted(account["skipped"].values()) == [1, 1]
    tea, milk = exported().values()
    assert (tea["title"], tea["tags"], tea["accepted"], tea["platform"]) == (
        "Tea?",
        ["tea", "c++"],
        ["5"],
        "stackexchange",
    )
    assert tea["replies"] == [
        {
            "id": "5",
            "body": "<p>café 5</p>",
            "author": "8",
            "created": "2020-01-01T00:05:00.500000Z",
            "score": -1,
            "url": f"https://{TEA}/a/5",
            "comments": [
                {"id": "c5", "body": "List&lt;int&gt; &amp; co", "author": "7", "created": "2020-01-02T00:00:00Z"}
            ],
        }
    ]
    assert ([reply["id"] for reply in milk["replies"]], milk["tags"]) == (["7", "1"], ["milk"])
    assert any("'8','Bo'" in line for line in contents())


@pytest.mark.parametrize(
    "form", ["Posts.xml", "Comments.xml", "every file", "7z", "a 7z a table", "parent", "shuffled"]
)
def test_every_form_of_a_dump_gives_the_same_threads(form):
    folder = dump(f"dumps/{TEA}")
    imported(folder)
    expected = exported()
    Path("answerpin.db").unlink()
    paths = {
        "every file": lambda: sorted(folder.iterdir()),
        "7z": lambda: [pack(f"{TEA}.7z", folder)],
        "a 7z a table": lambda: [pack(f"{TEA}-{its}.7z", folder, its) for its in ("Comments", "Posts")],
        "parent": lambda: ["dumps"],
        "shuffled": lambda: [dump(folder, random.Random(0).sample(POSTS, len(POSTS)))],
    }.get(form, lambda: [folder / form])()
    assert imported(*paths)["communities"][TEA]["threads"] == 2
    assert exported() == expected


@pytest.mark.parametrize(("tag", "threads", "replies"), [("C++", ["2"], 1), ("milk", ["4"], 2), ("te", [], 0)])
def test_the_tag_filter_takes_whole_tags_and_accounts_for_every_row(tag, threads, replies):
    account = imported(dump(), "--tag", tag)
    assert list(exported()) == threads
    tally = account["communities"].get(TEA, {"threads": 0, "replies": 0, "comments": 0})
    assert tally["replies"] == replies
    assert tally["threads"] + replies + tally["comments"] + sum(account["skipped"].values()) == len(POSTS) + 2


def test_two_sites_in_folders_of_one_name_are_not_mixed():
    imported(dump("a/dump"))
    before = contents()
    other = dump("b/dump", [row(2, 1, 59, Title="Another site")])
    assert "--community" in refused(other)
    assert contents() == before
    assert imported(other, "--community", "dump")["renamed"] == 1
    assert len(exported()) == 3


def test_a_newer_dump_brings_edits_and_an_older_one_does_not_undo_them():
    old, edit = dump("old"), {"Body": "new", "Title": "A better title", "LastEditDate": "2021-01-01T00:00:00"}
    new = dump("new", [its | edit if its["Id"] == 2 else its for its in POSTS])
    for folder in (old, new, old):
        imported(folder, "--community", "tea")
    assert (exported()["2"]["title"], exported()["2"]["question"]["body"]) == ("A better title", "new")


def test_a_bad_row_is_named_and_the_rest_is_stored():
    posts = [*POSTS, {"Id": 8, "PostTypeId": 2}, row(9, 1) | {"Id": "9" * 30}, row(10, 1, CreationDate="soon")]
    output = refused(dump(posts=posts))
    for expected in ("Posts.xml, line 10: the row has no ParentId", "line 11", "question 10", "3 faults"):
        assert expected in output
    assert list(exported()) == ["2", "4"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<!DOCTYPE posts [<!ENTITY x SYSTEM "secret.txt">]><posts>&x;</posts>', "DOCTYPE"),
        ('<!DOCTYPE posts [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><posts><row Body="&b;"/></posts>', "DOCTYPE"),
        (table("posts", POSTS)[:-30], "cut short"),
        ("", "cut short"),
        ("<html><body/></html>", "does not belong"),
        ("<posts>" + "<row>" * 1000, "does not belong"),
        ('<?xml version="1.0" encoding="nonsense"?><posts/>', "not valid XML"),
        ('<posts><row Body="' + "x" * (dump_files.ROW_BYTES + 10**6), "over the limit"),
    ],
    ids=range(8),
)
def test_a_broken_or_hostile_table_is_refused_whole(text, cause):
    save("secret.txt", "the secret")
    assert cause in refused(save("Posts.xml", text))
    assert exported() == {}


def test_an_outside_dtd_is_never_read():
    save("outside.dtd", '<!ENTITY x "the secret">')
    rows = '<row Id="1" PostTypeId="1" CreationDate="2020-01-01" Body="a&x;"/>'
    imported(save("Posts.xml", f'<!DOCTYPE posts SYSTEM "outside.dtd"><posts>{rows}</posts>'))
    assert exported()["1"]["question"]["body"] == "a"


def test_an_archive_writes_nothing(tmp_path, monkeypatch):
    folder = dump("source")
    with py7zr.SevenZipFile("climbing.7z", "w") as archive:
        archive.write(folder / "Posts.xml", "Posts.xml")
        archive.header.files_info.files[0]["filename"] = "../Posts.xml"
    whole = pack(tmp_path / "whole.7z", folder)
    (tmp_path / "inside").mkdir()
    monkeypatch.chdir(tmp_path / "inside")
    before = set(tmp_path.rglob("*"))
    assert "climbing.7z" in refused(tmp_path / "climbing.7z")
    imported(whole)
    assert set(tmp_path.rglob("*")) - before == {tmp_path / "inside" / "answerpin.db"}


def test_archives_that_cannot_be_read_say_why(monkeypatch):
    folder = dump()
    whole = Path(pack("whole.7z", folder)).read_bytes()
    Path("cut.7z").write_bytes(whole[:200])
    Path("damaged.7z").write_bytes(whole[:60] + bytes(40) + whole[100:])
    assert "not a whole 7z archive" in refused("cut.7z")
    assert "damaged.7z" in refused("damaged.7z")
    assert "password" in refused(pack("locked.7z", folder, password="x"))
    assert "holds no Posts.xml" in refused(pack("users.7z", folder, "Users"))
    monkeypatch.setattr(session, "ALWAYS_UNPACKED_BYTES", 10**5)
    save(folder / "Posts.xml", " " * 10**6)
    assert "200 times its own size" in refused(pack("bomb.7z", folder))
    assert answerpin("export") == ""


def test_memory_does_not_grow_with_the_dump():
    def peak(questions):
        asked = [row(1, 1, Id=n, Body="q" * 4000) for n in range(questions)]
        answers = [row(2, 2, Id=questions + n, ParentId=n, Body="a" * 4000) for n in range(questions)]
        path = save("Posts.xml", table("posts", asked + answers))
        tracemalloc.start()
        try:
            assert sum(1 for _ in stackexchange.load(path, session.ImportSession())) == questions
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(1500) < 1.2 * peak(300)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("chunk", [7, 1 << 18])
def test_a_character_that_xml_forbids_costs_only_itself(chunk, encoding, monkeypatch):
    monkeypatch.setattr(dump_files, "_CHUNK", chunk)
    forbidden = ["&#x1B;", "&#27;", "&#x0;", "&#x000b;", "\x1b", "&#xFFFF;", "&#xD83D;", "&#x110000;"]
    allowed = {"&#xD83D;&#xDE00;": "😀", "&#xA;&#9;&#60;": "\n\t<", "&amp;#x1B;": "&#x1B;", "é": "é"}
    text = table("posts", POSTS).replace("café 5", "|".join([*forbidden, *allowed])).replace("utf-8", encoding)
    folder = dump()
    (folder / "Posts.xml").write_bytes(text[1:].encode(encoding))
    save(folder / "Users.xml", '<users><row Id="8" DisplayName="B&#x8;o"/></users>')
    imported(pack("tea.7z", folder))
    expected = "|".join([*"\ufffd" * len(forbidden), *allowed.values()])
    assert (exported()["2"]["replies"][0]["body"], exported()["2"]["accepted"]) == (f"<p>{expected}</p>", ["5"])
