"""The dialog that opens a file of the user's own format."""

from PySide6.QtWidgets import QPushButton

from tests.support.helpers import store_at
from tests.support.home_made import FACTS, ROWS, json_lines, make, written


def previewed(dialog, column=0):
    return [dialog.records.topLevelItem(n).text(column) for n in range(dialog.records.topLevelItemCount())]


def choose(user, dialog, part, field):
    dialog.boxes[part].setCurrentIndex(dialog.boxes[part].findData(field))
    user.ready(dialog.confirm)


def test_an_unknown_file_opens_the_dialog_whose_preview_follows_each_choice(start, library, home):
    user, path = start(), make(home, "rows.csv")
    user.window.client.edits.add_sources([str(path), str(second := make(home / "more", "rows.csv"))])
    user.ready((dialog := user.dialog()).confirm)
    assert (previewed(dialog), library.sources()) == (FACTS, [])
    choose(user, dialog, "collection", "user")
    assert previewed(dialog, 5) == ["ines", "ravi", "ines"]
    user.click(dialog.confirm)

    user.ready((dialog := user.dialog()).confirm)
    assert "mapped before" in dialog.about.text()
    assert dialog.boxes["collection"].currentData() == "user"
    user.click(dialog.confirm)
    user.wait(lambda: [store.records for store in user.window.client.inventory.stores] == [3, 3])

    with second.open("a", newline="") as file:
        file.write("m4,,ravi,The glovebox is serviced on Mondays,1\r\n")
    user.search("glovebox")
    user.find(user.rows)


def test_the_preview_cuts_nothing_while_there_is_room(start, home):
    user, name = start(), "ines.ferreira@lab.example"
    path = written(home / "m.jsonl", json_lines([{"note": text, "user": name} for text in FACTS]))
    user.window.client.edits.add_sources([str(path)])
    user.ready((dialog := user.dialog()).confirm)
    assert dialog.boxes["text"].currentText().endswith(FACTS[0])
    assert previewed(dialog, 3) == [name] * 3
    assert dialog.records.columnWidth(3) > dialog.records.fontMetrics().horizontalAdvance(name)
    dialog.reject()


def test_a_store_with_vectors_opens_read_only_until_its_mapping_allows_edits(start, library, home):
    path = written(home / "m.jsonl", json_lines([{**row, "embedding": [0.1, 0.2]} for row in ROWS]))
    user = start()
    user.window.client.edits.add_sources([str(path)])
    user.ready((dialog := user.dialog()).confirm)
    assert "a vector in the field embedding" in dialog.stale.message.text()
    user.click(dialog.confirm)
    user.go(path, "Furnace")
    assert len({row.title for row in user.rows()}) == len(ROWS)
    assert "cannot be edited" in user.details.banner.message.text()
    assert [each.text() for each in user.details.banner.findChildren(QPushButton)] == ["Change mapping…"]
    assert not user.details.tabs.isTabVisible(user.details.tabs.indexOf(user.details.agents_view))

    user.ready((dialog := user.choose("change-mapping")).confirm)
    dialog.allow_edits.setChecked(True)
    user.click(dialog.confirm)
    user.wait(lambda: not user.window.client.inventory.stores[0].read_only)
    user.pick("Furnace")
    user.type(user.details.form.inputs["note"], "Mended")
    user.press("Ctrl+S")
    user.dialog().accept()  # it says that the vector was left as it was
    assert '"note": "Mended"' in path.read_text()
    assert store_at(library, path).records == 3
