"""The drop-in stores against the classes that they stand in for."""

import asyncio
import json
import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memdesk import StoreError
from memdesk.agents import DiscoveryCache, FileMemoryProvider
from tests.support.frameworks import deepcrew_file, load, load_episodes, record_episode, run
from tests.support.helpers import ROOT, in_second_process, one

WORDS = st.text("aAb:é🧪\n", max_size=3)


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.just("store"), WORDS, WORDS)
        | st.tuples(st.just("retrieve"), WORDS)
        | st.tuples(st.just("search"), WORDS, st.integers(0, 3))
        | st.just(("clear",))
    )
)
def test_the_provider_gives_deepcrews_results_and_bytes(calls):
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "a/ours.json"), Path(folder, "b/theirs.json")
        ours, theirs = FileMemoryProvider(paths[0]), deepcrew_file(paths[1])
        for name, *arguments in calls:
            assert run(getattr(ours, name)(*arguments)) == run(getattr(theirs, name)(*arguments))
        assert len({(path.read_bytes(), path.stat().st_mode) if path.exists() else None for path in paths}) == 1


def test_the_cache_gives_crystalyses_results_and_bytes(home):
    ours, theirs = DiscoveryCache(home / "a"), load("crystalyse.memory.discovery_cache").DiscoveryCache(home / "b")

    def timeless(value):
        return re.sub(r"\d{4}-\d\d-\d\d[ T][\d:.]+", "", value if isinstance(value, str) else json.dumps(value))

    def results(cache):
        for formula, properties in (
            ("LiCoO2", {"e": -2.45}),
            ("TiO₂", {"gap": float("nan"), "by": ["é"]}),
            ("LiCoO2", {"e": 1}),
        ):
            cache.save_result(formula, properties)
        cache.export_cache(cache.cache_dir / "export.json")
        found = [
            cache.get_cached_result("LiCoO2"),
            cache.get_cached_result("x"),
            cache.search_similar("O"),
            cache.search_similar("É", 1),
        ]
        found += [
            cache.get_recent_discoveries(1),
            cache.get_statistics()["total_entries"],
            cache.cache_file.read_text(),
        ]
        cache.clear_cache()
        found.append(cache.cache_file.read_text())
        cache.import_cache(cache.cache_dir / "export.json")
        return list(map(timeless, [*found, cache.cache_data]))

    assert results(ours) == results(theirs)
    assert {name for name in dir(theirs) if not name.startswith("_")} <= set(dir(ours))


def test_an_edit_is_seen_at_once_and_survives_the_next_write(library, home):
    provider, cache = FileMemoryProvider("~/.deepcrew/m.json"), DiscoveryCache()
    run(record_episode(provider, "one"))
    cache.save_result("LiCoO2", {"e": -2.45})
    assert cache.get_cached_result("LiCoO2")["properties"] == {"e": -2.45}
    library.add(home)
    library.edit(one(library, "kind:episode"), text="corrected")
    library.edit(one(library, "CoO2"), set={"e": -2.14})
    run(record_episode(provider, "two"))
    cache.save_result("TiO2", {})
    assert [episode.response for episode in run(load_episodes(provider))] == ["corrected", "answer"]
    assert cache.get_cached_result("LiCoO2")["properties"] == {"e": -2.14}
    assert library.overwritten() == []


def test_they_need_nothing_of_memdesks_own(home, tmp_path):
    DiscoveryCache().save_result("TiO2", {})
    assert not (tmp_path / "memdesk").exists()
    assert [path.name for path in (home / ".crystalyse").iterdir()] == ["discoveries.json"]


def test_a_damaged_file_or_a_value_that_is_no_json_costs_nothing(home):
    cache = DiscoveryCache()
    cache.save_result("TiO2", {})
    whole = cache.cache_file.read_bytes()
    with pytest.raises(TypeError):
        cache.save_result("X", {"set": {1}})
    assert cache.cache_file.read_bytes() == whole
    cache.cache_file.write_bytes(whole[:30])
    with pytest.raises(StoreError, match="cut off"):
        cache.save_result("X", {})
    assert cache.cache_file.read_bytes() == whole[:30]


EXAMPLES = re.findall(
    r"^## (.+?)\n(?:(?!^## ).)*?```python\n(.*?)```",
    "".join((ROOT / "docs" / page).read_text() for page in ("agents.md", "tools.md")),
    re.M | re.S,
)


def test_every_framework_has_an_example():
    assert len(EXAMPLES) == 8


@pytest.mark.slow
@pytest.mark.parametrize("code", [code for _, code in EXAMPLES], ids=[title for title, _ in EXAMPLES])
def test_each_example_in_the_docs_gives_a_store_that_memdesk_sees(library, home, code):
    in_second_process(
        f"import os; os.chdir(sys.argv[1]); deepcrew_module('memory'); asyncio.run = run_on_one_thread\n{code}", home
    )
    library.add(home)
    assert library.search("LiCoO2")
    assert library.problems() == []


def test_agents_that_share_a_provider_in_one_process_keep_every_episode(home):
    provider = FileMemoryProvider(home / "m.json")

    async def together():
        await asyncio.gather(*(record_episode(provider, f"q{number}") for number in range(10)))

    run(together())
    assert len(run(load_episodes(provider))) == 10
