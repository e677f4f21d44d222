"""Syntax colours for the Markdown editor."""

from __future__ import annotations

import re

from PySide6.QtGui import QColor, QFont, QSyntaxHighlighter, QTextCharFormat

from memdesk.gui.widgets import theme
from memdesk.gui.widgets.text_marks import in_qt_units
from memdesk.model.emphasis import emphasis_pattern

# A pattern, the name of its colour, and whether it is bold.
_RULES = (
    (re.compile(r"^\s*(?:[-*+]|\d+[.)])(?=\s)"), "link", True),
    (emphasis_pattern(), "text", True),
    (re.compile(r"`[^`]+`"), "good", False),
    (re.compile(r"\[[^\][]+\]\([^()]+\)"), "link", False),
    (re.compile(r"^\s*>.*|^-{3,}\s*$|^\*[^*\s][^*]*\*$|\(\d{4}-\d\d-\d\d\)\s*$"), "muted", False),
    (re.compile(r"^#{1,6}\s.*"), "link", True),
)
_LONGEST_LINE = 2000
_IN_FENCE = 1


class MarkdownHighlighter(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        was_fenced = self.previousBlockState() == _IN_FENCE
        is_fence = text.lstrip().startswith(("```", "~~~"))
        self.setCurrentBlockState(_IN_FENCE if was_fenced != is_fence else 0)
        if was_fenced or is_fence:
            self.setFormat(0, self.currentBlock().length(), _style("good", False))
        elif len(text) < _LONGEST_LINE:
            for pattern, colour, bold in _RULES:
                for start, end in in_qt_units(text, [found.span() for found in pattern.finditer(text)]):
                    self.setFormat(start, end - start, _style(colour, bold))


def _style(colour: str, bold: bool) -> QTextCharFormat:
    style = QTextCharFormat()
    style.setForeground(QColor(getattr(theme.colours(), colour)))
    style.setFontWeight(QFont.Weight.Bold if bold else QFont.Weight.Normal)
    return style
