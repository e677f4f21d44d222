"""The workspace's files as OpenClaw puts them into its system prompt. It counts characters as JavaScript does."""

from __future__ import annotations

import re
from pathlib import Path

from memdesk.formats.loading import Loaded, Read, Start, javascript_length, left_out, text_of
from memdesk.model.previews import Fate, Question, Unseen

IN_ORDER = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "BOOTSTRAP.md", "MEMORY.md")
# For these, a line in the prompt says that they are missing.
_EXPECTED = IN_ORDER[:3]
_USER_LIMIT = 4000
_LEAST_ROOM = 64
_LEAST_KEPT = 16
_STRING_OR_COMMENT = re.compile(r"""(?s)(?P<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')|//[^\r\n]*|/\*.*?\*/""")
_NOT_ALWAYS = "openclaw.json sets contextInjection, so some agents or turns get none of these files."
_DIGEST = (
    "AGENTS.md is over its limit. OpenClaw keeps its start and its end, and fills the rest with lines that look like "
    "rules. Those lines are not shown here, and are counted as filling the limit."
)


def _ends(text: str, head: int, tail: int) -> tuple[str, str]:
    """The first `head` and the last `tail` characters. One that a cut would halve is left out."""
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
    """Cut out the middle of a text. Three quarters of the room go to its start, except in AGENTS.md."""
    name, size, head, tail = path.name, javascript_length(text), 0, 0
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


def _config_in(root: Path) -> str:
    """openclaw.json without its comments. It is JSON5 and can hold keys, so only a few settings are taken from it."""
    return _STRING_OR_COMMENT.sub(lambda found: found["string"] or " ", text_of(root / "openclaw.json") or "")


def _values(config: str, name: str) -> set[str]:
    """Each value that a setting has anywhere, as it is written. Each agent can have its own."""
    return set(re.findall(rf"""\b{name}["']?\s*:\s*([^\s,}}]+)""", config))


def _limit(config: str, name: str, default: int) -> tuple[int, list[str]]:
    """A limit, with a note if the config leaves it in doubt."""
    found = _values(config, name)
    numbers = [int(each) for each in found if re.fullmatch(r"\+?[1-9]\d{0,8}", each)]
    if len(found) == len(numbers) <= 1:
        return (numbers[0] if numbers else default), []
    why = "several values" if len(found) > 1 else "no plain number"
    return default, [
        f"openclaw.json has {why} for {name}, so this starts from the usual {default:,}. Set the agent's own."
    ]


def start_in(workspace: Path, root: Path, question: Question, read: Read) -> Start:
    notes = ["OpenClaw reads these anew at each turn. Group chats, subagents and scheduled jobs get no MEMORY.md."]
    config = _config_in(root)

    def setting(name: str, label: str, default: int) -> int:
        number, doubts = _limit(config, name, default)
        notes.extend(doubts)
        return question.number(name, label, number, least=_LEAST_ROOM)

    per_file = setting("bootstrapMaxChars", "Characters a file", 20_000)
    total = setting("bootstrapTotalMaxChars", "Characters in all", 60_000)
    files, room = [], total
    modes = {mode.strip("\"'") for mode in _values(config, "contextInjection")}
    if modes - {"always"}:
        notes.append(_NOT_ALWAYS)
    # OpenClaw deletes the file for its first start once the workspace has any memory.
    has_memory = any((workspace / name).exists() for name in ("MEMORY.md", "memory"))
    for path in (workspace / name for name in IN_ORDER if not (has_memory and name == "BOOTSTRAP.md")):
        if (text := read(path)) is None:
            if path.name in _EXPECTED:
                room -= javascript_length(f"[MISSING] Expected at: {path}")
        elif room < _LEAST_ROOM:
            files.append(left_out(path, text, f"the files before it have used up the {total:,} characters"))
        else:
            limit = min(per_file, room, _USER_LIMIT if path.name == "USER.md" else per_file)
            text = text.rstrip()
            files.append(Loaded(path, text) if javascript_length(text) <= limit else _cut(path, text, limit))
            has_digest = path.name == IN_ORDER[0] and files[-1].fate is Fate.SHORTENED
            room -= limit if has_digest else javascript_length(files[-1].text)
            if has_digest:
                notes.append(_DIGEST)
    prompt = "\n\n".join(f"## {file.path}\n\n{file.text}" for file in files if file.text)
    return Start(files, prompt, notes, total, total - max(0, room))
