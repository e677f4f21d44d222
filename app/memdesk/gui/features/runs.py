"""Showing how to open a running agent, and removing the runs that have ended."""

from __future__ import annotations

from functools import partial

from PySide6.QtGui import QGuiApplication

from memdesk.gui.client.actions import Action, Also, Section, Selection, Spot
from memdesk.gui.client.client import Client
from memdesk.gui.widgets import theme
from memdesk.gui.widgets.basics import button, label, line_edit
from memdesk.gui.widgets.dialog import Dialog
from memdesk.gui.widgets.messages import MessageDialog
from memdesk.model.counts import counted
from memdesk.model.runs import Run

_HOW = "Start your agent with this in front of its usual command. Neither its code nor its environment need change."
_WHAT = (
    "It then appears under Sources. You see the memory that it holds in RAM and each retrieval, and your edits reach "
    "it at its next memory call. In a notebook, call memdesk.agents.attach() instead."
)


class RunDialog(Dialog):
    def __init__(self, client: Client) -> None:
        super().__init__(client.dialog_parent, "Open a running agent")
        self.command = line_edit("Command")
        self.command.setText(client.inventory.run_command if client.inventory else "")
        self.command.setFont(theme.code_font())
        self.command.setReadOnly(True)
        self.confirm = button("Copy the command", self._copy, "primary")
        content = [label(_HOW, wrap=True), self.command, label(_WHAT, "muted", wrap=True)]
        self.lay_out(content, [None, button("Close", self.reject), self.confirm], 560)

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.command.text())
        self.accept()


def ended_runs(selection: Selection) -> list[Run]:
    sources = selection.client.inventory.sources if selection.client.inventory else []
    return [source.run for source in sources if source.run and not source.run.is_running]


def ask_to_remove(selection: Selection, runs: list[Run]) -> None:
    client = selection.client
    name = f"the run of {runs[0].program}" if len(runs) == 1 else counted(len(runs), "ended run")
    text = "This is the only copy of what was held in RAM, and removing it cannot be undone. Stores on disk stay."
    dialog = MessageDialog(selection.parent, f"Remove {name}?", text, "Remove")

    def remove(run: Run) -> None:
        client.writes.ask(lambda api: api.sources.remove(run.location), lambda _: client.refresh())

    for run in runs:
        dialog.accepted.connect(partial(remove, run))
    dialog.open()


def _is_on_an_ended_run(selection: Selection) -> bool:
    return any(run.location == selection.removable for run in ended_runs(selection))


ACTIONS = (
    Action(
        "open-agent",
        Section.ADD,
        "Open a running a&gent…",
        lambda selection: RunDialog(selection.client).open(),
        also=(Also(Spot.ADD_MENU, "Running agent…"), Also(Spot.WELCOME, "Running agent…")),
    ),
    Action(
        "remove-runs",
        Section.SOURCES,
        "Remove all &ended runs…",
        lambda selection: ask_to_remove(selection, ended_runs(selection)),
        enabled=ended_runs,
        also=(Also(Spot.SIDEBAR_MENU, shown=_is_on_an_ended_run),),
    ),
)
