"""Wrapping a framework's methods, so that each call runs as steps of its store's follower."""

from __future__ import annotations

from collections.abc import Callable, Coroutine, Generator, Iterable
from contextlib import suppress
from functools import partial
from types import coroutine
from typing import Any

from .calls import Call, Method
from .follower import Reads, follower_of

# Runs a piece of work, and returns its result.
Step = Callable[[Callable[[], Any]], Any]
# The keys that a call may have written.
Writes = Callable[[Call], Iterable[Any]]


def keep_in_step(
    owner: type,
    *names: str,
    writes: Writes | None = None,
    reads: Reads | None = None,
    store_of: Callable[[Any], Any] = lambda itself: itself,
) -> None:
    """Hook methods of a followed class, or of one that works on the followed object which `store_of` finds."""
    for name in names:
        _hook(Method(owner, name), writes, reads, store_of)


def adds_or_removes(_call: Call) -> Iterable[Any]:
    """For `writes`. The follower itself sees which keys have come or gone."""
    return ()


def _hook(method: Method, writes: Writes | None, reads: Reads | None, store_of: Callable[[Any], Any]) -> None:
    def prepare(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Step, Callable[[Any], None]]:
        """What runs each step, and what to call with the result."""
        call, follower = method.call_of(arguments, keywords), None
        with suppress(AttributeError):
            follower = call and follower_of(store_of(call.self))
        if not (call and follower and follower.is_hooked):
            return lambda work: work(), lambda _: None
        written = (lambda: writes(call)) if writes else None
        return lambda work: follower.step(work, written), lambda result: follower.finish_call(reads, call, result)

    def plain(*arguments: Any, **keywords: Any) -> Any:
        step, finish = prepare(arguments, keywords)
        finish(result := step(lambda: method.original(*arguments, **keywords)))
        return result

    async def awaited(*arguments: Any, **keywords: Any) -> Any:
        step, finish = prepare(arguments, keywords)
        work = method.original(*arguments, **keywords)
        try:
            finish(result := await _step_by_step(work, step))
        finally:
            work.close()
        return result

    method.replace_with(awaited if method.is_async else plain)


@coroutine
def _step_by_step(work: Coroutine[Any, Any, Any], step: Step) -> Generator[Any, Any, Any]:
    """Await `work`, with each stretch between two of its pauses as a step. So no lock is held while it waits."""
    resume = partial(work.send, None)
    while True:
        try:
            awaited = step(resume)
        except StopIteration as end:
            return end.value
        try:
            resume = partial(work.send, (yield awaited))
        except BaseException as error:  # such as a cancellation, which is for `work` to handle
            resume = partial(work.throw, error)
