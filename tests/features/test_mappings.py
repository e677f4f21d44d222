"""Opening a store of the user's own format: the guess, saved mappings, and what keeps it read-only."""

import hashlib
import json
import shutil
from datetime import UTC, datetime

import pytest

from memdesk import InvalidEditError, Library, MemdeskError
from memdesk.model.errors import StoreError
from memdesk.model.mappings import FieldMap, FileType, mapping_named
from tests.support.helpers import SAMPLES, in_second_process, one, sql, store_at, texts
from tests.support.home_made import FACTS, ROWS, TIMES, TURNS, database, json_lines, make, without, written


def chosen(library, path, **given):
    """The choices that differ from a mapping without any."""
    plain = FieldMap(file_type=FileType.JSON).choices
    return {part: field for part, field in library.mapping(path, given).mapping.choices.items() if field != plain[part]}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("agno/agno.db", "records=agno_memories text=memory id=memory_id time=created_at user=user_id"),
        (
            "google-adk/session.db",
            "records=events text=event_data.content.parts.*.text id=id time=timestamp user=user_id "
            "role=event_data.content.role collection=session_id kind=message",
        ),
        (
            "google-adk/memory.db",
            "records=memory_events text=content_json.parts.*.text id=id time=timestamp user=user_id "
            "role=content_json.role collection=session_id kind=message",
        ),
        (
            "langchain-history/history.db",
            "records=message_store text=message.data.content id=id role=message.type collection=session_id "
            "kind=message",
        ),
        ("llamaindex/chat_store.json", "records=store.* text=blocks.*.text role=role collection=(group) kind=message"),
        (
            "llamaindex/memory.db",
            "records=llama_index_memory text=data.blocks.*.text id=id time=timestamp role=role collection=key "
            "kind=message",
        ),
    ],
)
def test_the_guess_for_a_frameworks_store(library, home, name, expected):
    assert chosen(library, shutil.copy(SAMPLES / name, home)) == dict(each.split("=") for each in expected.split())


def test_values_tell_the_parts_where_names_do_not(library, home):
    rows = [{"a": turn["role"], "b": time, "c": turn["content"]} for turn, time in zip(TURNS, TIMES, strict=True)]
    path = written(home / "log.jsonl", json_lines(rows))
    assert chosen(library, path) == {"text": "c", "time": "b", "role": "a", "kind": "message"}


def test_what_is_given_counts_and_what_was_guessed_is_said(library, home):
    path = make(home, "lines.jsonl")
    library.add(path, map={"text": "note", "user": "", "collection": "user"})
    assert library.problems() == [f"{path} was mapped by a guess: id=id, time=created"]
    record = one(library, "Furnace")
    assert (record.title, record.user, record.collection, record.time.isoformat()) == ("m2", None, "ravi", TIMES[1])


def test_a_named_field_picks_its_table(library, home):
    path = database(database(home / "lab.db"), [{"n": 1, "remark": "Kiln is off"}], "other", "n")
    assert chosen(library, path, text="remark") == {"records": "other", "text": "remark", "id": "n"}


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("lines.jsonl", {"text": "nope"}, "has no field “nope” to be the text; it has: id, created, user, note"),
        ("lines.jsonl", {"title": "id"}, "a mapping has no “title”"),
        ("lines.jsonl", {"kind": "poem"}, "the kind is fact or message"),
        ("lines.jsonl", {"text": ""}, "needs a field to be mapped as its text"),
        ("rows.db", {"records": "nope"}, "has no table “nope”; its tables are: notes"),
        ("wrapped.json", {"records": "nope"}, "has no list or object at nope"),
    ],
)
def test_a_mapping_that_does_not_fit_is_refused_with_the_cause(library, home, name, given, message):
    with pytest.raises(MemdeskError, match=message):
        library.add(make(home, name), map=given)
    assert library.sources() == []


def test_an_unknown_file_is_refused_with_the_mapping_that_would_open_it(library, home):
    with pytest.raises(StoreError, match=r"--map opens it, .*: --map text=note --map id=id --map time=created"):
        library.add(make(home, "rows.csv"))


def test_a_mapping_is_offered_for_a_file_of_the_same_shape_only(library, home):
    library.add(first := make(home, "lines.jsonl"), map={"text": "user", "user": ""})
    library.remove(first)
    alike = written(home / "alike.jsonl", json_lines([{**row, "new": 1} for row in ROWS]))
    other = written(home / "other.jsonl", json_lines([{**row, "a": 1, "b": 2, "c": 3, "d": 4} for row in ROWS]))
    with Library() as later:
        assert (later.mapping(alike).is_saved, later.mapping(alike).mapping.text) == (True, "user")
        assert (later.mapping(other).is_saved, later.mapping(other).mapping.text) == (False, "note")
        with pytest.raises(StoreError, match="shape of a file that you have mapped"):
            later.add(alike)


