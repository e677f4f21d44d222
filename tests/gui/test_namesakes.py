"""Two copies of one folder, whose sources, stores and sessions all have the same names."""

import shutil

import pytest
from PySide6.QtCore import Qt


@pytest.fixture
def user(crystalyse, library, home, start):
    library.add(shutil.copytree(crystalyse, home / "laptop" / crystalyse.name))
    user = start()
    user.wait(lambda: len({store.sources for store in user.window.client.inventory.stores if store.records}) == 2)
    return user


def are_apart(names):
    names = list(names)
    return len(set(names)) == len(names) > 1


def test_sources_and_rows_are_told_apart(user):
    assert "Crystalyse (laptop)" in user.window.client.inventory.source_names.values()
    assert are_apart(user.window.client.inventory.source_names.values())
    for place in ("sessions", "memory"):
        user.go(place)
        assert are_apart((row.title, row.where) for row in user.rows())
    user.go("discoveries")
    assert "laptop/…/discoveries.json" in {row.about["store"] for row in user.rows()}
    user.search("LiCoO2")
    assert are_apart((row.title, row.where, row.text) for row in user.rows())


def test_pickers_plans_and_the_activity_tell_them_apart(user):
    user.go("discoveries", "LiCoO2")
    for action, box_of in (("new", lambda d: d.fields.target), ("compare", lambda d: d.sides[0].what)):
        box = box_of(dialog := user.choose(action))
        assert are_apart(map(box.itemText, range(box.count())))
        dialog.reject()
    user.table.selectAll()
    plan = (dialog := user.choose("delete")).lines.listed.model()
    user.wait(plan.rowCount)
    assert are_apart(plan.index(n).data(Qt.ItemDataRole.DisplayRole) for n in range(plan.rowCount()))
    user.click(dialog.confirm)
    user.go("activity")
    user.click(user.window.list.activity_filters.grouped)
    assert are_apart((row.where, row.text) for row in user.rows())
