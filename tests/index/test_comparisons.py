"""Comparisons of fields, and the count of what they cannot judge."""

import json
import operator
import tempfile
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memdesk import Library
from tests.support.discoveries import write_discoveries
from tests.support.frameworks import agents_session, deepcrew_file, run
from tests.support.helpers import one


@pytest.fixture
def cache(library, home):
    library.add(path := write_discoveries(home))
    return path


def titles(library, query, **options):
    return " ".join(sorted(record.title for record in library.search(query, 0, **options)))


def counts(library, query):
    return [(remark.field, remark.text) for remark in library.left_out(query) if remark.count]


EXPECTED = {
    "formation_energy < -1": "BaZrS3 CaTiO3 LiCoO2",
    "formation_energy<-1": "BaZrS3 CaTiO3 LiCoO2",
    "formation_energy < −1 eV/atom": "BaZrS3 CaTiO3 LiCoO2",
    "formation_energy < -1000 meV": "BaZrS3 CaTiO3 LiCoO2",
    "formation_energy = -1.87": "BaZrS3 CaTiO3",
    "formation_energy < -100 kJ/mol": "ZnO",
    "-1 > formation_energy": "BaZrS3 CaTiO3 LiCoO2",
    "1 < band_gap < 1.8": "BaZrS3 Co3O4",
    "1600 <= band_gap < 1750 meV": "Co3O4",
    "-(1 < band_gap < 1.8) band_gap > 0": "GaN LiCoO2",
    "band_gap > 3 OR stable = false": "CaTiO3 GaN",
    "Band_Gap ≥ 2.7": "GaN LiCoO2",
    "band_gap > 1 battery": "LiCoO2",
    "stable = true": "BaZrS3 Co3O4 LiCoO2",
    "-stable = true": "CaCO3 CaTiO3 GaN ZnO",
    "space_group = Pnma": "BaZrS3 CaTiO3",
    "space_group != Pnma": "Co3O4 LiCoO2",
    'space_group = "R-3m"': "LiCoO2",
    "band_gap = null": "ZnO",
    "band_gap = N/A": "CaTiO3",
    "uses = battery": "LiCoO2",
    "bulk_modulus > 100": "GaN",
    "mechanical.bulk_modulus.value < 100": "CaCO3",
    "hull < 25 meV": "Co3O4",
    "formation_energy < -1000 mev/atom": "BaZrS3 CaTiO3 LiCoO2",
    "band_gap > 3ev": "GaN",
    "bulk_modulus < 1000 kbar": "CaCO3",
    "band_gap > 3?": "GaN",
    "stable = true AND band_gap > 2": "LiCoO2",
    "space_group != 'Pnma'": "Co3O4 LiCoO2",
    "maybe:(band_gap > 3)": "CaCO3 CaTiO3 GaN ZnO",
    "formation_energy > 1e308": "",
    "formula = ZnO": "ZnO",
    "timestamp <= 2026-03-02": "Co3O4 LiCoO2",
    "has:hull": "Co3O4 ZnO",
    "element:Co": "Co3O4 LiCoO2",
    "element:c": "CaCO3",
    "-element:O": "BaZrS3 GaN",
}


def test_each_comparison_finds_its_discoveries(library, cache):
    assert {query: titles(library, query) for query in EXPECTED} == EXPECTED


def test_match_case_holds_for_a_fields_text(library, cache):
    assert titles(library, "space_group = Pnma", match_case=True) == "CaTiO3"


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("formation_energy < -1", ["1 row is in kJ/mol"]),
        ("1 < band_gap < 2", ["1 row is not a number", "1 row is empty", "1 row does not have it"]),
        ("band_gap > 1 band_gap < 2", ["1 row is not a number", "1 row is empty", "1 row does not have it"]),
        ("stable = true", ["1 row is not true or false", "2 rows do not have it"]),
        ("band_gap > 1 OR formation_energy < -1.5 element:Ti", []),
        ("space_group = Pnma", []),
        ("-formation_energy < -1", ["1 row is in kJ/mol"]),
    ],
)
def test_what_cannot_be_compared_is_counted(library, cache, query, said):
    assert [text for _, text in counts(library, query)] == said


