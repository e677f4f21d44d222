"""A Markdown file: an editor with a live preview, an outline and find."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QResizeEvent, QTextCursor
from PySide6.QtWidgets import QButtonGroup, QMenu, QSplitter

from memdesk.gui.client.client import Client
from memdesk.gui.details.came_from import CameFromPanel
from memdesk.gui.details.editor import TextEditor
from memdesk.gui.details.find_bar import FindBar
from memdesk.gui.details.highlighter import MarkdownHighlighter
from memdesk.gui.widgets import wording
from memdesk.gui.widgets.basics import button, column, label, panel, row
from memdesk.gui.widgets.charts import InsightCharts
from memdesk.gui.widgets.markdown_area import MarkdownArea
from memdesk.gui.widgets.rich_text import RichText
from memdesk.model.changes import TEXT
from memdesk.model.records import Kind, Record, clip
from memdesk.views.highlights import Query
from memdesk.views.pages import LONGEST_RENDERED, Rendering, TextPage

_READ, _SPLIT, _EDIT = "Read", "Split", "Edit"
_PREVIEW_AFTER_MS = 120
_LONGEST_COLOURED = 30_000
_MOST_HEADINGS = 200
_NARROW = 600
_LOW_WINDOW = 800


class DocumentView(TextEditor):
    def __init__(self, client: Client) -> None:
        super().__init__(client, MarkdownArea("Markdown text", code=True), TEXT)
        self.setFocusProxy(self.area)
        self._highlighter = MarkdownHighlighter(self)
        self._modes = {Kind.INSIGHT: _READ}
        self._query = Query()
        self._outline: list[tuple[int, int, str]] = []
        self._seek_line: int | None = None
        self.unseen_line: int | None = None  # the cursor's, if it is shaded and the text is saved
        self.preview = RichText("Preview")
        self.cut_note = label("The preview shows only the start of this long file.", "small")
        self.cut_note.hide()
        self.unseen_note = label(tone="small", wrap=True)
        self.make_seen_button = button("Make the agent see this", lambda: client.actions.trigger("make-seen"), "link")
        self.charts = InsightCharts(client.navigation.show_evidence)
        self.preview.evidence_requested.connect(client.navigation.show_evidence)
        self._preview_panel = panel(column(self.charts, self.preview, self.cut_note, margins=(4, 0, 0, 0)))
        self.came_from = CameFromPanel(client, scrolls=True)
        self.find_bar = FindBar(self.area)
        self.mode_buttons = {
            name: button(name, partial(self._choose_mode, name), "quiet") for name in (_READ, _SPLIT, _EDIT)
        }
        group = QButtonGroup(self)
        for each in self.mode_buttons.values():
            each.setCheckable(True)
            group.addButton(each)
        self.outline_button = button("Outline", tone="quiet")
        self.outline_menu = QMenu(self)
        self.outline_menu.aboutToShow.connect(self._fill_outline)
        self.outline_button.setMenu(self.outline_menu)
        self._lay_out()
        self._timer = QTimer(self, singleShot=True, interval=_PREVIEW_AFTER_MS)
        self._timer.timeout.connect(self._render)
        self.area.edited.connect(self._timer.start)
        self.area.cursorPositionChanged.connect(self._offer_making_seen)
        self.area.cursorPositionChanged.connect(self._show_origin)
        self.area.verticalScrollBar().valueChanged.connect(self._scroll_preview)

    def _lay_out(self) -> None:
        split = self._split = QSplitter(childrenCollapsible=False, handleWidth=14)
        split.setStyleSheet("QSplitter::handle { background: transparent; }")
        split.addWidget(self.area)
        split.addWidget(self._preview_panel)
        split.setSizes([1000, 1000])
        tools = row(
            *self.mode_buttons.values(), None, self.outline_button, button("Find", self.open_find, "quiet"), spacing=2
        )
        buttons = row(self.save_button, self.revert_button, None, self.make_seen_button)
        below = (self.unseen_note, self.came_from, buttons)
        layout = column(tools, self.banner, self.find_bar, split, *below, spacing=10, margins=(0, 10, 0, 0))
        layout.setStretchFactor(split, 1)
        self.setLayout(layout)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._split.setOrientation(Qt.Orientation.Vertical if self.width() < _NARROW else Qt.Orientation.Horizontal)
        if self.record and self.record.kind not in self._modes:
            self._set_mode(self._editing_mode())

    def _editing_mode(self) -> str:
        """One above the other in a low window, the editor and the preview would each show only a few lines."""
        return _EDIT if self.width() < _NARROW and self.window().height() < _LOW_WINDOW else _SPLIT

    def text_of(self, record: Record) -> str:
        return str(record.fields["text"])

    def show_page(self, page: TextPage, query: Query, *, locked: bool, seek: bool) -> None:
        self._query = query
        coloured = self.area.document() if len(page.whole.text) < _LONGEST_COLOURED else None
        if coloured is not self._highlighter.document():
            self._highlighter.setDocument(coloured)
        if self.record is None or (self.record.id, self.record.text) != (page.whole.id, page.whole.text):
            self._chart(page)
        self.show_record(page.whole, locked=locked)
        if seek:
            chosen = self._modes.get(page.whole.kind)
            self._set_mode(self._editing_mode() if not chosen or (self.draft and chosen == _READ) else chosen)
            self.area.highlight(query)
            self.preview.highlight(query)
            self._seek_line = page.focus.position if page.focus else 0
            # A long text may have to turn to another part, which can wait until this has been painted.
            is_long = len(page.whole.text) > LONGEST_RENDERED
            line = self._seek_line
            if is_long:
                QTimer.singleShot(20, self, lambda: self.area.go_to_line(line))
            else:
                self.area.go_to_line(line)
        self._show_origin()

    def _show_origin(self) -> None:
        """Of the note under the cursor. Unsaved text has other lines than the file, so the last one shown stays."""
        if self.record is None or self.record.kind is Kind.INSIGHT:
            self.came_from.clear()
        elif self.draft is None:
            self.came_from.show_for_line(self.record, self.area.cursor_line)
        elif not self.came_from.is_about(self.record):
            self.came_from.clear()

    def _chart(self, page: TextPage) -> None:
        jobs, folder = self.client.jobs, str(Path(page.whole.store).parent)
        jobs.forget("charts")
        self.charts.hide()
        if page.whole.kind is Kind.INSIGHT and (user := page.whole.user):
            jobs.ask(
                lambda api: api.insights.compute(folder, user),
                self.charts.show_insights,
                lambda _: None,
                channel="charts",
            )

    def fill(self, *, afresh: bool) -> None:
        super().fill(afresh=afresh)
        if afresh:
            self.preview.show_html("")
        self._render()

    def open_find(self) -> None:
        if self.area.isHidden():
            self._set_mode(self._editing_mode())
        self.find_bar.open()

    def _choose_mode(self, name: str) -> None:
        if self.record:
            self._modes[self.record.kind] = name
        self._set_mode(name)

    def _set_mode(self, name: str) -> None:
        self.mode_buttons[name].setChecked(True)
        self.area.setVisible(name != _READ)
        self._preview_panel.setVisible(name != _EDIT)
        self.setFocusProxy(self.preview if name == _READ else self.area)
        self.show_state()

    def show_state(self) -> None:
        super().show_state()
        self.unseen_note.setVisible(bool(self.unseen_note.text()) and not self.area.isHidden())
        for each in (self.save_button, self.revert_button):
            each.setVisible(not self.area.isHidden() or self.draft is not None)

        self._offer_making_seen()

    def _offer_making_seen(self) -> None:
        line, is_saved = self.area.cursor_line, self.draft is None
        is_unseen = any(start <= line < end for start, end in self.area.shaded)
        self.make_seen_button.setVisible(bool(self.area.shaded) and not self.locked and not self.area.isHidden())
        self.make_seen_button.setEnabled(is_unseen and is_saved)
        tip = "Put the cursor on a shaded note first" if is_saved else "Save your text first"
        self.make_seen_button.setToolTip("" if is_unseen and is_saved else tip)
        was_on_one, self.unseen_line = self.unseen_line is not None, line if is_unseen and is_saved else None
        if was_on_one != (self.unseen_line is not None):
            self.client.actions.update()

    def _render(self) -> None:
        assert self.record is not None
        text, record = self.area.text()[:LONGEST_RENDERED], self.record
        self.client.reads.ask(
            lambda api: api.details.rendered_file(text, record.store, record.collection),
            self._show_preview,
            channel="preview",
            owner=self,
        )

    def _show_preview(self, rendering: Rendering) -> None:
        self._outline = rendering.outline
        self.outline_button.setEnabled(bool(rendering.outline))
        self.cut_note.setVisible(rendering.cut)
        self.preview.show_html(rendering.html)
        self.area.shade([(span.start, span.end) for span in rendering.unseen])
        reasons = "; ".join(dict.fromkeys(span.reason for span in rendering.unseen))
        self.unseen_note.setText(f"The agent is not given the shaded lines: {reasons}." if reasons else "")
        self.show_state()
        if self._seek_line is not None:
            self._show_line_in_preview(self._seek_line)
            self._seek_line = None

    def _fill_outline(self) -> None:
        self.outline_menu.clear()
        for line, level, text in self._outline[:_MOST_HEADINGS]:
            self.outline_menu.addAction(
                "    " * (level - 1) + wording.menu_text(clip(text, 70)), partial(self._go_to, line)
            )

    def _go_to(self, line: int) -> None:
        self.area.go_to_line(line)
        self._show_line_in_preview(line)
        self.setFocus()

    def _show_line_in_preview(self, line: int) -> None:
        """The two share only their headings, so go to the one above the line."""
        wanted = sum(heading[0] <= line for heading in self._outline)
        document = self.preview.document()
        block = found = document.begin()
        while block.isValid() and wanted:
            if block.blockFormat().headingLevel():
                wanted, found = wanted - 1, block
            block = block.next()
        self.preview.setTextCursor(QTextCursor(found))
        self.preview.verticalScrollBar().setValue(
            int(document.documentLayout().blockBoundingRect(found).top()) if line else 0
        )

    def _scroll_preview(self, value: int) -> None:
        source, target = self.area.verticalScrollBar(), self.preview.verticalScrollBar()
        if source.maximum() and not self.area.isHidden():
            target.setValue(round(target.maximum() * value / source.maximum()))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and self.record:
            self._highlighter.rehighlight()
            self.area.highlight(self._query)
