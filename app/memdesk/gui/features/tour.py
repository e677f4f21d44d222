"""The demo's tour: each step goes to a place, and says what to try there."""

from __future__ import annotations

import re
from typing import NamedTuple

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from memdesk.gui.client.actions import Action, Section
from memdesk.gui.client.client import Client
from memdesk.gui.widgets.basics import button, label, release_focus, row

_NEXT_KEY, _BACK_KEY = "F8", "Shift+F8"


class Step(NamedTuple):
    place: str
    text: str
    opens_example: bool = False


STEPS = (
    Step(
        "overview",
        "Overview shows what the lab's agents learned, changed and dropped this week. "
        "Click any figure to see the records behind it.",
    ),
    Step(
        "sessions",
        "The sidebar sorts all memory by kind, whichever agent wrote it. "
        "Read a session, or press Ctrl+K and type CoO2 to search everything at once.",
    ),
    Step(
        "discoveries",
        "Correct a value: change formation_energy of LiCoO2 to -2.14 and press Ctrl+S. "
        "Fix everywhere then corrects the notes that repeat the old value.",
        opens_example=True,
    ),
    Step(
        "review",
        "Review finds conflicts, duplicates and secrets. "
        "Under Conflicts, press 1 or 2 to keep one side, and Ctrl+Z to take that back.",
    ),
    Step(
        "recall-tests",
        "A recall test checks that a question brings the agent the right memory. Choose one that fails, and read why.",
    ),
    Step(
        "activity",
        "Activity lists every change, and Restore takes any of them back. Tick Run a simulated agent to watch it fill, "
        "or choose Tools ▸ Compare to see what has changed since a snapshot.",
    ),
)


class Tour(QWidget):
    def __init__(self, client: Client) -> None:
        super().__init__()
        self._client = client
        self.number = 0
        self.example = ""  # the id of the record to correct
        self.count, self.text = label(tone="strong"), label(wrap=True)
        self.back_button = button("Back", lambda: self.go(self.number - 1))
        self.next_button = button("", lambda: self.go(self.number + 1), "primary")
        self.close_button = button("Close tour", self.end, "link")
        self.back_button.setToolTip(_BACK_KEY)
        layout = row(self.count, self.text, self.back_button, self.next_button, self.close_button, spacing=10)
        layout.setStretchFactor(self.text, 1)
        self.setLayout(layout)
        self.hide()

    def menu_actions(self) -> list[Action]:
        def step(name: str, text: str, by: int, key: str) -> Action:
            def is_possible(_: object) -> bool:
                return not self.isHidden() and self.number + by >= 0

            return Action(name, Section.TOUR, text, lambda _: self.go(self.number + by), key, is_possible)

        return [
            Action("tour", Section.TOUR, "Take the &tour", lambda _: self.go(0)),
            step("tour-next", "&Next step", 1, _NEXT_KEY),
            step("tour-back", "&Previous step", -1, _BACK_KEY),
            Action(
                "tour-close", Section.TOUR, "&Close the tour", lambda _: self.end(), None, lambda _: not self.isHidden()
            ),
        ]

    def go(self, number: int) -> None:
        """After the last step the tour ends."""
        if number == len(STEPS):
            self.end()
            return
        self.number, step = number, STEPS[number]
        self.count.setText(f"Tour, {number + 1} of {len(STEPS)}")
        self.text.setText(_with_native_keys(step.text))
        self.back_button.setEnabled(number > 0)
        self.next_button.setText(f"{'Next' if STEPS[number + 1 :] else 'Finish'} ({_NEXT_KEY})")
        self.show()
        self._client.navigation.go_to.emit(step.place)
        if step.opens_example and self.example:
            self._client.navigation.reveal.emit(self.example)
        self._client.actions.update()

    def end(self) -> None:
        release_focus(self)
        self.hide()
        self._client.actions.update()


def _with_native_keys(text: str) -> str:
    return re.sub(r"Ctrl\+\w", lambda key: QKeySequence(key[0]).toString(QKeySequence.SequenceFormat.NativeText), text)
