"""The steps that make the history's tables, one for each data version."""

# Step n takes the file from version n to n + 1. A released step is never edited: add another.
# The steps are SQL text, so that they stay the same when `tables.py` or SQLAlchemy changes.
# They may call `packing.first_time_in`.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        "CREATE TABLE sources (location TEXT PRIMARY KEY, format TEXT)",
        """CREATE TABLE changes (
            id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL, origin TEXT NOT NULL, summary TEXT NOT NULL,
            open INTEGER NOT NULL, undone INTEGER NOT NULL DEFAULT 0, undoes INTEGER,
            warnings TEXT NOT NULL DEFAULT '[]', reapplies TEXT NOT NULL
        )""",
        "CREATE INDEX changes_open ON changes (id) WHERE open",
        """CREATE TABLE parts (
            change INTEGER NOT NULL, store TEXT NOT NULL, format TEXT NOT NULL, patch BLOB NOT NULL,
            neighbours TEXT NOT NULL, PRIMARY KEY (change, store)
        )""",
        """CREATE TABLE revisions (
            id INTEGER PRIMARY KEY AUTOINCREMENT, change INTEGER, time REAL NOT NULL, store TEXT NOT NULL,
            collection TEXT NOT NULL, whole INTEGER NOT NULL, derived INTEGER NOT NULL,
            before_id TEXT, after_id TEXT, before_content TEXT, after_content TEXT, records BLOB NOT NULL
        )""",
        "CREATE INDEX revisions_of_change ON revisions (change)",
        "CREATE INDEX revisions_of_collection ON revisions (collection)",
        "CREATE INDEX revisions_removed ON revisions (time) WHERE after_id IS NULL",
        "CREATE INDEX revisions_from ON revisions (before_id)",
        "CREATE INDEX revisions_to ON revisions (after_id)",
        "CREATE TABLE renumberings (old TEXT PRIMARY KEY, new TEXT NOT NULL) WITHOUT ROWID",
        "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
        """CREATE TABLE watches (
            id TEXT PRIMARY KEY, store TEXT NOT NULL, change INTEGER NOT NULL, time REAL NOT NULL,
            status TEXT NOT NULL, reason TEXT NOT NULL, reapplied_in INTEGER, versions BLOB NOT NULL
        )""",
        "CREATE INDEX watches_of_store ON watches (store, change, status)",
        "CREATE INDEX watches_by_age ON watches (time)",
        "CREATE INDEX watches_noteworthy ON watches (status) WHERE status != 'intact'",
        "CREATE TABLE kept (bytes INTEGER NOT NULL)",
        "INSERT INTO kept VALUES (0)",
        # A revision's other columns and its index entries take about 250 bytes.
        """CREATE TRIGGER kept_grows AFTER INSERT ON revisions WHEN new.change IS NULL
           BEGIN UPDATE kept SET bytes = bytes + length(new.records) + 250; END""",
        """CREATE TRIGGER kept_shrinks AFTER DELETE ON revisions WHEN old.change IS NULL
           BEGIN UPDATE kept SET bytes = bytes - length(old.records) - 250; END""",
        "CREATE TABLE drafts (id TEXT PRIMARY KEY, time REAL NOT NULL, draft BLOB NOT NULL)",
        "CREATE TABLE uses (record TEXT PRIMARY KEY, time REAL NOT NULL) WITHOUT ROWID",
        "CREATE TABLE lookups (store TEXT PRIMARY KEY, hits INTEGER NOT NULL, total INTEGER NOT NULL)",
        """CREATE TABLE schedules (
            task TEXT, place TEXT, user TEXT, due REAL NOT NULL, failure TEXT NOT NULL, PRIMARY KEY (task, place, user)
        )""",
        "CREATE TABLE evidence (handle TEXT PRIMARY KEY, value BLOB NOT NULL)",
        "CREATE TABLE tags (record TEXT, tag TEXT, PRIMARY KEY (record, tag)) WITHOUT ROWID",
        "CREATE TABLE comments (record TEXT PRIMARY KEY, text TEXT NOT NULL) WITHOUT ROWID",
        "CREATE TABLE dismissals (key TEXT PRIMARY KEY) WITHOUT ROWID",
        "CREATE INDEX tags_by_name ON tags (tag)",
        """CREATE TRIGGER tags_follow AFTER INSERT ON revisions WHEN new.before_id != new.after_id
           BEGIN INSERT OR IGNORE INTO tags SELECT new.after_id, tag FROM tags WHERE record = new.before_id;
           INSERT OR IGNORE INTO comments SELECT new.after_id, text FROM comments WHERE record = new.before_id; END""",
    ),
    (
        # `since` is the newest revision at the time of the step.
        """CREATE TABLE annotation_steps (
            change INTEGER NOT NULL, since INTEGER NOT NULL, kind TEXT NOT NULL, subject TEXT NOT NULL,
            old TEXT NOT NULL, new TEXT NOT NULL
        )""",
        "CREATE INDEX annotation_steps_of_change ON annotation_steps (change)",
        "CREATE INDEX annotation_steps_of_subject ON annotation_steps (subject)",
        """CREATE TRIGGER annotation_steps_go AFTER DELETE ON changes
           BEGIN DELETE FROM annotation_steps WHERE change = old.id; END""",
    ),
    # The identity of the store's folder at the time of the change; empty if unknown.
    ("ALTER TABLE parts ADD COLUMN folder TEXT NOT NULL DEFAULT ''",),
    (
        """CREATE TABLE retrievals (
            id INTEGER PRIMARY KEY, mark TEXT NOT NULL UNIQUE, time REAL NOT NULL, program TEXT NOT NULL,
            call TEXT NOT NULL, store TEXT NOT NULL, query TEXT NOT NULL, total INTEGER NOT NULL,
            excerpts BLOB NOT NULL, by_tool INTEGER NOT NULL, bytes_so_far INTEGER NOT NULL
        )""",
        "CREATE TABLE given (record TEXT, retrieval INTEGER, PRIMARY KEY (record, retrieval)) WITHOUT ROWID",
        "CREATE INDEX given_in ON given (retrieval)",
        """CREATE TRIGGER given_goes AFTER DELETE ON retrievals
           BEGIN DELETE FROM given WHERE retrieval = old.id; END""",
        # Earlier uses were not counted, but each was at least one.
        "ALTER TABLE uses ADD COLUMN times INTEGER NOT NULL DEFAULT 1",
        """CREATE TRIGGER uses_follow AFTER INSERT ON revisions WHEN new.before_id != new.after_id
           BEGIN INSERT INTO uses SELECT new.after_id, time, times FROM uses WHERE record = new.before_id
           ON CONFLICT (record) DO UPDATE SET time = max(time, excluded.time), times = max(times, excluded.times);
           END""",
    ),
    (
        """CREATE TABLE origins (
            record TEXT, kind TEXT, from_id TEXT, PRIMARY KEY (record, kind, from_id)
        ) WITHOUT ROWID""",
        "CREATE INDEX origins_from ON origins (from_id)",
        """CREATE TRIGGER origins_follow AFTER INSERT ON revisions WHEN new.before_id != new.after_id
           BEGIN INSERT OR IGNORE INTO origins SELECT new.after_id, kind, from_id FROM origins
           WHERE record = new.before_id;
           INSERT OR IGNORE INTO origins SELECT record, kind, new.after_id FROM origins WHERE from_id = new.before_id;
           END""",
        # Until now, Remember named the message only in a comment.
        """INSERT INTO origins SELECT record, 'remembered from', substr(text, 14, 16) FROM comments
           WHERE text GLOB 'From message ???????????????? of “*'""",
    ),
    (
        """CREATE TABLE recall_tests (
            id INTEGER PRIMARY KEY AUTOINCREMENT, store TEXT NOT NULL, collection TEXT NOT NULL, user TEXT NOT NULL,
            question TEXT NOT NULL, expect TEXT NOT NULL, record TEXT NOT NULL, must_not INTEGER NOT NULL,
            against TEXT NOT NULL, outcome TEXT NOT NULL, why TEXT NOT NULL, rank INTEGER, found TEXT NOT NULL,
            broken_by TEXT NOT NULL, broken_at REAL, version TEXT NOT NULL, since INTEGER NOT NULL,
            last_passed INTEGER NOT NULL
        )""",
        """CREATE TABLE recall_rates (
            id INTEGER PRIMARY KEY, time REAL NOT NULL, store TEXT NOT NULL, passed INTEGER NOT NULL,
            failed INTEGER NOT NULL, unscored INTEGER NOT NULL
        )""",
    ),
    (
        "ALTER TABLE revisions ADD COLUMN before_time REAL",
        "UPDATE revisions SET before_time = first_time_in(records) WHERE before_id IS NOT NULL",
        "ALTER TABLE recall_tests ADD COLUMN removed INTEGER NOT NULL DEFAULT 0",
    ),
)
