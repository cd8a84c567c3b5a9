"""Training the ranker on a small invented community."""

import json
from dataclasses import dataclass
from itertools import islice
from random import Random

import msgspec
import pytest
import torch
from click.testing import CliRunner
from safetensors.torch import save_file

from answerpin.bot.cli.main import main
from answerpin.engine.predictions import RankedReply, Ranking
from answerpin.engine.ranking import load_ranker
from answerpin.engine.ranking.ranker import Verdict
from answerpin.engine.thread_files import encode_thread
from answerpin.engine.threads import Post, Thread
from answerpin.engine.training import encoder, labels, networks
from answerpin.engine.training import ranker as training
from answerpin.engine.training.examples import Example
from answerpin.engine.training.labels import Labelled, ThreadStatus, label
from answerpin.engine.training.synthetic import chats
from answerpin.engine.training.thresholds import CAUTIOUS, fit_thresholds

PARTS = ["cache", "driver", "firewall", "index", "proxy", "queue", "socket", "token"]


def invented(number):
    """Up to two answers fail, and then one works."""
    random = Random(number)
    lines = [("asker", f"Why does job {number} stop with an error?")]
    for helper in range(random.randint(1, 3)):
        lines += [(f"helper{helper}", f"You need to reset the {random.choice(PARTS)}."), ("asker", "It still fails.")]
    lines[-1] = ("asker", "That worked, thanks!")
    question, *replies = (Post(str(n), body, author) for n, (author, body) in enumerate(lines))
    return Thread(id=str(number), markup="text", question=question, replies=tuple(replies), accepted=(replies[-2].id,))


LONG = next(thread for thread in map(invented, range(20)) if len(thread.replies) == 6)


@pytest.fixture
def train(tmp_path, monkeypatch):
    torch.set_num_threads(1)
    monkeypatch.setattr(networks, "MEMBERS", 1)
    monkeypatch.setattr(networks, "EPOCHS", 5)
    monkeypatch.setattr(training, "invented", lambda seed: list(islice(chats(seed), 20)))

    def run(threads, *options):
        file = tmp_path / "threads.jsonl"
        file.write_text("".join(encode_thread(thread) + "\n" for thread in threads))
        return CliRunner().invoke(main, ["train", str(file), "--out", str(tmp_path), *map(str, options)])

    return run


def random_bert(folder, words, width=16):
    """A folder as the Hugging Face hub gives it, with one untrained layer."""
    torch.manual_seed(0)
    layer = "encoder.layer.0"
    tables = {"word": words, "position": 128, "token_type": 2}
    weights = {f"embeddings.{name}_embeddings.weight": torch.randn(rows, width) for name, rows in tables.items()}
    attention = ("self.query", "self.key", "self.value", "output.dense")
    for name in (*(f"attention.{part}" for part in attention), "intermediate.dense", "output.dense"):
        weights |= {f"{layer}.{name}.{part}": v for part, v in torch.nn.Linear(width, width).state_dict().items()}
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        weights |= {f"{name}.LayerNorm.{part}": v for part, v in torch.nn.LayerNorm(width).state_dict().items()}
    folder.mkdir()
    save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps({"num_hidden_layers": 1, "num_attention_heads": 2}))
    (folder / "tokenizer.json").write_bytes(load_ranker().encoder.vocabulary)
    return folder


@pytest.mark.parametrize("fine_tunes", [False, True])
def test_a_small_file_gives_a_model_that_finds_the_answer_in_new_threads(train, tmp_path, fine_tunes):
    bundled = load_ranker().encoder
    options = ["--encoder", random_bert(tmp_path / "bert", bundled.tokenizer.get_vocab_size())] if fine_tunes else []
    result = train(map(invented, range(100)), *options)
    assert "fitted on 80 labelled threads" in result.output
    ranker = load_ranker(tmp_path)
    assert f"It pins at {ranker.thresholds.pin:.2f}" in result.output
    assert (ranker.encoder.graph != bundled.graph) == fine_tunes
    for thread in map(invented, range(100, 110)):
        assert (ranker.rank(thread).replies[0].id,) == thread.accepted


