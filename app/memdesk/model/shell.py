"""Commands that the user is given to paste into a shell."""

from __future__ import annotations

import re
import shlex
import subprocess
import sys


def shell_words(*words: str) -> str:
    """The words, quoted as this system's shell wants them. That of Windows knows no single quotes."""
    return " ".join(map(quoted_for_windows, words)) if sys.platform == "win32" else shlex.join(words)


def quoted_for_windows(word: str) -> str:
    """`list2cmdline` quotes for the program alone, and the shell would end the command at the & of `R&D`."""
    quoted = subprocess.list2cmdline([word])
    if quoted.startswith('"') or not re.search(r"[&|<>^(),;'{}]", word):
        return quoted
    return '"' + re.sub(r"\\+$", lambda backslashes: backslashes[0] * 2, quoted) + '"'
