"""What every format provides."""

from __future__ import annotations

import enum
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import datetime, tzinfo
from pathlib import Path, PurePath
from typing import Any, ClassVar, Generic, TypeVar

from memdesk.formats.pieces import Piece
from memdesk.formats.probe import Probe
from memdesk.model.changes import Create, Edit, Step, Template
from memdesk.model.errors import InvalidEditError, StoreError, StoreMissingError
from memdesk.model.previews import Preview, Question, Unseen
from memdesk.model.records import Collection, FormField, Kind, Record, digest
from memdesk.model.review import Flaw
from memdesk.model.times import parse_time
from memdesk.model.values import FieldPath, Fields, leaves, path_name, printable
from memdesk.storage.backing import Backing
from memdesk.storage.copies import Changer, change_database, change_file, copy_database
from memdesk.storage.database import Database, open_database
from memdesk.storage.servers import Address
from memdesk.storage.settled import read_settled
from memdesk.storage.versions import UNSURE, database_version, file_version, why_read_only

B = TypeVar("B", bound=Backing)

_MOST_WARNINGS = 20
_NEIGHBOURS = 3


class Match(enum.IntEnum):
    """How sure a format is that a file is its own. The surest wins."""

    NO = 0
    BY_FORMAT = 1  # enough only if the user named this format
    POSSIBLE = 2  # enough for a file that the user added by name
    LIKELY = 3
    CERTAIN = 4


class Medium(enum.Enum):
    FILE = enum.auto()
    DATABASE = enum.auto()
    SERVER = enum.auto()


class Document(ABC, Generic[B]):
    """The content of one open store. Its changing methods stage their work and say what they did."""

    def __init__(self, owner: Format[B], backing: B) -> None:
        self.format = owner
        self.backing = backing
        self.location = backing.location
        self._warnings: dict[str, None] = {}
        self.warned = 0
        # What the user should know about the changes that are staged.
        self.advice: list[str] = []

    @abstractmethod
    def records(self) -> Iterable[Record]:
        """Every record, in order within its collection."""

    def pieces(self) -> Sequence[Piece] | None:
        """The same records in pieces, oldest first, for a store that can grow large. Only changed ones are parsed."""
        return None

    def newest(self) -> Iterable[Record]:
        """The last few records as they are at this moment, where that is cheap to know and their ids are stable."""
        return ()

    @abstractmethod
    def collection(self, name: str) -> Collection:
        """How to present the collection that some record names."""

    def standing_collections(self) -> list[str]:
        """The collections that exist even without records."""
        return []

    def whole(self, collection: str) -> Record | None:
        """The entire text as one record, for a collection that is edited as text."""
        return None

    def preview(self, question: Question) -> Preview:
        """What the agent is given. The question names a collection, unless the format `previews_as_a_whole`."""
        return Preview(notes=["Memdesk does not know of an agent that is given this by itself."])

    def unseen_lines(self, question: Question, text: str) -> list[Unseen]:
        """The lines of a text that the agent would not be given, were the question's collection to read so."""
        return []

    def flaws(self) -> Iterable[Flaw]:
        """For Review, if the format `has_flaws`."""
        return ()

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        """Each record as it is now, or None if it is gone. Never a neighbour."""
        present = {record.id: record for record in self.records()}
        return [present.get(record.id) for record in wanted]

    def neighbours(self, added: Sequence[Record]) -> dict[str, list[str]]:
        """For each collection added to, a few of its oldest records: the first to go if it is cleared or summarised."""
        return self.oldest_beside(added, self.records())

    def oldest_beside(self, added: Sequence[Record], among: Iterable[Record]) -> dict[str, list[str]]:
        new = {record.id for record in added}
        found: dict[str, list[str]] = {record.collection: [] for record in added}
        for record in among:
            if record.collection in found and record.id not in new and len(found[record.collection]) < _NEIGHBOURS:
                found[record.collection].append(record.id)
                if all(len(ids) == _NEIGHBOURS for ids in found.values()):
                    break
        return found

    @abstractmethod
    def replace(self, current: Record, fields: Fields) -> list[Step]: ...

    @abstractmethod
    def remove(self, records: Sequence[Record]) -> list[Step]:
        """Also removes what cannot stand without them."""

    @abstractmethod
    def restore(self, record: Record) -> list[Step]:
        """Put a record back, as near to its old place as the store now allows."""

    @abstractmethod
    def create(self, request: Create) -> list[Step]: ...

    def flush(self) -> None:
        """Hand changes that are held in memory to the backing."""

    def warn(self, warning: str) -> None:
        """Name a part of the store that was skipped."""
        self._warnings[printable(warning)] = None
        self.warned += 1

    @property
    def warnings(self) -> list[str]:
        more = len(self._warnings) - _MOST_WARNINGS
        return list(self._warnings)[:_MOST_WARNINGS] + ([f"and {more:,} more"] if more > 0 else [])

    def time(self, value: Any, where: str, *, utc: bool = False, zone: tzinfo | None = None) -> datetime | None:
        moment = parse_time(value, utc=utc, zone=zone)
        if moment is None and value not in (None, ""):
            self.warn(f"{where} has the time “{value}”, which is ambiguous or no time; write it as YYYY-MM-DDThh:mm:ss")
        return moment

    def record(self, kind: Kind, collection: str, identity: str, **attributes: Any) -> Record:
        """`identity` tells the record from the others of its collection, the same way at every reading."""
        for name in ("title", "text", "keywords", "notice", "user", "role", "call"):
            if isinstance(text := attributes.get(name), str) and not text.isascii():
                attributes[name] = printable(text)
        return Record(
            id=digest(self.location, collection, identity),
            kind=kind,
            format=self.format.name,
            store=self.location,
            collection=printable(collection),
            **attributes,
        )


