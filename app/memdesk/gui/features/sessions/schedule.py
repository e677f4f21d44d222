"""Choosing what is done by itself with the sessions of a store or folder."""

from __future__ import annotations

from PySide6.QtWidgets import QCheckBox

from memdesk.gui.client.client import Client
from memdesk.gui.client.job_dialog import JobDialog
from memdesk.gui.features.sessions.model_dialog import ModelChoice
from memdesk.gui.widgets.basics import button, choice_box, label, number_box, row
from memdesk.model.counts import counted
from memdesk.model.session_schedules import SessionPlace, SessionSchedule
from memdesk.model.store_names import StoreNames
from memdesk.model.summaries import PIN_COUNT, RECENT_COUNT, Endpoint

_ABOUT = (
    f"A summary replaces all but the first {PIN_COUNT} and the last {RECENT_COUNT} messages; undo one from Activity. "
    "A proposed fact reaches no agent until you accept it. Both run while the window or “memdesk watch” does."
)
_WITH_MODEL = "Your model is sent these sessions as they grow, without a further question."
_WITHOUT_MODEL = "Without a model, a summary is a few extracted sentences, and most facts are missed."


class ScheduleDialog(JobDialog):
    def __init__(self, client: Client, store: str | None, endpoint: Endpoint) -> None:
        super().__init__(client, "Summaries and facts on a schedule")
        self._places = list[SessionPlace]()
        self._has_model = bool(endpoint.url)
        self.place = choice_box("Store or folder", [])
        self.summarise, self.limit = QCheckBox("Summarise a session above"), number_box("Most messages", 0)
        self.propose = QCheckBox("Queue facts from new turns, for me to accept")
        self.use_model = ModelChoice(client, endpoint)
        self.effect, self.method = label(tone="strong", wrap=True), label(tone="small", wrap=True)
        self.confirm = button("Save", self._save, "primary")
        self.confirm.setEnabled(False)
        where = row(label("For"), self.place, self.progress)
        where.setStretch(1, 1)
        summarising = row(self.summarise, self.limit, label("messages"), None)
        about, model = label(_ABOUT, "small", wrap=True), row(self.use_model, None)
        self.lay_out(
            [where, summarising, self.effect, self.propose, model, self.method, about],
            [None, button("Cancel", self.reject), self.confirm],
            620,
        )
        self.place.currentIndexChanged.connect(self._load)
        for signal in (self.summarise.toggled, self.limit.textEdited, self.use_model.changed):
            signal.connect(self._describe)
        self.run(lambda api: api.session_schedules.places(store), self._offer)

    def _offer(self, places: list[SessionPlace]) -> None:
        self._places = places
        names = self._client.store_names.including(place.schedule.place for place in places)
        self.place.addItems([_described(place, names) for place in places])
        self.confirm.setEnabled(bool(places))
        if not places:
            self.effect.setText("No source has a session yet. Add one first.")

    def _load(self, number: int) -> None:
        schedule = self._places[number].schedule
        self.summarise.setChecked(schedule.max_messages is not None)
        self.limit.setText(str(schedule.max_messages or self._places[number].usual_limit))
        self.propose.setChecked(schedule.propose)
        self.use_model.switch.setChecked(schedule.use_model and self._has_model)
        self._describe()

    def _describe(self) -> None:
        if not self._places:
            return
        sizes, limit = self._places[self.place.currentIndex()].sizes, int(self.limit.text() or 0)
        longer = sum(size > limit for size in sizes)
        effect = f"{counted(longer, 'session')} would be summarised now." if longer else "None is that long now."
        self.effect.setText(effect if sizes else "No session here can be given a summary.")
        self.method.setText(_WITH_MODEL if self.use_model.is_on else _WITHOUT_MODEL)

    def _save(self) -> None:
        place = self._places[self.place.currentIndex()].schedule.place
        limit = int(self.limit.text() or 0) if self.summarise.isChecked() else None
        schedule = SessionSchedule(place, limit, self.propose.isChecked(), self.use_model.is_on)
        self._client.writes.ask(
            lambda api: api.session_schedules.change(schedule), lambda _: self.accept(), self.refuse, owner=self
        )


def _described(place: SessionPlace, names: StoreNames) -> str:
    state = " · on" if place.schedule.is_on else ""
    return f"{names.of(place.schedule.place)} · {counted(place.sessions, 'session')}{state}"
