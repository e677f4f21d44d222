"""Opening a file of the user's own format: which field is which, with a preview that follows each choice."""

from __future__ import annotations

from functools import partial
from typing import cast

from PySide6.QtCore import Qt
from PySide6.QtGui import QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QGridLayout,
    QHeaderView,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QTreeWidget,
    QTreeWidgetItem,
)

from memdesk.gui.client.actions import Action, Also, Section, Selection, Spot
from memdesk.gui.client.client import Client
from memdesk.gui.client.job_dialog import JobDialog
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import Banner, button, captioned, label, row
from memdesk.gui.widgets.files import ask_paths
from memdesk.model.hidden import visible
from memdesk.model.mappings import ABOVE, GROUP, KEY, PARTS, ROWS, TOP, FileType, MappingPreview, Zone, mapping_named
from memdesk.model.records import Kind, clip
from memdesk.model.stores import AddedSource, short_name

_CAPTIONS = {
    "records": "Records are in",
    "text": "Text",
    "kind": "Each record is",
    "id": "Id",
    "time": "Time",
    "zone": "A time without a zone is",
    "user": "User",
    "role": "Role",
    "collection": "Collection",
}
_FIXED_CHOICES: dict[str, dict[str, str]] = {
    "kind": {Kind.FACT: "A fact", Kind.MESSAGE: "A message of a session"},
    "zone": {Zone.LOCAL: "Local time", Zone.UTC: "UTC"},
}
_TOPS = {FileType.JSON: "The top of the file", FileType.JSON_LINES: "Each line", FileType.CSV: "Each row"}
_MOST_WARNINGS = 3
# In characters. A tooltip has more.
_LONGEST_CELL = 300
# The text has at least this share of the preview's width.
_TEXT_SHARE = 0.4
_WIDEST_POPUP = 700


