from tests.support.helpers import change_json


def test_unused_discoveries_are_pinned_or_removed(user, crystalyse):
    change_json(
        crystalyse / "discoveries.json", lambda cache: [e.update(timestamp="2020-01-01") for e in cache.values()]
    )
    user.go("discoveries")
    user.wait(lambda: {row.time.year for row in user.rows()} <= {2019, 2020})
    count = len(user.rows())
    dialog = user.choose("Unused discoveries…")
    user.click(dialog.pin_button)
    assert dialog.lines.count.text() == f"{count - 1} ticked of {count - 1}"
    user.click(dialog.confirm)
    assert len(user.rows()) == 1
    user.click(user.window.top_bar.buttons["undo"])
    assert len(user.rows()) == count
