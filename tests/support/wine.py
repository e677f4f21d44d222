"""A pytest plug-in that `make test-windows` loads, to get round what Wine lacks."""

import os

from PySide6.QtGui import QGuiApplication

# Otherwise Qt asks for the desktop's colours, and aborts.
QGuiApplication.setDesktopSettingsAware(False)
# Without a screen, Qt does not look for fonts by itself. Wine passes on no variable that starts with QT_.
if os.name == "nt":
    os.environ["QT_QPA_FONTDIR"] = "Z:/usr/share/wine/fonts"
