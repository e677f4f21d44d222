"""A mapping: which fields of a home-made store are a record's text, id, time and so on."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import parse_qs, quote, urlencode

from memdesk.model.records import Kind, Record

# What a field can be to a record.
PARTS = ("text", "id", "time", "user", "role", "collection")
# All that a user can choose.
CHOICES = ("records", *PARTS, "kind", "zone")
# Fields that a record has by its place: its key in an object, the keys above its list, and, before a name, a field
# of something that holds it.
KEY, GROUP, ABOVE = "(key)", "(group)", "^"
# The one field of a record that is stored as a bare text or number.
BARE = "value"
# As `records`: the top of a JSON file, or each line or row itself.
TOP = "."
# As `records`: the rows of a table that a JSON file stores by column, or as lists below their headings.
ROWS = "(rows)"

_PREFIX = "mapped-"
_LISTS = ("json", "stale")


class FileType(enum.StrEnum):
    JSON = "json"
    JSON_LINES = "jsonl"
    CSV = "csv"
    SQLITE = "sqlite"

    @property
    def label(self) -> str:
        return {"json": "JSON", "jsonl": "JSON lines", "csv": "CSV", "sqlite": "SQLite"}[self]


class Zone(enum.StrEnum):
    """How a time without a zone is read."""

    LOCAL = "local"
    UTC = "utc"


@dataclass(frozen=True, slots=True, kw_only=True)
class FieldMap:
    """Each part is a dotted path, in which `*` stands for every item. An empty one is a part that the store lacks."""

    file_type: FileType
    records: str = TOP
    text: str = ""
    id: str = ""
    time: str = ""
    user: str = ""
    role: str = ""
    collection: str = ""
    kind: Kind = Kind.FACT
    zone: Zone = Zone.LOCAL
    json: tuple[str, ...] = ()  # the columns that hold JSON
    stale: tuple[str, ...] = ()  # what an edit could leave stale, such as "a vector in the field embedding"
    allow_edits: bool = False

    @property
    def is_locked(self) -> bool:
        return bool(self.stale) and not self.allow_edits

    @property
    def choices(self) -> dict[str, str]:
        return {name: str(getattr(self, name)) for name in CHOICES}

    @property
    def format_name(self) -> str:
        """The name spells out the whole mapping.

        So whatever names a store's format carries it: the sources, the index, the history, a bundle, another process.
        """
        plain = FieldMap(file_type=self.file_type).choices
        pairs = [(name, value) for name, value in self.choices.items() if value != plain[name]]
        pairs += [(name, value) for name in _LISTS for value in getattr(self, name)]
        if self.allow_edits:
            pairs.append(("edits", "allowed"))
        spelled = urlencode(pairs, safe="*^()", quote_via=quote, errors="surrogatepass").replace("%20", "+")
        return f"{_PREFIX}{self.file_type}:{spelled}"


def mapping_named(format_name: str) -> FieldMap | None:
    """The mapping that a format's name spells, or None if it is no such name."""
    start, _, spelled = format_name.partition(":")
    if not start.startswith(_PREFIX):
        return None
    try:
        given = parse_qs(spelled, errors="surrogatepass")
        one: dict[str, Any] = {name: given[name][-1] for name in ("records", *PARTS) if name in given}
        found = FieldMap(
            file_type=FileType(start.removeprefix(_PREFIX)),
            kind=Kind(given.get("kind", [Kind.FACT])[-1]),
            zone=Zone(given.get("zone", [Zone.LOCAL])[-1]),
            json=tuple(given.get("json", ())),
            stale=tuple(given.get("stale", ())),
            allow_edits=given.get("edits") == ["allowed"],
            **one,
        )
    except ValueError:
        return None
    return found if found.text else None


def short_format(format_name: str) -> str:
    """A format's name without the mapping that it may spell."""
    return format_name.partition(":")[0] if format_name.startswith(_PREFIX) else format_name


class SavedMapping(NamedTuple):
    """A mapping that the user has used, with the fields by which a file of the same shape is known.

    One without fields fits any file that it can read.
    """

    format: str
    fields: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class MappingPreview:
    """How a file reads under a mapping, and what else there is to choose."""

    store: str
    mapping: FieldMap
    guessed: tuple[str, ...]  # the choices that the user did not make
    is_saved: bool  # whether those come from a saved mapping, and not from a guess
    places: tuple[str, ...]  # what `records` can be, likeliest first
    fields: dict[str, str]  # what a part can be, each with an example of its values
    records: tuple[Record, ...]  # the first few
    warnings: tuple[str, ...]
    remarks: tuple[str, ...] = ()  # the warnings about the mapping itself, which the store does not repeat

    def as_json(self) -> dict[str, Any]:
        return {
            "store": self.store,
            "format": self.mapping.format_name,
            "map": self.mapping.choices,
            "guessed": list(self.guessed),
            "saved": self.is_saved,
            "stale": list(self.mapping.stale),
            "places": list(self.places),
            "fields": list(self.fields),
            "records": [record.as_json() for record in self.records],
            "warnings": list(self.warnings),
        }
