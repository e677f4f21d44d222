import json

from tests.index.test_meaning import NOTES
from tests.support.frameworks import agents_session
from tests.support.helpers import change_json


def test_a_search_is_saved_and_forgotten(user):
    user.search("CoO2 kind:note")
    hits = user.rows()
    user.click(user.window.list.save_button)
    user.close()
    user.start()
    user.go("?CoO2 kind:note")
    assert user.rows() == hits
    user.trigger("Remove source")
    user.wait(lambda: user.window.client.overview.searches == [])


def test_an_empty_result_names_the_filter_and_the_unreadable_store(user, crystalyse):
    (crystalyse / "discoveries.json").write_text("{")
    user.wait(user.window.status.problems.isVisible)
    user.search("heusler user:nobody")
    hint = user.window.list.empty.hint.text()
    assert ("without the filter “user:nobody”" in hint, "discoveries.json is not valid JSON" in hint) == (True, True)


def test_the_switch_asks_for_a_model_and_then_finds_by_meaning(start, library, home, model_folder):
    (home / "n.md").write_text("".join(f"- {note}\n" for note in NOTES))
    library.add(home / "n.md")
    user = start()
    user.search("CRISPR")
    user.click(switch := user.window.top_bar.search.meaning)
    assert user.dialog().confirm.text() == "Download and turn on"
    user.dialog().reject()
    assert (switch.isChecked(), user.rows()) == (False, [])
    user.click(switch)
    user.type(user.dialog().folder, str(model_folder))
    user.click(user.dialog().confirm)
    user.wait(lambda: NOTES[0] in [row.text for row in user.rows()])
    user.search("furnace")
    user.trigger(user.details.similar_action)
    user.wait(lambda: [row.text for row in user.rows()] == [NOTES[2]])


def test_a_large_selection_survives_an_update(start, library, home):
    (path := home / ".deepcrew/m.json").parent.mkdir()
    path.write_text(json.dumps({f"k{number}": "v" for number in range(200)}))
    library.add(home)
    user = start()
    user.go("entries")
    user.table.selectAll()
    chosen = set(user.table.selected_ids())
    change_json(path, lambda pairs: pairs.update(new="v") or pairs.pop("k5"))
    user.wait(lambda: len(user.table.selected_ids()) == 199)
    assert (len(user.window.list.rows.ids), set(user.table.selected_ids()) < chosen) == (200, True)


def test_a_long_file_is_edited_a_part_at_a_time(start, library, home):
    lines = [f"- note {number:05} of a long file\n" for number in range(9000)]
    (home / "n.md").write_text("".join(lines))
    library.add(home / "n.md")
    user = start()
    user.search("05000")
    document, area = user.details.document, user.details.document.area
    assert (area.textCursor().block().text(), area.blockCount() < 2000) == (lines[5000].strip(), True)
    area.insertPlainText("- here\n")
    user.click(area.pager.later)
    document.open_find()
    user.type(document.find_bar.input, "note 00007")
    area.insertPlainText("found")
    with (home / "n.md").open("a") as file:
        file.write("- by the agent\n")
    user.wait(lambda: area.text().endswith("agent\n"))
    user.click(document.save_button)
    lines[5000], lines[7] = "- here\n" + lines[5000], "- found of a long file\n"
    assert (home / "n.md").read_text() == "".join(lines) + "- by the agent\n"


def test_a_long_message_is_edited_and_deleted_whole(start, library, home):
    agents_session(home / "s.db", "s", [{"role": "user", "content": "word " * 50_000}])
    library.add(home)
    user = start()
    user.wait(lambda: user.details.conversation.cards)
    (card,) = user.details.conversation.cards.values()
    (block,) = card.blocks.values()
    user.click(block.edit_button)
    block.editor.area.insertPlainText("first ")
    user.click(block.editor.save_button)
    assert agents_session(home / "s.db", "s")[0]["content"] == "first " + "word " * 50_000
    user.click(block.delete_button)
    assert agents_session(home / "s.db", "s") == []
