import re
import shutil
from fractions import Fraction
from itertools import product
from math import comb
from pathlib import Path

import pytest

from memdesk.features.insights.significance import Counts, fisher_p
from tests.support.discoveries import discoveries, planted, properties_in, shuffled, write_discoveries
from tests.support.frameworks import crystalyse_memory

SAMPLES = Path(__file__).parents[2] / "samples"


def is_pnma(own):
    return own["space_group"] == "Pnma"


def has_gap(low, high):
    return lambda own: isinstance(own["band_gap"], float) and low <= own["band_gap"] < high


@pytest.fixture
def patterns(library, home):
    """The section on patterns, for a cache with these properties."""

    def of(properties):
        write_discoveries(home, properties)
        return library.insights(home).sections[1]

    return of


def texts(section):
    return [statement.text for statement in section.statements]


def test_a_pattern_gives_both_counts_and_leads_to_its_records(library, home):
    properties, memory = planted(discoveries(120), is_pnma, rates=(0.2, 0.85)), crystalyse_memory(home)
    for formula, own in properties.items():
        memory.save_discovery(formula, own)
    (pattern,) = library.insights(home).sections[1].statements
    good, bad = ([own for own in properties.values() if own["stable"] is stable] for stable in (True, False))
    assert re.fullmatch(
        rf"Successful discoveries more often have space_group “Pnma”: {sum(map(is_pnma, good))} of {len(good)} "
        rf"\(\d+%\), against {sum(map(is_pnma, bad))} of {len(bad)} others \(\d+%\); adjusted p < 0.001",
        pattern.text,
    )
    assert {library.show(id).title for id in pattern.records} == {f for f, own in properties.items() if is_pnma(own)}


@pytest.mark.parametrize(
    ("trait", "wording"),
    [
        (lambda own: "Se" in own["formula"], "more often contain Se:"),
        (lambda own: "Se" not in own["formula"], "less often contain Se:"),
        (lambda own: "solar" in own["applications"], "more often have “solar” in applications:"),
        (lambda own: own["lattice"]["a"] >= 5, r"more often have lattice.a of (4\.9|5|5\.1) Å or more:"),
        (has_gap(1, 2), r"more often have band_gap from (0\.[89]|1|1\.[12]) to below (1\.[89]|2|2\.[12]):"),
    ],
)
def test_a_planted_pattern_is_the_only_one_reported(patterns, trait, wording):
    (text,) = texts(patterns(planted(discoveries(400), trait)))
    assert re.search(wording, text)


@pytest.mark.slow
def test_with_the_labels_shuffled_there_is_no_pattern_in_19_runs_of_20(patterns):
    properties = planted(discoveries(200), is_pnma)
    assert "space_group “Pnma”" in texts(patterns(properties))[0]
    runs = [patterns(shuffled(properties, seed)) for seed in range(20)]
    assert sum(not run.statements for run in runs) >= 19
    assert re.search(r"No pattern: of \d{3} comparisons", runs[0].notes[1])


def test_the_test_allows_for_how_many_fields_were_tried(patterns):
    def cache(fields):
        return {
            f"run {n}": {"stable": n < 20, "annealed": n < 15 or n > 35}
            | {f"flag {field}": (n + field) % 2 == 0 for field in range(fields)}
            for n in range(40)
        }

    assert "annealed" in texts(patterns(cache(0)))[0]
    assert texts(patterns(cache(30))) == []


def test_no_constant_unit_or_restated_outcome_is_a_pattern(patterns):
    properties = planted(discoveries(200), lambda _: False)
    for number, own in enumerate(properties.values()):
        unit = "eV" if own["stable"] else "kJ"
        own |= {"energy_unit": unit, "units": {"energy": unit}, "unit_of_energy": unit, "job_id": number}
        own |= {"energy_above_hull": 0.0 if own["stable"] else 0.2} | ({"relaxed": True} if own["stable"] else {})
    section = patterns(properties)
    assert texts(section) == []
    assert "another way of stating the outcome: energy_above_hull" in section.notes[1]


