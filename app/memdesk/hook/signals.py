"""Letting through what the program's own signal handlers raise inside the hook."""

from __future__ import annotations

import signal


def raise_if_the_programs(error: BaseException) -> None:
    """A signal handler, such as that of a time limit, raises in whatever code is running. That is no fault of ours.

    Call this wherever Exception or OSError is caught: the TimeoutError of a time limit is an OSError.
    """
    handlers = (signal.getsignal(number) for number in signal.valid_signals())
    functions = (getattr(handler, "func", handler) for handler in handlers)  # it may be a partial
    codes = {getattr(function, "__code__", None) for function in functions}
    trace = error.__traceback__
    while trace:
        if trace.tb_frame.f_code in codes:
            raise error
        trace = trace.tb_next
