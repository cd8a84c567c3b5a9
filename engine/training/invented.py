"""Invented chat, since the corpus holds none: the threads in chats/, and the single messages of phrases.toml."""

import re
import tomllib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from random import Random

from ..ranking.acts import Act
from ..threads import Post, Thread
from .labels import Genre, Labelled

_LINE = re.compile(r"^([A-Z]) ?(\w*): ?(.*)", re.M)
_ADDRESS = re.compile(r"(?<=@)[A-Z]\b|^[A-Z](?=[:,] )")


def chats(seed: int) -> Iterator[Labelled]:
    """Each file is one community. chats/README.md gives the format."""
    for file in sorted(Path(__file__).with_name("chats").glob("*.txt")):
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
    posts, now, pace = [], datetime(2020, 1, 1, tzinfo=UTC), random.uniform(3, 7)
    for place, (speaker, body) in enumerate(zip(speakers, bodies, strict=True)):
        now += timedelta(seconds=random.lognormvariate(3 if speakers[place - 1] == speaker else pace, 1.3))
        text = _ADDRESS.sub(lambda match: nicknames.get(match[0], match[0]), body).replace("\\n", "\n")
        posts.append(Post(str(place), text, nicknames[speaker], now))
    community = name.partition("/")[0]
    thread = Thread(id=name, community=community, markup="markdown", question=posts[0], replies=tuple(posts[1:]))
    return Labelled.of(thread, Genre.CHAT, "".join(letters), block.split(maxsplit=1)[0])


@cache
def phrases() -> dict[tuple[bool, Act], list[str]]:
    """Chat messages, by whether the asker writes them and by what they do."""
    roles = tomllib.loads(Path(__file__).with_name("phrases.toml").read_text(encoding="utf-8"))
    return {
        (role == "asker", Act[act.upper()]): re.split(r" \| |\n", text.strip())
        for role, acts in roles.items()
        for act, text in acts.items()
    }
