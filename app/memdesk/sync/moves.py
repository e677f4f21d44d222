"""Letting tags and comments follow a file to another place, where its records have other ids."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from memdesk.formats.format import Format
from memdesk.history.sources import Sources
from memdesk.history.tags import Tags
from memdesk.model.errors import StoreError
from memdesk.model.records import collection_id


def follow_move(tags: Tags, sources: Sources, store_format: Format[Any], old: Path, known: Iterable[str]) -> bool:
    """Returns whether a file that has gone lives on in a source, with every `known` record. Its tags are then there."""
    new = store_format.moved_to(str(old))
    if not (new and sources.around(new)):
        return False
    before = ids_in(store_format, new, old)
    if not before or not set(before).issuperset(known):
        return False
    tags.move(list(zip(before, ids_in(store_format, new, new), strict=False)))
    return True


def ids_in(store_format: Format[Any], path: Path, place: Path) -> list[str]:
    """The ids that a file's records and collections would have at that place. There are none if it cannot be read."""
    try:
        with store_format.connect(str(path), write=False) as backing:
            backing.location = str(place)
            records = list(store_format.parse(backing).records())
    except StoreError:
        return []
    names = dict.fromkeys(record.collection for record in records)
    return [*(record.id for record in records), *(collection_id(str(place), name) for name in names)]
