"""Whether a file that no format took looks like memory, and what to tell the user about it.

A scan asks about every file, so this goes by names, and by what the formats have already read of the file.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from memdesk.formats.format import Match
from memdesk.formats.probe import Probe
from memdesk.frameworks.all import registry
from memdesk.frameworks.crystalyse.run_files import belongs_to_run
from memdesk.frameworks.openclaw.memory import holds_credentials
from memdesk.model.skipped import Remedy, Skipped
from memdesk.model.values import ABSENT

_NOTES = (".md", ".markdown", ".mdc", ".txt")
_JSON = (".json", ".jsonl", ".ndjson")
_TABLES = (".csv", ".tsv")
_DATABASES = (".db", ".sqlite", ".sqlite3", ".db3")
_UNREAD = {".pkl": "a pickle", ".pickle": "a pickle", ".yaml": "YAML", ".yml": "YAML"}
_RULES_FILES = (".clinerules", ".windsurfrules", ".roorules", ".goosehints")
_RULES_FOLDERS = (".cursor/rules/", ".windsurf/rules/", ".roo/rules/", ".kiro/steering/", ".clinerules/")
_RULES = "holds rules for a coding agent whose files Memdesk does not look for"
_ENDINGS = (*_NOTES, *_JSON, *_TABLES, *_DATABASES, *_UNREAD, *_RULES_FILES)
# In these folders, a note that is named like memory is only about memory.
_MANUALS = ("docs", "doc", "documentation", "skills", "commands")
_AGENTS_FOLDERS = (".claude", ".codex", ".gemini", ".crystalyse", ".pydantic-deep", ".deep", ".deepcrew", ".definable")

# As the last word, so that `memory_usage.csv` does not count.
_MEMORY = re.compile(r"(?:.*[\W_])?memor(?:y|ies)(?:[-_ ]?(?:store|bank|db|log|data|export|backup|\d+))*")
_MEMORY_FOLDER = re.compile(r"(?:\.|(?:agents?|ai|user|chat|project)[-_]?)?memor(?:y|ies)(?:[-_ ]?(?:bank|store))?")
_MEMORY_WORD = re.compile(r"memor(?:y|ies)")
_SENTENCE = re.compile(r"[^\W\d] \w+ \w+ \w|[\u3040-\u9fff]{6}")
_TALK = re.compile(r"(?<![a-z])(?:conversation|chat|message|session|history|fact|transcript|event)s?(?![a-z])")
_SPEAKER = re.compile(
    r'"(?:role|speaker|sender|from|part_kind)": ?"(?:user|human|assistant|user-prompt)"|"type": ?"human"'
)
_REMEMBERED = re.compile(r'"(?:memories|facts)": ?[\[{]|"(?:memory|fact|memory_id)": ?"[^"\n]* [^"\n]* ')
_OWN_EXPORT = re.compile(r'{"id": "\w{16}", "kind": "\w+", "format": ')
_TELLING_COLUMNS = {"role", "speaker", "memory", "fact", "session_id", "conversation_id", "thread_id"}


def is_worth_a_look(path: str) -> bool:
    """Whether to ask `explained` about a file whose ending no format examines."""
    name = path.lower()
    if not name.endswith(_ENDINGS):
        return False
    is_talk = name.endswith((*_JSON, *_TABLES)) and _TALK.search(_parts(path)[-1])
    return bool(is_talk or _sign_in_name(path) or _hints_at_memory(path))


def shows_an_agent(names: Iterable[str]) -> bool:
    """Whether a folder with these entries is one that an agent works in."""
    return any(name in (*_AGENTS_FOLDERS, "AGENTS.md", "CLAUDE.md", "MEMORY.md", "memory-bank") for name in names)


def explained(probe: Probe, only_format: str | None) -> Skipped | None:
    """Why the file was skipped. None if it does not look like memory. `only_format` is that of its source."""
    path = str(probe.path)
    sign = _sign_in_name(path) or _sign_in_content(probe) or _sign_in_texts(probe)
    if only_format and (sign or probe.suffix in _NOTES) and (other := registry.detect(probe, at_least=Match.LIKELY)):
        return Skipped(path, f"is of the format {other.name}, and its folder was added as {only_format}", Remedy.ADD)
    if not sign or probe.is_locked or not _has_content(path) or belongs_to_run(probe.path):
        return None
    if holds_credentials(probe.path):  # added by a click, it would go whole into every snapshot
        return None
    if not os.access(path, os.R_OK):
        return Skipped(path, f"{sign}, but cannot be read: Permission denied", Remedy.NONE)
    if probe.suffix in _UNREAD:
        return Skipped(path, f"{sign}, but is {_UNREAD[probe.suffix]}, which Memdesk does not read", Remedy.NONE)
    if probe.suffix in _NOTES or probe.name in _RULES_FILES:
        return as_notes(
            path, sign if _is_rules_file(path) else f"{sign}, but nothing beside it shows which agent reads it"
        )
    if likely := registry.detect(probe, at_least=Match.POSSIBLE):
        return Skipped(path, f"{sign}, and may be of the format {likely.name}, but nothing proves that", Remedy.ADD)
    is_broken_json = probe.suffix == ".json" and not probe.lines[1:] and probe.json is ABSENT
    is_broken_database = probe.suffix in _DATABASES and probe.is_damaged
    if (is_broken_json or is_broken_database) and probe.problem:
        return Skipped(path, f"{sign}, but {probe.problem.cause}", Remedy.NONE)
    return Skipped(path, f"{sign}, but is laid out in a way that Memdesk does not know", Remedy.MAP)


def as_notes(path: str, reason: str) -> Skipped:
    """A text that can be added as Markdown, whatever its ending."""
    return Skipped(path, reason, Remedy.ADD, None if path.lower().endswith((".md", ".markdown")) else "markdown")


def _has_content(path: str) -> bool:
    try:
        return os.path.getsize(path) > len("[]\n")  # noqa: PTH202
    except OSError:
        return False


def _parts(path: str) -> list[str]:
    """The file's name and up to three folders above it, in lower case."""
    return path.lower().rsplit(os.sep, 4)[1:]


