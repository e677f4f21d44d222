"""A text file as a store: read once it has settled, replaced without dropping a write that raced ours."""

from __future__ import annotations

import base64
import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from memdesk.model.errors import InvalidEditError, StoreBusyError, StoreError
from memdesk.storage.backing import Backing, Cell, Keep, Patch, StoreMovedError
from memdesk.storage.encoding import decode
from memdesk.storage.settled import read_settled
from memdesk.storage.swap import leftovers_beside, swap_in, write_beside
from memdesk.storage.versions import why_read_only

# (original, theirs, ours) -> the merged text. Raises ValueError if theirs is partial or clashes.
Merge = Callable[[str, str, str], str]

_READ_PATIENCE = 0.25
_WRITE_PATIENCE = 5.0
_GRACE = 0.02
# After this long without a write, a file that is held open is no longer taken for half written.
_LONGEST_PAUSE = 30.0


class TextFile(Backing):
    """Set `text` to stage a change."""

    def __init__(self, location: str, merge: Merge, *, write: bool) -> None:
        self.location = location
        self.path = Path(location)
        self._merge = merge
        self._data, held_open = read_settled(self.path, _WRITE_PATIENCE if write else _READ_PATIENCE)
        if write and (cause := why_read_only(self.path)):
            raise StoreError(location, cause)
        if write and held_open:
            raise StoreBusyError(location, "is held open by a program that writes to it; close that and try again")
        self.unsettled = held_open and _age(self.path) < _LONGEST_PAUSE
        self._load(self._data)

    def _load(self, data: bytes) -> None:
        try:
            self.text, self.encoding = decode(data)
        except ValueError as error:
            raise StoreError(self.location, str(error)) from error

    def _staged(self) -> bytes:
        try:
            return self.encoding.encode(self.text)
        except UnicodeEncodeError as error:
            letter = ascii(self.text[error.start]) if error.encoding == "utf-8" else self.text[error.start]
            raise InvalidEditError(
                f"{self.location} is saved as {self.encoding.label}, which has no “{letter}”. "
                "Leave that character out, or save the file as UTF-8 first"
            ) from error

    def patch(self) -> Patch:
        old, new = self._data, self._staged()
        if old == new:
            return []
        head = _common_length(old, new)
        tail = _common_length(old[head:][::-1], new[head:][::-1])
        return [Cell(head, _excerpt(old, head, tail), _excerpt(new, head, tail))]

    def precedes(self, patch: Patch) -> bool:
        return bool(patch[0].before["sha256"] == hashlib.sha256(self._data).hexdigest())

    def replay(self, patch: Patch) -> bool:
        if not self.precedes(patch):
            return False
        ((head, before, after),) = patch
        old, new = (base64.b64decode(side["bytes"]) for side in (before, after))
        self._load(self._data[:head] + new + self._data[head + len(old) :])
        return True

    def commit(self, keep: Keep) -> list[str]:
        try:
            return self._rescue(self._swap(self._data, self._staged()), keep)
        except OSError as error:
            raise StoreError(self.location, f"cannot be written: {error.strerror or error}") from error

    def tidy(self, patch: Patch, keep: Keep) -> list[str]:
        warnings = []
        for leftover in leftovers_beside(self.path.resolve()):
            with suppress(OSError):
                data = leftover.read_bytes()
                known = hashlib.sha256(data).hexdigest() in (patch[0].before["sha256"], patch[0].after["sha256"])
                if data and not known:
                    warnings.append(
                        f"An interrupted change left another version of {self.location}, kept as {keep(data)}"
                    )
                leftover.unlink()
        return warnings

    def _swap(self, expected: bytes, data: bytes) -> list[tuple[Path, bytes]]:
        """Replace the file if it still holds `expected`. Returns the displaced file, and what it should hold."""
        target = self.path.resolve()
        temporary = write_beside(target, data)
        try:
            if target.read_bytes() != expected:
                raise StoreMovedError
            displaced = swap_in(temporary, target)
        except (OSError, StoreMovedError) as error:
            temporary.unlink(missing_ok=True)
            if isinstance(error, FileNotFoundError):
                raise StoreMovedError from error
            raise
        return [(displaced, expected)] if displaced else []

    def _rescue(self, pending: list[tuple[Path, bytes]], keep: Keep) -> list[str]:
        """An agent that opened the file before the swap writes into the displaced one. Carry that write over."""
        warnings = []
        while pending:
            displaced, expected = pending.pop()
            time.sleep(_GRACE)
            try:
                late, held_open = read_settled(displaced, _WRITE_PATIENCE)
            except StoreError:
                late, held_open = displaced.read_bytes(), True
            if late != expected:
                kept = keep(late)
                try:
                    if held_open or not late.strip():
                        raise ValueError("it was incomplete")
                    pending += self._merge_late(expected, late)
                except (ValueError, OSError, StoreError) as error:
                    warnings.append(
                        f"Another program wrote to {self.location} at the same moment, and its version could not be "
                        f"merged ({error}). That version is kept as {kept}"
                    )
            displaced.unlink()
        return warnings

    def _merge_late(self, expected: bytes, late: bytes) -> list[tuple[Path, bytes]]:
        deadline = time.monotonic() + _WRITE_PATIENCE
        while time.monotonic() < deadline:
            live = read_settled(self.path, _WRITE_PATIENCE).data
            text, encoding = decode(live)
            merged = encoding.encode(self._merge(decode(expected)[0], decode(late)[0], text))
            try:
                return [] if merged == live else self._swap(live, merged)
            except StoreMovedError:
                continue
        raise ValueError("the file kept changing")


def _age(path: Path) -> float:
    try:
        return time.time() - path.stat().st_mtime
    except OSError:
        return 0.0


def _excerpt(data: bytes, head: int, tail: int) -> dict[str, str]:
    middle = data[head : len(data) - tail]
    return {"sha256": hashlib.sha256(data).hexdigest(), "bytes": base64.b64encode(middle).decode()}


def _common_length(first: bytes, second: bytes) -> int:
    """By halving, so that the comparing is done in C."""
    low, high = 0, min(len(first), len(second))
    while low < high:
        middle = (low + high + 1) // 2
        if first[low:middle] == second[low:middle]:
            low = middle
        else:
            high = middle - 1
    return low
