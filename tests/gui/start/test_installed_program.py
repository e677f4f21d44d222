"""The `memdesk` program itself, on a real X server."""

import signal
import subprocess

from memdesk.gui.start.preflight import missing_library
from memdesk.workspace.home import own_home
from tests.support.helpers import PROGRAM, wait_until
from tests.support.x11 import correct_a_value, environment, window_named, xdotool


def test_it_saves_an_edit_made_by_keyboard_and_takes_the_folder_of_a_second_start(display, sample, library):
    path = sample("crystalyse") / ".crystalyse/discoveries.json"

    with subprocess.Popen([PROGRAM, path.parent], env=display, stderr=subprocess.PIPE, text=True) as program:
        try:
            xdotool(display, "windowfocus", "--sync", window_named(display, "^Memdesk$"))
            correct_a_value(display, path)
            sample("deepcrew")
            second = subprocess.run([PROGRAM, ".deepcrew"], env=display, cwd=path.parents[1], timeout=60)
            wait_until(lambda: len(library.sources()) == 2)
            assert (second.returncode, len(xdotool(display, "search", "--onlyvisible", "--name", "^Memdesk$"))) == (
                0,
                1,
            )
            xdotool(display, "key", "ctrl+q")
            assert program.wait(30) == 0
        finally:
            program.kill()
        assert "Traceback" not in program.stderr.read()
    assert own_home(None).joinpath("memdesk.log").read_text().count("INFO Started") == 1


def test_the_demo_runs_on_a_copy_that_is_thrown_away(display, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    with subprocess.Popen([PROGRAM, "--demo"], env=display | {"TMPDIR": str(scratch)}) as program:
        try:
            window_named(display, "Memdesk demo")
            wait_until(lambda: list(scratch.glob("*/lab/.crystalyse/discoveries.json")))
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
