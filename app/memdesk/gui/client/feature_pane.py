"""A pane that a feature shows in place of the list."""

from __future__ import annotations

from typing import ClassVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from memdesk.gui.client.actions import Keys
from memdesk.gui.client.client import Client
from memdesk.gui.client.places import Place


class FeaturePane(QFrame):
    place: ClassVar[Place]  # its entry in the sidebar
    is_first: ClassVar[bool] = False  # that entry stands above all others, and the window starts there
    counted = Signal(str)  # the figure to show beside that entry
    edit_requested = Signal(str)  # open this record beside the pane
    moved_on = Signal()  # the record beside the pane is no longer wanted

    def __init__(self, client: Client) -> None:
        super().__init__()
        self._client = client
        self.keys: Keys = []

    @property
    def is_busy(self) -> bool:
        """Whether it is about to ask for something that it shows."""
        return False

    def load(self) -> None:
        """Called whenever the user goes to its place."""

    def note_details(self, *, are_open: bool) -> None:
        """Called when a record opens beside it, or closes."""
