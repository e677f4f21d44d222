"""Crystalyse's provenance: a folder under runs/ for each query, with its conversation, tool calls and materials."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any

from memdesk.formats.chat.logs import LogDocument, LogFormat, injected, unknown
from memdesk.formats.chat.messages import Seen
from memdesk.formats.format import Match
from memdesk.formats.pieces import Piece
from memdesk.formats.probe import Probe
from memdesk.frameworks.crystalyse import run_files, run_materials
from memdesk.model.counts import counted
from memdesk.model.limits import check_lines
from memdesk.model.previews import Preview, Question
from memdesk.model.records import MADE_BY, Collection, Kind, Part, Record, Shape, clip, digest
from memdesk.model.values import Fields, as_lines, object_in, printable, shown, value_at
from memdesk.storage.files.textfile import TextFile

_MATERIALS = "materials"
_BOOKKEEPING = ("session_start", "session_end", "ttfb", "reasoning", "enhanced_material", run_files.CARRIED)
_NO_PROPERTIES = ("composition", "formula", "timestamp")
_UNNAMED_TOOL = "unknown_tool"
_OVERWRITTEN = "Crystalyse saved a later call's output over this one's."


class Runs(LogFormat):
    name = "crystalyse-run"
    framework = "Crystalyse"
    medium = run_files.RunMedium(copy_wait=0)
    read_only = "is the record of a run, which is kept as evidence"

    def detect(self, probe: Probe) -> Match:
        return Match.CERTAIN if run_files.is_run(probe) else Match.NO

    def parse(self, backing: TextFile) -> RunDocument:
        return RunDocument(self, backing)

    def companions(self, location: str) -> Iterable[Path]:
        return run_files.files_beside(location)

    def column_name(self, path: str) -> str | None:
        return None if path in _NO_PROPERTIES else path

    def messages_in(self, line: Fields) -> list[tuple[Seen, Fields]]:
        """How an event reads by itself. `RunDocument` reads those that need the files beside it."""
        kind, data = line.get("type"), _data_of(line)
        if kind == "user_query":
            return [(Seen("user", text=shown(data.get("query", ""))), line)]
        if kind == "enriched_query":
            return [(injected(shown(data.get("query", ""))), line)]
        if kind == "clarification":
            turns = (("assistant", "question"), ("user", "answer"))
            return [(Seen(role, text=shown(data.get(name, ""))), line) for role, name in turns]
        return [] if kind in _BOOKKEEPING else [(unknown(kind, data), line)]

    def title_of(self, file: TextFile) -> str:
        return self.opening(file)[1]


class RunDocument(LogDocument):
    def __init__(self, owner: Runs, file: TextFile) -> None:
        super().__init__(owner, file)
        check_lines(self.location, file.data)
        self._events = dict(self._numbered_events())
        self._files, warnings = run_files.texts_beside(self.location)
        for warning in warnings:
            self.warn(warning)
        for event in self._of_type(run_files.CARRIED):
            self._files = {name: shown(text) for name, text in _data_of(event).items()} | self._files
        named = (run_files.session_id_in(event) for event in self._of_type("session_start"))
        self._name = printable(next(named, "") or "run")

    def _numbered_events(self) -> Iterator[tuple[int, Fields]]:
        for number, row in enumerate(self.backing.text.split("\n")):
            if (event := object_in(row)) is not None:
                yield number, event
            elif row.strip() and not self._is_being_written(number):
                self.warn(f"line {number + 1} is not a JSON object, and was skipped")

    def _of_type(self, kind: str) -> list[Fields]:
        return [event for event in self._events.values() if event.get("type") == kind]

    def pieces(self) -> list[Piece]:
        """A run is small, and a later event can change how an earlier one reads."""
        whole = partial(digest, self.backing.text, *self._files, *self._files.values())
        return [Piece(whole, self._records)]

    def _records(self) -> list[Record]:
        messages = list(self._messages())
        return [*messages, *self._materials(messages)]

    def _messages(self) -> Iterator[Record]:
        for number, event in self._events.items():
            for place, (seen, notice) in enumerate(self._seen_in(event)):
                yield self.record(
                    Kind.MESSAGE,
                    self._name,
                    f"{number} {place}",
                    **seen._asdict(),
                    time=self.time(event.get("ts"), f"line {number + 1}", zone=UTC),
                    fields=event,
                    position=2 * number + place,
                    notice=notice,
                )

    def _seen_in(self, event: Fields) -> list[tuple[Seen, str]]:
        """How an event reads, with a notice of what the run did not keep."""
        kind, data = event.get("type"), _data_of(event)
        call = shown(data.get("call_id", ""))
        if kind == "tool_start":
            told = self._ends.get(call, {}).get("mcp_tool") or data.get("tool") or data.get("wrapper")
            seen = Seen("assistant", Part.CALL, shown(told or _UNNAMED_TOOL), as_lines(data.get("args") or {}), call)
            return [(seen, "" if "args" in data else "Crystalyse does not record a call's arguments.")]
        if kind == "tool_end":
            text, notice = self._output_of(call)
            return [(Seen("tool", Part.RESULT, text=text, call=call), notice)]
        if kind == "assistant_output":  # a run that is finished twice logs its one answer twice
            answer = self._files.get(run_files.ANSWER)
            notice = f"{run_files.ANSWER}, which held the answer, is not there." if answer is None else ""
            return [(Seen("assistant", text=answer or ""), notice)] if event is self._of_type(kind)[0] else []
        return [(seen, "") for seen, _ in self.format.messages_in(event)]

    @cached_property
    def _ends(self) -> dict[str, Fields]:
        return {shown(data.get("call_id", "")): data for data in map(_data_of, self._of_type("tool_end"))}

    @cached_property
    def _logged_outputs(self) -> dict[str, Any]:
        """Some tools' output is also in an event, just before the end of their call."""
        found, output = {}, None
        for event in self._events.values():
            if event.get("type") == "enhanced_material":
                output = _data_of(event).get("full_output")
            elif event.get("type") == "tool_end" and output is not None:
                found[shown(_data_of(event).get("call_id", ""))] = output
                output = None
        return found

    @cached_property
    def _last_writers(self) -> dict[str, str]:
        """The last call to write each file of output. A file is named by the start of an id, which calls may share."""
        return {run_files.raw_output_name(call): call for call in self._ends}

    def _output_of(self, call: str) -> tuple[str, str]:
        name = run_files.raw_output_name(call)
        if call in self._logged_outputs:
            return _readable(self._logged_outputs[call]), ""
        if name not in self._files:
            return shown(self._ends[call].get("output_summary") or ""), "This call's output was not saved."
        return (_readable(self._files[name]), "") if self._last_writers[name] == call else ("", _OVERWRITTEN)

    def _materials(self, messages: list[Record]) -> Iterator[Record]:
        observed, materials = run_materials.observations(self._files), run_materials.catalogued(self._files)
        if materials is None and run_files.CATALOG in self._files and self._of_type("session_end"):
            self.warn(f"{run_files.CATALOG} is damaged, so the materials are those of {run_files.OBSERVED}")
        if materials is None:
            materials = run_materials.merged(observed)
            # A run that is going on may be in the middle of its last line.
            finished = observed if self._of_type("session_end") else observed[:-1]
            if damaged := finished.count({}):
                self.warn(f"{run_files.OBSERVED} has {counted(damaged, 'damaged line')}, so materials may be missing")
        spellings = run_materials.spellings_in(message.text for message in messages) if materials else {}
        results, named = _results_by_material(messages, observed), set[str]()
        for place, fields in enumerate(materials):
            name = run_materials.name_of(fields)
            found_by = results.get(name, [])
            yield self.record(
                Kind.DISCOVERY,
                _MATERIALS,
                f"{name} {place}" if name in named else name,
                title=spellings.get(name, name),
                text=as_lines({key: value for key, value in fields.items() if key not in _NO_PROPERTIES}),
                keywords=name,
                # Its own time is local, and the run may come from another time zone.
                time=found_by[0].time if found_by else self.time(fields.get("timestamp"), f"“{name}”"),
                fields=fields,
                position=place,
                extra={MADE_BY: [[self._name, result.identity] for result in found_by]},
            )
            named.add(name)

    def collection(self, name: str) -> Collection:
        if name == _MATERIALS:
            return Collection(name, Kind.DISCOVERY, f"Materials of {self._name}")
        # The released package does not record the query.
        about = self.format.title_of(self.backing) or clip(self._files.get(run_files.ANSWER, ""), 60)
        return Collection(name, Kind.MESSAGE, " · ".join(filter(None, [printable(about), name])), Shape.CONVERSATION)

    def preview(self, question: Question) -> Preview:
        return Preview(notes=["Crystalyse writes this for people to check. Its model is never given it."])


