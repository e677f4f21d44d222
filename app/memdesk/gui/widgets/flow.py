"""A layout that puts widgets side by side, and starts a new line when one is full."""

from __future__ import annotations

from PySide6.QtCore import QPoint, QRect, QSize
from PySide6.QtWidgets import QLayout, QLayoutItem

_GAP = 4


class FlowLayout(QLayout):
    def __init__(self) -> None:
        super().__init__()
        self._items: list[QLayoutItem] = []
        self._heights: dict[int, int] = {}
        self.setContentsMargins(0, 0, 0, 0)

    def addItem(self, item: QLayoutItem) -> None:
        self._items.append(item)

    def count(self) -> int:
        return len(self._items)

    def itemAt(self, index: int) -> QLayoutItem | None:
        return self._items[index] if 0 <= index < len(self._items) else None

    def takeAt(self, index: int) -> QLayoutItem | None:
        return self._items.pop(index) if 0 <= index < len(self._items) else None

    def sizeHint(self) -> QSize:
        return QSize(0, max((item.sizeHint().height() for item in self._items), default=0))

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        """Qt asks this many times for one width."""
        if width not in self._heights:
            self._heights[width] = max((box.bottom() + 1 for box in self._boxes(width)), default=0)
        return self._heights[width]

    def invalidate(self) -> None:
        self._heights = {}
        super().invalidate()

    def setGeometry(self, area: QRect) -> None:
        super().setGeometry(area)
        for item, box in zip(self._items, self._boxes(area.width()), strict=True):
            item.setGeometry(box.translated(area.topLeft()))

    def _boxes(self, width: int) -> list[QRect]:
        boxes, at, height = [], QPoint(), self.sizeHint().height()
        for item in self._items:
            size = QSize(min(width, item.sizeHint().width()), height)
            if at.x() and at.x() + size.width() > width:
                at = QPoint(0, at.y() + height + _GAP)
            boxes.append(QRect(at, size))
            if not item.isEmpty():
                at = QPoint(at.x() + size.width() + _GAP, at.y())
        return boxes
