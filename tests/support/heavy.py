"""The environment of the heavy frameworks, which `make test-frameworks` makes. They run in it as second processes."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.helpers import ROOT

HEAVY = Path(os.environ.get("HEAVY") or ROOT / ".venv/heavy")
_NO_TELEMETRY = {"MEM0_TELEMETRY": "False", "ANONYMIZED_TELEMETRY": "False", "DO_NOT_TRACK": "1"}


def _command(*arguments):
    if not (HEAVY / "bin/python").exists():
        pytest.skip("needs: make test-frameworks")
    return [HEAVY / "bin/python", "-W", "ignore", *map(str, arguments)]


def _environment():
    left_out = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE")
    return {**{name: value for name, value in os.environ.items() if name not in left_out}, **_NO_TELEMETRY}


def in_heavy_process(code, *arguments):
    """Run code as a separate program. Returns what it printed."""
    command = _command("-c", code, *arguments)
    done = subprocess.run(command, cwd=Path.home(), env=_environment(), capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


class HeavyProcess:
    """A program that stays running, since importing a framework takes seconds. Call it with an expression."""

    _LOOP = """
import json, os, runpy, sys, traceback
answers, sys.stdout = sys.stdout, sys.stderr
names = runpy.run_path(sys.argv[1])
for line in sys.stdin:
    expression, values = json.loads(line)
    try:
        answer = [eval(expression, {**names, **values}), None]
    except Exception:
        answer = [None, traceback.format_exc()]
    print(json.dumps(answer, default=str), file=answers, flush=True)
"""

    def __init__(self, script):
        """The expressions can use the names that `script` defines."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._process = subprocess.Popen(_command("-c", self._LOOP, script), env=_environment(), **pipes)

    def __call__(self, expression, **values):
        print(json.dumps([expression, values], default=str), file=self._process.stdin, flush=True)
        answer, failure = json.loads(self._process.stdout.readline())
        assert failure is None, failure
        return answer

    def close(self):
        self._process.kill()
        self._process.communicate()


def heavy_programs():
    """The folder of the programs from conda-forge."""
    if not (HEAVY / "programs/programs.txt").exists():
        pytest.skip("needs: micromamba, then make test-frameworks")
    return (HEAVY / "programs/bin").resolve()