class MappingDialog(JobDialog):
    def __init__(self, client: Client, file: str) -> None:
        is_mapped = _is_mapped(client, file)
        super().__init__(client, f"{'The mapping of' if is_mapped else 'Open'} {short_name(file)}")
        self._file, self._is_mapped = file, is_mapped
        self._found: MappingPreview | None = None
        # Files that were added along with this one. Each waits its turn, and may then be offered this mapping.
        self.waiting: list[str] = []
        self.about = label(tone="muted", wrap=True)
        self.boxes = {name: _FieldBox(caption) for name, caption in _CAPTIONS.items()}
        grid = QGridLayout()
        grid.setSpacing(10)
        for number, (name, box) in enumerate(self.boxes.items()):
            grid.addLayout(captioned(box), number // 3, number % 3)
            box.currentIndexChanged.connect(partial(self._on_choice, name))
        self.records = _PreviewTable()
        self.notes, self.stale = label(tone="small", wrap=True), Banner()
        self.allow_edits = QCheckBox("Allow edits, even where they leave a vector, a hash or a second copy stale")
        self.confirm = button("Save" if is_mapped else "Add", self._add, "primary")
        self.resize(980, 640)
        self.lay_out(
            [self.about, grid, self.records, self.notes, self.stale, row(self.allow_edits, None, self.progress)],
            [None, button("Cancel", self.reject), self.confirm],
            760,
        )
        cast("QBoxLayout", self.layout()).setStretchFactor(self.records, 1)
        self.finished.connect(self._open_the_next)
        self._load({})

    def _load(self, given: dict[str, str]) -> None:
        file = self._file
        self.confirm.setEnabled(False)
        self.problem.hide()
        self.ask(self._client.jobs, lambda api: api.mappings.preview(file, given), self._show)

    def _chosen(self) -> dict[str, str]:
        return {name: str(box.currentData() or "") for name, box in self.boxes.items()}

    def _on_choice(self, name: str, _index: int) -> None:
        """Other records have other fields, so those are guessed anew. Whether they are messages follows the role."""
        chosen = self._chosen()
        if name == "records":
            self._load({name: chosen[name]})
        else:
            self._load(chosen | ({"kind": ""} if name == "role" else {}))

    def _show(self, found: MappingPreview) -> None:
        mapping = found.mapping
        if self._found is None:
            self.about.setText(self._introduction(found))
            self.allow_edits.setChecked(mapping.allow_edits)
        self._found = found
        fields = {"": "None", **{path: _field_text(path, example) for path, example in found.fields.items()}}
        places = {place: _place_text(place, mapping.file_type) for place in found.places}
        offered = {"records": places, **dict.fromkeys(PARTS, fields), **_FIXED_CHOICES}
        offered["text"] = {path: text for path, text in fields.items() if not path.startswith((ABOVE, KEY, GROUP))}
        for name, box in self.boxes.items():
            _fill(box, offered[name], mapping.choices[name])
        self.boxes["zone"].setEnabled(bool(mapping.time))
        self._list(found)
        more = ["There are more warnings."] if found.warnings[_MOST_WARNINGS:] else []
        notes = [*map(wording.sentence, found.warnings[:_MOST_WARNINGS]), *more]
        if not found.records:
            notes.insert(0, "There are no records here yet." if mapping.text else "Choose the field that is the text.")
        self.notes.setText("\n".join(notes))
        self.notes.setVisible(bool(notes))
        self.stale.say(
            f"An edit could leave something stale: this file has {'; '.join(mapping.stale)}. "
            "It is read-only unless you allow edits."
            if mapping.stale
            else ""
        )
        self.confirm.setEnabled(bool(mapping.text))

    def _introduction(self, found: MappingPreview) -> str:
        if self._is_mapped:
            return "Choose which field is which. The file itself does not change."
        if found.is_saved:
            return "It has the shape of a file that you have mapped before, so that mapping is filled in."
        return "These fields are a guess. Check them against the file's first records, below."

    def _list(self, found: MappingPreview) -> None:
        self.records.clear()
        for record in found.records:
            time = wording.day_and_time(record.time)
            cells = [record.text, record.key, time, record.user or "", record.role or "", record.collection]
            item = QTreeWidgetItem(self.records, [visible(clip(cell, _LONGEST_CELL)) for cell in cells])
            for number, cell in enumerate(cells):
                item.setToolTip(number, wording.tooltip(cell[:1000]))
        for number, part in enumerate(PARTS):
            self.records.setColumnHidden(
                number, part not in ("text", "collection") and not getattr(found.mapping, part)
            )
        self.records.share_width()

    def _add(self) -> None:
        file, chosen, allowed = self._file, self._chosen(), self.allow_edits.isChecked()
        self._client.writes.ask(
            lambda api: api.mappings.add(file, chosen, allow_edits=allowed), self._on_added, self.refuse, owner=self
        )

    def _on_added(self, added: AddedSource) -> None:
        self.accept()
        self._client.edits.show_source(added)

    def _open_the_next(self) -> None:
        for file in self.waiting:
            _open(self._client, file)


class _FieldBox(QComboBox):
    """Shows as much of its choice as there is room for, and an ellipsis for the rest."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(12)

    def paintEvent(self, _event: QPaintEvent) -> None:
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        control, part = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(control, option, part, self).width() - 2
        option.currentText = self.fontMetrics().elidedText(self.currentText(), Qt.TextElideMode.ElideRight, room)
        painter = QStylePainter(self)
        painter.drawComplexControl(control, option)
        painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)
        painter.end()


class _PreviewTable(QTreeWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Preview")
        self.setStyleSheet("QTreeWidget::item { padding: 3px 8px; }")
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHeaderLabels([_CAPTIONS[part] for part in PARTS])
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)

    def share_width(self) -> None:
        """The time and the narrow columns get all that they need, and the wide ones share the rest."""
        shown = [column for column in range(1, self.columnCount()) if not self.isColumnHidden(column)]
        needs = {column: max(self.sizeHintForColumn(column), self.header().sectionSizeHint(column)) for column in shown}
        room = int(self.viewport().width() * (1 - _TEXT_SHARE))
        for done, column in enumerate(sorted(shown, key=lambda each: (PARTS[each] != "time", needs[each]))):
            width = needs[column] if PARTS[column] == "time" else min(needs[column], room // (len(shown) - done))
            self.setColumnWidth(column, width)
            room -= width

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.share_width()


def _fill(box: QComboBox, choices: dict[str, str], chosen: str) -> None:
    box.blockSignals(True)
    box.clear()
    for value, text in {**choices, chosen: choices.get(chosen, chosen)}.items():
        box.addItem(visible(text), str(value))
    box.setCurrentIndex(box.findData(chosen))
    box.view().setMinimumWidth(min(box.view().sizeHintForColumn(0) + 24, _WIDEST_POPUP))
    box.blockSignals(False)


def _place_text(place: str, file_type: FileType) -> str:
    return _TOPS[file_type] if place == TOP else "The rows of its table" if place == ROWS else place


def _field_text(path: str, example: str) -> str:
    name = {KEY: "Its key", GROUP: "The name of its list"}.get(path, path)
    name = f"{name.removeprefix(ABOVE)} of what holds it" if name.startswith(ABOVE) else name
    return f"{name}  ·  {example}" if example else name


def _is_mapped(client: Client, location: str | None) -> bool:
    stores = client.inventory.stores if client.inventory and location else ()
    return any(store.location == location and mapping_named(store.format) for store in stores)


def _open(client: Client, file: str) -> None:
    if shown := [dialog for dialog in client.dialog_parent.findChildren(MappingDialog) if dialog.isVisible()]:
        shown[0].waiting.append(file)
    else:
        MappingDialog(client, file).open()


def _add_files(selection: Selection) -> None:
    client = selection.client

    def open_each(files: list[str]) -> None:
        for file in files:
            _open(client, file)

    if client.edits.is_demo:
        client.edits.offer_own_window(())
    else:
        ask_paths(selection.parent, "Add a file of your own format", "open several", open_each)


def _mapped_in_hand(selection: Selection) -> str | None:
    """The open record's file, unless the user is in the sidebar."""
    of_record = selection.heading.store.location if selection.heading else None
    in_sidebar = selection.sidebar_place.scope.place if selection.sidebar_place else None
    location = in_sidebar if selection.in_sidebar else of_record or in_sidebar
    return location if _is_mapped(selection.client, location) else None


ACTIONS = (
    Action(
        "add-mapped",
        Section.ADD,
        "Add file of your o&wn format…",
        _add_files,
        also=(Also(Spot.ADD_MENU, "File of your own format…"),),
    ),
    Action(
        "change-mapping",
        Section.SOURCES,
        "Change &mapping…",
        lambda selection: _open(selection.client, _mapped_in_hand(selection) or ""),
        enabled=_mapped_in_hand,
        also=(Also(Spot.SIDEBAR_MENU, shown=_mapped_in_hand), Also(Spot.RECORD_MENU, shown=_mapped_in_hand)),
    ),
    # The client runs this one for a file that was added in the ordinary way, and that no format knows.
    Action("map-file", None, "Map a file", lambda selection: _open(selection.client, selection.removable or "")),
)
