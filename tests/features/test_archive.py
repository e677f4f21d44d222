import csv
import json
import zipfile
from pathlib import Path

import pytest

from memdesk import Library, MemdeskError
from memdesk.features import snapshots
from memdesk.features.correcting import correcting as fixing
from memdesk.features.forgetting import forgetting
from memdesk.model.progress import unreported
from memdesk.workspace.home import own_home
from tests.features.test_checks import KEY, facts_in
from tests.support.frameworks import (
    agents_session,
    crystalyse_memory,
    deepcrew_file,
    deepcrew_redis,
    definable_adds,
    lauren_store,
    pydantic_deep_run,
    run,
)
from tests.support.helpers import files_in, one

SAID = f"Müller's login is {KEY}, by lab@example.org"


@pytest.fixture
def lab(library, home):
    """Every framework holds the key, some of them inside escaped JSON."""
    lab = home / "lab"
    crystalyse_memory(lab / ".crystalyse").save_discovery("ZnO", {"note": SAID, "gap": 3.3})
    run(deepcrew_file(lab / ".deepcrew/m.json").store("login", json.dumps({"said": SAID})))
    agents_session(lab / "talk.db", "s", [{"role": "user", "content": SAID}])
    facts_in(lab / "facts.db", [SAID, f"Results are in {home}/results"])
    for name in ("definable.db", "definable"):
        definable_adds(lab / name, {"role": "user", "content": SAID})
    (notes := lab / ".deep/memory/main/MEMORY.md").parent.mkdir(parents=True)
    notes.write_text(f"- {SAID}\n", encoding="utf-8")
    library.add(lab)
    return lab


def loaded(lab):
    facts = lauren_store("SQLiteUserMemoryStore", lab / "facts.db", lambda store: store.get("ana", "ana0"))
    return [
        crystalyse_memory(lab / ".crystalyse").get_cached_discovery("ZnO")["properties"]["note"],
        json.loads(run(deepcrew_file(lab / ".deepcrew/m.json").retrieve("login")))["said"],
        agents_session(lab / "talk.db", "s")[0]["content"],
        facts.content,
        *(definable_adds(lab / name)[0][0].content for name in ("definable.db", "definable")),
    ]


def test_the_libraries_load_a_restored_bundle(library, lab, home):
    library.export(home / "all.zip")
    library.restore(home / "all.zip", home / "back")
    assert loaded(home / "back/lab") == [SAID] * 6
    assert SAID in "".join(
        getattr(part, "content", "") for part in pydantic_deep_run(home / "back/lab").all_messages()[0].parts
    )


def test_a_redacted_bundle_holds_no_planted_text_and_still_loads(library, lab, home):
    library.export(home / "all.zip", words=["müller"])
    with zipfile.ZipFile(home / "all.zip") as bundle:
        unpacked = b"".join(map(bundle.read, bundle.namelist()))
    assert [text for text in (KEY[8:], "lab@example", "ller", str(home)) if text.encode() in unpacked] == []
    library.restore(home / "all.zip", home / "back")
    (redacted,) = set(loaded(home / "back/lab"))
    assert "login is" in redacted
    assert loaded(lab) == [SAID] * 6


def test_a_server_is_bundled_as_a_file_that_deepcrew_loads(library, redis_server, home):
    deepcrew_redis(redis_server.url, lambda provider: provider.store("gap", "3.2 eV"))
    library.add(redis_server.url)
    library.export(home / "all.zip")
    assert run(deepcrew_file(*library.restore(home / "all.zip", home / "back")).retrieve("gap")) == "3.2 eV"


