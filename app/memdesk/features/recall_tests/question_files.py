"""Reading a file of questions: JSON lines, or a table with a header."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, NamedTuple

from memdesk.model.errors import InvalidEditError, StoreError
from memdesk.model.records import clip
from memdesk.model.values import is_number, printable, shown
from memdesk.storage.sheets import Row, read_sheet

COLUMNS = ("question", "expect", "record", "must_not", "collection", "user", "by")
_YES, _NO = ("true", "yes", "y", "1", "x"), ("false", "no", "n", "0", "")


class Asked(NamedTuple):
    """A test as a user describes it, before it is looked up in its store."""

    question: str
    expect: str = ""
    record: str = ""
    must_not: bool = False
    collection: str = ""
    user: str = ""
    by: str = ""
    line: int | None = None


def read_questions(path: Path) -> tuple[list[Asked], list[str]]:
    """The tests, and a note for all that was left out. Raises StoreError, which names a malformed line."""
    sheet = read_sheet(path, None, lambda heading: _name(heading) in COLUMNS, is_json=_is_named_json(path))
    names = set(map(_name, sheet.headings))
    if not sheet.is_json and not ("question" in names and names & {"expect", "record"}):
        found = clip(", ".join(sheet.headings), 80)
        raise StoreError(str(path), f"needs the columns question and expect, but its header has: {found}")
    questions = []
    for row in sheet.rows:
        try:
            questions.append(_asked(row))
        except InvalidEditError as error:
            raise malformed(path, row.line, error) from error
    if not questions:
        raise StoreError(str(path), "has no questions")
    unused = [heading for heading in sheet.headings if _name(heading) not in COLUMNS]
    return questions, [*sheet.notes, *([f"not used: {', '.join(unused)}"] if unused else [])]


def malformed(path: Path, line: int | None, error: Exception) -> StoreError:
    return StoreError(str(path), f"has a fault in line {line}: {error}")


def _is_named_json(path: Path) -> bool:
    return path.suffix.lower() in (".jsonl", ".ndjson", ".json")


def _name(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", heading.strip().casefold())


def _asked(row: Row) -> Asked:
    cells = {_name(heading): value for heading, value in row.cells.items()}
    if isinstance(said := cells.get("question"), list) and all(isinstance(message, str) for message in said):
        cells["question"] = "\n".join(said)
    texts = {name: _text(name, cells.get(name)) for name in COLUMNS if name != "must_not"}
    switch = "" if cells.get("must_not") is None else shown(cells["must_not"]).strip().casefold()
    if switch not in (*_YES, *_NO):
        raise InvalidEditError(f"must_not is true or false, not “{clip(switch, 40)}”")
    if not texts["question"]:
        raise InvalidEditError("it has no question")
    if not (texts["expect"] or texts["record"]):
        raise InvalidEditError("it has no expect, the text that must be given")
    if texts["expect"] and texts["record"]:
        raise InvalidEditError("it has both expect and record; give one of them")
    return Asked(must_not=switch in _YES, line=row.line, **texts)


def _text(name: str, value: Any) -> str:
    if not (value is None or isinstance(value, str) or is_number(value)):
        raise InvalidEditError(f"{name} must be a text, not {clip(shown(value), 40)}")
    return "" if value is None else "\n".join(printable(shown(value)).strip().splitlines())
