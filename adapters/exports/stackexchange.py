"""Load a Stack Exchange data dump. Answers and comments lie far from their questions, so they are gathered on disk."""

import html
import re
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from ...engine import limits
from ...engine.events import Described, Event, Posted, ThreadRef
from ...engine.threads import Post
from ...models.errors import AnswerpinError
from .dump_files import POSTS, Row, read_tables, site_name
from .session import ImportedThread, ImportSession, accept, scratch

_HOST = re.compile(r"[a-z0-9.-]+\.(?:com|net)")
_TAG = re.compile(r"[^<>|]+")  # Dumps wrote <a><b> until 2024, and |a|b| since.
_QUESTION, _ANSWER = "1", "2"
_SCHEMA = """
CREATE TABLE questions (id INTEGER PRIMARY KEY, created, edited, author, score, body, title, tags, accepted);
CREATE TABLE answers (id INTEGER PRIMARY KEY, created, edited, author, score, body, parent INTEGER);
CREATE TABLE comments (id INTEGER PRIMARY KEY, created, edited, author, score, body, parent INTEGER);
CREATE TABLE users (id INTEGER PRIMARY KEY, name);
CREATE TABLE unwanted (id INTEGER PRIMARY KEY);
"""
_ORPHANS = {
    "answers whose question is not in the dump, or is left out": """
        SELECT count(*) FROM answers WHERE parent NOT IN (SELECT id FROM questions)""",
    "comments whose post is not in the dump, or is left out": """
        SELECT count(*) FROM comments c WHERE parent NOT IN (SELECT id FROM questions)
        AND NOT EXISTS (SELECT 1 FROM answers a JOIN questions q ON q.id = a.parent WHERE a.id = c.parent)""",
}
_NO_QUESTION, _NO_POST = _ORPHANS


def load(path: Path, session: ImportSession) -> Iterator[ImportedThread]:
    """`path` is the posts' XML file, or an archive. Nothing is yielded unless the whole dump can be parsed."""
    name = site_name(path)
    site = session.site or (f"https://{name}" if _HOST.fullmatch(name) else None)
    with scratch(_SCHEMA) as database:
        rows = _Rows(database, session)
        handlers = {POSTS: rows.post, "Comments.xml": rows.comment, "Users.xml": rows.user}
        tables = read_tables(path, handlers, session.fault)
        if POSTS not in tables:
            raise AnswerpinError(f"{path} is not a Stack Exchange dump: it holds no {POSTS}")
        if "Comments.xml" not in tables:
            session.skip("dumps' comments, for want of a Comments.xml")
        database.executescript("CREATE INDEX a ON answers (parent); CREATE INDEX c ON comments (parent)")
        for what, sql in _ORPHANS.items():
            session.skip(what, database.execute(sql).fetchone()[0])
        database.row_factory = sqlite3.Row
        threads = _Threads(database, session.community or name or "stackexchange", site)
        for question in threads.rows("questions", "1 ORDER BY p.id"):
            try:
                yield ImportedThread(list(threads.events(question)), guessed=session.community is None)
            except ValueError as error:
                session.fault(f"{path}, question {question['id']}: {error}")


@dataclass
class _Rows:
    """Takes each row of the dump. What a filter leaves out takes no room, once its question has gone by."""

    database: sqlite3.Connection
    session: ImportSession
    filtered: bool = False

    def post(self, row: Row) -> None:
        kind, number = row["PostTypeId"], int(row["Id"])
        if kind not in (_QUESTION, _ANSWER) or "DeletionDate" in row:
            self.session.skip("tag wikis, deleted posts and other rows that are no question or answer")
        elif kind == _QUESTION and not self.session.wants(None, _TAG.findall(row.get("Tags", ""))):
            self._leave_out(number)
        elif kind == _ANSWER and self._is_left_out(row["ParentId"]):
            self.session.skip(_NO_QUESTION)
            self._leave_out(number)
        elif kind == _ANSWER:
            values = (*_message(row, "OwnerUserId", row["Body"]), int(row["ParentId"]))
            self.database.execute("INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?, ?, ?, ?)", values)
        else:
            more = (row.get("Title"), row.get("Tags", ""), row.get("AcceptedAnswerId"))
            self.database.execute(
                "INSERT OR REPLACE INTO questions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (*_message(row, "OwnerUserId", row["Body"]), *more),
            )

    def comment(self, row: Row) -> None:
        if self._is_left_out(row["PostId"]):
            self.session.skip(_NO_POST)
        else:
            values = (*_message(row, "UserId", row["Text"]), int(row["PostId"]))
            self.database.execute("INSERT OR REPLACE INTO comments VALUES (?, ?, ?, ?, ?, ?, ?)", values)

    def user(self, row: Row) -> None:
        self.database.execute("INSERT OR REPLACE INTO users VALUES (?, ?)", (int(row["Id"]), row.get("DisplayName")))

    def _leave_out(self, post: int) -> None:
        self.filtered = True
        self.database.execute("INSERT OR IGNORE INTO unwanted VALUES (?)", (post,))

    def _is_left_out(self, post: str) -> bool:
        sql = "SELECT 1 FROM unwanted WHERE id = ?"
        return self.filtered and self.database.execute(sql, (int(post),)).fetchone() is not None


def _message(row: Row, author: str, body: str) -> tuple[object, ...]:
    """The columns that questions, answers and comments share."""
    return int(row["Id"]), row["CreationDate"], row.get("LastEditDate"), row.get(author), row.get("Score"), body


@dataclass(frozen=True)
class _Threads:
    database: sqlite3.Connection
    community: str
    site: str | None

    def rows(self, table: str, condition: str, *values: int) -> sqlite3.Cursor:
        sql = f"SELECT p.*, u.name FROM {table} p LEFT JOIN users u ON u.id = p.author WHERE {condition}"
        return self.database.execute(sql, values)

    def events(self, question: sqlite3.Row) -> Iterator[Event]:
        ref = ThreadRef(self.community, "", str(question["id"]))
        for row in (question, *self.rows("answers", "parent = ? LIMIT ?", question["id"], limits.REPLIES + 1)):
            url = self.site and f"{self.site}/{'q' if row is question else 'a'}/{row['id']}"
            posted = _posted(ref, row, str(row["id"]), row["body"], url)
            if row is question:
                posted = replace(posted, question=True)
                tags = tuple(_TAG.findall(row["tags"]))
                yield Described(ref, max(posted.at, posted.revised), row["title"], tags, "stackexchange")
            yield posted
            if posted.post.id == question["accepted"]:
                yield accept(posted)
            for comment in self.rows("comments", "parent = ?", row["id"]):
                # Comments are numbered apart from posts, and are not HTML as the rest of the thread is.
                body = html.escape(comment["body"], quote=False)
                yield replace(_posted(ref, comment, f"c{comment['id']}", body, None), comment_on=posted.post.id)


def _posted(ref: ThreadRef, row: sqlite3.Row, key: str, body: str, url: str | None) -> Posted:
    created, revised = _time(row["created"]), _time(row["edited"]).timestamp() if row["edited"] else 0.0
    score = int(row["score"]) if row["score"] else None
    post = Post(key, body, row["author"] or None, created, score=score, url=url)
    return Posted(ref, post, "html", created.timestamp(), revised=revised, name=row["name"])


def _time(text: str) -> datetime:
    time = datetime.fromisoformat(text)
    return time if time.tzinfo else time.replace(tzinfo=UTC)
