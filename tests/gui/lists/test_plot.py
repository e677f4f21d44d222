import pytest
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QImage, QMouseEvent
from PySide6.QtWidgets import QApplication

from tests.support.discoveries import write_discoveries

ENERGIES = {"ZnO": -1.8, "GaN": -1.79, "MgO": -30.0, "CuO": 0.5}
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def user(library, home, start):
    stored = {f: {"energy": e, "gap": n, "method": "<b>A" if n else "B"} for n, (f, e) in enumerate(ENERGIES.items())}
    library.add(write_discoveries(home, stored))
    user = start()
    user.trigger("plot")
    user.wait(lambda: user.window.list.plot.canvas and user.window.list.plot.canvas.shown.bins)
    return user


@pytest.fixture
def plot(user):
    return user.window.list.plot


@pytest.fixture
def scatter(user, plot):
    plot.up.setCurrentText("gap")
    plot.reload()
    user.wait(lambda: plot.canvas.shown.points)
    return plot.canvas


def place_of(canvas, across, up):
    canvas.grab()  # it works out its ranges when it paints
    return canvas.place_of(across, up)


def click(user, canvas, across, up):
    user.qtbot.mouseClick(canvas.viewport(), LEFT, pos=place_of(canvas, across, up).toPoint())
    user.wait()


def test_a_bar_filters_the_list(user, plot):
    assert [each.size for each in plot.canvas.shown.bins] == [1, 2, 1]
    click(user, plot.canvas, -1.8, 0.5)
    assert sorted(row.title for row in user.rows()) == ["GaN", "ZnO"]


def test_an_outlier_gets_a_bar_at_the_edge_and_leaves_the_rest_their_room(user, plot, library, home):
    energies = {f"Li{n}O": -n / 10 for n in range(1, 21)} | {"CuO": -9999}
    write_discoveries(home, {formula: {"energy": energy} for formula, energy in energies.items()})
    user.wait(lambda: plot.canvas.shown.total == 21)
    plot.canvas.grab()
    view = plot.canvas.box.viewRect()
    assert [each.size for each in plot.canvas.shown.bins] == [1] * 21
    assert (-2.5 < view.left() < -2, -0.1 < view.right() < 0.5) == (True, True)
    assert plot.remark.text().startswith("1 outlier beyond the edge")
    click(user, plot.canvas, -2.1, 0.5)
    assert [row.title for row in user.rows()] == ["CuO"]
    plot.canvas.grab()
    assert plot.canvas.box.viewRect().left() < -9999


def test_a_point_opens_its_row(user, scatter):
    click(user, scatter, -30, 2)
    assert user.details.title.text() == "MgO"


def test_a_drag_selects_the_rows_under_it(user, scatter):
    start, end = place_of(scatter, -5, 0.5), place_of(scatter, 1, 3.05)
    for kind, place, held in (
        (QEvent.Type.MouseButtonPress, start, LEFT),
        (QEvent.Type.MouseMove, end, LEFT),
        (QEvent.Type.MouseButtonRelease, end, Qt.MouseButton.NoButton),
    ):
        button = Qt.MouseButton.NoButton if kind == QEvent.Type.MouseMove else LEFT
        everywhere = QPointF(scatter.viewport().mapToGlobal(place))
        QApplication.sendEvent(scatter.viewport(), QMouseEvent(kind, place, everywhere, button, held, Qt.NoModifier))
    user.wait()
    assert sorted(row.title for row in user.rows() if row.id in user.table.selected_ids()) == ["CuO", "GaN"]


def test_points_are_picked_and_zoomed_by_keyboard(user, scatter):
    user.pick("MgO")
    user.press("Right", scatter)
    scatter.grab()
    width = scatter.box.viewRect().width()
    user.press("=", scatter)
    assert (user.details.title.text(), scatter.box.viewRect().width() < width) == ("ZnO", True)


def test_a_field_colours_the_points_and_the_picture_is_saved(user, plot, scatter, home):
    plot.group.setCurrentText("method")
    plot.reload()
    user.wait(lambda: scatter.key)
    plot.save_picture(str(home / "plot.png"))
    user.wait()
    assert [meaning for _, meaning in scatter.key] == ["<b>A", "B"]
    assert QImage(str(home / "plot.png")).width() > 2 * scatter.width()
