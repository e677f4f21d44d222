"""Cutting a store into pieces that can be told unchanged without parsing them."""

from __future__ import annotations

import hashlib
import re
import zlib
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from memdesk.model.records import Record
from memdesk.storage.databases.tables import Row, Tables
from memdesk.storage.files.textfile import TextFile

NEWEST = 32
# A digest may end in this mark and the position at which its piece starts. What stands before the mark then covers all
# but the records' positions, so that the index can tell a piece that has only moved.
START_MARK = "@"


class Piece(NamedTuple):
    # Covers everything that its records depend on.
    digest: Callable[[], str]
    records: Callable[[], Iterable[Record]]
    # Whether its new records may show before the rest is checked. Not where one may be an old record renumbered.
    stands_alone: bool = True


class UnsplittableError(Exception):
    """The store turned out not to come apart as its pieces assumed, and is read whole instead."""


def digest_of(data: bytes) -> str:
    return hashlib.sha1(data, usedforsecurity=False).hexdigest()


def runs(marks: array[int]) -> list[slice]:
    """Runs of about 64 items, given a hash of each. They end by content, so an insertion disturbs only its own."""
    ends = [found.end() for found in re.finditer(b"[\x01-\x04]", marks.tobytes()[:: marks.itemsize])]
    return [slice(start, end) for start, end in pairwise([0, *ends, len(marks)]) if end > start]


class LineRuns:
    """A file of lines, cut into runs. UTF-8 is cut without being decoded as a whole.

    `known` are the digests of an earlier reading. Given a hash of each line, `spell` gives the bytes that stand for all
    that a run's records depend on.
    """

    def __init__(self, file: TextFile, known: Collection[str], spell: Callable[[array[int], slice], bytes]) -> None:
        self._spell, self._errors = spell, "surrogateescape"
        if file.starts_plainly:
            self._cut(file.data)
            if file.is_plain_utf8(self._new_part(known) if known else None):
                return
        self._errors = "surrogatepass"
        self._cut(file.text.encode("utf-8", self._errors))

    def _cut(self, data: bytes) -> None:
        self.data, self._lines = data, data.splitlines()
        marks = array("I", map(zlib.crc32, self._lines))
        self.runs = [(run, digest_of(self._spell(marks, run))) for run in runs(marks)]

    def _new_part(self, known: Collection[str]) -> bytes:
        return b"".join(line + b"\n" for run, name in self.runs if name not in known for line in self._lines[run])

    def joined(self, run: slice) -> bytes:
        return b"\n".join(self._lines[run])

    def line(self, number: int) -> str:
        return self._lines[number].decode("utf-8", self._errors)

    def numbered(self, run: slice) -> Iterator[tuple[int, str]]:
        return ((number, self.line(number)) for number in range(run.start, run.stop))

    def pieces(self, records: Callable[[slice], Iterable[Record]]) -> list[Piece]:
        return [Piece(partial(str, name), partial(records, run)) for run, name in self.runs]


def row_pieces(
    database: Tables, table: str, read: Callable[[Row], Iterable[Record]], *, size: int = 512, stable: bool = True
) -> list[Piece]:
    def records(span: range) -> Iterator[Record]:
        for row in database.rows(table, span):
            yield from read(row)

    def spelled(span: range) -> str:
        return digest_of(repr((table, database.tables)).encode() + database.spelling(table, span))

    return [Piece(partial(spelled, span), partial(records, span), stable) for span in database.spans(table, size)]
