"""The real Crystalyse writes, Memdesk edits, and Crystalyse reads the edit back."""

import pytest

from memdesk import InvalidEditError
from tests.support.frameworks import crystalyse_memory, crystalyse_profiles
from tests.support.helpers import one


@pytest.fixture
def folder(home, library):
    folder = home / ".crystalyse"
    memory = crystalyse_memory(folder)
    memory.save_discovery("LiCoO2", {"formation_energy": -2.45, "application": "cathode", "a.b": 1})
    memory.save_discovery("TiO2", {"band_gap_eV": float("nan")})
    memory.save_to_memory("LiCoO₂ is the reference")
    crystalyse_memory(folder).generate_weekly_summary()
    library.add(folder)
    return folder


def properties(folder, formula):
    return crystalyse_memory(folder).get_cached_discovery(formula)["properties"]


def test_a_corrected_discovery_is_read_back(library, folder):
    library.edit(one(library, "kind:discovery CoO2"), set={"properties.formation_energy": -2.14, "properties.a.b": 2})
    assert properties(folder, "LiCoO2") == {"formation_energy": -2.14, "application": "cathode", "a.b": 2}


def test_a_property_can_be_set_by_the_name_that_is_shown(library, folder):
    library.edit(one(library, "kind:discovery CoO2"), set={"formation_energy": -2.14, "band_gap": 2.7})
    assert properties(folder, "LiCoO2") == {
        "formation_energy": -2.14,
        "application": "cathode",
        "a.b": 1,
        "band_gap": 2.7,
    }


def test_added_renamed_and_deleted_discoveries_are_read_back(library, folder):
    library.new(folder / "discoveries.json", '{"band_gap_eV": 1.8}', key="BaZrS3")
    library.edit(one(library, "kind:discovery CoO2"), set={"formula": "LiNiO2"})
    library.delete(one(library, "kind:discovery TiO2"))
    memory = crystalyse_memory(folder)
    assert [memory.get_cached_discovery(formula) for formula in ("LiCoO2", "TiO2")] == [None, None]
    assert properties(folder, "LiNiO2")["formation_energy"] == -2.45
    assert "- BaZrS3 (cached at" in memory.get_context_for_agent()
    assert "BaZrS3" in memory.generate_weekly_summary()


def test_a_new_discovery_never_replaces_one(library, folder):
    with pytest.raises(InvalidEditError, match="already has “LiCoO2”"):
        library.new(folder / "discoveries.json", "{}", key="LiCoO2")
    with pytest.raises(InvalidEditError, match="timestamp must be text"):
        library.edit(one(library, "kind:discovery CoO2"), set={"timestamp": None})


def test_notes_are_read_back_in_their_sections(library, folder):
    path = folder / "memory_default.md"
    library.edit(one(library, "kind:note CoO2"), text="LiNiO₂ is the reference")
    library.delete(*library.search('kind:note "Add your preferred" OR "Add target" OR "Add any constraints"'))
    library.new(path, "Sodium conductors", key="Research Interests")
    library.new(path, "Order argon", key="Supplies")
    memory = crystalyse_memory(folder)
    assert memory.search_memory("LiCoO₂") == []
    assert "- LiNiO₂ is the reference" in memory.search_memory("is the reference")
    assert "**Research Interests:**\n- Sodium conductors (" in memory.get_context_for_agent()
    memory.save_to_memory("And nitrogen", "Supplies")
    assert [record.title for record in library.search("argon OR nitrogen")] == ["Supplies", "Supplies"]


def test_an_edited_insight_is_given_to_the_agent(library, folder):
    record = one(library, "kind:insight formation_energy")
    assert (record.title.split()[0], record.user, record.time is not None) == ("LiCoO2", "default", True)
    library.edit(one(library, '"discovery rate"'), text="**Discovery rate:** slow")
    assert "**Discovery rate:** slow" in crystalyse_memory(folder).get_context_for_agent()


def test_profiles_are_read_back_and_never_given_a_field_that_drops_them(library, folder):
    place = folder / "user_preferences"
    profiles = crystalyse_profiles(place)
    profiles.get_or_create_profile("ana")
    profiles._save_profiles()
    library.edit(one(library, "kind:profile"), set={"preferred_mode": "rigorous"})
    library.new(place / "user_profiles.json", '{"speed_preference": 0.9}', key="ben")
    for wrong, why in (
        ({"mood": 1}, "no field mood"),
        ({"speed_preference": 7}, "from 0 to 1"),
        ({"successful_modes": {"a": 3}}, "lists of numbers"),
    ):
        with pytest.raises(InvalidEditError, match=why):
            library.edit(one(library, "user:ana"), set=wrong)
    loaded = crystalyse_profiles(place).profiles
    assert (loaded["ana"].preferred_mode, loaded["ben"].speed_preference) == ("rigorous", 0.9)
