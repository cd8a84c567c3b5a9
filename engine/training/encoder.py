"""Fine-tune a pretrained English encoder together with the thread networks."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random

import torch
from huggingface_hub import snapshot_download
from tokenizers import Tokenizer
from torch.nn import functional

from ...models.errors import AnswerpinError
from ...models.training.encoder import Encoder
from ...models.training.export import to_graph
from ...models.training.thread_network import Committee
from ..language import LANGUAGES, language_of
from ..ranking.messages import token_ids
from ..ranking.ranker import MessageEncoder
from .examples import Example
from .networks import fit_networks

LAYERS = 4
GLOSSARY_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_TOKEN_DROPOUT = 0.1
_LEAST_USES = 2
_GLOSSES = 4  # English words whose vectors make up a foreign word's.


def fine_tune(
    examples: Sequence[Example], rare: Sequence[Example], name: str, seed: int
) -> tuple[MessageEncoder, Committee]:
    """`name` is a BERT model on the Hugging Face hub, or a folder that holds one."""
    encoder, tokenizer = _pretrained(name, LAYERS)
    tokenizer = _add_foreign_words(encoder, tokenizer, {text for example in examples for text, _ in example.texts})
    tokens = {key: token_ids(tokenizer, *key) for example in (*examples, *rare) for key in example.texts}
    random = Random(seed)

    def thinned(ids: list[int]) -> list[int]:
        """In a short message every word counts."""
        return ids if len(ids) < 12 else [ids[0], *(each for each in ids[1:] if random.random() > _TOKEN_DROPOUT)]

    def encode(batch: Sequence[Example]) -> torch.Tensor:
        return encoder.encode([thinned(tokens[key]) for example in batch for key in example.texts])

    committee = fit_networks(examples, rare, encode, encoder, seed)
    graph = to_graph(encoder, [(torch.zeros((1, 8), dtype=torch.int64), [1])], eight_bits=True)
    return MessageEncoder(tokenizer.to_str().encode(), graph), committee


def _pretrained(name: str, layers: int | None) -> tuple[Encoder, Tokenizer]:
    files = ["config.json", "model.safetensors", "tokenizer.json"]
    try:
        folder = Path(name if Path(name).is_dir() else snapshot_download(name, allow_patterns=files))
        encoder, tokenizer = Encoder(folder, layers), Tokenizer.from_buffer((folder / files[2]).read_bytes())
    except (OSError, KeyError, ValueError) as error:
        raise AnswerpinError(f"cannot load {name} as a BERT model with {', '.join(files)} ({error})") from error
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return encoder, tokenizer


def _add_foreign_words(encoder: Encoder, tokenizer: Tokenizer, texts: Iterable[str]) -> Tokenizer:
    """Give each usual word of the other languages the vector of its nearest English words.

    A multilingual encoder of the same size reads English much less well, so it serves only as the dictionary.
    """
    vocabulary, uses = tokenizer.get_vocab(), Counter[str]()
    spellings: dict[str, str] = {}
    for text in sorted(texts):
        if language_of(text) in LANGUAGES[1:]:
            for word in (word for word, _ in tokenizer.pre_tokenizer.pre_tokenize_str(text) if word.isalpha()):
                plain = tokenizer.normalizer.normalize_str(word)
                uses[plain] += 1
                spellings.setdefault(plain, word.lower())
    foreign = [word for word, count in uses.items() if count >= _LEAST_USES and word not in vocabulary]
    if not foreign:
        return tokenizer
    english = sorted((word for word in vocabulary if word.isascii() and word.isalpha()), key=vocabulary.__getitem__)
    english = [word for word in english if word not in uses or vocabulary[word] < len(vocabulary) // 3]
    dictionary, its_tokenizer = _pretrained(GLOSSARY_MODEL, None)
    with torch.no_grad():
        meanings = [
            functional.normalize(dictionary.encode([its_tokenizer.encode(word).ids for word in words]))
            for words in ([spellings[word] for word in foreign], english)
        ]
        likeness = meanings[0] @ meanings[1].T
        # Some words are near to everything, and would be chosen too often.
        nearness, nearest = (2 * likeness - likeness.topk(min(10, len(foreign)), 0).values.mean(0)).topk(_GLOSSES)
        glosses = encoder.words[torch.tensor([vocabulary[word] for word in english])[nearest]]
        vectors = functional.normalize(((15 * nearness).softmax(1)[..., None] * glosses).sum(1))
    settings = json.loads(tokenizer.to_str())
    settings["model"]["vocab"] |= {word: len(encoder.words) + number for number, word in enumerate(foreign)}
    encoder.words = torch.cat([encoder.words, vectors * glosses.norm(dim=2).mean(1, True)])
    return Tokenizer.from_str(json.dumps(settings))
