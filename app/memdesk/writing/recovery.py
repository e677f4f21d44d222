"""Settling changes that a crash left open."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from functools import partial

from memdesk.frameworks.all import registry
from memdesk.history.journal import ChangePart, Journal
from memdesk.model.errors import StoreBusyError, StoreError
from memdesk.model.values import same
from memdesk.storage.backing import StoreMovedError, reverse
from memdesk.storage.files.locks import lock_folders


def lock_stores(journal: Journal, stores: Iterable[tuple[str, str]]) -> AbstractContextManager[None]:
    """Lock the folders of these stores for writing. Each store is given with the name of its format.

    A server guards its own keys. Its lock here only tells recovery that the writer of an open change is alive. So does
    the lock for a change to no store, such as a tag.
    """
    return lock_folders(
        [registry.named(name).medium.folder(store) or journal.home for store, name in stores] or [journal.home]
    )


def recover(journal: Journal, *, may_write: bool) -> None:
    """Settle the changes that a crash left open: one that reached no store is dropped, and one that reached any is
    finished.

    A live writer holds its stores' locks, so a change that is still open once we hold them has no writer.
    Without `may_write`, only the history is brought into line, and a change that is half done is left open.
    """
    for change in journal.open_changes():
        with (
            suppress(StoreBusyError),
            lock_stores(journal, [(part.store, part.format) for part in journal.parts(change)]),
        ):
            if change in journal.open_changes():
                _settle(journal, change, may_write)


def _settle(journal: Journal, change: int, may_write: bool) -> None:
    parts = journal.parts(change)
    missing = [part for part in parts if not _landed(part)]
    if 0 < len(missing) < len(parts) and not may_write:
        return
    warnings = [warning for part in parts for warning in _tidy(journal, part)]
    if len(missing) == len(parts):
        journal.abandon(change)
        return
    for part in missing:
        if not _complete(journal, part, warnings):
            journal.revise(change, part.store, None)
            warnings.append(
                f"This change was interrupted before it reached {part.store}, which has changed since. "
                "Make that edit again, or undo the rest"
            )
    journal.finish(change, warnings)


def landed_steps(part: ChangePart) -> list[bool]:
    """Which steps the store shows: by the exact patch, or by the records if someone has written since."""
    store_format = registry.named(part.format)
    with store_format.connect(part.store, write=False) as backing:
        if backing.precedes(reverse(part.patch)):
            return [True]
        if backing.precedes(part.patch):
            return [False]
        steps = [step for step in part.steps if not step.derived]
        found = store_format.parse(backing).find([step.record for step in steps])
    return [
        (record is not None and same(record.fields, step.record.fields)) == (step.after is not None)
        for step, record in zip(steps, found, strict=True)
    ]


def _landed(part: ChangePart) -> bool:
    try:
        return any(landed_steps(part))
    except StoreBusyError:
        raise
    except StoreError:
        return False


def _tidy(journal: Journal, part: ChangePart) -> list[str]:
    with suppress(StoreError), registry.named(part.format).connect(part.store, write=False) as backing:
        return list(backing.tidy(part.patch, partial(journal.keep_file, part.store)))
    return []


def _complete(journal: Journal, part: ChangePart, warnings: list[str]) -> bool:
    with suppress(StoreError, StoreMovedError), registry.named(part.format).connect(part.store, write=True) as backing:
        if backing.replay(part.patch):
            warnings += backing.commit(partial(journal.keep_file, part.store))
            return True
    return False
