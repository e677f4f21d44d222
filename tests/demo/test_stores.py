"""The demo's stores are written by Memdesk, so the real frameworks must be able to read them."""

from datetime import UTC, datetime

from memdesk.demo.stores import write_demo
from tests.support.frameworks import (
    agents_session,
    crystalyse_memory,
    crystalyse_profiles,
    deepcrew_file,
    definable_adds,
    lauren_store,
    load_episodes,
    load_playbook,
    pydantic_messages,
    run,
)


def test_each_framework_reads_its_stores(home):
    write_demo(home)
    provider = deepcrew_file(home / ".deepcrew/memory.json")
    database, session = home / "cell-testing/agent_memory.db", next(home.glob("diffraction/*/sessions/*/messages.json"))
    assert crystalyse_memory(home / ".crystalyse").get_cached_discovery("LiCoO2")["properties"]["band_gap"] == 2.7
    assert list(crystalyse_profiles(home / ".crystalyse/user_preferences").profiles) == ["default"]
    assert (
        len(agents_session(home / ".crystalyse/sessions/cathode_screening_rigorous.db", "cathode_screening_rigorous"))
        == 12
    )
    assert (len(run(load_episodes(provider))), len(run(load_playbook(provider, "planner")))) == (5, 3)
    assert len(definable_adds(home / "literature/.definable/memory.db", session="cycling-review", user="amara")[0]) == 8
    assert len(lauren_store("SQLiteUserMemoryStore", database, lambda store: store.list("kenji"))) == 5
    assert (
        len(lauren_store("SQLiteConversationStore", database, lambda store: store.load("cell-fading"))["messages"]) == 6
    )
    assert len(pydantic_messages().validate_json(session.read_bytes())) == 4


def test_its_dates_span_the_three_months_before_today(home, library):
    write_demo(home)
    library.add(home)
    ages = [(datetime.now(UTC) - record.time).days for record in library.search("", 0) if record.time]
    assert 0 <= min(ages) <= 1
    assert 86 <= max(ages) <= 92
