"""Ctrl+Z takes back the last action, also one that touched no store."""

from tests.gui.test_editing import stored
from tests.gui.test_upkeep import choose
from tests.support.helpers import texts


def test_undo_takes_back_a_pin_and_a_tag_before_the_edit_also_after_a_restart(user, library, crystalyse):
    user.go("discoveries", "LiCoO2")
    user.type(user.details.form.inputs["formation_energy"], "-2.14")
    user.press("Ctrl+S")
    dialog = choose(user, "Tags and comment…")
    user.type(dialog.tags, "paper")
    user.click(dialog.confirm)
    user.trigger(user.details.pin_action)
    user.close()
    user.start()
    button = user.window.top_bar.undo_button
    assert (button.text(), len(texts(library, "tag:pinned"))) == ("Undo pin", 1)
    user.click(button)
    assert (button.text(), texts(library, "tag:pinned")) == ("Undo tag", [])
    user.table.setFocus()
    user.press("Ctrl+Z")
    assert (button.text(), texts(library, "tag:paper")) == ("Undo edit", [])
    assert stored(crystalyse)["formation_energy"] == -2.14
    user.trigger("Redo")
    user.search("tag:paper")
    assert [row.title for row in user.rows()] == ["LiCoO2"]
