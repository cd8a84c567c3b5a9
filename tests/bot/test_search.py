"""Search by meaning. Most tests use a stand-in encoder; the last ones use the real model, and skip without it."""

import asyncio
import gzip
import json
import re
import zlib
from contextlib import closing
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from answerpin.adapters.slack.settings import SlackSettings
from answerpin.bot.chat.search import read_query
from answerpin.bot.config import Config, Models
from answerpin.bot.service.community import CommunityService
from answerpin.bot.service.indexer import Indexer
from answerpin.bot.service.runtime import Runtime
from answerpin.bot.store import erasure, similar, solved
from answerpin.engine.events import Deleted, ThreadRef
from answerpin.engine.policy.settings import ChannelSettings
from answerpin.models import sentence_encoder
from answerpin.models.errors import AnswerpinError
from answerpin.models.sentence_encoder import DIMENSIONS, EncoderSource, Encoding
from tests.bot.simulated_bot import ANN, BO, SimulatedBot
from tests.bot.test_commands import answerpin, rows, write
from tests.bot.test_similar import AGAIN, BODY, TITLE, linked

SYNONYMS = {"notebook": "laptop", "power": "battery", "empties": "drains"}
THREADS = {
    "battery": ("Laptop battery drains", "It is flat by morning.", "Turn off wake on LAN."),
    "printer": ("Printer shows E4021", "Nothing comes out.", "Reseat the toner."),
    "password": ("Forgot my password", "I cannot log in to the portal.", "Use the reset link."),
}
REWORDED = "notebook power empties"
CHANNELS = {"python": ChannelSettings(), "staff": ChannelSettings()}


def stand_in(text):
    words = re.findall("[a-z]+", text.lower()) or [""]
    pieces = [zlib.crc32(SYNONYMS.get(word, word).encode()) % DIMENSIONS for word in words]
    return Encoding(pieces, np.eye(DIMENSIONS, dtype=np.float32)[pieces])


