"""The recent messages of running agents. Each session is a file in our folder, and a source while it is locked."""

from __future__ import annotations

import json
import uuid
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from memdesk.history.sources import Sources
from memdesk.model.stores import Source

FORMAT = "memdesk-session"


def begin(home: Path, sources: Sources, user: str) -> tuple[Path, BaseFileLock]:
    (home / "sessions").mkdir(mode=0o700, exist_ok=True)
    path = home.resolve() / "sessions" / f"live-{uuid.uuid4().hex[:8]}.json"
    (lock := _lock(path)).acquire()
    path.touch(mode=0o600)
    path.write_text(json.dumps({"user": user, "interactions": []}), encoding="utf-8")
    sources.add(Source(str(path), FORMAT))
    return path, lock


def end(sources: Sources, path: Path, lock: BaseFileLock) -> None:
    sources.remove(str(path))
    path.unlink(missing_ok=True)
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()


def end_abandoned(home: Path, sources: Sources) -> None:
    """End the sessions whose program was killed."""
    for source in sources.all():
        path = Path(source.location)
        if source.format == FORMAT and path.parent == home.resolve() / "sessions":
            with suppress(Timeout):
                (lock := _lock(path)).acquire(blocking=False)
                end(sources, path, lock)


def _lock(path: Path) -> BaseFileLock:
    return FileLock(path.with_suffix(".lock"), mode=0o600, thread_local=False)
