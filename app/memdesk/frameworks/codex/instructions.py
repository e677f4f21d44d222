"""The files that Codex CLI loads when it starts in a folder, in its order."""

from __future__ import annotations

import tomllib
from collections.abc import Sequence
from pathlib import Path

from memdesk.formats.loading import Loaded, Read, Start, agents_root, from_repository_top, left_out, text_of, texts_in
from memdesk.model.previews import Fate, Question, Unseen
from memdesk.model.values import Fields

NAMES = ("AGENTS.override.md", "AGENTS.md")
_BUDGET = 32 * 1024
_BETWEEN = "\n\n--- project-doc ---\n\n"


def root() -> Path:
    return agents_root("CODEX_HOME", ".codex")


def _configuration() -> Fields:
    try:
        return tomllib.loads(text_of(root() / "config.toml") or "")
    except ValueError:
        return {}


def start_in(folder: Path | None, question: Question, read: Read) -> Start:
    configuration = _configuration()
    usual = configuration.get("project_doc_max_bytes")
    budget = question.number(
        "project_doc_max_bytes", "Bytes of project files", usual if type(usual) is int else _BUDGET
    )
    names = (*NAMES, *texts_in(configuration.get("project_doc_fallback_filenames")))
    files = _first_of([(path, text.strip()) for path, text in _present(root(), NAMES, read) if text.strip()])
    global_count, room = len(files), budget
    for each in from_repository_top(folder):
        for found in _first_of(_present(each, names, read)):
            if found.text.strip():
                files.append(_within(found, room, budget))
                room = max(0, room - len(found.text.encode(errors="replace")))
            else:
                files.append(found._replace(text=""))
    global_and_project = (files[:global_count], files[global_count:])
    parts = ("\n\n".join(each.text for each in some if each.text) for some in global_and_project)
    notes = [
        f"As Codex loads them when it starts in {folder or 'any folder'}.",
        "The size is in bytes, and leaves out your global file, which has no limit. The agent is not told of a cut.",
    ]
    return Start(files, _BETWEEN.join(filter(None, parts)), notes, budget, budget - room)


def _present(folder: Path, names: Sequence[str], read: Read) -> list[tuple[Path, str]]:
    return [(folder / name, text) for name in names if (text := read(folder / name)) is not None]


def _first_of(found: list[tuple[Path, str]]) -> list[Loaded]:
    """Of a folder's files, Codex loads the first. The others are listed as left out."""
    hidden = [left_out(path, text, f"Codex reads {found[0][0].name} in its place") for path, text in found[1:]]
    return [Loaded(*found[0]), *hidden] if found else []


def _within(found: Loaded, room: int, budget: int) -> Loaded:
    """The file, cut to the room that is left."""
    data, reason = found.text.encode(errors="replace"), f"Codex stops after {budget:,} bytes of project files"
    if len(data) <= room:
        return found
    if not room:
        return left_out(found.path, found.text, reason)
    unseen = Unseen(data.count(b"\n", 0, room + 1), data.count(b"\n") + 1, reason)
    return Loaded(found.path, data[:room].decode(errors="replace"), Fate.SHORTENED, reason, [unseen])
