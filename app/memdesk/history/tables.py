"""The history's tables, for building queries. `migrations.py` creates them, with their indexes and triggers."""

from sqlalchemy import BLOB, INTEGER, REAL, TEXT, Column, MetaData, Table

METADATA = MetaData()

# Times are Unix seconds, and a BLOB is a value made by `packing.pack`.
# Flags are INTEGER and JSON is TEXT, since a type that converts its values would hide damaged ones.
# A primary key is nullable where SQLite reports it so: in a table with row ids, unless it was declared NOT NULL.

SOURCES = Table(
    "sources",
    METADATA,
    Column("location", TEXT, primary_key=True, nullable=True),
    Column("format", TEXT),
)

CHANGES = Table(
    "changes",
    METADATA,
    Column("id", INTEGER, primary_key=True, nullable=True),
    Column("time", REAL, nullable=False),
    Column("origin", TEXT, nullable=False),
    Column("summary", TEXT, nullable=False),
    Column("open", INTEGER, nullable=False),  # whether it is still being written to the stores
    Column("undone", INTEGER, nullable=False),
    Column("undoes", INTEGER),  # the change that this one undoes
    Column("warnings", TEXT, nullable=False),  # a JSON list
    Column("reapplies", TEXT, nullable=False),  # a JSON list of the watches whose edits it applies again
)

# What a change does to one store.
PARTS = Table(
    "parts",
    METADATA,
    Column("change", INTEGER, primary_key=True),
    Column("store", TEXT, primary_key=True),
    Column("format", TEXT, nullable=False),
    Column("patch", BLOB, nullable=False),
    Column("neighbours", TEXT, nullable=False),  # a JSON object
    Column("folder", TEXT, nullable=False),  # the identity of the store's folder; empty if unknown
)

# One record, before and after a write.
REVISIONS = Table(
    "revisions",
    METADATA,
    Column("id", INTEGER, primary_key=True, nullable=True),
    Column("change", INTEGER),  # NULL for what another process did
    Column("time", REAL, nullable=False),
    Column("store", TEXT, nullable=False),
    Column("collection", TEXT, nullable=False),
    Column("whole", INTEGER, nullable=False),  # whether the record is the whole text of a file
    Column("derived", INTEGER, nullable=False),
    Column("before_id", TEXT),
    Column("after_id", TEXT),
    Column("before_content", TEXT),
    Column("after_content", TEXT),
    Column("records", BLOB, nullable=False),
    Column("before_time", REAL),  # the earlier record's own time, so that it is known without unpacking
)

# The new id that a record got when an identical one was added or removed.
RENUMBERINGS = Table(
    "renumberings",
    METADATA,
    Column("old", TEXT, primary_key=True),
    Column("new", TEXT, nullable=False),
)

SETTINGS = Table(
    "settings",
    METADATA,
    Column("name", TEXT, primary_key=True, nullable=True),
    Column("value", TEXT, nullable=False),  # JSON
)

# One row for each edited record, by which to notice that another process overwrote the edit.
WATCHES = Table(
    "watches",
    METADATA,
    Column("id", TEXT, primary_key=True, nullable=True),  # the record's id
    Column("store", TEXT, nullable=False),
    Column("change", INTEGER, nullable=False),
    Column("time", REAL, nullable=False),
    Column("status", TEXT, nullable=False),
    Column("reason", TEXT, nullable=False),
    Column("reapplied_in", INTEGER),  # the change that last applied the edit again
    Column("versions", BLOB, nullable=False),
)

# A single row: the total size of other processes' revisions. Triggers keep it up to date.
KEPT = Table("kept", METADATA, Column("bytes", INTEGER, nullable=False))

DRAFTS = Table(
    "drafts",
    METADATA,
    Column("id", TEXT, primary_key=True, nullable=True),  # the record's id
    Column("time", REAL, nullable=False),
    Column("draft", BLOB, nullable=False),
)

# When an agent was last given a record or read from a collection, and how often in all.
USES = Table(
    "uses",
    METADATA,
    Column("record", TEXT, primary_key=True),
    Column("time", REAL, nullable=False),
    Column("times", INTEGER, nullable=False),
)

