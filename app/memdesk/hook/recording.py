"""Telling Memdesk what a hooked program retrieves, and which stores on disk it opens."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from .calls import Call, Method
from .process import PROCESS, complain
from .reports import Reports, Retrieval, spelled
from .run_folder import RunFolder
from .signals import raise_if_the_programs

# Given a call and its result, says what was retrieved. None if it was no retrieval.
Describe = Callable[[Call, Any], Retrieval | None]

_is_inner_call = ContextVar("memdesk_inner_call", default=False)


def is_inner_call() -> bool:
    """Whether the framework is making this call for itself."""
    return _is_inner_call.get()


def own_program() -> str:
    """What this process is called in the log of retrievals."""
    try:
        return RunFolder(os.environ["MEMDESK_RUN"]).program()
    except (KeyError, OSError) as error:
        raise_if_the_programs(error)
    if "ipykernel" in sys.modules:
        return os.path.basename(os.environ.get("JPY_SESSION_NAME", "")) or "Notebook"
    folder, script = os.path.split(sys.argv[0] if sys.argv else "")
    if script == "__main__.py":
        return os.path.basename(folder)
    return "Python" if script in ("", "-", "-c") else script


class Teller:
    """Stops at its first failure, such as a full disk."""

    def __init__(self, find_home: Callable[[], str | None]) -> None:
        """`find_home` gives Memdesk's folder, or None if there is nobody to tell."""
        self._find_home = find_home
        self._program = ""
        self._reports: Reports | None = None
        self._failed_in: str | None = None
        self._opened: set[str] = set()
        PROCESS.before_fork.append(self._close)
        PROCESS.at_exit.append(self._close)

    def _close(self) -> None:
        if self._reports:
            self._reports.close()

    def _tell(self, tell: Callable[[Reports], None]) -> None:
        home = None
        try:
            if (home := self._find_home()) in (None, self._failed_in):
                return
            with PROCESS.lock:
                if self._reports is None or self._reports.home != home:
                    self._close()
                    self._program, self._reports = own_program(), Reports(str(home))
                tell(self._reports)
        except Exception as error:
            raise_if_the_programs(error)
            self._failed_in = home
            complain("retrievals are no longer recorded", error)

    def retrieval(self, call: str, retrieval: Retrieval) -> None:
        self._tell(lambda reports: reports.tell_retrieval(self._program, call, retrieval))

    def written(self, store: str, collection: str, key: str) -> None:
        self._tell(lambda reports: reports.tell_written(store, collection, key))

    def opened(self, path: str | os.PathLike[str], format_name: str | None = None) -> None:
        """Have Memdesk add a folder, or a file of this format, if it exists yet."""
        location = spelled(path)
        if location not in self._opened and os.path.exists(location):
            self._opened.add(location)
            self._tell(lambda reports: reports.tell_opened(location, format_name))


TELL = Teller(lambda: PROCESS.run.home if PROCESS.run else None)


def record(owner: type, name: str, describe: Describe, *, called: str = "") -> None:
    """Record each call of a method as a retrieval. The calls that it makes itself are not recorded."""
    called = called or f"{owner.__name__}.{name}"

    def tell(call: Call, result: Any, is_inner: bool) -> None:
        if not is_inner and (retrieval := describe(call, result)):
            TELL.retrieval(called, retrieval)

    _after_each_call(owner, name, tell, hides_inner_calls=True)


def record_nothing_within(owner: type, *names: str) -> None:
    """For methods that read memory for the framework's own bookkeeping."""
    for name in names:
        _after_each_call(owner, name, lambda *_: None, hides_inner_calls=True)


def observe(owner: type, name: str, look: Callable[[Call, Any], object]) -> None:
    """Pass each call of a method, and its result, to `look`."""
    _after_each_call(owner, name, lambda call, result, _: look(call, result), hides_inner_calls=False)


def _after_each_call(
    owner: type, name: str, follow_up: Callable[[Call, Any, bool], object], *, hides_inner_calls: bool
) -> None:
    method = Method(owner, name)

    def finish(arguments: tuple[Any, ...], keywords: dict[str, Any], result: Any) -> Any:
        try:
            if call := method.call_of(arguments, keywords):
                follow_up(call, result, _is_inner_call.get())
        except Exception as error:
            raise_if_the_programs(error)
            complain(f"{owner.__name__}.{name} is not recorded", error)
        return result

    def plain(*arguments: Any, **keywords: Any) -> Any:
        before = _is_inner_call.get()
        try:
            _is_inner_call.set(before or hides_inner_calls)
            result = method.original(*arguments, **keywords)
        finally:
            _is_inner_call.set(before)
        return finish(arguments, keywords, result)

    async def awaited(*arguments: Any, **keywords: Any) -> Any:
        before = _is_inner_call.get()
        try:
            _is_inner_call.set(before or hides_inner_calls)
            result = await method.original(*arguments, **keywords)
        finally:
            _is_inner_call.set(before)
        return finish(arguments, keywords, result)

    method.replace_with(awaited if method.is_async else plain)
