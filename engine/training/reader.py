"""Fit the models that read messages."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ...models.descent import Floats
from ...models.encoder import Encoder, Shape, Text
from ...models.network import Network
from ...models.ngrams import Bag, commonest
from ...models.word_vectors import word_vectors
from ..ranking.acts import OUTPUTS, as_readings
from ..ranking.context import context_rows
from ..ranking.conversation import Conversation
from ..ranking.messages import TRAITS, Message
from ..ranking.reader import FIRST_WORD, UNKNOWN, Reader, Vocabulary
from .folds import FOLDS, on_every_core
from .labels import Genre, Labelled
from .lessons import cross_entropy, lessons_of, phrase_lessons

_FEWEST_TEXTS = 4  # A word in fewer texts than this is unknown.
_MOST_WORDS = 12_000
_LEARNT_WORDS = 2000
_WORD_DROPOUT = 0.15
_VECTOR_LENGTH = 5
_BATCH = 64
_ENCODER_EPOCHS = 7

_CONTEXT_EPOCHS = 8
_CONTEXT_HIDDEN = 96
_CONTEXT_DECAY = 0.5


def fit_readers(
    items: Sequence[Labelled],
    folds: NDArray[np.intp],
    posts: Sequence[Sequence[Message]],
    talk: list[Message],
    seed: int,
) -> tuple[list[Reader], list[Floats]]:
    """A reader without each fold, then one with all; and each item's scores by the encoder that never saw it.

    `posts` are each item's messages. `talk` is further text, which only shows how words are used.
    """
    taught = [*map(lessons_of, items, posts), phrase_lessons(seed)]
    lessons, counts = [lesson for each in taught for lesson in each], list(map(len, taught))
    messages = [*(each[0] for each in posts), *(lesson.message for lesson in lessons), *talk]
    vocabulary, shape = _learn_words([message.words for message in messages], seed)
    texts = [vocabulary.text(lesson.message, lesson.by_asker) for lesson in lessons]
    truths = np.array([lesson.truth for lesson in lessons], np.float64)
    known, owners = ~np.isnan(truths[:, :3]).all(axis=1), np.repeat([*folds, -1], counts)

    chosen = (np.flatnonzero(known & (owners != fold)) for fold in range(FOLDS + 1))
    jobs = (([texts[number] for number in each], truths[each], shape, seed) for each in chosen)
    encoders = on_every_core("encoders", _fit_encoder, jobs, 1)
    ends = np.cumsum(counts)
    scores = [encoders[fold].predict(texts[ends[n] - counts[n] : ends[n]]) for n, fold in enumerate(folds)]

    conversations = map(Conversation.of, (item.thread for item in items), posts, map(as_readings, scores))
    rows, offsets = np.concatenate(list(map(context_rows, conversations))), np.concatenate(scores)
    known &= np.repeat([*(item.genre is not Genre.REACTIONS for item in items), False], counts)
    chosen = (np.flatnonzero(known & (owners != fold)) for fold in range(FOLDS + 1))
    contexts = [_fit_context(rows[each], offsets[each], truths[each], seed) for each in chosen]
    return [Reader(vocabulary, *models) for models in zip(encoders, contexts, strict=True)], scores


def _learn_words(texts: Sequence[Bag], seed: int) -> tuple[Vocabulary, Shape]:
    """The known words, numbered from the commonest, and their vectors. No label is read."""
    hashes, _ = commonest([np.unique(text) for text in texts], _FEWEST_TEXTS, _MOST_WORDS)
    vocabulary = Vocabulary(np.sort(hashes), (FIRST_WORD + hashes.argsort()).astype(np.int32))
    words = word_vectors([vocabulary.look_up(text) - FIRST_WORD for text in texts], len(hashes), seed)
    vectors = np.pad(words * _VECTOR_LENGTH, ((FIRST_WORD, 0), (0, 0)))
    return vocabulary, Shape(vectors, min(len(vectors), FIRST_WORD + _LEARNT_WORDS), 2 * len(TRAITS), OUTPUTS)


def _fit_encoder(texts: Sequence[Text], truths: NDArray[Any], shape: Shape, seed: int) -> Encoder:
    random = np.random.default_rng(seed)
    draws = _draws(len(texts), _ENCODER_EPOCHS, random)

    def blurred(text: Text) -> Text:
        symbols = text.symbols.copy()
        symbols[random.random(len(symbols)) < _WORD_DROPOUT, 0] = UNKNOWN
        return Text(symbols, text.traits)

    batches = (([blurred(texts[number]) for number in drawn], cross_entropy(truths[drawn])) for drawn in draws)
    return Encoder.fit(shape, batches, len(draws), random)


def _fit_context(rows: Floats, scores: Floats, truths: NDArray[Any], seed: int) -> Network:
    """A network that corrects `scores`, which come from encoders that had not seen these messages."""
    random = np.random.default_rng(seed)
    draws = _draws(len(rows), _CONTEXT_EPOCHS, random)
    batches = ((rows[drawn], cross_entropy(truths[drawn], scores[drawn])) for drawn in draws)
    return Network.start(rows, _CONTEXT_HIDDEN, OUTPUTS, random).fit(batches, len(draws), _CONTEXT_DECAY, random)


def _draws(count: int, epochs: int, random: Generator) -> list[NDArray[np.intp]]:
    order = np.concatenate([random.permutation(count) for _ in range(epochs)])
    return np.array_split(order, max(1, len(order) // _BATCH))
