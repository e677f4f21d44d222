"""Codex CLI's sessions, which it calls rollouts."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memdesk.formats.chat import response_items
from memdesk.formats.chat.logs import Completer, LogFormat, injected, is_typed, unknown
from memdesk.formats.chat.messages import Seen
from memdesk.formats.chat.outlines import TAKEN_BACK, Remark, outline
from memdesk.formats.format import Match
from memdesk.formats.media import FileMedium
from memdesk.formats.pieces import LineRuns
from memdesk.formats.probe import Probe
from memdesk.frameworks.codex.instructions import root
from memdesk.model.records import Part
from memdesk.model.values import Fields, shown, value_at
from memdesk.storage.files import zstandard
from memdesk.storage.files.textfile import TextFile
from memdesk.storage.files.versions import MISSING, UNSURE

_BOOKKEEPING = frozenset(("session_meta", "turn_context", "world_state", "token_usage_record", "ghost_snapshot"))
# Events that only count, or repeat a response item.
_REPEATING_EVENTS = frozenset(
    (
        *("user_message", "agent_message", "agent_reasoning", "agent_reasoning_raw_content", "context_compacted"),
        *("item_started", "item_completed", "task_started", "task_complete", "token_count", "thread_settings_applied"),
        *("exec_command_end", "patch_apply_end", "mcp_tool_call_end", "web_search_end"),
    )
)
_NOT_TYPED = (
    "# AGENTS.md instructions",
    "<environment_context>",
    "<INSTRUCTIONS>",
    "<user_instructions>",
    "<turn_aborted>",
    "<user_shell_command>",
    "<subagent_notification>",
    "<skill>",
)
_ROLLED_BACK = "thread_rolled_back"
# An outline has a number for a line: this one for a prompt, and for a rollback how many turns it takes back.
_PROMPT = 0
_ENCRYPTED = "The model's provider made this summary and encrypted it, so it cannot be shown."


class _RolloutMedium(FileMedium):
    def version(self, location: str) -> str:
        """A packed rollout reads as empty while its plain twin exists, so the twin is part of its version."""
        own = super().version(location)
        return own + "+" if own not in (UNSURE, MISSING) and _has_plain_twin(location) else own


class CodexRollout(LogFormat):
    name = "codex-rollout"
    framework = "Codex CLI"
    medium = _RolloutMedium(copy_wait=0)
    suffixes = (".jsonl", f".jsonl{zstandard.SUFFIX}")

    def usual_places(self) -> list[tuple[str, Path]]:
        return [(self.framework, root())]

    def detect(self, probe: Probe) -> Match:
        if not probe.name.endswith(self.suffixes):
            return Match.NO
        is_named = re.match(r"rollout-\d{4}-\d\d-\d\dt\d\d-\d\d-\d\d-", probe.name)
        has_header = re.match(r'{[^{]*"type": ?"session_meta", ?"payload"', probe.head)
        return Match.CERTAIN if is_named or has_header else Match.NO

    def moved_to(self, location: str) -> Path | None:
        path = Path(location)
        name = path.name.removesuffix(zstandard.SUFFIX)
        homes = [folder.parent for folder in path.parents[:4] if folder.name in ("sessions", "archived_sessions")]
        day = name.removeprefix("rollout-")[:10].split("-")
        folders = [path.parent]
        for home in homes:
            folders += [home / "archived_sessions", home.joinpath("sessions", *day)]
        places = (folder / f"{name}{ending}" for folder in folders for ending in ("", zstandard.SUFFIX))
        return next((place for place in places if place != path and place.is_file()), None)

    @contextmanager
    def connect(self, location: str, *, write: bool) -> Iterator[TextFile]:
        with super().connect(location, write=write) as file:
            if file.exists and location.endswith(zstandard.SUFFIX):
                file.load(b"" if _has_plain_twin(location) else zstandard.unpacked(location, file.data))
            yield file

    def messages_in(self, line: Fields) -> list[tuple[Seen, Fields]]:
        return [(seen, line)] if (seen := _seen_in(line)) else []

    def remarks(self, location: str, lines: LineRuns) -> dict[int, Remark]:
        """A rollback takes back the last turns that are still live, each from its prompt on."""
        remarks: dict[int, Remark] = {}
        prompts: list[int] = []
        outlined = outline(location, lines, _turns_in) if _ROLLED_BACK.encode() in lines.data else []
        for number, turns in outlined:
            if turns == _PROMPT:
                prompts.append(number)
            elif prompts:
                remarks |= dict.fromkeys(range(prompts[-turns:][0], number), Remark(TAKEN_BACK))
                del prompts[-turns:]
        return remarks

    def completer(self, path: Path) -> Completer:
        return lambda seen, line: (seen, _ENCRYPTED if seen.part is Part.SUMMARY and _is_encrypted(seen, line) else "")

    def title_of(self, file: TextFile) -> str:
        return " · ".join(filter(None, self.opening(file)))


def _has_plain_twin(location: str) -> bool:
    """Whether a packed rollout also exists unpacked. If so, the unpacked file is the current one."""
    return location.endswith(zstandard.SUFFIX) and os.path.lexists(location.removesuffix(zstandard.SUFFIX))


def _seen_in(line: Fields) -> Seen | None:
    kind, payload = shown(line.get("type", "")), line.get("payload")
    if not isinstance(payload, dict):  # the first releases wrote bare items
        is_header = not kind and ("record_type" in line or "id" in line)
        if is_header or not line:
            return None
        return _item(line) if kind else unknown(None, line)
    if kind == "response_item":
        return _item(payload)
    if kind == "compacted":
        return Seen("system", Part.SUMMARY, text=shown(payload.get("message") or "") or _summary_in(payload))
    if kind == "event_msg":
        return None if shown(payload.get("type")) in _REPEATING_EVENTS else unknown(payload.get("type"), payload)
    return None if kind in _BOOKKEEPING else unknown(kind, payload)


def _turns_in(line: Fields) -> int | None:
    if value_at(line, ("payload", "type")) == _ROLLED_BACK:
        turns = value_at(line, ("payload", "num_turns"))
        return turns if isinstance(turns, int) and turns > 0 else None
    return _PROMPT if (seen := _seen_in(line)) and is_typed(seen) else None


def _kept_items(compacted: object) -> list[Fields]:
    items = compacted.get("replacement_history") if isinstance(compacted, dict) else None
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _summary_in(compacted: Fields) -> str:
    """The new history repeats some earlier messages, and ends with the summary, unless that is encrypted."""
    items = _kept_items(compacted)
    if any("encrypted_content" in item and item.get("type") != "reasoning" for item in items):
        return ""
    said = [seen.text for seen in map(_item, items) if seen and seen.part is Part.PLAIN and seen.text]
    return said[-1] if said else ""


def _is_encrypted(summary: Seen, line: Fields) -> bool:
    return not summary.text and any("encrypted_content" in item for item in _kept_items(line.get("payload")))


def _item(item: Fields) -> Seen | None:
    seen = response_items.describe(item)
    is_in_users_name = seen.role == "user" and seen.text.lstrip().startswith(_NOT_TYPED)
    if seen.part is Part.PLAIN and (seen.role in ("developer", "system") or is_in_users_name):
        return injected(seen.text)
    return None if seen.part is Part.OTHER and seen.title in _BOOKKEEPING else seen
