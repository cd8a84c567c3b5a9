"""Invented chat, for the turns that real threads seldom take: data/chats/, and the messages of data/phrases.toml."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from random import Random

import msgspec

from ..language import LANGUAGES
from ..ranking.acts import Act
from ..threads import Post, Thread
from .labels import DATA, Labelled, ThreadStatus

_LINE = re.compile(r"^([A-Z]) ?(\w*): ?(.*)", re.M)
_ADDRESS = re.compile(r"(?<=@)[A-Z]\b|^[A-Z](?=[:,] )")
_ANNOUNCEMENT = "N"


def invented(seed: int) -> list[Labelled]:
    written = list(chats(seed))
    return [*written, *reworded(written, seed)]


def chats(seed: int) -> Iterator[Labelled]:
    """Each file is one community. data/chats/README.md gives the format."""
    for file in sorted((DATA / "chats").glob("*.txt")):
        for number, block in enumerate(re.split(r"^= ", file.read_text(encoding="utf-8"), flags=re.M)[1:]):
            name = f"invented-{file.stem}/{number}"
            yield _chat(name, block, Random(f"{seed} {name}"))


def _chat(name: str, block: str, random: Random) -> Labelled:
    """Speakers get nicknames and messages get times, so that neither is worth learning."""
    speakers, letters, bodies = zip(*_LINE.findall(block), strict=True)
    nicknames = {
        speaker: "".join(random.choices("bdfgklmnprstvzaeiou", k=6)) + random.choice(("", "", "42"))
        for speaker in sorted(set(speakers))
    }
    posts, now, pace = [], datetime(2020, 1, 1, tzinfo=UTC), random.uniform(3, 9)
    for index, (speaker, body) in enumerate(zip(speakers, bodies, strict=True)):
        now += timedelta(seconds=random.lognormvariate(3 if speakers[index - 1] == speaker else pace, 1.3))
        text = _ADDRESS.sub(lambda match: nicknames.get(match[0], match[0]), body).replace("\\n", "\n")
        posts.append(Post(str(index), text, nicknames[speaker], now))
    community, heading = name.partition("/")[0], block.split(maxsplit=1)[0]
    thread = Thread(id=name, community=community, markup="markdown", question=posts[0], replies=tuple(posts[1:]))
    return Labelled.of(thread, "".join(letters), heading, heading if heading == _ANNOUNCEMENT else "?")


def reworded(items: Iterable[Labelled], seed: int) -> Iterator[Labelled]:
    """Copies of short threads in which the asker reacts in other words, often in another language."""
    random = Random(seed)
    for item in items:
        thread = item.thread
        acts = [
            act if thread.by_asker(reply) else None for reply, act in zip(thread.replies, item.acts[1:], strict=True)
        ]
        if len(acts) > 6 or not any(act in phrases() for act in acts):
            continue
        replies = tuple(
            msgspec.structs.replace(reply, body=random.choice(phrases()[act])) if act and act in phrases() else reply
            for reply, act in zip(thread.replies, acts, strict=True)
        )
        # A reworded confirmation no longer spells out the fix.
        kept = tuple(index for index in item.acceptable if acts[index - 1] is not Act.CONFIRM)
        if kept or not item.acceptable:
            yield replace(item, thread=msgspec.structs.replace(thread, replies=replies), acceptable=kept)


def other_endings(items: Iterable[Labelled], seed: int) -> Iterator[Labelled]:
    """Copies of short threads that end in a confirmation, in which the asker says something else instead.

    A good-looking answer is seldom disowned in real threads, so without these the model hardly reads the asker's words.
    """
    random = Random(seed)
    for item in items:
        thread, last, target = item.thread, len(item.acts) - 1, item.targets[-1]
        helpful = tuple(index for index in item.acceptable if not thread.by_asker(thread.posts[index]))
        ends_confirmed = item.acts[-1] is Act.CONFIRM and thread.by_asker(thread.posts[-1]) and target in helpful
        if last > 4 or not ends_confirmed or {Act.CONFIRM, Act.THANKS, Act.OWN_FIX} & set(item.acts[:-1]):
            continue
        endings = [
            (Act.CONFIRM, ThreadStatus.CONFIRMED, helpful, target),
            (Act.LATER, ThreadStatus.ANSWERED, helpful, target),
            (Act.BROKEN, ThreadStatus.OPEN, (), target),
            (Act.DROPPED, ThreadStatus.OPEN, (), None),
            (Act.OWN_FIX, ThreadStatus.CONFIRMED, (last,), None),
        ]
        act, status, acceptable, meant = random.choices(endings, (5, 2, 3, 2, 5))[0]
        body = random.choice(phrases("misleading" if random.random() < 0.6 else None)[act])
        replies = (*thread.replies[:-1], msgspec.structs.replace(thread.replies[-1], body=body))
        acts, targets = (*item.acts[:-1], act), (*item.targets[:-1], meant)
        yield Labelled(msgspec.structs.replace(thread, replies=replies), status, acceptable, acts, targets, 1)


@cache
def phrases(table: str | None = None) -> dict[Act, list[str]]:
    """Askers' messages by what they do: those of one table of phrases.toml, or of every language."""
    tables = tomllib.loads((DATA / "phrases.toml").read_text(encoding="utf-8"))
    every: dict[Act, list[str]] = {}
    for name in [table] if table else LANGUAGES:
        for act, text in tables[name].items():
            every.setdefault(Act[act.upper()], []).extend(re.split(r" \| |\n", text.strip()))
    return every
