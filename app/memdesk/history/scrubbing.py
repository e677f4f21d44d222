"""Taking a text out of the values that the history stores, including those that hold only a clipped part of it."""

from __future__ import annotations

import base64
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from os.path import lexists
from typing import Any

from memdesk.model.records import VECTOR
from memdesk.model.values import Fields, decoded, same
from memdesk.storage.finding import FORGOTTEN, TextFinder

# The collection of a step that stands for a file's bytes.
BYTES = "(bytes)"
# The keys of `extra` in which a Markdown record holds the start of a neighbouring line.
_ANCHORS = ("above", "below", "before", "intro")
# Nothing is cut to fewer letters than this without an ellipsis to show it.
_SHORTEST_CUT = 100
# The fewest matching letters that count as a part of the text: at the place where a value was cut, and elsewhere.
_SHORTEST_CLIPPED, _SHORTEST_PART = 4, 16
_QUOTED = re.compile(r"(?<=“)[^“”]+(?=”)")
_CUT_END = re.compile(r"(?:\\+(?:u[0-9a-fA-F]{0,3})?)?…?\Z")


class Scrubber:
    """Replaces one text with FORGOTTEN. It takes records as dictionaries, the form in which they are packed."""

    def __init__(self, text: str) -> None:
        self.finder = TextFinder(text)
        self._in_labels = TextFinder(text, shortest_clip=_SHORTEST_CLIPPED, lines_joined=True)
        self._folded = _folded(text)
        self._has_lines = "\n" in text.strip()

    def label(self, label: str) -> str:
        """Scrub a title, a summary or an anchor. No content depends on these, so parts of the text are replaced too."""
        label = _QUOTED.sub(lambda quoted: self._without_parts(quoted[0]), self._in_labels.replace(label))
        return self._without_parts(label)

    def _without_parts(self, label: str) -> str:
        """Scrub a label that lies inside the text, starts with the text's end, or ends with the text's start."""
        text, plain = self._folded, _folded(_CUT_END.sub("", label))
        if len(plain) >= _SHORTEST_PART and plain in text:
            return FORGOTTEN
        is_cut = label.endswith("…") or len(label) >= _SHORTEST_CUT
        start = _overlap(text, plain, _SHORTEST_PART)
        end = _overlap(plain[start:], text, _SHORTEST_CLIPPED if is_cut else _SHORTEST_PART)
        if not (start or end or text in plain):
            return label
        middle = plain[start : len(plain) - end].replace(text, FORGOTTEN)
        return unicodedata.normalize("NFC", (FORGOTTEN if start else "") + middle + (FORGOTTEN if end else ""))

    def content(self, value: Any) -> Any:
        """Scrub a value that an undo would write to a store."""
        value = self.finder.replace_in_json(value)
        # The paragraphs of a text are records of their own in Markdown.
        return _each_text(value, self._without_parts) if self._has_lines else value

    def is_in(self, record: Fields | None) -> bool:
        """Whether the record itself holds the text, and not just its heading or a neighbour."""
        if record is None or record["collection"] == BYTES:
            return False
        return self.finder.is_in(record["text"]) or not same(self.content(record["fields"]), record["fields"])

    def record(self, record: Fields) -> Fields:
        labels = {name: self.label(record[name]) for name in ("title", "keywords", "notice")}
        contents = {name: self.content(record[name]) for name in ("fields", "user", "role")}
        extra = {name: self._extra(name, value) for name, value in record["extra"].items()}
        if VECTOR in extra and self.is_in(record):  # a vector gives away much of its text
            del extra[VECTOR]
        scrubbed = {**record, **labels, **contents, "extra": extra, "text": self._shown_text(record)}
        # An identity may spell out the record's text and headings, and one that was changed would name nothing.
        identity = record.get("identity", "")
        if identity and (self.is_in(record) or self.label(identity) != identity):
            scrubbed["identity"] = ""
        return scrubbed

    def _extra(self, name: str, value: Any) -> Any:
        if isinstance(value, str):
            return self._anchor(value) if name in _ANCHORS else self._cut_line(self.finder.replace_in_json(value))
        if isinstance(value, list) and all(isinstance(row, str) for row in value):  # the text may run over rows
            whole = "\n".join(value)
            value = self.finder.replace(whole).split("\n") if self.finder.is_in(whole) else value
        return self.content(value)

    def _anchor(self, line: str) -> str:
        """Scrub a neighbouring line. If the text was wrapped, the line may hold just its first or last words."""
        text, plain = f" {self._folded} ", " " + _folded(line).lstrip("> ") + " "
        shortest = _SHORTEST_CLIPPED + 1  # with the space, which makes each overlap start or end with a word
        is_wrapped = _overlap(text.rstrip(), plain, shortest) or _overlap(plain, text, shortest + 1)
        return FORGOTTEN if is_wrapped else self.label(line)

    def _cut_line(self, line: str) -> str:
        return self._without_parts(line) if len(line) >= _SHORTEST_CUT and "\n" not in line else line

    def _shown_text(self, record: Fields) -> str:
        text: str = record["text"]
        if record["collection"] == BYTES:  # cut out of a file, and read as UTF-8 whatever its encoding
            letters = text.replace("\0", "")
            is_held = self.label(letters) != letters or self.finder.is_in_bytes(text.encode("utf-8", "replace"))
            return FORGOTTEN if is_held else text
        if not self.is_in(record):
            return text
        return "\n".join(map(self._cut_line, self.content(text).split("\n")))

    def cannot_leave(self, record: Fields | None) -> bool:
        """Whether the text is in a part of the record that cannot be changed, such as its key or its session's name.

        The path of a store that still exists does not count: the user is told of it, and keeps that store's history.
        """
        if record is None:
            return False
        if self.finder.is_in(record["store"]):
            return not ("://" in record["store"] or lexists(record["store"]))
        names = [record[name] for name in ("collection", "key", "call")]
        return any(map(self.finder.is_in, names)) or any(
            map(self.finder.is_in_bytes, _base64_contents(record["extra"]))
        )

    def is_in_patch(self, patch: Any) -> bool:
        """Whether a patch holds the text or a part of it: the bytes that changed may start or end inside the text."""
        if any(self.finder.is_in_bytes(data) or self.finder.is_cut_by(data) for data in _base64_contents(patch)):
            return True
        return any(map(self.finder.is_in, _plain_texts(patch)))


