"""Trying edits on a store without writing them, to learn what they would do."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from memdesk.formats.document import Document
from memdesk.frameworks.all import registry
from memdesk.model.changes import Edit, Step
from memdesk.model.errors import ConflictError
from memdesk.model.records import Part, Record
from memdesk.writing.apply_edits import Successor, apply_edits


@contextmanager
def rehearse(
    store: str, format_name: str, edits: Sequence[Edit], successor: Successor
) -> Iterator[tuple[list[Step], Document[Any]]]:
    """Try edits without committing them. Gives the steps, and the document with the edits staged.

    A database has a transaction open meanwhile, so do not call this in a process that is killed to cancel it.
    """
    store_format = registry.named(format_name)
    with store_format.connect(store, write=True) as backing:
        document = store_format.parse(backing)
        yield apply_edits(document, edits, successor, undoing=False), document


def removed_by(steps: Sequence[Step]) -> list[Record]:
    return [step.before for step in steps if step.before and not step.after and step.before.part is not Part.WHOLE]


def require_previewed(steps: Sequence[Step], previewed: Collection[str]) -> None:
    """Refuse to remove a record whose content the user has not been shown as going."""
    for record in removed_by(steps):
        if record.content not in previewed:
            raise ConflictError(
                f"“{record.label}” would go too, but is not ticked or is newer than the preview; nothing was written"
            )
