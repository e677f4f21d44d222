"""Writing one store's records into the index's tables."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection

from memdesk.index import schema
from memdesk.index.comparing import Entry
from memdesk.index.query import SHORTEST_SUBSTRING
from memdesk.model.records import Collection, FormField, Kind, Record, Shape
from memdesk.model.values import canonical, finite, is_number, shown
from memdesk.storage.databases.sqlite import driver

# Longer words, such as encoded images, are not worth the trigrams. One word stands in for them all.
_LONGEST_WORD = 80
_BLANKED = bytes(32 if code == 32 else 120 for code in range(256))
_LONG_WORD = b"x" * (_LONGEST_WORD + 1)


class Rows:
    def __init__(self, connection: Connection, store: int, known: set[bytes] | None = None) -> None:
        """`known` are words that the vocabulary is sure to have. It adds to them."""
        self._known, self._fresh = set() if known is None else known, set[bytes]()
        self._texts = self._vocabulary = ""
        self._raw = driver(connection)
        self._store = store

    def remove(self, records: Sequence[Record]) -> None:
        if not records:
            return
        self._raw.executemany(
            "INSERT INTO words (words, rowid, text) SELECT 'delete', number, ? FROM records WHERE id = ?",
            [(self._indexed(record, schema.words_of(record)), record.id) for record in records],
        )
        ids = (json.dumps([record.id for record in records]),)
        own = "record IN (SELECT number FROM records WHERE id IN (SELECT value FROM json_each(?)))"
        self._count(self._raw.execute(f"SELECT * FROM cells WHERE {own}", ids).fetchall(), -1)
        self._raw.execute(f"DELETE FROM cells WHERE {own}", ids)
        gone = self._raw.execute("DELETE FROM records WHERE id IN (SELECT value FROM json_each(?))", ids).rowcount
        self._raw.execute("UPDATE stores SET size = size - ? WHERE id = ?", (gone, self._store))

    def move(self, changed: Sequence[tuple[Record, Entry]]) -> list[Entry]:
        """A record that only moved keeps its words. The others are removed, and returned to be added again."""

        def said(record: Record) -> tuple[object, ...]:
            cells = canonical(record.fields) if record.kind is Kind.DISCOVERY else ""
            return record.title, record.text, record.keywords, cells, schema.facets_of(record, self._store)

        moved = {new.record.id: new for old, new in changed if said(old) == said(new.record)}
        self._raw.executemany(
            """UPDATE records SET digest = ?, epoch = ?, kind = ?, collection = ?, position = ?, user = ?, role = ?,
               title = ?, text = ?, keywords = ?, rest = ? WHERE id = ?""",
            [(entry.digest, *entry.values, identifier) for identifier, entry in moved.items()],
        )
        self.remove([old for old, new in changed if new.record.id not in moved])
        return [new for _, new in changed if new.record.id not in moved]

    def add(
        self, entries: Sequence[Entry], collections: Mapping[str, Collection], form: Callable[[Record], list[FormField]]
    ) -> None:
        if not entries:
            return
        last = dict(self._raw.execute("SELECT tier, last FROM tiers"))
        records, texts, cells, spoken = [], [], [], []
        for record, values, digest in sorted(entries, key=lambda e: (schema.tier_of(e.record.kind), e.values[0] or 0)):
            tier = schema.tier_of(record.kind)
            number = last[tier] = last.get(tier, tier << schema.TIER_BITS) + 1
            listed = collections[record.collection].shape is Shape.RECORDS
            records.append((number, record.id, self._store, listed, digest, *values))
            spoken.append(words := schema.words_of(record))
            texts.append(b'"%d":"%b"' % (number, self._indexed(record, words)))
            if record.kind is Kind.DISCOVERY:
                named = {cell.label: (place, _sortable(cell.value)) for place, cell in enumerate(form(record))}
                cells += [(number, name, *cell) for name, cell in named.items()]
        self._raw.executemany(f"INSERT INTO records VALUES ({', '.join('?' * 15)})", records)
        self._raw.executemany("INSERT INTO cells VALUES (?, ?, ?, ?)", cells)
        self._raw.executemany("INSERT OR REPLACE INTO tiers VALUES (?, ?)", last.items())
        self._raw.execute("UPDATE stores SET size = size + ? WHERE id = ?", (len(records), self._store))
        self._count(cells, 1)
        self._texts = (b"{%b}" % b",".join(texts)).decode()  # words need no escapes
        self._fresh = set(b" ".join(spoken).split()) - self._known
        wanted = sorted(word for word in self._fresh if SHORTEST_SUBSTRING <= len(word) <= _LONGEST_WORD)
        self._vocabulary = (b'["%b"]' % b'","'.join(wanted)).decode() if wanted else "[]"

    def index_words(self) -> None:
        """Index the words of the rows from `add`.

        It is half of the work and needs no Python, so it can run beside the next parse.
        """
        if self._texts:
            sql = "INSERT INTO words (rowid, text) SELECT CAST(key AS INTEGER), value FROM json_each(?)"
            self._raw.execute(sql, (self._texts,))
            ((known,),) = self._raw.execute("SELECT coalesce(max(number), 0) FROM vocabulary")
            self._raw.execute(
                "INSERT OR IGNORE INTO vocabulary (word) SELECT value FROM json_each(?)", (self._vocabulary,)
            )
            self._raw.execute("INSERT INTO fragments (rowid, word) SELECT * FROM vocabulary WHERE number > ?", (known,))
            self._known |= self._fresh

    def _indexed(self, record: Record, words: bytes) -> bytes:
        has_long_word = len(words) > _LONGEST_WORD and _LONG_WORD in words.translate(_BLANKED)
        return (
            words + schema.facets_of(record, self._store) + (f" {schema.LONG_WORD}".encode() if has_long_word else b"")
        )

    def _count(self, cells: Sequence[tuple[int, str, int, Any]], sign: int) -> None:
        """Keep the tally of each property, from which the table's columns are chosen."""
        tallies: dict[str, list[int]] = {}
        for _, name, place, value in cells:
            tally = tallies.setdefault(name, [0, 0, 0, place])
            tally[:3] = tally[0] + sign, tally[1] + sign * (value is not None), tally[2] + sign * is_number(value)
        self._raw.executemany(
            """INSERT INTO properties VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE
               SET size = size + ?3, filled = filled + ?4, numbers = numbers + ?5, place = min(place, ?6)""",
            [(self._store, name, *tally) for name, tally in tallies.items()],
        )
        if tallies and sign < 0:
            self._raw.execute("DELETE FROM properties WHERE store = ? AND size = 0", (self._store,))


def _sortable(value: Any) -> Any:
    value = finite(value)
    return value if value is None or (is_number(value) and abs(value) < 2**63) else shown(value)
