"""Tests that hold on some systems only, and ways to make Linux behave as Windows or macOS does."""

import errno
import io
import os
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from memdesk.storage.files import names, settled, sharing, swap

ON_WINDOWS = sys.platform == "win32"


def not_on_windows(reason):
    return pytest.mark.skipif(ON_WINDOWS, reason=reason)


needs_links = not_on_windows("needs symbolic links, which Windows gives only to administrators and Wine lacks")
needs_modes = not_on_windows("needs POSIX owners and modes")
replaces_an_open_file = not_on_windows("needs a file to be replaced while it is open, which Windows refuses")


def pin_open_files(monkeypatch):
    """As on Windows: a file that this process or a child has open is not replaced, moved or deleted, by any name."""
    if ON_WINDOWS:
        return

    def is_open(path):
        for process in (own := psutil.Process(), *own.children()):
            for descriptor in Path(f"/proc/{process.pid}/fd").glob("*"):
                with suppress(OSError):
                    if descriptor.samefile(path):
                        return True
        return False

    def refusing(real):
        def call(*paths, **options):
            folder = f"/proc/self/fd/{options['dir_fd']}" if options.get("dir_fd") else ""
            if any(is_open(Path(folder, path)) for path in paths):
                raise PermissionError(errno.EACCES, "Access is denied")
            return real(*paths, **options)

        return call

    for name in ("replace", "rename", "unlink"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))
    monkeypatch.setattr(sharing, "OPEN_FILES_ARE_PINNED", True)
    monkeypatch.setattr(sharing, "is_pinned", is_open)
    monkeypatch.setattr(swap, "_exchange", lambda *_: False)
    monkeypatch.setattr(settled, "_look", lambda path: (None, path.stat()))


def forbid_windows_names(monkeypatch):
    monkeypatch.setattr(names, "HAS_WINDOWS_RULES", True)


def ignore_case(monkeypatch, root):
    """As on macOS: below `root`, any capitals lead to a file, and `realpath` leaves them as they were given."""
    if ON_WINDOWS:
        return
    listdir = os.listdir

    def found(path):
        if not isinstance(path, str | Path) or not Path(path).is_relative_to(root):
            return path
        spelled = root
        for name in Path(path).relative_to(root).parts:
            with suppress(OSError):
                name = next((each for each in listdir(spelled) if each.casefold() == name.casefold()), name)
            spelled /= name
        return str(spelled)

    def ignoring(real):
        return lambda *arguments, **options: real(*map(found, arguments), **options)

    for name in ("stat", "lstat", "open", "scandir", "access", "link", "rename", "replace", "unlink", "mkdir"):
        monkeypatch.setattr(os, name, ignoring(getattr(os, name)))
    monkeypatch.setattr(io, "open", ignoring(io.open))
    monkeypatch.setattr(swap, "_exchange", ignoring(swap._exchange))