def _data_of(event: Fields) -> Fields:
    data = event.get("data")
    return data if isinstance(data, dict) else {}


def _results_by_material(messages: list[Record], observed: list[Fields]) -> dict[str, list[Record]]:
    """The tool results that gave each material. Each says how many it gave, and they were logged in that order."""
    results = [message for message in messages if message.part is Part.RESULT]
    counts = [value_at(result.fields, ("data", "materials_count")) for result in results]
    counts = [count if isinstance(count, int) and count > 0 else 0 for count in counts]
    found: dict[str, list[Record]] = {}
    if sum(counts) == len(observed):  # otherwise a line is missing, and the order proves nothing
        queue = iter(observed)
        for result, count in zip(results, counts, strict=True):
            for name in dict.fromkeys(map(run_materials.name_of, islice(queue, count))):
                found.setdefault(name, []).append(result)
    return found


def _readable(output: Any) -> str:
    """A tool's JSON comes as text, and often once more inside an MCP content block."""
    if isinstance(output, str):
        with suppress(ValueError):
            if isinstance(parsed := json.loads(output), dict | list | str):
                return _readable(parsed)
        return output
    if isinstance(output, list) and output and all(isinstance(each, dict) and "text" in each for each in output):
        return "\n\n".join(map(_readable, output))
    is_block = isinstance(output, dict) and output.get("type") == "text" and isinstance(output.get("text"), str)
    return _readable(output["text"]) if is_block else as_lines(output)
