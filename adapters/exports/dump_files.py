"""Stream the rows of a Stack Exchange dump's XML tables, from a folder or straight out of its 7z archives."""

import codecs
import io
import json
import re
import shutil
import sqlite3
from collections.abc import Callable, Iterable, Mapping
from itertools import count
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, cast
from xml.parsers import expat

from ...engine.limits import LimitError
from ...engine.progress import progress
from ...models.errors import AnswerpinError
from .session import check_expansion

if TYPE_CHECKING:
    from py7zr.io import WriterFactory

Row = dict[str, str]
RowHandlers = Mapping[str, Callable[[Row], None]]

POSTS = "Posts.xml"
ROW_BYTES = 8_000_000
_CHUNK = 1 << 18
# Stack Overflow's dump has an archive for each table.
_ONE_TABLE = re.compile(r"-(Posts|Comments|Users|Badges|PostHistory|PostLinks|Tags|Votes)(?=\.7z\Z)")
# Dumps hold characters that XML forbids, raw or as references. Line ends, the commonest references, are passed over.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_REFERENCES = re.compile(r"&#(?!x[AD];)(?:x[0-9A-Fa-f]{1,8}|[0-9]{1,10});(?:&#(?:x[0-9A-Fa-f]{1,8}|[0-9]{1,10});)*")


class _XmlCleaner:
    """Puts U+FFFD in place of each character that would make the parser give up on the whole table."""

    def __init__(self, start: bytes) -> None:
        detected = json.detect_encoding(start)
        # Latin-1 passes the bytes of any other encoding through unchanged.
        codec = detected if detected.startswith("utf-16") else "latin-1"
        self._decoder = codecs.getincrementaldecoder(codec)("replace")
        self._encoder = codecs.getincrementalencoder(codec)()
        self._rest = ""

    def clean(self, chunk: bytes, *, last: bool) -> bytes:
        """What follows the last tag waits for the next chunk, so that no reference is cut in two."""
        text = self._rest + self._decoder.decode(chunk, last)
        end = len(text) if last else text.rfind(">") + 1
        text, self._rest = text[:end], text[end:]
        return self._encoder.encode(_FORBIDDEN.sub("&#xFFFD;", _REFERENCES.sub(_allowed_references, text)))


def _allowed_references(run: re.Match[str]) -> str:
    """Two halves of a surrogate pair become their one character."""
    codes = (int(code[1:], 16) if code[0] == "x" else int(code) for code in run[0][2:-1].split(";&#"))
    text = "".join(chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes)
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return "".join(f"&#{ord(character)};" for character in _FORBIDDEN.sub("\ufffd", text))


class TableParser(io.RawIOBase):
    """Write a table's bytes to it, and it hands each row to `handle`, which raises `ValueError` for a bad one."""

    def __init__(self, where: Path, table: str, handle: Callable[[Row], None], fault: Callable[[str], None]) -> None:
        self._where, self._root, self._handle, self._fault = where, table.removesuffix(".xml").lower(), handle, fault
        self._depth = self._unbroken = self._unshown = 0
        self._bar = iter(progress(count(), f"MB of {table}"))
        self._cleaner: _XmlCleaner | None = None
        self._parser = expat.ParserCreate()
        self._parser.StartDoctypeDeclHandler = self._doctype
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end

    def write(self, data: Any) -> int:
        view = memoryview(data)
        for start in range(0, len(view), _CHUNK):
            chunk = view[start : start + _CHUNK]
            self._unbroken += len(chunk)
            if self._unbroken > ROW_BYTES:
                raise LimitError(f"{self._line}: a row is over the limit of {ROW_BYTES // 10**6} MB")
            self._parse(bytes(chunk), last=False)
        megabytes, self._unshown = divmod(self._unshown + len(view), 10**6)
        for _ in range(megabytes):
            next(self._bar)
        return len(view)

    def finish(self) -> None:
        self._bar = iter(())  # Letting go of the bar clears it.
        self._parse(b"", last=True)

    @property
    def _line(self) -> str:
        return f"{self._where}, line {self._parser.CurrentLineNumber}"

    def _parse(self, chunk: bytes, *, last: bool) -> None:
        self._cleaner = self._cleaner or _XmlCleaner(chunk)
        try:
            self._parser.Parse(self._cleaner.clean(chunk, last=last), last)
        except (expat.ExpatError, LookupError, ValueError) as error:  # The last two are for an unknown encoding.
            problem = "is cut short" if last else "is not valid XML"
            raise AnswerpinError(f"{self._where} {problem} ({error})") from error

    def _doctype(self, _name: str, _system: str | None, _public: str | None, has_declarations: bool) -> None:
        """Entities can be declared only here, since expat fetches nothing by itself."""
        if has_declarations:
            raise AnswerpinError(f"{self._line}: a DOCTYPE with declarations, such as entities, is refused")

    def _start(self, name: str, row: Row) -> None:
        self._depth += 1
        self._unbroken = 0
        if self._depth == 2 and name == "row":
            try:
                self._handle(row)
            except KeyError as error:
                self._fault(f"{self._line}: the row has no {error.args[0]}")
            except (ValueError, OverflowError) as error:
                self._fault(f"{self._line}: {error}")
        elif self._depth > 1 or name.lower() != self._root:
            raise AnswerpinError(
                f"{self._line}: <{name[:40]}> does not belong in a Stack Exchange <{self._root}> table"
            )

    def _end(self, _name: str) -> None:
        self._depth -= 1