def test_another_process_edits_a_mapped_store_and_this_one_undoes_it(library, home, tmp_path):
    library.add(path := make(home, "rows.csv"), map={})
    before = path.read_bytes()
    in_second_process("import memdesk\nwith memdesk.Library() as l: l.edit(l.search('Furnace')[0], text='Mended')")
    (tmp_path / "memdesk/index.db").unlink()
    assert one(library, "Mended").title == "m2"
    library.undo()
    assert path.read_bytes() == before


def test_any_field_name_survives_in_the_formats_name():
    mapping = FieldMap(
        file_type=FileType.CSV, text="a&b=c d+%20:é\udc80", json=("x,y", "z"), stale=("a hash in the field h",)
    )
    assert mapping_named(mapping.format_name) == mapping


def test_changing_the_mapping_is_no_activity_and_adding_again_keeps_it(library, home):
    library.add(path := make(home, "lines.jsonl"), map={})
    library.add(path, map={"collection": "user"})
    library.add(path)
    assert {record.collection for record in library.search()} == {"ines", "ravi"}
    assert library.activity() == []


def test_a_file_keeps_its_mapping_while_it_is_empty(library, home):
    library.add(path := written(home / "m.jsonl", ""), map={"text": "user", "id": "id"})
    library.add(path, allow_edits=True)
    written(path, json_lines(ROWS))
    assert texts(library) == ["ines", "ines", "ravi"]


@pytest.mark.parametrize("spell", [json.dumps, json_lines])
def test_twins_far_apart_in_a_large_file_are_both_there_and_no_news(library, home, spell):
    rows = [{"text": f"Sample {number} is cubic"} for number in range(600)]
    library.add(path := written(home / "m.json", spell(rows)), map={})
    written(path, spell([*rows, rows[0]]))
    assert (len(library.search("", 0)), [entry.step.action for entry in library.activity()]) == (601, ["added"])


def test_an_agents_writes_show_with_their_history(library, home):
    library.add(path := make(home, "lines.jsonl"), map={})
    path.write_text(json_lines([ROWS[0], {**ROWS[1], "note": "Furnace B is mended"}, {**ROWS[2], "id": "m4"}]))
    assert sorted(entry.step.action for entry in library.activity()) == ["added", "deleted", "edited"]


def test_review_finds_and_merges_a_duplicate(library, home):
    library.add(path := written(home / "m.jsonl", json_lines([*ROWS, {**ROWS[2], "id": "m4"}])), map={})
    (finding,) = [each for each in library.check() if each.check == "duplicate"]
    library.apply(library.fix(finding.key))
    assert texts(library) == sorted(FACTS)
    assert len(path.read_text().splitlines()) == 3


def test_a_snapshot_restores_under_todays_mapping_and_a_bundle_carries_it(library, home, tmp_path):
    library.add(path := make(home / "lab", "rows.db"), map={})
    library.snapshot("before")
    library.add(path, map={"collection": "user"})
    library.delete(one(library, "Furnace"))
    assert [row.difference for row in library.diff("before", "now")] == ["removed"]
    library.apply(library.restore_snapshot("before"))
    library.tag(one(library, "Furnace"), add=["kept"])
    library.export(tmp_path / "out.zip", with_curation=True)
    with Library(tmp_path / "another") as other:
        other.restore(tmp_path / "out.zip", tmp_path / "restored")
        assert (texts(other), one(other, "tag:kept").collection) == (sorted(FACTS), "ravi")
        assert other.mapping(path).is_saved


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_memdesks_own_export_opens(library, crystalyse, home, tmp_path, name):
    def seen(record):
        return record.text.lstrip("'"), record.collection, record.user, record.role, record.known_time

    library.export(home / name)
    with Library(tmp_path / "another") as other:
        other.add(home / name, map={})
        assert {r.key: seen(r) for r in other.search("", 0)} == {r.id: seen(r) for r in library.search("", 0)}


def test_forgetting_reaches_a_mapped_file_and_its_history(library, home, tmp_path):
    library.add(path := make(home, "rows.csv"), map={})
    library.edit(one(library, "cathodes"), text="Inès prefers lead-free anodes")
    library.apply(library.forget("lead-free"))
    assert b"lead-free" not in path.read_bytes() + (tmp_path / "memdesk/history.db").read_bytes()


# What an edit could leave stale


