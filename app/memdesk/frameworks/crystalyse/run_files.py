"""The files of one run. Its events say what happened, and the files beside them hold what was said and found."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from pathlib import Path

from memdesk.formats.media import FileMedium
from memdesk.formats.probe import Probe
from memdesk.model.errors import StoreError
from memdesk.model.values import Fields, value_at
from memdesk.storage.files.encoding import decode
from memdesk.storage.files.settled import read_settled
from memdesk.storage.files.versions import MISSING, UNSURE, file_version

EVENTS, ANSWER, OBSERVED, CATALOG = "events.jsonl", "assistant_full.md", "materials.jsonl", "materials_catalog.json"
# These only repeat the others.
_REPEATS = ("conversation.json", "conversation_full.md", "summary.json")
_RAW_OUTPUT = re.compile(r"raw_output_.*\.json")
# A copy of a store is one file, so in a copy an event of this type carries the files that were beside it.
CARRIED = "memdesk_files"
_MARK = f'{{"type": "{CARRIED}"'.encode()


def is_run(probe: Probe) -> bool:
    first = probe.lines[0] if probe.name == EVENTS and probe.lines else {}
    return first.get("type") == "session_start" and "ts" in first and bool(session_id_in(first))


def session_id_in(event: Fields) -> str:
    name = value_at(event, ("data", "session_id"))
    return name if isinstance(name, str) else ""


def belongs_to_run(path: Path) -> bool:
    return (_is_read(path.name) or path.name in _REPEATS) and is_run(Probe(path.with_name(EVENTS)))


def raw_output_name(call: str) -> str:
    return f"raw_output_{call[:8]}.json"


def files_beside(location: str) -> list[Path]:
    with suppress(OSError):
        return sorted(path for path in Path(location).parent.iterdir() if _is_read(path.name) or path.name in _REPEATS)
    return []


def texts_beside(location: str) -> tuple[dict[str, str], list[str]]:
    """The text of each file that is read, by its name, and a warning for each that cannot be."""
    texts, warnings = {}, []
    for path in files_beside(location):
        try:
            if _is_read(path.name):
                texts[path.name] = decode(read_settled(path, 0.25, grows=True).data)[0]
        except (StoreError, ValueError) as error:
            warnings.append(f"{path.name} was skipped: {error.cause if isinstance(error, StoreError) else error}")
    return texts, warnings


def _is_read(name: str) -> bool:
    return name in (ANSWER, OBSERVED, CATALOG) or bool(_RAW_OUTPUT.fullmatch(name))


class RunMedium(FileMedium):
    def version(self, location: str) -> str:
        own = file_version(location)
        versions = [own, *(file_version(str(path)) for path in files_beside(location) if _is_read(path.name))]
        if own == MISSING:
            return own
        return UNSURE if UNSURE in versions else "+".join(versions)

    def copy_to(self, location: str, target: Path) -> None:
        super().copy_to(location, target)
        data, texts = target.read_bytes(), texts_beside(location)[0]
        if texts and _MARK not in data:
            line = json.dumps({"type": CARRIED, "data": texts}).encode()
            target.write_bytes(data + (b"" if data.endswith(b"\n") else b"\n") + line + b"\n")
