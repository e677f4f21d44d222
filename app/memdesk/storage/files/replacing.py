"""Replacing a file that an agent may write at any moment, without dropping that write."""

from __future__ import annotations

import errno
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from memdesk.model.errors import StoreBusyError, StoreError
from memdesk.storage.backing import Keep, StoreMovedError
from memdesk.storage.files import sharing
from memdesk.storage.files.encoding import decode, encode_readably
from memdesk.storage.files.flushing import sync_folder
from memdesk.storage.files.permissions import Permissions, is_own, make_folders
from memdesk.storage.files.settled import read_settled, reread
from memdesk.storage.files.swap import move_aside, put_in_place, remove_temporary, swap_in, write_beside

WRITE_PATIENCE = 5.0
_MERGES_BEFORE_SWAP = 20
_PAUSE_WHILE_OPEN = 0.05


@dataclass(frozen=True)
class Merging:
    """How a format takes in a write that raced ours."""

    # (original, theirs, ours) -> the merged text. Raises ValueError if theirs is partial or clashes.
    merge: Callable[[str, str, str], str]
    # Whether whole lines added at the end are always right to keep, as they are in Markdown and JSON lines.
    grows: bool = False
    # Time for an agent that was opening the old file during the swap to start writing into it.
    grace: float = 0.02


