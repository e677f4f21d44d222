"""The two ways to open the window."""

import os
import subprocess
from contextlib import contextmanager

from memdesk import Library

from .lab import wait_for


@contextmanager
def window(*command, **settings):
    """Gives a function that waits for a condition, or for the window to end, which fails the test."""
    with subprocess.Popen(command, env=os.environ | {"QT_QPA_PLATFORM": "offscreen", **settings}) as process:
        try:
            yield lambda condition: wait_for(lambda: process.poll() is not None or condition())
            assert process.poll() is None
        finally:
            process.terminate()


def test_with_paths_and_with_the_demo(program, lab, home, tmp_path, installed_plugin):
    (temporary := tmp_path / "temporary").mkdir()
    with (
        Library() as library,
        window(program, lab.crystalyse, lab.pairs) as with_paths,
        window(program, "--demo", TMPDIR=str(temporary), MEMDESK_HOME=str(tmp_path / "other")) as with_the_demo,
    ):
        with_paths(lambda: {source.location for source in library.sources()} == {str(lab.crystalyse), str(lab.pairs)})
        with_paths((home / "asked-for-places").exists)
        with_the_demo(lambda: list(temporary.rglob("discoveries.json")))
