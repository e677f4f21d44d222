import json

from PySide6.QtCore import QPoint
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QApplication, QPushButton

from tests.support.helpers import change_json


def stored(folder):
    return json.loads((folder / "discoveries.json").read_text())["LiCoO2"]["properties"]


def agent_sets(folder, **properties):
    change_json(folder / "discoveries.json", lambda cache: cache["LiCoO2"]["properties"].update(properties))


def named_button(parent, text):
    """A lookup for `user.click`, which repeats it until the button is there."""
    return lambda: next((b for b in parent.findChildren(QPushButton) if b.text() == text and b.isVisible()), None)


def blocks(user):
    return [block for card in user.details.conversation.cards.values() for block in card.blocks.values()]


def titles_of_columns(user):
    return [column.title for column in user.window.list.rows.columns]


def go_to_cell(user, words, name):
    """Click a row, and go right to the column of that name."""
    user.pick(words)
    for _ in range([column.key.name for column in user.window.list.rows.columns].index(name)):
        user.press("Right", user.table)


def menu_entry(menu, text):
    menu.aboutToShow.emit()
    return next(entry for entry in menu.actions() if entry.text() == text)


def header_menu(user, name):
    """The menu of a right click on a column's heading."""
    number = [column.key.name for column in user.window.list.rows.columns].index(name)
    user.table.bring_into_view(number)
    header = user.table.horizontalHeader()
    header.customContextMenuRequested.emit(QPoint(header.sectionViewportPosition(number) + 20, 10))
    menu = user.find(QApplication.activePopupWidget)
    entries = {entry.text(): entry for entry in menu.actions()}

    def choose(text):
        entries[text].trigger()
        menu.close()
        user.wait()

    return choose


def replace_in_document(user, old, new):
    """Type over a word of the open Markdown file, and save it."""
    user.tab(view := user.details.document)
    user.wait(lambda: old in view.area.text())
    view.area.moveCursor(QTextCursor.MoveOperation.Start)
    assert view.area.find(old)
    user.type(view.area, new, replace=False)
    user.press("Ctrl+S")
