"""The settings that hold for all stores."""

from __future__ import annotations

from PySide6.QtWidgets import QFormLayout

from memdesk.gui.client.actions import Action, Section, Selection
from memdesk.gui.client.client import Client
from memdesk.gui.widgets import theme, wording
from memdesk.gui.widgets.basics import ShortLabel, button, choice_box, label, line_edit, number_box, row
from memdesk.gui.widgets.dialog import Dialog
from memdesk.gui.widgets.files import reveal_in_folder
from memdesk.model.errors import MemdeskError
from memdesk.model.settings import CurrentSettings


class SettingsDialog(Dialog):
    def __init__(self, client: Client, settings: CurrentSettings, used_mb: float) -> None:
        super().__init__(client.dialog_parent, "Settings")
        self._client = client
        self.theme, self.size_mb = choice_box("Theme", theme.CHOICES), line_edit("Megabytes of history")
        self.theme.setCurrentText(client.theme)
        self.size_mb.setText(f"{settings.keep_mb:g}")
        self.size_mb.setFixedWidth(64)
        self.days = number_box("Days unused", settings.expiry_days, least=1)
        history = (
            f"What other processes stored, changed or removed takes {used_mb:,.1f} MB now. Past the limit "
            "the oldest goes first. Your own changes are always kept."
        )
        self.model_button = button("For summaries and facts…", lambda: client.actions.trigger("language-model"))
        self.meaning_button = button("For search by meaning…", lambda: client.actions.trigger("meaning-model"))
        reveal = button("Reveal in folder", lambda: reveal_in_folder(self, str(client.home / "history.db")), "link")
        form = QFormLayout(horizontalSpacing=16, verticalSpacing=10)
        for name, field in (
            ("Theme", row(self.theme, None)),
            ("History", row(label("Keep up to"), self.size_mb, label("MB"), None)),
            ("", row(label(history, "small", wrap=True))),
            ("Discoveries", row(label("Expire after"), self.days, label("days unused"), None)),
            ("Models", row(self.model_button, self.meaning_button, None)),
            ("Memdesk's data", row(ShortLabel(wording.tilde(str(client.home))), reveal, None)),
        ):
            form.addRow(label(name, "muted"), field)
        self.confirm = button("Save", self._save, "primary")
        self.lay_out([form], [None, button("Cancel", self.reject), self.confirm], 600)

    def _save(self) -> None:
        def saved(_: None) -> None:
            self._client.set_theme(self.theme.currentText())
            self.accept()

        try:
            size, days = float(self.size_mb.text()), int(self.days.text())
        except ValueError:
            self.refuse(MemdeskError("give a number of megabytes, such as 256, and a number of days"))
        else:
            self._client.writes.ask(
                lambda api: api.settings.change(keep_mb=size, expiry_days=days), saved, self.refuse, owner=self
            )


def _open(selection: Selection) -> None:
    client = selection.client

    def with_settings(settings: CurrentSettings) -> None:
        client.reads.ask(lambda api: api.choices.history_mb(), lambda mb: SettingsDialog(client, settings, mb).open())

    client.reads.ask(lambda api: api.settings.current(), with_settings)


# On macOS, Qt moves an entry of this name to the program's own menu.
ACTIONS = (Action("settings", Section.PROGRAM, "Se&ttings…", _open, "Ctrl+,"),)
