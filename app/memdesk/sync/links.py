"""Which links a scan follows, and the other paths by which a file is reached."""

from __future__ import annotations

import os
from functools import cached_property
from pathlib import Path

from memdesk.index.scan_notes import Link, ScanNotes
from memdesk.model.values import printable


class Links:
    """The links of one scan, with those that earlier scans followed."""

    def __init__(self, notes: ScanNotes, source: str) -> None:
        self._notes, self._source = notes, source
        self._followed: dict[str, str] = {}

    @cached_property
    def _earlier(self) -> list[Link]:
        return [link for link in self._notes.links() if os.path.realpath(link.path) == link.target]

    def _own(self) -> dict[str, str]:
        return {link.path: link.target for link in self._earlier if link.source == self._source} | self._followed

    def leads_somewhere_new(self, path: str) -> bool:
        """Whether a link to a folder leads to a place that this source does not already cover."""
        target = Path(os.path.realpath(path))
        others = (place for link, place in self._own().items() if link != path and os.path.isdir(place))  # noqa: PTH112
        covered = [os.path.realpath(self._source), os.path.realpath(Path(path).parent), *others]
        return not any(target.is_relative_to(place) or Path(place).is_relative_to(target) for place in covered)

    def follow(self, path: str) -> None:
        if printable(target := os.path.realpath(path)) == target:
            self._followed[path] = target

    def other_paths(self, path: str) -> list[str]:
        """The file's real path, and those through the links that any source has followed."""
        links = {link.path: link.target for link in self._earlier} | self._followed
        if not links:
            return []
        real = os.path.realpath(path)
        through = [
            link + real.removeprefix(target)
            for link, target in links.items()
            if real == target or real.startswith(target + os.sep)
        ]
        return [other for other in (real, *through) if other != path and printable(other) == other]

    def save(self) -> None:
        if self._followed:
            self._notes.note_links(self._source, self._own())
