"""Reading a SQLite database in WAL mode on a remote mount, where SQLite must never open it in place.

WAL needs locks and memory that all its users share. Without them SQLite takes itself for the only user. It then
resets the log's index, and removes the log when it closes, while the agent goes on writing to the removed file.
"""

from __future__ import annotations

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from memdesk.model.errors import StoreBusyError
from memdesk.storage.databases.sqlite import error_name, file_uri
from memdesk.storage.files.mounts import remote_among

WHY_READ_ONLY = (
    "is read-only here: it is a SQLite database in WAL mode on a remote mount, "
    "where a write can lose the agent's messages. Edit it on the machine that holds it"
)
_TRIES = 5
_LOG_HEADER_BYTES = 32


def is_remote(path: Path) -> bool:
    return bool(remote_among({str(path.resolve())}))


def needs_copy(path: Path) -> bool:
    """Whether it is in WAL mode and on a remote mount."""
    return is_remote(path) and _is_in_wal_mode(path.resolve())


def _is_in_wal_mode(path: Path) -> bool:
    """SQLite is asked, since closing a descriptor of our own would drop the locks that this process holds."""
    if _log_of(path).exists():
        return True
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"{file_uri(path)}?mode=ro&nolock=1", uri=True)) as database:
        try:
            database.execute("PRAGMA schema_version")
        except sqlite3.OperationalError as error:
            return error_name(error) == "CANTOPEN"  # with `nolock`, it refuses WAL before it makes any file
    return False


@contextmanager
def local_copy(location: str, path: Path) -> Iterator[Path]:
    """The database and its log as they were at one commit, in a private folder that goes afterwards."""
    with tempfile.TemporaryDirectory(prefix="memdesk-") as folder:
        copy = Path(folder, "copy.db")
        try:
            is_whole = any(_copy_once(path, copy) for _ in range(_TRIES))
        except OSError as error:
            raise StoreBusyError(location, f"cannot be copied from its remote mount: {error.strerror}") from error
        if not is_whole:
            raise StoreBusyError(location, "is being written without a pause by another program")
        yield copy


def _copy_once(path: Path, copy: Path) -> bool:
    """Returns whether the copy is consistent.

    The log goes last. Unless it was started anew meanwhile, it holds every page that changed under the first copy.
    """
    before = _generation(path)
    shutil.copyfile(path, copy)
    try:
        shutil.copyfile(_log_of(path), _log_of(copy))
    except FileNotFoundError:
        _log_of(copy).unlink(missing_ok=True)
    return _generation(path) == before


def _generation(path: Path) -> bytes | tuple[int, int]:
    """The log's header, which is new at each restart of the log. Without a log, the database's size and time."""
    with suppress(FileNotFoundError), _log_of(path).open("rb") as log:
        if header := log.read(_LOG_HEADER_BYTES):
            return header
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _log_of(path: Path) -> Path:
    return Path(f"{path}-wal")
