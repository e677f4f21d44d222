import json

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QTextCursor, QTextDocument
from PySide6.QtWidgets import QLabel, QPushButton

from memdesk.gui.widgets.rich_text import RichText
from tests.support.frameworks import agents_session
from tests.support.helpers import change_json, texts


def stored(folder):
    return json.loads((folder / "discoveries.json").read_text())["LiCoO2"]["properties"]


def agent_sets(folder, **properties):
    change_json(folder / "discoveries.json", lambda cache: cache["LiCoO2"]["properties"].update(properties))


def named_button(parent, text):
    """A lookup for `user.click`, which repeats it until the button is there."""
    return lambda: next((b for b in parent.findChildren(QPushButton) if b.text() == text and b.isVisible()), None)


@pytest.fixture
def form(user):
    user.go("discoveries", "LiCoO2")
    return user.details.form


def test_a_number_stays_a_number(user, form, crystalyse):
    user.type(form.inputs["formation_energy"], "about two")
    user.click(form.save_button)
    assert "formation_energy is a number" in form.banner.message.text()
    user.type(form.inputs["formation_energy"], "-2")
    user.press("Return")
    assert repr(stored(crystalyse)["formation_energy"]) == "-2.0"
    assert not form.banner.isVisible()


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


def test_unsaved_text_survives_switching_an_outside_change_and_a_restart(user, form, crystalyse):
    user.type(form.inputs["application"], "Anode")
    user.pick("BaZrS3")
    agent_sets(crystalyse, space_group="P1")
    user.close()
    user.start()
    user.wait(lambda: user.window.status.unsaved.text() == "1 unsaved edit")
    user.pick("LiCoO2")
    inputs = user.details.form.inputs
    user.wait(lambda: (inputs["application"].text(), inputs["space_group"].text()) == ("Anode", "P1"))
    user.click(user.details.form.save_button)
    assert (stored(crystalyse)["application"], stored(crystalyse)["space_group"]) == ("Anode", "P1")


@pytest.mark.parametrize(("choice", "energy"), [("Keep yours", -2.14), ("Keep theirs", -3.0), ("Save the merge", -2.5)])
def test_a_clash_is_shown_side_by_side_and_settled(user, form, crystalyse, choice, energy):
    user.type(form.inputs["formation_energy"], "-2.14")
    user.type(form.inputs["application"], "Anode")
    agent_sets(crystalyse, formation_energy=-3.0)
    user.wait(form.banner.isVisible)
    user.click(form.save_button)
    user.click(named_button(user.dialog(), "Cancel"))
    assert (form.inputs["formation_energy"].text(), stored(crystalyse)["formation_energy"]) == ("-2.14", -3.0)
    user.click(form.save_button)
    user.type(user.dialog().merges[0], "-2.5")
    user.click(named_button(user.dialog(), choice))
    assert (stored(crystalyse)["formation_energy"], stored(crystalyse)["application"]) == (energy, "Anode")
    user.wait(lambda: form.inputs["formation_energy"].text() == str(energy) and not form.save_button.isEnabled())


def test_an_edit_of_a_record_that_the_agent_removed_can_still_be_saved(user, form, crystalyse):
    user.type(form.inputs["application"], "Anode")
    change_json(crystalyse / "discoveries.json", lambda cache: cache.pop("LiCoO2"))
    user.wait(lambda: len(user.rows()) == 7)
    menu = user.window.status.unsaved.menu()
    menu.aboutToShow.emit()
    menu.actions()[0].trigger()
    user.wait(lambda: "Anode" in user.details.banner.message.text())
    user.click(named_button(user.details.banner, "Save it"))
    user.click(named_button(user.dialog(), "Put it back with my edit"))
    assert stored(crystalyse)["application"] == "Anode"


def test_history_says_who_changed_what_and_restores_it(user, form, crystalyse):
    agent_sets(crystalyse, formation_energy=-3.0)
    user.wait(lambda: form.inputs["formation_energy"].text() == "-3.0")
    user.tab(user.details.history)
    (entry,) = user.find(lambda: user.details.history.entries)
    assert entry.who == "Another process"
    assert [(line.sign, line.text) for line in entry.diff[:2]] == [
        ("-", "formation_energy: -2.45"),
        ("+", "formation_energy: -3.0"),
    ]
    user.click(named_button(user.details.history, "Restore"))
    assert stored(crystalyse)["formation_energy"] == -2.45
    user.wait(lambda: [entry.who for entry in user.details.history.entries] == ["You", "Another process"])


