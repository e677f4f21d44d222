"""Adding records to a mapped store, in the manner of those that it has."""

import json
import re

import pytest

from memdesk import MemdeskError
from tests.support.helpers import one, sql
from tests.support.home_made import FACTS, ROWS, json_lines, make, written

NEW = 'The "new" glovebox, by the door,\nleaks argon'
IN_ONE_PLACE = [
    *["list.json", "wrapped.json", "keyed.json", "bare-list.json", "bare-keys.json", "columns.json"],
    *["lines.jsonl", "keyless.jsonl", "texts.jsonl", "rows.csv", "keyless.tsv", "rows.db", "keyless.db"],
]


def last_line(path):
    return json.loads(path.read_text().splitlines()[-1])


@pytest.mark.parametrize("name", IN_ONE_PLACE)
def test_a_new_record_is_added_last_and_undone(library, home, name):
    path = make(home, name)
    state = (lambda: sql(path, "SELECT * FROM notes")) if name.endswith(".db") else path.read_bytes
    before = state()
    library.add(path, map={})
    library.new(path, NEW)
    assert [record.text for record in sorted(library.search(""), key=lambda each: each.position)] == [*FACTS, NEW]
    library.undo()
    assert state() == before


def test_it_has_the_fields_and_the_words_of_the_others(library, home):
    turn = {"id": 7, "from": "gpt", "value": FACTS[0], "session": 3, "tags": ["a"], "score": 1}
    path = written(home / "m.jsonl", json_lines([{**turn, "id": 6, "from": "human", "value": FACTS[1]}, turn]).strip())
    library.add(path, map={})
    with pytest.raises(MemdeskError, match="name the session"):
        library.new(path, NEW)
    with pytest.raises(MemdeskError, match="already has a record with the id “7”"):
        library.new(path, NEW, collection="3", key="7")
    library.new(path, NEW, collection="3", role="user")
    assert last_line(path) == {"id": 8, "from": "human", "value": NEW, "session": 3, "tags": [], "score": None}


@pytest.mark.parametrize(
    "example",
    [1772355600, 1772355600123, "1772355600", "2026-03-01", "2026-03-01 09:00:00", "2026-03-01T09:00:00.250Z"],
)
def test_its_time_is_spelled_like_the_last_one(library, home, example):
    library.add(path := written(home / "m.jsonl", json_lines([{"text": FACTS[0], "created": example}])), map={})
    library.new(path, NEW)
    assert re.sub(r"\d", "0", repr(last_line(path)["created"])) == re.sub(r"\d", "0", repr(example))
    assert one(library, "glovebox").time > one(library, "formation").time


def test_sqlite_fills_its_own_columns_and_a_needed_one_is_named(library, home):
    path = home / "lab.db"
    sql(path, "CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, text, user NOT NULL, weight DEFAULT 2)")
    sql(path, "INSERT INTO notes VALUES (1, ?, 'ines', 5), (2, ?, 'ravi', 5)", *FACTS[:2])
    sql(path, "DELETE FROM notes WHERE id = 2")
    library.add(path, map={})
    with pytest.raises(MemdeskError, match="needs a value for user"):
        library.new(path, NEW)
    library.new(path, NEW, user="ravi")
    assert sql(path, "SELECT * FROM notes")[-1] == (3, NEW, "ravi", 2)


def test_records_are_copied_and_imported_with_their_other_values(library, home):
    library.add(make(home, "rows.csv"), map={})
    other = {**ROWS[0], "id": "m9", "note": "The kiln is new"}
    library.add(path := written(home / "m.jsonl", json_lines([other])), map={})
    library.apply(library.copy([one(library, "Furnace")], path))
    assert last_line(path) == {**ROWS[1], "score": "1.5"}
    library.apply(library.import_file(written(home / "in.csv", "text,user,score\nOne more,bo,3\nAnd two,cy,4\n"), path))
    assert [last_line(path)[name] for name in ("note", "user", "score")] == ["And two", "cy", 4]


@pytest.mark.parametrize("name", ["chats.jsonl", "sessions.json", "inner.csv", "vectors"])
def test_a_store_that_needs_more_than_the_mapping_says_takes_none(library, home, name):
    vectors = json_lines([{**row, "embedding": [0.1, 0.2]} for row in ROWS])
    path = written(home / "m.jsonl", vectors) if name == "vectors" else make(home, name)
    library.add(path, map={}, allow_edits=True)
    with pytest.raises(MemdeskError, match="new records"):
        library.new(path, NEW)


def test_copies_between_numbered_stores_get_the_next_numbers(library, home):
    library.add(written(home / "a.csv", f"id,text\n1,{FACTS[0]}\n2,{FACTS[2]}\n"), map={})
    library.add(path := written(home / "b.csv", "id,text\r\n1,The kiln is new"), map={})
    library.apply(library.copy([one(library, "formation"), one(library, "cathodes")], path))
    assert path.read_bytes().decode() == f"id,text\r\n1,The kiln is new\r\n2,{FACTS[0]}\r\n3,{FACTS[2]}\r\n"


def test_no_row_is_added_below_a_quotation_mark_that_would_take_it_in(library, home):
    library.add(path := written(home / "m.csv", text := f'id,text\n1,{FACTS[0]}\n2,"never closed\n'), map={})
    with pytest.raises(MemdeskError, match=r"line 3 of .* is not closed"):
        library.new(path, "The kiln is new")
    assert path.read_text() == text
