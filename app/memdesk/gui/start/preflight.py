"""Checks before Qt starts, because Qt aborts the process when a library or the display is missing."""

from __future__ import annotations

import ctypes
import importlib
import os
import re
import sys
from pathlib import Path

from memdesk.model.errors import MemdeskError

# Each library with its package on Debian or Ubuntu, and on Fedora.
_PACKAGES = {
    "libEGL.so.1": ("libegl1", "mesa-libEGL"),
    "libGL.so.1": ("libgl1", "mesa-libGL"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
    "libxcb-xkb.so.1": ("libxcb-xkb1", "libxcb"),
}
_WITHOUT_WINDOW = "The commands work without it: see memdesk --help"


def check_display() -> None:
    """Raises MemdeskError, saying what is missing and how to get it."""
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    on_linux = sys.platform == "linux"
    if on_linux and not (platform or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise MemdeskError(
            "the window needs a display, and neither DISPLAY nor WAYLAND_DISPLAY is set. Start it from a desktop, "
            f"through ssh -X, or under xvfb-run (sudo apt install xvfb). {_WITHOUT_WINDOW}"
        )
    try:
        importlib.import_module("PySide6.QtWidgets")
    except ImportError as error:
        raise missing_library(str(error)) from error
    if on_linux and (platform == "xcb" or not (platform or os.environ.get("WAYLAND_DISPLAY"))):
        _check_x11()


def missing_library(loader_message: str) -> MemdeskError:
    named = re.search(r"lib[\w.+-]+?\.so[.\d]*", loader_message)
    if not named:
        return MemdeskError(f"Qt cannot be loaded: {loader_message}. {_WITHOUT_WINDOW}")
    missing = list(dict.fromkeys([named[0], *(library for library in _PACKAGES if not _loads(library))]))
    known = [_PACKAGES[library] for library in missing if library in _PACKAGES]
    debian, fedora = (" ".join(dict.fromkeys(names[side] for names in known)) for side in (0, 1))
    remedy = f"Debian or Ubuntu: sudo apt install {debian}. Fedora: sudo dnf install {fedora}"
    return MemdeskError(
        f"the window needs {', '.join(missing)}. {remedy if known else 'Install its package'}. {_WITHOUT_WINDOW}"
    )


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _check_x11() -> None:
    from PySide6.QtCore import QLibraryInfo

    plugin = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath), "platforms", "libqxcb.so")
    try:
        ctypes.CDLL(str(plugin))
        xcb = ctypes.CDLL("libxcb.so.1")
    except OSError as error:
        raise missing_library(str(error)) from error
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    if xcb.xcb_connection_has_error(connection):
        raise MemdeskError(
            f"the display “{os.environ.get('DISPLAY', '')}” does not answer. Check DISPLAY, or start Memdesk under "
            f"xvfb-run. {_WITHOUT_WINDOW}"
        )
    # The connection stays open: an X server resets when its last client leaves, and would refuse Qt meanwhile.
