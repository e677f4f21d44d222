"""Below a finding's records: what the decision would do."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from memdesk.gui.client.client import Client
from memdesk.gui.client.recall_note import RecallNote
from memdesk.gui.features.correcting import TraceDialog
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import button, column, label, panel, row
from memdesk.gui.widgets.rich_text import RichText, diff_html
from memdesk.model.errors import MemdeskError
from memdesk.views.review_pages import MOST_DECIDED_AT_ONCE, Effect, Listed

# Planning for more records would hold up the user's next search.
_MOST_FOR_READS = 500
_TALLEST_DIFF = 96


class EffectBox(QWidget):
    def __init__(self, client: Client) -> None:
        super().__init__()
        self._client = client
        self._subject: tuple[Listed, str | None] | None = None
        self._effect = Effect([])
        self.title, self.text = label(tone="strong"), label(wrap=True)
        self.diff = RichText("What would be written")
        self.diff.document().documentLayout().documentSizeChanged.connect(self._fit_diff)
        self.trace_button = button("Fix everywhere…", self._trace, "link")
        self.trace_button.setToolTip("Look for the other value in all memory, and correct it there too")
        self.recall_note = RecallNote(client, lambda: self._effect.edits if self._subject else ())
        box = panel(column(self.text, self.diff, self.recall_note, spacing=6, margins=(14, 11, 14, 11)), "card")
        self.setLayout(column(row(self.title, None, self.trace_button), box, spacing=5))
        self.hide()

    def show_for(self, listed: Listed, keep: str | None, title: str) -> None:
        if self._subject == (listed, keep):
            return
        self.clear()
        self._subject = listed, keep
        self.title.setText(title)
        self._show(Effect(["Working it out…"]))
        self.show()
        client = self._client
        worker = client.reads if len(listed.finding.records) <= _MOST_FOR_READS else client.jobs
        worker.ask(lambda api: api.review_view.effect(listed, keep), self._on_effect, self._refuse, channel="effect")

    def clear(self) -> None:
        self._subject = None
        self._client.reads.forget("effect")
        self._client.jobs.cancel("effect")
        self.hide()

    def _on_effect(self, effect: Effect) -> None:
        self._show(effect)
        if self._subject and len(self._subject[0].finding.records) > MOST_DECIDED_AT_ONCE:
            self.text.setText(f"{self.text.text()}\nYou see the list first.")

    def _refuse(self, error: MemdeskError) -> None:
        self._show(Effect([f"This cannot be done now. {wording.sentence(wording.tilde(str(error)))}"]))

    def _show(self, effect: Effect) -> None:
        self._effect = effect
        self.recall_note.renew()
        self.text.setText("\n".join(effect.sentences))
        self.diff.show_html(diff_html(effect.diff))
        self.diff.setVisible(bool(effect.diff))
        self.trace_button.setVisible(effect.traced is not None)

    def _fit_diff(self) -> None:
        self.diff.setFixedHeight(min(_TALLEST_DIFF, round(self.diff.document().size().height()) + 2))

    def _trace(self) -> None:
        if self._effect.traced:
            TraceDialog(self._client, self._effect.traced).open()
