"""A pytest plug-in that `make test-windows` loads, to get round what Wine lacks."""

import ctypes
import os
import threading
import time

import pytest
from PySide6.QtGui import QGuiApplication

# Otherwise Qt asks for the desktop's colours, and aborts.
QGuiApplication.setDesktopSettingsAware(False)
# Without a screen, Qt does not look for fonts by itself. Wine passes on no variable that starts with QT_.
if os.name == "nt":
    os.environ["QT_QPA_FONTDIR"] = "Z:/usr/share/wine/fonts"


@pytest.fixture(autouse=True)
def _busy_thread_pool(request):
    """Qt reads a worker's pipe on the system's thread pool, and under Wine stops reading after 5 s of quiet.

    Wine ends a thread of that pool after so long, which cancels its read. So every thread is given work each second.
    """
    if "start" not in request.fixturenames:
        yield
        return
    ended = threading.Event()
    work = ctypes.WINFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)(lambda *_: time.sleep(0.1))

    def give_work():
        while not ended.is_set():
            for _ in range(16):
                ctypes.windll.kernel32.TrySubmitThreadpoolCallback(work, None, None)
            time.sleep(1)

    (giver := threading.Thread(target=give_work)).start()
    yield
    ended.set()
    giver.join()
