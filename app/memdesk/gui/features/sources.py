"""Adding and removing sources."""

from __future__ import annotations

from functools import partial

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit

from memdesk.gui.client.actions import Action, Also, Section, Selection, Spot
from memdesk.gui.client.client import Client
from memdesk.gui.client.places import SAVED
from memdesk.gui.features.runs import ask_to_remove, ended_runs
from memdesk.gui.widgets.basics import button, label, line_edit
from memdesk.gui.widgets.dialog import Dialog
from memdesk.gui.widgets.files import ask_paths, reveal_in_folder
from memdesk.gui.widgets.messages import tell
from memdesk.model.runs import Run
from memdesk.model.stores import AddedSource, is_url
from memdesk.views.pages import SourceChoices

_ABOUT_PASSWORDS = "The password goes to the system keyring, never into Memdesk's files."


class AddSourceDialog(Dialog):
    def __init__(self, client: Client, choices: SourceChoices, *, server: bool) -> None:
        super().__init__(client.dialog_parent, "Add a server" if server else "Add a framework's folder or file")
        self._client = client
        self._scheme = "".join(choices.url_examples[0].partition("://")[:2]) if server else ""
        self.place = line_edit("URL" if server else "Path", choices.url_examples[0] if server else "A folder or a file")
        self.password = line_edit("Password", "Only if the server needs one")
        self.password.setEchoMode(QLineEdit.EchoMode.Password)
        self.format = QComboBox()
        self.format.setAccessibleName("Format")
        if not server:
            for name, described in choices.formats:
                self.format.addItem(described, name)
        form = QFormLayout(horizontalSpacing=16, verticalSpacing=8)
        for field in (self.place, self.password if server else self.format):
            form.addRow(label(field.accessibleName(), "muted"), field)
        hint = (
            "\n".join(["A URL looks like:", *choices.url_examples, "", _ABOUT_PASSWORDS])
            if server
            else "For memory that its content does not give away, such as notebooks in a folder of your own."
        )
        self.confirm = button("Add", self._add, "primary")
        self.lay_out([form, label(hint, "small", wrap=True)], [None, button("Cancel", self.reject), self.confirm], 560)

    def _add(self) -> None:
        place, name, password = self.place.text().strip(), self.format.currentData(), self.password.text() or None
        if self._scheme and not is_url(place):
            place = self._scheme + place
        self._client.writes.ask(
            lambda api: api.sources.add(place, name, password), self._on_added, self.refuse, owner=self
        )

    def _on_added(self, added: AddedSource) -> None:
        self.accept()
        self._client.edits.show_source(added)


def _add_folder(selection: Selection) -> None:
    ask_paths(selection.parent, "Add a folder", "folder", selection.client.edits.add_sources)


def _add_files(selection: Selection) -> None:
    ask_paths(selection.parent, "Add a file", "open several", selection.client.edits.add_sources)


def _add_by_hand(selection: Selection, *, server: bool) -> None:
    client = selection.client
    if client.edits.is_demo:
        client.edits.offer_own_window(())
    else:
        client.reads.ask(
            lambda api: api.choices.for_source(), lambda found: AddSourceDialog(client, found, server=server).open()
        )


def _chosen_source(selection: Selection) -> str | None:
    return None if (selection.removable or "").startswith(SAVED) else selection.removable


def _remove(selection: Selection) -> None:
    client, location = selection.client, _chosen_source(selection) or ""
    if runs := _chosen_runs(selection):
        ask_to_remove(selection, runs)
    else:
        client.writes.ask(lambda api: api.sources.remove(location), lambda _: client.refresh())


def _chosen_runs(selection: Selection) -> list[Run]:
    return [run for run in ended_runs(selection) if run.location == selection.removable]


def _removal_text(selection: Selection) -> str:
    return "Remove this run…" if _chosen_runs(selection) else "Remove from Memdesk (the files stay)"


def _path_in_hand(selection: Selection) -> str | None:
    """The open record's file, unless the user is in the sidebar."""
    of_record = selection.heading.store.location if selection.heading else None
    in_sidebar = selection.sidebar_place.scope.place if selection.sidebar_place else None
    location = in_sidebar or of_record if selection.in_sidebar else of_record or in_sidebar
    return None if location is None or is_url(location) else location


def _reveal(selection: Selection) -> None:
    if path := _path_in_hand(selection):
        reveal_in_folder(selection.parent, path)
    else:
        tell(selection.parent, "There is no file to show", ["Open a record, or choose a source, that lies in a file"])


def _is_on_a_path(selection: Selection) -> bool:
    return bool(selection.sidebar_place and selection.sidebar_place.scope.place and _path_in_hand(selection))


ACTIONS = (
    Action(
        "add-folder",
        Section.ADD,
        "Add f&older…",
        _add_folder,
        QKeySequence.StandardKey.Open,
        also=(Also(Spot.ADD_MENU, "Folder…"), Also(Spot.WELCOME, "Add folder…")),
    ),
    Action(
        "add-file",
        Section.ADD,
        "Add &file…",
        _add_files,
        "Ctrl+Shift+O",
        also=(Also(Spot.ADD_MENU, "File…"), Also(Spot.WELCOME, "Add file…")),
    ),
    Action(
        "add-server",
        Section.ADD,
        "Add ser&ver…",
        partial(_add_by_hand, server=True),
        also=(Also(Spot.ADD_MENU, "Server…"),),
    ),
    Action(
        "add-path",
        Section.ADD,
        "Add &path and choose its format…",
        partial(_add_by_hand, server=False),
        also=(Also(Spot.ADD_MENU, "Path, choosing its format…"),),
    ),
    Action(
        "remove-source",
        Section.SOURCES,
        "&Remove source",
        _remove,
        enabled=_chosen_source,
        also=(Also(Spot.SIDEBAR_MENU, _removal_text, _chosen_source),),
    ),
    Action(
        "reveal",
        Section.SOURCES,
        "Reveal in fo&lder",
        _reveal,
        "Ctrl+Shift+R",
        also=(Also(Spot.SIDEBAR_MENU, shown=_is_on_a_path), Also(Spot.RECORD_MENU, shown=_path_in_hand)),
    ),
    Action(
        "look-now",
        Section.SOURCES,
        "Look for &changes now",
        lambda selection: selection.client.look_now(),
        QKeySequence.StandardKey.Refresh,
    ),
)
