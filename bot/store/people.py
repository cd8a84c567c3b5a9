"""Members' display names, and who has opted out."""

import unicodedata
from collections.abc import Collection

from .database import Store


def has_opted_out(store: Store, community: str, person: str) -> bool:
    return bool(store.value("SELECT opted_out FROM people WHERE community = ? AND id = ?", community, person))


def name(store: Store, community: str, person: str, display_name: str) -> None:
    store.run(
        "INSERT INTO people (community, id, name) VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET name = excluded.name",
        community, person, display_name,
    )  # fmt: skip


def matching(store: Store, communities: Collection[str], member: str) -> list[str]:
    """The ids that `member` may mean: itself if it is a known id, or else those with that display name.

    A thread file has no names but its authors' ids.
    """
    known = """SELECT 1 FROM people WHERE community = ?1 AND id = ?2 UNION ALL
               SELECT 1 FROM (SELECT thread FROM posts WHERE author = ?2 UNION ALL
                              SELECT thread FROM forwards WHERE author = ?2 UNION ALL
                              SELECT thread FROM feedback WHERE person = ?2 UNION ALL
                              SELECT thread FROM reactions WHERE person = ?2)
               CROSS JOIN threads t WHERE t.id = thread AND t.community = ?1 LIMIT 1"""
    for person in (member, member.strip().removeprefix("@")):
        if person and any(store.row(known, community, person) for community in communities):
            return [person]
    named = """SELECT id, name FROM people WHERE community = ?1 AND name IS NOT NULL UNION
               SELECT author, author FROM threads t JOIN posts ON thread = t.id
               WHERE community = ?1 AND author IS NOT NULL"""
    rows = (row for community in communities for row in store.rows(named, community))
    return sorted({person for person, its_name in rows if _folded(its_name) == _folded(member)})


def _folded(display_name: str) -> str:
    return unicodedata.normalize("NFKD", display_name).casefold().strip().removeprefix("@")
