from PySide6.QtWidgets import QPushButton

from tests.support.helpers import texts


def test_enter_on_cancel_cancels(user):
    user.go("discoveries", "LiCoO2")
    user.table.selectAll()
    user.window.client.actions.trigger("delete")
    user.press("Return", next(each for each in user.dialog().findChildren(QPushButton) if each.text() == "Cancel"))
    assert len(user.rows()) == 8


def test_one_record_is_deleted_at_once_and_several_after_a_preview(user, library):
    user.go("discoveries", "LiCoO2")
    user.press("Del", user.table)
    user.wait(lambda: len(user.rows()) == 7)
    user.press("Ctrl+A", user.table)
    user.press("Del", user.table)
    preview = user.dialog()
    assert (len(preview.lines.all), len(texts(library, "kind:discovery"))) == (7, 7)
    user.click(preview.confirm)
    user.wait(user.window.list.empty.isVisible)
    user.press("Ctrl+Z", user.window)
    user.wait(lambda: len(user.rows()) == 7)


def test_new_asks_what_the_format_needs_and_keeps_the_text_when_refused(user):
    user.go("discoveries")
    user.click(user.window.list.heading.buttons["new"])
    dialog = user.dialog()
    user.type(dialog.key, "LiCoO2")
    user.type(dialog.text, '{"gap": 3.2}')
    user.click(dialog.confirm)
    assert "already has" in dialog.problem.text()
    user.type(dialog.key, "TiO2")
    user.click(dialog.confirm)
    user.wait(lambda: user.details.title.text() == "TiO2")
    assert user.details.form.inputs["gap"].text() == "3.2"
    assert user.table.current_id() == user.details.page.record.id


def test_on_a_mac_the_key_that_says_delete_deletes(user, library, monkeypatch):
    monkeypatch.setattr("memdesk.gui.lists.table._ON_MAC", True)
    user.action("back").setShortcut("Ctrl+[")  # as on a Mac; elsewhere Backspace may mean Back
    user.go("discoveries", "LiCoO2")
    user.press("Backspace", user.table)
    assert texts(library, "kind:discovery LiCoO2") == []
