from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QTextDocument
from PySide6.QtWidgets import QLabel

from memdesk.gui.widgets.rich_text import RichText
from tests.gui.helpers import agent_sets, stored
from tests.support.helpers import change_json


def test_a_number_stays_a_number(user, form, crystalyse):
    user.type(form.inputs["formation_energy"], "about two")
    user.click(form.save_button)
    assert "formation_energy is a number" in form.banner.message.text()
    user.type(form.inputs["formation_energy"], "-2")
    user.press("Return")
    assert repr(stored(crystalyse)["formation_energy"]) == "-2.0"
    assert not form.banner.isVisible()


def test_ctrl_z_in_a_field_undoes_the_typing_until_it_is_saved_and_then_the_save(user, form, crystalyse):
    energy = form.inputs["formation_energy"]
    user.type(energy, "-2.14")
    user.press("Ctrl+S")
    user.type(energy, "9", replace=False)
    for _ in range(2):
        user.press("Ctrl+Z")
        assert (energy.text(), stored(crystalyse)["formation_energy"]) == ("-2.14", -2.14)
    user.type(energy, "-2.2")
    user.press("Ctrl+S")
    user.press("Ctrl+Z")
    assert (energy.text(), stored(crystalyse)["formation_energy"], form.draft) == ("-2.14", -2.14, None)
    user.press("Ctrl+K")
    user.press("Ctrl+Z")
    assert stored(crystalyse)["formation_energy"] == -2.45


def test_a_field_is_added_in_the_form_and_removed_in_the_raw_text(user, form, crystalyse):
    user.click(form.add_button)
    user.type(form.new_name, "band_gap")
    user.press("Return")
    user.type(form.inputs["band_gap"], "2.7")
    user.press("Ctrl+S")
    assert stored(crystalyse)["band_gap"] == 2.7
    user.tab(user.details.raw)
    user.type(user.details.raw.area, '{"formula": "LiCoO2", "properties": {"a": 1}}')
    user.click(user.details.raw.save_button)
    assert stored(crystalyse) == {"a": 1}


def test_the_cursor_stays_when_the_agent_adds_a_property(user, form, crystalyse):
    user.type(form.inputs["application"], "thin")
    agent_sets(crystalyse, gap=1)
    user.wait(lambda: "gap" in form.inputs)
    user.qtbot.keyClicks(user.window.focusWidget(), " film")
    assert form.inputs["application"].text() == "thin film"


def test_the_caret_stays_when_an_agent_changes_the_value(user, crystalyse):
    user.go("discoveries", "LiCoO2")
    (box := user.details.form.inputs["formation_energy"]).setFocus()
    user.press("End")
    change_json(
        crystalyse / "discoveries.json", lambda cache: cache["LiCoO2"]["properties"].update(formation_energy=12.9)
    )
    user.wait(lambda: box.text() == "12.9")
    user.type(box, "5", replace=False)
    assert box.text() == "12.95"


def test_a_records_text_is_never_html(user, crystalyse, home, monkeypatch):
    markup = "<img src='x.png'><b>bold</b>"
    change_json(crystalyse / "discoveries.json", lambda cache: cache.update({markup: {markup: markup}}))
    user.search("bold")
    user.wait(lambda: user.details.title.text() == markup)
    assert {each.textFormat() for each in user.window.findChildren(QLabel) if markup in each.text()} == {
        Qt.TextFormat.PlainText
    }
    opened, browser = [], user.window.findChild(RichText)
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toString()))
    for url in ("file:///x", "javascript:x", "https://example.org"):
        browser.anchorClicked.emit(QUrl(url))
    assert opened == ["https://example.org"]
    QImage(9, 9, QImage.Format.Format_RGB32).save(str(home / "x.png"))
    assert (
        browser.document()
        .resource(QTextDocument.ResourceType.ImageResource, QUrl.fromLocalFile(str(home / "x.png")))
        .width()
        == 1
    )