def _folded(text: str) -> str:
    """The text as a title spells it. Accents are split from their letters, since a cut may fall between them."""
    return " ".join(unicodedata.normalize("NFD", decoded(text)).replace("**", "").split())


def _overlap(first: str, second: str, shortest: int) -> int:
    """The length of the longest end of `first` that `second` starts with, or 0 if that is under `shortest`."""
    start = first.find(second[:shortest], max(0, len(first) - len(second))) if len(second) >= shortest else -1
    while start >= 0 and not second.startswith(first[start:]):
        start = first.find(second[:shortest], start + 1)
    return len(first) - start if start >= 0 else 0


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _each_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _is_base64(value: Fields) -> bool:
    """Whether a value is a file's excerpt or a database's blob, in Base64."""
    return value.keys() == {"blob"} or value.keys() >= {"sha256", "bytes", "mode"}


def _children(value: Any) -> Iterable[Any]:
    """The values of a dictionary or the items of a list. Any other value has none."""
    if isinstance(value, dict):
        return value.values()
    return value if isinstance(value, list) else ()


def _base64_contents(value: Any) -> Iterator[bytes]:
    if isinstance(value, dict) and _is_base64(value):
        yield base64.b64decode(value.get("blob") or value.get("bytes") or "")
    else:
        for child in _children(value):
            yield from _base64_contents(child)


def _plain_texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif not (isinstance(value, dict) and _is_base64(value)):
        for child in _children(value):
            yield from _plain_texts(child)
