import json

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor

from memdesk.gui.widgets import theme
from tests.support.frameworks import deepcrew_file, lauren, lauren_store, run
from tests.support.helpers import texts


def cells(dialog, role=Qt.ItemDataRole.DisplayRole):
    model = dialog.table.rows
    return [[model.index(row, column).data(role) for column in range(3)] for row in range(model.rowCount())]


def choose(user, box, words):
    box.setCurrentIndex(box.findText(words, Qt.MatchFlag.MatchContains))
    box.activated.emit(box.currentIndex())
    user.wait()


def apply_plan(user, dialog, button):
    user.click(button)
    (plan,) = user.find(lambda: [each for each in user.dialogs() if each is not dialog])
    user.click(plan.confirm)
    user.wait(lambda: user.dialogs() == [dialog] and dialog.diff)


def test_a_removal_since_a_snapshot_is_red_and_is_restored_by_itself(user, crew, library):
    run(deepcrew_file(crew).store("gas", "<b>argon</b>"))
    library.snapshot("Before")
    crew.write_text(json.dumps({"login": json.loads(crew.read_text())["login"], "oven": "900"}))
    library.stores()
    dialog = user.choose("compare")
    assert dialog.sides[0].when.lineEdit().cursorPosition() == 0
    assert cells(dialog) == [["+", None, "oven: 900"], ["−", "gas: <b>argon</b>", None]]
    assert cells(dialog, Qt.ItemDataRole.BackgroundRole)[1][1] == QColor(theme.colours().removed)
    user.click(dialog.ways["added"])
    assert (len(cells(dialog)), dialog.to_left.isEnabled(), dialog.to_right.isEnabled()) == (1, False, False)
    apply_plan(user, dialog, dialog.restore_button)
    assert (json.loads(crew.read_text())["gas"], dialog.ways["removed"].text()) == ("<b>argon</b>", "Removed 0")
    assert "oven" in json.loads(crew.read_text())
    dialog.reject()


def test_a_row_is_copied_between_formats_in_either_direction(user, crew, library, home):
    fact = lauren().MemoryFact("f1", "ana", "Prefers alumina crucibles")
    lauren_store("SQLiteUserMemoryStore", home / "facts.db", lambda store: store.add(fact))
    library.add(home / "facts.db")
    dialog = user.choose("compare")
    choose(user, dialog.sides[0].what, "memory.json")
    choose(user, dialog.sides[0].when, "Now")
    choose(user, dialog.sides[1].what, "User: ana")
    assert [row[0] for row in cells(dialog)] == ["+", "−"]
    apply_plan(user, dialog, dialog.to_left)
    apply_plan(user, dialog, dialog.to_right)
    assert (cells(dialog), dialog.same.text()) == ([], "All 2 are the same")
    assert "Prefers alumina crucibles" in json.loads(crew.read_text()).values()
    assert len(texts(library, "kind:fact user:ana")) == 2
    dialog.reject()


def test_a_typed_date_is_used_and_a_wrong_one_is_refused(user):
    dialog = user.choose("compare")
    user.type(dialog.sides[0].when.lineEdit(), "2001-01-01")
    user.press("Return", dialog.sides[0].when)
    assert dialog.diff.counts["added"] > 10
    assert "2001-01-01" in dialog.table.rows.headerData(1, Qt.Orientation.Horizontal)
    user.type(dialog.sides[0].when.lineEdit(), "01/02/2026")
    user.click(dialog.confirm)
    assert ("no snapshot, nor a date" in dialog.problem.text(), cells(dialog)) == (True, [])
    dialog.reject()
