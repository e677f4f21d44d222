import json
import random
import shutil
import subprocess
from datetime import datetime

import pytest

from memdesk import InvalidEditError, NotFoundError
from tests.support.frameworks import crystalyse_memory, deepcrew_file, lauren, lauren_store, load, run
from tests.support.helpers import PROGRAM, change_json, one, sql, texts


def told(rows):
    return sorted((str(row.difference), *(each and each.text for each in (row.before, row.after))) for row in rows)


def crew(library, path, **pairs):
    for key, value in pairs.items():
        run(deepcrew_file(path).store(key, value))
    library.add(path, "deepcrew-file")
    return path


def facts(library, path, **by_user):
    async def fill(store):
        for user, own in by_user.items():
            for number, text in enumerate(own):
                await store.add(lauren().MemoryFact(f"{user}{number}", user, text))

    lauren_store("SQLiteUserMemoryStore", path, fill)
    library.add(path)
    return path


def now():
    return datetime.now().isoformat()


def test_two_stores_are_paired_by_key_and_one_is_made_like_the_other(library, home):
    first = crew(library, home / "a.json", kept="same", oven="900", old="gone")
    second = crew(library, home / "b.json", kept="same", oven="1100", new="gone")
    assert told(library.diff(first, second)) == [
        ("added", None, "gone"),
        ("changed", "900", "1100"),
        ("removed", "gone", None),
    ]
    library.apply(library.make_alike(first, second))
    assert json.loads(second.read_text()) == {"kept": "same", "oven": "900", "new": "gone", "old": "gone"}
    library.apply(library.make_alike(first, second, delete=True))
    assert library.diff(first, second) == []


def test_users_are_compared_and_a_likeness_is_called_a_guess(library, home):
    shared = "Works with sodium cathodes"
    ana = [shared, "The furnace in room 12 reaches 900 degrees", "Avoids lead"]
    facts(library, home / "m.db", ana=ana, ben=["The furnace in room 12 reaches 1100 degrees", shared])
    rows = library.diff("user:ana", "user:ben")
    assert [(str(row.difference), row.is_guess) for row in rows] == [("removed", False), ("changed", True)]
    assert any("read much alike" in problem for problem in library.problems())
    library.apply(library.make_alike("user:ana", "user:ben"))
    assert texts(library, "user:ben") == sorted([shared, "Avoids lead", "The furnace in room 12 reaches 1100 degrees"])
    library.apply(library.make_alike("user:ana", "user:ben").ticking_all())
    assert (library.diff("user:ana", "user:ben"), texts(library, "user:ana")) == ([], sorted(ana))


@pytest.mark.parametrize("target", ["m.db", "crew.json", "notes.md"])
def test_what_was_copied_to_another_format_is_the_same_there(library, crystalyse, home, target):
    (home / "notes.md").write_text("- Only here\n")
    facts(library, home / "m.db", ana=["Only here"]), crew(library, home / "crew.json", own="Only here")
    library.add(home / "notes.md")
    library.apply(library.copy("kind:discovery", home / target, user="ana" if target == "m.db" else None))
    cache = crystalyse / "discoveries.json"
    assert told(library.diff(cache, home / target)) == [("added", None, "Only here")]
    library.edit(one(library, "kind:discovery LiCoO2"), set={"formation_energy": 2.45})
    changed = library.diff(cache, home / target)[1]
    assert (changed.before.title, "-2.45" in changed.after.text) == ("LiCoO2", True)
    library.apply(library.make_alike(cache, home / target).ticking_all())
    assert told(library.diff(cache, home / target)) == [("added", None, "Only here")]


def test_a_snapshot_is_compared_with_today_and_with_another(library, crystalyse):
    library.snapshot("Before")
    library.delete(one(library, "kind:note Anneal"))
    library.snapshot("After")
    crystalyse_memory(crystalyse).save_discovery("NaCl", {"band_gap": 8.5})
    assert [str(row.difference) for row in library.diff("Before", "After")] == ["removed"]
    assert [str(row.difference) for row in library.diff("Before", "now")] == ["added", "removed"]
    assert told(library.diff("Before", crystalyse / "discoveries.json")) == [("added", None, "band_gap: 8.5")]
    with pytest.raises(InvalidEditError, match="in the past"):
        library.make_alike("now", "Before")
    library.apply(library.make_alike("Before", "now", delete=True))
    assert library.diff("Before", "now") == []


