"""Claude Code's sessions, and those of their subagents."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from memdesk.formats.chat.logs import Completer, LogFormat, injected, is_typed, unknown
from memdesk.formats.chat.messages import Seen
from memdesk.formats.chat.outlines import Remark, for_each_run, outline
from memdesk.formats.chat.response_items import details_of
from memdesk.formats.format import Match
from memdesk.formats.loading import settings_in
from memdesk.formats.pieces import LineRuns
from memdesk.formats.probe import Probe
from memdesk.frameworks.claude import turns
from memdesk.frameworks.claude.forks import Fork
from memdesk.frameworks.claude.projects import gone_project
from memdesk.frameworks.claude.tool_results import whole_output
from memdesk.model.records import Part, clip
from memdesk.model.values import Fields, as_lines, object_in, printable, shown, value_at, with_value
from memdesk.storage.files.textfile import FileStart, TextFile

_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle"}
_BOOKKEEPING = frozenset(
    (
        *_TITLES,
        *("progress", "queue-operation", "file-history-snapshot", "last-prompt", "permission-mode", "atis-latch"),
        *("api-request", "api-request-route", "api-request-shape", "api-request-blob", "tools-used", "cost-state"),
    )
)
# Attachments that are the same for every session. Any other, such as the memory that was loaded, is shown.
_BOILERPLATE = frozenset(
    (
        *("environment", "model", "date", "session_context", "prompt_snapshot", "remote_session_change"),
        *("deferred_tools_delta", "agent_listing_delta", "skill_listing"),
    )
)
_NOT_TYPED = (
    "<command-name>",
    "<command-message>",
    "<local-command-",
    "<system-reminder>",
    "<task-notification>",
    "<ide_",
    "[Request interrupted by user",
)
# A command that the user ran with "!", and what it printed.
_SHELL_INPUT, _SHELL_OUTPUT = "<bash-input>", ("<bash-stdout>", "<bash-stderr>")
_SHELL_TAGS = re.compile(r"(?:</?bash-(?:input|stdout|stderr)>)+")
# A line that is longer than a probe's head cannot be parsed, so it is known by its start.
_OWN_LINE_START = re.compile(r'(?m)^{"parentUuid":|^{"type":"(?:queue-operation|file-history-snapshot)"')
_FIRST_BYTES = 1 << 20


class ClaudeTranscript(LogFormat):
    name = "claude-transcript"
    framework = "Claude Code"
    unshown_fields = ("toolUseResult",)

    def detect(self, probe: Probe) -> Match:
        if probe.suffix != ".jsonl":
            return Match.NO
        has_own_line = any(map(_is_own_line, probe.lines))
        is_own = has_own_line or _OWN_LINE_START.search(probe.head) or '"leafUuid"' in probe.head.partition("\n")[0]
        return Match.CERTAIN if is_own else Match.NO

    def companions(self, location: str) -> Iterable[Path]:
        return filter(Path.is_file, Path(location).with_suffix("").rglob("*"))

    def tool_outputs(self, location: str) -> Iterable[Path]:
        return sorted(filter(Path.is_file, (Path(location).with_suffix("") / "tool-results").rglob("*")))

    def notice_on(self, location: str) -> str:
        return gone_project(location)

    def remarks(self, location: str, lines: LineRuns) -> dict[int, Remark]:
        glances = for_each_run(location, "glance", lines, lambda run: turns.glance_at(lines.joined(run)))
        has_branches, has_queue = turns.has_branches(glances), any(glance.has_queue for glance in glances)
        outlined = outline(location, lines, _outline_of) if has_branches or has_queue else []
        return (turns.taken_back(outlined) if has_branches else {}) | (turns.only_queued(outlined) if has_queue else {})

    def completer(self, path: Path) -> Completer:
        fork = Fork(path)

        def complete(seen: Seen, line: Fields) -> tuple[Seen, str]:
            notice = ""
            if seen.part is Part.RESULT:
                text, notice = whole_output(seen.text, path)
                seen = seen._replace(text=text) if notice else seen
            if original := fork.copied_from(line):
                notice = f"A copy: this session was forked from {original[:8]}. {notice}".strip()
            return seen, notice

        return complete

    def identity_of(self, line: Fields) -> str | None:
        return shown(line.get("uuid") or "") or None

    def messages_in(self, line: Fields) -> list[tuple[Seen, Fields]]:
        kind, content = shown(line.get("type")), value_at(line, ("message", "content"))
        if kind not in ("user", "assistant") or not isinstance(content, str | list):
            return [(seen, line)] if (seen := _seen_beside_turns(kind, line)) else []
        if isinstance(content, str) or len(content) == 1:
            return [(_block(kind, content if isinstance(content, str) else content[0], line), line)]
        return [(_block(kind, block, line), with_value(line, ("message", "content"), [block])) for block in content]

    def title_of(self, file: TextFile) -> str:
        folder, asked = self.opening(file)
        title = _given_title(file.data) or asked
        if file.path.name.startswith("agent-"):
            about = settings_in(file.path.with_suffix(".meta.json")).get("description")
            title = " ".join(filter(None, [f"Subagent: {clip(shown(about or title), 60)}", self._parent_of(file.path)]))
        return " · ".join(filter(None, [folder, printable(title)]))

    def _parent_of(self, path: Path) -> str:
        session = next((folder.parent for folder in path.parents[:3] if folder.name == "subagents"), None)
        start = FileStart(f"{session}.jsonl", _FIRST_BYTES) if session else None
        asked = self.opening(start)[1] if start else ""
        return asked and f"(for “{clip(asked, 40)}”)"


def _is_own_line(line: Fields) -> bool:
    return "sessionId" in line and ("parentUuid" in line or shown(line.get("type")) in _BOOKKEEPING)


def _given_title(data: bytes) -> str:
    """The last title that the user gave the session, or else the last that the model gave it."""
    for kind, name in _TITLES.items():
        if (place := data.rfind(b'"type":"%b"' % kind.encode())) >= 0:
            line = data[data.rfind(b"\n", 0, place) + 1 : place + 4096].partition(b"\n")[0]
            if title := (object_in(line) or {}).get(name):
                return clip(shown(title), 80)
    return ""


def _outline_of(line: Fields) -> turns.Line | None:
    kind = line.get("type")
    if kind == "queue-operation":
        queued = _typed_in(line.get("content")) if line.get("operation") == "enqueue" else ""
        return turns.Line(queued=queued) if queued else None
    attached = line.get("attachment")
    is_queued = isinstance(attached, dict) and attached.get("type") == "queued_command"
    content = value_at(line, ("message", "content")) if kind == "user" else None
    blocks = _texts_of(value_at(line, ("attachment", "prompt")) if is_queued else content)
    is_own = kind == "user" and "parentUuid" in line and not line.get("isSidechain")
    return turns.Line(
        shown(line.get("uuid") or ""),
        shown(line.get("parentUuid") or line.get("logicalParentUuid") or ""),
        shown(line.get("timestamp") or ""),
        is_own and any(is_typed(_block("user", block, line)) for block in blocks) and not _has_result(content),
        "\n".join(text.strip() for text in blocks),
    )


def _texts_of(content: Any) -> list[str]:
    """The texts of a message, without its images and results."""
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return [text for text in texts if isinstance(text, str)]


def _has_result(content: Any) -> bool:
    return isinstance(content, list) and any(isinstance(part, dict) and "tool_use_id" in part for part in content)


def _typed_in(content: Any) -> str:
    texts = (text.strip() for text in _texts_of(content))
    return "\n".join(text for text in texts if not text.startswith(_NOT_TYPED))


def _seen_beside_turns(kind: str, line: Fields) -> Seen | None:
    """How a line reads that is no turn of the conversation."""
    if kind == "summary":
        return Seen("system", Part.SUMMARY, text=shown(line.get("summary", "")))
    if kind == "system":
        said = shown(line.get("content") or "")
        return Seen("system", Part.OTHER, shown(line.get("subtype") or kind), said) if said else None
    if kind == "attachment" and isinstance(attached := line.get("attachment"), dict):
        name = shown(attached.get("type"))
        if name == "queued_command":  # typed while the agent was at work
            return _block("user", _text_in(attached.get("prompt")), line)
        return None if name in _BOILERPLATE else unknown(name, attached)
    return None if kind in _BOOKKEEPING else unknown(line.get("type"), line)


def _block(role: str, block: Any, line: Fields) -> Seen:
    block = block if isinstance(block, dict) else {"type": "text", "text": block}
    kind = shown(block.get("type"))
    if kind == "text":
        text = shown(block.get("text", ""))
        if line.get("isCompactSummary"):
            return Seen("system", Part.SUMMARY, text=text)
        if role == "user" and text.startswith(_SHELL_INPUT):
            return Seen(role, Part.CALL, "Shell", _SHELL_TAGS.sub("\n", text).strip(), shown(line.get("uuid") or ""))
        if role == "user" and text.startswith(_SHELL_OUTPUT):
            printed = _SHELL_TAGS.sub("\n", text).strip("\n")
            return Seen("tool", Part.RESULT, text=printed, call=shown(line.get("parentUuid") or ""))
        is_injected = role == "user" and (line.get("isMeta") or text.lstrip().startswith(_NOT_TYPED))
        return injected(text) if is_injected else Seen(role, text=text)
    if kind in ("thinking", "redacted_thinking"):
        return Seen(role, Part.REASONING, text=shown(block.get("thinking", "")))
    if kind.endswith("tool_use"):
        return Seen(
            role, Part.CALL, shown(block.get("name", "")), as_lines(block.get("input", {})), shown(block.get("id", ""))
        )
    if kind.endswith("tool_result"):
        return Seen("tool", Part.RESULT, text=_text_in(block.get("content")), call=shown(block.get("tool_use_id", "")))
    return Seen(role, Part.OTHER, kind, _text_in([block]))


def _text_in(content: Any) -> str:
    if not isinstance(content, list):
        return shown(content or "")
    return "\n\n".join(map(_text_of_part, content))


def _text_of_part(part: Any) -> str:
    if not isinstance(part, dict):
        return shown(part)
    if "text" in part:
        return shown(part["text"])
    return f"[{shown(part.get('type'))}]" if "source" in part else details_of(part)  # an image has a source
