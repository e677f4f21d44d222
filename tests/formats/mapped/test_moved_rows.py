"""Rows of a large text file that have only moved are renumbered in the index, and not parsed again."""

import json
import random

import pytest

from memdesk import Library
from memdesk.formats.mapped.text_rows import JsonLineRows
from tests.support.helpers import one
from tests.support.home_made import json_lines, written

ROWS = [{"id": f"n{number}", "text": f"Sample s{number}x was annealed"} for number in range(1000)]


def indexed(library):
    return sorted((record.position, record.id, record.text) for record in library.search("", 0))


def test_deleting_an_early_row_parses_few_of_the_later_ones(library, home, monkeypatch):
    library.add(written(home / "notes.jsonl", json_lines(ROWS)), map={})
    record, parsed, parse = one(library, "s3x"), set(), JsonLineRows._parse
    monkeypatch.setattr(JsonLineRows, "_parse", lambda rows, text: parsed.add(text) or parse(rows, text))
    library.delete(record)
    assert len(parsed) < len(ROWS) / 2
    assert [position for position, *_ in indexed(library)] == list(range(len(ROWS) - 1))


def keyed(rows):
    return json.dumps({row["id"]: {"text": row["text"]} for row in rows})


@pytest.mark.slow
@pytest.mark.parametrize(("name", "spelled"), [("notes.jsonl", json_lines), ("notes.json", keyed)])
def test_the_index_is_as_a_new_one_after_rows_are_moved_copied_and_removed(library, home, tmp_path, name, spelled):
    rows, chance, path = list(ROWS), random.Random(1), home / name
    (store,) = library.add(written(path, spelled(rows)), map={})
    for turn, change in enumerate(["remove", "move", "copy", "reset", "move", "remove"]):
        start = chance.randrange(300)
        block = rows[start : start + 300]
        rest = rows[:start] + rows[start + 300 :]
        rows = {"remove": rows[1:], "move": rest + block, "copy": block + rows, "reset": list(ROWS)}[change]
        written(path, spelled(rows))
        with Library(tmp_path / f"new {turn}") as new:
            new.add(path, store.format)
            assert indexed(library) == indexed(new)
