"""Optional: files that an agent reads only because another file imports them."""

from __future__ import annotations

import os
from abc import abstractmethod
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Protocol, runtime_checkable

_MOST_HOPS = 5  # no agent follows more


@runtime_checkable
class Imports(Protocol):
    """For a `Format` whose files import others. Those become stores of it too, though it does not detect them."""

    @abstractmethod
    def imports_of(self, path: Path) -> Iterable[Path]:
        """The text files that this one names, whether they exist or not. Every scan asks, so it must be quick."""


def imported_by(
    files: Iterable[Path],
    imports_of: Callable[[Path], Iterable[Path]],
    inside: Path,
    outside: dict[Path, Path] | None = None,
) -> set[Path]:
    """The real paths of all that these files lead to. A file from a stranger must not lead out of `inside`.

    `outside` is given the files that were left out for that reason, each with one that imports it.
    """
    found: set[Path] = set()
    top = os.path.realpath(inside)
    for _ in range(_MOST_HOPS):
        named = {Path(os.path.realpath(target)): file for file in sorted(files) for target in imports_of(file)}
        present = set(filter(os.path.isfile, named.keys() - found))
        files = {path for path in present if path.is_relative_to(top)}
        found |= files
        if outside is not None:
            outside.update((path, named[path]) for path in present - files)
    return found