def whole_dump(archive: Path) -> Path:
    """The archive that stands for a dump: itself, or of an archive for each table the one with the posts."""
    return archive.with_name(_ONE_TABLE.sub("-Posts", archive.name))


def site_name(path: Path) -> str:
    """What the dump at `path` is called, such as `beer.stackexchange.com`."""
    if path.suffix.lower() == ".7z":
        return Path(_ONE_TABLE.sub("", path.name)).stem
    return path.resolve().parent.name


def read_tables(path: Path, handlers: RowHandlers, fault: Callable[[str], None]) -> set[str]:
    """Hand over the rows of each table that the dump has, and return their names. `path` holds the posts."""
    if path.suffix.lower() == ".7z":
        comments = path.with_name(_ONE_TABLE.sub("-Comments", path.name))
        archives = dict.fromkeys([path, comments] if comments.is_file() else [path])
        return {table for archive in archives for table in _read_archive(archive, handlers, fault)}
    files = {table: path if table == POSTS else path.with_name(table) for table in handlers}
    files = {table: file for table, file in files.items() if table == POSTS or file.is_file()}
    for table, file in files.items():
        parser = TableParser(file, table, handlers[table], fault)
        with file.open("rb") as stream:
            shutil.copyfileobj(stream, parser, _CHUNK)
        parser.finish()
    return set(files)


def _read_archive(path: Path, handlers: RowHandlers, fault: Callable[[str], None]) -> Iterable[str]:
    """The library writes each table into its parser, so nothing in the archive ever reaches the disk."""
    import py7zr

    parsers: dict[str, TableParser] = {}

    class Parsers:
        def create(self, name: str) -> TableParser:
            table = PurePosixPath(name).name
            if table in parsers or table not in handlers:
                raise AnswerpinError(f"{path} holds more than one dump: unpack it and import the folder")
            return parsers.setdefault(table, TableParser(path / table, table, handlers[table], fault))

    # Given an open file, the library works on this thread alone.
    with path.open("rb") as file:
        try:
            with py7zr.SevenZipFile(file) as archive:
                check_expansion(path, path.stat().st_size, sum(member.uncompressed for member in archive.list()))
                tables = [name for name in archive.getnames() if PurePosixPath(name).name in handlers]
                archive.extract(targets=tables, factory=cast("WriterFactory", Parsers()))
        except py7zr.PasswordRequired as error:
            raise AnswerpinError(f"{path} has a password: unpack it and import the folder") from error
        except (AnswerpinError, sqlite3.Error):
            raise
        except Exception as error:  # Each of the library's many decoders fails in its own way.
            raise AnswerpinError(f"{path} is not a whole 7z archive ({error!r}): download it again") from error
    for parser in parsers.values():
        parser.finish()
    return parsers
