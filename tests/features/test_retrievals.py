"""The log of retrievals: what fills it, what bounds it, and what follows a record."""

from datetime import datetime, timedelta

import pytest

from memdesk import Library, NotFoundError
from memdesk.agents import DiscoveryCache, FileMemoryProvider, ResearchTools
from memdesk.history import retrievals
from memdesk.hook import reports
from tests.support.frameworks import run
from tests.support.helpers import change_json, forget, one


@pytest.fixture
def provider(library, home):
    memory = FileMemoryProvider(home / "lab/.deepcrew/memory.json")
    run(memory.store("furnace", "It reaches 900 degrees"))
    library.add(home)
    return memory


def test_a_drop_in_store_records_what_it_found_and_what_it_did_not(library, provider):
    run(provider.search("reaches")), run(provider.retrieve("furnace")), run(provider.search("kiln"))
    record = one(library, "900")
    assert [(each.call, each.query, each.records) for each in library.retrievals()] == [
        ("FileMemoryProvider.search", "kiln", ()),
        ("FileMemoryProvider.retrieve", "furnace", (record.id,)),
        ("FileMemoryProvider.search", "reaches", (record.id,)),
    ]
    assert (library.times_given(record), len(library.retrievals(record, limit=1))) == (2, 1)
    assert library.retrievals(record)[0].excerpts == ("furnace: It reaches 900 degrees",)
    with pytest.raises(NotFoundError):
        library.retrievals("0123456789abcdef")


def test_two_memdesks_take_in_a_report_once(library, provider, monkeypatch):
    run(provider.search("reaches"))
    with monkeypatch.context() as patch, Library() as other:
        patch.setattr(reports.Reports, "discard", lambda *_, **__: None)
        other.stores()
    assert (len(library.retrievals()), library.times_given(one(library, "900"))) == (1, 1)


def test_a_tools_reading_is_on_the_record_and_follows_its_edit(library, crystalyse):
    with ResearchTools(crystalyse) as tools:
        tools.search_memory("Anneal")
    library.edit(one(library, "kind:note Anneal"), text="Quench instead")
    edited = one(library, "kind:note Quench")
    assert ([each.call for each in library.retrievals(edited)], library.times_given(edited)) == (["search_memory"], 1)


@pytest.mark.slow
def test_a_note_that_is_edited_before_its_retrieval_is_taken_in_keeps_it(agent, library):
    program = agent("obeying", "from crystalyse.memory import CrystaLyseMemory", "memory = CrystaLyseMemory()")
    program.ask("memory.save_to_memory('Anneal slowly')")
    note = one(library, "Anneal")
    program.ask("memory.search_memory('anneal')")
    library.edit(note, text="Quench instead")
    assert library.times_given(one(library, "Quench")) == 1


@pytest.mark.slow
def test_a_hooked_read_counts_as_use(agent, library, crystalyse):
    long_ago = (datetime.now() - timedelta(days=400)).isoformat()
    change_json(crystalyse / "discoveries.json", lambda cache: cache["LiCoO2"].update(timestamp=long_ago))
    assert "LiCoO2" in [record.title for record in library.expired(30)]
    agent("obeying", "from crystalyse.memory import DiscoveryCache", "DiscoveryCache().get_cached_result('LiCoO2')")
    assert "LiCoO2" not in [record.title for record in library.expired(30)]
    assert len(library.sources()) == 2  # the folder once, and the run


def test_the_log_is_bounded_and_the_count_is_not(library, provider, monkeypatch):
    monkeypatch.setattr(retrievals, "MOST_BYTES", 10_000)
    for number in range(100):
        run(provider.search("reaches"[: 1 + number % 7]))
    kept = library.retrievals(limit=None)
    assert (5 < len(kept) < 40, kept[0].query, library.times_given(one(library, "900"))) == (True, "re", 100)


def test_reports_that_wait_too_long_are_dropped_with_a_word(library, provider, monkeypatch, tmp_path):
    monkeypatch.setattr(reports, "MOST_BYTES", 100_000)
    for _ in range(1200):
        run(provider.search("reaches"))
    assert 50 < len(library.retrievals(limit=None)) < 400
    assert ["were not recorded" in problem for problem in library.problems()] == [True]


def test_a_damaged_file_of_reports_is_named_and_stops_nothing(library, crystalyse, tmp_path, capsys):
    (tmp_path / "memdesk/reports.db").write_text("damaged" * 1000)
    assert DiscoveryCache(crystalyse).get_cached_result("LiCoO2")["formula"] == "LiCoO2"
    assert capsys.readouterr().err.startswith("memdesk: retrievals are no longer recorded")
    assert library.search("LiCoO2")
    assert ["reports.db" in problem for problem in library.problems()] == [True]


def test_retrievals_follow_a_moved_folder(library, provider, home):
    run(provider.search("reaches"))
    library.stores()
    (home / "lab").rename(home / "moved")
    record = one(library, "900")
    assert [(each.store, each.records) for each in library.retrievals(record)] == [(record.store, (record.id,))]


def test_a_forgotten_text_leaves_the_log_and_a_running_agents_ram(agent, library, tmp_path):
    secret = "the vault opens with 7391-alpha"
    program = agent("obeying", "import deepcrew", "memory = deepcrew.InMemoryProvider()")
    program.ask(f"await memory.store('note', {'x' * 280 + secret + ' today'!r})")
    program.ask(f"await memory.search({secret!r})")
    assert forget(library, secret) == []
    files = [path for path in (tmp_path / "memdesk").rglob("*") if path.is_file()]
    assert [path.name for path in files if b"the vault" in path.read_bytes()] == []
    assert "vault" not in str([each.as_json() for each in library.retrievals()])
    assert "vault" not in program.ask("await memory.retrieve('note')")


def test_forgetting_names_an_ended_run_that_holds_the_text(agent, library):
    agent("deepcrew_agent").end()
    assert "until the run is removed" in forget(library, "900 degrees")[0]
    library.remove(library.runs()[0].location)
    assert forget(library, "900 degrees") == []
