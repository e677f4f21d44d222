"""The demo's bar: the switch for a simulated agent, what to try with it, and the tour."""

from __future__ import annotations

from PySide6.QtWidgets import QCheckBox, QFrame

from memdesk.gui.client.actions import Action, Also, Section, Spot
from memdesk.gui.client.client import Client
from memdesk.gui.client.worker_process import WorkerProcess
from memdesk.gui.features.tour import Tour
from memdesk.gui.widgets.basics import ShortLabel, column, row
from memdesk.worker.wire import Role
from memdesk.workspace.home import demo_folder

_OFF = "An invented lab. Nothing here is real, and every change is thrown away."
_ON = "Change a value in Discoveries. The agent overwrites it, and Memdesk rescues your edit."
_HOOKED = "Change LiCoO2 in Discoveries. The agent's next answer has your value: see its RAM under Sources."


class DemoBar(QFrame):
    def __init__(self, client: Client) -> None:
        super().__init__()
        self.setObjectName("demoBar")
        self._client = client
        self.agent = WorkerProcess(Role.AGENT, str(client.home), self, on_demand=True)
        self.hooked_agent = WorkerProcess(Role.HOOKED_AGENT, str(client.home), self, on_demand=True)
        self.hooked = QCheckBox("with memdesk run")
        self.switch, self.hint = QCheckBox("Run a simulated agent"), ShortLabel(_OFF, "muted")
        self.switch.toggled.connect(self._on_switch)
        self.hooked.toggled.connect(self._on_hooked)
        self.tour = Tour(client)
        switches = row(self.switch, self.hooked, self.hint, None, spacing=14)
        self.setLayout(column(self.tour, switches, spacing=4, margins=(16, 6, 16, 6)))
        client.closing.connect(self.agent.kill)
        client.closing.connect(self.hooked_agent.kill)
        self.hide()

    def make_demo(self) -> None:
        """Fill the window's home, which must be a throwaway one, and show the bar when that is done."""
        self._client.edits.demo_folder = demo_folder(self._client.home)
        self._client.navigation.waiting.emit("Making the demo…")
        self._client.writes.ask(lambda api: api.demo.make(), self._on_made)

    def _on_made(self, example: str) -> None:
        client = self._client
        self.show()
        plain = Action("agent", Section.DEMO, "Run the simulated &agent", lambda _: self.switch.click())
        hooked = Action("hooked-agent", Section.DEMO, "Run it with &memdesk run", lambda _: self.hooked.click())
        client.actions.add([*self.tour.menu_actions(), plain, hooked])
        client.navigation.waiting.emit("")
        self.tour.example = example
        self.tour.go(0)
        client.refresh()
        client.edits.findings_outdated.emit()

    def _on_switch(self, on: bool) -> None:
        is_hooked = self.hooked.isChecked()
        self.hint.setText(_OFF if not on else _HOOKED if is_hooked else _ON)
        wanted, other = (self.hooked_agent, self.agent) if is_hooked else (self.agent, self.hooked_agent)
        other.keep_running(False)
        wanted.keep_running(on)

    def _on_hooked(self) -> None:
        self.switch.setChecked(self.switch.isChecked() or self.hooked.isChecked())
        self._on_switch(self.switch.isChecked())


ACTIONS = (
    Action(
        "demo",
        Section.DEMO,
        "Try the &demo",
        lambda selection: selection.client.navigation.open_demo.emit(),
        also=(Also(Spot.WELCOME, "Try the demo"),),
        shown=lambda selection: not selection.client.edits.is_demo,
    ),
)
