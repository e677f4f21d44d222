"""Marking stretches of text in Qt, which counts in UTF-16 where Python counts in characters."""

from __future__ import annotations

from PySide6.QtGui import QColor, QTextCharFormat, QTextCursor, QTextDocument
from PySide6.QtWidgets import QTextEdit

from memdesk.gui.widgets import theme
from memdesk.text.diffs import Spans

_MOST_MARKS = 1000


def in_qt_units(text: str, spans: Spans) -> Spans:
    if text.isascii():
        return spans
    result, done, extra = [], 0, 0
    for start, end in spans:
        shifted = []
        for place in (start, end):
            extra += len(text[done:place].encode("utf-16-le", "surrogatepass")) // 2 - len(text[done:place])
            shifted.append(place + extra)
            done = place
        result.append((shifted[0], shifted[1]))
    return result


def mark_format(colour: str | None = None) -> QTextCharFormat:
    style = QTextCharFormat()
    style.setBackground(QColor(colour or theme.colours().mark))
    return style


def marks(
    document: QTextDocument, text: str, spans: Spans, colour: str | None = None
) -> list[QTextEdit.ExtraSelection]:
    """`text` is the document's own raw text, in which `spans` count."""
    selections = []
    for start, end in in_qt_units(text, spans[:_MOST_MARKS]):
        cursor = QTextCursor(document)
        cursor.setPosition(start)
        cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        selection = QTextEdit.ExtraSelection()
        selection.cursor, selection.format = cursor, mark_format(colour)
        selections.append(selection)
    return selections
