"""Writing records into the index's tables, and taking them out."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection

from memdesk.index import schema
from memdesk.index.cells import Type, leaf_of
from memdesk.index.clauses import SHORTEST_SUBSTRING
from memdesk.index.comparing import Entry
from memdesk.index.preparing import LONGEST_WORD, NewRows, Tally, VariantKey, indexed_words, tally_of_removed
from memdesk.model.records import Kind, Record
from memdesk.storage.databases.sqlite import driver

_IN_LIST = "IN (SELECT value FROM json_each(?))"


def only_moved(old: Record, new: Record) -> bool:
    """Whether a changed record has the same words and cells, and so can keep its number."""

    def said(record: Record) -> tuple[object, ...]:
        return record.title, record.text, record.keywords, schema.facets_of(record, 0)

    return said(old) == said(new) and old.content == new.content


class Rows:
    def __init__(self, connection: Connection) -> None:
        self._raw = driver(connection)
        self._texts = self._vocabulary = ""

    def remove(self, store: int, records: Sequence[Record]) -> None:
        if not records:
            return
        ids = json.dumps([record.id for record in records])
        numbers = dict(self._raw.execute(f"SELECT id, number FROM records WHERE id {_IN_LIST}", (ids,)))
        present = sorted((record for record in records if record.id in numbers), key=lambda record: numbers[record.id])
        if not present:
            return
        self._raw.executemany(
            "INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)",
            [
                (numbers[record.id], indexed_words(record, store, schema.words_of(record)).decode())
                for record in present
            ],
        )
        places = {numbers[record.id]: place for place, record in enumerate(present)}
        own = f"""variant IN (SELECT variant FROM tallies WHERE store = ?)
                  AND record BETWEEN ? AND ? AND +record {_IN_LIST}"""
        values = (store, min(places), max(places), json.dumps(list(places)))
        found = self._raw.execute(
            f"SELECT record, name, type, unit, key FROM cells JOIN variants ON id = variant WHERE {own}", values
        )
        cells = [(places[number], (name, Type(type_), unit), key) for number, name, type_, unit, key in found]
        self._raw.execute(f"DELETE FROM cells WHERE {own}", values)
        self._count({(store, kind): tally for kind, tally in tally_of_removed(present, cells).items()}, -1)
        self._raw.execute("DELETE FROM tallies WHERE store = ? AND size <= 0", (store,))
        self._raw.execute(f"DELETE FROM records WHERE number {_IN_LIST}", values[-1:])
        self._raw.execute("UPDATE stores SET size = size - ? WHERE id = ?", (len(present), store))

    def move(self, entries: Sequence[Entry]) -> None:
        self._raw.executemany(
            """UPDATE records SET digest = ?, epoch = ?, dated = ?, kind = ?, collection = ?, position = ?, user = ?,
               role = ?, title = ?, text = ?, keywords = ?, rest = ? WHERE id = ?""",
            [(entry.digest, *entry.values, entry.record.id) for entry in entries],
        )

    def add(self, new: NewRows, known: set[bytes]) -> None:
        """Insert the records. `index_words` must follow. `known` are words that the vocabulary is sure to have."""
        if not new.rows:
            return
        last, variants = dict(self._raw.execute("SELECT tier, last FROM tiers")), self._count(new.tallies, 1)
        records, texts, all_cells = [], [], []
        for tier, _, values, words, cells, _ in sorted(new.rows, key=itemgetter(0, 1)):
            number = last[tier] = last.get(tier, tier << schema.TIER_BITS) + 1
            records.append((number, *values))
            texts.append(b'"%d":"%b"' % (number, words))
            for variant, key in cells:
                all_cells.append((variants[variant], number, key))
        self._raw.executemany(f"INSERT INTO records VALUES ({', '.join('?' * len(records[0]))})", records)
        self._raw.executemany("INSERT INTO cells VALUES (?, ?, ?)", all_cells)
        self._texts = (b"{%b}" % b",".join(texts)).decode()  # words need no escapes
        self._raw.executemany("INSERT OR REPLACE INTO tiers VALUES (?, ?)", last.items())
        self._raw.executemany("UPDATE stores SET size = size + ?2 WHERE id = ?1", new.added.items())
        if epochs := [row.epoch for row in new.rows if row.has_time]:
            sql = "UPDATE state SET earliest = min(earliest, ?), latest = max(latest, ?)"
            self._raw.execute(sql, (min(epochs), max(epochs)))
        wanted = sorted(word for word in new.words - known if SHORTEST_SUBSTRING <= len(word) <= LONGEST_WORD)
        self._vocabulary = (b'["%b"]' % b'","'.join(wanted)).decode() if wanted else "[]"

    def index_words(self) -> None:
        """Index the words of the rows from `add`.

        It is half of the work and needs no Python, so it can run beside the next parse.
        """
        if not self._texts:
            return
        sql = "INSERT INTO words (rowid, text) SELECT CAST(key AS INTEGER), value FROM json_each(?)"
        self._raw.execute(sql, (self._texts,))
        ((known,),) = self._raw.execute("SELECT coalesce(max(number), 0) FROM vocabulary")
        self._raw.execute("INSERT OR IGNORE INTO vocabulary (word) SELECT value FROM json_each(?)", (self._vocabulary,))
        self._raw.execute("INSERT INTO fragments (rowid, word) SELECT * FROM vocabulary WHERE number > ?", (known,))

    def _count(self, tallies: Mapping[tuple[int, Kind], Tally], sign: int) -> dict[VariantKey, int]:
        """Add to the tallies, or take from them. Returns each variant's id."""
        ids = self._variant_ids({variant for tally in tallies.values() for variant in tally.sizes})
        self._raw.executemany(
            """INSERT INTO tallies VALUES (?1, ?2, ?3, ?4, ?5, ?6 * ?8, ?7 * ?8)
               ON CONFLICT (variant, store, kind) DO UPDATE
               SET size = size + ?4, place = coalesce(min(place, ?5), place, ?5),
                   logarithms = logarithms + ?6 * ?8, nonzero = nonzero + ?7 * ?8""",
            [
                (
                    ids[variant],
                    store,
                    str(kind),
                    sign * size,
                    tally.places.get(variant[0]),
                    *tally.magnitude(variant),
                    sign,
                )
                for (store, kind), tally in tallies.items()
                for variant, size in tally.sizes.items()
            ],
        )
        return ids

    def _variant_ids(self, variants: Iterable[VariantKey]) -> dict[VariantKey, int]:
        ids: dict[VariantKey, Any] = {}
        for variant in variants:
            spelled = tuple(map(str, variant))
            row = self._raw.execute("SELECT id FROM variants WHERE (name, type, unit) = (?, ?, ?)", spelled).fetchone()
            sql = "INSERT INTO variants (name, type, unit, leaf) VALUES (?, ?, ?, ?)"
            ids[variant] = row[0] if row else self._raw.execute(sql, (*spelled, leaf_of(variant[0]))).lastrowid
        return ids