@pytest.mark.parametrize("seed", range(3))
def test_a_date_gives_what_a_snapshot_of_that_moment_does(library, crystalyse, home, seed):
    choose, memory = random.Random(seed), crew(library, home / "crew.json", a="1", b="2")
    moments = []
    for turn in range(12):
        if turn % 4 == 0:
            moments.append((library.snapshot(f"turn {turn}").name, now()))
        record = choose.choice(library.search("kind:note OR kind:entry OR role:user", 0))
        choose.choice(
            [
                lambda record=record: library.delete(record),
                lambda record=record, turn=turn: library.edit(record, text=f"{record.text} {turn}"),
                lambda: crystalyse_memory(crystalyse).save_to_memory("The same again"),
                lambda turn=turn: crystalyse_memory(crystalyse).save_discovery("LiCoO2", {"turn": turn}),
                lambda turn=turn: run(deepcrew_file(memory).store(choose.choice("abc"), str(turn))),
            ]
        )()
        library.stores()
    assert library.diff(moments[0][1], "now")
    for snapshot, moment in moments:
        assert library.diff(snapshot, moment) == []


def test_before_memdesk_watched_a_records_own_time_decides_and_that_is_said(library, sample):
    folder = sample("crystalyse") / ".crystalyse"
    change_json(folder / "discoveries.json", lambda cache: cache["LiCoO2"].update(timestamp="2030-01-02T09:00:00"))
    library.add(folder)
    (row,) = library.diff(f"{folder}/discoveries.json@2030-01-01", "now")
    assert (str(row.difference), row.after.title) == ("added", "LiCoO2")
    assert (row.is_guess, any("own time" in problem for problem in library.problems())) == (True, True)
    assert library.apply(library.make_alike("2030-01-01", "now", delete=True)) is None


def test_two_runs_are_compared_and_an_ended_one_is_copied_into_a_running_one(agent, library):
    start = ("obeying", "import deepcrew", "memory = deepcrew.InMemoryProvider()")
    agent(*start, "await memory.store('oven', '900')", "await memory.store('gas', 'argon')").end()
    (earlier,) = library.runs()
    program = agent(*start, "await memory.store('oven', '1100')")
    assert told(library.diff(earlier.location, "run:obeying.py")) == [
        ("changed", "900", "1100"),
        ("removed", "argon", None),
    ]
    assert all(line.is_impossible for line in library.make_alike("run:obeying.py", earlier.location, delete=True).lines)
    library.apply(library.make_alike(earlier.location, "run:obeying.py"))
    assert program.ask("await memory.search('')") == [["gas", "argon"], ["oven", "900"]]


@pytest.mark.parametrize(
    ("side", "cause"),
    [
        ("nothing", "no store, source or snapshot"),
        ("user:zoe", "no user"),
        ("run:a.py", "no run"),
        ("/no/x.db", "add it"),
    ],
)
def test_a_side_that_names_nothing_says_so(library, crystalyse, side, cause):
    with pytest.raises(NotFoundError, match=cause):
        library.diff(side, "now")


@pytest.mark.slow
def test_the_command_lists_the_differences_and_restores_one(library, home):
    path = crew(library, home / "a.json", oven="900", gas="argon")
    library.snapshot("Before")
    change_json(path, lambda pairs: pairs.update(oven="1100", gas="air"))

    def memdesk(*arguments):
        return subprocess.run([PROGRAM, "diff", "Before", path, *arguments], capture_output=True, text=True, check=True)

    rows = [json.loads(line) for line in memdesk("--json").stdout.splitlines()]
    assert [(row["difference"], row["before"]["text"], row["after"]["text"]) for row in rows] == [
        ("changed", "900", "1100"),
        ("changed", "argon", "air"),
    ]
    memdesk("--restore", "--only", rows[0]["after"]["id"], "--apply")
    assert json.loads(path.read_text()) == {"oven": "900", "gas": "air"}
    assert "0 added, 0 removed, 1 changed" in memdesk().stderr


def stored_facts(path):
    return sorted(sql(path, "SELECT user_id, content FROM user_memory_facts"))


