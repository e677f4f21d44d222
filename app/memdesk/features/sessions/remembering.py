"""Choosing the proposed facts that are new, and saving one along with where it was said."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from memdesk.features.copying.carrying import Target
from memdesk.features.copying.new_records import NewRecord, line_for_new
from memdesk.frameworks.all import registry
from memdesk.index.folding import fold, is_spaced_letter
from memdesk.index.lookup import collections_by_id
from memdesk.model.changes import Change, Create
from memdesk.model.errors import InvalidEditError
from memdesk.model.progress import Report
from memdesk.model.records import Kind, Shape, collection_id
from memdesk.model.review import DISMISSED, Annotation, AnnotationKind, AnnotationStep
from memdesk.model.summaries import Proposal, Proposals, left_out
from memdesk.text.literals import Literals
from memdesk.text.secrets import MASK, masked
from memdesk.workspace.planning import commit_plan, new_plan
from memdesk.workspace.workspace import Workspace


def new_ones(proposals: Proposals, known: Iterable[str]) -> Proposals:
    """Each fact once, without those that hold a secret or that one of the `known` texts already says."""
    distinct: dict[str, Proposal] = {}
    for proposal in proposals.found:
        distinct.setdefault(fold(proposal.text).rstrip(".!。") or proposal.text, proposal)
    saved = set(_said_in(fold("\n".join(known)), distinct))
    new = [proposal for key, proposal in distinct.items() if key not in saved]
    safe = [proposal for proposal in new if MASK not in masked(proposal.text)]
    notes = (
        *left_out(len(saved), "fact", "that a note, fact or entry already holds"),
        *left_out(len(new) - len(safe), "fact", "with a key or password"),
    )
    return Proposals(safe, (*proposals.notes, *notes))


def _said_in(text: str, facts: Iterable[str]) -> Iterator[str]:
    """Only whole words count: "we use PBEsol" does not say "we use PBE", nor "it is 1.85" that "it is 1"."""
    for start, fact in Literals(facts).matches(text):
        after = text[start + len(fact) : start + len(fact) + 2].removeprefix(".")[:1]
        if not (after.isdigit() or (after.isalpha() and is_spaced_letter(after))):
            yield fact


def as_decided(key: str) -> AnnotationStep:
    """What takes a proposal out of the queue."""
    return AnnotationStep(AnnotationKind.DISMISSAL, key, "", DISMISSED)


def remember(
    workspace: Workspace, request: Create, proposal: Proposal, report: Report, also: Sequence[AnnotationStep]
) -> Change:
    """The source is kept as an origin and a comment, which the agent never sees. One undo takes back all three."""
    new = NewRecord(_naming_its_conversation(workspace, request, proposal), Annotation(comment=proposal.comment))
    line = line_for_new(workspace, Target(request.store, request.format), new, report)
    source = proposal.message or collection_id(proposal.store, proposal.collection)
    origin = AnnotationStep(AnnotationKind.REMEMBERED_FROM, line.step.record.id, "", source)
    line = replace(line, annotations=(*line.annotations, origin, *also))
    change = commit_plan(workspace, new_plan("Remember", [line]).ticking_all())
    if change is None:
        raise InvalidEditError(f"{request.store} already holds that")
    return change


def _naming_its_conversation(workspace: Workspace, request: Create, proposal: Proposal) -> Create:
    """Where the store has a field for it, the agent too can tell which conversation a fact is from."""
    field = registry.named(request.format).conversation_field
    groups = collections_by_id(workspace.index, [collection_id(proposal.store, proposal.collection)]).values()
    session = next((group for group in groups if group.shape is Shape.CONVERSATION), None)
    if not (field and session and request.kind is Kind.FACT):
        return request
    name = registry.named(session.format).conversation_id(session.name)
    return replace(request, details={field: name, **request.details})
