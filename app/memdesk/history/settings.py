"""The user's choices, shared by every window and command."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from sqlalchemy import bindparam, select

from memdesk.history.database import HistoryDatabase
from memdesk.history.session_schedules import is_valid_row
from memdesk.history.statements import upsert
from memdesk.history.tables import SETTINGS
from memdesk.model.errors import MemdeskError
from memdesk.model.mappings import SavedMapping
from memdesk.model.records import PINNED
from memdesk.model.review import tags_in
from memdesk.model.searches import Meaning, SavedSearch
from memdesk.model.summaries import Endpoint
from memdesk.model.values import is_number

_DEFAULT_KEPT_MB = 256
_DEFAULT_LABELS, _MOST_LABELS = ("good", "bad", "unsure"), 9
# With a store's location, the name of a setting.
EMBEDDER = "embedder "
_GET = select(SETTINGS.c.value).where(SETTINGS.c.name == bindparam("name"))


def check_kept_mb(size: float) -> None:
    if not 0 <= size <= 1e9:
        raise MemdeskError("the size to keep is a number of megabytes, 0 or more")


def check_expiry_days(days: int) -> None:
    if not 1 <= days <= 36500:
        raise MemdeskError("the number of days is from 1 to 36500")


def labels_in(typed: Sequence[str]) -> list[str]:
    """Raises MemdeskError unless each can have a number key."""
    labels = list(dict.fromkeys(tag for text in typed for part in text.split(",") for tag in tags_in(part)))
    if not 1 <= len(labels) <= _MOST_LABELS or PINNED in labels:
        raise MemdeskError(f"give from 1 to {_MOST_LABELS} labels, none of them “{PINNED}”")
    return labels


def read_setting(name: str, stored: str) -> Any:
    """Parse a stored setting. Raises ValueError or TypeError if it is damaged."""
    value = json.loads(stored)
    if name in ("kept_mb", "expiry_days"):
        is_valid = is_number(value) and (0 if name == "kept_mb" else 1) <= value <= 1e9
    elif name in ("reports_dropped", "watched_since"):
        is_valid = is_number(value) and 0 <= value <= 1e10
    elif name in ("never_reapplied", "temporary_sources", "redacted_words", "labels"):
        is_valid = isinstance(value, list) and all(isinstance(each, str) for each in value)
    elif name == "endpoint" or name.startswith(EMBEDDER):
        endpoint = Endpoint(**value)
        is_valid = isinstance(endpoint.url, str) and isinstance(endpoint.model, str) and is_number(endpoint.timeout)
    elif name == "searches":
        is_valid = all(isinstance(each, list) and isinstance(SavedSearch(*each).query, str) for each in value)
    elif name == "mappings":
        saved = [SavedMapping(*each) for each in value]
        is_valid = all(isinstance(f, list) and all(isinstance(text, str) for text in (n, *f)) for n, f in saved)
    elif name == "meaning":
        is_valid = isinstance(value, list) and isinstance(Meaning(*value).model, str)
    elif name.startswith("preview "):
        is_valid = isinstance(value, dict)
    else:
        is_valid = is_valid_row(name, value)
    if not is_valid:
        raise ValueError(f"the setting {name} cannot be {stored}")
    return value


class Settings:
    def __init__(self, database: HistoryDatabase) -> None:
        self._database = database

    def kept_mb(self) -> float:
        """The size limit, in megabytes, on the history of other processes' writes."""
        return float(self._get("kept_mb", _DEFAULT_KEPT_MB))

    def set_kept_mb(self, size: float) -> None:
        check_kept_mb(size)
        self._set("kept_mb", size)

    def never_reapplied(self) -> list[str]:
        """The stores in which an overwritten edit is applied again only if the user asks."""
        return list(self._get("never_reapplied", []))

    def set_reapplying(self, store: str, wanted: bool) -> None:
        others = [other for other in self.never_reapplied() if other != store]
        self._set("never_reapplied", others if wanted else [*others, store])

    def preview_options(self, store: str) -> dict[str, Any]:
        return dict(self._get(f"preview {store}", {}))

    def set_preview_options(self, store: str, options: Mapping[str, Any]) -> None:
        self._set(f"preview {store}", dict(options))

    def expiry_days(self) -> int:
        return int(self._get("expiry_days", 30))

    def set_expiry_days(self, days: int) -> None:
        check_expiry_days(days)
        self._set("expiry_days", days)

    def endpoint(self) -> Endpoint:
        return Endpoint(**self._get("endpoint", {}))

    def set_endpoint(self, endpoint: Endpoint) -> None:
        self._set("endpoint", asdict(endpoint))

    def embedder_of(self, store: str) -> Endpoint:
        return Endpoint(**self._get(EMBEDDER + store, {}))

    def embedders(self) -> dict[str, Endpoint]:
        """By store, for those that have one."""
        rows = self._database.rows(select(SETTINGS.c.name).where(SETTINGS.c.name.startswith(EMBEDDER)))
        stores = [name.removeprefix(EMBEDDER) for (name,) in rows]
        return {store: endpoint for store in stores if (endpoint := self.embedder_of(store)).url}

    def set_embedder(self, store: str, endpoint: Endpoint) -> None:
        self._set(EMBEDDER + store, asdict(endpoint))

    def searches(self) -> list[SavedSearch]:
        return [SavedSearch(*stored) for stored in self._get("searches", [])]

    def set_search(self, search: SavedSearch, wanted: bool) -> None:
        others = [other for other in self.searches() if other.query != search.query]
        self._set("searches", [*others, search] if wanted else others)

    def mappings(self) -> list[SavedMapping]:
        """The last one used comes first."""
        return [SavedMapping(*stored) for stored in self._get("mappings", [])]

    def save_mapping(self, mapping: SavedMapping) -> None:
        self._set("mappings", [mapping, *(other for other in self.mappings() if other != mapping)])

    def meaning(self) -> Meaning:
        return Meaning(*self._get("meaning", []))

    def set_meaning(self, meaning: Meaning) -> None:
        self._set("meaning", meaning)

    def redacted_words(self) -> list[str]:
        return list(self._get("redacted_words", []))

    def set_redacted_words(self, words: Sequence[str]) -> None:
        self._set("redacted_words", list(words))

    def labels(self) -> list[str]:
        """In the order of their number keys."""
        return list(self._get("labels", _DEFAULT_LABELS))

    def set_labels(self, labels: Sequence[str]) -> None:
        self._set("labels", labels_in(labels))

    def temporary_sources(self) -> list[str]:
        """Those that a program opened in the system's temporary folder. Each goes when its files do."""
        return list(self._get("temporary_sources", []))

    def set_temporary_sources(self, locations: Sequence[str]) -> None:
        self._set("temporary_sources", list(locations))

    def reports_dropped(self) -> float:
        """When agents last had to drop reports that no Memdesk had taken in."""
        return float(self._get("reports_dropped", 86400))  # Windows has no local time for the first hours of 1970

    def set_reports_dropped(self, moment: float) -> None:
        self._set("reports_dropped", moment)

    def watched_since(self) -> float | None:
        """When the first source was added, if a release that notes it did so."""
        return float(self._get("watched_since", 0)) or None

    def note_first_source(self) -> None:
        if self.watched_since() is None:
            self._set("watched_since", time.time())

    def _get(self, name: str, default: Any) -> Any:
        rows = self._database.rows(_GET, name=name)
        return read_setting(name, rows[0][0]) if rows else default

    def _set(self, name: str, value: Any) -> None:
        self._database.run(upsert(SETTINGS), name=name, value=json.dumps(value))
