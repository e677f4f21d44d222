"""Turning on search by meaning, which needs the user's word to download a model."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QCheckBox, QWidget

from memdesk.gui.client.edits import Edits
from memdesk.gui.client.job_dialog import JobDialog
from memdesk.gui.widgets.basics import button, label, line_edit
from memdesk.model.searches import Meaning


class MeaningDialog(JobDialog):
    def __init__(self, parent: QWidget, operations: Edits, meaning: Meaning) -> None:
        super().__init__(parent, "Search by meaning", operations)
        self.progress.hide()
        about = (
            "It finds a note on the Cas9 mechanism when you ask for gene editing. It runs on this machine, and none of "
            "your text leaves it. It needs a model: Xenova/all-MiniLM-L6-v2 (English, 23 MB, Apache licence) from "
            "Hugging Face, or a folder of your own with tokenizer.json and an ONNX model."
        )
        self.folder = line_edit("Model folder", "A model's folder; leave it empty to download")
        self.folder.setText(meaning.model)
        self.messages = QCheckBox("Include the messages of sessions, which can take hours")
        self.messages.setChecked(meaning.messages)
        self.off = button("Turn off", partial(self._set, False))
        self.off.setEnabled(bool(meaning.model))
        self.confirm = button("", partial(self._set, True), "primary")
        self.folder.textChanged.connect(self._name_the_button)
        self._name_the_button()
        body: list[QWidget] = [label(about, "muted", wrap=True), self.folder, self.messages, self.progress]
        self.lay_out(body, [self.off, None, button("Cancel", self.reject), self.confirm], 560)

    def _name_the_button(self) -> None:
        self.confirm.setText("Use this model" if self.folder.text().strip() else "Download and turn on")

    def _set(self, on: bool) -> None:
        def done(_: None) -> None:
            self._client.refresh()
            self.accept() if on else self.reject()

        folder, messages = self.folder.text().strip() or None, self.messages.isChecked()
        self.run(lambda jobs: jobs.set_meaning(on, folder, messages), done)
