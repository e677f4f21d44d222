"""A copy on disk of a store that lives in RAM, in the form in which its framework would save it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from .follower import Follower
from .process import PROCESS

Stored = TypeVar("Stored")

# A program that makes a store for each request must not fill the disk.
MOST_MIRRORS = 500


@dataclass
class PendingEdit(Generic[Stored]):
    """An edit by the user that a copy in the agent's hands may lack."""

    before: Stored | None
    after: Stored | None
    has_copy_out: bool  # if so, a later read proves nothing: it may be another part of the program that reads
    is_read: bool = False


class Mirror(Follower, Generic[Stored]):
    """The store is a mapping. Each of its values has a stored form: a row, or a file's bytes."""

    # The name in the run's folder, with {} for its number.
    pattern: ClassVar[str]
    # Whether the framework reads a value, waits for a model, and writes that copy back without a look at the store.
    writes_copies_back: ClassVar[bool] = False
    _made = 0

    def __init__(self, store: Any) -> None:
        super().__init__(store)
        self.exists = False  # a store shows once it holds something
        self.known: dict[Any, Stored] = {}  # as last written or read
        self.pending: dict[Any, PendingEdit[Stored]] = {}
        self._copies_out: set[Any] = set()  # the keys that the agent has read, and not written since
        self._location = ""

    # What each framework provides

    def items(self) -> Mapping[Any, Any]:
        raise NotImplementedError

    def stored_form(self, key: Any, value: Any) -> Stored:
        raise NotImplementedError

    def put(self, key: Any, old: Stored | None, new: Stored | None) -> None:
        """Change the store in RAM. Where the two forms agree, keep its own objects, which may not survive storing."""
        raise NotImplementedError

    def with_edit(self, written: Stored, before: Stored | None, after: Stored | None) -> Stored | None:
        """What to keep when the agent writes a value that it read before the user changed it."""
        return written

    # What each medium provides

    def make(self) -> None:
        raise NotImplementedError

    def load(self) -> dict[Any, Stored]:
        raise NotImplementedError

    def note_loaded(self) -> None:
        """All that `load` returned has been taken, so `is_edited` is false from now on."""
        raise NotImplementedError

    def save(self, changes: Mapping[Any, Stored | None]) -> None:
        raise NotImplementedError

    @property
    def location(self) -> str:
        self._location = self._location or PROCESS.claim(self.pattern)
        return self._location

    def let_go(self, *, has_failed: bool = False) -> None:
        super().let_go()
        if self._location:
            PROCESS.let_go(self._location, has_failed=has_failed)

    def take_edits(self) -> None:
        loaded = self.load()
        for key in {**self.known, **loaded}:
            old, new = self.known.get(key), loaded.get(key)
            if old != new:
                self.put(key, old, new)
                self.edits_taken += 1
                before = self.pending[key].before if key in self.pending else old
                self.pending[key] = PendingEdit(before, new, key in self._copies_out)
        self.known = loaded
        self.note_loaded()

    def note_read(self, keys: Iterable[Any]) -> None:
        keys = list(keys)
        for key in self.pending.keys() & keys:
            self.pending[key].is_read = True
            if not self.pending[key].has_copy_out:
                del self.pending[key]
        if self.writes_copies_back:
            self._copies_out.update(keys)

    def write_out(self, keys: Iterable[Any]) -> None:
        self.write(self._changes(keys))
        if len(items := self.items()) != len(self.known):
            added = [key for key in items if key not in self.known]
            self.write(self._changes([*added, *(self.known.keys() - items.keys())]))

    def write_out_all(self) -> None:
        self.write_out(list(self.items()))

    def _changes(self, keys: Iterable[Any]) -> dict[Any, Stored | None]:
        return {key: new for key in keys if (new := self._to_store(key)) != self.known.get(key)}

    def write(self, changes: Mapping[Any, Stored | None]) -> None:
        if not changes:
            return
        if not self.exists:
            if Mirror._made >= MOST_MIRRORS:
                raise OverflowError(f"only the first {MOST_MIRRORS} stores of a process are shown")
            Mirror._made += 1
            self.make()
            self.exists = True
        self.save(changes)
        for key, new in changes.items():
            if new is None:
                del self.known[key]
            else:
                self.known[key] = new

    def _to_store(self, key: Any) -> Stored | None:
        items = self.items()
        if key not in items:
            return None
        written = self.stored_form(key, items[key])
        self._copies_out.discard(key)
        if (edit := self.pending.get(key)) is None:
            return written
        kept = self.with_edit(written, edit.before, edit.after)
        edit.has_copy_out = False
        if edit.is_read:
            del self.pending[key]
        if kept != written:
            self.put(key, written, kept)
        return kept
