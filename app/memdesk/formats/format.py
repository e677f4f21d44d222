"""What every format provides."""

from __future__ import annotations

import enum
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path, PurePath
from typing import ClassVar, Generic

from memdesk.formats.document import B, Document
from memdesk.formats.probe import Probe
from memdesk.model.changes import Edit, Step, Template
from memdesk.model.errors import InvalidEditError, StoreError, StoreMissingError
from memdesk.model.records import FormField, Kind, Record
from memdesk.model.values import FieldPath, Fields, leaves, path_name
from memdesk.storage.backing import Patch
from memdesk.storage.copies import Changer, change_file
from memdesk.storage.files.settled import read_settled
from memdesk.storage.files.swap import why_not_replaceable
from memdesk.storage.files.versions import file_version, why_read_only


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

    def replay(self, backing: B, patch: Patch, steps: Sequence[Step]) -> bool:
        """Stage an undo's patch, which makes these steps. False if the records must be changed back one by one."""
        return backing.replay(patch)

    def keeps_stale_copy(self, record: Record) -> bool:
        """Whether a running agent holds this record in RAM, and writes that copy back over an edit."""
        return False

    def agent_saves_by_rename(self) -> bool:
        """Whether the agent always writes a new file and renames it, so that a write in place is someone else's."""
        return False

    def is_spelled_as_by_agent(self, location: str) -> bool:
        """False only if the agent would never lay its file out in this way."""
        return True

    def is_slot(self, record: Record) -> bool:
        """Whether the agent reuses its place for other records, so that losing it may be mere rotation."""
        return False

    def in_same_place(self, earlier: Record, now: Record) -> bool:
        """For ids that come from content: whether this is the earlier record, and not a new one that reads the same."""
        return all(earlier.extra.get(anchor) == now.extra.get(anchor) for anchor in ("previous", "above"))

    def structure_steps(self, old: Record, new: Record | None) -> list[Step]:
        """Between two versions of a whole text: the steps for what belongs to no record, such as its headings."""
        return []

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
        cause = self.read_only or why_read_only(Path(location))
        return cause or (why_not_replaceable(Path(location)) if self.medium is Medium.FILE else None)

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
