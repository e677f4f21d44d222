"""deepcrew's FileMemoryProvider: one JSON object of strings."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from pathlib import Path

from memdesk.formats.format import Match
from memdesk.formats.json.files import JsonFormat
from memdesk.formats.json.member_places import links, move_to_old_places, places_of, with_places
from memdesk.formats.probe import Probe
from memdesk.frameworks.deepcrew.pairs import PairsDocument, PairsFormat
from memdesk.model.changes import Step
from memdesk.model.previews import Preview, Question
from memdesk.model.records import Record, digest
from memdesk.storage.files.lines import with_plain_breaks
from memdesk.storage.files.permissions import Permissions
from memdesk.storage.files.sharing import read_shared
from memdesk.storage.files.textfile import TextFile
from memdesk.storage.json.file import JsonFile

_OWN_KEY = re.compile(r'"(?:(?:episodic|procedural):[^"\n]*:(?:\d+|__meta__)|tool:[^"\n:]+:[^"\n]+)"\s*:\s*"')
_MAP_OF_STRINGS = re.compile(r'\s*\{\s*"[^"\n]*"\s*:\s*"')


class DeepcrewFile(PairsFormat[TextFile], JsonFormat):
    name = "deepcrew-file"
    escapes = True
    temporary_prefixes = (".deepcrew_mem_",)

    def usual_places(self) -> list[tuple[str, Path]]:
        return [(self.framework, Path.home() / ".deepcrew")]

    def detect(self, probe: Probe) -> Match:
        if probe.suffix != ".json":
            return Match.NO
        if probe.path.parent.name == ".deepcrew":
            return Match.LIKELY
        if not (_MAP_OF_STRINGS.match(probe.head) or "".join(probe.head.split()) == "{}"):
            return Match.NO
        if not isinstance(probe.json, dict):
            return Match.LIKELY if _OWN_KEY.search(probe.head) else Match.NO
        strings = [key for key, value in probe.json.items() if isinstance(value, str)]
        # Without its own keys it could as well be a translations file.
        if any(_OWN_KEY.match(f'"{key}": "') for key in strings):
            return Match.CERTAIN
        return Match.POSSIBLE if len(strings) == len(probe.json) else Match.NO

    def keeps_stale_copy(self, record: Record) -> bool:
        return True

    def agent_saves_by_rename(self) -> bool:
        return True

    def is_spelled_as_by_agent(self, location: str) -> bool:
        try:
            text = with_plain_breaks(read_shared(Path(location)).decode())
            return text == json.dumps(json.loads(text), indent=2)
        except (OSError, ValueError):
            return False

    def start_anew(self, backing: TextFile) -> None:
        super().start_anew(backing)
        backing.permissions = Permissions(mode=0o600)  # as deepcrew makes it

    def parse(self, backing: TextFile) -> FileDocument:
        return FileDocument(self, backing)


class FileDocument(PairsDocument[TextFile]):
    def __init__(self, owner: DeepcrewFile, file: TextFile) -> None:
        self._json = JsonFile(file, dict, escape=owner.escapes)
        super().__init__(owner, file, self._json.value)

    def records(self) -> list[Record]:
        records, follows = super().records(), links(self._pairs)
        for record in records:
            record.extra["follows"] = follows[record.key]
        return records

    def _records_at(self, keys: Sequence[str]) -> list[Record]:
        records = super()._records_at(keys)
        for record in records:
            record.extra["follows"] = links([record.key], self._previous[record.key])[record.key]
        return records

    def remove(self, records: Sequence[Record]) -> list[Step]:
        places = places_of(self._json, records)
        return with_places(super().remove(records), places)

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        present = set(self._pairs)
        steps = super().restore_all(records)
        moved = zip(records, steps, strict=False)
        returned = {step.record.key: (old.key, old.extra) for old, step in moved if step.record.key not in present}
        # deepcrew first writes a log's meta key just after its first slot.
        for meta_key in [key for key in self._pairs if key not in present and key not in returned]:
            returned[meta_key] = meta_key, {"follows": digest(meta_key.rpartition(":")[0] + ":0")}
        move_to_old_places(self._json, returned)
        return steps

    def preview(self, question: Question) -> Preview:
        if fault := self.backing.why_not_plain():
            return Preview(notes=[f"deepcrew cannot read this file, because it {fault}."])
        return super().preview(question)

    def flush(self) -> None:
        self._json.flush()
