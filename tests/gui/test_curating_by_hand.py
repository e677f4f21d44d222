"""Whole tasks of a researcher, through the widgets."""

import csv
import json

import pytest
from PySide6.QtGui import QGuiApplication

from tests.gui.helpers import go_to_cell, header_menu
from tests.support.discoveries import properties_in
from tests.support.facts import facts_in
from tests.support.frameworks import fill_langgraph, langgraph_store, lauren_store


@pytest.mark.slow
def test_a_table_is_imported_units_are_converted_a_column_is_pasted_and_all_is_undone(start, library, sample):
    folder = sample("messy-cache")
    library.add(cache := folder / ".crystalyse/discoveries.json")
    before, user = cache.read_bytes(), start()
    user.go("discoveries")

    user.click(user.window.list.heading.buttons["import"])
    user.type((dialog := user.dialog()).file, str(folder / "measured-gaps.csv"))
    user.press("Return", dialog.file)
    assert dialog.lines.count.text() == "40 ticked of 40"
    user.click(dialog.confirm)
    assert properties_in(cache)["CaTiS3"]["exp_band_gap"] == 1.32

    user.press("Ctrl+L")
    user.type(user.window.list.filter, "meV")
    header_menu(user, "formation_energy")("Convert its type or unit…")
    user.type((dialog := user.dialog()).value, "eV")
    user.press("Return", dialog.value)
    user.click(dialog.confirm)
    assert [properties_in(cache)[name]["formation_energy"] for name in ("CaTiO3", "CaVS3")] == [-3.051, -1.747]

    user.type(user.window.list.filter, "data_CaTi")
    names = [row.title for row in user.rows()]
    go_to_cell(user, names[0], "band_gap")
    QGuiApplication.clipboard().setText("1,5\r\n2,5\r\n3,5\r\n4,5\r\n5,5\r\n")
    user.press("Ctrl+V", user.table)
    user.click(user.dialog().confirm)
    assert [properties_in(cache)[name]["band_gap"] for name in names] == [1.5, 2.5, 3.5, 4.5, 5.5]

    for _ in range(3):
        user.press("Ctrl+Z", user.table)
    assert cache.read_bytes() == before


def test_fifty_facts_are_labelled_in_fifty_keys_and_the_exports_have_the_labels(start, library, home):
    facts_in(home / "facts.db", [f"Fact number {number}" for number in range(50)])
    library.add(home / "facts.db")
    user = start()
    user.go("entries")
    keys = dict(zip((row.text for row in user.rows()), "12113" * 10, strict=True))
    user.press("Home", user.table)
    user.qtbot.keyClicks(user.table, "".join(keys.values()))  # without waiting, as a quick typist would
    user.wait(lambda: user.window.list.heading.footer.text().startswith("50 of 50 labelled · [1] good · [2] bad"))

    dialog = user.choose("export")
    for form, name in (("CSV for a spreadsheet, with a column for each field", "t.csv"), ("JSON Lines", "t.jsonl")):
        dialog.form.setCurrentText(form)
        user.type(dialog.path, str(home / name))
        user.click(dialog.confirm)
    dialog.reject()
    wanted = {text: {"1": "good", "2": "bad", "3": "unsure"}[key] for text, key in keys.items()}
    with (home / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {row["text"]: row["label"] for row in csv.DictReader(file)} == wanted
    lines = map(json.loads, (home / "t.jsonl").read_text().splitlines())
    assert {line["text"]: ",".join(line["tags"]) for line in lines} == wanted


def test_facts_move_from_one_framework_to_another_whose_own_packages_read_the_result(start, library, home):
    facts_in(home / "facts.db", ["Coin cells rest 12 hours", "Coin cells are crimped", "Likes tea"], user="kenji")
    fill_langgraph(home / "store.db")
    library.add(home)
    user = start()
    user.search("coin")
    user.press("Ctrl+A", user.table)
    dialog = user.choose("Move to…")
    assert "store.db" in dialog.destination.store.currentText()
    user.click(dialog.preview_button)
    user.click(dialog.confirm)
    with langgraph_store(home / "store.db") as store:
        moved = sorted(item.value["text"] for item in store.search(("memories", "kenji")))
    left = lauren_store("SQLiteUserMemoryStore", home / "facts.db", lambda store: store.list("kenji"))
    assert (moved, [fact.content for fact in left]) == (
        ["Coin cells are crimped", "Coin cells rest 12 hours"],
        ["Likes tea"],
    )
