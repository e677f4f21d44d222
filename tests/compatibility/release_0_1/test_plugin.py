"""An installed plug-in."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def test_its_formats_are_found_read_and_written(installed_plugin):
    done = subprocess.run([sys.executable, HERE / "use_the_plugin.py"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
