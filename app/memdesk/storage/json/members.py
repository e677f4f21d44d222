"""A large, indented JSON object as runs of members, to be hashed or edited without holding all of it parsed."""

from __future__ import annotations

import json
import operator
import re
import zlib
from array import array
from collections.abc import Callable, Container, Iterable
from functools import cached_property
from itertools import compress, count
from typing import Any

from memdesk.model.values import Fields
from memdesk.storage.files.textfile import TextFile
from memdesk.storage.json import splice as json_splice

_RUN = 256
_OPENING = re.compile(rb'\s*\{(\r?\n[ \t]+)"')


class Members:
    """The members of a large JSON object, found without parsing it.

    If each run of members parses, so does the whole, to the same members: a string cannot hold a line break.
    """

    def __init__(self, data: bytes) -> None:
        """Raises ValueError for any other layout."""
        opening, closing = _OPENING.match(data), data.rfind(b"}")
        if not opening or closing < opening.end() or data[closing + 1 :].strip():
            raise ValueError("it is not an indented object")
        self._separator = b"," + opening[1] + b'"'
        self._parts = data.split(self._separator)
        last = self._parts[-1].rstrip()[:-1].rstrip()
        self._opening, self._closing = data[: opening.end()], self._parts[-1][len(last) :]
        self._parts[-1] = last
        self._parts[0] = self._parts[0][opening.end() :]

    def __len__(self) -> int:
        return len(self._parts)

    @cached_property
    def marks(self) -> array[int]:
        return array("I", map(zlib.crc32, self._parts))

    def text(self, run: slice) -> str:
        """Some members as an object of their own. Raises ValueError."""
        return b"".join([self._opening, self._separator.join(self._parts[run]), self._closing]).decode()

    def parse(self, run: slice) -> Fields:
        """Raises ValueError, also where a nested name is indented like a member's."""
        members: Fields = json.loads(self.text(run))
        return members

    def spelling(self, number: int) -> str:
        return '"' + self._parts[number].decode()

    def with_text(self, run: slice, text: str) -> bytes:
        """The whole file, with some members replaced by those of `text`, which is laid out like theirs."""
        inner = text.encode("utf-8", "surrogateescape")[len(self._opening) : -len(self._closing)]
        parts = [*self._parts[: run.start], inner, *self._parts[run.stop :]]
        parts[0] = self._opening + parts[0]
        parts[-1] += self._closing
        return self._separator.join(parts)


class SparseObject:
    """In place of a JsonFile, for editing a few members of very many. All are checked, and only those are kept."""

    def __init__(self, file: TextFile, *, escape: bool) -> None:
        """Raises ValueError if the file is not laid out for this."""
        self._file, self._escape = file, escape
        self._members = Members(self._file.data)
        self._stored: Fields = {}  # a member that has not been asked for has its run as its value
        for start in range(0, len(self._members), _RUN):
            self._stored |= dict.fromkeys(self._members.parse(run := slice(start, start + _RUN)), run)
        if len(self._stored) != len(self._members):
            raise ValueError("a name is given twice, or a line has several")
        self.value = self._stored.copy()
        self.spellings: dict[str, str] = {}

    def member(self, key: str) -> Any:
        if isinstance(run := self.value.get(key), slice):
            self._load(run)
        return self.value.get(key)

    def spellings_of(self, keys: Container[str]) -> dict[str, str]:
        return {key: self._members.spelling(number) for number, key in enumerate(self._stored) if key in keys}

    def _load(self, run: slice) -> None:
        for key, value in self._members.parse(run).items():
            if isinstance(self._stored[key], slice):
                if self.value.get(key) is self._stored[key]:
                    self.value[key] = value
                self._stored[key] = value

    def flush(self) -> None:
        """Once: splice from the member before the first change to that after the last."""
        old, new = list(self._stored), list(self.value)

        def alike(order: Callable[[Any], Iterable[Any]]) -> int:
            names = map(operator.ne, order(old), order(new))
            values = map(operator.is_not, order(self._stored.values()), order(self.value.values()))
            return next(compress(count(), map(operator.or_, names, values)), min(len(old), len(new)))

        start = max(0, (head := alike(iter)) - 1)
        spared = max(0, min(alike(reversed), len(old) - head, len(new) - head) - 1)
        self._load(run := slice(start, len(old) - spared))
        before = {key: self._stored[key] for key in old[run]}
        after = {key: self.value[key] for key in new[start : len(new) - spared]}
        text = json_splice.rewrite(self._members.text(run), before, after, escape=self._escape)
        text = json_splice.respelled(text, self.spellings)
        self._file.load(self._members.with_text(run, text) if after else text.encode())