def _is_rules_file(path: str) -> bool:
    *folders, name = _parts(path)
    if name in _RULES_FILES:
        return True
    return name.endswith(_NOTES) and any(each in "/".join([*folders, ""]) for each in _RULES_FOLDERS)


def _sign_in_name(path: str) -> str:
    """A sign says why a file looks like memory, in words that follow its path. It is empty if there is none."""
    *folders, name = _parts(path)
    stem, _, ending = name.rpartition(".")
    is_note = f".{ending}" in _NOTES
    if _is_rules_file(path):
        return _RULES
    if is_note and not path.endswith("MEMORY.md") and (stem == "readme" or any(f in _MANUALS for f in folders)):
        return ""
    if _MEMORY.fullmatch(stem):
        return "is named like memory"
    near = folders[-2:] if is_note else folders[-1:]  # notes are often filed by user or by year
    is_inside = any(map(_MEMORY_FOLDER.fullmatch, near)) and f".{ending}" not in _UNREAD
    return "is in a folder that is named like memory" if is_inside and name.endswith(_ENDINGS) else ""


def _hints_at_memory(path: str) -> bool:
    """Whether a data file has the word in its name or a folder just above. That alone is too common to be a sign."""
    *folders, name = _parts(path)
    return name.endswith((*_JSON, *_TABLES)) and bool(
        _MEMORY_WORD.search(name) or any(map(_MEMORY_FOLDER.fullmatch, folders[-2:]))
    )


def _sign_in_texts(probe: Probe) -> str:
    """Sentences tell an agent's memory from measurements of a computer's memory."""
    if not _hints_at_memory(str(probe.path)):
        return ""
    values = probe.head.partition("\n")[2] if probe.suffix in _TABLES else probe.head
    return "has “memory” in its path and holds sentences" if _SENTENCE.search(values) else ""


def _sign_in_content(probe: Probe) -> str:
    if probe.suffix in _NOTES:
        return ""
    if probe.suffix in _JSON:
        if _OWN_EXPORT.match(probe.head):
            return "is an export from Memdesk"
        if _SPEAKER.search(probe.head):
            return "holds a conversation"
        return "has fields that are named like memory" if _REMEMBERED.search(probe.head) else ""
    if probe.suffix in _TABLES:
        headings = set(re.findall(r"\w+", probe.head.partition("\n")[0].lower())) if _TALK.search(probe.name) else set()
        return "has columns like those of memory" if headings & _TELLING_COLUMNS else ""
    for table, columns in probe.tables.items():
        name = table.lower()
        holds_talk = _TALK.search(name) and _TELLING_COLUMNS.intersection(columns)
        if _MEMORY.fullmatch(name) or name == "embeddings" or holds_talk:
            return f"has a table “{table}”"
    return ""
