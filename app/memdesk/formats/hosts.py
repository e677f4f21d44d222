"""The format and the document of a database with tenants. They hand each record to the tenant that owns it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import cached_property, partial
from itertools import groupby
from pathlib import PurePath
from typing import TypeVar

from memdesk.formats.chat.summaries import Summaries
from memdesk.formats.document import Document
from memdesk.formats.format import Format
from memdesk.formats.notes import NoteFiles
from memdesk.formats.older_versions import OlderVersions
from memdesk.formats.pieces import Piece
from memdesk.formats.recall import Recall, preview_of, unseen_lines_of
from memdesk.formats.tenants import Tenant, present, replay_for
from memdesk.model.changes import Create, Edit, Step, Template
from memdesk.model.errors import InvalidEditError, StoreError
from memdesk.model.previews import Preview, Question, Unseen
from memdesk.model.records import Collection, FormField, Kind, Record
from memdesk.model.values import FieldPath, Fields
from memdesk.storage.backing import Patch
from memdesk.storage.databases.tables import Tables
from memdesk.storage.finding import TextFinder

T = TypeVar("T", bound=Tables)
Answer = TypeVar("Answer")
_NO_TABLE = "has no table for this kind of record; its agent makes that"


class Host(Format[T], Summaries, NoteFiles, OlderVersions):
    # Why a database without any tenant cannot be read. It continues a sentence that starts with the store's name.
    why_vacant: str

    def __init__(self, tenants: Sequence[Tenant]) -> None:
        self.tenants = tenants
        first_of_kind: dict[Kind, Template] = {}
        for template in (template for tenant in tenants for template in tenant.templates):
            first_of_kind.setdefault(template.kind, template)
        self.templates = tuple(first_of_kind.values())
        self.has_vectors = any(tenant.has_vectors for tenant in tenants)
        self.renewed = tuple(column for tenant in tenants for column in tenant.renewed)

    def tenant_of(self, record: Record) -> Tenant:
        """A record whose collection has no lead, such as one that is being imported, goes by its kind."""
        return max(self.tenants, key=lambda each: (each.owns(record), each.takes(record.kind), _rank(each, record)))

    def parse(self, backing: T) -> Document[T]:
        return HostDocument(self, backing)

    def replay(self, backing: T, patch: Patch, steps: Sequence[Step]) -> bool:
        own = defaultdict[Tenant, list[Step]](list)
        for step in steps:
            own[self.tenant_of(step.record)].append(step)
        return replay_for(present(self.tenants, backing.tables), backing, patch, own.__getitem__)

    def faults(self, kind: Kind, fields: Fields) -> list[str]:
        """Fields do not say whose they are, so these are faults for any tenant. The document asks the right one."""
        found = [tenant.faults(kind, fields) for tenant in self.tenants if tenant.takes(kind)]
        return found[0] if found and all(found) else []

    def framework_of(self, record: Record) -> str:
        return self.tenant_of(record).framework

    def with_text(self, record: Record, text: str) -> Fields:
        return self.tenant_of(record).with_text(record, text)

    def form(self, record: Record) -> list[FormField]:
        return self.tenant_of(record).form(record)

    def new_field(self, record: Record, name: str) -> FieldPath | None:
        return self.tenant_of(record).new_field(record, name)

    def key_field(self, record: Record) -> str | None:
        return self.tenant_of(record).key_field(record)

    def details_of(self, record: Record) -> Fields:
        return self.tenant_of(record).details_of(record)

    def text_to_create(self, record: Record) -> str:
        return self.tenant_of(record).text_to_create(record)

    def text_elsewhere(self, record: Record) -> str:
        return self.tenant_of(record).text_elsewhere(record)

    def keeps_stale_copy(self, record: Record) -> bool:
        return self.tenant_of(record).keeps_stale_copy(record)

    def bare_text(self, record: Record) -> str:
        return self.tenant_of(record).bare_text(record)

    def saved_at(self, record: Record) -> datetime | None:
        return self.tenant_of(record).saved_at(record)

    def structure_steps(self, old: Record, new: Record | None) -> list[Step]:
        return self.tenant_of(old).structure_steps(old, new)

    def conversation_id(self, collection: str) -> str:
        named = [each for each in self.tenants if each.takes(Kind.MESSAGE) and collection.startswith(each.lead)]
        return max(named, key=lambda each: len(each.lead)).conversation_id(collection) if named else collection

    def older_places(self, location: str, finder: TextFinder) -> list[str]:
        with self.connect(location, write=False) as backing:
            tenants = present(self.tenants, backing.tables)
            places = [place for tenant in tenants for place in tenant.older_places(backing, finder)]
            if guarded := _guarded(tenants, backing):
                places.append(f"could not be searched in the rows that a row-level security policy on {guarded} hides")
            if denied := _denied(self.tenants, backing):
                places.append(f"could not be searched in {denied}, which this user may not read")
            return places

    def forget_in_older(self, location: str, finder: TextFinder) -> bool:
        writing = partial(self.connect, location, write=True)
        with self.connect(location, write=False) as backing:
            written = [each.forget_in_older(backing, finder, writing) for each in present(self.tenants, backing.tables)]
        return any(written)

    def summary_edit(self, earlier: Sequence[Record], middle: Sequence[Record], text: str) -> Edit:
        if not isinstance(tenant := self.tenant_of(middle[0]), Summaries):
            raise InvalidEditError(f"{tenant.framework} has no form for a summary here")
        return tenant.summary_edit(earlier, middle, text)

    def new_files(self, sources: Sequence[str], stores: Sequence[str]) -> list[tuple[str, Template]]:
        return []

    def name_fault(self, path: PurePath) -> str | None:
        return "this format keeps its notes in a database"

    def why_fixed(self, whole: Record) -> str | None:
        tenant = self.tenant_of(whole)
        return tenant.why_fixed(whole) if isinstance(tenant, NoteFiles) else "this is no note"

    def renamed(self, whole: Record, name: str) -> Record:
        if not isinstance(tenant := self.tenant_of(whole), NoteFiles):
            raise InvalidEditError("only notes can be renamed")
        return tenant.renamed(whole, name)


def _guarded(tenants: Sequence[Tenant], backing: Tables) -> str:
    tables = (table for tenant in tenants for table in tenant.tables_in(backing.tables))
    return ", ".join(table for table in tables if table in backing.guarded)


def _denied(tenants: Sequence[Tenant], backing: Tables) -> str:
    layout = {**backing.tables, **backing.denied}
    return ", ".join(table for tenant in tenants for table in tenant.tables_in(layout) if table in backing.denied)


def _rank(tenant: Tenant, record: Record) -> int:
    """Of several that own a record, the one with the longest lead comes first."""
    return len(tenant.lead) if tenant.owns(record) else 0


class HostDocument(Document[T], Recall):
    format: Host[T]

    def __init__(self, owner: Host[T], backing: T) -> None:
        super().__init__(owner, backing)
        self._tenants = present(owner.tenants, backing.tables)
        if not self._tenants:
            raise StoreError(self.location, owner.why_vacant)
        self._opened: dict[Tenant, Document[Tables]] = {}
        if guarded := _guarded(self._tenants, backing):
            self.warn(f"a row-level security policy on {guarded} may hide rows from this user")
        if denied := _denied(owner.tenants, backing):
            self.warn(f"this user may not read {denied}, so the memory there is not shown")

    def _part(self, tenant: Tenant) -> Document[Tables]:
        """A tenant's document. It is opened at its first use, since some read all their rows at once."""
        if tenant not in self._tenants:
            raise InvalidEditError(f"{self.location} {_NO_TABLE}")
        if tenant not in self._opened:
            part = self._opened[tenant] = tenant.parse(self.backing)
            for warning in part.own_warnings:
                self.warn(warning)
            part.warn = self.warn  # type: ignore[method-assign]
        part = self._opened[tenant]
        part.known_pieces, part.embedder = self.known_pieces, self.embedder
        if len(part.taken_back) < len(self.taken_back):
            part.taken_back.update(self.taken_back)
        return part

    @cached_property
    def _parts(self) -> list[Document[Tables]]:
        return list(map(self._part, self._tenants))

    def _part_of(self, record: Record) -> Document[Tables]:
        return self._part(self.format.tenant_of(record))

    def _tenant_for(self, collection: str | None, kind: Kind | None = None) -> Tenant:
        """The tenant whose lead the name has, or else the first that fits."""
        name, fitting = collection or "", [each for each in self._tenants if kind is None or each.takes(kind)]
        if not fitting:
            raise InvalidEditError(f"{self.location} {_NO_TABLE}")
        named = sorted((each for each in fitting if name.startswith(each.lead)), key=lambda each: len(each.lead))
        if len(named) > 1 and named[0].has_collection(self.backing, name):
            return named[0]
        return named[-1] if named else fitting[0]

    def _by_part(self, records: Sequence[Record]) -> list[tuple[Document[Tables], list[Record]]]:
        groups = defaultdict[Tenant, list[Record]](list)
        for record in records:
            groups[self.format.tenant_of(record)].append(record)
        return [(self._part(tenant), own) for tenant, own in groups.items()]

    def _for_each(
        self, records: Sequence[Record], ask: Callable[[Document[Tables], list[Record]], Sequence[Answer]]
    ) -> dict[int, Answer]:
        """The answer for each record, by its `id()`. There is none for a record whose tables have gone."""
        here = [record for record in records if self.format.tenant_of(record) in self._tenants]
        return {
            id(record): answer
            for part, own in self._by_part(here)
            for record, answer in zip(own, ask(part, own), strict=True)
        }

    def records(self) -> Iterator[Record]:
        return (record for part in self._parts for record in part.records())

    def pieces(self) -> list[Piece] | None:
        each = [part.pieces() for part in self._parts]
        return None if None in each else [piece for pieces in each for piece in pieces or ()]

    def newest(self) -> Iterator[Record]:
        return (record for part in self._parts for record in part.newest())

    def collection(self, name: str) -> Collection:
        return self._part(self._tenant_for(name)).collection(name)

    def standing_collections(self) -> list[str]:
        return [name for part in self._parts for name in part.standing_collections()]

    def whole(self, collection: str) -> Record | None:
        return self._part(self._tenant_for(collection)).whole(collection)

    def preview(self, question: Question) -> Preview:
        return preview_of(self._part(self._tenant_for(question.collection)), question)

    def unseen_lines(self, question: Question, text: str) -> list[Unseen]:
        return unseen_lines_of(self._part(self._tenant_for(question.collection)), question, text)

    def find(self, wanted: Sequence[Record]) -> list[Record | None]:
        found = self._for_each(wanted, lambda part, own: part.find(own))
        return [found.get(id(record)) for record in wanted]

    def twins_of(self, lost: Sequence[Record]) -> list[list[Record]]:
        found = self._for_each(lost, lambda part, own: part.twins_of(own))
        return [found.get(id(record), []) for record in lost]

    def is_back(self, gone: Record, found: Record) -> bool:
        return self._part_of(found).is_back(gone, found)

    def is_move(self, step: Step) -> bool:
        return self.format.tenant_of(step.record) in self._tenants and self._part_of(step.record).is_move(step)

    def neighbours(self, added: Sequence[Record]) -> dict[str, list[str]]:
        return {name: ids for part, own in self._by_part(added) for name, ids in part.neighbours(own).items()}

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        groups = defaultdict[Tenant, list[tuple[Record, Fields]]](list)
        for current, fields in updates:
            tenant = self.format.tenant_of(current)
            tenant.check(current.kind, fields, current.fields)
            groups[tenant].append((current, tenant.consistent(current.fields, fields)))
        return [step for tenant, own in groups.items() for step in self._part(tenant).replace_all(own)]

    def remove(self, records: Sequence[Record]) -> list[Step]:
        return [step for part, own in self._by_part(records) for step in part.remove(own)]

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        return [step for part, own in self._by_part(records) for step in part.restore_all(own)]

    def create(self, request: Create) -> list[Step]:
        return self._part(self._tenant_to_create(request)).create(request)

    def _tenant_to_create(self, request: Create) -> Tenant:
        has_messages = any(tenant.takes(Kind.MESSAGE) for tenant in self._tenants)
        has_lead = any(each.lead and (request.collection or "").startswith(each.lead) for each in self._tenants)
        implied = Kind.MESSAGE if request.role and has_messages and not has_lead else None
        return self._tenant_for(request.collection, request.kind or implied)

    def create_each(self, requests: Sequence[Create]) -> Iterator[list[Step] | InvalidEditError]:
        for _, run in groupby(requests, lambda each: (each.collection, each.kind, bool(each.role))):
            alike = list(run)
            try:
                part = self._part(self._tenant_to_create(alike[0]))
            except InvalidEditError as error:
                yield from [error] * len(alike)
            else:
                yield from part.create_each(alike)

    def embed_ahead(self, edits: Sequence[Edit]) -> None:
        def tenant_of(edit: Edit) -> Tenant:
            return self._tenant_to_create(edit) if isinstance(edit, Create) else self.format.tenant_of(edit.expected)

        for tenant in (tenant for tenant in self._tenants if tenant.has_vectors):
            self._part(tenant).embed_ahead([edit for edit in edits if tenant_of(edit) is tenant])

    def flush(self) -> None:
        for part in self._opened.values():
            part.flush()
        self.advice = [sentence for part in self._opened.values() for sentence in part.advice]
        for part in self._opened.values():
            self.leftovers |= part.leftovers
