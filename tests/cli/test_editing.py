import pytest

from tests.support.helpers import change_json


@pytest.fixture
def edited(memdesk, crystalyse, found):
    identifier = found("CoO2 kind:discovery")["id"]
    (record,) = memdesk("edit", identifier, "--set", "properties.formation_energy=-2.14", "--json").objects
    return record


def test_an_edit_prints_the_new_value_and_show_has_it(memdesk, edited):
    assert edited["fields"]["properties"]["formation_energy"] == -2.14
    assert "formation_energy: -2.14" in memdesk("show", edited["id"]).out


def test_the_history_lists_an_edit_an_addition_a_deletion_an_undo_and_a_redo(memdesk, crystalyse, edited):
    (note,) = memdesk("new", crystalyse / "memory_default.md", "--text", "- odd start", "--json").objects
    assert memdesk("delete", note["id"]).status == 0
    assert memdesk("undo", edited["change"]).status == memdesk("redo").status == 0
    assert [change["origin"] for change in memdesk("history", "--json").objects] == ["undo"] * 2 + ["user"] * 3


def test_a_conflict_exits_3(memdesk, crystalyse, found):
    record = found("CoO2 kind:discovery")
    change_json(crystalyse / "discoveries.json", lambda cache: cache["LiCoO2"]["properties"].update(formation_energy=0))
    assert memdesk("edit", record["id"], "--set", "properties.formation_energy=1").status == 3
