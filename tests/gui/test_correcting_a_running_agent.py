import pytest

from tests.support.frameworks import crystalyse_memory
from tests.support.helpers import in_second_process

AGENT_BEFORE = """
memory = crystalyse_memory(sys.argv[1])
memory.save_discovery("LiCoO2", {"formation_energy": -2.45, "application": "cathode"})
memory.save_to_memory("LiCoO₂ is the reference")
import os; os.mkdir(sys.argv[1] + "/sessions")
agents_session(sys.argv[1] + "/sessions/a_adaptive.db", "a", [{"role": "user", "content": "How stable is LiCoO2?"}])
"""


AGENT_MEANWHILE = 'crystalyse_memory(sys.argv[1]).save_discovery("NaCoO2", {"formation_energy": -1.9})'


@pytest.mark.slow
def test_find_a_value_correct_it_and_see_the_agent_go_on(start, home):
    folder = home / ".crystalyse"
    in_second_process(AGENT_BEFORE, folder)
    user = start()
    user.click(user.window.welcome.add_buttons[str(folder)])
    user.wait(lambda: len(user.window.client.inventory.stores) == 3)
    user.search("CoO2")
    user.wait(lambda: [row.kind for row in user.rows()] == ["discovery", "note", "message"])
    note = user.rows()[1]
    assert [note.text[start:end] for start, end in note.text_spans] == ["CoO₂"]

    field = user.details.form.inputs["formation_energy"]
    user.type(field, "-2.14")
    in_second_process(AGENT_MEANWHILE, folder)
    user.wait(lambda: "NaCoO2" in [row.title for row in user.rows()])
    assert (user.details.title.text(), field.text(), field.hasFocus()) == ("LiCoO2", "-2.14", True)

    user.press("Ctrl+S")
    user.wait(lambda: "edited by you" in user.details.subtitle.text())
    memory = crystalyse_memory(folder)
    assert memory.get_cached_discovery("LiCoO2")["properties"] == {"formation_energy": -2.14, "application": "cathode"}
    assert memory.get_cached_discovery("NaCoO2") is not None

    user.click(user.window.top_bar.buttons["undo"])
    user.wait(lambda: field.text() == "-2.45")
    assert crystalyse_memory(folder).get_cached_discovery("LiCoO2")["properties"]["formation_energy"] == -2.45
