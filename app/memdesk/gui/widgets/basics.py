"""Small building blocks. Every label is plain text, since much of what they show comes from a store."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import cast

from PySide6.QtCore import QEvent, QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QFontMetrics,
    QHelpEvent,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QRegularExpressionValidator,
    QResizeEvent,
)
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QListWidget,
    QProgressBar,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolTip,
    QVBoxLayout,
    QWidget,
)

from memdesk.gui.widgets import theme, wording
from memdesk.gui.widgets.flow import FlowLayout
from memdesk.model.hidden import visible
from memdesk.model.progress import Progress

# None stands for a stretch.
Items = Sequence[QWidget | QLayout | None]
_LONGEST_TIP = 1000
Link = tuple[str, Callable[[], object]]


class _PlainLabel(QLabel):
    def __init__(self, text: str = "", tone: str = "") -> None:
        super().__init__(visible(text))
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("tone", tone)

    def setText(self, text: str) -> None:
        super().setText(visible(text))


def label(text: str = "", tone: str = "", *, wrap: bool = False) -> QLabel:
    made = _PlainLabel(text, tone)
    made.setWordWrap(wrap)
    if wrap:  # a long path would otherwise set the width of the whole pane
        made.setMinimumWidth(1)
    return made


class _Button(QPushButton):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Qt would pass Enter on, in a dialog to its default button, though Cancel has the focus."""
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)


def button(text: str, on_click: Callable[[], object] | None = None, tone: str = "") -> QPushButton:
    made = _Button(wording.menu_text(text))
    made.setProperty("tone", tone)
    made.setAutoDefault(False)
    made.setCursor(Qt.CursorShape.PointingHandCursor)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if on_click:
        made.clicked.connect(lambda: on_click())
    return made


def line_edit(name: str, placeholder: str = "") -> QLineEdit:
    made = QLineEdit(placeholderText=placeholder)
    made.setAccessibleName(name)
    return made


def item_list(name: str, *, multiple: bool = False) -> QListWidget:
    made = QListWidget()
    made.setAccessibleName(name)
    made.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    made.setUniformItemSizes(True)
    if multiple:
        made.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
    return made


class TwoLines(QStyledItemDelegate):
    """Paints an item's first line as its name, and the rest as a remark that wraps."""

    def _remark(self, option: QStyleOptionViewItem, text: str) -> QRect:
        width = cast("QListWidget", self.parent()).viewport().width() - 16
        return QFontMetrics(theme.font(scale=0.92)).boundingRect(0, 0, width, 0, Qt.TextFlag.TextWordWrap, text)

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(
            0,
            option.fontMetrics.height() + self._remark(option, visible(index.data()).partition("\n")[2]).height() + 10,
        )

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        name, _, remark = visible(index.data()).partition("\n")
        colours, box = theme.colours(), option.rect.adjusted(8, 4, -8, -4)
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(colours.selection))
        painter.setPen(QColor(colours.text))
        painter.drawText(box, 0, option.fontMetrics.elidedText(name, Qt.TextElideMode.ElideRight, box.width()))
        painter.setFont(theme.font(scale=0.92))
        painter.setPen(QColor(colours.muted))
        painter.drawText(box.adjusted(0, option.fontMetrics.height(), 0, 0), Qt.TextFlag.TextWordWrap, remark)
        painter.restore()


def remarked_list(name: str) -> QListWidget:
    made = item_list(name)
    made.setUniformItemSizes(False)
    made.setWordWrap(True)  # or a change of width does not lay the rows out again
    made.setResizeMode(QListWidget.ResizeMode.Adjust)
    made.setLayoutMode(QListWidget.LayoutMode.Batched)
    made.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
    made.setItemDelegate(TwoLines(made))
    return made


def choice_box(name: str, choices: Sequence[str]) -> QComboBox:
    made = QComboBox()
    made.setAccessibleName(name)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    made.setMinimumContentsLength(12)
    made.addItems(list(choices))
    return made


def number_box(name: str, value: int, least: int = 0) -> QLineEdit:
    made = line_edit(name)
    made.setText(str(value))
    made.setValidator(QRegularExpressionValidator(f"[{least}-9][0-9]{{0,3}}", made))
    made.setFixedWidth(64)
    return made


def row(*items: QWidget | QLayout | None, spacing: int = 8, margins: tuple[int, ...] = (0, 0, 0, 0)) -> QHBoxLayout:
    layout = QHBoxLayout()
    _fill(layout, items, spacing, margins)
    return layout


