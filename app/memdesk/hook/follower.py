"""Keeping one of an agent's store objects in step with what Memdesk shows and edits.

The object stays as it is, and the framework's own code does all the work. Before each call its follower brings in
what the user has edited, and after it writes out what the call has changed.
"""

from __future__ import annotations

import gc
import weakref
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from .calls import Call
from .process import PROCESS, complain
from .recording import observe
from .signals import raise_if_the_programs

T = TypeVar("T")
# The keys whose present value a call has handed to the agent, given its result.
Reads = Callable[[Call, Any], Iterable[Any]]

# By the id of each store object. Nothing is put on the object, which the agent may copy or pickle.
_followers: dict[int, Follower] = {}
_follower_classes: dict[type, type[Follower]] = {}
# For each class of store on disk, what tells Memdesk of an object's file.
_tell_opened: dict[type, Callable[[Any], object]] = {}


class Follower:
    def __init__(self, store: Any) -> None:
        self.is_hooked = True
        self.edits_taken = 0
        self._reference = weakref.ref(store)
        self._title = type(store).__name__
        self._is_locked = self._is_in_step = False
        self._has_unwritten = False  # whether a write may have changed the store, and not yet been written out

    @property
    def store(self) -> Any:
        """None once the agent has dropped it."""
        return self._reference()

    @property
    def location(self) -> str:
        """The store's path in Memdesk."""
        raise NotImplementedError

    def lock(self) -> None:
        """Keep Memdesk from writing."""
        raise NotImplementedError

    def unlock(self) -> None:
        """It is also called when `lock` was interrupted, or not reached."""
        raise NotImplementedError

    def is_edited(self) -> bool:
        """Whether there may be edits to take. It runs before every call, and so must be quick."""
        raise NotImplementedError

    def take_edits(self) -> None:
        raise NotImplementedError

    def write_out(self, keys: Iterable[Any]) -> None:
        raise NotImplementedError

    def write_out_all(self) -> None:
        """Also what the agent has changed behind the store's back."""
        self.write_out(())

    def note_read(self, keys: Iterable[Any]) -> None:
        """The agent has a fresh copy of these."""

    def close(self) -> None:
        """Close what is open. It is opened again when it is needed."""

    def let_go(self, *, has_failed: bool = False) -> None:
        """Stop following. What Memdesk shows stays as it is."""
        self.is_hooked = False
        for release in (self.unlock, self.close):
            with suppress(Exception):
                release()

    def guarded(self, work: Callable[[], object]) -> None:
        """A fault of ours unhooks the store, and never reaches the agent."""
        try:
            if self.is_hooked:
                work()
        except Exception as error:
            raise_if_the_programs(error)
            self.let_go(has_failed=True)
            complain(f"this {self._title} is no longer open to Memdesk", error)

    def step(self, work: Callable[[], T], written: Callable[[], Iterable[Any]] | None = None) -> T:
        """Run a piece of the framework's code that has no pause. If it may write, Memdesk waits for it.

        Ctrl+C may strike at any line, and the program go on. So this uses no generator, which would stay suspended
        with its lock, and it tidies up twice.
        """
        with PROCESS.lock:
            if self._is_in_step and written is None:
                return work()
            is_outermost = not self._is_in_step
            try:
                try:
                    return self._run(work, written, is_outermost=is_outermost)
                finally:
                    self._leave(is_outermost)
            finally:
                self._leave(is_outermost)  # in case Ctrl+C cut the first one short

    def _run(self, work: Callable[[], T], written: Callable[[], Iterable[Any]] | None, *, is_outermost: bool) -> T:
        """Take in the user's edits, do the work, and write out what it has changed, even if it fails."""
        self._is_in_step = True
        self.guarded(lambda: self._begin(will_write=written is not None, is_outermost=is_outermost))
        try:
            return work()
        finally:
            if written:
                self.guarded(lambda: self._end(written, is_outermost=is_outermost))

    def _begin(self, *, will_write: bool, is_outermost: bool) -> None:
        was_interrupted = self._has_unwritten and is_outermost
        if not self._is_locked and (will_write or was_interrupted or self.is_edited()):
            self._is_locked = True
            self.lock()
            if self.is_edited():
                self.take_edits()
        if was_interrupted:
            self.write_out_all()
        if is_outermost:
            self._has_unwritten = will_write

    def _end(self, written: Callable[[], Iterable[Any]], *, is_outermost: bool) -> None:
        self.write_out(written())
        if is_outermost:
            self._has_unwritten = False

    def _leave(self, is_outermost: bool) -> None:
        if is_outermost:
            if self._is_locked:
                self.guarded(self.unlock)
            self._is_locked = self._is_in_step = False

    def show(self, keys: Iterable[Any] = ()) -> None:
        """For a change that has been made outside a step."""
        self.step(lambda: None, lambda: keys)

    def finish_call(self, reads: Reads | None, call: Call, result: Any) -> None:
        if reads:
            with PROCESS.lock:
                self.guarded(lambda: self.note_read(reads(call, result)))


def follower_of(store: Any) -> Follower | None:
    """None for an object of a class that is not followed."""
    if follower := _followers.get(id(store)):
        return follower
    kind = next((_follower_classes[each] for each in type(store).__mro__ if each in _follower_classes), None)
    if kind is None:
        return None
    with PROCESS.lock:
        if id(store) not in _followers:
            try:
                _start_following(store, kind)
            except Exception as error:
                raise_if_the_programs(error)
                complain(f"this {type(store).__name__} is not open to Memdesk", error)
    return _followers.get(id(store))


def _start_following(store: Any, kind: type[Follower]) -> None:
    follower = _followers[id(store)] = kind(store)
    weakref.finalize(store, _forget, id(store)).atexit = False
    follower.show()


def stop_following(store: Any) -> None:
    """What Memdesk shows of the store stays as it is. If the agent uses the object again, it is a new store."""
    _forget(id(store))


def _forget(identifier: int) -> None:
    # The garbage collector calls this on any thread, where waiting for the process's lock could deadlock.
    if follower := _followers.pop(identifier, None):
        follower.let_go()


def followers(kind: type[Follower] = Follower) -> list[Any]:
    return [each for each in list(_followers.values()) if isinstance(each, kind) and each.is_hooked]


def follow_existing() -> None:
    """Show the stores that were made before the hook was installed."""
    in_ram, on_disk = tuple(_follower_classes), tuple(_tell_opened)
    for each in gc.get_objects():
        if issubclass(type(each), in_ram):
            follower_of(each)
        elif issubclass(type(each), on_disk):
            with suppress(Exception):  # it may be half made
                next(tell for kind, tell in _tell_opened.items() if isinstance(each, kind))(each)


def opens_with(owner: type, name: str, tell: Callable[[Any], object]) -> None:
    """Objects of this class keep memory on disk, from a call of this method on. `tell` reports where."""
    _tell_opened[owner] = tell
    observe(owner, name, lambda call, _: tell(call.self))


def follow(owner: type, kind: type[Follower]) -> None:
    """Give each object of this class a follower, at its first hooked call."""
    _follower_classes[owner] = kind


def _close_all() -> None:
    for follower in followers():
        follower.guarded(follower.close)


def _write_out_all() -> None:
    for follower in followers():
        follower.step(partial(follower.guarded, follower.write_out_all), tuple)


# A connection to SQLite must not cross a fork, and the child's copy of a store is a store of its own.
PROCESS.before_fork.append(_close_all)
PROCESS.in_child.append(_followers.clear)
PROCESS.at_exit += [_write_out_all, _close_all]
