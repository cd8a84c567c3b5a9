"""The tables, as a list of migrations. A released migration never changes: add another."""

import math
import re
import sqlite3

NAME = "answerpin"
NEVER_AGAIN = math.inf  # The time of deletion of what no later event may bring back.
ANY_SLACK = "slack"  # The site of a Slack export without links. A member's id is the same in every workspace.

_SITE = re.compile(r"https?://(discord\.com/channels/\d+(?=/)|[^?#]+?(?=/archives/\w+/p\d|/t/|/q/\d))", re.I)

_FIRST = """
CREATE TABLE threads (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    community TEXT NOT NULL,
    key TEXT NOT NULL,                      -- the platform's id
    channel TEXT NOT NULL,
    platform TEXT,
    markup TEXT,
    title TEXT,
    tags TEXT NOT NULL DEFAULT '[]',
    described REAL,
    question TEXT,                          -- a post's id
    gone REAL,
    -- Summaries of the posts and the feedback. `asked` is null unless the question is there to read.
    asker TEXT,
    asked REAL,
    active REAL,
    answered REAL,                          -- the first reply by someone else
    solution TEXT,                          -- the reply that a human accepted
    -- Work to do. A thread is judged again when `judged` trails `version`, or at `due`.
    version INTEGER NOT NULL DEFAULT 0,
    judged INTEGER NOT NULL DEFAULT 0,
    due REAL,
    unread INTEGER NOT NULL DEFAULT 0,
    -- The model's latest word.
    guess TEXT,
    probability REAL,
    UNIQUE (community, key)
);
CREATE INDEX threads_due ON threads (due) WHERE due IS NOT NULL;
CREATE INDEX threads_unread ON threads (community, due IS NULL, active DESC) WHERE unread;
CREATE INDEX threads_active ON threads (community, channel, active);
CREATE INDEX threads_asker ON threads (asker, asked);

CREATE TABLE posts (
    thread INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
    id TEXT NOT NULL,
    at REAL,
    stored REAL NOT NULL,
    deleted REAL,                           -- when we learned of it; infinite if it may never return
    revised REAL NOT NULL DEFAULT 0,
    comment_on TEXT,
    created TEXT,
    author TEXT,
    reply_to TEXT,
    score INTEGER,
    url TEXT,
    body TEXT,
    PRIMARY KEY (thread, id)
);
CREATE INDEX posts_id ON posts (id);
CREATE INDEX posts_author ON posts (author) WHERE author IS NOT NULL;

CREATE TABLE reactions (
    thread INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
    post TEXT NOT NULL,
    person TEXT NOT NULL,
    emoji TEXT NOT NULL,
    at REAL NOT NULL,
    added INTEGER NOT NULL,
    is_mark INTEGER NOT NULL,               -- it is a label, so never a feature
    PRIMARY KEY (thread, post, person, emoji)
) WITHOUT ROWID;

CREATE TABLE feedback (
    thread INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
    at REAL NOT NULL,
    verb TEXT NOT NULL,
    person TEXT NOT NULL,
    reply TEXT NOT NULL,
    moderator INTEGER NOT NULL,
    PRIMARY KEY (thread, at, verb, person, reply)
) WITHOUT ROWID;

CREATE TABLE people (
    community TEXT NOT NULL,
    id TEXT NOT NULL,
    name TEXT,
    opted_out INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (community, id)
) WITHOUT ROWID;

-- What each slot should show and does show, as JSON; 'null' is nothing.
CREATE TABLE outbox (
    thread INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
    slot TEXT NOT NULL,
    wanted TEXT NOT NULL DEFAULT 'null',
    shown TEXT NOT NULL DEFAULT 'null',
    sending TEXT,                           -- an attempt whose outcome is not known
    skipped TEXT,                           -- not to be tried again
    note TEXT,                              -- the platform's id of the message
    serial INTEGER NOT NULL DEFAULT 0,
    attempts INTEGER NOT NULL DEFAULT 0,
    not_before REAL NOT NULL DEFAULT 0,
    pending INTEGER GENERATED ALWAYS AS (sending IS NOT NULL OR (wanted != shown AND wanted IS NOT skipped)),
    PRIMARY KEY (thread, slot)
);
CREATE INDEX outbox_pending ON outbox (not_before) WHERE pending;
CREATE INDEX outbox_note ON outbox (note) WHERE note IS NOT NULL;

CREATE TABLE pins (                         -- the bot's own, where a channel's threads share its pins
    thread INTEGER PRIMARY KEY REFERENCES threads ON DELETE CASCADE,
    community TEXT NOT NULL,
    channel TEXT NOT NULL,
    at REAL NOT NULL
);
CREATE INDEX pins_channel ON pins (community, channel, at);

CREATE TABLE actions (
    id INTEGER PRIMARY KEY,
    thread INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
    at REAL NOT NULL,
    action TEXT NOT NULL,                   -- pin, unpin, suggest, solved, marked, tips or withdraw
    slot TEXT NOT NULL,
    reply TEXT,
    detail TEXT NOT NULL                    -- JSON: the reasons, or the tips' ids
);
CREATE INDEX actions_thread ON actions (thread);

CREATE TABLE terms (                        -- finds solved threads by the words of their questions
    term INTEGER NOT NULL,
    thread INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
    weight INTEGER NOT NULL,
    PRIMARY KEY (term, thread)
) WITHOUT ROWID;
CREATE INDEX terms_thread ON terms (thread);

CREATE TABLE citations (                    -- which tips note links which solved thread
    thread INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
    cited INTEGER NOT NULL,
    digest INTEGER NOT NULL,
    PRIMARY KEY (thread, cited)
) WITHOUT ROWID;
CREATE INDEX citations_cited ON citations (cited);

CREATE TABLE models (
    community TEXT NOT NULL,
    version INTEGER NOT NULL,
    created REAL NOT NULL,
    active INTEGER NOT NULL DEFAULT 0,
    figures TEXT NOT NULL,                  -- JSON
    data BLOB,                              -- a model file
    PRIMARY KEY (community, version)
);

CREATE TABLE cursors (
    community TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (community, key)
) WITHOUT ROWID;
"""

