"""A record's fields as JSON."""

from __future__ import annotations

from memdesk.gui.client.client import Client
from memdesk.gui.details.editor import TextEditor
from memdesk.gui.widgets.basics import column, row
from memdesk.gui.widgets.text_area import TextArea
from memdesk.model.changes import RAW
from memdesk.model.records import Record
from memdesk.model.values import pretty


class RawView(TextEditor):
    def __init__(self, client: Client) -> None:
        super().__init__(client, TextArea("Raw JSON", code=True), RAW)
        self.setFocusProxy(self.area)
        buttons = row(self.save_button, self.revert_button, None)
        self.setLayout(column(self.banner, self.area, buttons, spacing=12, margins=(0, 14, 0, 0)))

    def text_of(self, record: Record) -> str:
        return pretty(record.fields)
