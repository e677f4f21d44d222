"""The context block that Crystalyse's memory classes build from a folder."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

from memdesk.formats.format import Format
from memdesk.model.errors import StoreError, StoreMissingError
from memdesk.model.insights import LINES_FOR_AGENT, STARTS_FOR_AGENT
from memdesk.model.previews import Fate, Mark, Preview, Question, Unseen, mark, marks_by_line
from memdesk.model.records import Kind, Part, Record
from memdesk.model.values import printable, shown
from memdesk.storage.files.lines import with_plain_breaks

# What a new memory file starts with.
TEMPLATE = {
    "User Preferences": (
        "- Default analysis mode: rigorous",
        "- Preferred visualization: interactive",
        "- Focus areas: materials discovery",
    ),
    "Research Interests": (
        "- Material types: Add your preferred material types here",
        "- Applications: Add target applications here",
        "- Constraints: Add any constraints (e.g., avoid toxic elements)",
    ),
    "Recent Discoveries": ("- Add important discoveries here as you work",),
    "Common Patterns": ("- Add patterns you notice in your research", "- Note recurring themes or preferences"),
    "Important Notes": ("- Add any important notes or reminders here",),
}
PLACEHOLDERS = frozenset(line[2:] for lines in TEMPLATE.values() for line in lines)
INTERACTIONS = 10  # how many SessionMemory holds
IN_CONTEXT = list(TEMPLATE)[:3]  # the sections of which the agent is given a part
_NO_SESSION = "(none)"
_DEFAULT_USER = "default"
NOT_CONNECTED = (
    "The agent that Crystalyse ships does not load discoveries, notes or insights, unless your program attaches the "
    "memory tools or this context."
)
Exchange = tuple[Record, list[Record]]
# Crystalyse's formats, by name.
Family = Mapping[str, Format[Any]]


def profile_lines(rows: Sequence[str]) -> dict[str, list[int]]:
    """The lines of each section that are given."""
    given = {}
    for section in IN_CONTEXT:
        start = next((number + 1 for number, row in enumerate(rows) if row.strip() == f"## {section}"), len(rows))
        inside = takewhile(lambda number: not rows[number].startswith("## "), range(start, len(rows)))
        given[section] = [n for n in inside if rows[n].strip() and not rows[n].strip().startswith("---")][:3]
    return given


def insight_lines(rows: Sequence[str]) -> list[int]:
    return [number for number, row in enumerate(rows) if row.startswith(STARTS_FOR_AGENT)][:LINES_FOR_AGENT]


def unseen_lines(kind: Kind, text: str) -> list[Unseen]:
    rows = text.split("\n")
    if kind is Kind.INSIGHT:
        given, reason = insight_lines(rows), "only the first five lines that start with - or ** are given"
    else:
        given = sorted(number for numbers in profile_lines(rows).values() for number in numbers)
        reason = f"only the first three items of {', '.join(IN_CONTEXT[:2])} and {IN_CONTEXT[2]} are given"
    return [Unseen(a + 1, b, reason) for a, b in pairwise([-1, *given, len(rows)]) if b > a + 1]


def exchanges_in(session: Iterable[Record]) -> list[Exchange]:
    """Each query, with all that followed it."""
    found: list[Exchange] = []
    for record in session:
        if record.role == "user":
            found.append((record, []))
        elif found:
            found[-1][1].append(record)
    return found


def _last_reply(rest: Sequence[Record]) -> str:
    return next((r.text for r in reversed(rest) if r.role == "assistant" and r.part is Part.PLAIN), "")


def last_exchanges(held: Sequence[tuple[Record, str]]) -> tuple[str, list[Mark]]:
    """The conversation as SessionMemory gives it, from each query and its reply."""
    lines = []
    reason = f"the last {INTERACTIONS} are held, but only 3 are given"
    marks = [mark(query, Fate.LEFT_OUT, reason) for query, _ in held[:-3]]
    for query, reply in held[-3:]:
        clock = f"[{query.time.astimezone():%H:%M}]" if query.time else "[--:--]"
        lines += [f"{clock} User: {query.text}", f"{clock} CrystaLyse: {reply[:200]}{'...' if reply[200:] else ''}"]
        marks.append(mark(query, Fate.GIVEN, "with the first 200 characters of its reply"))
    return "\n".join(lines), marks


def _users_with(prefix: str, folder: Path) -> list[str]:
    users = (path.stem.removeprefix(f"{prefix}_") for path in folder.glob(f"{prefix}_*.md"))
    return sorted(users, key=lambda user: (user != _DEFAULT_USER, user))


def preview(family: Family, folder: Path, user: str | None, question: Question) -> Preview:
    """The context of one user. If none is given, take one who has notes in the folder, or else insights."""
    known = [*_users_with("memory", folder), *_users_with("insights", folder), _DEFAULT_USER]
    block = _Block(family, folder, question.text("user", "User", user or known[0], [user or known[0], *known]))
    sessions = sorted(path.stem for path in folder.glob("sessions/*.db"))
    asked = question.collection if question.collection in sessions else _NO_SESSION
    session = question.text("session", "Conversation so far", asked, [_NO_SESSION, *sessions])
    parts = {
        "Previous Conversation": block.conversation(session) if session in sessions else [],
        "User Profile": block.profile(),
        "Recent Research Context": block.insights(),
        "Recent Discoveries": block.discoveries(),
    }
    text = "\n\n".join(piece for title, body in parts.items() if any(body) for piece in (f"## {title}", *body))
    return Preview(printable(text) or "No previous context available.", block.marks, block.notes)


class _Block:
    def __init__(self, family: Family, folder: Path, user: str) -> None:
        self._family, self._folder, self._user = family, folder, user
        self.marks: list[Mark] = []
        self.notes = [NOT_CONNECTED]

    def _read(self, name: str, format_name: str) -> tuple[Any, list[Record]] | None:
        try:
            with self._family[format_name].open(str(self._folder / name)) as document:
                return document.backing, list(document.records())
        except StoreMissingError:
            return None
        except StoreError as error:
            self.notes.append(f"{name} {error.cause}.")
            return None

    def _rows(self, name: str, format_name: str, kind: Kind) -> list[str] | None:
        if (found := self._read(name, format_name)) is None:
            return None
        file, records = found
        if not file.is_utf8:
            self.notes.append(f"Crystalyse fails on {name}, because it {file.why_not_plain()}.")
            return []
        text = file.encoding.bom.decode() + with_plain_breaks(file.text)
        self.marks += marks_by_line(records, unseen_lines(kind, text))
        return list(text.split("\n"))

    def conversation(self, session: str) -> list[str]:
        _, records = self._read(f"sessions/{session}.db", "crystalyse-sessions") or (None, [])
        text, marks = last_exchanges([(query, _last_reply(rest)) for query, rest in exchanges_in(records)])
        self.marks += marks
        return [text]

    def profile(self) -> list[str]:
        rows = self._rows(f"memory_{self._user}.md", "crystalyse-notes", Kind.NOTE)
        if rows is None:
            self.notes.append(f"There is no memory_{self._user}.md, so Crystalyse would make one from its template.")
            rows = [row for section, lines in TEMPLATE.items() for row in (f"## {section}", *lines)]
        given = {section: [rows[n].strip() for n in numbers] for section, numbers in profile_lines(rows).items()}
        if any(line[2:] in PLACEHOLDERS for lines in given.values() for line in lines):
            self.notes.append("Lines of the template take up places that your own notes could have. Delete them.")
        return ["\n".join(line for section, lines in given.items() if lines for line in (f"**{section}:**", *lines))]

    def insights(self) -> list[str]:
        rows = self._rows(f"insights_{self._user}.md", "crystalyse-insights", Kind.INSIGHT) or []
        lines = [rows[number].strip() for number in insight_lines(rows)]
        return ["\n".join(["**Recent Research Context:**", *lines])] if lines else []

    def discoveries(self) -> list[str]:
        file, records = self._read("discoveries.json", "crystalyse-discoveries") or (None, [])
        if file and (fault := file.why_not_plain()):
            self.notes.append(f"Crystalyse cannot read discoveries.json, because it {fault}.")
            return []
        newest = sorted(records, key=lambda record: shown(record.fields.get("timestamp", "")), reverse=True)
        self.marks += [mark(record, Fate.SHORTENED, "only its name, not its properties") for record in newest[:3]]
        self.marks += [mark(record, Fate.LEFT_OUT, "only the three newest are named") for record in newest[3:]]
        return [
            f"- {entry.get('formula', 'Unknown')} (cached at {entry.get('cached_at', 'Unknown time')})"
            for entry in (record.fields for record in newest[:3])
        ]
