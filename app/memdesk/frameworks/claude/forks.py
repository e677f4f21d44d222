"""Which lines of a session repeat another session's. A fork starts with a copy of all that went before."""

from __future__ import annotations

import re
from collections import defaultdict
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from memdesk.model.values import Fields, object_in, shown, value_at
from memdesk.storage.files.births import birth_time
from memdesk.storage.files.textfile import FileStart
from memdesk.storage.files.versions import file_version

_SESSION_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_UUID = re.compile(rb'"uuid": ?"([^"]+)"')
_FIRST_BYTES, _MOST_BYTES = 1 << 16, 1 << 28


class Fork:
    def __init__(self, path: Path) -> None:
        self._path, self._name = path, path.stem
        self._is_session = bool(_SESSION_ID.fullmatch(self._name))

    def copied_from(self, line: Fields) -> str:
        """The id of the session that had this line first. Releases differ in whether a copy still names it."""
        if not (self._is_session and "uuid" in line):
            return ""
        named = _session_of(line)
        if named != self._name:
            return named if _SESSION_ID.fullmatch(named) else ""
        # Sessions that are no forks can share a line of Claude Code's own, such as its caveat about commands.
        return "" if line.get("isMeta") else self._in_older_sessions.get(shown(line["uuid"]), "")

    @cached_property
    def _in_older_sessions(self) -> dict[str, str]:
        folder, found = self._path.parent, dict[str, str]()
        alike = _by_first_line(folder, file_version(str(folder)) or object()).get(_first_uuid(self._path), [])
        ordered = sorted({*alike, self._path}, key=lambda path: (birth_time(path) or 0, path.name))
        for path in reversed(ordered[: ordered.index(self._path)]):
            uuids = _UUID.findall(FileStart(str(path), _MOST_BYTES).data)
            found |= dict.fromkeys((uuid.decode(errors="replace") for uuid in uuids), path.stem)
        return found


def _session_of(line: Fields) -> str:
    fork = line.get("forkedFrom")
    return shown((value_at(fork, ("sessionId",)) if isinstance(fork, dict) else line.get("sessionId")) or "")


@lru_cache(64)
def _by_first_line(folder: Path, _version: object) -> dict[str, list[Path]]:
    """A folder's sessions, by the uuid that they start with. `_version` only renews the cache."""
    found = defaultdict(list)
    for path in folder.glob("*.jsonl"):
        if _SESSION_ID.fullmatch(path.stem) and (uuid := _first_uuid(path)):
            found[uuid].append(path)
    return found


def _first_uuid(path: Path) -> str:
    """Empty if the session has no line yet, or says itself that it starts with a copy."""
    with suppress(LookupError):
        return _lasting_first_uuid(path)
    return ""


@lru_cache(16384)
def _lasting_first_uuid(path: Path) -> str:
    """Raises LookupError where the answer may yet change, so that it is not cached."""
    data = FileStart(str(path), _FIRST_BYTES).data
    if not (found := _UUID.search(data)):
        raise LookupError
    line = object_in(data[data.rfind(b"\n", 0, found.start()) + 1 :].partition(b"\n")[0])
    return "" if line and _session_of(line) != path.stem else found[1].decode(errors="replace")
