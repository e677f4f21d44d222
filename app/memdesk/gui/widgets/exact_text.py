"""A text as Qt can hold it, and back. Qt would turn some characters into line breaks, and drop others."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from memdesk.model.merging import hunks

# Stand-ins come from the last private plane, so a character of that plane needs a stand-in too.
_UNSHOWABLE = re.compile("[\r\u2029\ufdd0\ufdd1\ufeff\ufffe\ud800-\udfff\U00100000-\U0010ffff]")
_FIRST_STAND_IN = 0x10FFFD
_LINE_END = re.compile("(\r?\n)")


class ExactText:
    """Each character that Qt cannot hold has a stand-in of its own, shown as a box. Line ends are kept aside."""

    def __init__(self) -> None:
        self._stand_ins: dict[str, str] = {}
        self._originals: dict[int, str] = {}
        self._lines: list[str] = []
        self._ends: list[str] = []

    def load(self, text: str) -> list[str]:
        """Returns the lines to show."""
        self._lines, self._ends = self.showable(text).split("\n"), _LINE_END.findall(text)
        return self._lines

    def showable(self, text: str) -> str:
        return _UNSHOWABLE.sub(self._stand_in, text.replace("\r\n", "\n"))

    def original(self, shown: str) -> str:
        return shown.translate(self._originals) if self._originals else shown

    def text_of(self, lines: Sequence[str]) -> str:
        """The loaded text, once it has been edited into these lines. A new line gets the commonest line end."""
        if "\r\n" not in self._ends:
            return self.original("\n".join(lines))
        usual = Counter(self._ends).most_common(1)[0][0]
        ends = [*self._ends, usual]
        for start, end, new_start, new_end in reversed(hunks(self._lines, lines)):
            count = new_end - new_start
            ends[start:end] = [*ends[start:end], *[usual] * count][:count]
        ends[-1] = ""
        return self.original("".join(line + end for line, end in zip(lines, ends, strict=True)))

    def _stand_in(self, found: re.Match[str]) -> str:
        if found[0] not in self._stand_ins:
            code = _FIRST_STAND_IN - len(self._stand_ins)
            self._stand_ins[found[0]], self._originals[code] = chr(code), found[0]
        return self._stand_ins[found[0]]
