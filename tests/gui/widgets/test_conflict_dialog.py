import pytest

from tests.gui.helpers import agent_sets, named_button, stored


@pytest.mark.slow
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


def test_an_undo_that_clashes_is_settled_and_no_longer_blocks_the_next(user, form, crystalyse):
    user.type(form.inputs["formation_energy"], "-2.14")
    user.click(form.save_button)
    agent_sets(crystalyse, formation_energy=-3.0)
    user.click(user.window.top_bar.buttons["undo"])
    user.click(named_button(user.dialog(), "Keep theirs"))
    user.wait(lambda: not user.window.top_bar.buttons["undo"].isEnabled())
    assert stored(crystalyse)["formation_energy"] == -3.0
