from tests.gui.helpers import agent_sets, named_button, stored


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
