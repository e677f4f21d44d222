import json
import os
import subprocess

from tests.support.helpers import wait_until


def environment(**settings):
    unset = ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY")
    return {name: value for name, value in os.environ.items() if name not in unset} | settings


def xdotool(display, *arguments):
    return subprocess.run(["xdotool", *arguments], env=display, capture_output=True, text=True).stdout.split()


def window_named(display, name):
    return wait_until(lambda: xdotool(display, "search", "--onlyvisible", "--name", name))[0]


def correct_a_value(display, cache):
    """Searches for LiCoO2 in the window that has the focus, and saves another energy, all by keyboard."""

    def edit_lands():
        # The window cannot be asked whether it has caught up, so the keys are sent until they take.
        xdotool(display, "key", "ctrl+k", "type", "LiCoO2 kind:discovery")
        xdotool(display, "key", "--delay", "300", "Return", "Return", "ctrl+a", "type", "--", "-2.14")
        xdotool(display, "key", "--delay", "300", "ctrl+s", "shift")
        return json.loads(cache.read_text())["LiCoO2"]["properties"]["formation_energy"] == -2.14

    wait_until(edit_lands, 60)
