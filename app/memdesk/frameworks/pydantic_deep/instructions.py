"""The context files that pydantic-deep adds to an agent's instructions."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from memdesk.formats.loading import text_of
from memdesk.model.errors import InvalidEditError
from memdesk.model.previews import Fate, Mark, Option, Preview, Question, Unseen
from memdesk.model.records import collection_id

_DISCOVERED = (
    "AGENTS.md",
    "CLAUDE.md",
    "SOUL.md",
    ".cursorrules",
    ".github/copilot-instructions.md",
    "CONVENTIONS.md",
    "CODING_GUIDELINES.md",
)
_FOR_SUBAGENTS = _DISCOVERED[:2]
_READERS = ("main agent", "subagent, as the code does", "subagent, as documented")
_HEAD_SHARE = 0.7
NAMED = "context_files"
OPTIONS = frozenset(("reader", "max_chars", "workspace", NAMED))


def _longest(question: Question) -> int:
    return question.number("max_chars", "Longest file", 20_000, least=1)


def _gap(text: str, longest: int) -> tuple[int, int]:
    """Where the cut in the middle of a long text starts and ends. The two are equal if nothing is cut."""
    head = int(longest * _HEAD_SHARE)
    return head, head + max(0, len(text) - longest)


def _named_files(question: Question, usual: str) -> list[str]:
    """The paths that the user's program passes as `context_files`. Without any, the usual names are looked for."""
    typed = question.chosen.get(NAMED, usual)
    listed = [str(each) for each in typed] if isinstance(typed, list | tuple) else str(typed).strip("[] ").split(",")
    names = [name for each in listed if (name := each.strip("'\" "))]
    question.options.append(Option(NAMED, "Named files", usual, ", ".join(names)))
    return names


class Context:
    """What an agent is given along with, or in place of, the file that the user has opened."""

    def __init__(self, opened: Path, question: Question, *, may_discover: bool = True) -> None:
        self._opened, self._longest = opened, _longest(question)
        self._is_filtered = question.text("reader", "Given to", _READERS[0], _READERS) == _READERS[-1]
        self._folder = _workspace_of(opened, question)
        self._own = Path(os.path.relpath(opened, self._folder)).as_posix()
        is_discovered = may_discover and any(os.path.lexists(self._folder / name) for name in _DISCOVERED)
        # If discovery would give nothing, the file can reach the agent only by its name.
        self._named = _named_files(question, "" if is_discovered else self._own)
        self.is_assumed = bool(self._named) and NAMED not in question.chosen

    def _loaded(self) -> Sequence[str]:
        return self._named or _DISCOVERED

    def _path(self, name: str) -> Path:
        return Path(os.path.normpath(self._folder / name))

    def unseen_lines(self, text: str) -> list[Unseen]:
        start, end = _gap(text, self._longest)
        if start == end or self.is_assumed or self._opened not in map(self._path, self._loaded()):
            return []
        reason = f"pydantic-deep cuts the middle out of a file of over {self._longest:,} characters"
        return [Unseen(text.count("\n", 0, start), text.count("\n", 0, end - 1) + 1, reason)]

    def preview(self, neighbours: Sequence[str] = ()) -> Preview:
        """`neighbours` are other names that the user might expect to be given."""
        sections, marks = [], dict[Path, Mark]()
        for name in self._loaded():
            text = text_of(path := self._path(name))
            if text is not None or self._named:
                section, fate, reason = self._given(path, text)
                if section:
                    sections.append(section)
                marks[path] = Mark("" if text is None else collection_id(str(path), path.name), name, fate, reason)
        unloaded = f"it is not named in {NAMED}" if self._named else f"it is given only if it is named in {NAMED}"
        for name in (*_DISCOVERED, *neighbours, self._own):
            if (path := self._path(name)) not in marks and os.path.lexists(path):
                marks[path] = Mark(collection_id(str(path), path.name), name, Fate.LEFT_OUT, unloaded)
        text = "\n\n".join(["## Project Context", *sections] if sections else [])
        return Preview(text, list(marks.values()), [self._note()])

    def _given(self, path: Path, text: str | None) -> tuple[str, Fate, str]:
        if not text:
            return "", Fate.LEFT_OUT, "it is empty" if text == "" else f"there is no file to read at {path}"
        if self._is_filtered and path.name not in _FOR_SUBAGENTS:
            return "", Fate.LEFT_OUT, "it is documented as not for subagents, though the code gives it to them"
        start, end = _gap(text, self._longest)
        if start == end:
            return f"### {path.name}\n\n{text}", Fate.GIVEN, f"if it is named in {NAMED}" if self.is_assumed else ""
        cut = f"{text[:start]}\n\n... [{end - start} chars truncated] ...\n\n{text[end:]}"
        return f"### {path.name}\n\n{cut}", Fate.SHORTENED, "its middle is cut"

    def _note(self) -> str:
        if self.is_assumed:
            return f"Only if your program names it: this is what pydantic-deep gives with {NAMED}={self._named}."
        if self._named:
            return f"As pydantic-deep gives them with {NAMED}={self._named}, at every request."
        return (
            "As pydantic-deep gives them, with context_discovery=True or in its command line, at every request. "
            f"If your program names its files, list them in the setting {NAMED}."
        )


def _workspace_of(opened: Path, question: Question) -> Path:
    usual = opened.parent.parent if opened.parent.name == ".github" else opened.parent
    folder = Path(os.path.realpath(os.path.expanduser(question.text("workspace", "Workspace", str(usual)))))  # noqa: PTH111
    if not folder.is_dir():
        raise InvalidEditError(f"the workspace {folder} does not exist")
    return folder
