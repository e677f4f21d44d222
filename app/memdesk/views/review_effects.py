"""A plan in a few sentences, for a decision that opens no dialog."""

from __future__ import annotations

import enum
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from memdesk.index.formulas import formulas_in
from memdesk.model.counts import counted
from memdesk.model.hidden import visible
from memdesk.model.records import Kind, Record
from memdesk.model.review import Finding, Repair
from memdesk.model.store_names import StoreNames
from memdesk.text.diffs import DiffLine
from memdesk.text.quantities import Quantity, quantities_in
from memdesk.views.review_cards import without_secrets
from memdesk.views.review_pages import MOST_DECIDED_AT_ONCE, Effect, TracedValue
from memdesk.workspace.plans import Plan, PlanLine

_MOST_DIFF_LINES = 8
_MOST_STORES_NAMED = 2


class _Verb(enum.StrEnum):
    ADD = "Add"
    CHANGE = "Change"
    DELETE = "Delete"
    SET_ASIDE = "Set aside"
    REWRITE = "Rewrite"
    LEAVE = "Leave"


def counted_kind(count: int, kind: Kind) -> str:
    return counted(count, "context line" if kind is Kind.CONTEXT else kind)


def effect_of(plan: Plan, traced: TracedValue | None, names: StoreNames) -> Effect:
    groups: dict[_Verb, list[PlanLine]] = defaultdict(list)
    for line in plan.lines:
        groups[_verb(line, plan)].append(line)
    sentences = [_sentence(verb, lines, names) for verb, lines in groups.items()]
    if moved := sum(len(line.also) for line in plan.lines if line.ticked):
        sentences.append(f"Move {counted(moved, 'part')} of the others to the record that stays.")
    if not plan.lines:
        sentences.append("Change nothing.")
    edits = plan.edits if len(plan.lines) <= MOST_DECIDED_AT_ONCE else ()
    return Effect([visible(each) for each in (*sentences, *plan.notes)], _diff(plan), traced, edits)


def _verb(line: PlanLine, plan: Plan) -> _Verb:
    if not line.ticked:
        return _Verb.LEAVE
    if isinstance(line.edit, Repair):
        return _Verb.REWRITE
    if line.action == "delete":
        return _Verb.SET_ASIDE if plan.sets_aside else _Verb.DELETE
    return _Verb.ADD if line.action == "add" else _Verb.CHANGE


def _sentence(verb: _Verb, lines: Sequence[PlanLine], names: StoreNames) -> str:
    records = [line.step.record for line in lines]
    stores, kinds = sorted({record.store for record in records}), {record.kind for record in records}
    where = " and ".join(map(names.of, stores)) if len(stores) <= _MOST_STORES_NAMED else f"{len(stores):,} stores"
    what = counted_kind(len(records), kinds.pop()) if len(kinds) == 1 else f"{len(records):,} records"
    if verb is _Verb.REWRITE:
        return f"Rewrite {where}. Undo takes that back."
    if verb is _Verb.LEAVE:
        is_read_only = all(line.is_read_only for line in lines)
        return f"Leave {what} in {where} unchanged{': Memdesk only reads there' if is_read_only else ''}."
    if verb is _Verb.SET_ASIDE:
        return f"Set aside {what} in {where}. {'It' if len(records) == 1 else 'They'} can be brought back."
    return f"{verb} {what} in {where}. Undo takes that back."


def _diff(plan: Plan) -> list[DiffLine]:
    """What is written. What only goes is on a card already."""
    written = [line for line in plan.lines if line.ticked and line.step.after]
    changes = [each for line in written[:_MOST_DIFF_LINES] for each in line.diff if each.sign in "+-"]
    shown = [
        line if visible(line.text) == line.text else replace(line, text=visible(line.text), spans=[])
        for line in changes[:_MOST_DIFF_LINES]
    ]
    has_more = max(len(changes), len(written)) > _MOST_DIFF_LINES
    return [*shown, DiffLine("…", "and more")] if has_more else shown


def traced_value(finding: Finding, records: Sequence[Record]) -> TracedValue | None:
    """The number that the first record has in place of the others', if a conflict is about one."""
    if len(records) < 2:
        return None
    kept, *others = map(without_secrets, records)
    for other in others:
        for wrong in _disputed(other, kept, finding):
            right = next((each for each in _disputed(kept, other, finding) if each.is_comparable(wrong)), None)
            if right:
                return TracedValue(_subject(finding, kept, other), str(wrong), str(right))
    return None


def _disputed(record: Record, other: Record, finding: Finding) -> list[Quantity]:
    """The numbers that only this record has. Those in the headline come first."""
    theirs, named = quantities_in(other.text), {quantity.number for quantity in quantities_in(finding.reason)}
    own = [each for each in quantities_in(record.text) if not any(each.equals(quantity) for quantity in theirs)]
    return sorted(own, key=lambda quantity: quantity.number not in named)


def _subject(finding: Finding, kept: Record, other: Record) -> str:
    """A guess, which the user sees and can change: a formula, or else the first long word that both have."""
    titles = [record.title for record in (kept, other) if record.kind is Kind.DISCOVERY]
    shared = [word for word in re.findall(r"[^\W\d]{4,}", kept.text) if word in other.text]
    return next(iter([*titles, *formulas_in(finding.reason), *formulas_in(kept.text), *shared]), "")
