import pytest

from tests.support.discoveries import write_discoveries


def test_a_query_may_start_with_a_dash(memdesk, crystalyse):
    assert len(memdesk("search", "-2.45", "--json").objects) == 2
    assert len(memdesk("search", "--limit", "0", "-2.45", "-kind:insight", "--json").objects) == 1


def test_a_filter_that_cannot_match_says_so(memdesk, crystalyse):
    assert len(memdesk("search", "kind:discoveries after:0001-01-01").out.splitlines()) == 8
    assert "the kinds are" in memdesk("search", "kind:banana").err


def test_the_limit_is_50_and_0_is_none(memdesk, crystalyse):
    assert [len(memdesk("search", "", *limit).out.splitlines()) for limit in ([], ["--limit=3"], ["--limit", "0"])] == [
        50,
        3,
        110,
    ]


def test_a_broken_store_is_named_and_the_others_still_answer(memdesk, crystalyse):
    (crystalyse / "discoveries.json").write_text("{", encoding="utf-8")
    result = memdesk("search", "heusler")
    assert (result.status, len(result.out.splitlines())) == (0, 1)
    assert "discoveries.json is not valid JSON" in result.err


def test_a_record_has_its_keys_in_order(found, crystalyse):
    keys = "id kind format store collection title text time user role fields tags comment time_source"
    assert " ".join(found("CoO2 kind:discovery")) == keys


@pytest.mark.parametrize("split", [False, True], ids=["one argument", "several"])
def test_a_comparison_filters_discoveries(memdesk, crystalyse, split):
    def energies(*query):
        records = memdesk("search", *query, "--json").objects
        return {record["title"]: record["fields"]["properties"].get("formation_energy", 0) for record in records}

    every, query = energies("kind:discovery"), "kind:discovery formation_energy < -1"
    below = energies(*(query.split() if split else [query]))
    assert below == {name: energy for name, energy in every.items() if energy < -1}
    assert 0 < len(below) < len(every)


def test_loose_answers_a_question_and_gives_scores(memdesk, notes):
    notes("Maya moved here from Sweden", "The kiln is hot")
    (hit,) = memdesk("search", "Who moves from Sweden?", "--loose", "--json").objects
    assert (hit["text"], hit["score"] > 0) == ("Maya moved here from Sweden", True)


def test_what_a_comparison_leaves_out_goes_to_standard_error(memdesk, home):
    memdesk("add", write_discoveries(home))
    result = memdesk("search", "formation_energy", "<", "-1", "--json")
    assert (result.status, len(result.objects)) == (0, 3)
    assert "1 row is in kJ/mol. To list them, search for: has:formation_energy:kJ/mol" in result.err


def test_an_export_says_what_its_query_leaves_out(memdesk, home):
    memdesk("add", write_discoveries(home))
    assert "1 row is not a number" in memdesk("export", home / "out.csv", "--query", "band_gap > 1").err


def test_hidden_characters_are_shown_to_a_person_and_kept_for_a_program(memdesk, notes, found):
    notes("Order from Ven\u200bdorQ")
    assert "Ven⟦U+200B⟧dorQ" in memdesk("search", "order").out
    assert found("order")["text"] == "Order from Ven\u200bdorQ"
