"""A JSON file, parsed, whose changes are spliced back into its text."""

from __future__ import annotations

import copy
from collections.abc import Container
from functools import partial
from typing import Any

from memdesk.model.errors import StoreError, StoreMissingError
from memdesk.model.merging import merge_values
from memdesk.storage.files.replacing import Merging
from memdesk.storage.files.textfile import TextFile
from memdesk.storage.json import splice as json_splice


class JsonFile:
    """A JSON file. Change `value` by replacing its parts, never by altering one in place, then call `flush`."""

    def __init__(self, file: TextFile, top: type, *, escape: bool) -> None:
        self._file = file
        self._escape = escape
        if not file.exists:
            raise StoreMissingError(file.location)
        try:
            self._stored: Any = json_splice.parse(file.text)
        except ValueError as error:
            raise StoreError(file.location, str(error)) from error
        if type(self._stored) is not top:
            raise StoreError(file.location, f"must hold {'a list' if top is list else 'an object'} at its top level")
        self.value: Any = copy.copy(self._stored)
        # For members that come back: the text that they are to have.
        self.spellings: dict[str, str] = {}

    def member(self, key: str) -> Any:
        return self.value.get(key)

    def spellings_of(self, keys: Container[str]) -> dict[str, str]:
        return json_splice.spellings_of(self._file.text, keys)

    def flush(self) -> None:
        text = json_splice.rewrite(self._file.text, self._stored, self.value, escape=self._escape)
        self._file.text = json_splice.escape_lacking(json_splice.respelled(text, self.spellings), self._file.encoding)
        self._stored, self.spellings = self.value.copy(), {}


def by_value(*, escape: bool) -> Merging:
    return Merging(partial(_merge, escape=escape))


def _merge(original: str, theirs: str, ours: str, *, escape: bool) -> str:
    try:
        base, late, live = map(json_splice.parse, (original, theirs, ours))
    except ValueError as error:
        raise ValueError("it was incomplete") from error
    merged, clashes = merge_values(base, live, late)
    if clashes:
        raise ValueError("both changed the same value")
    return json_splice.rewrite(ours, live, merged, escape=escape)
