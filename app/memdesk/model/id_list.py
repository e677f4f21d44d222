"""A list of ids as one text, which crosses a pipe and is compared or searched at the speed of C."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import overload

WIDTH = 18


class IdList(Sequence[str]):
    def __init__(self, ids: Iterable[str] = (), *, spelled: str | None = None) -> None:
        """`spelled` has each id padded with spaces to WIDTH."""
        self._spelled = "".join(each.ljust(WIDTH) for each in ids) if spelled is None else spelled

    def __len__(self) -> int:
        return len(self._spelled) // WIDTH

    @overload
    def __getitem__(self, place: int) -> str: ...
    @overload
    def __getitem__(self, place: slice) -> list[str]: ...
    def __getitem__(self, place: int | slice) -> str | list[str]:
        if isinstance(place, slice):
            start, stop, _ = place.indices(len(self))
            return self._spelled[start * WIDTH : stop * WIDTH].split()
        start = range(len(self))[place] * WIDTH
        return self._spelled[start : start + WIDTH].rstrip()

    def __iter__(self) -> Iterator[str]:
        return iter(self._spelled.split())

    def __eq__(self, other: object) -> bool:
        return self._spelled == other._spelled if isinstance(other, IdList) else list(self) == other

    def __contains__(self, identifier: object) -> bool:
        return self.find(identifier) is not None

    def find(self, identifier: object) -> int | None:
        if not (isinstance(identifier, str) and identifier):
            return None
        place = self._spelled.find(identifier.ljust(WIDTH))
        while place > 0 and place % WIDTH:
            place = self._spelled.find(identifier.ljust(WIDTH), place + 1)
        return place // WIDTH if place >= 0 else None

    def runs(self, spans: Iterable[tuple[int, int]]) -> IdList:
        return IdList(spelled="".join(self._spelled[start * WIDTH : end * WIDTH] for start, end in spans))
