import json

from memdesk.agents import ResearchTools
from tests.gui.helpers import named_button, stored
from tests.support.frameworks import deepcrew_file, run
from tests.support.helpers import change_json, one, texts
from tests.support.tool_users import agent_calls, mcp_calls


def test_what_an_agent_wiped_is_restored_from_the_activity(user, crystalyse):
    path = crystalyse / "discoveries.json"
    before = json.loads(path.read_text())
    user.go("activity")
    change_json(path, dict.clear)
    user.wait(lambda: [row.title for row in user.rows()] == ["Deleted 8"])
    user.click(user.window.list.activity_filters.grouped)
    user.wait(lambda: len(user.rows()) == 8)
    user.click(user.window.list.heading.buttons["revert"])
    assert len(json.loads(path.read_text())) == 1
    user.click(named_button(user.details.history, "Restore all 8 that were removed together"))
    assert json.loads(path.read_text()) == before


def test_a_burst_is_one_row_that_stays_selected_as_it_grows_and_is_restored_whole(user, crystalyse, crew):
    provider, before = deepcrew_file(crew), json.loads(crew.read_text())
    user.go("activity")
    run(provider.store("first", "1"))
    user.pick("first")
    change_json(crystalyse / "discoveries.json", lambda cache: cache.pop("LiCoO2"))
    for number in range(11):
        run(provider.store(f"key {number}", "value"))
    user.wait(lambda: sorted(row.title for row in user.rows()) == ["Added 12", "Deleted discovery"])
    assert [row.title for row in user.rows() if row.id == user.table.current_id()] == ["Added 12"]
    user.pick("Deleted"), user.pick("Added 12")
    user.click(named_button(user.details.banner, "List them all"))
    assert [row.title for row in user.rows()] == ["Added entry"] * 12
    user.trigger("back")
    user.pick("Added 12")
    user.click(user.window.list.heading.buttons["revert"])
    assert (json.loads(crew.read_text()), "LiCoO2" in (crystalyse / "discoveries.json").read_text()) == (before, False)


def test_the_filters_narrow_the_activity_and_are_kept(user, library, crystalyse, crew):
    library.edit(one(library, "kind:discovery LiCoO2"), set={"properties.band_gap": 2})
    run(deepcrew_file(crew).store("kiln", "900 degrees"))
    user.go("activity")
    filters = user.window.list.activity_filters

    def listed():
        return [row.text for row in user.rows()]

    user.wait(lambda: len(listed()) == 2)
    for box, keys, expected in (
        (filters.by, ["Down"], ["kiln"]),
        (filters.by, ["End"], ["LiCoO2"]),
        (filters.what, ["Down", "Down"], ["kiln"]),
        (filters.source, ["End"], ["kiln"]),
        (filters.when, ["Down", "Down"], []),
    ):
        for key in keys:
            user.press(key, box)
        assert listed() == expected
        user.press("Home", box)
    user.type(filters.words, "degrees")
    user.go("sessions"), user.go("activity")
    assert (listed(), filters.words.text()) == (["kiln"], "degrees")


def test_undo_takes_back_a_pin_and_a_tag_before_the_edit_also_after_a_restart(user, library, crystalyse):
    user.go("discoveries", "LiCoO2")
    user.type(user.details.form.inputs["formation_energy"], "-2.14")
    user.press("Ctrl+S")
    dialog = user.choose("Tags and comment…")
    user.type(dialog.tags, "paper")
    user.click(dialog.confirm)
    user.trigger(user.action("pin"))
    user.close()
    user.start()
    button = user.window.top_bar.buttons["undo"]
    assert (button.text(), len(texts(library, "tag:pinned"))) == ("Undo pin", 1)
    user.click(button)
    assert (button.text(), texts(library, "tag:pinned")) == ("Undo tag", [])
    user.table.setFocus()
    user.press("Ctrl+Z")
    assert (button.text(), texts(library, "tag:paper")) == ("Undo edit", [])
    assert stored(crystalyse)["formation_energy"] == -2.14
    user.trigger("redo")
    user.search("tag:paper")
    assert [row.title for row in user.rows()] == ["LiCoO2"]


def test_the_window_shows_what_tools_write_and_read(user, crystalyse):
    user.go("discoveries")
    mcp_calls(
        [crystalyse],
        ("save_discovery", {"formula": "ZnO", "properties": "{}"}),
        ("search_discoveries", {"query": "ZnO"}),
    )
    user.wait(lambda: "ZnO" in [row.title for row in user.rows()])
    with ResearchTools() as tools:
        tools.add_interaction("user", "What about GaN?")
        agent_calls(
            tools, ("search_discoveries", {"query": "GaN"}), ("save_discovery", {"formula": "GaN", "properties": "{}"})
        )
        user.wait(lambda: "GaN" in [row.title for row in user.rows()])
        user.wait(lambda: user.window.list.heading.footer.text().startswith("Hit rate 50% of 2 lookups"))
        user.go("sessions")
        user.wait(lambda: "Live session" in [row.title for row in user.rows()])
    user.wait(lambda: "Live session" not in [row.title for row in user.rows()])
    user.go("activity")
    assert [row.title for row in user.rows()] == [
        "Added discovery",
        *["Read by search_discoveries"] * 2,
        "Added discovery",
    ]
    assert all(row.where.startswith("An agent's tool") for row in user.rows())


def test_an_open_group_shows_the_entries_that_join_it(user, crystalyse):
    def add(*formulas):
        change_json(
            crystalyse / "discoveries.json",
            lambda cache: cache.update({each: cache["LiCoO2"] | {"formula": each} for each in formulas}),
        )

    add("ZnO", "ZnS", "ZnSe")
    user.go("activity")
    user.wait(lambda: user.details.page and user.details.page.group)
    add("ZnTe")
    user.wait(lambda: user.details.page.group.size == 4)
