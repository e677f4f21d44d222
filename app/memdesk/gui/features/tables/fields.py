"""Setting, clearing, renaming or converting one field in the selected rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtWidgets import QComboBox, QLayout, QWidget

from memdesk.gui.client.client import Client
from memdesk.gui.client.plan_dialog import PlanDialog
from memdesk.gui.widgets.basics import button, captioned, choice_box, line_edit, row
from memdesk.model.counts import counted
from memdesk.workspace.plans import Plan

if TYPE_CHECKING:
    from memdesk.worker.api import Api


class Operation(NamedTuple):
    name: str
    hint: str  # for its value; empty if it takes none
    plan: Callable[[Api, Sequence[str], str, str], Plan]


SET = Operation(
    "Set to",
    "A value",
    lambda api, ids, field, value: api.tables.set_field(ids, field, value, is_typed=True),
)
CLEAR = Operation("Clear", "", lambda api, ids, field, _: api.tables.clear_field(ids, field))
RENAME = Operation("Rename to", "The new name", lambda api, ids, field, name: api.tables.rename_field(ids, field, name))
CONVERT = Operation(
    "Convert to",
    "A unit, number, text, boolean or list",
    lambda api, ids, field, to: api.tables.convert_field(ids, field, to),
)
_OPERATIONS = (SET, CLEAR, RENAME, CONVERT)


class FieldDialog(PlanDialog):
    def __init__(
        self, client: Client, ids: Sequence[str], fields: Sequence[str], field: str, operation: Operation
    ) -> None:
        super().__init__(client, f"Change a field in {counted(len(ids), 'row')}", "Change")
        self._ids = ids
        self.field = choice_box("Field", fields)
        self.field.setEditable(True)
        self.field.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.field.setCompleter(None)  # type: ignore[arg-type]
        self.field.setCurrentText(field)
        self.operation, self.value = choice_box("Do", [each.name for each in _OPERATIONS]), line_edit("Value")
        self.operation.setCurrentText(operation.name)
        self.preview_button = button("Preview", self._preview)
        inputs = row(*map(captioned, (self.field, self.operation, self.value)))
        for number, share in enumerate((3, 2, 4)):
            inputs.setStretch(number, share)
        body: list[QWidget | QLayout] = [inputs, row(self.preview_button, self.progress, None), self.lines]
        self.lay_out(body, [None, button("Cancel", self.reject), self.confirm], 640)
        self.preview_button.setDefault(True)  # Enter in a box must not write
        for signal in (self.field.currentTextChanged, self.operation.currentTextChanged, self.value.textChanged):
            signal.connect(self._outdate)
        self._outdate()
        (self.value if field and operation.hint else self.field).setFocus()
        if field and not operation.hint:
            self._preview()

    def _outdate(self) -> None:
        hint = _OPERATIONS[self.operation.currentIndex()].hint
        self.value.setEnabled(bool(hint))
        self.value.setPlaceholderText(hint)
        self.drop_plan("Press Enter to see what would change")

    def _preview(self) -> None:
        operation = _OPERATIONS[self.operation.currentIndex()]
        field, value = self.field.currentText(), self.value.text()
        if not field.strip() or (operation.hint and not value.strip()):
            self.refuse(ValueError("give a field and a value" if operation.hint else "choose a field"))
        else:
            self.load(lambda api: operation.plan(api, self._ids, field, value), "Nothing would change")