def test_the_markdown_editor_keeps_every_byte_that_was_not_typed(user, crystalyse):
    path = crystalyse / "memory_default.md"
    path.write_bytes("\ufeff# T\r\n- a\xa0b\u2028c\u2029d\n- \u2029\ufeff\x1b last".encode())
    user.go("memory", "memory_default")
    view = user.details.document
    user.wait(lambda: "last" in view.area.text())
    view.area.moveCursor(QTextCursor.MoveOperation.End)
    user.type(view.area, " **word**", replace=False)
    user.wait(lambda: "last word" in view.preview.toPlainText())
    path.write_bytes(path.read_bytes().replace(b"# T\r\n", b"# T\r\n- theirs\r\n"))
    user.wait(lambda: "theirs" in view.area.text())
    user.type(view.area, "!", replace=False)
    user.press("Ctrl+S")
    assert (
        path.read_bytes()
        == "\ufeff# T\r\n- theirs\r\n- a\xa0b\u2028c\u2029d\n- \u2029\ufeff\x1b last **word**!".encode()
    )
    assert not view.save_button.isEnabled()


def test_a_hit_opens_at_its_line_and_find_and_outline_move_about(user):
    user.search("glovebox")
    view = user.details.document
    assert "glovebox" in view.area.textCursor().block().text()
    user.press("Ctrl+F")
    user.type(view.find_bar.input, "BaZrS3")
    assert (view.area.textCursor().selectedText(), view.find_bar.count.text()) == ("BaZrS₃", "1 of 1")
    view.outline_menu.aboutToShow.emit()
    view.outline_menu.actions()[2].trigger()
    assert view.area.textCursor().block().text() == "## Research Interests"


def blocks(user):
    return [block for card in user.details.conversation.cards.values() for block in card.blocks.values()]


def test_a_message_is_edited_in_place_and_a_call_deleted_with_its_result(user, library):
    user.search("role:tool")
    cards = list(user.details.conversation.cards.values())
    assert (len(cards), [len(card.blocks) for card in cards if card.property("found")]) == (6, [2])
    last = blocks(user)[-1]
    user.click(last.edit_button)
    user.type(last.editor.area, "Use a **lid**")
    user.press("Ctrl+S")
    user.wait(lambda: last.editor is None and last.body.toPlainText() == "Use a lid")
    user.click(next(block for block in blocks(user) if block.name.text() == "Result").delete_button)
    assert len(texts(library, "store:solid")) == 4
    user.go("activity", "formation_energy")
    user.click(named_button(user.details.history, "Restore"))
    assert len(texts(library, "store:solid")) == 7


def test_a_long_session_opens_at_the_hit_and_turns_its_pages(user, crystalyse):
    agents_session(
        crystalyse / "sessions/long.db", "long", [{"role": "user", "content": f"turn {n}."} for n in range(200)]
    )
    user.search('"turn 100."')
    view = user.details.conversation
    user.wait(
        lambda: (
            view.isVisible()
            and any(c.property("found") and not c.visibleRegion().isEmpty() for c in view.cards.values())
        )
    )
    user.click(view.pagers["First"])
    assert view.position.text() == "Messages 1 to 30 of 200"
    user.click(view.pagers["Last"])
    assert blocks(user)[-1].body.toPlainText() == "turn 199."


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


def test_typing_on_after_the_agent_removed_the_record_touches_no_other(user, form, crystalyse, library):
    user.type(form.inputs["application"], "Anode")
    change_json(crystalyse / "discoveries.json", lambda cache: cache.pop("LiCoO2"))
    user.wait(lambda: user.details.title.text() == "No longer there")
    user.qtbot.keyClicks(user.window.focusWidget() or user.window, " for a  cell")
    user.wait()
    assert (library.history(), user.table.selected_ids()) == ([], [])
    assert [draft.typed for draft in user.window.client.drafts.all().values()] == [
        {'["properties", "application"]': "Anode"}
    ]


def test_a_file_stays_open_when_the_hit_that_led_to_it_goes(user, crystalyse):
    user.search('"patterns you notice"')
    user.pick("researcher1")
    path = crystalyse / "memory_researcher1.md"
    path.write_text(path.read_text().replace("patterns you notice", "x").replace("- Add x in your research\n", ""))
    user.wait(lambda: len(user.rows()) == 1 and "you notice" not in user.details.document.area.text())
    assert user.details.title.text() == "memory_researcher1.md"


def test_the_cursor_stays_when_the_agent_adds_a_property(user, form, crystalyse):
    user.type(form.inputs["application"], "thin")
    agent_sets(crystalyse, gap=1)
    user.wait(lambda: "gap" in form.inputs)
    user.qtbot.keyClicks(user.window.focusWidget(), " film")
    assert form.inputs["application"].text() == "thin film"


def test_an_undo_that_clashes_is_settled_and_no_longer_blocks_the_next(user, form, crystalyse):
    user.type(form.inputs["formation_energy"], "-2.14")
    user.click(form.save_button)
    agent_sets(crystalyse, formation_energy=-3.0)
    user.click(user.window.top_bar.undo_button)
    user.click(named_button(user.dialog(), "Keep theirs"))
    user.wait(lambda: not user.window.top_bar.undo_button.isEnabled())
    assert stored(crystalyse)["formation_energy"] == -3.0