RETRIEVALS = Table(
    "retrievals",
    METADATA,
    Column("id", INTEGER, primary_key=True, nullable=True),
    Column("mark", TEXT, nullable=False),
    Column("time", REAL, nullable=False),
    Column("program", TEXT, nullable=False),
    Column("call", TEXT, nullable=False),
    Column("store", TEXT, nullable=False),
    Column("query", TEXT, nullable=False),
    Column("total", INTEGER, nullable=False),
    Column("excerpts", BLOB, nullable=False),
    Column("by_tool", INTEGER, nullable=False),
    Column("bytes_so_far", INTEGER, nullable=False),  # the size of the log up to here, with all that has gone from it
)

# The records that a retrieval returned, and their collections.
GIVEN = Table(
    "given",
    METADATA,
    Column("record", TEXT, primary_key=True),
    Column("retrieval", INTEGER, primary_key=True),
)

LOOKUPS = Table(
    "lookups",
    METADATA,
    Column("store", TEXT, primary_key=True, nullable=True),
    Column("hits", INTEGER, nullable=False),
    Column("total", INTEGER, nullable=False),
)

SCHEDULES = Table(
    "schedules",
    METADATA,
    Column("task", TEXT, primary_key=True, nullable=True),
    Column("place", TEXT, primary_key=True, nullable=True),
    Column("user", TEXT, primary_key=True, nullable=True),
    Column("due", REAL, nullable=False),
    Column("failure", TEXT, nullable=False),
)

EVIDENCE = Table(
    "evidence",
    METADATA,
    Column("handle", TEXT, primary_key=True, nullable=True),
    Column("value", BLOB, nullable=False),
)

TAGS = Table(
    "tags",
    METADATA,
    Column("record", TEXT, primary_key=True),
    Column("tag", TEXT, primary_key=True),
)

COMMENTS = Table(
    "comments",
    METADATA,
    Column("record", TEXT, primary_key=True),
    Column("text", TEXT, nullable=False),
)

DISMISSALS = Table("dismissals", METADATA, Column("key", TEXT, primary_key=True))

# What Memdesk made a record from. `kind` says how.
ORIGINS = Table(
    "origins",
    METADATA,
    Column("record", TEXT, primary_key=True),
    Column("kind", TEXT, primary_key=True),
    Column("from_id", TEXT, primary_key=True),
)

# What a change does to one tag, comment, dismissal or origin, or that it removes a recall test.
ANNOTATION_STEPS = Table(
    "annotation_steps",
    METADATA,
    Column("change", INTEGER, nullable=False),
    Column("since", INTEGER, nullable=False),  # the newest revision at the time of the step
    Column("kind", TEXT, nullable=False),
    Column("subject", TEXT, nullable=False),
    Column("old", TEXT, nullable=False),
    Column("new", TEXT, nullable=False),
)

# A saved recall test, and its last result.
RECALL_TESTS = Table(
    "recall_tests",
    METADATA,
    Column("id", INTEGER, primary_key=True, nullable=True),
    Column("store", TEXT, nullable=False),
    Column("collection", TEXT, nullable=False),  # its name; empty for the whole store
    Column("user", TEXT, nullable=False),
    Column("question", TEXT, nullable=False),
    Column("expect", TEXT, nullable=False),
    Column("record", TEXT, nullable=False),  # empty for a test of a text
    Column("must_not", INTEGER, nullable=False),
    Column("against", TEXT, nullable=False),
    Column("outcome", TEXT, nullable=False),
    Column("why", TEXT, nullable=False),
    Column("rank", INTEGER),
    Column("found", TEXT, nullable=False),  # the id of the record that holds what is expected
    Column("broken_by", TEXT, nullable=False),
    Column("broken_at", REAL),
    Column("version", TEXT, nullable=False),  # a digest of all that the result depends on
    Column("since", INTEGER, nullable=False),  # the newest revision at the last run that gave a score
    Column("last_passed", INTEGER, nullable=False),  # whether it passed in that run
    Column("removed", INTEGER, nullable=False),  # it is kept, so that an undo can bring it back
)

# The score of one store's recall tests, from this time on.
RECALL_RATES = Table(
    "recall_rates",
    METADATA,
    Column("id", INTEGER, primary_key=True, nullable=True),
    Column("time", REAL, nullable=False),
    Column("store", TEXT, nullable=False),
    Column("passed", INTEGER, nullable=False),
    Column("failed", INTEGER, nullable=False),
    Column("unscored", INTEGER, nullable=False),
)