def items(library, path, values):
    with load("langgraph.store.sqlite").SqliteStore.from_conn_string(str(path)) as store:
        store.setup()
        for (owner, key), value in values.items():
            store.put(("memories", owner), key, value)
    library.add(path)
    return path


def test_items_are_paired_within_their_namespace_and_copied_whole(library, home):
    wanted = {
        ("ana", "diet"): {"text": "vegan"},
        ("ben", "diet"): {"text": "kosher"},
        ("ana", "tea"): {"content": {"content": "likes tea"}, "kind": "Memory"},
    }
    mixed = {("ana", "diet"): {"text": "kosher"}, ("ben", "diet"): {"text": "vegan"}, ("ana", "tea"): {"cups": 2}}
    first, second = items(library, home / "a.db", wanted), items(library, home / "b.db", mixed)
    assert [str(row.difference) for row in library.diff(first, second)] == ["changed"] * 3
    library.apply(library.make_alike(first, second))
    with load("langgraph.store.sqlite").SqliteStore.from_conn_string(str(second)) as store:
        assert {(item.namespace[1], item.key): item.value for item in store.search(("memories",))} == wanted


def test_one_users_fact_is_not_anothers_though_it_has_the_same_id(library, home):
    first = facts(library, home / "a.db", ana=["Is allergic to penicillin"], ben=["Prefers metric units"])
    shutil.copy(first, second := home / "b.db")
    sql(second, "UPDATE user_memory_facts SET user_id = iif(user_id = 'ana', 'ben', 'ana')")
    library.add(second)
    assert sorted(str(row.difference) for row in library.diff(first, second)) == ["added"] * 2 + ["removed"] * 2
    library.apply(library.make_alike(first, second, delete=True))
    assert stored_facts(second) == stored_facts(first)


def test_a_reworded_fact_is_paired_with_its_backup_by_its_id(library, home):
    backup = facts(library, home / "backup.db", ana=["Favourite colour: red", "Uses VASP"])
    shutil.copy(backup, live := home / "live.db")
    lauren_store("SQLiteUserMemoryStore", live, lambda store: store.update("ana0", content="Now likes blue best"))
    library.add(live)
    assert told(library.diff(backup, live)) == [("changed", "Favourite colour: red", "Now likes blue best")]
    library.apply(library.make_alike(backup, live, delete=True))
    assert stored_facts(live) == stored_facts(backup)


def test_a_mistyped_path_inside_a_source_is_no_empty_store(library, home):
    live = facts(library, home / "live.db", ana=["Uses VASP"])
    library.add(home)
    for sides in ((home / "bakup.db", live), (live, home / "bakup.db"), (f"{home}/bakup.db@7d", "now")):
        with pytest.raises(NotFoundError, match=r"no store at .*bakup\.db"):
            library.make_alike(*sides, delete=True)


def test_between_formats_a_sign_or_a_vowel_mark_is_a_difference(library, home):
    pairs = [("C++", "C#"), ("$500", "€500"), ("दिल", "दाल"), ("ข้าว", "ข่าว"), ("x != 3", "x = 3"), ("A+", "A-")]
    pairs += [("10^3", "10*3"), ("Add .5 ml", "Add 5 ml"), ("1/2", "1-2")]
    first = facts(library, home / "m.db", ana=[*(one for one, _ in pairs), "Argon; then nitrogen."])
    (second := home / "notes.md").write_text(
        "".join(f"- {two}\n" for _, two in pairs) + "- Argon, then nitrogen\n", "utf-8"
    )
    library.add(second)
    assert {row.before.text for row in library.diff(first, second) if row.before} == {one for one, _ in pairs}


def test_a_restored_profile_is_the_same_with_its_empty_fields(library, sample, home):
    first = sample("crystalyse") / ".crystalyse/user_preferences/user_profiles.json"
    change_json(first, lambda profiles: [each.update(adaptation_patterns={}) for each in profiles.values()])
    second = shutil.copytree(first.parent, home / "other/.crystalyse/user_preferences") / first.name
    library.add(first.parent), library.add(second.parent)
    library.delete(library.search(f'kind:profile store:"{second}"')[0])
    library.apply(library.make_alike(first, second))
    assert library.diff(first, second) == []
