"""Cutting a store into pieces that can be told unchanged without parsing them."""

from __future__ import annotations

import hashlib
import re
import zlib
from array import array
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from memdesk.model.limits import check_lines
from memdesk.model.records import Record
from memdesk.storage.databases.tables import Row, Tables
from memdesk.storage.files.textfile import TextFile

NEWEST = 32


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


def line_pieces(file: TextFile, read: Callable[[int, str], Iterable[Record]], *, numbered: bool = False) -> list[Piece]:
    """Cut a file of lines into pieces.

    `read` is given each filled line's number and text. Its records may depend on the number only if `numbered`.
    """
    check_lines(file.location, file.data)
    lines = file.line_bytes()
    marks = array("I", map(zlib.crc32, lines))

    def records(run: slice) -> Iterator[Record]:
        for number, line in enumerate(lines[run], run.start):
            if line:
                yield from read(number, file.decode_line(line))

    def spelled(run: slice) -> str:
        return digest_of(marks[run].tobytes() + (b"%d" % run.start if numbered else b""))

    return [Piece(partial(spelled, run), partial(records, run)) for run in runs(marks)]


def row_pieces(
    database: Tables, table: str, read: Callable[[Row], Iterable[Record]], *, size: int = 512, stable: bool = True
) -> list[Piece]:
    def records(span: range) -> Iterator[Record]:
        for row in database.rows(table, span):
            yield from read(row)

    def spelled(span: range) -> str:
        return digest_of(repr((table, database.tables)).encode() + database.spelling(table, span))

    return [Piece(partial(spelled, span), partial(records, span), stable) for span in database.spans(table, size)]
