from memdesk.sync import staleness
from memdesk.sync.staleness import KnownStores
from tests.support.helpers import texts, wait_until


def write_notebooks(home, count):
    paths = [home / f"lab/.deep/memory/a{number}/MEMORY.md" for number in range(count)]
    for number, path in enumerate(paths):
        path.parent.mkdir(parents=True)
        path.write_text(f"- note {number}\n", encoding="utf-8")
    return paths


def test_many_small_stores_are_read_in_batches_and_a_broken_one_stops_none(library, home):
    write_notebooks(home, 130)[70].write_bytes(b"\0\1\2" * 50)
    library.add(home / "lab")
    assert (len(texts(library)), len(library.problems())) == (129, 1)


def test_a_change_to_any_store_is_seen_by_the_next_search(library, home):
    paths = write_notebooks(home, 5)
    library.add(home / "lab")
    library.search("note")
    paths[3].write_text("- note X\n", encoding="utf-8")
    assert texts(library, '"note X"') == ["note X"]


def test_stores_that_take_turns_are_all_reached(library, workspace, home, monkeypatch):
    monkeypatch.setattr(staleness, "_MOST_LIVELY", 0)
    monkeypatch.setattr(staleness, "_TURN", 1e-4)
    paths = write_notebooks(home, 120)
    library.add(home / "lab")
    known = KnownStores(workspace.index)
    wait_until(lambda: library.stores() and not known.stale())
    paths[99].write_text("- changed\n", encoding="utf-8")
    assert {store.location for _ in range(6) for store in known.some_stale(())} == {str(paths[99])}
