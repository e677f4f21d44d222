# The PyInstaller recipe for Linux, macOS and Windows. It needs Memdesk installed, and not as editable.
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

APP = "app.memdesk.Memdesk"
here = Path(SPECPATH)
drawing = here.parent / "resources" / "memdesk.svg"

# PyInstaller turns a PNG into the .ico or .icns that the platform wants.
icon = str(Path(workpath, "memdesk.png"))
reader = QImageReader(str(drawing))
reader.setScaledSize(QSize(512, 512))
if not reader.read().save(icon):
    sys.exit(f"The icon could not be drawn: {reader.errorString()}")

meaning = [entry for name in ("huggingface-hub", "onnxruntime", "tokenizers") for entry in copy_metadata(name, True)]
# PyInstaller's own hooks add the data files of chardet and Pint.
analysis = Analysis(
    [str(here / "launch.py")],
    hiddenimports=[*collect_submodules("memdesk"), *collect_submodules("detect_secrets.plugins")],
    datas=[
        *collect_data_files("memdesk.resources"),
        # `memdesk run` copies this source for the agent's own Python.
        *collect_data_files("memdesk.hook", include_py_files=True, includes=["**/*.py"]),
        *collect_data_files("stop_words"),
        *collect_data_files("qtawesome", includes=["fonts/phosphor*"]),
        *copy_metadata("memdesk", recursive=True),
        *meaning,
    ],
    excludes=["PIL", "readline", "tkinter", "PySide6.QtQml", "PySide6.QtQuick", "PySide6.QtSql", "PySide6.QtTest"],
)
code = PYZ(analysis.pure)


def program(name, console):
    drawn = None if sys.platform == "linux" else icon
    return EXE(code, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=drawn, upx=False)


# The commands and the workers need a console's pipes. Off Linux, a second program opens the window without one.
programs = [program("memdesk", console=True)]
if sys.platform != "linux":
    programs.insert(0, program("memdesk-window", console=False))
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="memdesk", upx=False)
for notice in (here.parent / "LICENSE", here / "NOTICE.txt"):
    shutil.copy(notice, folder.name)
for licence in Path("/usr/share/common-licenses").glob("*GPL-[23]*"):
    Path(folder.name, "licences").mkdir(exist_ok=True)
    shutil.copy(licence, Path(folder.name, "licences"))

if sys.platform == "darwin":
    about = {"CFBundleExecutable": "memdesk-window", "LSBackgroundOnly": False, "NSHighResolutionCapable": True}
    BUNDLE(folder, name="Memdesk.app", icon=icon, bundle_identifier=APP, version=version("memdesk"), info_plist=about)
elif sys.platform == "linux":
    for source, place in (
        (here / f"{APP}.desktop", f"applications/{APP}.desktop"),
        (here / f"{APP}.metainfo.xml", f"metainfo/{APP}.metainfo.xml"),
        (drawing, f"icons/hicolor/scalable/apps/{APP}.svg"),
    ):
        target = Path(folder.name, "share", place)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)
