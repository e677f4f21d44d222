"""Unsaved edits. The window reads them from memory; a worker keeps a durable copy a moment behind."""

from __future__ import annotations

from dataclasses import replace

from PySide6.QtCore import QObject, QTimer, Signal

from memdesk.gui.client.worker_process import WorkerProcess
from memdesk.model.changes import Draft
from memdesk.model.records import Record

_KEEP_AFTER_MS = 300


class Drafts(QObject):
    changed = Signal()

    def __init__(self, writes: WorkerProcess, parent: QObject) -> None:
        super().__init__(parent)
        self._writes = writes
        self._drafts: dict[str, Draft] = {}
        self._unkept: set[str] = set()
        self._timer = QTimer(self, singleShot=True, interval=_KEEP_AFTER_MS)
        self._timer.timeout.connect(self.keep)

    def adopt(self, drafts: list[Draft]) -> None:
        self._drafts = {draft.base.id: draft for draft in drafts} | self._drafts
        self.changed.emit()

    def all(self) -> dict[str, Draft]:
        return self._drafts

    def get(self, record_id: str) -> Draft | None:
        return self._drafts.get(record_id)

    def put(self, draft: Draft) -> None:
        self._drafts[draft.base.id] = draft
        self._touch(draft.base.id)

    def drop(self, record_id: str) -> None:
        if self._drafts.pop(record_id, None):
            self._touch(record_id)

    def move(self, old_id: str, new: Record) -> None:
        if draft := self.get(old_id):
            self.drop(old_id)
            self.put(
                Draft(
                    replace(draft.base, id=new.id, store=new.store, collection=new.collection, title=new.title),
                    draft.typed,
                )
            )

    def _touch(self, record_id: str) -> None:
        self._unkept.add(record_id)
        if not self._timer.isActive():
            self._timer.start()
        self.changed.emit()

    def keep(self) -> None:
        while self._unkept:
            self._keep_one(self._unkept.pop())

    def _keep_one(self, record_id: str) -> None:
        if draft := self._drafts.get(record_id):
            self._writes.ask(lambda api: api.drafts.keep(draft))
        else:
            self._writes.ask(lambda api: api.drafts.drop(record_id))
