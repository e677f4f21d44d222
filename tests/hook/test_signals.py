"""A time limit raises TimeoutError, which the hook must not take for a failure of its own file operations."""

import os
import signal
import sys

import pytest

from memdesk.hook.fresh_file import version_of
from memdesk.hook.locks import FolderLocks
from memdesk.hook.recording import own_program
from memdesk.hook.run_folder import RunFolder


def time_limit(*_):
    raise TimeoutError


@pytest.mark.parametrize(
    ("owner", "interrupted", "work"),
    [
        (os, "stat", lambda: version_of(".")),
        (RunFolder, "program", own_program),
        pytest.param(
            os,
            "open",
            lambda: FolderLocks().take(["."]),
            marks=pytest.mark.skipif(sys.platform == "win32", reason="there the lock is no file"),
        ),
    ],
)
def test_it_reaches_the_program(monkeypatch, owner, interrupted, work):
    monkeypatch.setenv("MEMDESK_RUN", "run")
    usual = signal.signal(signal.SIGINT, time_limit)
    try:
        with pytest.raises(TimeoutError), monkeypatch.context() as patch:  # noqa: PT012
            patch.setattr(owner, interrupted, lambda *_: signal.raise_signal(signal.SIGINT))
            work()
    finally:
        signal.signal(signal.SIGINT, usual)
