"""The text encoder and its word vectors."""

from dataclasses import replace

import numpy as np
import pytest

from answerpin.models import encoder, network
from answerpin.models.encoder import Encoder, Packed, Shape, Text
from answerpin.models.files import ModelFile
from answerpin.models.word_vectors import word_vectors

NOT, WORKS = 1, 2


def text(*words):
    return Text(np.array(words)[:, None], np.ones(1, "f"))


def samples(seed, count):
    """Every text holds "not" and "works". It is negative only if they stand together, in that order."""
    random = np.random.default_rng(seed)
    for _ in range(count):
        before, after = (random.integers(3, 10, random.integers(0, 6)) for _ in range(2))
        negative = random.random() < 0.5
        yield text(*before, *([NOT, WORKS] if negative else [WORKS, NOT]), *after), negative


@pytest.fixture(scope="module")
def fitted():
    def batch(seed):
        texts, negative = zip(*samples(seed, 16), strict=True)
        return texts, lambda scores: 1 / (1 + np.exp(-scores)) - np.array(negative)[:, None]

    random = np.random.default_rng(0)
    shape = Shape(random.normal(size=(10, 8)).astype("f"), learnt=5, traits=1, outputs=1)
    return Encoder.fit(shape, map(batch, range(200)), 200, random)


def test_it_learns_word_order(fitted):
    texts, negative = zip(*samples(1000, 200), strict=True)
    assert ((fitted.predict(texts)[:, 0] > 0) == negative).mean() > 0.95


def test_texts_in_a_batch_do_not_affect_each_other(fitted):
    texts = [text(3, NOT), text(WORKS), text(NOT), text(WORKS, 4, 5, 6)]
    np.testing.assert_allclose(fitted.predict(texts), [fitted.predict([each])[0] for each in texts], atol=1e-4)


def test_it_survives_its_file(fitted):
    data = ModelFile("test", 1, {}, fitted.to_arrays("encoder")).to_bytes()
    loaded = Encoder.from_file(ModelFile.from_bytes(data, "test", 1, "test"), "encoder")
    assert loaded.predict([text(3, NOT, WORKS)]) == fitted.predict([text(3, NOT, WORKS)])


def test_slopes_equal_numeric_ones(fitted, monkeypatch):
    for module, share in ((encoder, "_DROPOUT"), (network, "_INPUT_DROPOUT"), (network, "_HIDDEN_DROPOUT")):
        monkeypatch.setattr(module, share, 0)
    monkeypatch.setattr(network, "_REACH", 1000)
    exact = replace(
        fitted,
        **{name: getattr(fitted, name).astype(float) for name in ("kernels", "biases", "attention")},
        head=network.Network(*(array.astype(float) for array in vars(fitted.head).values())),
    )
    random, packed = np.random.default_rng(0), Packed([text(3, 4, 5, 6, 7), text(8), text(NOT, WORKS)])
    states = random.normal(size=(8, fitted.table.shape[1]))

    def total():
        seen = []
        exact.slopes(packed, states, lambda scores: seen.append(scores.sum()) or scores, random)
        return seen[0]

    of_parameters, of_states = exact.slopes(packed, states, np.ones_like, random)
    for values, slopes in zip([*exact.parameters, states], [*of_parameters, of_states], strict=True):
        step, before = 1e-7 * random.normal(size=values.shape), total()
        values += step
        assert total() - before == pytest.approx((slopes * step).sum(), rel=1e-3)


def test_words_in_like_company_get_like_vectors():
    random = np.random.default_rng(0)
    texts = [np.array([0, random.choice([1, 2]), 3, -1, 4, random.choice([5, 6]), 7]) for _ in range(200)]
    vectors = word_vectors(texts, 8, 0)
    assert vectors[1] @ vectors[2] > 0.9 > 0.5 > vectors[1] @ vectors[5]