class Format(ABC, Generic[B]):
    """One way in which a framework stores memory."""

    name: ClassVar[str]
    framework: ClassVar[str]
    templates: ClassVar[tuple[Template, ...]] = ()
    medium: ClassVar[Medium] = Medium.FILE
    # Why none of its stores may be written, reading on from a store's name.
    read_only: ClassVar[str | None] = None
    # The endings of text files worth a look. Databases are looked at whatever their name.
    suffixes: ClassVar[tuple[str, ...]] = ()
    # Whether its files are removed in the normal course of things, so that a missing one is no problem.
    comes_and_goes: ClassVar[bool] = False
    # Whether what other processes replace in it is kept.
    has_history: ClassVar[bool] = True
    # Whether the agent draws on all its collections at once.
    previews_as_a_whole: ClassVar[bool] = False
    # Whether the agent treats some messages of a session differently from others.
    has_window: ClassVar[bool] = False
    # Whether Review opens each of its stores for their `flaws`.
    has_flaws: ClassVar[bool] = False

    def usual_places(self) -> Iterable[tuple[str, Path]]:
        """Folders and files to offer at the first start if they exist, each with the name of its agent."""
        return ()

    @abstractmethod
    def detect(self, probe: Probe) -> Match: ...

    @abstractmethod
    def connect(self, location: str, *, write: bool) -> AbstractContextManager[B]:
        """Raises StoreError."""

    @abstractmethod
    def parse(self, backing: B) -> Document[B]:
        """Raises StoreError."""

    @abstractmethod
    def with_text(self, record: Record, text: str) -> Fields:
        """The record's fields with its text replaced, in every place that holds a copy."""

    def consistent(self, before: Fields, after: Fields) -> Fields:
        """Edited fields, with whatever must follow from the edit."""
        return after

    def faults(self, kind: Kind, fields: Fields) -> list[str]:
        """What in these fields would break the framework. An edit may not add to the list."""
        return []

    def form(self, record: Record) -> list[FormField]:
        """The values to offer for editing, most useful first."""
        return [
            FormField(path, path_name(path), value, prose=isinstance(value, str) and (len(value) > 48 or "\n" in value))
            for path, value in leaves(record.fields)
        ]

    def new_field(self, record: Record, name: str) -> FieldPath | None:
        """Where a field that the user adds would go, or None if the framework takes no others."""
        return None

    def summary_edit(self, earlier: Sequence[Record], middle: Sequence[Record], text: str) -> Edit:
        """The edit that puts a summary where `middle` was. `earlier` is one that is kept outside the messages."""
        raise InvalidEditError(f"{self.framework} has no form for a summary here")

    def keeps_stale_copy(self, record: Record) -> bool:
        """Whether a running agent holds this record in RAM, and writes that copy back over an edit."""
        return False

    def is_slot(self, record: Record) -> bool:
        """Whether the agent reuses its place for other records, so that losing it may be mere rotation."""
        return False

    def in_same_place(self, earlier: Record, now: Record) -> bool:
        """For ids that come from content: whether this is the earlier record, and not a new one that reads the same."""
        return all(earlier.extra.get(anchor) == now.extra.get(anchor) for anchor in ("previous", "above"))

    def file_offers(self, sources: Sequence[str], stores: Sequence[str]) -> list[tuple[str, Template]]:
        """The folders in which the user may make a file. `stores` are those of this format."""
        return []

    def name_fault(self, path: PurePath) -> str | None:
        """Why there may not be a new file of this name."""
        return f"{self.framework} makes its own files"

    def why_fixed(self, whole: Record) -> str | None:
        """Why a text may be neither deleted nor renamed."""
        return "only notes can be deleted or renamed as a whole"

    def renamed(self, whole: Record, name: str) -> Record:
        """A text as it would be under another name."""
        raise InvalidEditError(str(self.why_fixed(whole)))

    def moved_to(self, location: str) -> Path | None:
        """Where its agent has put a file that has gone, if it has only moved or packed it."""
        return None

    def companions(self, location: str) -> Iterable[Path]:
        """Other files under the store's folder that belong to its session, and are kept with it."""
        return ()

    def copy_to(self, location: str, target: Path) -> None:
        """A consistent copy, as a file that `copy_format` reads."""
        target.write_bytes(read_settled(Path(location), 5, grows=True).data)

    @property
    def copy_format(self) -> str:
        return self.name

    def change_copy(self, path: Path, change: Changer) -> None:
        """Pass every text of a copy through `change`."""
        change_file(path, change)

    def mended(self, data: bytes) -> tuple[list[str], bytes]:
        """What in the bytes makes the framework fail, and the bytes without it. ValueError if unmendable."""
        return [], data

    def placeholders(self) -> Container[str]:
        """Texts that the framework puts into a new store."""
        return ()

    def start_anew(self, backing: B) -> None:
        """Stage an empty store where one has vanished, if the format can, for records that the user brings back."""

    def version(self, location: str) -> str:
        """Changes whenever the content may have, at far less cost than reading it."""
        return file_version(location)

    def why_read_only(self, location: str) -> str | None:
        return self.read_only or why_read_only(Path(location))

    def refusal(self, location: str) -> StoreError:
        """For a format that is `read_only`."""
        return StoreError(location, f"{self.read_only}, so it cannot be edited")

    def folder(self, location: str) -> Path | None:
        """The folder to lock for writing and to watch for changes."""
        return Path(location).resolve().parent

    def peek(self, location: str) -> AbstractContextManager[Document[B] | None]:
        """A document that is good for `newest` only, and opens at once however large the store."""
        return nullcontext()

    @contextmanager
    def open(self, location: str) -> Iterator[Document[B]]:
        """For reading only."""
        with self.connect(location, write=False) as backing:
            if not backing.exists:
                raise StoreMissingError(location)
            yield self.parse(backing)

    def check(self, kind: Kind, fields: Fields, before: Fields | None = None) -> None:
        known = self.faults(kind, before) if before is not None else []
        if new := [fault for fault in self.faults(kind, fields) if fault not in known]:
            raise InvalidEditError(f"{self.framework} could not use this {kind}: {'; '.join(new)}")


