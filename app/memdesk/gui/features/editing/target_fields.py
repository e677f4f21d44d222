"""Choosing a store for a new record, and what its format asks for."""

from __future__ import annotations

from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import choice_box, label, set_tone
from memdesk.gui.widgets.text_area import TextArea
from memdesk.model.changes import Create
from memdesk.model.records import Kind
from memdesk.model.store_names import StoreNames
from memdesk.views.pages import Target


class TargetFields(QWidget):
    def __init__(self, targets: list[Target], collection: str | None, names: StoreNames) -> None:
        super().__init__()
        self._targets, self._collection = targets, collection
        names = names.including(target.store for target in targets)
        self.target = choice_box("Add", [f"{t.template.label} in {names.of(t.store)} ({t.framework})" for t in targets])
        self.collection, self.role, self.keys = QComboBox(editable=True), QComboBox(), QComboBox()
        self.key, self.user = QLineEdit(), QLineEdit()
        self.key_box = QComboBox(insertPolicy=QComboBox.InsertPolicy.NoInsert)  # it offers a file's sections
        self.key_box.setLineEdit(self.key)
        self.key_box.setCompleter(None)  # type: ignore[arg-type]
        self.text = TextArea("Text", lines=(5, 12))
        self.where = label(tone="small", wrap=True)
        self._form = QFormLayout(self, horizontalSpacing=16, verticalSpacing=8)
        self._form.setContentsMargins(0, 0, 0, 0)
        for field in (
            self.target,
            self.where,
            self.collection,
            self.user,
            self.key_box,
            self.keys,
            self.role,
            self.text,
        ):
            self._form.addRow(label(tone="muted"), field)
        self._name(self.target, "Add")
        self.target.currentIndexChanged.connect(self._adapt)
        self._adapt()

    def _name(self, field: QWidget, name: str) -> None:
        self._form.labelForField(field).setProperty("text", name)
        self._form.setRowVisible(field, bool(name))
        field.setAccessibleName(name)

    def _adapt(self) -> None:
        target = self._targets[self.target.currentIndex()]
        template = target.template
        self.where.setText(wording.tilde(target.store))
        self._name(self.collection, template.collection)
        self._name(self.user, template.user)
        self._name(self.key_box, "" if template.keys else template.key)
        typed = self.key.text()
        self.key_box.clear()
        self.key_box.addItems(list(target.sections))
        self.key_box.setEditText(typed)
        set_tone(self.key_box, "plain", not target.sections)
        self._name(self.keys, template.key if template.keys else "")
        self._name(self.role, "Role" if template.roles else "")
        self._name(self.text, template.text)
        self.text.setPlaceholderText(template.hint)
        for box, choices in (
            (self.collection, target.collections),
            (self.role, template.roles),
            (self.keys, template.keys),
        ):
            box.clear()
            box.addItems(list(choices))
        # A session's facts may be its first, and must not go to whichever other session has some.
        if self._collection and (self._collection in target.collections or template.kind is Kind.FACT):
            self.collection.setCurrentText(self._collection)

    def request(self) -> Create:
        target = self._targets[self.target.currentIndex()]
        template = target.template
        return Create(
            store=target.store,
            format=target.format,
            kind=template.kind,
            text=self.text.text(),
            key=self.keys.currentText() or (template.key and self.key.text().strip()) or None,
            is_file=template.is_file,
            collection=(template.collection and self.collection.currentText().strip()) or None,
            user=(template.user and self.user.text().strip()) or None,
            role=self.role.currentText() or None,
        )
