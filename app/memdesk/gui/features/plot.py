"""Opening the plot of the discoveries, and its keys."""

from __future__ import annotations

from memdesk.gui.client.actions import Action, Section, Selection


def _plot(selection: Selection) -> None:
    selection.client.navigation.go_to.emit("discoveries")
    selection.client.navigation.show_plot.emit()


ACTIONS = (Action("plot", Section.PANES, "Plot &discoveries", _plot),)
KEYS = {
    "Plot": [
        ("Previous point or bar", "Left"),
        ("Next point or bar", "Right"),
        ("Filter by the bar", "Return"),
        ("Zoom in", "+"),
        ("Zoom out", "-"),
        ("See all", "0"),
    ],
}
