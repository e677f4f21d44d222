"""The workspace's files as OpenClaw puts them into its system prompt. It counts characters as JavaScript does."""

from __future__ import annotations

import re
from pathlib import Path

from memdesk.formats.loading import Loaded, Read, Start, left_out, text_of
from memdesk.model.previews import Fate, Question, Unseen

IN_ORDER = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "BOOTSTRAP.md", "MEMORY.md")
# For these, a line in the prompt says that they are missing.
_EXPECTED = IN_ORDER[:3]
_USER_LIMIT = 4000
_LEAST_ROOM = 64
_LEAST_KEPT = 16
_DIGEST = (
    "AGENTS.md is over its limit. OpenClaw keeps its start and its end, and fills the rest with lines that look like "
    "rules. Those lines are not shown here, and are counted as filling the limit."
)


def _length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _ends(text: str, head: int, tail: int) -> tuple[str, str]:
    """A character that a cut would halve is left out."""
    units = text.encode("utf-16-le", "surrogatepass")
    start, end = (part.decode("utf-16-le", "ignore") for part in (units[: 2 * head], units[len(units) - 2 * tail :]))
    return start, end


def _marker(name: str, size: int, limit: int, head: int, tail: int) -> str:
    """What stands for the middle, with the line breaks around it."""

    def long(head: int, tail: int) -> str:
        kept = f"…(truncated {name}: kept {head}+{tail} chars of {size})…"
        return f"\n\n[...truncated, read {name} for full content...]\n{kept}\n\n"

    return long(head, tail) if limit - len(long(0, 0)) >= _LEAST_KEPT else f"[…truncated {head}+{tail}/{size}]"


def _cut(path: Path, text: str, limit: int) -> Loaded:
    """Three quarters of the room go to the start, and one to the end."""
    name, size, head, tail = path.name, _length(text), 0, 0
    if name == IN_ORDER[0]:
        head, tail, marker = int(limit * 0.45), int(limit * 0.15), "\n[…]\n"
    else:
        for _ in range(3):  # the marker names the lengths that depend on its own
            room = max(0, limit - len(_marker(name, size, limit, head, tail)))
            head, tail = room * 3 // 4, room // 4
        tail -= min(tail, max(0, head + tail + len(_marker(name, size, limit, head, tail)) - limit))
        marker = _marker(name, size, limit, head, tail)
    start, end = _ends(text, head, tail)
    reason = f"{name} is over {limit:,} characters, so OpenClaw drops its middle"
    first = text.count("\n", 0, len(start) + (text[len(start)] == "\n"))
    last = text.count("\n", 0, len(text) - len(end) - 1)
    return Loaded(path, start + marker + end, Fate.SHORTENED, reason, [Unseen(first, max(first, last) + 1, reason)])


def _setting(root: Path, name: str, default: int) -> int:
    """openclaw.json is JSON5 and can hold keys, so only this number is taken from it, and only if it has just one."""
    text = re.sub(r"(?ms)^\s*(//.*?$|/\*.*?\*/)", "", text_of(root / "openclaw.json") or "")
    found = set(re.findall(rf"""\b{name}["']?\s*:\s*([1-9]\d{{0,8}})\b""", text))
    return int(found.pop()) if len(found) == 1 else default


def start_in(workspace: Path, root: Path, question: Question, read: Read) -> Start:
    each, total = (
        question.number(name, label, _setting(root, name, default), least=_LEAST_ROOM)
        for name, label, default in (
            ("bootstrapMaxChars", "Characters a file", 20_000),
            ("bootstrapTotalMaxChars", "Characters in all", 60_000),
        )
    )
    files, room = [], total
    notes = ["OpenClaw reads these anew at each turn. Group chats, subagents and scheduled jobs get no MEMORY.md."]
    # OpenClaw deletes the file for its first start once the workspace has any memory.
    has_memory = any((workspace / name).exists() for name in ("MEMORY.md", "memory"))
    for path in (workspace / name for name in IN_ORDER if not (has_memory and name == "BOOTSTRAP.md")):
        if (text := read(path)) is None:
            room -= _length(f"[MISSING] Expected at: {path}") if path.name in _EXPECTED else 0
        elif room < _LEAST_ROOM:
            files.append(left_out(path, text, f"the files before it have used up the {total:,} characters"))
        else:
            limit, text = min(each, room, _USER_LIMIT if path.name == "USER.md" else each), text.rstrip()
            files.append(Loaded(path, text) if _length(text) <= limit else _cut(path, text, limit))
            has_digest = path.name == IN_ORDER[0] and files[-1].fate is Fate.SHORTENED
            room -= limit if has_digest else _length(files[-1].text)
            notes += [_DIGEST] if has_digest else []
    prompt = "\n\n".join(f"## {file.path}\n\n{file.text}" for file in files if file.text)
    return Start(files, prompt, notes, total, total - max(0, room))
