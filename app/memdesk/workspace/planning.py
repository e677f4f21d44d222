"""Making a plan's lines, and committing them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from memdesk.frameworks.all import registry
from memdesk.hook.run_folder import why_ended
from memdesk.model.changes import Change, Create, Delete, Edit, Origin, Step, Update
from memdesk.model.counts import counted
from memdesk.model.errors import InvalidEditError
from memdesk.model.merging import merge_values
from memdesk.model.records import Record, clip
from memdesk.model.review import Repair
from memdesk.model.values import Fields, same
from memdesk.text.secrets import masked, masked_fields, secrets_of_record
from memdesk.workspace.plans import Plan, PlanLine
from memdesk.workspace.workspace import Workspace
from memdesk.writing.rehearsal import removed_by

_DOTS = "••••••••"  # not the word that a fix leaves, or a secret would look fixed already
_LONGEST_SUMMARY = 300


def is_never_written(store: str, format_name: str) -> bool:
    """Whether Memdesk only reads this format, or the store is the last memory of a run that has ended."""
    return registry.is_read_only(format_name) or why_ended(store) is not None


def line_for(record: Record, fields: Fields | None, remark: str, *, ticked: bool = True) -> PlanLine:
    """Plan an edit of this record. With no fields, plan its deletion. A read-only record is only listed."""
    if is_never_written(record.store, record.format):
        return PlanLine(Step(record, record), f"{remark} · read-only", is_read_only=True)
    if fields is None:
        return PlanLine(Step(record, None), remark, Delete(record), ticked)
    step = Step(record, replace(record, fields=fields))
    if same(fields, record.fields):
        return PlanLine(step, remark)
    return PlanLine(step, remark, Update(record, fields), ticked)


def impossible_line(record: Record, remark: str) -> PlanLine:
    """List a record with the reason why the plan cannot do what was asked for it."""
    return PlanLine(Step(record, record), remark, is_impossible=True)


def new_plan(title: str, lines: Iterable[PlanLine], summary: str = "") -> Plan:
    return Plan(title, tuple(map(with_secrets_masked, lines)), summary)


def with_secrets_masked(line: PlanLine) -> PlanLine:
    sides = (line.step.before, line.step.after)
    known = [secret for record in sides if record for secret in secrets_of_record(record)]
    if not known:
        return line

    def hidden(record: Record) -> Record:
        title, text = (masked(each, known, _DOTS) for each in (record.title, record.text))
        return replace(record, title=title, text=text, fields=masked_fields(record.fields, known, _DOTS))

    before, after = (record and hidden(record) for record in sides)
    # A remark may quote the start of a value, and so a part of a secret.
    remark = " · ".join(part for part in line.remark.split(" · ") if "→" not in part)
    return replace(line, masked=Step(before, after), remark=masked(remark, known, _DOTS))


def commit_plan(workspace: Workspace, plan: Plan) -> Change | None:
    """Make the ticked lines. A deletion may take nothing with it that the plan does not show."""
    accepted = [line for line in plan.lines if line.ticked or line.is_side_effect]
    edits = one_for_each_record(plan.edits)
    edits.sort(key=lambda edit: not isinstance(edit, Create))  # what moves is in its new store before it leaves the old
    deletes = any(isinstance(edit, Delete) for edit in edits)
    only_sets_aside = plan.sets_aside and all(isinstance(edit, Delete) for edit in edits)
    summary = plan.summary or (f"Set aside {counted(len(edits), 'record')}" if only_sets_aside else "")
    change = workspace.commit(
        edits,
        origin=Origin.SET_ASIDE if plan.sets_aside else Origin.USER,
        summary=clip(summary, _LONGEST_SUMMARY),
        annotations=[*plan.annotations, *(step for line in accepted for step in line.annotations)],
        previewed=list(filter(None, (line.source or line.step.before for line in accepted))) if deletes else None,
    )
    if change and any(line.also and not line.source for line in accepted):
        _let_tags_follow(workspace, change.steps)
    return change


def one_for_each_record(edits: Sequence[Edit | Repair]) -> list[Edit | Repair]:
    """Several lines may each change another word of the same record."""
    by_subject: dict[object, Edit | Repair] = {}
    for number, edit in enumerate(edits):
        subject = edit.expected.id if isinstance(edit, Update) else number
        if isinstance(edit, Update) and isinstance(earlier := by_subject.get(subject), Update):
            fields, clashes = merge_values(edit.expected.fields, earlier.fields, edit.fields, by_word=True)
            if clashes:
                raise InvalidEditError(f"two lines change the same place in “{edit.expected.label}”; tick only one")
            edit = Update(edit.expected, fields)
        by_subject[subject] = edit
    return list(by_subject.values())


def _let_tags_follow(workspace: Workspace, steps: Sequence[Step]) -> None:
    """A record that moves is removed in one place and added in another."""
    added = {step.after.content: step.after.id for step in steps if step.after and not step.before}
    workspace.tags.copy([(old.id, added[old.content]) for old in removed_by(steps) if old.content in added])
    workspace.index.touch()
