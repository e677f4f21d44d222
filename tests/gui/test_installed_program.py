"""The `memdesk` program itself, on a real X server."""

import json
import os
import shutil
import signal
import subprocess

import pytest

from memdesk.gui.preflight import missing_library
from tests.support.helpers import PROGRAM, wait_until


def environment(**settings):
    unset = ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY")
    return {name: value for name, value in os.environ.items() if name not in unset} | settings


@pytest.fixture
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs: sudo apt install xvfb xdotool")
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "1600x1000x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield environment(DISPLAY=":" + server.stdout.readline().strip())
        server.terminate()


def xdotool(display, *arguments):
    return subprocess.run(["xdotool", *arguments], env=display, capture_output=True, text=True).stdout.split()


def window_named(display, name):
    return wait_until(lambda: xdotool(display, "search", "--onlyvisible", "--name", name))[0]


def test_it_opens_a_folder_and_saves_an_edit_made_by_keyboard(display, sample):
    path = sample("crystalyse") / ".crystalyse/discoveries.json"

    def edit_lands():
        # The window cannot be asked whether it has caught up, so the keys are sent until they take.
        xdotool(display, "key", "ctrl+k", "type", "CoO2 kind:discovery")
        xdotool(display, "key", "--delay", "300", "Return", "Return", "ctrl+a", "type", "--", "-2.14")
        xdotool(display, "key", "--delay", "300", "ctrl+s", "shift")
        return json.loads(path.read_text())["LiCoO2"]["properties"]["formation_energy"] == -2.14

    with subprocess.Popen([PROGRAM, path.parent], env=display, stderr=subprocess.PIPE, text=True) as program:
        try:
            xdotool(display, "windowfocus", "--sync", window_named(display, "^Memdesk$"))
            wait_until(edit_lands, 60)
            xdotool(display, "key", "ctrl+q")
            assert program.wait(30) == 0
        finally:
            program.kill()
        assert "Traceback" not in program.stderr.read()


def test_the_demo_runs_on_a_copy_that_is_thrown_away(display, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    with subprocess.Popen([PROGRAM, "--demo"], env=display | {"TMPDIR": str(scratch)}) as program:
        try:
            window_named(display, "Memdesk demo")
            wait_until(lambda: list(scratch.glob("*/stores/.crystalyse/discoveries.json")))
            program.send_signal(signal.SIGTERM)
            assert program.wait(30) == 0
        finally:
            program.kill()
    assert list(scratch.glob("memdesk*")) == []
    assert not (tmp_path / "memdesk").exists()


def test_without_a_display_it_says_so():
    done = subprocess.run([PROGRAM], env=environment(), capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "needs a display" in done.stderr


def test_a_library_that_does_not_load_is_named_with_its_package(tmp_path):
    (tmp_path / "libxcb-cursor.so.0").write_text("broken")
    settings = environment(QT_QPA_PLATFORM="xcb", LD_LIBRARY_PATH=str(tmp_path))
    done = subprocess.run([PROGRAM], env=settings, capture_output=True, text=True)
    assert done.returncode == 1
    assert "sudo apt install libxcb-cursor0" in done.stderr


def test_a_library_that_memdesk_has_no_package_for_is_still_named():
    assert "libodd.so.3" in str(missing_library("libodd.so.3: cannot open shared object file"))
