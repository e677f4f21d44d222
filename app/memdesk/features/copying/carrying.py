"""What a record becomes in another place, which may be of another format."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from memdesk.formats.format import Format
from memdesk.frameworks.all import registry
from memdesk.model.changes import Create, Template
from memdesk.model.errors import InvalidEditError, StoreError
from memdesk.model.mappings import mapping_named
from memdesk.model.records import Kind, Part, Record, is_made_up_key
from memdesk.model.values import as_lines, shown
from memdesk.workspace.locations import PathOrUrl, location_of
from memdesk.workspace.workspace import Workspace

# Where the target has no record of the same kind, the first of these that it has.
_NEAREST = (Kind.FACT, Kind.NOTE, Kind.ENTRY, Kind.CONTEXT, Kind.INSIGHT, Kind.DOCUMENT, Kind.DISCOVERY, Kind.MESSAGE)
_STRUCTURED = (Kind.DISCOVERY, Kind.PROFILE, Kind.ENTRY)
_USER_FIELD = "user_id"


class Target(NamedTuple):
    store: str
    format: str
    collection: str | None = None  # in a Markdown file, the section
    user: str | None = None


def target_at(workspace: Workspace, store: PathOrUrl, collection: str | None, user: str | None) -> Target:
    location = location_of(store)
    store_format = registry.named(workspace.format_of(location))
    if cause := store_format.why_read_only(location):
        raise StoreError(location, f"{cause}, so it cannot be edited")
    return Target(location, store_format.name, (collection or "").strip() or None, (user or "").strip() or None)


def template_for(store_format: Format[Any], kind: Kind) -> Template:
    by_kind = {template.kind: template for template in reversed(store_format.templates) if not template.is_file}
    if not by_kind:
        raise InvalidEditError(f"{store_format.framework} takes no new records in this store")
    return next((by_kind[each] for each in (kind, *_NEAREST) if each in by_kind), next(iter(by_kind.values())))


def request_to_copy(record: Record, target: Target, *, keeps_key: bool = True) -> Create:
    """Raises InvalidEditError for a record that means nothing by itself."""
    if record.part in (Part.CALL, Part.RESULT, Part.REASONING, Part.OTHER):
        raise InvalidEditError("a tool call, its result or a model's reasoning cannot stand by itself")
    source, target_format = registry.named(record.format), registry.named(target.format)
    template = template_for(target_format, record.kind)
    is_alike = source.framework == target_format.framework and template.kind is record.kind
    details = source.details_of(record)
    text = source.text_to_create(record) if is_alike else source.text_elsewhere(record)
    is_only_fields = record.kind in (Kind.DISCOVERY, Kind.PROFILE) or record.text == as_lines(record.fields)
    if is_only_fields and template.kind in _STRUCTURED:
        is_profile = is_alike and record.kind is Kind.PROFILE
        empty = {name: value for name, value in record.fields.items() if is_profile and value in ([], {})}
        text, details = json.dumps({**details, **empty}, ensure_ascii=False), {}
    elif is_only_fields:
        text, details = re.sub(r"\s*\n\s*", "; ", record.text.strip()), {}
    if _needs_its_name(record) and template.kind not in (*_STRUCTURED, Kind.DOCUMENT):
        text = f"{record.title}: {text}"
    stored_user = details.get(_USER_FIELD)
    user = target.user or record.user or (shown(stored_user) if stored_user else None)
    if user and not is_alike and not is_only_fields:
        details = {**details, _USER_FIELD: user}  # for a format that knows no users
    # In another user's hands, a record belongs to another collection.
    keeps_collection = is_alike and not (target.user and template.user) and bool(template.collection)
    collection = target.collection or (record.collection if keeps_collection else None)
    if template.kind is Kind.MESSAGE and record.kind is Kind.MESSAGE:
        collection = collection or record.collection
    return Create(
        store=target.store,
        format=target.format,
        kind=template.kind,
        text=text,
        key=_key_for(record, template, target, keeps_key),
        collection=collection if template.collection else None,
        user=target.user or (None if target.collection and template.collection else user),  # a collection may name one
        role=record.role if record.role in template.roles else None,
        time=record.time,
        details=details,
    )


def _needs_its_name(record: Record) -> bool:
    """`units: eV` does. A sentence under a numbered key, such as `fact-7`, does not."""
    is_numbered_sentence = record.kind is Kind.ENTRY and record.title[-1:].isdigit() and len(record.text.split()) > 3
    has_name = record.kind in _STRUCTURED and bool(record.title) and not is_made_up_key(record.title)
    return has_name and not is_numbered_sentence


def _key_for(record: Record, template: Template, target: Target, keeps_key: bool) -> str | None:
    if template.has_sections:
        if target.collection and not template.collection:  # then the user has named a section
            return target.collection
        has_section = record.kind in (Kind.NOTE, Kind.CONTEXT, Kind.INSIGHT)
        return record.title if has_section and record.title else None
    if template.kind is Kind.EPISODE:
        return record.title or None
    if record.identity.isdecimal() and mapping_named(target.format):  # it numbers its own records
        return None
    stored_texts = [value for value in record.fields.values() if isinstance(value, str)]
    is_stored = record.identity in (record.title, *stored_texts)
    if not is_stored or record.identity == record.text or record.kind is Kind.MESSAGE:
        return None  # it has no key of its own
    is_name = record.identity == record.title and not is_made_up_key(record.title)
    return (record.identity or None) if keeps_key or is_name else None
