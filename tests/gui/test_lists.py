from PySide6.QtCore import QPoint, Qt

from tests.support.helpers import change_json, texts


def sort_by(user, title):
    header = user.table.horizontalHeader()
    number = [column.title for column in user.window.list.rows.columns].index(title)
    point = QPoint(header.sectionViewportPosition(number) + 30, 10)
    user.qtbot.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=point)
    user.wait()


def test_numbers_sort_as_numbers_with_gaps_last(user):
    user.press("Ctrl+3")
    energies = [-3.11, -2.62, -2.51, -2.45, -1.98, -1.24]
    for expected in (energies, energies[::-1]):
        sort_by(user, "formation_energy")
        assert [row.cells.get("formation_energy") for row in user.rows()] == [*expected, None, None]


def test_the_filter_narrows_records_and_sessions(user):
    for place, words, titles in (
        ("discoveries", "photovolt", ["BaZrS3", "Cs2AgBiBr6"]),
        ("sessions", "garnet", ["solid_electrolytes_rigorous"]),
    ):
        user.go(place)
        user.press("Ctrl+L")
        user.type(user.window.list.filter, words)
        assert [row.title for row in user.rows()] == titles


def test_an_update_moves_neither_the_selection_nor_the_view(user, crystalyse):
    def add(numbers, year):
        entries = {f"X{n}": {"formula": f"X{n}", "properties": {}, "timestamp": f"{year}-01-01"} for n in numbers}
        change_json(crystalyse / "discoveries.json", lambda cache: cache.update(entries))

    add(range(300), 2020)
    user.go("discoveries")
    user.wait(lambda: len(user.window.list.rows.ids) == 308)
    user.pick("X250")
    user.qtbot.keyClick(user.table, Qt.Key.Key_Up, Qt.KeyboardModifier.ShiftModifier)
    before = user.table.position()
    add(range(300, 340), 2030)
    user.wait(lambda: len(user.window.list.rows.ids) == 348)
    after = user.table.position()
    assert len(before.selected) == 2
    assert (after.selected, after.current, after.top, after.top_offset) == (
        before.selected,
        before.current,
        before.top,
        before.top_offset,
    )


def test_one_record_is_deleted_at_once_and_several_after_a_preview(user, library):
    user.go("discoveries", "LiCoO2")
    user.press("Del", user.table)
    user.wait(lambda: len(user.rows()) == 7)
    user.press("Ctrl+A", user.table)
    user.press("Del", user.table)
    preview = user.dialog()
    assert (preview.listed.count(), len(texts(library, "kind:discovery"))) == (7, 7)
    user.click(preview.confirm)
    user.wait(user.window.list.empty.isVisible)
    user.press("Ctrl+Z", user.window)
    user.wait(lambda: len(user.rows()) == 7)


def test_new_asks_what_the_format_needs_and_keeps_the_text_when_refused(user):
    user.go("discoveries")
    user.click(user.window.list.new_button)
    dialog = user.dialog()
    user.type(dialog.key, "LiCoO2")
    user.type(dialog.text, '{"gap": 3.2}')
    user.click(dialog.confirm)
    assert "already has" in dialog.problem.text()
    user.type(dialog.key, "TiO2")
    user.click(dialog.confirm)
    user.wait(lambda: user.details.title.text() == "TiO2")
    assert user.details.form.inputs["gap"].text() == "3.2"
    assert user.table.current_id() == user.details.page.record.id


def test_an_empty_result_names_its_filters_and_clearing_it_goes_back(user):
    user.go("insights")
    user.search("CoO2 kind:profile")
    assert "kind:profile" in user.window.list.empty.hint.text()
    user.press("Esc")
    assert user.window.list.title.text() == "Insights"


def test_a_broken_store_is_linked_from_the_status_bar(user, crystalyse):
    (crystalyse / "discoveries.json").write_text("{")
    user.wait(user.window.status.problems.isVisible)
    menu = user.window.status.problems.menu()
    menu.aboutToShow.emit()
    menu.actions()[0].trigger()
    user.wait(lambda: "discoveries.json is not valid JSON" in user.details.banner.message.text())
    assert len(user.rows()) == 8


def test_the_place_and_the_theme_are_restored_at_the_next_start(user):
    user.go("discoveries", "BaZrS3")
    user.press("Ctrl+,")
    user.dialog().theme.setCurrentText("Dark")
    user.click(user.dialog().confirm)
    user.close()
    user.start()
    user.wait(lambda: user.details.title.text() == "BaZrS3")
    assert user.window.grab().toImage().pixelColor(5, 500).lightness() < 60


def test_a_worker_that_dies_is_started_again(user, crystalyse):
    user.go("discoveries")
    user.window.client.writes.process.kill()
    change_json(crystalyse / "discoveries.json", lambda cache: cache.pop("LiCoO2"))
    user.wait(lambda: len(user.rows()) == 7)
