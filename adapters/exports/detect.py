"""Detect what each path holds, and hand it to its loader."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from ...engine.thread_files import numbered_lines
from ...models.errors import AnswerpinError
from . import dump_files, slack, stackexchange, threads
from .discord import MEDIA_FOLDER, Exports, media_paths
from .discourse import Topics
from .session import ImportedThread, ImportSession, decode_json, read_json

_THREAD_FILES = (".jsonl", ".ndjson", ".gz")
_KNOWN = (*_THREAD_FILES, ".json", ".7z", ".zip")
_TABLES = ("Badges", "Comments", "PostHistory", "PostLinks", "Tags", "Users", "Votes")
_MEDIA = "media folders and members' attachments"
_KINDS = "a thread file, a Stack Exchange dump, a Discourse topic, a Slack export or a DiscordChatExporter JSON file"


def load_paths(paths: Iterable[Path], session: ImportSession) -> Iterator[ImportedThread]:
    """Every thread in the files, folders and archives. A file that is named twice is read once."""
    listed: dict[Path, list[Path]] = {}
    for path in paths:
        with session.attempt():
            listed[path] = list(_sources(path, session))
    sources = {source.resolve(): source for imported in listed.values() for source in imported}
    media = {folder for source in sources for folder in media_paths(source)}
    for path, imported in listed.items():
        if not imported and not MEDIA_FOLDER.search(path.name) and path.resolve() not in media:
            session.fault(f"{path} holds nothing to import: it takes {_KINDS}")
    topics, discord = Topics(session), Exports(session)
    for resolved, source in sources.items():
        if media and not media.isdisjoint((resolved, *resolved.parents)):
            session.skip(_MEDIA)
            continue
        with session.attempt():
            yield from _load(source, session, topics, discord)
    yield from topics.finish()
    yield from discord.finish()


def _sources(path: Path, session: ImportSession) -> Iterator[Path]:
    """Any part of a dump or of a Slack export's index stands for the whole."""
    if not path.is_dir():
        if path.name == slack.INDEX:
            yield path.parent
        elif path.suffix == ".xml" and path.stem in _TABLES:
            yield path.with_name(dump_files.POSTS)
        else:
            yield dump_files.whole_dump(path)
    elif MEDIA_FOLDER.search(path.name):
        session.skip(_MEDIA)
    elif (path / slack.INDEX).is_file():
        yield path
    else:
        for child in sorted(child for child in path.iterdir() if not child.name.startswith((".", "__MACOSX"))):
            if child.is_dir() and not child.is_symlink():
                yield from _sources(child, session)
            elif child.is_file() and (child.suffix.lower() in _KNOWN or child.name == dump_files.POSTS):
                yield dump_files.whole_dump(child)
            elif child.stem not in _TABLES:
                session.skip("files of other kinds, and links to folders")


def _load(path: Path, session: ImportSession, topics: Topics, discord: Exports) -> Iterator[ImportedThread]:
    suffix = path.suffix.lower()
    if path.is_dir() or suffix == ".zip":
        return slack.load(path, session)
    if suffix in (".xml", ".7z"):
        return stackexchange.load(path, session)
    if suffix in _THREAD_FILES or not path.is_file() or _starts_with_a_thread(path):  # A pipe can be read only once.
        return threads.load(path, session)
    if slack.DAY.fullmatch(path.name) and (path.resolve().parent.parent / slack.INDEX).is_file():
        raise AnswerpinError(f"{path} is one day of a Slack export: import the folder that holds {slack.INDEX}")
    with path.open("rb") as file:
        data = read_json(file, path)
    keys = _keys(data, path) if suffix == ".json" or data.lstrip().startswith(b"{") else set()
    if "post_stream" in keys:
        topics.add(path, data)
    elif {"guild", "channel", "messages"} <= keys:
        discord.add(path, data)
    else:
        raise AnswerpinError(f"{path} {threads.SPREAD}" if "question" in keys else f"{path} is not {_KINDS}")
    return iter(())


def _starts_with_a_thread(path: Path) -> bool:
    try:
        return "question" in _keys(next(numbered_lines(path), (0, ""))[1].encode(), path)
    except AnswerpinError:
        return False


def _keys(data: bytes, path: Path) -> set[str]:
    """The keys of a JSON object. Anything else has none."""
    raw = decode_json(data, msgspec.Raw, path)
    return set(decode_json(raw, dict[str, msgspec.Raw], path)) if bytes(memoryview(raw)[:1]) == b"{" else set()