@pytest.mark.parametrize(
    ("count", "options", "cause"),
    [
        (3, [], "these files have 3"),
        (20, ["--validate", "nowhere"], "no labelled thread of nowhere"),
        (20, ["--encoder", "."], "cannot load . as a BERT model"),
        (20, ["--model", "grader", "--validate", "a"], "--validate applies only to the ranker"),
    ],
)
def test_what_cannot_be_trained_is_refused_with_the_cause(train, count, options, cause):
    unmarked = [msgspec.structs.replace(invented(number), accepted=()) for number in range(100, 120)]
    result = train([*unmarked, *map(invented, range(count))], *options)
    assert result.exit_code
    assert cause in result.output


def test_foreign_words_become_single_tokens_with_vectors(tmp_path, monkeypatch):
    size = load_ranker().encoder.tokenizer.get_vocab_size()
    folder = str(random_bert(tmp_path / "bert", size))
    monkeypatch.setattr(encoder, "GLOSSARY_MODEL", folder)
    network, before = encoder._pretrained(folder, 1)
    texts = [f"Die Schiffsschraube ist leider schon wieder {word}" for word in ("kaputt", "verschwunden")]
    after = encoder._add_foreign_words(network, before, texts)
    assert len(after.encode("Schiffsschraube").ids) == 3 < len(before.encode("Schiffsschraube").ids)
    assert len(network.words) == after.get_vocab_size() > size


def test_a_prefix_is_taught_only_the_reactions_that_it_holds():
    example = Example.of(Labelled.of(LONG, "an1an3af5", "5", "C"), Random(0))
    taught = [example.targets(length) for length in (3, 6, 7)]
    assert [status for _, status in taught] == [ThreadStatus.OPEN, ThreadStatus.ANSWERED, ThreadStatus.CONFIRMED]
    for verdict, posts in (
        (Verdict.ACCEPTABLE, [[], [5], [5]]),
        (Verdict.CONFIRMED, [[], [], [5]]),
        (Verdict.DISPUTED, [[1], [1, 3], [1, 3]]),
    ):
        assert [verdicts[:, verdict].nonzero()[0].tolist() for verdicts, _ in taught] == posts


def test_marks_count_only_where_no_reading_fits(monkeypatch):
    other = msgspec.structs.replace(LONG, id="other")
    monkeypatch.setattr(labels, "read_labels", lambda *_: {LONG.id: ["an1an3af5", "5,3", "C"]})
    assert [item.acceptable for item in label([LONG, other])] == [(5, 3)]
    monkeypatch.setattr(labels, "read_labels", lambda *_: {LONG.id: ["af1", "1", "C"]})
    assert [item.acceptable for item in label([LONG, other])] == [(5,), (5,)]


def test_a_lone_marked_answer_teaches_nothing():
    assert label([msgspec.structs.replace(LONG.prefix(1), accepted=("1",))]) == []


def test_every_invented_chat_is_wholly_labelled():
    every = list(chats(0))
    assert len(every) > 600
    assert [chat.thread.id for chat in every if len(chat.acts) != len(chat.thread.posts)] == []


@dataclass
class Dictated:
    """A thread's title is its only reply's probability, and says whether the asker confirmed it."""

    thresholds = CAUTIOUS

    def rank(self, thread):
        probability, confirmed = json.loads(thread.title)
        return Ranking((RankedReply("1", probability, confirmed=confirmed),), 1 - probability)


def outcomes(probability, confirmed, right, wrong):
    thread = msgspec.structs.replace(LONG.prefix(1), title=json.dumps([probability, confirmed]))
    return [Labelled.of(thread, "a", "1", "A")] * right + [Labelled.of(thread, "a", "-", "O")] * wrong


def test_thresholds_rise_until_pins_are_precise_and_wrong_claims_rare():
    pinned = outcomes(0.955, True, 60, 1) + outcomes(0.855, True, 10, 7)
    thresholds, made = fit_thresholds(
        pinned + outcomes(0.805, False, 200, 1) + outcomes(0.655, False, 9, 90), Dictated()
    )
    assert (thresholds.pin, thresholds.suggest) == (0.86, 0.66)
    assert (made.right_pins, made.pins, made.threads_with_a_wrong_claim) == (60, 61, 9)


def test_too_few_pins_leave_the_thresholds_as_they_were():
    assert fit_thresholds(outcomes(0.95, True, 10, 0), Dictated())[0] == CAUTIOUS
