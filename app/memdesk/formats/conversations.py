"""Shared by the stores that hold many conversations, each of which is read and written as one list."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from memdesk.formats.chat.transcripts import Transcript
from memdesk.formats.document import B, Document
from memdesk.formats.format import Format
from memdesk.formats.grouping import by_collection, updates_by_collection
from memdesk.model.changes import Create, Step
from memdesk.model.errors import InvalidEditError
from memdesk.model.records import Record
from memdesk.model.values import Fields


class ConversationsDocument(Document[B]):
    def __init__(self, owner: Format[B], backing: B) -> None:
        super().__init__(owner, backing)
        self._open: dict[str, Transcript] = {}
        self._changed: dict[str, Transcript] = {}

    @abstractmethod
    def names(self) -> list[str]:
        """The collections."""

    @abstractmethod
    def read(self, name: str) -> Transcript:
        """One conversation as it is stored. It is empty if there is none of that name."""

    @abstractmethod
    def write(self, name: str, transcript: Transcript) -> None:
        """Stage a conversation that has been changed."""

    @abstractmethod
    def new_message(self, name: str, request: Create) -> Fields:
        """The message to append to a conversation. Raises InvalidEditError."""

    def name_for(self, collection: str) -> str:
        """The collection that a user means."""
        return collection

    def conversation(self, name: str) -> Transcript:
        if name not in self._open:
            self._open[name] = self.read(name)
        return self._open[name]

    def changing(self, name: str) -> Transcript:
        return self._changed.setdefault(name, self.conversation(name))

    def records(self) -> Iterator[Record]:
        return (record for name in self.names() for record in (self._open.get(name) or self.read(name)).records)

    def _records_beside(self, records: Iterable[Record]) -> Iterator[Record]:
        return (record for name in {each.collection for each in records} for record in self.conversation(name).records)

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        present = {record.id: record for record in self._records_beside(wanted)}
        return [present.get(record.id) for record in wanted]

    def neighbours(self, added: Sequence[Record]) -> dict[str, list[str]]:
        return self.oldest_beside(added, self._records_beside(added))

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        groups = updates_by_collection(updates)
        return [step for name, own in groups.items() for step in self.changing(name).replace_all(own)]

    def remove(self, records: Sequence[Record]) -> list[Step]:
        return [step for name, own in by_collection(records).items() for step in self.changing(name).remove(own)]

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        return [step for name, own in by_collection(records).items() for step in self.changing(name).restore_all(own)]

    def create(self, request: Create) -> list[Step]:
        (outcome,) = self.create_each([request])
        if isinstance(outcome, InvalidEditError):
            raise outcome
        return outcome

    def create_each(self, requests: Sequence[Create]) -> Iterator[list[Step] | InvalidEditError]:
        """Messages for one conversation go in together, since it is read again after each change."""
        for _, run in groupby(requests, lambda request: request.collection):
            name, made = "", list[Fields | InvalidEditError]()
            for request in run:
                try:
                    name = self.name_for(request.collection) if request.collection else self._only_name()
                    made.append(self.new_message(name, request))
                except InvalidEditError as error:
                    made.append(error)
            steps = iter(self._append(name, [each for each in made if isinstance(each, dict)]))
            yield from (each if isinstance(each, InvalidEditError) else [next(steps)] for each in made)

    def _append(self, name: str, messages: list[Fields]) -> list[Step]:
        if not messages:
            return []
        transcript = self.changing(name)
        transcript.messages = [*transcript.messages, *messages[:-1]]
        return transcript.append(messages[-1])

    def _only_name(self) -> str:
        if len(names := self.names()) != 1:
            known = f", such as: {', '.join(names[:10])}" if names else ""
            raise InvalidEditError(f"name the session as the collection{known}")
        return names[0]

    def flush(self) -> None:
        for name, transcript in self._changed.items():
            self.write(name, transcript)
        self._changed.clear()
