"""Letting tags and comments follow a file to another place, where its records have other ids."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any

from memdesk.formats.base import Format
from memdesk.history.tags import Tags
from memdesk.model.errors import StoreError
from memdesk.model.records import collection_id


def carry_tags(tags: Tags, store_format: Format[Any], path: Path, old: Path, new: Path) -> None:
    """`path` is where the file can be read now."""
    with suppress(StoreError):
        tags.copy(list(zip(_ids(store_format, path, old), _ids(store_format, path, new), strict=False)))


def _ids(store_format: Format[Any], path: Path, place: Path) -> list[str]:
    """Of the file's records and collections, were it at that place."""
    with store_format.connect(str(path), write=False) as backing:
        backing.location = str(place)
        records = list(store_format.parse(backing).records())
    names = dict.fromkeys(record.collection for record in records)
    return [*(record.id for record in records), *(collection_id(str(place), name) for name in names)]
