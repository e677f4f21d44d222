"""One scan's changes to the list of what its source skips."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from memdesk.frameworks.lookalikes import as_notes
from memdesk.index.scan_notes import ScanNotes
from memdesk.model.skipped import Skipped
from memdesk.model.values import printable


class Skipping:
    def __init__(self, notes: ScanNotes, source: str) -> None:
        self._notes, self._source = notes, source
        self._known = notes.skipped_in(source)
        self._changes: dict[str, Skipped | None] = {}

    def note(self, path: str, skipped: Skipped | None) -> None:
        """None says that the path is not skipped, or does not look like memory."""
        skipped = skipped and replace(skipped, reason=printable(skipped.reason), source=self._source)
        if skipped != self._changes.get(path, self._known.get(path)):
            self._changes[path] = skipped

    def note_imports(self, outside: Mapping[Path, Path]) -> None:
        """Replace the files outside the source that its stores import. Each comes with its importer."""
        inside = self._source.rstrip(os.sep) + os.sep
        for path in self._known:
            if path != self._source and not path.startswith(inside) and Path(path) not in outside:
                self.note(path, None)
        for target, importer in outside.items():
            if printable(path := str(target)) == path:
                self.note(path, as_notes(path, f"is imported by {importer.name}, but lies outside that file's source"))

    def save(self, gone: Iterable[str]) -> None:
        for path in gone:
            self.note(path, None)
        self._notes.note_skipped(self._source, self._changes)
