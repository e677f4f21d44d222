"""The formats that Memdesk knows, by name, and choosing one for a file."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from memdesk.formats.databases import ServerFormat
from memdesk.formats.format import Format, Match
from memdesk.formats.probe import Probe
from memdesk.model.errors import MemdeskError, NotFoundError
from memdesk.model.mappings import mapping_named

log = logging.getLogger(__name__)


class Registry(Mapping[str, Format[Any]]):
    """In order: the built-in formats, the plug-ins, and those added later. Plug-ins are loaded at the first use.

    A user's mapping is a format too. It is not listed, but found by its name, which spells it out.
    """

    def __init__(self, built_in: Iterable[Format[Any]]) -> None:
        self._built_in = list(built_in)
        self._temporary_prefixes: tuple[str, ...] | None = None

    @cached_property
    def _formats(self) -> dict[str, Format[Any]]:
        formats = {each.name: each for each in self._built_in}
        for entry in entry_points(group="memdesk.formats"):
            try:
                plugin = entry.load()()
                if formats.setdefault(plugin.name, plugin) is not plugin:
                    log.warning("The format plug-in %s was left out: the name %s is taken", entry.name, plugin.name)
            except Exception:
                log.exception("The format plug-in %s could not be loaded", entry.name)
        return formats

    def __getitem__(self, name: str) -> Format[Any]:
        found = self._formats.get(name) or _mapped(name)
        if found is None:
            raise KeyError(name)
        return found

    def __iter__(self) -> Iterator[str]:
        return iter(self._formats)

    def __len__(self) -> int:
        return len(self._formats)

    def add(self, new: Format[Any]) -> None:
        """Add a format, for this process only."""
        if new.name in self:
            raise MemdeskError(f"there is already a format “{new.name}”")
        # A new dict, because another thread may be going through the old one.
        self._formats = {**self._formats, new.name: new}
        self._temporary_prefixes = None

    def remove(self, name: str) -> None:
        gone = self.named(name)
        self._formats = {key: each for key, each in self._formats.items() if each is not gone}
        self._temporary_prefixes = None

    def named(self, name: str) -> Format[Any]:
        """Raises NotFoundError, with a message for the user."""
        if name not in self:
            raise NotFoundError(f"there is no format “{name}”; the formats are: {', '.join(self)}")
        return self[name]

    def is_read_only(self, name: str) -> bool:
        return name in self and bool(self[name].read_only)

    def copy_reader(self, name: str) -> Format[Any]:
        """The format that reads a copy of a store of this format."""
        return self.named(self.named(name).medium.copy_format or name)

    def detect(self, probe: Probe, *, at_least: Match, only: str | None = None) -> Format[Any] | None:
        """The format that is surest of a file; of equally sure ones, the first."""
        candidates = [self.named(only)] if only else self._formats.values()
        best, match = max(((each, _match(each, probe)) for each in candidates), key=lambda pair: pair[1])
        return best if match >= at_least else None

    def servers(self) -> list[ServerFormat[Any]]:
        return [each for each in self.values() if isinstance(each, ServerFormat)]

    def usual_places(self) -> dict[Path, str]:
        """Where agents usually keep their memory, each place with its agent's name. A place need not exist."""
        places: dict[Path, str] = {}
        for each in self.values():
            try:
                places |= {Path(place): name for name, place in each.usual_places()}
            except Exception:
                log.exception("The format %s could not name its places", each.name)
        return places

    def temporary_prefixes(self) -> tuple[str, ...]:
        """How the names of the agents' temporary files start. It is cached, because a scan asks for every file."""
        if self._temporary_prefixes is None:
            self._temporary_prefixes = tuple({prefix for each in self.values() for prefix in each.temporary_prefixes})
        return self._temporary_prefixes


@lru_cache(256)
def _mapped(name: str) -> Format[Any] | None:
    if (mapping := mapping_named(name)) is None:
        return None
    from memdesk.formats.mapped.format import MappedFormat  # most commands need none

    return MappedFormat(mapping)


def _match(candidate: Format[Any], probe: Probe) -> Match:
    """A fault in one format must not hide a file from the others."""
    try:
        return candidate.detect(probe)
    except Exception:
        log.exception("The format %s failed on %s", candidate.name, probe.path)
        return Match.NO
