"""The runs that Crystalyse's provenance handler records."""

import json
import re

import pytest

from memdesk.model.values import leaves, with_value
from tests.frameworks.cases import RUN
from tests.frameworks.test_transcripts import append, session, titles
from tests.support.crystalyse_run import ENERGY, GAP, Run
from tests.support.frameworks import crystalyse_memory
from tests.support.helpers import one, store_at


@pytest.fixture
def run(library, home):
    made = Run(home / "lab")
    library.add(home / "lab")
    return made


@pytest.fixture
def recorded(library, sample):
    library.add(folder := sample("crystalyse-run"))
    return folder / RUN


def messages(library):
    return sorted(library.search("kind:message", 0), key=lambda record: record.position)


def test_a_run_is_followed_as_it_goes_and_its_material_keeps_its_id(library, run):
    run.call("fc_aaaaaaaa1", ENERGY)
    early = one(library, "kind:discovery")
    run.call("fc_bbbbbbbb2", GAP)
    run.answer("LiCoO₂ is promising.")
    run.handler.finalize()  # the chat does so a second time
    assert [(each.title or each.role, each.text.partition("\n")[0]) for each in messages(library)] == [
        ("calculate_formation_energy", ""),
        ("tool", "formation_energy: -2.137"),
        ("estimate_band_gap", ""),
        ("tool", "band_gap_ev: 2.71"),
        ("assistant", "LiCoO₂ is promising."),
    ]
    material = one(library, "kind:discovery formation_energy < -2 band_gap > 2")
    assert (material.id, material.title, material.fields["composition"]) == (early.id, "LiCoO2", "CoLiO2")
    assert (library.problems(), library.skipped()) == ([], [])


def test_an_output_that_was_overwritten_is_not_shown_as_another_calls(library, run):
    run.call("fc_0958311", {"note": "the first"})
    run.call("fc_0958322", {"note": "the second"})
    first, second = (each for each in messages(library) if each.role == "tool")
    assert (first.text, "a later call's output" in first.notice, second.text) == ("", True, "note: the second")


def test_a_material_comes_from_the_results_that_gave_it(library, run):
    run.call("fc_aaaaaaaa1", ENERGY | {"composition": "NaFeO2"})
    run.call("fc_bbbbbbbb2", ENERGY)
    run.call("fc_cccccccc3", GAP)
    run.answer("Done.")
    origins = library.origin(one(library, "kind:discovery LiCoO2"), 2)
    assert [(each.call, each.link.basis, each.certain) for each in origins] == [
        ("fc_bbbbbbbb2", "result", True),
        ("fc_cccccccc3", "result", True),
    ]


def test_a_cached_discovery_is_traced_to_a_run_in_another_source(library, crystalyse, run):
    run.call("fc_aaaaaaaa1", {"generated_structures": [], "analysis_mode": "creative", "KSbSe2": {"energy": -0.8607}})
    crystalyse_memory(crystalyse).save_discovery("KSbSe2", {"energy": -0.8607})
    best = library.origin(one(library, "kind:discovery KSbSe2"))[0]
    assert (best.store, best.role) == (str(run.events), "tool")


def test_the_query_and_clarifications_of_later_releases_are_the_conversation(library, run):
    run.handler.event_logger.log("user_query", {"query": "Find a cathode"})
    run.handler.event_logger.log("clarification", {"question": "For which ion?", "answer": "Sodium"})
    run.handler.event_logger.log("enriched_query", {"query": "Find a cathode for sodium"})
    assert [each[0] for each in session(library, run.events)] == ["user", "assistant", "user", "injected text"]
    assert titles(library) == ["Find a cathode · crystalyse_creative_20261104_140000"]


def test_a_bundle_holds_what_lay_beside_the_events(library, recorded, tmp_path):
    before = sorted(session(library, recorded))
    library.export(tmp_path / "out.zip")
    (copy,) = library.restore(tmp_path / "out.zip", tmp_path / "restored")
    library.add(copy)
    assert sorted(session(library, copy)) == before


def test_review_offers_nothing_for_materials_that_runs_repeat_or_that_are_old(library, home, recorded):
    Run(home, "second").call("fc_aaaaaaaa1", ENERGY | {"formation_energy": -1.2})
    recorded.write_text(re.sub(r'"ts": "\d{4}', '"ts": "2020', recorded.read_text()))
    assert (len(library.search("kind:discovery")), library.check()) == (2, [])


def test_a_damaged_catalog_is_named_and_the_materials_stay(library, recorded):
    recorded.with_name("materials_catalog.json").write_text('{"materials": [')
    assert "materials_catalog.json is damaged" in store_at(library, recorded).warnings[0]
    assert one(library, "kind:discovery").fields["band_gap"] == 2.71


@pytest.mark.parametrize("odd", [None, 5, "x", [], [None], {}, {"type": []}], ids=repr)
def test_a_value_of_any_type_in_any_place_costs_no_other_event(library, recorded, odd):
    for path in (recorded.with_name("materials.jsonl"), recorded):
        lines = [json.loads(line) for line in path.read_text().splitlines()]
        places = [(line, place[:n]) for line in lines for place, _ in leaves(line) for n in (1, 2)]
        append(path, "".join(json.dumps(with_value(line, place, odd)) + "\n" for line, place in places))
    recorded.with_name("materials_catalog.json").unlink()
    assert store_at(library, recorded).problem is None
    assert one(library, "promising").role == "assistant"


def test_a_title_keeps_the_fractions_and_brackets_of_the_tools_spelling(library, home):
    formulas, run = ["Li0.5CoO2", "Ca(OH)2", "K4[Fe(CN)6]", "(NH4)2SO4", "LiFePO4"], Run(home / "other")
    for number, formula in enumerate(formulas):
        run.call(f"{number}-call-id", {**ENERGY, "composition": formula})
    library.add(home / "other")
    assert {record.title for record in library.search("kind:discovery")} == set(formulas)


def test_a_damaged_line_of_materials_is_named_where_no_catalog_makes_up_for_it(library, recorded):
    path = recorded.with_name("materials.jsonl")
    path.write_bytes(path.read_bytes()[:-20])
    assert store_at(library, recorded).warnings == ()
    recorded.with_name("materials_catalog.json").unlink()
    assert store_at(library, recorded).warnings == ("materials.jsonl has 1 damaged line, so materials may be missing",)
