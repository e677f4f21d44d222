"""What every format provides."""

from __future__ import annotations

import enum
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import datetime
from pathlib import Path
from typing import Generic

from memdesk.formats.document import B, Document
from memdesk.formats.media import FileMedium, Medium
from memdesk.formats.probe import Probe
from memdesk.model.changes import Step, Template
from memdesk.model.errors import InvalidEditError, StoreError, StoreMissingError
from memdesk.model.records import FormField, Kind, Record
from memdesk.model.times import is_time
from memdesk.model.values import FieldPath, Fields, leaves, path_name, with_value
from memdesk.storage.backing import Patch


class Match(enum.IntEnum):
    """How sure a format is that a file is its own. The surest wins."""

    NO = 0
    BY_FORMAT = 1  # enough only if the user named this format
    POSSIBLE = 2  # enough for a file that the user added by name
    LIKELY = 3
    CERTAIN = 4


def form_of(fields: Fields) -> list[FormField]:
    """An input for each value, in their stored order."""
    return [
        FormField(path, path_name(path), value, prose=isinstance(value, str) and (len(value) > 48 or "\n" in value))
        for path, value in leaves(fields)
    ]


class Format(ABC, Generic[B]):
    """One way in which a framework stores memory: how to detect it, how to parse it, and the rules for editing it.

    A format does more if it inherits the protocols in `recall.py`, `notes.py`, `repairs.py` and `chat/summaries.py`.
    """

    # Its name in commands and on disk, which must not change.
    name: str
    # Its name in the window.
    framework: str
    # The kinds of record that a user may add.
    templates: tuple[Template, ...] = ()
    medium: Medium = FileMedium()
    # Why none of its stores may be written. The text continues a sentence that starts with a store's name.
    read_only: str | None = None
    # The endings of the text files to examine. Databases are examined whatever their name.
    suffixes: tuple[str, ...] = ()
    # How the names of its agent's temporary files start. Such files are never examined.
    temporary_prefixes: tuple[str, ...] = ()
    # Whether its agent normally deletes files, so that a missing one is no problem.
    comes_and_goes: bool = False
    # Whether the history keeps what other processes replace in its stores.
    has_history: bool = True
    # Whether it keeps a vector of each text, which its documents can make anew with an `embedder`.
    has_vectors: bool = False
    # Fields that hold text which is not in their record's own. Review looks there for secrets too.
    unshown_fields: tuple[str, ...] = ()
    # The field in which a fact names the conversation that it was drawn from. Remember fills it in.
    conversation_field: str | None = None

    def usual_places(self) -> Iterable[tuple[str, Path]]:
        """Folders and files to offer at the first start if they exist, each with the name of its agent."""
        return ()

    @abstractmethod
    def detect(self, probe: Probe) -> Match: ...

    @abstractmethod
    def connect(self, location: str, *, write: bool) -> AbstractContextManager[B]:
        """Open a store's backing, for reading or for writing. Raises StoreError."""

    @abstractmethod
    def parse(self, backing: B) -> Document[B]:
        """Turn an open store into a document. Raises StoreError."""

    @abstractmethod
    def with_text(self, record: Record, text: str) -> Fields:
        """The record's fields with its text replaced, in every place that holds a copy."""

    def consistent(self, before: Fields, after: Fields) -> Fields:
        """The fields after an edit, with any other changes that the edit makes necessary."""
        return after

    def faults(self, kind: Kind, fields: Fields) -> list[str]:
        """What in these fields would break the framework. An edit may not add to the list."""
        return []

    def form(self, record: Record) -> list[FormField]:
        """The values to offer for editing, most useful first."""
        return form_of(record.fields)

    def framework_of(self, record: Record) -> str:
        """The framework that wrote a record. Several can share one database."""
        return self.framework

    def column_name(self, path: str) -> str | None:
        """What a table and a query call the field at this dotted path. None if it is no column, and keeps its path."""
        return path

    def new_field(self, record: Record, name: str) -> FieldPath | None:
        """Where a field that the user adds would go, or None if the framework takes no others."""
        return None

    def key_field(self, record: Record) -> str | None:
        """The field by whose change the record is renamed, if there is one."""
        return None

    def details_of(self, record: Record) -> Fields:
        """What a record holds besides its text, key, user, role and time, to go with it to another store."""
        told = (record.text, record.identity, record.user, record.role)
        details: Fields = {}
        for path, value in leaves(record.fields):
            is_told = isinstance(value, str) and value in told
            if not (is_told or value in (None, "", [], {}) or is_time(value, record.time)):
                details = with_value(details, (str(path[0]).removesuffix("_json"), *path[1:]), value)
        return details

    def text_to_create(self, record: Record) -> str:
        """The text from which a document of this format makes the same record again."""
        return record.text

    def text_elsewhere(self, record: Record) -> str:
        """The text, with whatever it needs to mean the same in a store of another format."""
        return record.text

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
        """Whether the file is laid out as its agent writes it. True if that is not known."""
        return True

    def is_slot(self, record: Record) -> bool:
        """Whether the agent reuses this record's place for newer records, so that its loss may be routine."""
        return False

    def in_same_place(self, earlier: Record, now: Record) -> bool:
        """For ids that come from content: whether this is the earlier record, and not a new one that reads the same."""
        return all(earlier.extra.get(anchor) == now.extra.get(anchor) for anchor in ("previous", "above"))

    def structure_steps(self, old: Record, new: Record | None) -> list[Step]:
        """The steps between two versions of a whole text for the parts that are no record, such as headings."""
        return []

    def moved_to(self, location: str) -> Path | None:
        """Where its agent has put a file that has gone, if it has only moved or packed it."""
        return None

    def companions(self, location: str) -> Iterable[Path]:
        """Other files under the store's folder that belong to its session, and are kept with it."""
        return ()

    def tool_outputs(self, location: str) -> Iterable[Path]:
        """Files beside a session, in which its agent keeps long results of tools. They are no records."""
        return ()

    def notice_on(self, location: str) -> str:
        """What a reader should know about a store, from its surroundings as they are now. It must be quick."""
        return ""

    def placeholders(self) -> Container[str]:
        """Texts that the framework puts into a new store."""
        return ()

    def bare_text(self, record: Record) -> str:
        """The record's text without what the framework adds to each one, such as the day on which it was saved."""
        return record.text

    def saved_at(self, record: Record) -> datetime | None:
        """When the record was first saved, if the store says so."""
        return None if record.inferred else record.time

    def conversation_id(self, collection: str) -> str:
        """What the framework calls a session, and other records may name it by."""
        return collection

    def start_anew(self, backing: B) -> None:
        """Stage an empty store where one has vanished, if the format can, for records that the user brings back."""

    def why_read_only(self, location: str) -> str | None:
        return self.read_only or self.medium.why_read_only(location)

    def refusal(self, location: str) -> StoreError:
        """The error with which a `read_only` format refuses an edit."""
        return StoreError(location, f"{self.read_only}, so it cannot be edited")

    def peek(self, location: str) -> AbstractContextManager[Document[B] | None]:
        """Open a store at once, however large, for `Document.newest` only. Gives None if the format cannot."""
        return nullcontext()

    @contextmanager
    def open(self, location: str) -> Iterator[Document[B]]:
        """Open a store as a document, for reading only. Raises StoreError."""
        with self.connect(location, write=False) as backing:
            if not backing.exists:
                raise StoreMissingError(location)
            yield self.parse(backing)

    def check(self, kind: Kind, fields: Fields, before: Fields | None = None) -> None:
        known = self.faults(kind, before) if before is not None else []
        if new := [fault for fault in self.faults(kind, fields) if fault not in known]:
            raise InvalidEditError(f"{self.framework} could not use this {kind}: {'; '.join(new)}")
