"""The index's tables, and how a record becomes a row."""

from __future__ import annotations

import json
import unicodedata
import zlib
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache
from json.encoder import encode_basestring_ascii
from typing import Any

from memdesk.index.folding import fold, spaced_words
from memdesk.model.records import InferredTime, Kind, Part, Record, TimeSource, digest
from memdesk.model.values import Fields, decoded

# Raise this when the tables, the folding or the way any format reads its records changes.
_REVISION = 7
# Removing a record from `words` needs the very words that went in, and those depend on Python's Unicode tables.
VERSION = zlib.crc32(f"{_REVISION} {unicodedata.unidata_version}".encode()) >> 1

TABLES = (
    "CREATE TABLE state (generation INTEGER NOT NULL, birth INTEGER NOT NULL, earliest REAL, latest REAL)",
    # The first two start anywhere, so that a rebuilt index never looks unchanged. The others enclose all epochs.
    "INSERT INTO state VALUES (abs(random() >> 16), abs(random() >> 16), 1e12, 0)",
    # The last number given in each tier. None is given twice, so a number stands for one wording of one record.
    "CREATE TABLE tiers (tier INTEGER PRIMARY KEY, last INTEGER NOT NULL)",
    """CREATE TABLE seen (
        source TEXT, path TEXT, role TEXT NOT NULL, version TEXT NOT NULL, PRIMARY KEY (source, path)
    ) WITHOUT ROWID""",
    "CREATE INDEX seen_stores ON seen (path) WHERE role = 'store'",
    "CREATE INDEX seen_others ON seen (source, path, role, version) WHERE role != 'store'",
    "CREATE INDEX seen_copies ON seen (path) WHERE role = 'copy'",
    "CREATE INDEX seen_locked ON seen (path) WHERE role = 'locked'",
    """CREATE TABLE skipped (
        source TEXT, path TEXT, reason TEXT NOT NULL, remedy TEXT NOT NULL, format TEXT, PRIMARY KEY (source, path)
    ) WITHOUT ROWID""",
    "CREATE TABLE links (source TEXT, path TEXT, target TEXT NOT NULL, PRIMARY KEY (source, path)) WITHOUT ROWID",
    """CREATE TABLE stores (
        id INTEGER PRIMARY KEY, location TEXT NOT NULL UNIQUE, format TEXT NOT NULL, version TEXT, problem TEXT,
        warnings TEXT NOT NULL DEFAULT '[]', read_only TEXT, changed REAL, explained INTEGER,
        size INTEGER NOT NULL DEFAULT 0
    )""",
    """CREATE TABLE collections (
        id TEXT PRIMARY KEY, store INTEGER NOT NULL, name TEXT NOT NULL, kind TEXT NOT NULL, shape TEXT NOT NULL,
        title TEXT NOT NULL, user TEXT, size INTEGER NOT NULL, epoch REAL, preview TEXT NOT NULL,
        folded_names TEXT NOT NULL
    )""",
    "CREATE INDEX collections_of_store ON collections (store, size)",
    "CREATE INDEX collections_of_kind ON collections (kind, shape, size)",
    # `dated` says where an epoch comes from, if it is not the record's own.
    """CREATE TABLE records (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, store INTEGER NOT NULL, listed INTEGER NOT NULL,
        digest TEXT NOT NULL, epoch REAL, dated TEXT, kind TEXT NOT NULL, collection TEXT NOT NULL,
        position INTEGER NOT NULL, user TEXT, role TEXT, title TEXT NOT NULL, text TEXT NOT NULL,
        keywords TEXT NOT NULL, rest TEXT NOT NULL
    )""",
    "CREATE INDEX records_in_order ON records (store, collection, position, epoch)",
    "CREATE TABLE pieces (store INTEGER NOT NULL, digest TEXT NOT NULL, size INTEGER NOT NULL, ids BLOB NOT NULL)",
    "CREATE UNIQUE INDEX pieces_of_store ON pieces (store, digest, size)",
    """CREATE TABLE texts (
        store INTEGER, collection TEXT, digest TEXT NOT NULL, whole BLOB NOT NULL, PRIMARY KEY (store, collection)
    )""",
    "CREATE INDEX records_listed ON records (kind, epoch, store, position, id, listed) WHERE listed",
    # It is fed words that are already folded and split, so SQLite and the matcher cannot disagree on what a word is.
    "CREATE VIRTUAL TABLE words USING fts5(text, content='', columnsize=0, tokenize='ascii', prefix='1 2 3')",
    "CREATE TABLE vocabulary (number INTEGER PRIMARY KEY, word TEXT NOT NULL UNIQUE)",
    "CREATE VIRTUAL TABLE fragments USING fts5(word, content='', columnsize=0, detail=none, "
    "tokenize='trigram case_sensitive 1')",
    # A variant is the values of one field that have the same type and unit; see cells.py.
    """CREATE TABLE variants (
        id INTEGER PRIMARY KEY, name TEXT, type TEXT, unit TEXT, leaf TEXT, UNIQUE (name, type, unit)
    )""",
    "CREATE INDEX variants_by_leaf ON variants (leaf)",
    "CREATE TABLE cells (variant INTEGER, record INTEGER, key, PRIMARY KEY (variant, record)) WITHOUT ROWID",
    """CREATE TABLE tallies (
        variant INTEGER, store INTEGER, kind TEXT, size INTEGER NOT NULL, place INTEGER, logarithms REAL NOT NULL,
        nonzero INTEGER NOT NULL, PRIMARY KEY (variant, store, kind)
    ) WITHOUT ROWID""",
    "CREATE INDEX tallies_of_store ON tallies (store)",
    "CREATE INDEX tallies_of_columns ON tallies (kind) WHERE place IS NOT NULL",
)

