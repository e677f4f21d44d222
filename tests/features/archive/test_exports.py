import csv
import json
import zipfile

import pytest

from memdesk import MemdeskError
from tests.support.facts import KEY, SAID, add_lab, facts_in, loaded
from tests.support.frameworks import (
    deepcrew_file,
    deepcrew_redis,
    pydantic_deep_run,
    run,
)
from tests.support.helpers import files_in


@pytest.fixture
def lab(library, home):
    return add_lab(library, home)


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
