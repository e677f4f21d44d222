"""Telling from a store's file that someone put it back, where an agent would have written it anew."""

from __future__ import annotations

import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from memdesk.formats.format import Format
from memdesk.formats.media import FileMedium, ServerMedium
from memdesk.model.errors import StoreError
from memdesk.model.watches import Watch
from memdesk.storage.files.births import birth_time
from memdesk.storage.files.git import GitTraces, git_traces

# How far a file's time can lag behind the clock: one tick of the system, or of a disk that counts in seconds.
_FINE_TICK, _COARSE_TICK = 0.02, 2.1
# A file server's clock may be a little ahead of ours.
_CLOCK_SLACK = 60.0
# An agent that saves by rename fills its new file within this time.
_LONGEST_SAVE = 2.0


class FileSigns:
    """One look at a store's file, for any number of its watches."""

    def __init__(self, store_format: Format[Any], location: str) -> None:
        self._format = store_format
        self._medium = store_format.medium
        self._location = location

    def why_put_back(self, watch: Watch, stood_at: float = 0.0) -> str:
        """Why the file seems to have been put back from an older copy, or "" if it does not.

        `stood_at` is a later time at which the edit is known to have stood.
        """
        now, modified = time.time(), self._modified
        if now < watch.written.ended:
            return "the clock has been set back since, so it is not known which came first"
        if modified is None:
            return ""
        if modified > now + _CLOCK_SLACK:
            return "the file is dated in the future, so it is not known which came first"
        if modified < watch.written.began - (_COARSE_TICK if modified.is_integer() else _FINE_TICK):
            return "the file is older than your edit, as when a backup is restored"
        if isinstance(self._git, StoreError):
            return f"the file {self._git.cause}, and git may have put it there"
        if self._git.has_content:
            return "git has this very version of the file, and may have put it there"
        if self._git.checked_out > max(watch.written.ended, stood_at):
            return "git has checked out or staged the file since"
        return ""

    def why_not_the_agents(self, watch: Watch) -> str:
        """Why the last write does not look like the agent's. Empty if the file was saved as its framework saves it."""
        if self._format.agent_saves_by_rename() and self._was_written_in_place(watch):
            return "the file was written in place, as by a copy or an editor, and its agent never does that"
        if not self._is_spelled_as_by_agent:
            return "the file is not laid out as its agent writes it"
        return ""

    def _was_written_in_place(self, watch: Watch) -> bool:
        """Whether the file was made well before its last write, or is still the one that our edit made."""
        # In this order, a file that is replaced between the two looks cannot seem older than its last write.
        modified = self._modified
        born = birth_time(self._path)
        if born is None or modified is None:
            return False
        ended = watch.written.ended
        return modified - born > _LONGEST_SAVE or (born < ended - _FINE_TICK and modified > ended)

    @cached_property
    def _is_spelled_as_by_agent(self) -> bool:
        return self._format.is_spelled_as_by_agent(self._location)

    @cached_property
    def _path(self) -> Path:
        return Path(self._location).resolve()

    @cached_property
    def _modified(self) -> float | None:
        """When the store was last written.

        A database's log counts, unless it is the empty one that any reader makes.
        """
        if isinstance(self._medium, ServerMedium):
            return None
        times = []
        for path in (self._path, Path(f"{self._path}-wal")):
            with suppress(OSError):
                if (status := path.stat()).st_size or path == self._path:
                    times.append(status.st_mtime)
        return max(times, default=None)

    @cached_property
    def _git(self) -> GitTraces | StoreError:
        try:
            # Closing a descriptor of our own would drop the locks that this process holds on a database.
            return git_traces(self._path, read_content=isinstance(self._medium, FileMedium))
        except StoreError as error:
            return error
