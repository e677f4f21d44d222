"""The calls that only macOS has, against stand-ins that follow its manual pages for rename(2) and fcntl(2)."""

import ctypes
import errno
import json
import os
from types import SimpleNamespace

import pytest

from memdesk import StoreError
from memdesk.storage.databases.sqlite import open_own_engine
from memdesk.storage.files import flushing, swap
from tests.support.helpers import files_in, one

fcntl = pytest.importorskip("fcntl", reason="the stand-ins need POSIX")
RENAME_SWAP, F_FULLFSYNC = 0x2, 51


@pytest.fixture
def with_renamex(monkeypatch):
    """Gives the C library this function as renamex_np, and no renameat2."""

    def arrange(renamex_np):
        library = SimpleNamespace(renamex_np=renamex_np)
        monkeypatch.setattr(swap, "ctypes", SimpleNamespace(CDLL=lambda *_, **__: library, get_errno=ctypes.get_errno))

    return arrange


def failing_with(code):
    def renamex_np(*_):
        ctypes.set_errno(code)
        return -1

    return renamex_np


def set_energy(library):
    library.edit(one(library, "kind:discovery CoO2"), set={"properties.formation_energy": -2.14})


def test_a_file_renamed_into_place_just_before_the_swap_is_merged(library, crystalyse, with_renamex):
    path = crystalyse / "discoveries.json"
    (theirs := crystalyse / "new").write_bytes(json.dumps(json.loads(path.read_bytes()) | {"TiO2": {}}).encode())

    def renamex_np(first, second, flags):
        assert flags == RENAME_SWAP
        if theirs.exists():
            theirs.replace(path)
        for old, new in ((first, first + b"~"), (second, first), (first + b"~", second)):
            os.rename(old, new)  # noqa: PTH104
        return 0

    with_renamex(renamex_np)
    set_energy(library)
    cache = json.loads(path.read_bytes())
    assert (cache["LiCoO2"]["properties"]["formation_energy"], cache["TiO2"]) == (-2.14, {})


def test_a_volume_that_cannot_swap_gets_a_plain_rename(library, crystalyse, with_renamex):
    with_renamex(failing_with(errno.ENOTSUP))
    set_energy(library)
    assert b"-2.14" in (crystalyse / "discoveries.json").read_bytes()


def test_any_other_failure_of_the_swap_is_told(library, crystalyse, with_renamex):
    with_renamex(failing_with(errno.EROFS))
    before = files_in(crystalyse)
    with pytest.raises(StoreError, match="Read-only file system"):
        set_energy(library)
    assert files_in(crystalyse) == before


@pytest.mark.parametrize("has_it", [True, False])
def test_the_file_and_its_folder_are_flushed_past_the_drives_cache(library, crystalyse, monkeypatch, has_it):
    full, plain, real = [], [], fcntl.fcntl

    def with_full_sync(descriptor, command, *rest):
        if command != F_FULLFSYNC:
            return real(descriptor, command, *rest)
        if not has_it:
            raise OSError(errno.ENOTSUP, "Operation not supported")
        return full.append(os.fstat(descriptor).st_ino)

    monkeypatch.setattr(flushing, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", F_FULLFSYNC, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", with_full_sync)
    monkeypatch.setattr(os, "fsync", lambda descriptor: plain.append(os.fstat(descriptor).st_ino))
    set_energy(library)
    flushed = [(crystalyse / "discoveries.json").stat().st_ino, crystalyse.stat().st_ino]
    assert (full, plain) == ((flushed, []) if has_it else ([], flushed))


def test_sqlite_is_told_to_flush_likewise(tmp_path):
    engine = open_own_engine(tmp_path / "own.db", synchronous="FULL")
    with engine.connect() as connection:
        assert connection.exec_driver_sql("PRAGMA fullfsync").scalar() == 1
    engine.dispose()