def column(*items: QWidget | QLayout | None, spacing: int = 8, margins: tuple[int, ...] = (0, 0, 0, 0)) -> QVBoxLayout:
    layout = QVBoxLayout()
    _fill(layout, items, spacing, margins)
    return layout


def _fill(layout: QBoxLayout, items: Items, spacing: int, margins: tuple[int, ...]) -> None:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*margins)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)


def captioned(field: QWidget, caption: QLabel | None = None) -> QVBoxLayout:
    """A field below its name."""
    return column(caption or label(field.accessibleName(), "small"), field, spacing=3)


def panel(layout: QLayout, name: str = "page") -> QFrame:
    made = QFrame()
    made.setObjectName(name)
    made.setLayout(layout)
    return made


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea()
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(panel(layout))
    return area


def tab_through(*widgets: QWidget) -> None:
    for first, second in pairwise(widgets):
        QWidget.setTabOrder(first, second)


def release_focus(widget: QWidget) -> None:
    """Before hiding something: Qt would pass its focus to the next button, which the user's next space would press."""
    focused = widget.window().focusWidget()
    if focused and (focused is widget or widget.isAncestorOf(focused)):
        focused.clearFocus()


def discard(widget: QWidget) -> None:
    release_focus(widget)
    widget.hide()
    widget.deleteLater()


def empty(layout: QLayout) -> None:
    while item := layout.takeAt(0):
        if widget := item.widget():
            discard(widget)
        elif inner := item.layout():
            empty(inner)


def set_tone(widget: QWidget, name: str, value: object) -> None:
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().polish(widget)


class ShortLabel(_PlainLabel):
    """One line that gives way with an ellipsis instead of widening its pane."""

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def event(self, event: QEvent) -> bool:
        """Pointing at one that is cut short shows all of it."""
        if isinstance(event, QHelpEvent) and not self.toolTip() and self.sizeHint().width() > self.width():
            QToolTip.showText(event.globalPos(), wording.tooltip(self.text()[:_LONGEST_TIP]), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.contentsRect().width() + 1)
        with QPainter(self) as painter:
            painter.drawText(self.contentsRect(), self.alignment(), text)


class Banner(QFrame):
    """Something to know before going on, and what can be done about it. Hidden while it has nothing to say."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._actions = FlowLayout()
        self._run: dict[str, Callable[[], object]] = {}
        self.setLayout(column(self.message, self._actions, spacing=4, margins=(12, 9, 12, 9)))
        self.hide()

    def say(self, text: str, *actions: Link) -> None:
        names, self._run = list(self._run), dict(actions)
        if visible(text) != self.message.text() or names != list(self._run):
            self.message.setText(text)
            empty(self._actions)
            for name in self._run:
                self._actions.addWidget(button(name, partial(self._act, name), "link"))
        self.setVisible(bool(text))

    def sizeHint(self) -> QSize:
        """High enough for the wrapped text at the present width. Qt's own hint assumes a wider banner."""
        hint = super().sizeHint()
        return QSize(hint.width(), max(hint.height(), self.heightForWidth(self.width())))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self.updateGeometry()

    def _act(self, name: str) -> None:
        self._run[name]()


class EmptyState(QWidget):
    """Says what to do next where there is nothing to show."""

    def __init__(self, title: str = "", hint: str = "") -> None:
        super().__init__()
        self.title, self.hint = label(title, "strong", wrap=True), label(hint, "muted", wrap=True)
        for each in (self.title, self.hint):
            each.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(column(None, self.title, self.hint, None, None, spacing=6, margins=(36, 24, 36, 24)))

    def say(self, title: str, hint: str) -> None:
        self.title.setText(title)
        self.hint.setText(hint)


class ProgressLine(QWidget):
    """A bar, and what is being done."""

    def __init__(self) -> None:
        super().__init__()
        self._bar, self._doing = QProgressBar(textVisible=False), ShortLabel(tone="small")
        self._bar.setAccessibleName("Progress")
        self._bar.setMaximumWidth(140)
        self.setLayout(row(self._bar, self._doing, None))

    def show_progress(self, progress: Progress) -> None:
        self._doing.setText(f"{progress.label}…")
        self._bar.setRange(0, progress.total if progress.total > 1 else 0)
        self._bar.setValue(progress.done)
