"""Making a recall test, editing one, and importing a file of them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QWidget

from memdesk.gui.client.client import Client
from memdesk.gui.client.job_dialog import JobDialog
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import button, captioned, choice_box, label, line_edit, row
from memdesk.gui.widgets.text_area import TextArea
from memdesk.model.counts import counted
from memdesk.model.recall_tests import By, RecallResult, RecallTest, Score
from memdesk.model.records import clip

AGAINST = {By.AGENT: "The agent's own recall", By.SEARCH: "Memdesk's search"}


class _Where(QWidget):
    """The store, the part of it that is asked, and what the question is run against."""

    def __init__(self, client: Client, store: str, collection: str, by: By, when_unnamed: str = "") -> None:
        """With `when_unnamed`, the collection may be left open, and that is how the choice reads."""
        super().__init__()
        self._client, self._first, self._when_unnamed = client, (store, collection), when_unnamed
        known = [each.location for each in client.inventory.stores] if client.inventory else []
        self.stores = list(dict.fromkeys(filter(None, [store, *known])))
        self.store = choice_box("Store", list(map(client.store_names.of, self.stores)))
        self.collection = choice_box("Collection", [])
        self.by = choice_box("Run against", list(AGAINST.values()))
        self.by.setCurrentText(AGAINST[by])
        self.setLayout(row(captioned(self.store), captioned(self.collection), captioned(self.by)))
        self.store.currentIndexChanged.connect(self._ask)
        self._ask()

    @property
    def location(self) -> str:
        return self.stores[self.store.currentIndex()] if self.stores else ""

    @property
    def collection_name(self) -> str:
        chosen = self.collection.currentData()
        return chosen if chosen is not None else self._first[1] if self.location == self._first[0] else ""

    @property
    def against(self) -> By:
        return list(AGAINST)[self.by.currentIndex()]

    def _ask(self) -> None:
        store = self.location
        self.collection.clear()
        self.store.setToolTip(wording.tooltip(store))
        self._client.reads.ask(
            lambda api: api.recall_tests_view.collections(store),
            self._show,
            lambda _: self._show([]),  # saving says what is wrong with the store
            channel="collections for a test",
            owner=self,
        )

    def _show(self, collections: list[tuple[str, str]]) -> None:
        wanted = self.collection_name
        self.collection.setPlaceholderText("" if collections else "All of the store")
        if collections:
            titles = {"": self._when_unnamed} if self._when_unnamed else {}
            titles |= dict(collections)
            if wanted:
                titles.setdefault(wanted, wanted)
            for name, title in titles.items():
                self.collection.addItem(clip(title, 60), name)
            self.collection.setCurrentIndex(max(0, self.collection.findData(wanted)))
        self.collection.setEnabled(bool(collections) and self.store.isEnabled())

    def fix_place(self, is_fixed: bool) -> None:
        """A record is in one place, so there is none to choose."""
        if is_fixed:
            self.store.setCurrentIndex(0)
        self.store.setEnabled(not is_fixed)
        self.collection.setEnabled(not is_fixed and self.collection.count() > 0)


class RecallTestDialog(JobDialog):
    def __init__(self, client: Client, test: RecallTest, saved: Callable[[RecallResult], object]) -> None:
        """`test` is the one to edit, or else what is known of a new one."""
        super().__init__(client, "New recall test" if test.id is None else "Edit the recall test")
        self._test, self._saved = test, saved
        self.question = TextArea("Question", lines=(2, 5))
        self.question.setTabChangesFocus(True)
        self.question.setPlaceholderText("What the agent is asked, or searches for")
        self.question.load(test.question)
        self.must = choice_box("The agent", ["must be given", "must not be given"])
        self.must.setCurrentIndex(test.must_not)
        self.what: QComboBox = choice_box("What", [*(["this record"] if test.record else []), "a text"])
        self.record = label(clip(test.expect, 400), wrap=True)
        self.text = line_edit("The text", "A few words; case and spacing do not count")
        self.text.setText("" if test.record else test.expect)
        self.where = _Where(client, test.store, test.collection, test.by)
        self.confirm = button("Save", self._save, "primary")
        self.progress.hide()
        demand = row(label("The agent"), self.must, self.what, None)
        body = [captioned(self.question), demand, self.record, self.text, self.where, self.progress]
        self._adapt()
        self.lay_out(body, [None, button("Cancel", self.reject), self.confirm], 620)  # type: ignore[arg-type]
        self.apply_by_key(self.confirm)
        self.what.currentIndexChanged.connect(self._adapt)

    @property
    def _is_of_record(self) -> bool:
        return bool(self._test.record) and self.what.currentIndex() == 0

    def _adapt(self) -> None:
        self.record.setHidden(not self._is_of_record)
        self.text.setHidden(self._is_of_record)
        self.where.fix_place(self._is_of_record)

    def _save(self) -> None:
        where, old = self.where, self._test
        test = replace(old, question=self.question.text(), must_not=bool(self.must.currentIndex()), by=where.against)
        if not self._is_of_record:
            place = where.location, where.collection_name
            user = old.user if place == (old.store, old.collection) else ""
            test = replace(test, record="", expect=self.text.text(), store=place[0], collection=place[1], user=user)
        self.run(lambda api: api.recall_tests.save(test), self._on_saved)

    def _on_saved(self, result: RecallResult) -> None:
        self._client.refresh()
        self.accept()
        self._saved(result)


class ImportDialog(JobDialog):
    def __init__(self, client: Client, path: str, store: str, imported: Callable[[str], object]) -> None:
        super().__init__(client, f"Import {Path(path).name}")
        self._path, self._imported = path, imported
        self.where = _Where(client, store, "", By.AGENT, "As each line says")
        self.confirm = button("Import", self._import, "primary")
        self.progress.hide()
        about = "Each line has a question, and in expect a text that must be given. A line's own choices come first."
        body = [label(about, "muted", wrap=True), self.where, self.progress]
        self.lay_out(body, [None, button("Cancel", self.reject), self.confirm], 620)

    def _import(self) -> None:
        path, store, collection, by = self._path, self.where.location, self.where.collection_name, self.where.against
        self.run(
            lambda api: api.recall_tests.run_file(path, store, by=by, collection=collection, save=True), self._on_done
        )

    def _on_done(self, answer: tuple[list[RecallResult], list[str]]) -> None:
        results, notes = answer
        self._client.refresh()
        self.accept()
        said = [f"imported {counted(len(results), 'test')}: {Score.of(results)}", *notes]
        self._imported(" ".join(map(wording.sentence, said)))