class Replacement:
    def __init__(self, path: Path, merging: Merging, keep: Keep) -> None:
        self._path = path.resolve()
        self._merging = merging
        self._keep = keep
        self._displaced: list[tuple[Path, bytes]] = []  # each with what it should hold
        self._warnings: list[str] = []

    def run(self, expected: bytes | None, data: bytes | None, permissions: Permissions) -> list[str]:
        """Replace the file, and return warnings. None stands for no file, and `permissions` are for a new one.

        Raises StoreMovedError if the file is not as expected.
        """
        if expected is None:
            self._when_closed(lambda: self._create(data or b"", permissions))
        elif data is None:
            self._when_closed(lambda: self._remove(expected))
        else:
            self._when_closed(lambda: self._swap(expected, data))
        while self._displaced:
            displaced, held = self._displaced.pop()
            try:
                self._rescue(displaced, held)
            except OSError as error:  # the file has been replaced, so this must not read as a failed write
                self._warnings.append(
                    f"The previous version of {self._path} could not be cleared away ({error.strerror}), "
                    f"and is still at {displaced}"
                )
        sync_folder(self._path.parent)
        return list(dict.fromkeys(self._warnings))

    def _when_closed(self, write: Callable[[], None]) -> None:
        """Try a write until Windows allows it. Each try compares the file anew, as whoever had it open may save it."""
        deadline = time.monotonic() + WRITE_PATIENCE
        while time.monotonic() < deadline:
            with suppress(sharing.FileOpenError):
                return write()
            while sharing.is_pinned(self._path) and time.monotonic() < deadline:
                time.sleep(_PAUSE_WHILE_OPEN)
            time.sleep(_PAUSE_WHILE_OPEN)  # a program that has just closed the file is likely to save it now
        raise StoreBusyError(str(self._path), "is held open by another program; close it there and try again")

    def _write_beside(self, data: bytes, wanted: Permissions, *, may_refuse: bool) -> Path:
        """Write the temporary file.

        Only root can give it the old owner. Otherwise warn, or refuse if that could shut the agent out.
        """
        temporary = write_beside(self._path, data, wanted)
        given = Permissions.of(temporary)
        if may_refuse and (loser := wanted.shut_out_by(given)):
            remove_temporary(temporary)
            raise PermissionError(
                errno.EPERM,
                f"you cannot keep its {loser}, who would lose access. Edit it as its owner or as root",
            )
        if lost := wanted.lost_in(given):
            self._warnings.append(f"{self._path} was written, but these could not be kept: its {', '.join(lost)}")
        return temporary

    def _create(self, data: bytes, known: Permissions) -> None:
        folder = self._path.parent
        make_folders(folder)
        if known.owner is None:
            temporary = write_beside(self._path, data, known.for_file_in(folder))
        else:
            # In the user's own folder, an old owner may be from another machine, and must not block an undo.
            temporary = self._write_beside(data, known, may_refuse=not is_own(folder))
        try:
            put_in_place(temporary, self._path)
        except FileExistsError as error:
            raise StoreMovedError from error
        finally:
            with suppress(OSError):
                remove_temporary(temporary)

    def _remove(self, expected: bytes) -> None:
        if self._live(expected) != expected:
            raise StoreMovedError
        self._displaced.append((move_aside(self._path), expected))

    def _live(self, expected: bytes) -> bytes:
        try:
            return reread(self._path, expected)
        except FileNotFoundError as error:
            raise StoreMovedError from error

    def _swap(self, expected: bytes, data: bytes) -> None:
        """Put the new bytes in place, merging any write that came in between.

        Planning the edit anew at each write of a busy agent would never end.
        """
        for _ in range(_MERGES_BEFORE_SWAP):
            try:
                permissions = Permissions.of(self._path)
            except FileNotFoundError as error:
                raise StoreMovedError from error
            temporary = self._write_beside(data, permissions, may_refuse=True)
            try:
                live = self._live(expected)
                tail = b"" if live == expected else self._appended(expected, live, data)
                if tail is not None:
                    _append(temporary, tail)
                    if displaced := swap_in(temporary, self._path):
                        self._displaced.append((displaced, live))
                    return
            except (OSError, StoreMovedError, sharing.FileOpenError) as error:
                remove_temporary(temporary)
                raise StoreMovedError if isinstance(error, FileNotFoundError) else error from None
            remove_temporary(temporary)
            try:
                live = self._settled()
                expected, data = live, self._merged(expected, data, live)
            except (ValueError, StoreError):
                break
        raise StoreMovedError

    def _settled(self) -> bytes:
        live, held_open = read_settled(self._path, WRITE_PATIENCE, grows=self._merging.grows)
        if held_open:
            raise ValueError("the file is held open")
        return live

    def _merged(self, original: bytes, other: bytes, live: bytes) -> bytes:
        """`live` with what `other` changed in `original`. Raises ValueError."""
        text, encoding = decode(live)
        return encode_readably(self._merging.merge(decode(original)[0], decode(other)[0], text), encoding)

    def _appended(self, old: bytes, new: bytes, ours: bytes) -> bytes | None:
        """The whole lines that `new` has added to `old`, if that is all it did and they can follow `ours`."""
        at_line_ends = all(not data or data.endswith(b"\n") for data in (old, new, ours))
        return new[len(old) :] if self._merging.grows and at_line_ends and new.startswith(old) else None

    def _rescue(self, displaced: Path, expected: bytes) -> None:
        """An agent that opened the file before the swap writes into the displaced one. Carry that write over."""
        time.sleep(self._merging.grace)
        try:
            late, held_open = read_settled(displaced, WRITE_PATIENCE)
        except StoreError:
            late, held_open = sharing.read_shared(displaced), True
        if late != expected:
            try:
                if held_open or not late.strip():
                    raise ValueError("it was incomplete")
                self._carry_over(expected, late)
            except (ValueError, OSError, StoreError) as error:
                self._warnings.append(
                    f"Another program wrote to {self._path} at the same moment, and its version could not be "
                    f"merged ({error}). That version is kept as {self._keep(late)}"
                )
        remove_temporary(displaced)

    def _carry_over(self, expected: bytes, late: bytes) -> None:
        """Merge a late write into the file, until the result has stayed for a moment.

        An agent that read the file before the merge can write the old content back after it.
        """
        deadline = time.monotonic() + WRITE_PATIENCE
        appended = False
        while time.monotonic() < deadline:
            live = self._settled()
            tail = self._appended(expected, late, live)
            if tail is not None and appended and tail in live:
                return
            if tail is not None and not sharing.OPEN_FILES_ARE_PINNED:
                _append(self._path, tail)
            else:  # on Windows, two programs that append at once can write over each other
                merged = self._merged(expected, late, live) if tail is None else live + tail
                if merged == live:
                    return
                try:
                    self._when_closed(partial(self._swap, live, merged))
                except StoreMovedError:
                    continue
            appended = appended or tail is not None
            time.sleep(self._merging.grace)
        raise ValueError("the file kept changing")


def _append(path: Path, data: bytes) -> None:
    if data:
        with path.open("ab", buffering=0) as file:
            file.write(data)
