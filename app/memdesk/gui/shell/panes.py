"""How the window's width is shared between its panes."""

from __future__ import annotations

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QSplitter, QWidget

from memdesk.gui.client.places import Look

_SIDEBAR_WIDTH, _BESIDE_FEATURE = 228, 400
# The list's share of the room beside the sidebar: a table needs it, a conversation needs the rest.
_LIST_SHARES = {"table": 0.66, "cards": 0.34}


class Panes(QSplitter):
    def __init__(
        self, settings: QSettings, sidebar: QWidget, rows: QWidget, feature: QWidget, details: QWidget
    ) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self._settings, self._look = settings, "cards"
        self._rows, self._feature, self._details = rows, feature, details
        for number, pane in enumerate((sidebar, rows, feature, details)):
            self.addWidget(pane)
            self.setStretchFactor(number, int(pane is not sidebar))
        feature.hide()
        self.splitterMoved.connect(self._remember)

    def show_list(self, look: Look) -> None:
        self._look = "cards" if look is Look.CARDS else "table"
        self._feature.hide()
        self._rows.show()
        self._details.show()
        share = float(str(self._settings.value(self._look, _LIST_SHARES[self._look])))
        sidebar, rest = self._room()
        self.setSizes([sidebar, round(rest * share), 0, round(rest * (1 - share))])

    def show_feature(self, *, with_details: bool) -> None:
        # Each of these steps gives the feature another width, and laying out its wrapped text takes time.
        layout = self._feature.layout()
        assert layout is not None
        layout.setEnabled(False)
        self._rows.hide()
        self._details.setVisible(with_details)
        self._feature.show()
        (sidebar, rest), details = self._room(), _BESIDE_FEATURE if with_details else 0
        self.setSizes([sidebar, 0, rest - details, details])
        self.refresh()
        layout.setEnabled(True)
        layout.setGeometry(self._feature.rect())

    def _room(self) -> tuple[int, int]:
        """The sidebar's width, and what is left."""
        sidebar = int(str(self._settings.value("sidebar", _SIDEBAR_WIDTH)))
        return sidebar, self.window().width() - sidebar - 2

    def _remember(self) -> None:
        sidebar, middle, _, right = self.sizes()
        self._settings.setValue("sidebar", sidebar)
        if middle:
            self._settings.setValue(self._look, middle / (middle + right))