@pytest.fixture(autouse=True)
def by_meaning(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ANSWERPIN_SEARCH_BY")
    monkeypatch.setattr(sentence_encoder, "source_of", EncoderSource)


@pytest.fixture
def encoder(monkeypatch):
    source = EncoderSource(None)
    source._encoder = stand_in
    monkeypatch.setattr(sentence_encoder, "source_of", lambda _: source)


def help_desk(threads=THREADS, path=None):
    bot = SimulatedBot(path, Config(communities={"help": SlackSettings(name="help", channels=CHANNELS)}))
    for key, (title, body, solution) in threads.items():
        bot.ask(body, title, ThreadRef("help", "python", key))
        bot.say("1", "bo", solution)
        bot.tell("mark", "1", ANN)
    bot.ref = ThreadRef("help", "python", next(iter(threads)))
    return bot


def encode_all(bot, encode=stand_in):
    assert list(solved.encode_missing(bot.store, encode))


def found(bot, query, encode=stand_in, channels=("python",), community="help"):
    return [its.key for its in similar.search(bot.store, community, channels, read_query(query, lambda: encode), 5)]


def vector_of(bot, thread_id):
    return bot.store.value("SELECT vector FROM vectors WHERE thread = ?", thread_id)


@pytest.fixture
def bot(encoder):
    bot = help_desk()
    encode_all(bot)
    return bot


@pytest.fixture
async def service(bot):
    with closing(Runtime(bot.dispatcher.config, bot.store)) as runtime:
        yield CommunityService(runtime, runtime.config.communities["help"])


async def test_a_member_gets_the_thread_and_its_solution(service):
    card = await service.search(BO, ["python"], REWORDED)
    assert [part for line in card.lines for part in line.parts if not isinstance(part, str)] == [
        ("Laptop battery drains", "https://example.org/battery/q"),
        ("Turn off wake on LAN.", "https://example.org/battery/1"),
    ]


@pytest.mark.parametrize("readable", [[], ["staff"], ["elsewhere"]])
@pytest.mark.parametrize("query", [REWORDED, "Laptop battery drains"])
async def test_a_channel_that_the_member_cannot_read_is_not_searched(service, readable, query):
    assert "no solved thread" in (await service.search(BO, readable, query)).plain


@pytest.mark.parametrize(
    ("query", "said"), [(" ", "Say what"), ("a " * 3000, "the limit is 4,000"), ("zebra", "no solved thread")]
)
async def test_a_search_that_cannot_be_answered_says_why(service, query, said):
    assert said in (await service.search(BO, ["python"], query)).plain


async def test_a_thread_that_is_solved_with_no_named_reply_is_found(bot, service):
    bot.ask("The fan is loud.", "[solved] Noisy fan", ThreadRef("help", "python", "fan"))
    assert "no reply is marked" in (await service.search(BO, ["python"], "noisy fan")).plain


def test_another_community_is_not_searched(bot):
    assert found(bot, REWORDED, community="other") == []


def test_a_code_that_means_nothing_to_the_encoder_is_found_by_its_letters(bot):
    assert found(bot, "E4021") == ["printer"]


def test_a_code_outranks_the_meaning_even_where_the_encoder_never_sees_it(encoder):
    bot = help_desk(THREADS | {"vague": ("Plan E", "Is there a plan?", "No.")})
    encode_all(bot)
    assert found(bot, "E4021", lambda text: stand_in(text.replace("shows E4021", "")))[:2] == ["printer", "vague"]


async def test_what_sets_the_best_matches_apart_counts_more_than_their_topic(encoder):
    threads = {f"topic{n}": (f"Laptop power {word}", "", "Yes.") for n, word in enumerate(["size", "price", "brand"])}
    threads["right"] = ("Laptop power empties", "Flat by morning, after seven idle hours in my bag.", "Yes.")
    bot = help_desk(threads)
    encode_all(bot)
    query = "notebook battery drains"
    assert similar.matches(bot.store, "help", ["python"], read_query(query, lambda: stand_in), 1, {})[0].key != "right"
    assert found(bot, query)[0] == "right"
    with closing(Runtime(bot.dispatcher.config, bot.store)) as runtime:
        card = await CommunityService(runtime, runtime.config.communities["help"]).search(BO, ["python"], query)
    assert "#1 Laptop power empties" in card.plain


def test_words_find_a_thread_until_it_has_a_vector():
    bot = help_desk()
    assert (found(bot, "battery drain"), found(bot, REWORDED)) == (["battery"], [])


@pytest.mark.parametrize(
    "change",
    [
        lambda bot: bot.send(Deleted(bot.ref, "q")),
        lambda bot: bot.send(Deleted(bot.ref, "1")),
        lambda bot: bot.send(Deleted(bot.ref, None)),
        lambda bot: bot.edit("q", "ann", "Never mind."),
        lambda bot: bot.edit("1", "bo", "Never mind."),
        lambda bot: bot.press("undo", None, ANN),
        lambda bot: erasure.forget_person(bot.store, "help", "ann", bot.now),
        lambda bot: erasure.forget_person(bot.store, "help", "bo", bot.now),
        lambda bot: erasure.forget_community(bot.store, "help"),
        lambda bot: erasure.expire(bot.store, bot.now, bot.now),
    ],
)
def test_a_vector_goes_with_its_text_even_while_it_is_being_made(bot, change):
    thread_id = bot.thread_id
    assert vector_of(bot, thread_id)
    encoded = solved.encode_threads(stand_in, solved.load_all(bot.store, [thread_id]))
    change(bot)
    assert vector_of(bot, thread_id) is None
    solved.save_vectors(bot.store, [thread_id], encoded)
    assert vector_of(bot, thread_id) is None


def test_a_later_reply_does_not_cost_the_vector(bot):
    bot.say("2", "cy", "Same here.")
    assert vector_of(bot, bot.thread_id)


def test_any_search_is_answered(bot):
    @given(st.text(st.characters(exclude_categories=())))
    @settings(max_examples=50)
    def run(query):
        assert set(found(bot, query)) <= THREADS.keys()

    run()


async def test_the_service_downloads_the_model_once_and_then_encodes(monkeypatch):
    downloads = []

    def load(source, *, download):
        if not download:
            raise AnswerpinError("it is not here")
        downloads.append(source)
        source._encoder = stand_in

    source = EncoderSource(None)
    monkeypatch.setattr(EncoderSource, "load", load)
    monkeypatch.setattr(sentence_encoder, "source_of", lambda _: source)
    bot = help_desk()
    with closing(Runtime(bot.dispatcher.config, bot.store)) as runtime:
        indexer = Indexer(runtime)
        async with asyncio.timeout(30):
            while solved.count_unencoded(bot.store):
                await indexer.index_next()
        assert not await indexer.index_next()
    assert (len(downloads), found(bot, REWORDED)) == (1, ["battery"])


def imported():
    title, body, solution = THREADS["battery"]
    question, reply = {"id": "q", "body": body, "author": "ann"}, {"id": "1", "body": solution, "author": "bo"}
    thread = {"id": "t", "channel": "it", "markup": "text", "title": title, "question": question, "replies": [reply]}
    answerpin("import", write(thread | {"accepted": ["1"]}, thread | {"id": "unsolved"}))


def test_the_command_indexes_and_finds_an_import_without_links(encoder):
    imported()
    assert answerpin("search", *REWORDED.split()).splitlines()[1:] == [
        "#1 Laptop battery drains",
        "- Turn off wake on LAN.",
    ]
    assert [(row["thread"], row["solution"]) for row in rows("search", REWORDED, "--channel", "it")] == [
        ("t", "Turn off wake on LAN.")
    ]
    assert "there are: it" in answerpin("search", "x", "--channel", "nope", status=1)


def test_a_database_of_the_first_release_gets_its_vectors(encoder):
    packed = Path(__file__).with_name("first_release") / "answerpin.db.gz"
    Path("answerpin.db").write_bytes(gzip.decompress(packed.read_bytes()))
    assert rows("search", "reverse a list", "--community", "help")[0]["thread"] == "marked"
    bot = SimulatedBot(Path("answerpin.db"))
    solved_threads = bot.store.value("SELECT count(*) FROM threads WHERE state = 'solved'")
    assert bot.store.value("SELECT count(vector) FROM vectors") == solved_threads > 1
    bot.store.close()


def test_words_serve_when_the_download_fails(monkeypatch):
    def unreachable(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", unreachable)
    imported()
    output = answerpin("search", "battery")
    assert "could not be downloaded" in output
    assert "Turn off wake on LAN." in output
    assert "ok   search matches words only, as its model is not here" in answerpin("doctor", status=1)


@pytest.mark.parametrize(("content", "said"), [(None, "cannot be read"), ("{}", "is damaged")])
def test_doctor_names_what_is_wrong_with_a_folder(content, said):
    Path("answerpin.toml").write_text('[models]\nsearch = "."')
    if content:
        Path("tokenizer.json").write_text(content)
    assert re.search(f"FIX  search matches words only, as .*tokenizer.json {said}", answerpin("doctor", status=1))


def test_words_can_be_chosen():
    assert Models(search_by="words").encoder_source is None


@pytest.fixture(scope="module")
def real():
    source = EncoderSource(None)
    try:
        source.load(download=True)
    except AnswerpinError as error:
        pytest.skip(str(error))
    return source


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("my notebook loses its charge overnight", ["battery"]),
        ("locked out of my account \ud83d", ["password"]),
        ("recipe for banana bread", []),
    ],
)
def test_the_real_model_finds_other_words_and_only_those(real, query, first):
    bot = help_desk()
    encode_all(bot, real.get())
    assert found(bot, query, real.get())[:1] == first


