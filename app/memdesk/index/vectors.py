"""The records' vectors, cached by the hash of their text, so that a rebuilt index embeds nothing again."""

from __future__ import annotations

import json
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Engine

from memdesk.index.cache_file import CacheFile
from memdesk.index.database import IndexDatabase, IndexResetError
from memdesk.index.embedding import Embedder
from memdesk.index.schema import TIER_BITS
from memdesk.model.errors import MemdeskError
from memdesk.model.records import digest
from memdesk.storage.databases.sqlite import (
    SQLITE_ERRORS,
    driver,
    error_cause,
    error_name,
    open_own_engine,
    write_transaction,
)

if TYPE_CHECKING:
    from numpy.typing import NDArray

_TABLES = (
    "CREATE TABLE IF NOT EXISTS vectors (digest TEXT PRIMARY KEY, vector BLOB NOT NULL)",
    # For each tier of one index, the records from `low` to `high` have been embedded.
    "CREATE TABLE IF NOT EXISTS spans (birth INTEGER, tier INTEGER PRIMARY KEY, low INTEGER, high INTEGER)",
    "CREATE TABLE IF NOT EXISTS members (row INTEGER PRIMARY KEY AUTOINCREMENT, number INTEGER UNIQUE, digest TEXT)",
)
_AT_ONCE = 32
_SCORED_AT_ONCE = 4096
# A vector is kept as one byte a dimension. Few components of one of length one pass 127 / 300.
_SCALE = 300