_SITES = """
CREATE TABLE sites (                        -- the servers, workspaces and forums that a community's threads are from
    community TEXT NOT NULL,
    site TEXT NOT NULL,
    connected INTEGER NOT NULL DEFAULT 0,   -- the bot has signed in there
    PRIMARY KEY (community, site)
) WITHOUT ROWID;
INSERT OR IGNORE INTO sites (community, site)
SELECT community, site_of(url, platform) FROM threads t JOIN posts p ON p.thread = t.id AND p.id = t.question;

CREATE TABLE optouts (
    site TEXT NOT NULL,
    person TEXT NOT NULL,
    opted_out INTEGER NOT NULL,
    serial INTEGER NOT NULL,                -- counts the person's choices
    PRIMARY KEY (site, person)
) WITHOUT ROWID;
INSERT OR IGNORE INTO optouts
SELECT ifnull(site, 'community ' || community), id, 1, 0 FROM people LEFT JOIN sites USING (community) WHERE opted_out;

DELETE FROM people WHERE NOT opted_out AND NOT EXISTS (
    SELECT 1 FROM posts p CROSS JOIN threads t WHERE p.author = people.id AND t.id = p.thread
       AND t.community = people.community);

-- Erased here because its author opted out, and still on the platform.
ALTER TABLE posts ADD COLUMN withheld INTEGER NOT NULL DEFAULT 0;
-- Skipped because the thread was closed, and to be tried again when it is `reopened`.
ALTER TABLE outbox ADD COLUMN blocked INTEGER NOT NULL DEFAULT 0;
ALTER TABLE threads ADD COLUMN reopened REAL;
"""

