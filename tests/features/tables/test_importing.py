import csv
import json

import openpyxl
import pytest

from memdesk import InvalidEditError, StoreError
from tests.support.discoveries import properties_in, write_discoveries
from tests.support.facts import facts_in
from tests.support.frameworks import crystalyse_memory, lauren_store
from tests.support.helpers import one

CLEAN = "formula,band_gap,exp_gap,doi\nCaTiO3,3.5,1.20,10.1000/x0\nGaN,3.4,3.39,10.1000/Å\nMgO,7.8,-7.77,10.1000/x2\n"
WITH_COMMAS = CLEAN.replace(",", ";").replace(".", ",").replace("10,1000", "10.1000")
AS_PEOPLE_SAVE_IT = {
    "clean": CLEAN.encode(),
    "tabs": CLEAN.replace(",", "\t").encode(),
    "semicolons and decimal commas": WITH_COMMAS.encode(),
    "a named separator": f"sep=;\n{WITH_COMMAS}".encode(),
    "a byte order mark and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "a title above the header": f"Measured gaps;;;\nDate;2026-03-02;;\n\n{WITH_COMMAS}".encode(),
    "empty rows and columns": CLEAN.replace("\n", ",\n,,,,\n\n").encode(),
    "row numbers": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())).encode(),
    "spaces": CLEAN.replace(",", " , ").encode(),
    "capital headings": CLEAN.replace("formula,band_gap,exp_gap,doi", "FORMULA,BAND_GAP,EXP_GAP,DOI").encode(),
    "headings in words": CLEAN.replace("formula,band_gap", "Formula,Band gap (eV)").encode(),
    "small letters in a key": CLEAN.replace("CaTiO3", "catio3").encode(),
    "a typographic minus": CLEAN.replace("-", "−").encode(),
}
IMPORTED = {"CaTiO3": (3.5, 1.2, "10.1000/x0"), "GaN": (3.4, 3.39, "10.1000/Å"), "MgO": (7.8, -7.77, "10.1000/x2")}


def imported(cache):
    return {name: (p["band_gap"], p["exp_gap"], p["doi"]) for name, p in properties_in(cache).items() if "doi" in p}


@pytest.fixture
def plan(library, cache, home):
    def make(text, store=cache, **options):
        (path := home / "in.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return library.import_file(path, store, **options)

    return make


@pytest.mark.parametrize("form", AS_PEOPLE_SAVE_IT)
def test_a_file_as_people_save_it_reads_like_a_clean_one(library, cache, plan, form):
    library.apply(plan(AS_PEOPLE_SAVE_IT[form]))
    assert imported(cache) == IMPORTED


def test_a_workbook_is_read_and_its_other_sheets_are_named(library, cache, home):
    book = openpyxl.Workbook()
    for row in (["Measured"], [], ["formula", "band_gap", "exp_gap", "doi"], *([n, *v] for n, v in IMPORTED.items())):
        book.active.append(row)
    book.create_sheet("Old").append(["a", "b"])
    book.save(home / "in.xlsx")
    library.apply(plan := library.import_file(home / "in.xlsx", cache))
    assert (imported(cache), any("Old" in note for note in plan.notes)) == (IMPORTED, True)


def test_json_lines_keep_their_types(library, cache, plan):
    library.apply(plan('{"formula": "GaN", "band_gap": "3.5", "lattice": {"a": 3}}\n{"formula": "MgO", "ok": null}\n'))
    stored = properties_in(cache)
    assert (stored["GaN"]["band_gap"], stored["GaN"]["lattice"], stored["MgO"]) == ("3.5", {"a": 3}, {"ok": None})


def test_an_import_is_one_undo_step_and_the_framework_reads_what_it_added(library, cache, plan):
    before = cache.read_bytes()
    library.apply(plan(CLEAN))
    assert crystalyse_memory(cache.parent).get_cached_discovery("MgO")["properties"]["band_gap"] == 7.8
    library.undo()
    assert cache.read_bytes() == before


def test_an_empty_cell_changes_nothing(plan):
    assert plan("formula,band_gap,stable\nGaN,,\n").lines == ()


def test_a_heading_in_another_unit_is_not_taken_for_the_usual_one(library, cache, plan):
    library.apply(plan("formula,formation_energy (meV/atom)\nGaN,-650\n"))
    assert properties_in(cache)["GaN"]["formation_energy"] == -0.65


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ('GaN,"1,234"', "may be 1.234 or 1234"),
        ("GaN,1\nGaN,2", "lines 2, 3 differ"),
        (",1", "it has no formula"),
        ("GaN,wide", "band_gap is a number"),
    ],
)
def test_what_is_ambiguous_is_named_and_not_written(library, plan, rows, cause):
    planned = plan(f"formula,band_gap\n{rows}\n")
    assert (cause in planned.lines[0].remark, library.apply(planned)) == (True, None)


