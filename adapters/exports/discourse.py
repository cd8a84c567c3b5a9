"""Load Discourse topics, as `/t/ID.json` returns them, in one file or in pages."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from ...engine.events import Event, PinsSeen, Posted
from ...models.errors import AnswerpinError
from ..discourse.settings import DiscourseSettings
from ..discourse.translate import ForumPost, PostStream, Topic, anonymous_reactions, topic_events
from .session import EMPTY, ImportedThread, ImportSession, accept, decode_json, load_json, read_json

# A topic names its forum only in the addresses of the pictures that its members uploaded.
_HOST = re.compile(rb'"avatar_template": ?"[^"]{0,200}?/user_avatar\\?/([a-z0-9.-]{1,200})\\?/')
_OUR_USUAL_NAME = "answerpin"
_HEAD_BYTES = 1_000_000


class _Stream(msgspec.Struct):
    stream: list[int] | None = None


class _Header(msgspec.Struct):
    id: int
    post_stream: _Stream
    created_at: str | None = None


class _Page(NamedTuple):
    """One file of a topic. Two forums may share a topic's id, and the other fields tell them apart, where known."""

    path: Path
    host: str | None
    first_post: int | None
    created: str | None

    @classmethod
    def of(cls, path: Path, data: bytes) -> tuple[int, "_Page"]:
        """The topic's id, and the page."""
        header = decode_json(data, _Header, path)
        return header.id, cls(path, _host(data), next(iter(header.post_stream.stream or ()), None), header.created_at)

    def fits(self, pages: list["_Page"]) -> bool:
        pairs = (pair for page in pages for pair in zip(self[1:], page[1:], strict=True))
        return all(None in pair or pair[0] == pair[1] for pair in pairs)


