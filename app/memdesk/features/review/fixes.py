"""The fix for each finding, as the lines of a preview."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from memdesk.features.correcting.correcting import choice_for
from memdesk.features.editing.collections import format_of
from memdesk.features.review.checks import FLAW, flaws_of, repair_of
from memdesk.features.review.conflicts import conflicts
from memdesk.frameworks.all import format_named
from memdesk.index.lookup import records_by_id
from memdesk.model.changes import Create, Delete, Restore, Step
from memdesk.model.errors import ConflictError
from memdesk.model.records import Kind, Record
from memdesk.model.review import Check, Choice, Finding
from memdesk.model.stores import short_name
from memdesk.model.values import Fields, leaves, path_name, same, with_value
from memdesk.text.quantities import Quantity
from memdesk.text.secrets import masked_fields, secrets_of_record
from memdesk.workspace.side_effects import side_effects
from memdesk.workspace.workspace import Workspace
from memdesk.writing.transaction import bytes_step


def fix_of(workspace: Workspace, finding: Finding, keep: str | None = None) -> list[Choice]:
    """`keep` is the record that stays of a duplicate or a conflict; by default the first."""
    choices = _edits_for(workspace, finding, keep)
    return choices + side_effects(workspace, choices)


def _edits_for(workspace: Workspace, finding: Finding, keep: str | None) -> list[Choice]:
    keeps_one = finding.check in (Check.DUPLICATE, Check.CONFLICT)
    if finding.key.startswith(FLAW) and not keeps_one:
        flaws = flaws_of(finding.store, format_of(workspace, finding.store))
        edits = next((flaw.edits for found, flaw in flaws if found.key == finding.key), ())
        return list(map(_choice_of, edits))
    if not finding.records:
        _, repair, old = repair_of(finding.store, format_of(workspace, finding.store))
        return [Choice(short_name(finding.store), finding.reason, bytes_step(repair, old), repair)] if repair else []
    known = records_by_id(workspace.index, finding.records)
    records = [known[identifier] for identifier in finding.records if identifier in known]
    if finding.check is Check.SECRET:
        return [choice for record in records if (choice := _without_secrets(record))]
    if keeps_one:
        if (kept := keep or finding.records[0]) not in known:
            raise ConflictError("the record to keep has changed since the check; check again")
        corrected = dict(_corrected(records, kept)) if finding.check is Check.CONFLICT else {}
        choices = [
            choice_for(r, corrected.get(r.id, r.fields) if r.kind is Kind.DISCOVERY else None, short_name(r.store))
            for r in records
            if r.id != kept
        ]
        return _with_parts_moved(choices, known[kept])
    return [choice_for(record, None, short_name(record.store)) for record in records]


def _with_parts_moved(choices: list[Choice], kept: Record) -> list[Choice]:
    """What only a deleted copy holds, such as an entity's observations, goes to the record that stays."""
    copies = [c.edit.expected for c in choices if isinstance(c.edit, Delete) and c.edit.expected.store == kept.store]
    if not copies:
        return choices
    with format_named(kept.format).open(kept.store) as document:
        parts = document.parts_to_move(copies, kept)
    return [replace(choice, also=tuple(map(Restore, parts.get(choice.step.record.id, ())))) for choice in choices]


def _choice_of(edit: Create | Delete) -> Choice:
    if isinstance(edit, Delete):
        return choice_for(edit.expected, None, short_name(edit.expected.store))
    new = Record(id="", kind=Kind.NOTE, format=edit.format, store=edit.store, collection="", text=edit.text)
    return Choice(new.label, short_name(edit.store), Step(None, new), edit)


def _corrected(records: Sequence[Record], kept: str) -> Iterator[tuple[str, Fields]]:
    """A discovery holds more than the disputed value, so it takes the kept one and stays."""
    for claims in conflicts(records)[:1]:
        right = next((claim.value for claim in claims if claim.record.id == kept), None)
        for _, wrong, record, name in claims:
            if name and isinstance(right, Quantity) and isinstance(wrong, Quantity) and right.is_comparable(wrong):
                number = float(right.in_unit(wrong.unit or ("eV" if right.base == "eV" else "")))
                path = next(p for p, _ in leaves(record.fields) if path_name(p) in (name, f"properties.{name}"))
                yield record.id, with_value(record.fields, path, number)


def _without_secrets(record: Record) -> Choice | None:
    known = secrets_of_record(record)
    fields = masked_fields(record.fields, known)
    return None if same(fields, record.fields) else choice_for(record, fields, short_name(record.store))