@pytest.mark.parametrize(
    ("extra", "stale"),
    [
        (lambda text: {"embedding": [0.1, 0.2, 0.3]}, "a vector in the field embedding"),
        (lambda text: {"meta": {"e": [0.5] * 32}}, "a vector in the field meta.e"),
        (lambda text: {"content_hash": "abc"}, "a hash in the field content_hash"),
        (lambda text: {"id": hashlib.sha256(text.encode()).hexdigest()[:16]}, "a hash in the field id"),
        (lambda text: {"lower": text.lower().replace(",", "")}, "a copy of the text in the field lower"),
    ],
)
def test_a_store_with_something_made_from_its_text_is_read_only_until_allowed(library, home, extra, stale):
    path = written(home / "m.jsonl", json_lines([{**row, **extra(row["note"])} for row in ROWS]))
    (store,) = library.add(path, map={"text": "note"})
    assert stale in store.read_only
    for attempt in (lambda record: library.edit(record, text="x"), library.delete):
        with pytest.raises(StoreError, match=stale):
            attempt(one(library, "Furnace"))
    library.add(path, allow_edits=True)
    change = library.edit(one(library, "Furnace"), text="Mended")
    assert change.warnings == (f"{path} has {stale}, which Memdesk left as it was",)
    assert json.loads(path.read_text().splitlines()[1]) == {**ROWS[1], **extra(FACTS[1]), "note": "Mended"}
    assert library.add(shutil.copy(path, home / "alike.jsonl"), map={})[0].read_only
    assert stale in library.add(path, allow_edits=False)[0].read_only


def test_todays_mapping_says_whether_a_record_of_an_earlier_one_may_be_written(library, home):
    rows = [{**row, "embedding": [0.1, 0.2]} for row in ROWS]
    library.add(path := written(home / "m.jsonl", json_lines(rows)), map={})
    written(path, json_lines(rows[1:]))
    (deleted,) = library.activity()
    library.add(path, allow_edits=True)
    library.revert(deleted.id)
    record = one(library, "Furnace")
    library.add(path, allow_edits=False)
    with pytest.raises(StoreError, match="allows no edits"):
        library.delete(record)
    assert path.read_bytes() == json_lines(rows).encode()


def test_fields_that_only_sound_derived_leave_a_store_writable(library, home):
    more = {"embedding_model": "minilm", "embedding": None, "git_sha": "abc1234", "lattice": [2.8, 2.8, 14.1]}
    (store,) = library.add(written(home / "m.jsonl", json_lines([{**row, **more} for row in ROWS])), map={})
    assert store.read_only is None


@pytest.mark.parametrize(
    ("statements", "stale"),
    [
        (["CREATE TABLE side (id, vector)", "INSERT INTO side VALUES ('m1', x'00ff')"], "a vector in the table side"),
        (["CREATE TABLE old AS SELECT note FROM notes"], "a copy of the text in the table old"),
        (["CREATE VIRTUAL TABLE words USING fts5(note)"], "a search index in the table words"),
        (
            [
                "CREATE VIRTUAL TABLE words USING fts5(note)",
                "CREATE TRIGGER t AFTER UPDATE ON notes BEGIN INSERT INTO words VALUES (new.note); END",
                "CREATE TRIGGER d AFTER DELETE ON notes BEGIN DELETE FROM words WHERE note = old.note; END",
            ],
            None,
        ),
    ],
)
def test_other_tables_are_looked_at(library, home, statements, stale):
    path = database(home / "lab.db")
    for statement in statements:
        sql(path, statement)
    assert library.mapping(path, {"records": "notes"}).mapping.stale == ((stale,) if stale else ())


def test_vectors_beside_the_records_or_beside_the_file_count(library, home):
    path = written(home / "m.json", json.dumps({"texts": FACTS, "embeddings": [[0.1, 0.2]] * 3}))
    written(home / "m.faiss", b"")
    assert library.mapping(path).mapping.stale == ("a vector in the field embeddings.*", "vectors in the file m.faiss")


def test_a_vector_that_came_after_the_mapping_stops_an_edit_of_its_text(library, home):
    library.add(path := make(home, "lines.jsonl"), map={})
    path.write_text(json_lines([{**row, "vector": [0.1, 0.2]} for row in ROWS]))
    with pytest.raises(InvalidEditError, match="has a vector in the field vector, which this edit would leave stale"):
        library.edit(one(library, "Furnace"), text="Mended")
    assert library.edit(one(library, "Furnace"), set={"score": 2.0})


# Databases


def test_json_in_a_column_keeps_its_spelling_and_the_other_columns_stay(library, home):
    library.add(path := shutil.copy(SAMPLES / "agno/agno.db", home), map={}, allow_edits=True)
    before = sql(path, "SELECT * FROM agno_memories")
    library.edit(one(library, "Furnace"), text='Kiln "B" at 12 °C')
    before[1] = (before[1][0], '"Kiln \\"B\\" at 12 \\u00b0C"', *before[1][2:])
    assert sql(path, "SELECT * FROM agno_memories") == before