RECORD_COLUMNS = """r.id, r.kind, s.format, s.location, r.collection, r.position, r.user, r.role, r.title, r.text,
    r.keywords, r.rest, r.epoch, r.dated"""
FROM_RECORDS = "records r JOIN stores s ON s.id = r.store"

# A record's number starts with its tier, so that reading backwards gives curated memory first, newest first.
TIER_BITS = 40
FIRST_CURATED = 1 << TIER_BITS  # the numbers below it are those of messages
LONG_WORD = "§long"
NO_MONTH = -1
_TIERS = {Kind.MESSAGE: 0, Kind.INSIGHT: 1, Kind.EPISODE: 1, Kind.DOCUMENT: 1, Kind.DISCOVERY: 3}


_ENCODE = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
# In `rest`, this stands for a field that repeats the record's text. The encoder writes only ASCII, so none reads so.
_SAME_AS_TEXT = '"§"'
_SHORTEST_SHARED_TEXT = 40
FIELDS_PATH = "$[5]"  # where in `rest` the record's fields are


def tier_of(kind: Kind) -> int:
    return _TIERS.get(kind, 2)


def searched_text(title: str, text: str, keywords: str) -> str:
    """A record's searchable texts, joined by a character that is neither a letter nor a space, so that no phrase
    matches across two of them.
    """
    whole = f"{title}\x01{text}\x01{keywords}"
    return f"{whole}\x01{decoded(whole)}" if "\\u" in whole else whole


def facet(name: str, value: object) -> str:
    """A word that no text can hold, indexed with a record so that a filter narrows a search as a word does."""
    return f"§{name}{value if isinstance(value, int | Kind) else _spelled(fold(str(value)))}".replace("-", "§")


@lru_cache(1024)
def _spelled(value: str) -> str:
    return digest(value)[:10]


def month_of(epoch: float) -> int:
    return max(0, int(epoch // (30 * 86400)))


def facets_of(record: Record, store: int) -> bytes:
    time = record.known_time
    return _facets(store, record.kind, record.user, record.role, month_of(time.timestamp()) if time else NO_MONTH)


@lru_cache(1024)
def _facets(*values: object) -> bytes:
    named = zip(("store", "kind", "user", "role", "month"), values, strict=True)
    return "".join(f" {facet(name, value)}" for name, value in named if value is not None).encode()


def words_of(record: Record) -> bytes:
    return spaced_words(searched_text(record.title, record.text, record.keywords))


def record_values(record: Record) -> tuple[Any, ...]:
    """The columns from `epoch` on."""
    time = record.time and record.time.isoformat()
    rest = _ENCODE(
        [time, record.key, record.notice, record.part, record.call, record.fields, record.extra, record.identity]
    )
    if len(record.text) >= _SHORTEST_SHARED_TEXT:
        rest = rest.replace(encode_basestring_ascii(record.text), _SAME_AS_TEXT)
    return (
        *time_values(record),
        str(record.kind),
        record.collection,
        record.position,
        record.user,
        record.role,
        record.title,
        record.text,
        record.keywords,
        rest,
    )


def time_values(record: Record) -> tuple[float | None, str | None]:
    """The columns `epoch` and `dated`."""
    time = record.known_time
    return time.timestamp() if time else None, str(record.inferred.source) if record.inferred else None


def _unpacked(rest: str, text: str) -> Any:
    return json.loads(rest if rest.isascii() else rest.replace(_SAME_AS_TEXT, encode_basestring_ascii(text)))


def fields_in(rest: str, text: str) -> Fields:
    fields: Fields = _unpacked(rest, text)[5]
    return fields


def record_from(row: Sequence[Any]) -> Record:
    """Make a record from a row of RECORD_COLUMNS."""
    (
        identifier,
        kind,
        format_name,
        store,
        collection,
        position,
        user,
        role,
        title,
        text,
        keywords,
        rest,
        epoch,
        dated,
    ) = row
    time, key, notice, part, call, fields, extra, identity = _unpacked(rest, text)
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
        identity=identity,
        inferred=InferredTime(datetime.fromtimestamp(epoch, UTC).astimezone(), TimeSource(dated)) if dated else None,
    )
