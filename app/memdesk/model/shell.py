"""Commands that the user is given to paste into a shell."""

from __future__ import annotations

import shlex
import subprocess
import sys


def shell_words(*words: str) -> str:
    """The words, quoted as this system's shell wants them. That of Windows knows no single quotes."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
