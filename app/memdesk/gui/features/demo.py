"""The demo's switch for a simulated agent, and what to try with it."""

from __future__ import annotations

from PySide6.QtWidgets import QCheckBox, QFrame

from memdesk.gui.client.worker_process import WorkerProcess
from memdesk.gui.widgets.basics import ShortLabel, row

_OFF = "An invented lab. Nothing here is real, and every change is thrown away."
_ON = (
    "Change a value in Discoveries and save it. The agent writes its stale copy over it, and Memdesk rescues your edit."
)


class DemoBar(QFrame):
    def __init__(self, home: str) -> None:
        super().__init__()
        self.setObjectName("demoBar")
        self.agent: WorkerProcess[None] = WorkerProcess("agent", home, self, on_demand=True)
        self.switch, self.hint = QCheckBox("Run a simulated agent"), ShortLabel(_OFF, "muted")
        self.switch.toggled.connect(self._on_switch)
        self.setLayout(row(self.switch, self.hint, None, spacing=14, margins=(16, 6, 16, 6)))
        self.hide()

    def _on_switch(self, on: bool) -> None:
        self.hint.setText(_ON if on else _OFF)
        self.agent.keep_running(on)