HEBREW = "ניסיתי להריץ את הקוד של התרגיל בשבוע השלישי אבל אני מקבל שגיאה כאשר אני {}"


@pytest.mark.parametrize(
    ("stored", "asked", "is_linked"),
    [
        ((TITLE, BODY), AGAIN, True),
        ((TITLE, BODY), ("How do I sort a dictionary by its values?", "I want the keys in order of size."), False),
        (("Convert a String array to an ArrayList", "How?"), ("Convert an ArrayList to a String array", "How?"), False),
        (("Encode data as Base64 in Java", "How?"), ("Decode Base64 data in Java", "How?"), False),
        (("linarith not working", "See my example."), ("Why does linarith not work in my example?", "Ideas?"), False),
        (("בעיה בקובץ", HEBREW.format("פותח קובץ")), ("מיון רשימה", HEBREW.format("ממיין רשימה")), False),
    ],
)
def test_the_real_model_links_only_the_same_question(real, monkeypatch, stored, asked, is_linked):
    monkeypatch.setattr(sentence_encoder, "source_of", lambda _: real)
    bot = help_desk({"first": (*stored, "Loop over a copy.")})
    encode_all(bot, real.get())
    assert bool(linked(bot, ThreadRef("help", "python", "second"), *asked)) == is_linked


def test_a_folder_can_hold_the_model(real):
    snapshot = sentence_encoder._from_hub("tokenizer.json", download=False).parent
    Path("answerpin.toml").write_text(f"[models]\nsearch = {json.dumps(str(snapshot))}")
    assert "ok   search matches by meaning" in answerpin("doctor", status=1)
