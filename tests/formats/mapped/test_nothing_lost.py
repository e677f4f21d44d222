"""Stores in which a plain edit, delete or undo would lose or misplace something."""

import json

import pytest

from memdesk import MemdeskError
from tests.support.helpers import one, sql, texts
from tests.support.home_made import json_lines, written

A, B, C = "The kiln runs at nine hundred degrees", "Alice prefers zanzibarite over coffee", "It was annealed in argon"
NOTES = "CREATE TABLE notes (id INTEGER PRIMARY KEY, text TEXT)"
INDEX = "CREATE VIRTUAL TABLE f USING fts5(text, content=notes, content_rowid=id)"
PUT = "INSERT INTO f (rowid, text) VALUES (new.id, new.text);"
TAKE = "INSERT INTO f (f, rowid, text) VALUES ('delete', old.id, old.text);"


def trigger(event, body):
    return f"CREATE TRIGGER on_{event.split()[0]} AFTER {event} ON notes BEGIN {body} END"


def notes(home, *statements):
    for statement in (*statements, f"INSERT INTO notes VALUES (1, '{A}'), (2, '{B}'), (3, '{C}')"):
        sql(home / "lab.db", statement)
    return home / "lab.db"


def chats(*conversations):
    return json_lines([{"messages": [{"role": "user", "content": text} for text in each]} for each in conversations])


@pytest.mark.parametrize("given", [{}, {"collection": ""}])
def test_a_message_follows_its_conversation_to_another_line_or_stays_out(library, home, given):
    path = written(home / "chats.jsonl", chats([A, B], [C, "two"]))
    library.add(path, map=given)
    library.delete(one(library, "zanzibarite"))
    written(path, chats([C, "two"]))
    with pytest.raises(MemdeskError, match="no longer in"):
        library.undo()
    written(path, chats(["new"], [A, "later"], [C, "two"]))
    library.undo()
    assert path.read_text() == chats(["new"], [A, B, "later"], [C, "two"])


@pytest.mark.parametrize(
    "table",
    [
        {"ids": ["a", "b", "c"], "documents": [A, B, C], "metadatas": [{"u": 1}] * 3, "included": ["documents"]},
        {"version": 1, "table": {"text": {"0": A, "1": B, "2": C}, "user": {"0": "a", "1": "b", "2": "c"}}},
        [["user", A], ["assistant", B], ["user", C]],
    ],
)
def test_a_cell_of_a_table_in_json_is_edited_but_not_deleted(library, home, table):
    path = written(home / "table.json", json.dumps(table))
    assert "not deleted" in library.mapping(path).warnings[-1]
    library.add(path, map={})
    with pytest.raises(MemdeskError, match="one cell of a table"):
        library.delete(one(library, "zanzibarite"))
    library.edit(one(library, "zanzibarite"), text="Tea")
    assert path.read_text() == json.dumps(table).replace(B, "Tea")


def test_a_list_that_is_left_out_is_named(library, home):
    path = written(home / "lists.json", json.dumps({"facts": [{"text": A}, {"text": B}], "likes": [{"text": C}]}))
    assert library.mapping(path).warnings == ("the records in likes are left out; to take every list, map records=*",)
    library.add(path, map={})
    assert "likes are left out" in library.problems()[0]
    assert library.mapping(path, {"records": "*"}).warnings == ()
    library.add(path, map={"records": "*", "collection": "(group)"})
    library.delete(one(library, "argon"))
    assert texts(library, "") == [B, A]


def test_an_edit_does_not_replace_another_row(library, home):
    path = notes(home, NOTES.replace("TEXT", "TEXT UNIQUE ON CONFLICT REPLACE"))
    library.add(path, map={})
    with pytest.raises(MemdeskError, match=r"already has a row with the same notes\.text"):
        library.edit(one(library, "zanzibarite"), text=A)
    assert sql(path, "SELECT text FROM notes ORDER BY id") == [(A,), (B,), (C,)]


def test_a_delete_is_refused_if_a_trigger_takes_rows_that_would_not_come_back(library, home):
    path = notes(
        home,
        NOTES,
        "CREATE TABLE tags (note, tag)",
        trigger("insert", "INSERT INTO tags VALUES (new.id, 'new');"),
        trigger("delete", "DELETE FROM tags WHERE note = old.id;"),
    )
    sql(path, "INSERT INTO tags VALUES (2, 'diet')")
    library.add(path, map={"records": "notes"})
    with pytest.raises(MemdeskError, match="rows of the table tags"):
        library.delete(one(library, "zanzibarite"))
    library.delete(one(library, "kiln"))
    library.undo()
    assert sorted(sql(path, "SELECT * FROM tags")) == [(1, "new"), (2, "diet"), (2, "new"), (3, "new")]


