"""A text file as a store: read once it has settled, changed in memory, and replaced as a whole."""

from __future__ import annotations

import base64
import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from memdesk.model.errors import InvalidEditError, StoreBusyError, StoreError, StoreMissingError
from memdesk.model.limits import LARGEST_FILE, too_large
from memdesk.model.values import printable
from memdesk.storage.backing import Backing, Cell, Keep, Patch
from memdesk.storage.files.encoding import Encoding, encode_readably, encoding_of, text_in
from memdesk.storage.files.names import why_no_new_file
from memdesk.storage.files.permissions import Permissions
from memdesk.storage.files.replacing import WRITE_PATIENCE, Merging, Replacement
from memdesk.storage.files.settled import read_settled, require_file
from memdesk.storage.files.sharing import open_shared, status_of
from memdesk.storage.files.swap import leftovers_beside, why_not_replaceable
from memdesk.storage.files.versions import why_read_only

_END = 1 << 16
_READ_PATIENCE = 0.25
# After this long without a write, a file that is held open is no longer taken for half written.
_LONGEST_PAUSE = 30.0


class TextFile(Backing):
    """An open text file. Set `text` to stage a change, and `exists` to stage making or removing the file."""

    _may_end_early = False

    def __init__(self, location: str, merging: Merging, *, write: bool, is_log: bool = False) -> None:
        """A log is only ever added to, so it is read at once, though its writer may keep it open for good."""
        self.location = location
        self.path = Path(location)
        self._merging = merging
        self._may_end_early = is_log
        self._data: bytes | None = None
        # Those that it has, or is to have if it is made.
        self.permissions = Permissions()
        held_open, age = False, 0.0
        if write and (fault := why_no_new_file(self.path)):
            raise InvalidEditError(fault)
        with suppress(StoreMissingError, FileNotFoundError):
            self._data, held_open = read_settled(
                self.path, WRITE_PATIENCE if write else 0 if is_log else _READ_PATIENCE, grows=merging.grows
            )
            self.permissions, age = Permissions.of(self.path), time.time() - status_of(self.path).st_mtime
        if write and (cause := why_read_only(self.path) or why_not_replaceable(self.path)):
            raise StoreError(location, cause)
        if write and held_open:
            raise StoreBusyError(location, "is held open by a program that writes to it; close that and try again")
        self.unsettled = held_open and age < _LONGEST_PAUSE and not is_log
        self.load(self._data)

    def load(self, data: bytes | None) -> None:
        self.exists = data is not None
        self._loaded = data or b""
        self._encoded: tuple[str, Encoding, bytes] | None = None
        for name in ("_loaded_encoding", "_loaded_text", "text", "encoding"):
            self.__dict__.pop(name, None)

    @cached_property
    def _loaded_encoding(self) -> Encoding:
        # A line that is still being written may stop in the middle of a letter, which would look like Windows-1252.
        end = self._loaded.rfind(b"\n") + 1 if self._may_end_early else 0
        return encoding_of(self._loaded[:end] if end else self._loaded)

    @cached_property
    def _loaded_text(self) -> str:
        try:
            return text_in(self._loaded, self._loaded_encoding)
        except ValueError as error:
            raise StoreError(self.location, str(error)) from error

    @cached_property
    def text(self) -> str:
        return self._loaded_text

    @cached_property
    def encoding(self) -> Encoding:
        return self._loaded_encoding

    def warnings(self) -> list[str]:
        encoding = self._loaded_encoding
        if not encoding.is_unicode:
            return [f"it is not Unicode, and was read as {encoding.label}. If letters look wrong, save it as UTF-8"]
        if not encoding.is_recognised and printable(text := encoding.decode(self._loaded)) != text:
            return [
                "its encoding was not recognised. It was read as UTF-8, with \ufffd for each byte that does not fit"
            ]
        return []

    @property
    def data(self) -> bytes:
        """The file's bytes, as they were read."""
        return self._loaded

    @property
    def starts_plainly(self) -> bool:
        """Whether it starts as JSON does in UTF-8 and its like, so that its bytes can be split into lines."""
        return self._loaded.startswith(b'{"')

    def is_plain_utf8(self, new_part: bytes | None) -> bool:
        """Whether its bytes are UTF-8 as they stand, without a byte order mark.

        `new_part` is all of it that no earlier reading has found to be so. Examining 100 MB takes a third of a second.
        """
        if new_part is not None and _is_plain(found := encoding_of(new_part)):
            self._loaded_encoding = found
        return _is_plain(self._loaded_encoding)

    @property
    def is_utf8(self) -> bool:
        return self.encoding.codec == "utf-8" and printable(self.text) == self.text

    def why_not_plain(self) -> str | None:
        """Why a program that expects bare UTF-8 would stumble."""
        if self.encoding.codec != "utf-8":
            return f"is saved as {self.encoding.label}"
        if printable(self.text) != self.text:
            return "is not valid UTF-8"
        return "starts with a byte order mark" if self.encoding.bom else None

    def staged(self) -> bytes | None:
        """The bytes to be written. Raises InvalidEditError for a text that would not be read back as it is."""
        if not self.exists:
            return None
        if "text" not in self.__dict__:  # nothing has decoded it, so nothing has changed it as text
            return self._loaded
        if (self.text, self.encoding) == (self._loaded_text, self._loaded_encoding):
            return self._loaded
        if self._encoded is None or self._encoded[:2] != (self.text, self.encoding):
            self._require_exact_saving()
            try:
                self._encoded = self.text, self.encoding, encode_readably(self.text, self.encoding)
            except ValueError as error:
                raise InvalidEditError(f"{self.location} {error}") from error
        return self._encoded[2]

    def _require_exact_saving(self) -> None:
        """Shift JIS has two codes for some letters, and Python writes only one of them."""
        encoding = self._loaded_encoding
        if not encoding.is_unicode and encoding.encode(self._loaded_text) != self._loaded:
            raise InvalidEditError(
                f"{self.location} is saved as {encoding.label}, with letters whose bytes would change on saving. "
                "Save the file as UTF-8 first"
            )

    def patch(self) -> Patch:
        old, new = self._data, self.staged()
        if old == new:
            return []
        if new and len(new) > LARGEST_FILE:
            raise InvalidEditError(too_large(LARGEST_FILE, f"{self.location} would be"))
        head, tail = _common_ends(old or b"", new or b"")
        return [Cell(head, self._excerpt(old, head, tail), self._excerpt(new, head, tail))]

    def _excerpt(self, data: bytes | None, head: int, tail: int) -> dict[str, Any]:
        middle = data[head : len(data) - tail] if data else b""
        return {"sha256": _sha256(data), "bytes": base64.b64encode(middle).decode(), **self.permissions.as_json()}

    def precedes(self, patch: Patch) -> bool:
        return bool(patch[0].before["sha256"] == _sha256(self._data))

    def replay(self, patch: Patch) -> bool:
        if not self.precedes(patch):
            return False
        ((head, before, after),) = patch
        old, new = (base64.b64decode(side["bytes"]) for side in (before, after))
        data = self._data or b""
        self.load(data[:head] + new + data[head + len(old) :] if after["sha256"] else None)
        if self._data is None:
            self.permissions = Permissions.from_json(after)
        return True

    def commit(self, keep: Keep) -> list[str]:
        try:
            return Replacement(self.path, self._merging, keep).run(self._data, self.staged(), self.permissions)
        except OSError as error:
            raise StoreError(self.location, f"cannot be written: {error.strerror or error}") from error

    def tidy(self, patch: Patch, keep: Keep) -> list[str]:
        warnings = []
        for leftover in leftovers_beside(self.path.resolve()):
            with suppress(OSError):
                data = leftover.read_bytes()
                if data and _sha256(data) not in (patch[0].before["sha256"], patch[0].after["sha256"]):
                    warnings.append(
                        f"An interrupted change left another version of {self.location}, kept as {keep(data)}"
                    )
                leftover.unlink()
        return warnings


