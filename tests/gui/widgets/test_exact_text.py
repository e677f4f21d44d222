"""Every character that the user did not touch survives an edit."""

import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor

from memdesk.features.editing.typed_text import fields_with_text
from memdesk.gui.widgets.text_area import TextArea
from tests.gui.helpers import blocks, named_button, stored
from tests.support.frameworks import agents_session
from tests.support.helpers import one

ODD = "a\u2029b\ufeffc\rd\u2028e\xa0f\x00\x1b\x85g\ud83dh\ufffdi\udc00\U0010fffd\r\nj\nk"


@pytest.fixture
def area(qtbot):
    qtbot.addWidget(made := TextArea("Text"))
    return made


def test_every_character_of_the_first_plane_survives_typing_on_its_line(area):
    text = "\ufffe" + "".join(map(chr, range(0x10000))).replace("\n", "")
    area.load(text)
    area.insertPlainText("!")
    assert area.text() == "!" + text


def test_lines_that_look_alike_keep_their_own_characters_and_ends(area, qtbot):
    area.load("a\r\na\u2029\na\ufeff\r\nb")
    area.moveCursor(QTextCursor.MoveOperation.EndOfBlock)
    qtbot.keyClicks(area, "!")
    qtbot.keyClick(area, Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    assert area.text() == "a!\r\n\r\na\u2029\na\ufeff\r\nb"


def test_they_survive_a_cut_and_paste(area):
    area.load(text := "a\u2029b\ufeffc\rd\u2028e\xa0f")
    area.selectAll()
    area.cut()
    area.paste()
    assert area.text() == text


def test_a_long_text_keeps_them_at_the_edge_of_a_part(area):
    area.load(text := "a\u2029 long line\r\n" * 6000)
    area.moveCursor(QTextCursor.MoveOperation.End)
    area.insertPlainText("!")
    area.turn(1)
    area.insertPlainText("?")
    assert ("line!\r\n?a" in area.text(), area.text().replace("!", "").replace("?", "")) == (True, text)


def type_at_start(user, area, text):
    area.moveCursor(QTextCursor.MoveOperation.Start)
    user.type(area, text, replace=False)


@pytest.mark.slow
def test_they_survive_the_form_the_raw_text_a_conflict_and_a_message(user, crystalyse):
    agent_sets_escaped(crystalyse, note=ODD, steps=[ODD])
    agents_session(talk := crystalyse / "sessions/odd.db", "odd", [{"role": "user", "content": f"kilnlog {ODD}"}])
    user.go("discoveries", "LiCoO2")
    form = user.details.form
    type_at_start(user, user.find(lambda: form.inputs.get("note")), "1")
    type_at_start(user, form.inputs["steps"], " ")
    user.click(form.save_button)
    assert (stored(crystalyse)["note"], stored(crystalyse)["steps"]) == ("1" + ODD, [ODD])

    type_at_start(user, form.inputs["note"], "2")
    agent_sets_escaped(crystalyse, note="theirs" + ODD)
    user.wait(form.banner.isVisible)
    user.click(form.save_button)
    type_at_start(user, user.dialog().merges[0], "3")
    user.click(named_button(user.dialog(), "Save the merge"))
    assert stored(crystalyse)["note"] == "321" + ODD

    user.tab(user.details.raw)
    assert user.details.raw.area.find("321")
    user.type(user.details.raw.area, "4", replace=False)
    user.click(user.details.raw.save_button)
    assert stored(crystalyse)["note"] == "4" + ODD

    user.search("kilnlog")
    (block,) = user.find(lambda: blocks(user))
    user.click(block.edit_button)
    type_at_start(user, block.editor.area, "5")
    user.press("Ctrl+S")
    assert agents_session(talk, "odd")[0]["content"] == f"5kilnlog {ODD}"


def agent_sets_escaped(folder, **properties):
    cache = json.loads((path := folder / "discoveries.json").read_text())
    cache["LiCoO2"]["properties"].update(properties)
    path.write_text(json.dumps(cache))


def test_a_lone_surrogate_survives_in_a_calls_arguments_and_beside_one_that_is_deleted(library, home):
    call = {"type": "function_call", "call_id": "1", "name": "weigh", "arguments": json.dumps({"a": "x\ud83d"})}
    agents_session(home / "talk.db", "s", [call, {"role": "user", "content": "one\ud801 two\ud802 three\ud803"}])
    library.add(home / "talk.db")
    record = one(library, "weigh")
    assert json.loads(fields_with_text(record, record.text.replace("x", "y"))["arguments"]) == {"a": "y\ud83d"}
    record = one(library, "three")
    assert fields_with_text(record, record.text.replace("two\ufffd ", ""))["content"] == "one\ud801 three\ud803"
