"""Whether a tool call saved a record, or only read memory."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

from memdesk.frameworks.all import registry
from memdesk.index.folding import fold, words
from memdesk.model.records import Kind, Record
from memdesk.model.values import container_in, leaves, shown

# A call counts only if one of these is a word of its tool's name.
WRITING_WORDS = (
    *("save", "write", "edit", "multiedit", "add", "append", "create", "update", "upsert", "insert", "put", "store"),
    *("patch", "replace", "remember", "memorize", "manage", "memory", "bash", "shell", "exec", "execute"),
)
_READING_WORDS = {"read", "get", "search", "recall", "list", "view", "load", "query", "open", "delete", "remove"}
_OF_MEMORY = re.compile(
    r"memor|remember|recall|discover|note|preference|fact|entit|observation|relation|cached|insight"
)
# Such a tool makes new results, even if its name speaks of discovery.
_COMPUTES = re.compile(r"pipeline|calculat|predict|simulat")
_ARGUMENTS = ("arguments", "args", "input")
_NAMES_A_FILE = re.compile(r"(file_?)?path|file(_?name)?", re.I)
# A shell's redirection, `tee`, or the heading of a patch.
_WRITTEN_FILE = re.compile(r"""(?:>>?|\btee(?: -a)?|^\*\*\* (?:Add|Update) File:) *["']?([^\s"'<>|;&]+)""", re.M)
_QUOTED = re.compile(r"""(?:echo|printf)(?: -e)? (?:"([^"\n]*)"|'([^'\n]*)')""")
_MARKER = re.compile(r"^[ \t]*\d+[.)] ", re.M)  # of a numbered list
_TOKEN = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)*(?!\w)|\w+")
_MOST_TOKENS, _LONGEST_SOUGHT = 3000, 6
_FAILURE = re.compile(r"\W*(an error occurred|error\b|failed\b|tool_use_error|traceback\b)", re.I)

Tokens = tuple[str, ...]


class Writing(NamedTuple):
    """What a call asks to be written."""

    lines: set[Tokens]  # of its arguments' values, without those that were there before
    names: set[Tokens]  # of its arguments
    files: list[str]
    is_memory_tool: bool


def reads_memory(tool: str, arguments: str, file_names: Sequence[str]) -> bool:
    """The result of such a call repeats memory, and is no origin of it."""
    is_of_memory = _OF_MEMORY.search(tool.lower()) and not _COMPUTES.search(tool.lower())
    return bool(is_of_memory) or any(name in arguments for name in file_names)


def is_failure(result: Record) -> bool:
    """Whether a tool's result says that the call did not work."""
    return bool(_FAILURE.match(result.text)) or any(
        path[-1:] == ("is_error",) and value is True for path, value in leaves(result.fields)
    )


def writing_of(call: Record) -> Writing | None:
    """None for a message that writes nothing."""
    tools = [set(words(fold(name))) for name in call.title.split(", ")]
    writers = [tool for tool in tools if tool.intersection(WRITING_WORDS) and not tool & _READING_WORDS]
    if not (call.call and writers):
        return None
    new: set[Tokens] = set()
    old: set[Tokens] = set()
    names, files = set(), []
    for name, value in _arguments(call.fields):
        names.add(_tokens(name))
        if _NAMES_A_FILE.fullmatch(name):
            files.append(value)
        elif name in ("command", "cmd", "patch", "input"):
            files += _WRITTEN_FILE.findall(value)
        is_patch = value.lstrip().startswith("*** Begin Patch")
        lines = [line[1:] for line in value.split("\n") if line.startswith("+")] if is_patch else value.split("\n")
        lines += ["".join(quoted) for quoted in _QUOTED.findall(value)]
        (old if name.lower().startswith("old") else new).update(_tokens(_MARKER.sub("", line)) for line in lines)
    return Writing(new - old - {()}, names, files, any(_OF_MEMORY.search(" ".join(tool)) for tool in writers))


def _arguments(value: Any, name: str = "", *, is_inside: bool = False) -> Iterator[tuple[str, str]]:
    """The name and the text of every value among a message's arguments, also within JSON that is stored as text."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _arguments(item, key, is_inside=is_inside or key in _ARGUMENTS)
            if is_inside and isinstance(item, dict):
                yield key, ""
    elif isinstance(value, list):
        for item in value:
            yield from _arguments(item, name, is_inside=is_inside)
    elif isinstance(value, str) and (inner := container_in(value)) is not None:
        yield from _arguments(inner, name, is_inside=is_inside)
    elif is_inside:
        yield name, shown(value)


def saves(writing: Writing, record: Record, *, is_nearby: bool) -> bool:
    """Whether the call wrote this very record. `is_nearby` says that it is in a conversation of the record's agent."""
    if writing.files:
        is_its_store = any(_is_same_file(file, record, is_nearby=is_nearby) for file in writing.files)
    else:
        is_its_store = writing.is_memory_tool and is_nearby
    if not is_its_store or (record.kind is Kind.DISCOVERY and _tokens(record.title) not in writing.lines):
        return False
    return _is_made_of(_tokens(bare_text_of(record)), writing)


def _is_same_file(named: str, record: Record, *, is_nearby: bool) -> bool:
    """A folder may have moved since, so only the end of a path is compared. A bare name could be any project's."""
    parts = [part for part in re.split(r"[\\/]", named) if part not in ("", ".", "~")]
    if not parts:
        return False
    store = PurePath(record.store)
    if len(parts) == 1:
        return is_nearby and parts[0] in (store.name, store.stem, record.collection)
    count = min(len(parts), 3)
    return tuple(parts[-count:]) == store.parts[-count:]


def _is_made_of(text: Tokens, writing: Writing) -> bool:
    """Whether the text consists of whole lines of the arguments, with at most their names in between.

    Whole lines, because "Never use PBE" does not save "use PBE". Several, because a tool may join a topic and a text.
    """
    if not text or len(text) > _MOST_TOKENS:
        return False
    starting: dict[str, list[Tokens]] = {}
    for piece in filter(None, writing.lines | writing.names):
        starting.setdefault(piece[0], []).append(piece)
    reached = {0: False}  # places up to which the text is covered, and whether a line is among the pieces
    for place, token in enumerate(text):
        if place not in reached:
            continue
        for piece in starting.get(token, ()):
            if text[place : (end := place + len(piece))] == piece:
                reached[end] = reached.get(end, False) or reached[place] or piece in writing.lines
    return reached.get(len(text), False)


def words_to_seek(record: Record) -> list[str]:
    """Some words that a call which saved the record must have in the word index.

    In JSON, the first word of a line is joined to the "n" of the line break before it.
    """
    text = record.title if record.kind is Kind.DISCOVERY else bare_text_of(record)
    lines = [words(fold(line)) for line in text[:2000].split("\n")]
    found = [word for line in lines for word in line[1:]] or [word for line in lines for word in line]
    return sorted(set(found), key=lambda word: (-len(word), word))[:_LONGEST_SOUGHT]


def bare_text_of(record: Record) -> str:
    return _MARKER.sub("", registry.named(record.format).bare_text(record))


def _tokens(text: str) -> Tokens:
    """Words and signed numbers, so that a list's markers and other punctuation do not count."""
    return tuple(_TOKEN.findall(fold(text)))