def test_a_row_that_neither_of_two_comparisons_can_judge_is_counted_by_both(library, cache):
    remarks = [remark for remark in library.left_out("formation_energy < -1 band_gap > 1") if remark.count]
    assert [remark.field for remark in remarks if titles(library, remark.query) == "ZnO"] == [
        "formation_energy",
        "band_gap",
    ]


def test_the_unit_of_bare_numbers_is_said_and_goes_by_their_size(library, home):
    library.add(write_discoveries(home, {"A": {"e": -1.9}, "B": {"e": -0.5}, "C": {"e": "-1870 meV"}}))
    assert (titles(library, "e < -1"), library.problems()) == (
        "A C",
        ["e: numbers without a unit are taken to be in eV"],
    )


def test_bare_numbers_are_not_taken_for_a_unit_of_another_size(library, home):
    library.add(write_discoveries(home, {"A": {"e": -1.9}, "B": {"e": -0.5}, "C": {"e": "-180 kJ/mol"}}))
    assert (titles(library, "e < -1"), counts(library, "e < -1")) == ("A", [("e", "1 row is in kJ/mol")])


@pytest.mark.parametrize(
    ("name", "unit"), [("density_g_cm3", "g/cm³"), ("capacity_mAh_g", "mAh/g"), ("e_eV_per_atom", "eV/atom")]
)
def test_a_unit_in_a_fields_name_keeps_its_denominator(library, home, name, unit):
    library.add(write_discoveries(home, {"A": {name: 5}, "B": {name: 3}}))
    assert (titles(library, f"{name} > 4 {unit}"), counts(library, f"{name} > 4 {unit}")) == ("A", [])


def test_a_text_compared_with_a_field_of_booleans_is_pointed_out(library, home):
    library.add(write_discoveries(home, {"A": {"stable": True}}))
    assert library.search("stable = yes") == []
    assert library.problems() == ["stable: “yes” is text, and this field holds only boolean values"]


def test_a_name_that_no_record_has_stays_text(library, cache, home):
    (home / "n.md").write_text("- keep tolerance < 1\n", encoding="utf-8")
    library.add(home / "n.md")
    assert one(library, "tolerance < 1").text == "keep tolerance < 1"


def test_a_field_is_text_again_once_no_record_has_it(library, cache):
    library.delete(*library.search("has:hull"))
    assert library.why_no_hits("hull < 1")[0].startswith("no record has a field “hull”")


def test_an_edit_is_compared_at_once(library, cache):
    library.edit(one(library, "GaN"), set={"band_gap": 1.1})
    assert titles(library, "band_gap < 1.7") == "Co3O4 GaN"


def test_json_inside_an_entry_is_compared(library, home):
    run(deepcrew_file(path := home / "memory.json").store("run 1", json.dumps({"loss": 0.25})))
    library.add(path, "deepcrew-file")
    assert (titles(library, "loss < 0.3"), titles(library, "loss > 0.3")) == ("run 1", "")


def test_a_long_text_is_compared_whole(library, home):
    library.add(write_discoveries(home, {"A": {"note": "x" * 80 + "a"}, "B": {"note": "x" * 80 + "b"}}))
    assert titles(library, f"note = {'X' * 80}b") == "B"


def test_element_finds_the_compounds_that_a_note_names(library, home):
    (home / "n.md").write_text("- LiCoO₂ degrades\n- CO gas, and Co-authors\n- Compare CuO\n", encoding="utf-8")
    library.add(home / "n.md")
    assert one(library, "element:Co").text == "LiCoO₂ degrades"


