import pytest
from PySide6.QtCore import Qt

from memdesk.gui.lists.canvas import ticks
from tests.support.frameworks import crystalyse_memory


def test_discoveries_are_plotted_filtered_and_tagged_in_bulk(start, library, home):
    memory = crystalyse_memory(home / ".crystalyse")
    for formula, energy in (("ZnO", -1.8), ("GaN", -1.79), ("MgO", -30.0), ("CuO", 0.5)):
        memory.save_discovery(formula, {"formation_energy": energy})
    library.add(home / ".crystalyse")
    user = start()
    user.trigger("plot")
    plot = user.window.list.plot
    user.wait(lambda: plot.canvas.plot.bins)
    assert [count for _, _, count in plot.canvas.plot.bins] == [1, 2, 1]

    def click(number):
        user.qtbot.mouseClick(
            plot.canvas, Qt.MouseButton.LeftButton, pos=plot.canvas.shapes()[number].center().toPoint()
        )
        user.wait()

    click(1)
    assert sorted(row.title for row in user.rows()) == ["GaN", "ZnO"]
    user.type(user.window.list.filter, "formation_energy < -1")
    user.press("Down", plot.up)
    click([point[1] for point in plot.canvas.plot.points].index("MgO"))
    assert user.details.title.text() == "MgO"
    user.table.selectAll()
    dialog = user.choose("Tags and comment…")
    user.type(dialog.tags, "Stable")
    user.type(dialog.comment, "<b>check</b>")
    user.click(dialog.confirm)
    user.wait(lambda: "<b>check</b>" in user.details.banner.message.text())
    user.search("tag:stable")
    assert sorted(row.title for row in user.rows()) == ["GaN", "MgO", "ZnO"]


def test_a_plots_points_are_picked_by_keyboard(user):
    user.window.client.actions.trigger("plot")
    plot = user.window.list.plot
    user.wait(lambda: plot.canvas.plot.bins)
    plot.up.setCurrentIndex(1)
    plot.reload()
    user.wait(lambda: plot.canvas.plot.points)
    points = sorted(plot.canvas.plot.points, key=lambda point: point[2:])
    user.window.list.select(points[0][0])
    user.wait()
    user.press("Right", plot.canvas)
    assert user.details.title.text() == points[1][1]


@pytest.mark.parametrize(
    ("low", "high"), [(-3.14, -0.98), (0, 0), (5, 5), (1e-9, 3e-9), (-1e308, 1e308), (1, 1 + 1e-15)]
)
def test_the_ticks_are_few_and_enclose_the_values(low, high):
    found = ticks(low, high)
    assert (len(found) < 10, found[0] <= low, found[-1] >= high) == (True, True, True)