_STATES = """
ALTER TABLE feedback ADD COLUMN helper INTEGER NOT NULL DEFAULT 0;
ALTER TABLE reactions ADD COLUMN trusted INTEGER NOT NULL DEFAULT 0;  -- by a moderator or a helper
-- What says that the thread is solved, of its tags, title and reactions, and since when.
ALTER TABLE threads ADD COLUMN signal TEXT;
ALTER TABLE threads ADD COLUMN signalled REAL;
-- The bot whose post is skipped, though it would be a member's question if that bot were listed.
ALTER TABLE threads ADD COLUMN form_bot TEXT;
ALTER TABLE threads ADD COLUMN form_name TEXT;
-- The reply that a sweep chose; empty if that was undone.
ALTER TABLE threads ADD COLUMN swept TEXT;
-- Summaries: what people said of the thread, the model's view of it, and the state that follows.
ALTER TABLE threads ADD COLUMN declared TEXT;
ALTER TABLE threads ADD COLUMN predicted TEXT;
ALTER TABLE threads ADD COLUMN asker_last INTEGER NOT NULL DEFAULT 0;
ALTER TABLE threads ADD COLUMN state TEXT;
-- An earlier score has no view of the thread to go with it, so the thread counts as unscored.
UPDATE threads SET guess = NULL, probability = NULL;
UPDATE threads SET declared = iif(solution IS NULL, NULL, 'solved'), asker_last = EXISTS (
    SELECT 1 FROM posts WHERE thread = threads.id AND at = active AND author = asker);
UPDATE threads SET state = CASE
    WHEN declared IS NOT NULL OR EXISTS (
        SELECT 1 FROM outbox WHERE thread = threads.id AND wanted != 'null'
           AND (slot = 'pin' OR json_extract(wanted, '$.kind') = 'solved')) THEN 'solved'
    WHEN answered IS NULL THEN 'unanswered' WHEN asker_last THEN 'waiting' ELSE 'answered' END
WHERE asked IS NOT NULL;
CREATE INDEX threads_state ON threads (community, channel, state, active);
CREATE INDEX threads_forms ON threads (community, channel) WHERE form_bot IS NOT NULL;
"""

_VECTORS = """
CREATE TABLE vectors (                      -- finds solved threads by their meaning
    thread INTEGER PRIMARY KEY REFERENCES threads ON DELETE CASCADE,
    digest INTEGER,                         -- of the question and the solution; null until the thread is indexed
    vector BLOB                             -- null until it is encoded
);
CREATE INDEX vectors_missing ON vectors (thread) WHERE vector IS NULL;
INSERT INTO vectors (thread) SELECT id FROM threads WHERE state = 'solved' OR id IN (SELECT thread FROM terms);
"""

_SWEEPS = """
CREATE TABLE sweeps (                       -- which sweep chose a thread's `swept` reply
    thread INTEGER PRIMARY KEY REFERENCES threads ON DELETE CASCADE,
    number INTEGER NOT NULL,
    was_solved INTEGER NOT NULL,            -- a person had said so before the sweep
    done INTEGER NOT NULL DEFAULT 0         -- the platform shows it
);
ALTER TABLE threads ADD COLUMN swept_at REAL;
ALTER TABLE outbox ADD COLUMN refusal TEXT; -- why it was skipped
"""

_LANGUAGES = """
ALTER TABLE outbox ADD COLUMN language TEXT NOT NULL DEFAULT 'en';  -- of the note
"""

_FORWARDS = """
CREATE TABLE forwards (                     -- the characters of a post's body that repeat another message
    thread INTEGER NOT NULL,
    post TEXT NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    original TEXT,                          -- that message's id
    author TEXT,                            -- and who wrote it
    FOREIGN KEY (thread, post) REFERENCES posts ON DELETE CASCADE
);
CREATE INDEX forwards_post ON forwards (thread, post);
CREATE INDEX forwards_original ON forwards (original);
CREATE INDEX forwards_author ON forwards (author);
"""

MIGRATIONS = {
    "m001_first_tables": _FIRST,
    "m002_sites_and_optouts": _SITES,
    "m003_thread_states": _STATES,
    "m004_search_vectors": _VECTORS,
    "m005_sweeps": _SWEEPS,
    "m006_note_languages": _LANGUAGES,
    "m007_forwards": _FORWARDS,
}


def site_of(url: str | None, platform: str | None = None) -> str | None:
    """The server, workspace or forum that a post's address points into, as in `acme.slack.com`."""
    if found := _SITE.match(url or ""):
        return found[1].lower()
    return ANY_SLACK if platform == "slack" else None


def site_at(address: str) -> str:
    """The same, from the site's own address."""
    return address.partition("://")[2].rstrip("/").lower()


def migrate(connection: sqlite3.Connection) -> None:
    """Apply the migrations that the database lacks."""
    # Only here, and not for queries: importing sqlite-utils costs each command about 0.4 s where pandas is installed.
    from sqlite_utils import Database, Migrations

    connection.create_function("site_of", 2, site_of)
    migrations = Migrations(NAME)
    for name, script in MIGRATIONS.items():

        @migrations(name=name)
        def _(db: Database, script: str = script) -> None:
            db.executescript(script)

    migrations.apply(Database(connection, execute_plugins=False))