# Each value is drawn together with what it means, so that the naive scan shares no parsing with Memdesk.
NUMBERS = st.integers(-12, 12).map(lambda quarters: Fraction(quarters, 4))
VALUES = st.one_of(
    NUMBERS.map(lambda n: (float(n), ("number", n))),
    NUMBERS.map(lambda n: (f"{float(n)} eV", ("number", n))),
    NUMBERS.map(lambda n: (f"{n * 1000} meV", ("number", n))),
    NUMBERS.map(lambda n: ({"value": float(n), "unit": "eV"}, ("number", n))),
    NUMBERS.map(lambda n: (f"{float(n)} kJ/mol", ("foreign", n))),
    st.sampled_from(["Pnma", "PNMA", "Müller", "muller", "N/A"]).map(
        lambda t: (t, ("text", t.lower().replace("ü", "u")))
    ),
    st.booleans().map(lambda flag: (flag, ("boolean", flag))),
    st.just((None, ("null", None))),
)
SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "!=": operator.ne}
NAMES = st.sampled_from(["gap_eV", "hull_eV"])
WORDS = {"pnma": ("text", "pnma"), "Muller": ("text", "muller"), "true": ("boolean", True), "null": ("null", None)}
COMPARISONS = st.one_of(
    st.tuples(
        NAMES,
        st.sampled_from(list(SIGNS)),
        NUMBERS.flatmap(
            lambda n: st.tuples(st.sampled_from([f"{float(n)}", f"{n * 1000} meV"]), st.just(("number", n)))
        ),
    ),
    st.tuples(NAMES, st.sampled_from(["=", "!="]), st.sampled_from(list(WORDS.items()))),
)
QUERIES = st.lists(st.lists(st.tuples(st.booleans(), COMPARISONS), min_size=1, max_size=2), min_size=1, max_size=2)


def verdict(row, comparison):
    """True, False, or None if the row cannot be judged."""
    name, sign, (_, wanted) = comparison
    if name not in row:
        return None
    meant = row[name][1]
    if wanted[0] in ("text", "null"):
        return SIGNS[sign](meant, wanted)
    return SIGNS[sign](meant[1], wanted[1]) if meant[0] == wanted[0] else None


def spelled(groups):
    return " ".join(
        " OR ".join(f"{'-' * negated}{name} {sign} {value}" for negated, (name, sign, (value, _)) in group)
        for group in groups
    )


@pytest.mark.slow
@settings(max_examples=12, derandomize=True, database=None, deadline=None)
@given(st.lists(st.dictionaries(NAMES, VALUES), min_size=4, max_size=12), st.lists(QUERIES, min_size=6, max_size=6))
def test_field_filters_agree_with_a_naive_scan(rows, queries):
    """Each row is stored as a discovery and as a message, since the index keeps their fields in different ways."""
    rows = [{"gap_eV": (1.0, ("number", 1)), "hull_eV": (0.0, ("number", 0))}, *rows]
    stored = [{"n": number, **{name: value for name, (value, _) in row.items()}} for number, row in enumerate(rows)]
    with tempfile.TemporaryDirectory() as name, Library(Path(name, "own")) as library:
        library.add(write_discoveries(Path(name), {f"row{row['n']}": row for row in stored}))
        agents_session(Path(name, "s.db"), "s", [{"role": "user", "content": "hello", **row} for row in stored])
        library.add(Path(name, "s.db"))

        def found(query, kind):
            records = [record for record in library.search(query, 0) if record.kind == kind]
            return {record.fields.get("properties", record.fields)["n"] for record in records}

        for groups in queries:
            passing = {
                number
                for number, row in enumerate(rows)
                if all(any(bool(verdict(row, c)) != negated for negated, c in group) for group in groups)
            }
            assert found(spelled(groups), "discovery") == found(spelled(groups), "message") == passing, spelled(groups)
            _, comparison = groups[0][0]
            if comparison[2][1][0] in ("number", "boolean"):
                remarks = [each for each in library.left_out(spelled([[(False, comparison)]])) if each.count]
                listed = [number for remark in remarks for number in found(remark.query, "discovery")]
                assert sorted(listed) == [n for n, row in enumerate(rows) if verdict(row, comparison) is None]
                assert [remark.count for remark in remarks] == [len(library.search(r.query, 0)) for r in remarks]


def test_a_messages_text_field_is_found_however_it_is_nested(library, home):
    fields = [{"meta": {"by": "Ana"}}, {"meta.by": "ana"}, {"meta": {"by": ["Tom", "Aña"]}}, {"meta": {"by": "Anabel"}}]
    agents_session(home / "s.db", "s", [{"role": "user", "content": str(n), **own} for n, own in enumerate(fields)])
    library.add(home / "s.db")
    assert sorted(record.text for record in library.search("by = ana")) == ["0", "1", "2"]