def test_a_row_that_others_refer_to_is_not_deleted_and_a_key_is_not_changed(library, home):
    path = database(home / "lab.db")
    sql(path, "CREATE TABLE uses (note REFERENCES notes)")
    sql(path, "INSERT INTO uses VALUES ('m2')")
    library.add(path, map={})
    with pytest.raises(InvalidEditError, match="rows of the table uses refer to that record"):
        library.delete(one(library, "Furnace"))
    with pytest.raises(InvalidEditError, match="id is a key of notes"):
        library.edit(one(library, "Furnace"), set={"id": "m9"})
    library.delete(one(library, "cathodes"))
    assert sql(path, "SELECT id FROM notes") == [("m1",), ("m2",)]


def test_sqlites_own_clock_is_utc_and_its_computed_columns_do_not_stop_an_undo(library, home):
    path = home / "lab.db"
    sql(path, "CREATE TABLE m (id INTEGER PRIMARY KEY, text, at DEFAULT CURRENT_TIMESTAMP, size AS (length(text)))")
    sql(path, "INSERT INTO m (text) VALUES (?)", FACTS[1])
    before = sql(path, "SELECT * FROM m")
    library.add(path, map={})
    assert library.mapping(path).mapping.zone == "utc"
    library.delete(one(library, "Furnace"))
    library.undo()
    assert sql(path, "SELECT * FROM m") == before


def test_a_table_without_rowid_is_refused_by_name(library, home):
    sql(path := home / "lab.db", "CREATE TABLE m (id PRIMARY KEY, text) WITHOUT ROWID")
    with pytest.raises(StoreError, match="has only tables WITHOUT ROWID, which cannot be mapped: m"):
        library.add(path, map={})


def test_an_empty_table_is_mapped_by_its_columns_and_fills_later(library, home):
    sql(path := home / "lab.db", "CREATE TABLE m (id INTEGER PRIMARY KEY, content TEXT, created_at)")
    library.add(path, map={})
    sql(path, "INSERT INTO m VALUES (1, 'Kiln is off', 1772355600000)")
    assert one(library, "Kiln").time == datetime(2026, 3, 1, 9, tzinfo=UTC)


# Odd records


def test_records_that_share_an_id_or_all_their_content_are_all_there(library, home):
    rows = [ROWS[0], {**ROWS[1], "id": "m1"}, *without("id")[2:] * 2]
    library.add(path := written(home / "m.jsonl", json_lines(rows)), map={"id": "id"})
    assert texts(library) == sorted([*FACTS, FACTS[2]])
    library.delete(one(library, "Furnace"))
    library.delete(library.search("cathodes")[0])
    assert path.read_text() == json_lines([rows[0], rows[2]])


def test_a_text_in_several_parts_is_edited_by_its_fields(library, home):
    lines = [{"role": "user", "parts": [{"text": FACTS[0]}, {"text": FACTS[1]}]}]
    library.add(written(home / "m.jsonl", json_lines(lines)), map={"text": "parts.*.text"})
    with pytest.raises(InvalidEditError, match=r"is in 2 parts; edit one of these fields: parts\.0\.text"):
        library.edit(one(library, "Furnace"), text="x")
    library.edit(one(library, "Furnace"), set={"parts.1.text": "Mended"})
    assert texts(library) == [f"{FACTS[0]}\nMended"]


def test_content_that_is_now_a_text_and_now_a_list_of_parts_is_one_field(library, home):
    in_parts = {"role": "assistant", "content": [{"type": "image"}, {"type": "text", "text": FACTS[1]}]}
    library.add(path := written(home / "m.jsonl", json_lines([TURNS[0], in_parts, in_parts | TURNS[2]])), map={})
    assert texts(library) == sorted(FACTS)
    before = path.read_text()
    library.edit(one(library, "Furnace"), text="Mended")
    assert path.read_text() == before.replace(json.dumps(FACTS[1], ensure_ascii=False), '"Mended"')


def test_a_message_goes_back_into_its_own_conversation_after_that_has_moved(library, home):
    library.add(path := make(home, "chats.jsonl"), map={})
    first, second = path.read_text().splitlines(keepends=True)
    library.delete(one(library, "Furnace"))
    path.write_text(second + path.read_text().splitlines(keepends=True)[0])
    library.undo()
    assert path.read_text() == second + first


def test_a_store_whose_text_column_has_gone_says_so_and_keeps_its_records(library, home):
    library.add(path := make(home, "rows.db"), map={})
    sql(path, "ALTER TABLE notes RENAME note TO body")
    assert "has no column for “note”" in store_at(library, path).problem
    assert texts(library) == sorted(FACTS)
