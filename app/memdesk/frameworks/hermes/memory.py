"""Hermes's MEMORY.md and USER.md. They are not Markdown, but entries with a line of only § between them."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

from memdesk.formats import repairs
from memdesk.formats.document import Document
from memdesk.formats.format import Format, Match
from memdesk.formats.line_files import BY_LINE
from memdesk.formats.probe import Probe
from memdesk.formats.recall import Recall
from memdesk.formats.remains import Remains
from memdesk.frameworks.hermes.config import USUAL, rules_of
from memdesk.frameworks.hermes.lock import lock_file_of, locked
from memdesk.model.changes import Create, Step, Template
from memdesk.model.errors import InvalidEditError
from memdesk.model.previews import Fate, Preview, Question, mark
from memdesk.model.records import Collection, Kind, Record, content_keys, digest
from memdesk.model.values import Fields, printable
from memdesk.storage.files.encoding import decode
from memdesk.storage.files.lines import rewrite_lines, with_plain_breaks
from memdesk.storage.files.textfile import TextFile

FRAMEWORK = "Hermes"
RULE = "═" * 46
_BETWEEN = "\n§\n"
_SPACED = "it has empty space around a §, so Hermes refuses to replace or remove entries"
_FROZEN = "Hermes reads this file when a session starts. A running or resumed session keeps the old text"


def root() -> Path:
    usual = Path.home() / ".hermes"
    if sys.platform == "win32":
        usual = Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local", "hermes")
    return Path(os.environ.get("HERMES_HOME") or usual)


def _entries_in(text: str) -> list[str]:
    return [entry for part in with_plain_breaks(text).split(_BETWEEN) if (entry := part.strip())]


def _is_spaced(text: str) -> bool:
    return with_plain_breaks(text).strip() != _BETWEEN.join(_entries_in(text))


class HermesMemory(Format[TextFile], repairs.Repairs, Remains):
    name = "hermes-memory"
    framework = FRAMEWORK
    suffixes = (".md",)
    temporary_prefixes = (".mem_",)
    templates = (Template(Kind.FACT, "Entry"),)

    def usual_places(self) -> list[tuple[str, Path]]:
        """Its root also holds its program and its skills, which are no memory."""
        return [(FRAMEWORK, root() / "memories")]

    def detect(self, probe: Probe) -> Match:
        path = probe.path
        if path.name not in USUAL:
            return Match.NO
        signs = [*(lock_file_of(path.with_name(name)) for name in USUAL), path.parent.with_name("state.db")]
        is_home = path.parent.name == "memories" and (path.parent.parent == root() or any(map(Path.exists, signs)))
        return Match.CERTAIN if is_home or _BETWEEN in with_plain_breaks(probe.head) else Match.BY_FORMAT

    @contextmanager
    def connect(self, location: str, *, write: bool) -> Iterator[TextFile]:
        with locked(Path(location)) if write else nullcontext():
            yield TextFile(location, BY_LINE, write=write)

    def parse(self, backing: TextFile) -> EntriesDocument:
        return EntriesDocument(self, backing)

    def start_anew(self, backing: TextFile) -> None:
        backing.exists = True

    def with_text(self, record: Record, text: str) -> Fields:
        return {"text": with_plain_breaks(text).strip()}

    def faults(self, kind: Kind, fields: Fields) -> list[str]:
        if list(fields) != ["text"] or not isinstance(text := fields["text"], str):
            return ["its only field is text"]
        found = [] if text.strip() else ["its text is empty"]
        if "§" in with_plain_breaks(text).strip().split("\n"):
            found.append("a line of only § would split it")
        if printable(text) != text:
            found.append("it holds half a character")
        return found

    def agent_saves_by_rename(self) -> bool:
        return True

    def mended(self, data: bytes) -> repairs.Mended:
        causes, data = repairs.as_utf8(data, bom_harms=False)
        if _is_spaced(text := decode(data)[0]):
            return [*causes, _SPACED], _BETWEEN.join(_entries_in(text)).encode()
        return causes, data

    def files_with_copies(self, location: str) -> list[Path]:
        path = Path(location)
        patterns = ("state.db", "state.db-wal", "sessions/*", "logs/*")
        in_root = [found for pattern in patterns for found in path.parent.parent.glob(pattern)]
        return [*path.parent.glob(f"{path.name}.bak.*"), *in_root]


class EntriesDocument(Document[TextFile], Recall):
    def __init__(self, owner: HermesMemory, file: TextFile) -> None:
        super().__init__(owner, file)
        self._name = file.path.name
        self._rules = rules_of(file.path)
        self._limit = self._rules.limit
        text = with_plain_breaks(file.text)
        # As they stand in the file, with any space around them, so that only what is edited changes.
        self._parts = text.rstrip().split(_BETWEEN) if text.strip() else []
        self._ending = text[len(text.rstrip()) :] if self._parts else ""
        self._is_changed = False
        if self._rules.doubt:
            self.warn(self._rules.doubt)
        if _is_spaced(text):
            self.warn(_SPACED)
        if re.search(r"(?m)^([^\S\n]+§[^\S\n]*|§[^\S\n]+)$", text):
            self.warn("a § has spaces on its line, so Hermes takes the entries on both sides for one")
        if (size := self._size()) > self._limit:
            self.warn(f"it has {size:,} of {self._limit:,} characters, so Hermes refuses to add entries")
        if any(len(part.strip()) > self._limit for part in self._parts):
            self.warn(f"one entry has over {self._limit:,} characters, so Hermes refuses to replace or remove entries")

    def _size(self) -> int:
        """As Hermes counts it, without repeated entries."""
        return len(_BETWEEN.join(dict.fromkeys(_entries_in(_BETWEEN.join(self._parts)))))

    def records(self) -> list[Record]:
        entries = [(number, part.strip()) for number, part in enumerate(self._parts) if part.strip()]
        marks = [digest(text) for _, text in entries]
        return [
            self.record(
                Kind.FACT,
                self._name,
                key,
                text=text,
                fields={"text": text},
                position=number,
                extra={"previous": previous, "next": following},
            )
            for (number, text), key, previous, following in zip(
                entries, content_keys(marks), ["", *marks], [*marks[1:], ""], strict=False
            )
        ]

    def collection(self, name: str) -> Collection:
        return Collection(name, Kind.FACT, name)

    def standing_collections(self) -> list[str]:
        return [self._name]

    def preview(self, question: Question) -> Preview:
        limit = question.number(self._rules.setting, "Characters", self._limit, least=1)
        if not self.backing.is_utf8:
            return Preview(notes=[f"Hermes cannot read this file, because it {self.backing.why_not_plain()}."])
        records = self.records()
        if not self._rules.is_on:
            why = f"{self._rules.switch} is off in config.yaml"
            marks = [mark(each, Fate.LEFT_OUT, why) for each in records]
            return Preview("", marks, [f"Hermes does not give this file to the agent: {why}."])
        first = {record.text: record.id for record in reversed(records)}
        marks = [
            mark(each, Fate.GIVEN) if first[each.text] == each.id else mark(each, Fate.LEFT_OUT, "it repeats an entry")
            for each in records
        ]
        text = _BETWEEN.join(dict.fromkeys(record.text for record in records))
        share = f"[{min(100, int(len(text) / limit * 100))}% — {len(text):,}/{limit:,} chars]"
        notes = [
            f"{_FROZEN}.",
            "Hermes gives a placeholder for an entry that looks like an injected instruction. That is not shown here.",
        ]
        if len(text) > limit:
            notes.append("Over its limit the file is still given whole, but Hermes adds nothing.")
        return Preview(
            text and f"{RULE}\n{self._rules.heading} {share}\n{RULE}\n{text}", marks, notes, limit, len(text)
        )

    def _entry(self, text: str) -> str:
        self.format.check(Kind.FACT, {"text": text})
        entry = with_plain_breaks(text).strip()
        if len(entry) > self._limit:
            raise InvalidEditError(
                f"with an entry of over {self._limit:,} characters, Hermes would refuse to change {self._name}"
            )
        return entry

    def _records_after_change(self, numbers: Sequence[int]) -> list[Record]:
        """Note that the file has changed, and return the records that are now at these positions."""
        self._is_changed = True
        by_position = {record.position: record for record in self.records()}
        return [by_position[number] for number in numbers]

    def replace_all(self, updates: Sequence[tuple[Record, Fields]]) -> list[Step]:
        for current, fields in updates:
            part = self._parts[current.position]
            self._parts[current.position] = part.replace(part.strip(), self._entry(fields["text"]), 1)
        olds = [current for current, _ in updates]
        return list(map(Step, olds, self._records_after_change([old.position for old in olds])))

    def remove(self, records: Sequence[Record]) -> list[Step]:
        gone = {record.position for record in records}
        self._parts = [part for number, part in enumerate(self._parts) if number not in gone]
        self._is_changed = True
        return [Step(record, None) for record in records]

    def is_back(self, gone: Record, found: Record) -> bool:
        return gone.id == found.id

    def restore_all(self, records: Sequence[Record]) -> list[Step]:
        numbers: list[int] = []
        for record in records:
            marks = ["", *(digest(part.strip()) for part in self._parts)]
            places = [number for number, each in enumerate(marks) if each == record.extra.get("previous")]
            place = min(places or range(len(marks)), key=lambda number: abs(number - record.position))
            self._parts.insert(place, record.fields["text"])
            numbers = [number + 1 if number >= place else number for number in numbers]
            numbers.append(place)
        return [Step(None, record) for record in self._records_after_change(numbers)]

    def create(self, request: Create) -> list[Step]:
        self._parts.append(self._entry(request.text))
        return [Step(None, self._records_after_change([len(self._parts) - 1])[0])]

    def flush(self) -> None:
        if not self._is_changed:
            return
        self.backing.text = rewrite_lines(self.backing.text, _BETWEEN.join(self._parts) + self._ending)
        self.advice = [_FROZEN]
        if (size := self._size()) > self._limit:
            self.advice.append(f"{self._name} has {size:,} of {self._limit:,} characters, so Hermes adds nothing to it")
