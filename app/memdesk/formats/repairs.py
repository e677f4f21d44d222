"""Optional: finding and mending what makes a framework fail. Each function returns the causes and the mended bytes."""

from __future__ import annotations

import json
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, Protocol, runtime_checkable

from memdesk.model.changes import Create, Delete
from memdesk.model.records import Record
from memdesk.model.review import Check
from memdesk.model.values import object_in, printable
from memdesk.storage.files.encoding import decode
from memdesk.storage.json import splice as json_splice

Mended = tuple[list[str], bytes]
_decode_at = json.JSONDecoder().raw_decode


class Flaw(NamedTuple):
    """What a format finds wrong by its own rules. The edits are its fix, and `fix` says what they do."""

    check: Check
    reason: str
    records: Sequence[Record]
    fix: str = ""
    edits: Sequence[Create | Delete] = ()
    detail: str = ""
    likelihood: float = 1.0  # below 1 it is a question for the user, and its fix is only offered
    fix_may_lose: bool = False  # then the fix is only offered too


@runtime_checkable
class Repairs(Protocol):
    """For a `Format` that can mend a damaged file."""

    @abstractmethod
    def mended(self, data: bytes) -> Mended:
        """What in the bytes makes the framework fail, and the bytes without it. ValueError if they are past mending."""


@runtime_checkable
class Flaws(Protocol):
    """For a `Format` that has checks of its own for Review."""

    @abstractmethod
    def flaws(self, location: str) -> list[Flaw]:
        """What is wrong in one store. Raises StoreError."""


def as_utf8(data: bytes, *, bom_harms: bool = True) -> Mended:
    """Convert a file to UTF-8. Raises ValueError if it is no text at all."""
    text, encoding = decode(data)
    causes = [f"it is saved as {encoding.label}"] if encoding.codec != "utf-8" else []
    if printable(text) != text:
        causes.append("it has bytes that are not UTF-8")
    if encoding.bom and bom_harms and not causes:
        causes.append("it starts with a byte order mark")
    if encoding.codec == "cp1252":
        return causes, b"".join(map(_line_as_utf8, data.splitlines(keepends=True)))
    return causes, printable(text).encode() if causes else data


def _line_as_utf8(line: bytes) -> bytes:
    """One stray byte makes a UTF-8 file read as Windows-1252. Converting its other lines would garble them."""
    try:
        line.decode()
    except UnicodeDecodeError:
        return line.decode("cp1252", "replace").encode()
    return line


def whole_json(data: bytes, blank: str) -> Mended:
    """Mend a JSON file. If it was cut off, its complete entries are kept."""
    causes, data = as_utf8(data)
    text = data.decode()
    try:
        json_splice.parse(text)
    except ValueError as error:
        if not text.strip() and blank:
            return [*causes, "it is empty"], blank.encode()
        if isinstance(error, json_splice.CutOffError) and blank and text.lstrip()[0] == blank[0]:
            return [*causes, "it is cut off"], (_complete_part(text) + "\n" + blank[1]).encode()
        raise
    return causes, data


def _complete_part(text: str) -> str:
    end = place = len(text) - len(text.lstrip()) + 1
    with suppress(ValueError):
        while True:
            place = _decode_at(text, _next(text, place))[1]
            if text[_next(text, place, " \t\r\n") :][:1] == ":":
                place = _decode_at(text, _next(text, place))[1]
            elif text.lstrip()[0] == "{":
                break
            end = place
    return text[:end]


def _next(text: str, place: int, between: str = " \t\r\n,:") -> int:
    while place < len(text) and text[place] in between:
        place += 1
    return place


def whole_lines(data: bytes, opening: str, *, appended_to: bool) -> Mended:
    """Mend JSON lines: split glued lines, and drop what was cut off. Every line must start with `opening`."""
    causes, data = as_utf8(data)
    rows, mended = data.decode().split("\n"), []
    causes += (
        ["it has no final newline, so the next entry would be glued to the last"] if rows[-1] and appended_to else []
    )
    for number, row in enumerate(rows if rows[-1] else rows[:-1], 1):
        if not row.strip() or object_in(row) is not None:
            mended.append(row)
            continue
        found, place = [], 0
        while (start := row.find(opening, place)) >= 0:
            try:
                found.append(row[start : (place := _decode_at(row, start)[1])])
            except (ValueError, RecursionError):
                place = start + 1
        causes.append(f"line {number} is {'glued to another' if found else 'cut off, or no JSON object'}")
        mended += found
    return causes, "".join(row + "\n" for row in mended).encode()