class FileEnd(TextFile):
    """The last whole lines of a UTF-8 file, for reading only."""

    def __init__(self, location: str) -> None:
        self.location, self.path, data = location, Path(location), b""
        with suppress(OSError, UnicodeDecodeError), open_shared(self.path) as file:
            file.seek(max(0, status_of(self.path).st_size - _END))
            data = file.read(_END).partition(b"\n")[2].rpartition(b"\n")[0].decode().encode()
        self.load(data)


class FileStart(TextFile):
    """The first bytes of a file, for reading only."""

    _may_end_early = True

    def __init__(self, location: str, size: int) -> None:
        self.location, self.path, data = location, Path(location), b""
        with suppress(OSError, StoreError):
            require_file(self.path)
            with open_shared(self.path) as file:
                data = file.read(size)
        self.load(data)


def _is_plain(encoding: Encoding) -> bool:
    return encoding == Encoding() and encoding.is_recognised


def _sha256(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(data).hexdigest()


def _common_ends(old: bytes, new: bytes) -> tuple[int, int]:
    """The lengths of their common start and end."""
    view, shorter = memoryview(new), min(len(old), len(new))
    head = _longest(shorter, lambda low, high: old.startswith(view[low:high], low))
    tail = _longest(
        shorter - head, lambda low, high: old.startswith(view[len(new) - high : len(new) - low], len(old) - high)
    )
    return head, tail


def _longest(limit: int, agree: Callable[[int, int], bool]) -> int:
    """The greatest length up to which two texts agree. It is a binary search, so that the comparing is done in C."""
    low, high = 0, limit
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if agree(low, middle) else (low, middle - 1)
    return low
