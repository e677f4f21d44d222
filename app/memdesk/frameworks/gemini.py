"""The files that Gemini CLI loads when it starts in a folder, in its order."""

from __future__ import annotations

import os
import re
from pathlib import Path, PurePath

from memdesk.formats.loading import Loaded, Read, Start, from_repository_top, outside_code, settings_in, texts_in
from memdesk.model.previews import Fate, Question
from memdesk.model.values import shown, value_at

NAME = "GEMINI.md"
_DEEPEST = 5
_IMPORT = re.compile(r"(?<!\S)@([./A-Za-z][^\s\0]*)")


def root() -> Path:
    return Path(os.path.realpath(Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini")))


def is_private_memory(path: PurePath) -> bool:
    return path.name in ("MEMORY.md", NAME) and path.match(".gemini/tmp/*/memory/*")


def _projects() -> dict[str, str]:
    """Each working folder, with the name of its folder under tmp/."""
    listed = settings_in(root() / "projects.json").get("projects")
    return {folder: shown(name) for folder, name in listed.items()} if isinstance(listed, dict) else {}


def project_of(memory: PurePath) -> Path | None:
    return next((Path(folder) for folder, name in _projects().items() if name == memory.parts[-3]), None)


def start_in(folder: Path | None, question: Question, read: Read) -> Start:
    names, folders, files = _file_names(folder), from_repository_top(folder), list[Loaded]()
    # Each file, with the folder that its imports may not leave.
    paths = [(root() / name, root()) for name in names]
    if private := _private_memory(folder, read):
        paths.append((private, private.parent))
    paths += [(each / name, folders[0]) for each in folders for name in names]
    blocks = []
    for path, top in dict(paths).items():
        if (text := read(path)) is not None:
            files.append(Loaded(path, text))
            if whole := _expanded(path, text.removeprefix("\ufeff"), top, read, files, (path,)).strip():
                blocks.append(f"--- Context from: {path} ---\n{whole}\n--- End of Context from: {path} ---")
    notes = [
        f"As Gemini CLI loads them when it starts in {folder or 'any folder'}.",
        "Files in deeper folders are added once a tool works there.",
    ]
    return Start(list({each.path: each for each in files}.values()), "\n\n".join(blocks), notes)


def _file_names(folder: Path | None) -> list[str]:
    """The names of context files: the project's setting, or else the user's, and always the usual one."""
    places = [folder / ".gemini", root()] if folder else [root()]
    chosen = (texts_in(value_at(settings_in(place / "settings.json"), ("context", "fileName"))) for place in places)
    return list(dict.fromkeys([*next(filter(None, chosen), []), NAME]))


def _private_memory(folder: Path | None, read: Read) -> Path | None:
    project = _projects().get(str(folder))
    if not project:
        return None
    return next(filter(read, (root() / "tmp" / project / "memory" / name for name in ("MEMORY.md", NAME))), None)


def _expanded(path: Path, text: str, top: Path, read: Read, files: list[Loaded], chain: tuple[Path, ...]) -> str:
    """The text with each import put in its place. The imported files are added to `files`."""
    if len(chain) > _DEEPEST:
        return text
    pieces, done = [], 0
    for found in _IMPORT.finditer(outside_code(text)):
        name, target = found[1], Path(os.path.normpath(path.parent / found[1]))
        if not target.is_relative_to(top):
            files.append(Loaded(target, "", Fate.LEFT_OUT, "an import from outside the repository is refused"))
            inner = f"<!-- Import failed: {name} - Path traversal attempt -->"
        elif target in chain:
            inner = f"<!-- File already processed: {name} -->"
        elif (imported := read(target)) is None:
            inner = f"<!-- Import failed: {name} - no such file -->"
        else:
            files.append(Loaded(target, imported, reason="it is imported"))
            inner = _expanded(target, imported, top, read, files, (*chain, target))
            inner = f"<!-- Imported from: {name} -->\n{inner}\n<!-- End of import from: {name} -->"
        pieces += [text[done : found.start()], inner]
        done = found.end()
    return "".join([*pieces, text[done:]])
