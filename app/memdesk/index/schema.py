"""The index's tables, and how a record becomes a row."""

from __future__ import annotations

import json
import unicodedata
import zlib
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from memdesk.index.folding import fold, words
from memdesk.model.records import Kind, Part, Record
from memdesk.model.values import escape_surrogates

# Raise this when the tables, the folding or the way any format reads its records changes.
_REVISION = 1
# Removing a record from `words` needs the very words that went in, and those depend on Python's Unicode tables.
VERSION = zlib.crc32(f"{_REVISION} {unicodedata.unidata_version}".encode()) >> 1

TABLES = (
    "CREATE TABLE state (generation INTEGER NOT NULL)",
    # Starts anywhere, so that a rebuilt index never looks unchanged.
    "INSERT INTO state VALUES (abs(random() >> 16))",
    """CREATE TABLE seen (
        source TEXT, path TEXT, role TEXT NOT NULL, version TEXT NOT NULL, PRIMARY KEY (source, path)
    ) WITHOUT ROWID""",
    "CREATE INDEX seen_stores ON seen (path) WHERE role = 'store'",
    "CREATE INDEX seen_copies ON seen (path) WHERE role = 'copy'",
    "CREATE INDEX seen_locked ON seen (path) WHERE role = 'locked'",
    """CREATE TABLE stores (
        id INTEGER PRIMARY KEY, location TEXT NOT NULL UNIQUE, format TEXT NOT NULL, version TEXT, problem TEXT,
        warnings TEXT NOT NULL DEFAULT '[]', read_only TEXT, changed REAL, explained INTEGER
    )""",
    """CREATE TABLE collections (
        id TEXT PRIMARY KEY, store INTEGER NOT NULL, name TEXT NOT NULL, kind TEXT NOT NULL, shape TEXT NOT NULL,
        title TEXT NOT NULL, user TEXT, size INTEGER NOT NULL, epoch REAL, preview TEXT NOT NULL
    )""",
    "CREATE INDEX collections_of_store ON collections (store)",
    """CREATE TABLE records (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, store INTEGER NOT NULL, listed INTEGER NOT NULL,
        digest TEXT NOT NULL, epoch REAL, kind TEXT NOT NULL, collection TEXT NOT NULL, position INTEGER NOT NULL,
        user TEXT, role TEXT, title TEXT NOT NULL, text TEXT NOT NULL, keywords TEXT NOT NULL, rest TEXT NOT NULL
    )""",
    "CREATE INDEX records_in_order ON records (store, collection, position, epoch)",
    "CREATE TABLE pieces (store INTEGER NOT NULL, digest TEXT NOT NULL, size INTEGER NOT NULL, ids BLOB NOT NULL)",
    "CREATE UNIQUE INDEX pieces_of_store ON pieces (store, digest, size)",
    "CREATE INDEX records_listed ON records (kind, epoch) WHERE listed",
    "CREATE TABLE cells (record INTEGER, name TEXT, place INTEGER, value, PRIMARY KEY (record, name)) WITHOUT ROWID",
    # It is fed words that are already folded and split, so SQLite and the matcher cannot disagree on what a word is.
    "CREATE VIRTUAL TABLE words USING fts5(text, content='', columnsize=0, tokenize='ascii', prefix='1 2 3')",
    "CREATE TABLE vocabulary (word TEXT PRIMARY KEY) WITHOUT ROWID",
)

RECORD_COLUMNS = (
    "r.id, r.kind, s.format, s.location, r.collection, r.position, r.user, r.role, r.title, r.text, r.keywords, r.rest"
)
FROM_RECORDS = "records r JOIN stores s ON s.id = r.store"

# A record's number starts with its tier, so that reading backwards gives curated memory first, newest first.
TIER_BITS = 40
_TIERS = {Kind.MESSAGE: 0, Kind.INSIGHT: 1, Kind.EPISODE: 1, Kind.DOCUMENT: 1, Kind.DISCOVERY: 3}


def tier_of(kind: Kind) -> int:
    return _TIERS.get(kind, 2)


def searched_text(title: str, text: str, keywords: str) -> str:
    """Joined by a character that is neither a letter nor a space, so that no phrase matches across the joint."""
    return f"{title}\x01{text}\x01{keywords}"


def indexed_words(title: str, text: str, keywords: str) -> list[str]:
    return words(fold(searched_text(title, text, keywords)))


def record_values(record: Record) -> tuple[Any, ...]:
    """The columns from `epoch` on."""
    time = record.time and record.time.isoformat()
    rest = [time, record.key, record.notice, record.part, record.call, record.fields, record.extra]
    return (
        record.time.timestamp() if record.time else None,
        str(record.kind),
        record.collection,
        record.position,
        record.user,
        record.role,
        record.title,
        record.text,
        record.keywords,
        escape_surrogates(json.dumps(rest, ensure_ascii=False, separators=(",", ":"))),
    )


def record_from(row: Sequence[Any]) -> Record:
    """From RECORD_COLUMNS."""
    identifier, kind, format_name, store, collection, position, user, role, title, text, keywords, rest = row
    time, key, notice, part, call, fields, extra = json.loads(rest)
    return Record(
        id=identifier,
        kind=Kind(kind),
        format=format_name,
        store=store,
        collection=collection,
        title=title,
        text=text,
        time=datetime.fromisoformat(time) if time else None,
        user=user,
        role=role,
        fields=fields,
        key=key,
        position=position,
        keywords=keywords,
        notice=notice,
        part=Part(part),
        call=call,
        extra=extra,
    )
