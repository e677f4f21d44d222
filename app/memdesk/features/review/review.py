"""Listing the findings, and settling them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from memdesk.features.editing.typed_text import fields_with_text
from memdesk.features.expiry import as_setting_aside
from memdesk.features.feature import Feature
from memdesk.features.review import checks
from memdesk.features.review.fixes import lines_that_fix
from memdesk.features.review.judging import with_verdicts
from memdesk.model.changes import Change
from memdesk.model.errors import ConflictError, InvalidEditError, NotFoundError
from memdesk.model.review import DISMISSED, Annotation, AnnotationKind, AnnotationStep, Check, Finding, Strictness
from memdesk.workspace.planning import line_for, new_plan, with_secrets_masked
from memdesk.workspace.plans import Plan


class ReviewFeature(Feature):
    def findings(self, similar: Strictness = Strictness.NORMAL) -> list[Finding]:
        return with_verdicts(self._workspace, checks.findings(self._workspace, self._report, similar))

    def finding(self, key: str) -> Finding:
        found = next((finding for finding in self._at_every_strictness() if finding.key == key), None)
        if found is None and key in self._workspace.tags.dismissed():
            raise NotFoundError(f"the finding {key} is dismissed; `memdesk dismiss --restore-all` lists it again")
        if found is None:
            raise NotFoundError(f"no finding has the key {key}; it may be settled already, so check again")
        return found

    def fix(self, finding: Finding, keep: str | None = None) -> Plan:
        """`keep` is the record that stays of a duplicate or a conflict."""
        ids = ", ".join(finding.records[:20])
        if keep is not None and not finding.keeps_one:
            raise InvalidEditError("only a duplicate or a conflict has a record to keep")
        if keep is not None and keep not in finding.records:
            raise InvalidEditError(f"{keep} is not among this finding's records: {ids}")
        if keep is None and not (finding.fix or finding.offer) and finding.check is not Check.DUPLICATE:
            advice = (
                f"name the record to keep, one of: {ids}" if finding.keeps_one else "edit its records, or dismiss it"
            )
            raise InvalidEditError(f"this finding has no fix of its own; {advice}")
        plan = new_plan(finding.fix or finding.offer or "Keep only one", lines_that_fix(self._workspace, finding, keep))
        if finding.check is Check.EXPIRED:
            return as_setting_aside(plan)
        # Unlike a copy, what loses out may say something that the user will want back.
        return replace(plan, sets_aside=finding.keeps_one and finding.check is not Check.DUPLICATE)

    def merge(self, fix: Plan, finding: Finding, keep: str | None, text: str) -> Plan:
        """Add to the plan that keeps one record: it also gets this text, and the others' tags and comments."""
        if not finding.keeps_one:
            raise InvalidEditError("only the records of a duplicate or a conflict can be merged")
        if not text.strip():
            raise InvalidEditError("the merged text is empty")
        kept = self._workspace.record(keep or finding.suggested or finding.records[0])
        if kept is None:
            raise ConflictError("the record to keep has changed since the check; check again")
        if text != kept.text:
            fix = fix.with_lines([with_secrets_masked(line_for(kept, fields_with_text(kept, text), "It stays"))])
        known = self._workspace.tags.annotations(finding.records)
        tags = sorted({tag for annotation in known.values() for tag in annotation.tags})
        # All get them, since the index cannot tell which of two exact twins has stayed.
        missing = [(r, tag) for r in finding.records for tag in tags if tag not in known.get(r, Annotation()).tags]
        steps = [AnnotationStep(AnnotationKind.TAG, record, "", tag) for record, tag in missing]
        comments = {record: known.get(record, Annotation()).comment for record in finding.records}
        joined = "; ".join(dict.fromkeys(filter(None, comments.values())))
        steps += [
            AnnotationStep(AnnotationKind.COMMENT, r, old, joined) for r, old in comments.items() if old != joined
        ]
        title = f"Merge {len(finding.records):,} records"
        return replace(fix, title=title, summary=title, annotations=tuple(steps))

    def dismiss(self, keys: Sequence[str]) -> Change | None:
        """Leave these findings as they are, and list them no more."""
        new = sorted(set(keys) - self._workspace.tags.dismissed())
        steps = [AnnotationStep(AnnotationKind.DISMISSAL, key, "", DISMISSED) for key in new]
        summary = "Dismiss a finding" if len(new) == 1 else f"Dismiss {len(new):,} findings"
        return self._workspace.commit([], summary=summary, annotations=steps)

    def restore_dismissed(self) -> Change | None:
        keys = self._workspace.tags.dismissed()
        steps = [AnnotationStep(AnnotationKind.DISMISSAL, key, DISMISSED, "") for key in keys]
        return self._workspace.commit([], summary="Restore the dismissed findings", annotations=steps)

    def require_keys(self, keys: Sequence[str]) -> None:
        """Refuse a key that names no finding, dismissed or not."""
        unknown = set(keys) - self._workspace.tags.dismissed()
        listed = self._at_every_strictness()
        while unknown and (finding := next(listed, None)):
            unknown.discard(finding.key)
        if unknown:
            raise NotFoundError(f"no finding or overwritten edit has the key {min(unknown)}")

    def _at_every_strictness(self) -> Iterator[Finding]:
        """A key does not say how strict the check was that gave it. The usual one is tried first."""
        for strictness in (Strictness.NORMAL, Strictness.LOOSE, Strictness.STRICT):
            yield from self.findings(strictness)
