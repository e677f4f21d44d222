import json

from tests.gui.helpers import named_button
from tests.support.frameworks import agents_session, crystalyse_memory


def test_a_wrong_value_is_fixed_everywhere_and_one_undo_takes_it_back(start, library, home):
    memory = crystalyse_memory(folder := home / ".crystalyse")
    memory.save_discovery("LiCoO2", {"formation_energy": -2.45})
    memory.save_discovery("NaFeO2", {"formation_energy": -2.45})
    memory.save_to_memory("LiCoO₂ has a formation energy of −2450 meV", "Important Notes")
    agents_session(folder / "talk.db", "s", [{"role": "assistant", "content": "For LiCoO2 it is -2.45 eV."}])
    library.add(folder)
    user = start()
    before = [(folder / name).read_bytes() for name in ("discoveries.json", "memory_default.md")]
    user.search("LiCoO2 -2.45 eV")
    dialog = user.choose("Trace a value…")
    assert (dialog.subject.text(), dialog.old.text(), len(dialog.lines.all)) == ("LiCoO2", "-2.45 eV", 3)
    assert any("given to the agent" in line.remark for line in dialog.lines.all)
    user.type(dialog.new, "-2.14 eV")
    assert not dialog.confirm.isEnabled()
    user.press("Return", dialog.new)
    assert dialog.lines.count.text() == "2 ticked of 3"
    user.type(dialog.reason, "a typing error")
    user.click(dialog.confirm)
    assert "still given the old value in 1 place" in dialog.still_given.message.text()
    assert dialog.cancel_button.text() == "Close"
    user.click(named_button(dialog.still_given, "1. Message in talk.db"))
    assert user.details.record.text == "For LiCoO2 it is -2.45 eV."
    memory = crystalyse_memory(folder)
    cache = json.loads((folder / "discoveries.json").read_text())
    assert [entry["properties"]["formation_energy"] for entry in cache.values()] == [-2.14, -2.45]
    assert "−2140 meV" in memory.search_memory("LiCoO₂")[0]
    assert "-2.45" in agents_session(folder / "talk.db", "s")[0]["content"]
    assert "a typing error" in user.window.client.inventory.undo
    user.trigger("undo")
    assert [(folder / name).read_bytes() for name in ("discoveries.json", "memory_default.md")] == before


def test_a_regular_expression_is_replaced_in_a_message_that_the_user_ticks(start, library, home):
    agents_session((folder := home) / "talk.db", "s", [{"role": "assistant", "content": "For LiCoO2 it is -2.45 eV."}])
    library.add(folder)
    user = start()
    dialog = user.choose("Find and replace…")
    dialog.regex.setChecked(True)
    user.type(dialog.old, "For (")
    user.click(dialog.find_button)
    assert dialog.problem.isVisible()
    user.type(dialog.old, r"For (\w+) it")
    user.type(dialog.new, r"The energy of \1")
    user.click(dialog.find_button)
    user.press("Space", dialog.lines.listed)
    user.click(dialog.confirm)
    assert agents_session(folder / "talk.db", "s")[0]["content"] == "The energy of LiCoO2 is -2.45 eV."
