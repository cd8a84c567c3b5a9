"""Who has opted out. The choice belongs to a person on a site, and holds in every community from there.

A small file beside the database holds a copy, so that restoring a backup does not undo it.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

from ...models.errors import AnswerpinError
from . import erasure, sites
from .database import Store
from .schema import ANY_SLACK

_COPY = "CREATE TABLE IF NOT EXISTS optouts (site, person, opted_out, serial, PRIMARY KEY (site, person))"
_UNKNOWN_SITE = "community "  # With a community's name, this stands for its site until that is known.
_MEMBERS = f"""
WITH known_sites AS (SELECT community, site FROM sites
                UNION SELECT substr(site, {len(_UNKNOWN_SITE) + 1}), site FROM optouts
                WHERE site GLOB '{_UNKNOWN_SITE}*')
SELECT DISTINCT community, person FROM optouts JOIN known_sites USING (site)"""


def opt_out(store: Store, community: str, person: str, now: float) -> int:
    """Erase a member wherever their site's threads are stored, and ignore them. Returns the number of messages."""
    with store.transaction():
        for site in _sites(store, community) or [_UNKNOWN_SITE + community]:
            store.run(
                "INSERT INTO optouts VALUES (?, ?, 1, 1) ON CONFLICT DO UPDATE SET opted_out = 1, serial = serial + 1",
                site, person,
            )  # fmt: skip
        erased = enforce(store, now)
    sync(store, now)
    return erased


def opt_in(store: Store, community: str, person: str, now: float) -> None:
    with store.transaction():
        for site in [*_sites(store, community), _UNKNOWN_SITE + community]:
            store.run(
                "UPDATE optouts SET opted_out = 0, serial = serial + 1 WHERE site = ? AND person = ?", site, person
            )
        for name in sites.siblings(store, community):
            store.run("DELETE FROM people WHERE community = ? AND id = ? AND opted_out", name, person)
    sync(store, now)


def _sites(store: Store, community: str) -> list[str]:
    known = sites.of(store, community)
    return [*known, ANY_SLACK] if any(site.endswith(".slack.com") for site in known) else known


def enforce(store: Store, now: float) -> int:
    """Erase those who opted out from the communities that do not know of it yet. Returns the number of messages."""
    members = store.rows(
        f"""{_MEMBERS} WHERE opted_out AND NOT EXISTS (
                SELECT 1 FROM people p WHERE p.community = known_sites.community AND p.id = person AND p.opted_out)"""
    )
    return sum(erasure.forget_person(store, community, person, now) for community, person in members)


def sync(store: Store, now: float) -> None:
    """Bring the database and the copy up to date with each other. Of two choices, the higher `serial` is the later."""
    ours = {(site, person): (out, serial) for site, person, out, serial in store.rows("SELECT * FROM optouts")}
    for site, person, opted_out, serial in _exchange(store.path, ours) if store.path else ():
        if serial > ours.get((site, person), (0, -1))[1]:
            with store.transaction():
                store.run("INSERT OR REPLACE INTO optouts VALUES (?, ?, ?, ?)", site, person, opted_out, serial)
                # Also if they have opted in again since: what was erased stays erased.
                for community in store.column(f"{_MEMBERS} WHERE site = ? AND person = ?", site, person):
                    erasure.forget_person(store, community, person, now)
                    if not opted_out:
                        store.run("DELETE FROM people WHERE community = ? AND id = ?", community, person)
    enforce(store, now)


def _exchange(database: Path, ours: dict[tuple[str, str], tuple[int, int]]) -> list[tuple[str, str, int, int]]:
    """Add the database's later choices to the copy, and return all that it holds."""
    path = database.with_suffix(".optouts")
    if not path.exists():
        if not ours:
            return []
        path.touch(0o600)
    try:
        with closing(sqlite3.connect(path)) as copy, copy:
            copy.execute(_COPY)
            copy.executemany(
                """INSERT INTO optouts VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
                   SET opted_out = excluded.opted_out, serial = excluded.serial WHERE excluded.serial > serial""",
                [(*key, *choice) for key, choice in ours.items()],
            )
            return copy.execute("SELECT * FROM optouts").fetchall()
    except sqlite3.DatabaseError as error:
        advice = "if it is damaged, delete it, and it is written again from the database"
        raise AnswerpinError(f"cannot use the list of opt-outs {path} ({error}): {advice}") from error
