"""Labelling a checkpoint, saving one from the open session, and rewinding that session to one."""

from __future__ import annotations

from PySide6.QtWidgets import QCheckBox

from memdesk.gui.client.actions import Action, Also, Section, Selection, Spot, on_heading
from memdesk.gui.client.client import Client
from memdesk.gui.client.plan_dialog import PlanDialog
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import button, choice_box, label, line_edit, row
from memdesk.gui.widgets.files import ask_path
from memdesk.model.checkpoints import Checkpoint
from memdesk.model.counts import counted
from memdesk.model.records import Record, collection_id
from memdesk.views.pages import ConversationPage, Heading
from memdesk.workspace.plans import Plan


class LabelDialog(PlanDialog):
    def __init__(self, client: Client, heading: Heading) -> None:
        super().__init__(client, f"Label “{heading.group}”", "Label")
        self._store = heading.store.location
        self.name = line_edit("Label", "The name by which the agent finds it")
        self.name.textEdited.connect(self._find)
        naming = row(label("Label"), self.name, self.progress)
        self.lay_out([naming, self.lines], [None, button("Cancel", self.reject), self.confirm], 640)
        self.resize(640, 360)
        self._find()

    def _find(self) -> None:
        if name := self.name.text().strip():
            self.load(lambda api: api.checkpoints.label(self._store, name), "It has that label")
        else:
            self.drop_plan("Type a label")

    def apply(self, plan: Plan) -> None:
        renamed = collection_id(self._store, " ".join(self.name.text().split()))

        def follow() -> None:
            self._client.navigation.reveal.emit(renamed)
            self.accept()

        self.write(lambda api: api.plans.apply(plan), follow)


class SaveDialog(PlanDialog):
    def __init__(self, client: Client, heading: Heading, message: Record | None) -> None:
        super().__init__(client, f"Save a checkpoint of “{heading.group}”", "Save")
        self._store, self._message = heading.store.location, message
        self.name = line_edit("Label", "The name by which the agent finds it")
        self.folder = line_edit("Folder", "The nearest folder of checkpoints")
        self.cut = QCheckBox(wording.menu_text(f"Only as far as “{message.label}”") if message else "")
        for signal in (self.name.textEdited, self.folder.textEdited, self.cut.toggled):
            signal.connect(self._find)
        choose = button("Choose…", lambda: ask_path(self, "Folder of checkpoints", "folder", self._use_folder))
        naming, placing = row(label("Label"), self.name, self.progress), row(label("Folder"), self.folder, choose)
        self.lay_out([naming, placing, self.cut, self.lines], [None, button("Cancel", self.reject), self.confirm], 640)
        self.cut.setVisible(message is not None)
        self._find()

    def _use_folder(self, folder: str) -> None:
        self.folder.setText(folder)
        self._find()

    def _find(self) -> None:
        folder, last = self.folder.text().strip() or None, self._message if self.cut.isChecked() else None
        if name := self.name.text().strip():
            self.load(lambda api: api.checkpoints.save(self._store, name, folder, last))
        else:
            self.drop_plan("Type a label")


class RewindDialog(PlanDialog):
    def __init__(self, client: Client, heading: Heading) -> None:
        super().__init__(client, f"Rewind “{heading.group}”", "Rewind")
        self._store, self._checkpoints = heading.store.location, list[Checkpoint]()
        self.choice = choice_box("Checkpoint", [])
        self.choice.currentIndexChanged.connect(self._find)
        choosing = row(label("To"), self.choice, self.progress)
        choosing.setStretch(1, 1)
        self.lay_out([choosing, self.lines], [None, button("Cancel", self.reject), self.confirm], 640)
        self.run(lambda api: api.checkpoints.all(self._store), self._offer)

    def _offer(self, checkpoints: list[Checkpoint]) -> None:
        self._checkpoints = checkpoints
        self.choice.addItems(list(map(_described, checkpoints)))
        if not checkpoints:
            self.drop_plan("There is no checkpoint. Save one, or add the folder in which the agent keeps them")

    def _find(self, number: int) -> None:
        chosen = self._checkpoints[number]
        self.load(lambda api: api.checkpoints.rewind(self._store, chosen), "The session is at this checkpoint")


def _described(checkpoint: Checkpoint) -> str:
    when = f"{checkpoint.time.astimezone():%Y-%m-%d %H:%M}" if checkpoint.time else "no time"
    return f"{checkpoint.label} · {when} · {counted(checkpoint.messages, 'message')}"


def _is_on_checkpoint(selection: Selection) -> bool:
    return isinstance(selection.page, ConversationPage) and selection.page.is_checkpoint and selection.is_writable


def _can_save(selection: Selection) -> bool:
    return isinstance(selection.page, ConversationPage) and selection.page.has_checkpoints


def _can_rewind(selection: Selection) -> bool:
    return _can_save(selection) and selection.is_writable and not _is_on_checkpoint(selection)


ACTIONS = (
    Action(
        "save-checkpoint",
        Section.SESSION,
        "Save a &checkpoint…",
        on_heading(lambda selection, heading: SaveDialog(selection.client, heading, selection.record).open()),
        enabled=_can_save,
        also=(Also(Spot.RECORD_MENU, shown=_can_save),),
    ),
    Action(
        "rewind",
        Section.SESSION,
        "&Rewind to a checkpoint…",
        on_heading(lambda selection, heading: RewindDialog(selection.client, heading).open()),
        enabled=_can_rewind,
        also=(Also(Spot.RECORD_MENU, shown=_can_rewind),),
    ),
    Action(
        "label-checkpoint",
        Section.SESSION,
        "&Label checkpoint…",
        on_heading(lambda selection, heading: LabelDialog(selection.client, heading).open()),
        enabled=_is_on_checkpoint,
        also=(Also(Spot.RECORD_MENU, shown=_is_on_checkpoint),),
    ),
)
