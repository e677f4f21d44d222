"""Which undo a key means in a text box: that of the typing, or that of the saved changes."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

TextBox = QLineEdit | QPlainTextEdit
_KEYS = (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)


class UndoKeys(QObject):
    """Passes the keys for Undo and Redo on to the window if nothing was typed. Qt's text boxes would keep them."""

    def __init__(self, box: TextBox, is_saved: Callable[[], bool] = lambda: True) -> None:
        super().__init__(box)
        self._is_saved = is_saved
        box.installEventFilter(self)

    def eventFilter(self, box: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        return any(map(event.matches, _KEYS)) and isinstance(box, TextBox) and not _has_typing(box) and self._is_saved()


def _has_typing(box: TextBox) -> bool:
    """What can only be redone counts too, so that one Ctrl+Z too many takes back no saved change."""
    history = box if isinstance(box, QLineEdit) else box.document()
    return history.isUndoAvailable() or history.isRedoAvailable()


def forget_typing(box: TextBox) -> None:
    if isinstance(box, QPlainTextEdit):
        box.document().clearUndoRedoStacks()
    elif _has_typing(box):
        cursor = box.cursorPosition()
        box.setText(box.text())
        box.setCursorPosition(cursor)
