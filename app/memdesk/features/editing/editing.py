"""Adding, changing and deleting records."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from memdesk.features.editing.collections import members_now
from memdesk.features.editing.note_files import deleting_file, in_folder, interim_name, making_file, renaming_file
from memdesk.features.editing.typed_text import fields_of
from memdesk.features.feature import Feature
from memdesk.features.tables.cell_texts import converted, habit_in_index
from memdesk.frameworks.all import registry
from memdesk.model.changes import TEXT, Change, Create, Delete, Draft, Edit, Saved, Update
from memdesk.model.counts import counted
from memdesk.model.errors import InvalidEditError, StoreError
from memdesk.model.records import Kind, Record
from memdesk.model.stores import short_name
from memdesk.model.values import FieldPath, Fields, as_stored, parse_path, path_name, value_at, with_value
from memdesk.workspace.locations import PathOrUrl, location_of
from memdesk.workspace.planning import line_for, new_plan
from memdesk.workspace.plans import Plan


class EditingFeature(Feature):
    """Each record comes as the user last saw it, so that a change by someone else is noticed."""

    def edit(self, record: Record, *, text: str | None, values: Mapping[str, Any]) -> Change | None:
        """Replace a record's text, or fields named by dotted paths."""
        fields = record.fields
        if text is not None and text != record.text:
            fields = registry.named(record.format).with_text(record, text)
        for path, value in values.items():
            fields = with_value(fields, _path_named(record, path, fields), as_stored(value, path))
        return self.commit([Update(record, fields)])

    def save(self, draft: Draft) -> Saved:
        fields = fields_of(self._workspace, draft)
        change = self.commit([Update(draft.base, fields)])
        written = (change.steps[0].after if change else None) or draft.base
        return Saved(change, replace(written, fields=fields, text=draft.typed.get(TEXT, written.text)))

    def convert(self, record: Record, path: FieldPath, to: str) -> Change | None:
        """Give one value another type."""
        name = registry.named(record.format).column_name(path_name(path)) or path_name(path)
        value = converted(value_at(record.fields, path), to, habit_in_index(self._workspace, name))
        return self.commit([Update(record, with_value(record.fields, path, value))])

    def commit(self, edits: Sequence[Edit]) -> Change | None:
        """Make edits that are already worked out, such as those that settle a conflict."""
        return self._workspace.commit(edits)

    def request_for(
        self,
        store: PathOrUrl,
        text: str,
        *,
        kind: str | None,
        key: str | None,
        collection: str | None,
        role: str | None,
        user: str | None,
    ) -> Create:
        """What `create` needs to add this text to a store. At a free path, it is a request for a new file."""
        location = location_of(store)
        if request := making_file(self._workspace, location, text):
            return request
        store_format = registry.named(self._workspace.format_of(location))
        if store_format.read_only:
            raise store_format.refusal(location)
        kinds = [template.kind for template in store_format.templates]
        if not kinds or (kind and kind not in kinds):
            raise InvalidEditError(f"{location} takes new records of these kinds: {', '.join(kinds) or 'none'}")
        return Create(
            store=location,
            format=store_format.name,
            text=text,
            kind=Kind(kind) if kind else None,
            key=key,
            collection=collection,
            role=role,
            user=user,
        )

    def create(self, request: Create) -> Change:
        """The change's first record is the new one."""
        names_a_folder = request.is_file and Path(request.store).is_dir()
        change = self.commit([in_folder(request) if names_a_folder else request])
        if change is None:
            raise InvalidEditError(f"{request.store} already holds that")
        return change

    def delete(self, records: Sequence[Record]) -> Change | None:
        return self.commit([Delete(record) for record in records])

    def plan_deleting(self, ids: Sequence[str]) -> Plan:
        """The id of a session or a file stands for all records in it."""
        records = self._workspace.records_in_rows(ids)
        for store, format_name in {(record.store, record.format) for record in records}:
            if cause := registry.named(format_name).why_read_only(store):
                raise StoreError(store, f"{cause}, so nothing was deleted")
        title = f"Delete {counted(len(records), 'record')}?"
        return new_plan(title, [line_for(record, None, short_name(record.store)) for record in records])

    def clear(self, store: PathOrUrl, collection: str | None, user: str | None) -> Change | None:
        """Delete every record of a collection, or of a user."""
        return self.delete(members_now(self._workspace, location_of(store), collection, user))

    def rename_file(self, store: PathOrUrl, collection: str | None, name: str) -> Change | None:
        location = location_of(store)
        if interim := interim_name(self._workspace, location, collection, name):
            self.commit(renaming_file(self._workspace, location, collection, interim))
            location, collection = str(Path(location).with_name(interim)), None
        return self.commit(renaming_file(self._workspace, location, collection, name))

    def delete_file(self, store: PathOrUrl, collection: str | None) -> Change | None:
        return self.commit(deleting_file(self._workspace, location_of(store), collection))


def _path_named(record: Record, name: str, fields: Fields) -> FieldPath:
    """A stored path, or else a field by the name that the window and the record's text give it."""
    store_format = registry.named(record.format)
    if name not in fields:
        if labelled := [field.path for field in store_format.form(record) if field.label == name]:
            return labelled[0]
        if "." not in name and (path := store_format.new_field(record, name)):
            return path
    return parse_path(name, fields)
