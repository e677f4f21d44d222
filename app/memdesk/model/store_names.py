"""Names that tell stores, or sources, of one name apart."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain

from memdesk.model.stores import is_url, short_name

_GAP = "…"


class StoreNames:
    """A store's file name. If another has that name too, the folders in which their paths differ stand before it."""

    def __init__(self, locations: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for location in locations:
            self._by_name[short_name(location)].append(location)
        self._folders: dict[str, str] = {}

    def including(self, others: Iterable[str]) -> StoreNames:
        """For a list that also has folders, or files that are yet to be made."""
        return StoreNames({*others, *chain.from_iterable(self._by_name.values())})

    def of(self, location: str) -> str:
        """Such as `memory.json`, `lab/memory.json` or `lab/…/memory.json`."""
        folders = self._folders_of(location)
        return f"{folders}/{short_name(location)}" if folders else short_name(location)

    def has_namesake(self, location: str) -> bool:
        return bool(self._folders_of(location))

    def briefly(self, location: str) -> str:
        """For beside a title that may already have the file's name: the folders if they matter, or else that name."""
        return self._folders_of(location).removesuffix(f"/{_GAP}") or short_name(location)

    def within(self, text: str, location: str) -> str:
        """The text, with the store's name in place of its bare file name. What it quotes stays as it is."""
        name = self.of(location)
        if name == short_name(location) or name in text:
            return text
        for found in re.finditer(rf"“[^”]*”|(?<![\w/.-])({re.escape(short_name(location))})(?![\w/-])", text):
            if found[1]:
                return text[: found.start()] + name + text[found.end() :]
        return text

    def _folders_of(self, location: str) -> str:
        if not location:  # a line of a plan may stand for no store
            return ""
        if location not in self._folders:
            known = self._by_name.get(short_name(location), [])
            # The history also names stores that have since gone.
            found = telling_folders(known if location in known else [*known, location])
            self._folders |= found if location in known else {location: found[location]}
        return self._folders[location]


@lru_cache(2)
def names_among(locations: tuple[str, ...]) -> StoreNames:
    return StoreNames(locations)


def telling_folders(namesakes: Sequence[str]) -> dict[str, str]:
    """For each location, those of its folders that tell it from the others, with `…` for any in between."""
    folders = {location: _folders_upwards(location) for location in namesakes}
    kept: dict[str, list[str]] = {location: [] for location in folders}
    undecided = [(list(folders), 0)]
    while undecided:
        alike, depth = undecided.pop()
        if len(alike) < 2 or all(len(folders[location]) <= depth for location in alike):
            continue
        by_folder = defaultdict(list)
        for location in alike:
            by_folder["".join(folders[location][depth : depth + 1])].append(location)
        for folder, group in by_folder.items():
            for location in group:
                if len(by_folder) > 1:
                    kept[location].append(folder)
                elif kept[location][-1:] != [_GAP]:
                    kept[location].append(_GAP)
            undecided.append((group, depth + 1))
    return {location: "/".join(reversed(names)) for location, names in kept.items()}


def _folders_upwards(location: str) -> list[str]:
    if is_url(location):
        return [location.partition("://")[0]]
    above = location.rpartition(short_name(location))[0]
    return re.split(r"[/\\]", above)[-2::-1]