def test_a_difference_of_units_is_no_difference_of_values(patterns):
    properties = planted(discoveries(200), lambda _: False)
    for number, own in enumerate(properties.values()):
        own["formation_energy"] = f"{-1000 - number * 10} meV" if own["stable"] else f"{-1 - number / 100:.2f} eV"
    assert texts(patterns(properties)) == []


def test_a_field_that_decides_the_outcome_is_reported_as_such(patterns):
    (text,) = texts(patterns(planted(discoveries(200), lambda own: own["lattice"]["a"] < 4.5, rates=(0, 1))))
    assert re.search("lattice.a below 4.5 Å: .* it may define it$", text)


def test_a_difference_that_follows_from_a_stronger_one_is_only_named(patterns):
    properties = planted(discoveries(400), is_pnma)
    for number, own in enumerate(properties.values()):
        own["tilted"] = is_pnma(own) or number % 8 == 0
    section = patterns(properties)
    assert ["space_group “Pnma”" in text for text in texts(section)] == [True]
    assert "follow from those above: in tilted" in section.notes[1]


def test_two_independent_patterns_are_both_reported(patterns):
    properties = planted(discoveries(500), is_pnma, rates=(0.45, 0.95))
    for number, own in enumerate(properties.values()):
        own["stable"] = own["stable"] and ("solar" in own["applications"] or number % 2 == 0)
    found = sorted(re.search("“(.*)”", text)[1] for text in texts(patterns(properties)))
    assert found == ["Pnma", "solar"]


@pytest.mark.parametrize(
    ("outcomes", "reason"),
    [
        ([True] * 30, "all of the discoveries succeeded"),
        ([True, True, False], "too few"),
        ([True, False, "likely", None], "Left out, for want of an outcome: 2"),
    ],
)
def test_without_a_contrast_it_says_why(patterns, outcomes, reason):
    section = patterns({f"Li{n + 2}O": {"stable": said, "energy": n} for n, said in enumerate(outcomes)})
    assert (texts(section), reason in " ".join(section.notes)) == ([], True)


def test_a_messy_cache_has_no_pattern_until_one_is_planted(library, home, patterns):
    shutil.copy(SAMPLES / "messy-cache/.crystalyse/discoveries.json", home)
    assert texts(library.insights(home).sections[1]) == []
    properties = properties_in(home / "discoveries.json")
    (text,) = texts(patterns(planted(properties, lambda own: "battery" in own.get("applications", ()), rates=(0, 1))))
    assert "more often have “battery” in applications" in text


def test_fishers_test_agrees_with_the_sum_of_exact_fractions():
    for with_trait, others_with in product(range(13), range(21)):
        holders = with_trait + others_with
        chances = [Fraction(comb(12, n) * comb(20, holders - n), comb(32, holders)) for n in range(holders + 1)]
        exact = min(1, 2 * min(sum(chances[: with_trait + 1]), sum(chances[with_trait:])))
        assert fisher_p(Counts(with_trait, 12, others_with, 20)) == pytest.approx(float(exact))


@pytest.mark.parametrize(
    ("even", "odd", "succeeded"),
    [
        ({"stable": True, "toxicity_status": "yes"}, {"stable": True, "toxicity_status": "no"}, "20 of 20"),
        ({"stability": "stable", "status": "completed"}, {"stability": "unstable", "status": "completed"}, "10 of 20"),
        ({"isStable": True}, {"isStable": False}, "10 of 20"),
        ({"stable": True, "air_stable": False}, {"stable": False, "air_stable": True}, "10 of 20"),
        ({"validation_status": "yes"}, {"validation_status": "no"}, "10 of 20"),
    ],
)
def test_only_a_field_that_states_the_outcome_counts_as_one(patterns, even, odd, succeeded):
    section = patterns({f"Li{number + 2}O": odd if number % 2 else even for number in range(20)})
    assert section.notes[0].startswith(succeeded)
