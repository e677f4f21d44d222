"""Exporting records or a bundle, and restoring a bundle."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path, PurePath

from PySide6.QtWidgets import QCheckBox, QFormLayout, QHBoxLayout, QLineEdit, QWidget

from memdesk.gui.client.actions import Action, Section, Selection
from memdesk.gui.client.client import Client
from memdesk.gui.client.job_dialog import JobDialog
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import button, choice_box, label, line_edit, row
from memdesk.gui.widgets.files import Purpose, ask_path, reveal_in_folder
from memdesk.model.columns import ColumnKey
from memdesk.model.counts import counted

_FORMS = {
    "A bundle of the stores' own files": ("bundle", ".zip"),
    "JSON Lines": ("jsonl", ".jsonl"),
    "CSV for a spreadsheet, with a column for each field": ("table", ".csv"),
    "CSV with all fields in one cell, as JSON": ("csv", ".csv"),
    "One HTML page": ("html", ".html"),
}


def _with_chooser(parent: QWidget, box: QLineEdit, purpose: Purpose) -> QHBoxLayout:
    return row(box, button("Choose…", lambda: ask_path(parent, box.accessibleName(), purpose, box.setText)))


class ExportDialog(JobDialog):
    def __init__(
        self,
        client: Client,
        scopes: dict[str, Sequence[str] | None],
        words: Sequence[str],
        columns: Sequence[ColumnKey],
    ) -> None:
        super().__init__(client, "Export")
        self._scopes, self._columns = scopes, columns
        self.curation = QCheckBox("With your corrections (old text too), tags and comments")
        self.scope, self.form = choice_box("What", list(scopes)), choice_box("As", list(_FORMS))
        self.path, self.words = line_edit("File"), line_edit("Words to replace", "Separated by commas")
        self.path.setText("~/memory.zip")
        self.words.setText(", ".join(words))
        self.redact = QCheckBox("Redact secrets, e-mail addresses, home paths and these words")
        self.over = QCheckBox("Replace a file of that name")
        self.words.setEnabled(False)
        self.redact.toggled.connect(self.words.setEnabled)
        self.form.currentTextChanged.connect(self._change_ending)
        self.outcome = label(wrap=True)
        self.confirm = button("Export", self._export, "primary")
        form = QFormLayout()
        form.addRow("What", self.scope)
        form.addRow("As", self.form)
        form.addRow("File", _with_chooser(self, self.path, "save"))
        self.whole = label("A bundle holds whole stores, with all other records that are in them.", "strong", wrap=True)
        about = label("Redacting changes the copy only.", "small", wrap=True)
        body = [self.whole, self.curation, self.over, self.redact, self.words, about, self.progress, self.outcome]
        self._written = ""
        self.reveal = button("Reveal in folder", lambda: reveal_in_folder(self, self._written))
        self.reveal.setEnabled(False)
        self.lay_out([form, *body], [self.reveal, None, button("Close", self.reject), self.confirm], 560)
        self.progress.hide()

    def _change_ending(self, form: str) -> None:
        for each in (self.whole, self.curation):
            each.setVisible(_FORMS[form][0] == "bundle")
        if (path := PurePath(self.path.text())).name:
            self.path.setText(str(path.with_suffix(_FORMS[form][1])))

    def _export(self) -> None:
        def exported(sentence: str) -> None:
            self._written = str(Path(path).expanduser().absolute())
            self.outcome.setText(wording.sentence(sentence))
            self.reveal.setEnabled(True)

        path, ids, form = self.path.text(), self._scopes[self.scope.currentText()], _FORMS[self.form.currentText()][0]
        words = [word.strip() for word in self.words.text().split(",") if word.strip()]
        self.outcome.clear()
        self._client.writes.ask(lambda api: api.settings.change(redacted_words=words))
        hidden, overwrite = words if self.redact.isChecked() else None, self.over.isChecked()
        self.run(
            lambda api: api.archive.export(
                path,
                ids=ids,
                form=form,
                redacted_words=hidden,
                overwrite=overwrite,
                columns=self._columns,
                with_curation=self.curation.isChecked(),
            ),
            exported,
        )


class RestoreDialog(JobDialog):
    def __init__(self, client: Client) -> None:
        super().__init__(client, "Restore a bundle")
        self.bundle, self.folder, self.outcome = line_edit("Bundle"), line_edit("Folder"), label(wrap=True)
        self.confirm = button("Restore", self._restore, "primary")
        form = QFormLayout()
        form.addRow("Bundle", _with_chooser(self, self.bundle, "open"))
        form.addRow("Into folder", _with_chooser(self, self.folder, "folder"))
        self.add = QCheckBox("Add the folder as a source")
        self.add.setChecked(True)
        about = label("Its sums are verified first, and no file is overwritten.", "small")
        self.lay_out(
            [form, self.add, about, self.progress, self.outcome],
            [None, button("Close", self.reject), self.confirm],
            560,
        )
        self.progress.hide()

    def _restore(self) -> None:
        def restored(paths: list[str]) -> None:
            self.outcome.setText(f"Restored {counted(len(paths), 'file')}.")
            if self.add.isChecked():
                self._client.edits.add_sources([folder])

        bundle, folder = self.bundle.text().strip(), self.folder.text().strip()
        self.outcome.clear()
        if bundle and folder:
            self.run(lambda api: api.archive.restore(bundle, folder), restored)
        else:
            self.refuse(ValueError("choose a bundle and a folder"))


def _export(selection: Selection) -> None:
    scopes: dict[str, Sequence[str] | None] = {"Everything": None}
    for name, ids in (("This list", selection.listed_ids), ("The selection", selection.selected_ids())):
        if ids and selection.lists_records:
            scopes[f"{name}: {counted(len(ids), 'row')}"] = ids
    columns = selection.spot().shown if selection.place and selection.place.scope.is_table else ()
    selection.client.reads.ask(
        lambda api: api.settings.current(),
        lambda settings: ExportDialog(selection.client, scopes, settings.redacted_words, columns).open(),
    )


ACTIONS = (
    Action("export", Section.ARCHIVE, "E&xport…", _export, "Ctrl+E"),
    Action("restore", Section.ARCHIVE, "Restore a &bundle…", lambda selection: RestoreDialog(selection.client).open()),
)