class DatabaseFormat(Format[Database]):
    medium = Medium.DATABASE
    # Whether its documents open without reading any row, and have `newest`.
    grows_by_rows: ClassVar[bool] = False
    # Columns that the agent writes when it merely reads a row.
    renewed: ClassVar[tuple[str, ...]] = ()

    def connect(self, location: str, *, write: bool) -> AbstractContextManager[Database]:
        return open_database(location, write=write, renewed=self.renewed)

    def peek(self, location: str) -> AbstractContextManager[Document[Database] | None]:
        return self.open(location) if self.grows_by_rows else nullcontext()

    def copy_to(self, location: str, target: Path) -> None:
        copy_database(location, target)

    def change_copy(self, path: Path, change: Changer) -> None:
        change_database(path, change)

    def version(self, location: str) -> str:
        return database_version(location)


class ServerFormat(Format[B]):
    """A store that is added by its URL, and polled."""

    schemes: ClassVar[tuple[str, ...]]
    aliases: ClassVar[dict[str, str]] = {}
    default_port: ClassVar[int]
    password_variable: ClassVar[str]
    example: ClassVar[str]
    medium = Medium.SERVER
    # Where its copy lies in a bundle.
    copy_name: ClassVar[str]
    # Whether a URL that names a user must come with a password.
    users_have_passwords: ClassVar[bool] = True

    @abstractmethod
    def location_at(self, address: Address) -> str:
        """The one spelling of the URL, without its password."""

    @abstractmethod
    def accepts(self, address: Address, password: str) -> bool | None:
        """Whether the server takes this password; None if it cannot be asked now."""

    def detect(self, probe: Probe) -> Match:
        return Match.NO

    def version(self, location: str) -> str:
        return UNSURE

    def why_read_only(self, location: str) -> str | None:
        return None

    def folder(self, location: str) -> Path | None:
        return None
