"""Saved searches, and search by meaning, which needs the user's word to download a model."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QWidget

from memdesk.gui.client.actions import Action, Also, Section, Selection, Spot
from memdesk.gui.client.client import Client
from memdesk.gui.client.job_dialog import JobDialog
from memdesk.gui.client.places import RESULTS, SAVED, similar_to
from memdesk.gui.widgets.basics import button, label, line_edit
from memdesk.model.searches import Meaning, SavedSearch


class MeaningDialog(JobDialog):
    def __init__(self, client: Client, meaning: Meaning) -> None:
        super().__init__(client, "Search by meaning")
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
        self.off = button("Turn off", self._turn_off)
        self.off.setEnabled(bool(meaning.model))
        self.confirm = button("", self._turn_on, "primary")
        self.folder.textChanged.connect(self._name_the_button)
        self._name_the_button()
        body: list[QWidget] = [label(about, "muted", wrap=True), self.folder, self.messages, self.progress]
        self.lay_out(body, [self.off, None, button("Cancel", self.reject), self.confirm], 560)

    def _name_the_button(self) -> None:
        self.confirm.setText("Use this model" if self.folder.text().strip() else "Download and turn on")

    def _turn_on(self) -> None:
        folder, messages = self.folder.text().strip() or None, self.messages.isChecked()
        self.run(
            lambda api: api.meaning.turn_on(folder, download=folder is None, messages=messages),
            lambda _: self._close(self.accept),
        )

    def _turn_off(self) -> None:
        self.run(lambda api: api.meaning.turn_off(), lambda _: self._close(self.reject))

    def _close(self, close: Callable[[], None]) -> None:
        self._client.refresh()
        close()


def _choose_model(selection: Selection, then: Callable[[], object] = lambda: None) -> None:
    inventory = selection.client.inventory
    dialog = MeaningDialog(selection.client, inventory.meaning if inventory else Meaning())
    dialog.accepted.connect(then)
    dialog.open()


def _with_model(selection: Selection, then: Callable[[], object]) -> None:
    if selection.client.inventory and selection.client.inventory.meaning.model:
        then()
    else:
        _choose_model(selection, then)


def _toggle_meaning(selection: Selection) -> None:
    switch = selection.client.navigation.search_by_meaning
    if selection.search.meaning:
        switch.emit(False)
    else:
        _with_model(selection, lambda: switch.emit(True))


def _show_similar(selection: Selection) -> None:
    if record := selection.record:
        _with_model(selection, lambda: selection.client.navigation.show_list.emit(similar_to(record)))


def _save_search(selection: Selection) -> None:
    if selection.search.query.strip():
        selection.client.edits.write(lambda api: api.settings.change(saved_searches={selection.search: True}))


def _is_on_saved_search(selection: Selection) -> bool:
    return (selection.removable or "").startswith(SAVED)


def _remove_search(selection: Selection) -> None:
    search = SavedSearch((selection.removable or "").removeprefix(SAVED))
    selection.client.edits.write(lambda api: api.settings.change(saved_searches={search: False}))


def _lists_results(selection: Selection) -> bool:
    return selection.place is not None and selection.place.key == RESULTS


ACTIONS = (
    Action(
        "meaning",
        Section.SEARCH,
        "Search by mea&ning",
        _toggle_meaning,
        "Alt+M",
        checked=lambda selection: selection.search.meaning,
        also=(Also(Spot.SEARCH_BOX, "Meaning", tip="Search by meaning: also finds what says the same in other words"),),
    ),
    Action(
        "save-search",
        Section.SEARCH,
        "Sa&ve this search",
        _save_search,
        "Ctrl+D",
        _lists_results,
        also=(Also(Spot.ABOVE_LIST, "Save search", _lists_results),),
    ),
    Action(
        "remove-search",
        Section.SEARCH,
        "Remove the saved search",
        _remove_search,
        enabled=_is_on_saved_search,
        also=(Also(Spot.SIDEBAR_MENU, shown=_is_on_saved_search),),
    ),
    Action(
        "similar",
        Section.RECALL,
        "Sim&ilar records",
        _show_similar,
        enabled=lambda selection: selection.record,
        also=(Also(Spot.RECORD_MENU),),
    ),
    Action("meaning-model", Section.MODELS, "Model for &search by meaning…", _choose_model),
)