@pytest.mark.parametrize("events", [["insert"], ["insert", "update"], ["insert", "update of id", "delete"]])
def test_an_index_needs_triggers_for_edits_and_deletes(library, home, events):
    path = notes(home, NOTES, INDEX, *(trigger(event, PUT) for event in events))
    assert library.mapping(path).mapping.stale == ("a search index in the table f",)


def test_forgetting_clears_a_search_index_and_names_a_table_that_keeps_the_text(library, home):
    path = notes(home, NOTES, INDEX, trigger("insert", PUT), trigger("update", TAKE + PUT), trigger("delete", TAKE))
    library.add(path, map={})
    library.apply(library.forget("zanzibarite"))
    assert b"zanzibarite" not in path.read_bytes()
    sql(path, "CREATE TABLE audit AS SELECT 'in argon' AS old")
    with pytest.raises(MemdeskError, match="look in: audit"):
        library.apply(library.forget("argon"))


@pytest.mark.parametrize("roles", ["user assistant user", "user assistant", "system user assistant user"])
def test_a_chat_without_a_header_keeps_its_first_message(library, home, roles):
    path = written(home / "chat.csv", "".join(f"{role},Turn {n}\n" for n, role in enumerate(roles.split())))
    library.add(path, map={})
    assert sorted(record.role for record in library.search("")) == sorted(roles.split())


def test_a_long_field_is_searched(library, home):
    path = written(home / "qa.jsonl", json_lines([{"text": A, "answer": "long words " * 250 + "needle"}]))
    library.add(path, map={"text": "text"})
    assert texts(library, "needle") == [A]


def test_json_lines_without_a_record_are_refused_by_line(library, home):
    path = written(home / "pretty.jsonl", "\n".join(json.dumps({"text": text}, indent=2) for text in (A, B)))
    with pytest.raises(MemdeskError, match="line 1 is not a JSON object"):
        library.mapping(path)


def test_a_saved_mapping_leaves_a_new_field_to_the_guess(library, home):
    library.add(written(home / "a.csv", f"id,text\n1,{A}\n2,{B}\n"), map={})
    found = library.mapping(written(home / "b.csv", f"id,text,user\n1,{A},al\n2,{B},bo\n"))
    assert (found.is_saved, found.mapping.user) == (True, "user")


def test_an_undo_says_that_the_id_has_gone_to_another_row(library, home):
    library.add(path := notes(home, NOTES), map={})
    library.delete(one(library, "argon"))
    sql(path, "INSERT INTO notes (text) VALUES ('Later')")
    with pytest.raises(MemdeskError, match=r"argon” had the id 3, which .* has since given to “Later”"):
        library.undo()


def prompted(*conversations):
    prompt = {"role": "system", "content": "You are a careful assistant"}
    turns = [[{"role": "user", "content": text} for text in each] for each in conversations]
    return json_lines([{"messages": [prompt, *each]} for each in turns])


def test_a_text_that_is_named_after_an_embedding_is_called_a_copy(library, home):
    path = written(home / "nodes.jsonl", json_lines([{"text": text, "embedding_key": text} for text in (A, B)]))
    assert library.mapping(path).mapping.stale == ("a copy of the text in the field embedding_key",)


@pytest.mark.parametrize("given", [{}, {"collection": ""}, {"collection": "role"}])
@pytest.mark.parametrize(
    ("before", "later"),
    [
        ([[B], [C]], [[C]]),
        ([[B], []], [[]]),
        ([[B]], [[C]]),
        ([[B, A], [C]], [[C]]),
        ([[B], [C]], [[C], []]),
        ([["Hello", B, A], [C]], [["Hello", C]]),
    ],
)
def test_a_message_does_not_go_into_another_chat_with_the_same_prompt(library, home, given, before, later):
    library.add(path := written(home / "chats.jsonl", prompted(*before)), map=given)
    library.delete(one(library, "zanzibarite"))
    written(path, prompted(*later))
    with pytest.raises(MemdeskError, match="cannot be told from the others"):
        library.undo()
    assert path.read_text() == prompted(*later)


def test_a_message_returns_to_a_chat_that_has_only_its_prompt_and_has_not_moved(library, home):
    library.add(path := written(home / "chats.jsonl", prompted([B], [C])), map={})
    library.delete(one(library, "zanzibarite"))
    written(path, prompted([], [C, "more"], [A]))
    library.undo()
    assert path.read_text() == prompted([B], [C, "more"], [A])


def test_a_time_that_a_spreadsheet_saved_as_a_number_is_named(library, home):
    found = library.mapping(written(home / "a.csv", f"created,text\n46095.375,{A}\n46096,{B}\n"))
    assert "line 2 has the time “46095.375”" in found.warnings[0]
