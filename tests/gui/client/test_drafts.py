from tests.gui.helpers import agent_sets, named_button, stored
from tests.support.helpers import change_json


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
