"""The demo's switch for a simulated agent, and what to try with it."""

from __future__ import annotations

from PySide6.QtWidgets import QCheckBox, QFrame

from memdesk.gui.client.actions import Action, Also, Section, Spot
from memdesk.gui.client.client import Client
from memdesk.gui.client.worker_process import WorkerProcess
from memdesk.gui.widgets.basics import ShortLabel, row
from memdesk.worker.wire import Role

_OFF = "An invented lab. Nothing here is real, and every change is thrown away."
_ON = (
    "Change a value in Discoveries and save it. The agent writes its stale copy over it, and Memdesk rescues your edit."
)


class DemoBar(QFrame):
    def __init__(self, client: Client) -> None:
        super().__init__()
        self.setObjectName("demoBar")
        self._client = client
        self.agent = WorkerProcess(Role.AGENT, str(client.home), self, on_demand=True)
        self.switch, self.hint = QCheckBox("Run a simulated agent"), ShortLabel(_OFF, "muted")
        self.switch.toggled.connect(self._on_switch)
        self.setLayout(row(self.switch, self.hint, None, spacing=14, margins=(16, 6, 16, 6)))
        client.closing.connect(self.agent.kill)
        self.hide()

    def make_demo(self) -> None:
        """Fill the window's home, which must be a throwaway one, and show the bar when that is done."""
        self._client.edits.is_demo = True
        self._client.navigation.waiting.emit("Making the demo…")
        self._client.writes.ask(lambda api: api.demo.make(), self._on_made)

    def _on_made(self, _: None) -> None:
        client = self._client
        self.show()
        client.actions.add([Action("agent", Section.DEMO, "Run the simulated &agent", lambda _: self.switch.click())])
        client.navigation.waiting.emit("")
        client.navigation.go_to.emit("discoveries")
        client.refresh()
        client.edits.findings_outdated.emit()

    def _on_switch(self, on: bool) -> None:
        self.hint.setText(_ON if on else _OFF)
        self.agent.keep_running(on)


ACTIONS = (
    Action(
        "demo",
        Section.DEMO,
        "Try the &demo",
        lambda selection: selection.client.navigation.open_demo.emit(),
        also=(Also(Spot.WELCOME, "Try the demo"),),
    ),
)