class Vectors:
    def __init__(self, home: Path, index: IndexDatabase, embedder: Embedder) -> None:
        self._index, self.embedder = index, embedder
        self._path = home / f"vectors-{embedder.name}.db"
        self._file = CacheFile(self._path)
        self._loaded: tuple[int, int] = (0, 0)  # the index's birth, and the last row
        self._numbers, self._bytes = array("q"), bytearray()

    def close(self) -> None:
        self._file.close()

    def _open(self) -> Engine:
        return open_own_engine(self._path, synchronous="NORMAL", pragmas=["journal_mode=WAL"])

    @contextmanager
    def _connected(self) -> Iterator[tuple[Connection, int]]:
        """A connection to the vectors' file, and the index's birth.

        Like the index, the file is made anew if it is damaged.
        """
        birth = self._index.rows("SELECT birth FROM state")[0][0]
        try:
            with self._file.using(self._open) as opened, opened.engine.connect() as connection:
                for statement in _TABLES:
                    connection.exec_driver_sql(statement)
                if connection.exec_driver_sql("SELECT 1 FROM spans WHERE birth != ?", (birth,)).first():
                    with write_transaction(connection):
                        connection.exec_driver_sql("DELETE FROM members")
                        connection.exec_driver_sql("DELETE FROM spans")
                yield connection, birth
        except SQLITE_ERRORS as error:
            if error_name(error) not in ("CORRUPT", "NOTADB"):
                raise MemdeskError(f"{self._path} {error_cause(error)}") from error
            self._loaded = (0, 0)
            self._file.discard(self._file.inode_in_use())
            raise IndexResetError("the vectors were damaged and are being computed again") from error

    def _gaps(self, messages: bool) -> list[tuple[int, int, int, bool]]:
        """What is left, most urgent first: each a tier, two numbers that it lies between, and whether it is new."""
        with self._connected() as (connection, _):
            spans = {tier: span for tier, *span in connection.exec_driver_sql("SELECT tier, low, high FROM spans")}
        tiers = [row for row in self._index.rows("SELECT * FROM tiers ORDER BY 1 DESC") if row[0] or messages]
        known = [(tier, last, *spans.get(tier, (last + 1, last))) for tier, last in tiers]
        newer = [(tier, high, last + 1, True) for tier, last, _, high in known]
        return newer + [(tier, tier << TIER_BITS, low, False) for tier, _, low, _ in known]

    def pending(self, messages: bool) -> int:
        """An upper bound on the records still to embed. An exact count would read every record."""
        return sum(before - after - 1 for _, after, before, _ in self._gaps(messages))

    def embed_some(self, messages: bool) -> bool:
        """Embed a batch of records: curated memory first, and of that the newest. Returns whether there were any."""
        gap = next((gap for gap in self._gaps(messages) if gap[2] - gap[1] > 1), None)
        if gap is None:
            return False
        tier, after, before, is_new = gap
        sql = f"""SELECT number, title, substr(text, 1, 2000) FROM records WHERE number > ? AND number < ?
                  ORDER BY number {"ASC" if is_new else "DESC"} LIMIT {_AT_ONCE}"""
        rows = self._index.rows(sql, after, before)
        numbers = [row[0] for row in rows] if len(rows) == _AT_ONCE else [after + 1, before - 1]
        texts = {number: embedded_text(title, text) for number, title, text in rows}
        digests = {number: digest(text) for number, text in texts.items() if text}
        with self._connected() as (connection, birth):
            raw, sql = driver(connection), "SELECT digest FROM vectors WHERE digest IN (SELECT value FROM json_each(?))"
            cached = {found for (found,) in raw.execute(sql, (json.dumps(list(digests.values())),))}
            fresh = {name: texts[number] for number, name in digests.items() if name not in cached}
            vectors = [(name, self._packed(text)) for name, text in fresh.items()]
            with write_transaction(connection):
                raw.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", vectors)
                raw.executemany("INSERT OR IGNORE INTO members (number, digest) VALUES (?, ?)", digests.items())
                raw.execute(
                    """INSERT INTO spans VALUES (?1, ?2, ?3, ?4)
                       ON CONFLICT (tier) DO UPDATE SET low = min(low, ?3), high = max(high, ?4)""",
                    (birth, tier, min(numbers), max(numbers) if is_new else before - 1),
                )
        return True

    def _packed(self, text: str) -> bytes:
        return bytes((self.embedder.embed(text) * _SCALE).round().clip(-127, 127).astype("int8").tobytes())

    def known(self, texts: Sequence[str]) -> tuple[list[int], NDArray[Any]]:
        """The places of those texts that have been embedded, and their vectors, with one byte for each component."""
        import numpy

        digests, sql = (
            list(map(digest, texts)),
            "SELECT * FROM vectors WHERE digest IN (SELECT value FROM json_each(?))",
        )
        with self._connected() as (connection, _):
            found = dict(driver(connection).execute(sql, (json.dumps(digests),)))
        places = [place for place, name in enumerate(digests) if name in found]
        packed = b"".join(found[digests[place]] for place in places)
        return places, numpy.frombuffer(packed, "int8").reshape(-1, self.embedder.size)

    def nearest(self, text: str, least: float, most: int, *, is_query: bool = False) -> dict[int, float]:
        """Record numbers with their similarity, nearest first, down to `least`. Some may have left the index.

        The similarity is the cosine, stretched so that unrelated texts get 0 with any model.
        """
        import numpy

        with self._connected() as (connection, birth):
            if birth != self._loaded[0]:
                self._numbers, self._bytes, self._loaded = array("q"), bytearray(), (birth, 0)
            sql = "SELECT row, number, vector FROM members JOIN vectors USING (digest) WHERE row > ? ORDER BY row"
            for row, number, vector in driver(connection).execute(sql, self._loaded[1:]):
                self._numbers.append(number)
                self._bytes += vector
                self._loaded = birth, row
        wanted, step = self.embedder.embed(text, is_query=is_query) / _SCALE, _SCORED_AT_ONCE * self.embedder.size
        parts = (numpy.frombuffer(self._bytes[at : at + step], "int8") for at in range(0, len(self._bytes), step))
        scores: NDArray[Any] = numpy.concatenate([[], *(part.reshape(-1, len(wanted)) @ wanted for part in parts)])
        scores = (scores - self.embedder.unrelated) / (1 - self.embedder.unrelated)
        near = numpy.flatnonzero(scores >= least)
        ranked = near[numpy.argsort(-scores[near], kind="stable")][:most]
        return {self._numbers[place]: float(scores[place]) for place in ranked}


def discard_vectors(home: Path) -> None:
    """Delete the vectors of every model. Raises OSError."""
    for name in {path.name.partition(".db")[0] for path in home.glob("vectors-*.db*")}:
        file = CacheFile(home / f"{name}.db")
        file.discard(file.inode())


def embedded_text(title: str, text: str) -> str:
    return "\n".join(filter(None, [title, text[:2000].strip()]))
