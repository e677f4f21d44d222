"""One open store, as records."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from memdesk.formats.pieces import Piece
from memdesk.model.changes import Create, Edit, Leftover, Step
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import Collection, Kind, Record, digest
from memdesk.model.times import parse_time
from memdesk.model.twins import has_no_key, is_said_again, twins_of
from memdesk.model.values import Fields, printable
from memdesk.storage.backing import Backing
from memdesk.storage.embedder import Embedder

if TYPE_CHECKING:
    from memdesk.formats.format import Format

B = TypeVar("B", bound=Backing)

_MOST_WARNINGS = 20
_MOST_REMEMBERED = 100_000  # so that a file of nothing but bad lines cannot fill the memory
_NEIGHBOURS = 3


class Document(ABC, Generic[B]):
    """The content of one open store. Its changing methods stage their work and say what they did."""

    def __init__(self, owner: Format[B], backing: B) -> None:
        self.format = owner
        self.backing = backing
        self.location = backing.location
        self._warnings: dict[str, None] = {}
        self._only_counted = 0
        self.warned = 0
        # What the user should know about the changes that are staged.
        self.advice: list[str] = []
        # Where those changes leave an old text behind, each with the sentence of `advice` that says so.
        self.leftovers: dict[str, Leftover] = {}
        # The steps that the edits take back, by the id that each left, for a format that keeps more than the fields.
        self.taken_back: dict[str, Step] = {}
        # The digests of the pieces that the index has from earlier readings.
        self.known_pieces: frozenset[str] = frozenset()
        # For a real write to a format that `has_vectors`. A rehearsal has none.
        self.embedder: Embedder | None = None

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

    def parts_to_move(self, copies: Sequence[Record], kept: Record) -> dict[str, list[Record]]:
        """When duplicates are merged: for each copy's id, what it holds and `kept` lacks, as records to restore in
        `kept`.
        """
        return {}

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        """Each wanted record as it is now, or None if it is gone. A neighbour is never returned in its place."""
        present = {record.id: record for record in self.records()}
        return [present.get(record.id) for record in wanted]

    def is_back(self, gone: Record, found: Record) -> bool:
        """Whether what `find` gave for a deleted record is that record again, and not another that reads the same."""
        return found.id == gone.id and not is_said_again(gone, found)

    def is_move(self, step: Step) -> bool:
        """Whether the step only took its record to a place where it means something else. An edit moves it back."""
        return False

    def twins_of(self, lost: Sequence[Record]) -> list[list[Record]]:
        """For each record that `find` did not find, the records that read the same.

        One of them may be it, under a new id.
        """
        return twins_of(lost, self.records() if any(map(has_no_key, lost)) else ())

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
    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        """Give records new fields. They come last first, so that one which grows does not move the rest."""

    @abstractmethod
    def remove(self, records: Sequence[Record]) -> list[Step]:
        """Delete the records, and any that cannot stand without them, such as a tool call's result."""

    @abstractmethod
    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        """Put records back, as near to their old places as the store now allows. They come in their old order."""

    @abstractmethod
    def create(self, request: Create) -> list[Step]: ...

    def create_each(self, requests: Sequence[Create]) -> Iterator[list[Step] | InvalidEditError]:
        """For each request: its steps, or why it cannot be made. Override it to take fewer passes."""
        for request in requests:
            try:
                yield self.create(request)
            except InvalidEditError as error:
                yield error

    def embed_ahead(self, edits: Sequence[Edit]) -> None:
        """Ask the embedder for what these edits will need. It is called before the store is locked."""

    def flush(self) -> None:
        """Hand changes that are held in memory to the backing."""

    def advise(self, sentence: str, leftover: Leftover | None = None) -> None:
        """Tell the user something about the staged changes, once. `leftover` says where they leave an old text."""
        if sentence not in self.advice:
            self.advice.append(sentence)
        if leftover:
            self.leftovers[sentence] = leftover

    def warn(self, warning: str) -> None:
        """Name a part of the store that was skipped."""
        if len(self._warnings) < _MOST_REMEMBERED:
            self._warnings[printable(warning)] = None
        else:
            self._only_counted += 1
        self.warned += 1

    @property
    def own_warnings(self) -> list[str]:
        """All that `warn` has been told, without the backing's."""
        return list(self._warnings)

    @property
    def warnings(self) -> list[str]:
        more = len(self._warnings) + self._only_counted - _MOST_WARNINGS
        skipped = list(self._warnings)[:_MOST_WARNINGS] + ([f"and {more:,} more"] if more > 0 else [])
        return self.backing.warnings() + skipped

    def time(self, value: Any, where: str, *, zone: tzinfo | None = None) -> datetime | None:
        moment = parse_time(value, zone=zone)
        if moment is None and value not in (None, ""):
            self.warn(f"{where} has the time “{value}”, which is ambiguous or no time; write it as YYYY-MM-DDThh:mm:ss")
        return moment

    def record(self, kind: Kind, collection: str, identity: str, **attributes: Any) -> Record:
        """Make a record of this store. `identity` must be unique in its collection, and the same at every reading."""
        return new_record(self.format.name, self.location, kind, collection, identity, **attributes)


def new_record(format_name: str, store: str, kind: Kind, collection: str, identity: str, **attributes: Any) -> Record:
    for name in ("title", "text", "keywords", "notice", "user", "role", "call"):
        if isinstance(text := attributes.get(name), str) and not text.isascii():
            attributes[name] = printable(text)
    return Record(
        id=digest(store, collection, identity),
        kind=kind,
        format=format_name,
        store=store,
        collection=printable(collection),
        identity=identity,
        **attributes,
    )
