"""Reading vectors from the files of Chroma's index, where they go once its log has been pruned. It never writes."""

from __future__ import annotations

import struct
from functools import cached_property
from pathlib import Path

from memdesk.frameworks.mem0 import pickles

# hnswlib's header: its version, where the rows start, the room, the rows, a row's size, and where in a row the label
# and the vector start.
_HEADER = struct.Struct("<I6Q")
_LABEL = struct.Struct("<Q")


class IndexFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @cached_property
    def _places(self) -> dict[str, tuple[int, int]]:
        """For each id, where its vector starts and how many bytes it has. Empty if the files cannot be read."""
        try:
            labels = pickles.loads((self._folder / "index_metadata.pickle").read_bytes())["id_to_label"]
            version, _, _, rows, size, label, vector = _HEADER.unpack_from((self._folder / "header.bin").read_bytes())
            if version != 1 or not vector < label < size:
                return {}
            starts = {}
            with (self._folder / "data_level0.bin").open("rb", buffering=0) as file:
                for row in range(0, rows * size, size):
                    file.seek(row + label)
                    starts[_LABEL.unpack(file.read(_LABEL.size))[0]] = row + vector
            return {name: (starts[number], label - vector) for name, number in labels.items() if number in starts}
        except (OSError, ValueError, TypeError, KeyError, AttributeError, struct.error):
            return {}

    def vector_of(self, identifier: str) -> bytes | None:
        if identifier not in self._places:
            return None
        start, length = self._places[identifier]
        try:
            with (self._folder / "data_level0.bin").open("rb") as file:
                file.seek(start)
                return file.read(length)
        except OSError:
            return None
