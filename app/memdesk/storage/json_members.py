"""A large, indented JSON object as runs of members, to be hashed without being parsed."""

from __future__ import annotations

import json
import re
import zlib
from array import array

from memdesk.model.values import Fields

_OPENING = re.compile(rb'\s*\{(\r?\n[ \t]+)"')


class Members:
    """If each run parses, so does the whole, to the same members: a string cannot hold a line break."""

    def __init__(self, data: bytes) -> None:
        """Raises ValueError for any other layout."""
        opening, closing = _OPENING.match(data), data.rfind(b"}")
        if not opening or closing < opening.end() or data[closing + 1 :].strip():
            raise ValueError("it is not an indented object")
        self._separator = b"," + opening[1] + b'"'
        self._parts = data.split(self._separator)
        self._parts[-1] = self._parts[-1].rstrip()[:-1]
        self._parts[0] = self._parts[0][opening.end() :]
        self.marks = array("I", map(zlib.crc32, self._parts))

    def parse(self, run: slice) -> Fields:
        """Raises ValueError, also where a nested name is indented like a member's."""
        members: Fields = json.loads((b'{"' + self._separator.join(self._parts[run]) + b"}").decode())
        return members