class Topics:
    """A long topic comes in pages, so nothing is loaded until `finish`, when every file has been seen."""

    def __init__(self, session: ImportSession) -> None:
        self._session = session
        self._pages: defaultdict[int, list[_Page]] = defaultdict(list)
        self._hosts_in, self._numbered_files = cache(_hosts_in), cache(_numbered_files)

    def add(self, path: Path, data: bytes) -> None:
        topic_id, page = _Page.of(path, data)
        self._pages[topic_id].append(page)

    def finish(self) -> Iterator[ImportedThread]:
        for pages in self._pages.values():
            topics: list[list[_Page]] = []
            for page in sorted(pages, key=lambda page: (page.count(None), page.path)):
                if same := next(filter(page.fits, topics), None):
                    same.append(page)
                else:
                    topics.append([page])
            for its_pages in topics:
                with self._session.attempt():
                    yield from self._load(its_pages)

    def _pages_beside(self, topic_id: int, pages: list[_Page]) -> Iterator[tuple[_Page, Topic]]:
        """The topic's other pages in the same folder, so that importing one file at a time loses nothing."""
        named = {page.path.resolve() for page in pages}
        for path in self._numbered_files(pages[0].path.resolve().parent).get(str(topic_id), ()):
            if path not in named:
                with suppress(AnswerpinError, OSError), path.open("rb") as file:
                    data = read_json(file, path)
                    its_id, page = _Page.of(path, data)
                    if its_id == topic_id and page.fits(pages):
                        yield page, decode_json(data, Topic, path)

    def _load(self, pages: list[_Page]) -> Iterator[ImportedThread]:
        session, path, loaded = self._session, pages[0].path, []
        for page in pages:
            with session.attempt():
                loaded.append((page, load_json(page.path, Topic)))
        if not loaded:
            return
        topic = _merged(loaded)
        if topic.missing or topic.post_stream.stream is None:
            loaded += self._pages_beside(topic.id, pages)
            topic = _merged(loaded)
        if topic.category_id is None and topic.title is None and topic.archetype == "regular":
            session.skip("pages of posts without their topic's own file")
            return
        if not topic.is_public:
            session.skip("private messages and deleted topics")
            return
        if not session.wants(str(topic.category_id), topic.tag_names):
            return
        host = next((page.host for page, _ in loaded if page.host), None)
        if not (host or session.community):
            hosts = self._hosts_in(path.resolve().parent)
            if len(hosts) > 1:
                raise AnswerpinError(f"{path} could be from {' or '.join(hosts)}: say which with --community")
            host = hosts[0] if hosts else None
        settings = session.settings(DiscourseSettings, lambda its: urlsplit(its.url).hostname == host)
        site = session.site or (settings.site if settings else host and f"https://{host}")
        community = session.name(settings, host or path.resolve().parent.name or "discourse")
        try:
            events = self._events(topic, community, site, settings)
        except ValueError as error:
            raise AnswerpinError(f"{path}: {error}") from error
        if events:
            yield ImportedThread(events, guessed=not (session.community or host))
        else:
            session.skip(EMPTY)

    def _events(
        self, topic: Topic, community: str, site: str | None, settings: DiscourseSettings | None
    ) -> list[Event]:
        us, bots = (settings.username.lower(), settings.bot_names) if settings else (_OUR_USUAL_NAME, set())

        def is_ours(post: ForumPost) -> bool:
            return (post.username or "").lower() == us

        posts = topic.post_stream.posts
        if any(time and not time.tzinfo for post in posts for time in (post.created_at, post.updated_at)):
            raise ValueError("a post's time has no zone; Discourse ends each with Z")
        self._session.skip("posts that a topic lists and its file lacks (Discourse sends 20)", len(topic.missing))
        self._session.skip("hidden posts, whispers and notices", sum(is_ours(p) or not p.is_shown for p in posts))
        # The title is at least as new as the last change that the file shows, and no newer title may lose to it.
        at = max((max(post.created_at.timestamp(), post.revised) for post in posts), default=0.0)
        events: list[Event] = []
        accepted: frozenset[str] = frozenset()
        for event in topic_events(topic, community, at, site=site, bots=bots, leave_out=is_ours):
            if isinstance(event, PinsSeen):  # It would also take away the marks that were made since the export.
                accepted = event.pinned
            else:
                events.append(event)
        if any(isinstance(event, Posted) and event.question for event in events):
            events += anonymous_reactions(topic.ref(community), topic.question)
        return events + [accept(e) for e in events if isinstance(e, Posted) and e.post.id in accepted]


def _merged(pages: list[tuple[_Page, Topic]]) -> Topic:
    """One topic with every page's posts. Where pages overlap, the later edit wins, and then the later page."""

    def age(loaded: tuple[_Page, Topic]) -> tuple[object, ...]:
        page, topic = loaded
        changed = max((max(post.created_at.timestamp(), post.revised) for post in topic.post_stream.posts), default=0)
        # `/t/ID/posts.json` gives posts alone, and must not stand for the topic.
        described = topic.title is not None or topic.category_id is not None
        return described, topic.highest_post_number, len(topic.post_stream.stream or ()), changed, page.path

    topics = [topic for _, topic in sorted(pages, key=age)]
    copies = sorted((post for topic in topics for post in topic.post_stream.posts), key=lambda post: post.revised)
    stream = next((topic.post_stream.stream for topic in reversed(topics) if topic.post_stream.stream), None)
    return replace(topics[-1], post_stream=PostStream(list({post.id: post for post in copies}.values()), stream))


def _numbered_files(folder: Path) -> dict[str, list[Path]]:
    """A folder's JSON files, by each number in their names."""
    files = defaultdict(list)
    for path in filter(Path.is_file, folder.glob("*.json*")):
        for number in set(re.findall(r"\d+", path.name)):
            files[number].append(path)
    return files


def _host(data: bytes) -> str | None:
    found = _HOST.search(data)
    return found[1].decode() if found else None


def _hosts_in(folder: Path) -> list[str]:
    hosts = set()
    for path in filter(Path.is_file, folder.glob("*.json")):
        with suppress(OSError), path.open("rb") as file:
            hosts.add(_host(file.read(_HEAD_BYTES)))
    return sorted(host for host in hosts if host)