@pytest.mark.parametrize("fault", ["changed", "outside", "taken", "no bundle"])
def test_restore_refuses_and_writes_nothing(library, deepcrew, home, fault):
    library.export(path := home / "all.zip")
    with zipfile.ZipFile(path) as bundle:
        files = {name: bundle.read(name) for name in bundle.namelist()}
    manifest = json.loads(files["manifest.json"])
    last = manifest["files"][-1]
    if fault == "changed":
        files[last["path"]] = files[last["path"]][::-1]
    elif fault == "outside":
        files["../escaped"], last["path"] = files.pop(last["path"]), "../escaped"
    elif fault == "taken":
        (home / "back" / last["path"]).parent.mkdir(parents=True)
        (home / "back" / last["path"]).write_text("mine")
    with zipfile.ZipFile(path, "w") as bundle:
        for name, data in (files | {"manifest.json": "[]" if fault == "no bundle" else json.dumps(manifest)}).items():
            bundle.writestr(name, data)
    before = files_in(home / "back")
    with pytest.raises(MemdeskError):
        library.restore(path, home / "back")
    assert (files_in(home / "back"), (home / "escaped").exists()) == (before, False)


def test_text_stays_text_in_exports(library, home):
    facts_in(home / "facts.db", ["=1+1", "<script>alert(1)</script>"])
    library.add(home / "facts.db")
    for ending in ("csv", "html", "jsonl"):
        library.export(home / f"out.{ending}")
    with (home / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert "'=1+1" in [row["text"] for row in csv.DictReader(file)]
    assert "&lt;script&gt;" in (page := (home / "out.html").read_text(encoding="utf-8"))
    assert "<script" not in page
    assert "=1+1" in [json.loads(line)["text"] for line in (home / "out.jsonl").read_text().splitlines()]
    with pytest.raises(MemdeskError, match="is a store"):
        library.export(home / "facts.db")


@pytest.mark.parametrize("whole", [False, True])
def test_a_snapshot_brings_back_every_store(library, lab, whole):
    workspace = library._workspace
    snapshots.take(workspace, "before", unreported)
    library.delete(*library.search("login"))
    library.new(lab / ".deepcrew/m.json", "later", key="new")
    fixing.apply(workspace, snapshots.differences(workspace, "before", whole, unreported), "")
    assert loaded(lab) == [SAID] * 6
    assert snapshots.differences(workspace, "before", whole, unreported) == []


def test_what_is_forgotten_is_in_no_file(library, lab, home):
    snapshots.take(library._workspace, "before", unreported)
    library.delete(one(library, "login store:facts.db"))
    assert forgetting.forget(library._workspace, KEY) == []
    with zipfile.ZipFile(snapshots.path_of(library._workspace, "before")) as snapshot:
        assert KEY.encode() not in b"".join(map(snapshot.read, snapshot.namelist()))
    files = [path for folder in (home, own_home(None)) for path in folder.rglob("*") if path.is_file()]
    assert [path for path in files if KEY[13:].lower().encode() in path.read_bytes().lower()] == []
    with Library() as again:
        assert len(again.search("login")) == 6


def test_forgetting_twice_in_a_row_and_a_snapshots_name(library, home):
    stored = facts_in(home / "facts.db", ["On Bluefin", "On Redfin"])
    library.add(home / "facts.db")
    snapshots.take(library._workspace, "Before Redfin", unreported)
    assert [forgetting.forget(library._workspace, text) for text in ("Bluefin", "Redfin")] == [[], []]
    assert (stored(), snapshots.listed(library._workspace)[0].name) == (["On [forgotten]"] * 2, "Before [forgotten]")


def test_forgetting_clears_the_history_also_where_an_open_index_cannot_be_deleted(library, home, monkeypatch):
    def as_on_windows(path, missing_ok=False):
        if path.name == "index.db":
            raise PermissionError(13, "In use")
        unlink(path, missing_ok)

    (home / "n.md").write_text("- one\n")
    library.add(home / "n.md")
    library.edit(one(library, "one"), text="pw swordfish")
    unlink = Path.unlink
    monkeypatch.setattr(Path, "unlink", as_on_windows)
    (left,) = forgetting.forget(library._workspace, "swordfish")
    assert ("delete index.db" in left, library.history()) == (True, [])
