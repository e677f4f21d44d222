import pytest

from tests.support.discoveries import properties_in, write_discoveries


@pytest.fixture
def cache(memdesk, home):
    memdesk("add", path := write_discoveries(home))
    return path


def test_set_only_prints_its_plan_until_it_is_applied(memdesk, cache):
    (line,) = memdesk("set", "GaN", "band_gap=3.39", "--json").objects
    assert (line["action"], properties_in(cache)["GaN"]["band_gap"]) == ("edit", 3.4)
    assert memdesk("set", "GaN", "band_gap=3.39", "--apply").status == 0
    assert properties_in(cache)["GaN"]["band_gap"] == 3.39


def test_set_names_what_it_could_not_convert_and_fails(memdesk, cache):
    result = memdesk("set", "", "formation_energy", "--convert", "eV", "--apply")
    assert (result.status, "kJ/mol cannot be converted" in result.err, "ZnO" in result.err) == (1, True, True)
    assert properties_in(cache)["BaZrS3"]["formation_energy"] == -1.87


@pytest.mark.parametrize("arguments", [["band_gap"], ["band_gap=1", "--clear"]])
def test_set_needs_exactly_one_thing_to_do(memdesk, cache, arguments):
    assert memdesk("set", "GaN", *arguments).status == 2


def test_import_says_what_it_adds_and_changes(memdesk, cache, home):
    (home / "in.csv").write_text("Material,band_gap\nGaN,3.39\nMgO,7.8\n", encoding="utf-8")
    result = memdesk("import", home / "in.csv", cache, "--key", "material", "--json")
    assert [(line["title"], line["action"]) for line in result.objects] == [("GaN", "edit"), ("MgO", "add")]
    assert "1 to add, 1 to change" in result.err


def test_copy_moves_only_the_named_record(memdesk, cache, notes, found):
    path, identifier = notes("A note"), found("Co3O4")["id"]
    memdesk("copy", "element:Co", path, "--move", "--only", identifier, "--apply")
    assert (found("Co3O4")["kind"], found("LiCoO2")["kind"]) == ("note", "discovery")


def test_a_record_is_set_aside_listed_and_brought_back(memdesk, cache, found):
    memdesk("set-aside", identifier := found("GaN")["id"])
    assert [record["id"] for record in memdesk("set-aside", "--json").objects] == [identifier]
    memdesk("bring-back", identifier)
    assert (memdesk("set-aside").out, found("GaN")["id"]) == ("", identifier)


def test_a_label_takes_the_place_of_another_and_leaves_the_tags(memdesk, cache, found):
    memdesk("settings", "--labels", "Keep, drop")
    memdesk("tag", identifier := found("GaN")["id"], "--add", "paper")
    for label in ("keep", "drop"):
        memdesk("label", label, identifier)
    assert (sorted(found("GaN")["tags"]), memdesk("label", "good", identifier).status) == (["drop", "paper"], 1)
