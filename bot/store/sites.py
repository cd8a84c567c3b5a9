"""Which server, workspace or forum each community's threads come from. A community's name is only a label."""

from collections.abc import Collection

from ...engine.events import ThreadRef
from . import solved
from .database import Store
from .schedule import mark_unread
from .schema import ANY_SLACK, site_of
from .threads import ref_from


def link(store: Store, community: str, site: str) -> bool:
    """Note where a community's threads come from, and share its opt-outs with that site. Returns whether it is news."""
    is_new = store.run("INSERT OR IGNORE INTO sites (community, site) VALUES (?, ?)", community, site) > 0
    if is_new:
        sql = "INSERT OR IGNORE INTO optouts SELECT ?, id, 1, 0 FROM people WHERE community = ? AND opted_out"
        store.run(sql, site, community)
    return is_new


def link_thread(store: Store, community: str, thread_id: int) -> bool:
    """As `link`, going by the address of a thread's question."""
    sql = "SELECT url, platform FROM threads t JOIN posts p ON p.thread = t.id AND p.id = t.question WHERE t.id = ?"
    site = site_of(*(store.row(sql, thread_id) or (None, None)))
    if site is None or (site == ANY_SLACK and of(store, community)):
        return False
    return link(store, community, site)


def of(store: Store, community: str) -> list[str]:
    return store.column("SELECT site FROM sites WHERE community = ?", community)


def ref_to_read(store: Store, thread_id: int) -> ThreadRef | None:
    """Where a thread is. None if it was imported from elsewhere, so that its absence would prove nothing."""
    sql = "SELECT t.*, url FROM threads t LEFT JOIN posts p ON p.thread = t.id AND p.id = t.question WHERE t.id = ?"
    row = store.row(sql, thread_id)
    if row is None or "~" in row["key"]:  # The importer gave it an id of its own.
        return None
    connected = store.column("SELECT site FROM sites WHERE community = ? AND connected", row["community"])
    return ref_from(row) if row["url"] is None or site_of(row["url"]) in connected else None


def refs_to_read(store: Store, community: str, channel: str) -> list[ThreadRef]:
    sql = "SELECT id FROM threads WHERE community = ? AND channel = ? AND gone IS NULL"
    return [ref for thread_id in store.column(sql, community, channel) if (ref := ref_to_read(store, thread_id))]


def siblings(store: Store, community: str) -> set[str]:
    """A community, and all others from the same site, such as imported copies."""
    sql = "SELECT other.community FROM sites JOIN sites other USING (site) WHERE sites.community = ?"
    return {community, *store.column(sql, community)}


def connect(
    store: Store, community: str, site: str, channels: Collection[str], configured: Collection[str], now: float
) -> list[str]:
    """Note the site that the bot signed in to, and take over what it stored there under names that have left the
    config. Returns those names."""
    former = {
        name
        for name, key in store.rows(
            "SELECT community, key FROM cursors WHERE key GLOB 'seen *' OR key GLOB 'backfill *'"
        )
        if name not in configured and key.partition(" ")[2] in channels and site in (of(store, name) or [site])
    }
    with store.transaction():
        for name in former:
            _rename(store, name, community, now)
        link(store, community, site)
        store.run("UPDATE sites SET connected = 1 WHERE community = ? AND site = ?", community, site)
    return sorted(former)


def _rename(store: Store, old: str, new: str, now: float) -> None:
    """The new name may have data already, as from a backfill. Of two copies of a thread, the one in which the bot acted
    first is kept, since it knows which pin is the bot's."""
    twins = store.rows(
        """SELECT o.id, n.id, EXISTS (SELECT 1 FROM outbox WHERE thread = n.id)
                  AND NOT EXISTS (SELECT 1 FROM outbox WHERE thread = o.id)
           FROM threads o JOIN threads n ON n.community = ? AND n.key = o.key WHERE o.community = ?""",
        new, old,
    )  # fmt: skip
    for older, newer, keeps_newer in twins:
        kept, dropped = (newer, older) if keeps_newer else (older, newer)
        store.run(
            """UPDATE OR IGNORE feedback SET thread = ?1 WHERE thread = ?2 AND NOT (verb = 'pin' AND reply IN (
                   SELECT reply FROM actions WHERE thread = ?1 AND action = 'pin'))""",
            kept, dropped,
        )  # fmt: skip
        store.run("DELETE FROM threads WHERE id = ?", dropped)
        mark_unread(store, kept)
    store.run("DELETE FROM people WHERE community = ?1 AND NOT opted_out AND id IN "
              "(SELECT id FROM people WHERE community = ?2)", new, old)  # fmt: skip
    if versions := store.value("SELECT max(version) FROM models WHERE community = ?", new):
        sql = "UPDATE models SET community = ?, version = version + ?, active = 0 WHERE community = ?"
        store.run(sql, new, versions, old)
    for table in ("threads", "pins", "people", "models", "cursors", "sites"):
        on_conflict = "REPLACE" if table == "cursors" else "IGNORE"
        store.run(f"UPDATE OR {on_conflict} {table} SET community = ? WHERE community = ?", new, old)
        store.run(f"DELETE FROM {table} WHERE community = ?", old)
    # The search terms are keyed by the community's name.
    for thread_id in store.column(
        "SELECT id FROM threads WHERE community = ? AND id IN (SELECT thread FROM terms)", new
    ):
        solved.index(store, thread_id, now)