@pytest.mark.parametrize(("decimal", "number"), [("comma", 1.234), ("point", 1234)])
def test_the_decimal_mark_can_be_given(library, cache, plan, decimal, number):
    library.apply(plan('formula,band_gap\nGaN,"1,234"\n', decimal=decimal))
    assert properties_in(cache)["GaN"]["band_gap"] == number


def test_a_formula_that_differs_only_in_case_starts_unticked(plan):
    lines = plan("formula,band_gap\nCO3O4,1\nGaN,2\n").lines
    assert [(line.title, line.ticked) for line in lines] == [("Co3O4", False), ("GaN", True)]


@pytest.mark.parametrize(
    ("text", "error", "cause"),
    [
        ("", StoreError, "is empty"),
        ("formula,a,A\nGaN,1,2\n", StoreError, "two columns called"),
        ("formula,a\nGaN,1,2\nZnO,1\nMgO,2\n", StoreError, "more cells in line 2"),
        ('formula,a\nGaN,"1\nZnO,2\n', StoreError, "quotation mark in line 2"),
        ('{"formula": "GaN"}\n{"formula": \n', StoreError, "line 2 is not valid JSON"),
        (b"PK\x03\x04 no workbook", StoreError, "no workbook"),
        ("band_gap,stable\n1,true\n", InvalidEditError, "no column is called “formula”"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(plan, text, error, cause):
    with pytest.raises(error, match=cause):
        plan(text)


def test_rows_are_matched_on_any_field(library, cache, plan):
    library.apply(plan("space_group,checked\nR-3m,true\n", key="space_group"))
    assert properties_in(cache)["LiCoO2"]["checked"] is True


def test_facts_are_added_with_their_users_times_and_labels(library, home, plan):
    facts_in(home / "f.db", ["Likes tea"])
    library.add(home / "f.db")
    text = 'text,user,time,topics,label\nLikes tea,ana,,,bad\nUses R,kenji,2026-03-02T09:00:00Z,"code, R",good\n'
    library.apply(plan(text, home / "f.db"))
    (fact,) = lauren_store("SQLiteUserMemoryStore", home / "f.db", lambda store: store.list("kenji"))
    assert (fact.content, fact.topics, fact.created_at.day) == ("Uses R", ["code", "R"], 2)
    assert (one(library, "tag:bad").text, one(library, "tag:good").text) == ("Likes tea", "Uses R")


@pytest.mark.parametrize("form", ["table", "csv", "jsonl"])
@pytest.mark.parametrize("name", ["messy-cache", "lauren-ai", "langgraph", "deepcrew", "definable", "mcp-memory"])
def test_an_export_imports_again_without_a_change(library, sample, home, name, form):
    stores = [store.location for store in library.add(sample(name, home / "in"))]
    library.tag(library.search("", 1)[0], add=["good", "a tag"], comment="=1+1")
    for store in stores:
        library.export(home / "out", f"store:{store}", form=form)
        assert library.import_file(home / "out", store).lines == ()


ODD = {
    "A": {"note": "=SUM(A1)", "time": "-3 h", "id": 7, "label": "'=x", "code": "007", "text": 'a "b",\r\nc', "x": -1.5},
    "B": {"note": " padded ", "time": None, "x": float("nan"), "deep": {"list": [{"a": 1}]}, "code": "1.10"},
}


def test_odd_values_stay_text_in_a_table_and_come_back_unchanged(library, home):
    library.add(cache := write_discoveries(home, ODD))
    library.export(home / "t.csv", form="table")
    with (home / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        row = next(row for row in csv.DictReader(file) if row["formula"] == "A")
    assert (row["note"], row["fields.time"], row["fields.label"], row["x"]) == ("'=SUM(A1)", "'-3 h", "''=x", "-1.5")
    assert library.import_file(home / "t.csv", cache).lines == ()


@pytest.mark.parametrize("form", ["table", "csv", "jsonl"])
def test_an_edited_export_changes_just_that(library, cache, home, form):
    library.export(path := home / "out", form=form)
    path.write_bytes(path.read_bytes().replace(b"Fd-3m", b"I41/amd"))
    expected = properties_in(cache)
    expected["Co3O4"]["space_group"] = "I41/amd"
    library.apply(library.import_file(path, cache))
    assert properties_in(cache) == expected


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_an_export_fills_another_store(library, cache, home, form):
    library.export(home / "out", form=form)
    (other := home / "discoveries.json").write_text("{}")
    library.add(other)
    library.apply(library.import_file(home / "out", other))
    times = [{name: entry["timestamp"] for name, entry in json.loads(p.read_text()).items()} for p in (cache, other)]
    assert (properties_in(other), times[0]) == (properties_in(cache), times[1])


@pytest.mark.parametrize(
    "text",
    [
        "Measured by;Ana\nformula;band_gap\nGaN;3,5\n",
        "formula,band_gap,\nGaN,3.5,checked\nCaTiO3,,checked\n",
        "formula,band_gap\n,meV\nGaN,3500\n",
    ],
)
def test_the_header_is_found_under_a_title_of_its_width_with_a_gap_and_over_units(library, cache, plan, text):
    library.apply(plan(text))
    assert properties_in(cache)["GaN"]["band_gap"] in (3.5, "3500 meV")


def test_a_point_among_semicolons_is_left_until_the_mark_is_given(library, cache, plan):
    text = "formula;band_gap;volume\nGaN;3,5;1.500\n"
    assert "may be 1.500 or 1500" in plan(text).lines[0].remark
    library.apply(plan(text, decimal="comma"))
    assert properties_in(cache)["GaN"]["volume"] == 1500


def test_a_workbooks_numbers_are_taken_as_they_are(library, cache, home):
    book = openpyxl.Workbook()
    for row in (["formula", "band_gap", "space_group", "code"], ["GaN", 1.234, 1.234, 1234567890123456]):
        book.active.append(row)
    book.save(home / "in.xlsx")
    library.apply(library.import_file(home / "in.xlsx", cache))
    found = properties_in(cache)["GaN"]
    assert (found["band_gap"], found["space_group"], found["code"]) == (1.234, "1.234", "1234567890123456")


def test_only_a_clean_dotted_heading_nests(library, cache, plan):
    library.apply(plan("formula,No. of atoms,cell.a\nGaN,4,3.2\nMgO,8,4.2\n"))
    assert [(p["No. of atoms"], p["cell"]) for p in properties_in(cache).values() if "cell" in p] == [
        (4, {"a": 3.2}),
        (8, {"a": 4.2}),
    ]
    with pytest.raises(InvalidEditError, match="would lie inside"):
        plan("formula,box,box.a\nZnO,1,2\n")


def test_digits_that_are_text_survive_a_spreadsheet(library, home, plan):
    (folder := home / "codes").mkdir()
    library.add(path := write_discoveries(folder, {"YAG": {"batch": "007", "version": "1.10"}}))
    library.export(home / "t.csv", "YAG", form="table")
    text = (home / "t.csv").read_text(encoding="utf-8-sig")
    assert ",'007," in text
    assert [line.remark for line in plan(text.replace(",1.10,", ",1.1,"), path).lines] == []


def test_an_old_export_takes_no_correction_back_unasked(library, cache, home):
    library.export(home / "t.csv", "kind:discovery", form="table")
    library.apply(library.set_field("GaN", "band_gap", 3.5))
    library.delete(one(library, "BaZrS3"))
    lines = library.import_file(home / "t.csv", cache).lines
    assert [(line.can_tick, line.ticked) for line in lines] == [(True, False)] * 2


def test_a_redacted_export_overwrites_no_text_unasked(library, home):
    facts_in(path := home / "facts.db", ["Write to ana@example.org"])
    library.add(path)
    library.export(home / "t.csv", "kind:fact", form="table", redact=True)
    (line,) = library.import_file(home / "t.csv", path).lines
    assert (line.ticked, line.remark.split(" · ")[0]) == (False, "The file is redacted here")


def test_an_edit_of_an_exported_table_that_cannot_be_taken_is_named(library, home, plan):
    facts_in(path := home / "facts.db", ["Likes tea"])
    library.add(path)
    library.export(home / "t.csv", "kind:fact", form="table")
    (line,) = plan((home / "t.csv").read_text(encoding="utf-8-sig").replace(",ana,", ",ben,", 1), path).lines
    assert "the user cannot be edited" in line.remark


def test_a_first_column_of_numbers_is_not_taken_for_names(plan):
    with pytest.raises(InvalidEditError, match="no column is called “formula”"):
        plan("exp_gap,doi\n1.2,10.1000/x0\n")


def test_of_two_kinds_that_are_equally_common_a_row_takes_that_of_the_first_record(library, home, plan):
    entity = {"type": "entity", "name": "Ana", "entityType": "person", "observations": ["Works on oxides"]}
    (graph := home / "memory.jsonl").write_text(json.dumps(entity))
    library.add(graph)
    (line,) = plan("title,text\nKenji,person\n", graph).lines
    assert line.record.kind == "entry"
