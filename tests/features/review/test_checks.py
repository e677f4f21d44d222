import json

import pytest

from tests.support.facts import KEY, facts_in
from tests.support.frameworks import (
    agents_session,
    crystalyse_memory,
    deepcrew_file,
    definable_adds,
    record_episode,
    run,
)
from tests.support.helpers import change_json


def found(library, check):
    return [finding for finding in library.check() if finding.check == check]


def fix(library, finding, keep=None):
    return library.apply(library.fix(finding, keep=keep))


@pytest.mark.parametrize(
    ("check", "first", "second", "expected"),
    [
        ("duplicate", "The user prefers LiCoO2 cathodes", "User prefers LiCoO₂ cathodes.", True),
        ("duplicate", "The shift is 2.45 eV", "The shift is -2.45 eV", False),
        ("duplicate", "The buffer is 5 mM", "The buffer is 5 mm", False),
        ("duplicate", "The user likes plots", "The user does not like plots", False),
        ("duplicate", "Relaxed it with PBE", "Relaxed it with HSE", False),
        ("duplicate", "Measured on 2026-01-02", "Measured on 2026-01-03", False),
        ("conflict", "The band gap of ZnO is 3.3 eV", "ZnO has a band gap of 2.1 eV", True),
        ("conflict", "The band gap of ZnO is 3.3 eV", "The band gap of ZnO is 3300 meV", False),
        ("conflict", "The PBE band gap of ZnO is 0.8 eV", "The HSE band gap of ZnO is 2.5 eV", False),
        ("conflict", "The band gap of ZnO is 3.3 eV", "The band gap of GaN is 3.4 eV", False),
        ("duplicate", "The lattice constant of GaAs is 5.653 Å", "GaAs has a lattice constant of 5.653 Å", True),
        ("duplicate", "Run 4 converged ✅", "Run 4 converged ❌", False),
        ("duplicate", "The offset is -.5 eV", "The offset is 5 eV", False),
        ("duplicate", "Use x != 0 here", "Use x = 0 here", False),
        ("duplicate", "Measured 3.3 eV (2024-01-02)", "Measured 3.3 eV (2025-06-02)", False),
        ("conflict", "The pH of the buffer is 7.4", "The buffer has a pH of 8.5", True),
        ("conflict", "The user's citation style is APA", "The user's citation style is IEEE", True),
        ("conflict", "Compound 4 is soluble in water", "Compound 4 is not soluble in water", True),
        ("conflict", "Sample 4 is annealed", "Sample 5 is annealed", False),
        ("secret", json.dumps({"out": json.dumps({"key": KEY})}), "nothing", True),
        ("secret", "10.1038/s41586-020-2649-2 BSYNRYMUTXBXSQ-UHFFFAOYSA-N", "nothing", False),
        ("secret", "123e4567-e89b-12d3-a456-426614174000", "commit 9fceb02d0ae598e95dc970b74767f19372d61af8", False),
    ],
)
def test_pairs(library, home, check, first, second, expected):
    facts_in(home / "facts.db", [first, second])
    library.add(home)
    assert len(findings := found(library, check)) == expected
    assert KEY[10:] not in str(findings)


def test_another_users_fact_is_no_duplicate(library, home):
    for user in ("ana", "ben"):
        facts_in(home / "facts.db", ["Prefers SI units always"], user)
    library.add(home)
    assert library.check() == []


def test_a_note_corrects_a_discovery_and_lines_past_the_cut_are_unseen(library, home):
    memory = crystalyse_memory(home / ".crystalyse")
    memory.save_discovery("ZnO", {"band_gap": 3.3, "density": 5.6})
    memory.save_to_memory("The band gap of ZnO is 2.1 eV", "Important Notes")
    (notes := home / ".deep/memory/main/MEMORY.md").parent.mkdir(parents=True)
    notes.write_text("".join(f"- fact {number}\n" for number in range(230)))
    library.add(home)
    fix(library, *found(library, "conflict"), keep=library.search("ZnO kind:note")[0].id)
    cached = crystalyse_memory(home / ".crystalyse").get_cached_discovery("ZnO")
    assert cached["properties"] == {"band_gap": 2.1, "density": 5.6}
    assert 30 in [len(finding.records) for finding in found(library, "unseen")]


def test_a_bom_is_repaired_and_undo_brings_it_back(library, home):
    run(deepcrew_file(path := home / ".deepcrew/m.json").store("gap", "3.2 eV"))
    path.write_bytes(broken := b"\xef\xbb\xbf" + path.read_bytes())
    library.add(home)
    fix(library, *found(library, "damaged"))
    assert (run(deepcrew_file(path).retrieve("gap")), found(library, "damaged")) == ("3.2 eV", [])
    library.undo()
    assert path.read_bytes() == broken


@pytest.mark.parametrize(
    "damage",
    [lambda data: data.rstrip(), lambda data: data.replace(b"\n", b"", 1), lambda data: data + data[:30]],
    ids=["no final newline", "glued", "cut off"],
)
def test_repaired_lines_load_in_definable(library, home, damage):
    definable_adds(home / "memory", {"role": "user", "content": "one"}, {"role": "user", "content": "two"})
    library.add(home)
    (path,) = home.glob("memory/**/*.jsonl")
    path.write_bytes(damage(path.read_bytes()))
    fix(library, *found(library, "damaged"))
    entries, _ = definable_adds(home / "memory", {"role": "user", "content": "three"})
    assert [entry.content for entry in entries] == ["one", "two", "three"]


def test_a_call_without_its_result_is_damage_unless_it_may_be_running(library, home):
    call = {"type": "function_call", "call_id": "c1", "name": "look", "arguments": "{}"}
    agents_session(path := home / "s.db", "s", [{"role": "user", "content": "go"}, call])
    library.add(home)
    assert found(library, "damaged") == []
    agents_session(path, "s", [{"role": "user", "content": "again"}])
    fix(library, *found(library, "damaged"))
    assert [item["content"] for item in agents_session(path, "s")] == ["go", "again"]


def test_answers_to_different_questions_do_not_conflict(library, home):
    for question, answer in (("Fire BaTiO3?", "Start near 1100 °C."), ("Fire BaZrS3?", "Start near 600 °C.")):
        run(record_episode(deepcrew_file(home / ".deepcrew/m.json"), question, answer))
    library.add(home)
    assert (len(library.search("start near")), library.check()) == (2, [])


def test_placeholders_that_crowd_out_a_note_are_deleted(library, home):
    memory = crystalyse_memory(home / ".crystalyse")
    for number in range(3):
        memory.save_to_memory(f"Interest {number}", "Research Interests")
    library.add(home)
    assert "Interest 2" not in memory.get_context_for_agent()
    fix(library, next(finding for finding in found(library, "unseen") if finding.fix))
    assert all(f"Interest {n}" in crystalyse_memory(home / ".crystalyse").get_context_for_agent() for n in range(3))


def test_an_old_discovery_has_expired_unless_it_is_pinned(library, home):
    crystalyse_memory(home / ".crystalyse").save_discovery("ZnO", {"band_gap": 3.3})
    change_json(
        home / ".crystalyse/discoveries.json",
        lambda cache: cache["ZnO"].update(timestamp="2001-01-01T00:00:00", cached_at="2001-01-01 00:00:00"),
    )
    library.add(home)
    (finding,) = found(library, "expired")
    library.pin(*finding.records)
    assert found(library, "expired") == []
