"""A pytest plug-in that `make test-windows` loads, to get round what Wine lacks."""

from PySide6.QtGui import QGuiApplication

# Otherwise Qt asks for the desktop's colours, and aborts.
QGuiApplication.setDesktopSettingsAware(False)
