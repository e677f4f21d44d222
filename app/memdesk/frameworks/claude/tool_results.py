"""A tool's long output, of which a transcript has only the start. The whole lies in the session's tool-results/."""

from __future__ import annotations

import os
import re
from pathlib import Path

from memdesk.storage.files.textfile import FileStart

# The path is that of the machine which wrote it, so only its end counts.
_POINTER = re.compile(r"saved to:? [^\n]*?[\\/](\w[\w-]*)[\\/]tool-results[\\/](\w[\w.-]*\w)")
_POINTER_WITHIN = 1000
_MOST_MEGABYTES = 4


def whole_output(text: str, transcript: Path) -> tuple[str, str]:
    """The text to show for a tool's result, and a notice if that is not what the agent was given."""
    found = _POINTER.search(text, 0, _POINTER_WITHIN) if "tool-results" in text[:_POINTER_WITHIN] else None
    if not found:
        return text, ""
    project = next((up.parents[1] for up in transcript.parents[:3] if up.name == "subagents"), transcript.parent)
    path, name = project / found[1] / "tool-results" / found[2], f"tool-results/{found[2]}"
    # A transcript from a stranger must not lead out of its folder.
    is_inside = Path(os.path.realpath(path)).is_relative_to(os.path.realpath(project))
    limit = _MOST_MEGABYTES << 20
    data = FileStart(str(path), limit + 1).data if is_inside else b""
    if not data or b"\0" in data[:_POINTER_WITHIN]:
        return text, f"The rest of this output was saved in {name}, which {'is no text' if data else 'is not there'}."
    share = f"the first {_MOST_MEGABYTES} MB" if len(data) > limit else "all"
    return data[:limit].decode(errors="replace"), f"This is {share} of {name}. The agent was given at most its start."
