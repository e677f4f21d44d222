"""Every command, with its flags, its JSON and its exit statuses."""

import csv
import json
import os
import subprocess
import threading
from contextlib import contextmanager

from memdesk.agents import ResearchTools

from . import shapes
from .lab import wait_for


def test_sources_and_stores(memdesk, lab):
    assert sorted(shapes.store(store)["format"] for store in memdesk.json("stores")) == [
        *("agents-session", "crystalyse-discoveries", "crystalyse-notes", "deepcrew-file", "definable-jsonl"),
        *("pydantic-deep-notebook", "pydantic-deep-notebook"),
    ]
    assert memdesk.one("remove", lab.folder)["removed"] == str(lab.folder)
    assert memdesk("stores").out == ""
    assert shapes.store(memdesk.one("add", lab.notes, "--format", "markdown"))["format"] == "markdown"


def test_search_and_show(memdesk, lab):
    found = shapes.record(memdesk.one("search", "-2.45"))
    assert (found["title"], found["fields"]) == ("LiCoO2", lab.discoveries()["LiCoO2"])
    assert memdesk("search", "CoO2").out.split()[0] == shapes.record(memdesk.one("show", found["id"]))["id"]
    assert [len(memdesk.json("search", "", "--limit", limit)) for limit in (3, 0)] == [3, 20]
    assert memdesk.json("search", "CORAL", "--match-case") == []
    lab.save({"Odd": {"formula": "Odd", "properties": {"all": [float(name) for name in ("nan", "inf", "-inf")]}}})
    assert memdesk.one("search", "odd")["fields"]["properties"]["all"] == ["NaN", "Infinity", "-Infinity"]


def test_edit_undo_and_redo(memdesk, lab):
    edited = memdesk.one("edit", memdesk.id_of("CoO2"), "--set", "energy=-2.14", "--set", 'properties.tags.0="xrd"')
    assert shapes.record(edited)["fields"]["properties"] == {"energy": -2.14, "tags": ["xrd"]}
    assert (shapes.change(memdesk.one("undo"))["undoes"], lab.energy()) == (edited["change"], -2.45)
    assert (shapes.change(memdesk.one("redo"))["origin"], lab.energy()) == ("undo", -2.14)
    assert memdesk.one("edit", memdesk.id_of("coral"), "--text", "Coral is white")["id"] == memdesk.id_of("white")
    memdesk("undo", edited["change"])
    assert (lab.energy(), "Coral is white" in lab.notes.read_text()) == (-2.45, True)
    assert [shapes.change(change)["origin"] for change in memdesk.json("history", "--limit", 2)] == ["undo", "user"]


def test_new_delete_and_clear(memdesk, lab):
    added = shapes.has(shapes.record(memdesk.one("new", lab.cache, "--key", "ZnO", "--text", "{}")), change=int)
    memdesk("new", lab.chats, "--collection", "booking", "--role", "assistant", "--text", "Booked")
    assert lab.messages("booking")[-1]["role"] == "assistant"
    assert memdesk.one("new", lab.entries, "--kind", "fact", "--user", "ana", "--text", "Naps help")["kind"] == "fact"
    assert len(shapes.change(memdesk.one("delete", added["id"], memdesk.id_of("TiO2")))["steps"]) == 2
    assert len(shapes.change(memdesk.one("clear", lab.chats, "--collection", "booking"))["steps"]) == 2
    memdesk("clear", lab.entries, "--user", "ana")
    assert (list(lab.discoveries()), lab.messages("booking"), memdesk.json("search", "naps")) == (["LiCoO2"], [], [])


def test_topic_notes(memdesk, lab):
    shapes.change(memdesk.one("rename-file", lab.topic, "oven.md", "--collection", "furnace.md"))
    shapes.change(memdesk.one("delete-file", lab.topic.with_name("oven.md"), "--collection", "oven.md"))
    assert [path.name for path in lab.topic.parent.iterdir()] == ["MEMORY.md"]


def test_exit_statuses(memdesk, lab, program):
    assert len(memdesk("show", "0" * 16, status=1).err.splitlines()) == 1
    memdesk("search", "coral", "--no-such-flag", status=2)
    identifier, cache = memdesk.id_of("CoO2"), lab.discoveries()
    cache["LiCoO2"]["properties"]["energy"] = -3
    lab.save(cache)
    conflict = subprocess.run([program, "edit", identifier, "--set", "energy=-1"], capture_output=True)
    assert (conflict.returncode, lab.energy()) == (3, -3)
    lab.cache.write_text("{")
    assert str(lab.cache) in memdesk("search", "coral").err


def test_activity_and_revert(memdesk, lab):
    before = lab.discoveries()
    lab.save({})
    entry = shapes.entry(memdesk.one("activity", "--limit", 1))
    assert (entry["by"], entry["action"], entry["change"], entry["after"]) == ("other", "deleted", None, None)
    shapes.change(memdesk.one("revert", entry["entry"], "--with-the-rest"))
    assert lab.discoveries() == before


def test_overwritten_edits(memdesk, lab):
    stale = lab.discoveries()
    memdesk("settings", "--reapply", lab.cache, "off")
    change = memdesk.one("edit", memdesk.id_of("CoO2"), "--set", "energy=-2.14")["change"]
    lab.save_as_an_agent(stale, "ZnO")
    found = shapes.overwritten(memdesk.one("overwritten"))
    assert (found["status"], found["change"], found["wanted"]["title"]) == ("asking", change, "LiCoO2")
    memdesk("overwritten", "--apply", found["id"])
    assert (lab.energy(), memdesk.one("overwritten")["status"]) == (-2.14, "reapplied")
    memdesk("overwritten", "--dismiss", found["id"])
    assert memdesk.json("overwritten") == []


@contextmanager
def watching(program):
    """Gives a function that waits for the first event of a name."""
    events = []
    with subprocess.Popen([program, "watch", "--json"], stdout=subprocess.PIPE, text=True) as process:
        reader = threading.Thread(target=lambda: events.extend(map(json.loads, process.stdout)))
        reader.start()
        try:
            assert wait_for(lambda: events)[0]["event"] == "ready"
            yield lambda name: wait_for(lambda: [event for event in events if event["event"] == name])[0]
        finally:
            process.terminate()
            reader.join()
    assert process.returncode == 0


def test_watch(memdesk, lab, program, redis_url):
    assert memdesk.one("add", redis_url)["format"] == "deepcrew-redis"
    stale, pairs = lab.discoveries(), lab.pairs.read_text()
    memdesk("edit", memdesk.id_of("CoO2"), "--set", "energy=-2.14")
    with watching(program) as event:
        lab.save_as_an_agent(stale, "ZnO")
        assert shapes.entry(event("added"))["after"]["title"] == "ZnO"
        assert shapes.entry(event("edited"))["after"]["title"] == "LiCoO2"
        memdesk("delete", memdesk.id_of("coral"))
        assert shapes.entry(event("deleted"))["by"] == "user"
        with ResearchTools(lab.crystalyse, "ana") as tools:
            tools.search_memory("oven")
        assert shapes.entry(event("read"))["by"] == "agent tool"
        shapes.has(event("polling"), message=str)
        lab.pairs.write_text("{")
        assert str(lab.pairs) in event("problem")["message"]
        lab.pairs.write_text(pairs)
        assert str(lab.pairs) in event("recovered")["message"]
        assert shapes.overwritten(event("overwritten"))["id"] == shapes.overwritten(event("reapplied"))["id"]
    assert lab.energy() == -2.14


def test_preview(memdesk, lab):
    found = shapes.preview(
        memdesk.one("preview", lab.pairs, "--prompt", "the", "--prompt", "glove", "--set", "top_k=1")
    )
    assert [each["fate"] for each in found["records"]] == ["given", "left out"]
    assert "beamline" in memdesk("preview", lab.chats, "--collection", "booking").out
    assert "Sleep more" in memdesk("preview", lab.entries, "--user", "ana").out


def test_insights(memdesk, lab):
    assert shapes.insights(memdesk.one("insights", lab.crystalyse))["change"] is None
    shapes.has(memdesk.one("insights", lab.crystalyse, "--user", "ana", "--write"), change=int)
    assert "perovskite" in (lab.crystalyse / "insights_ana.md").read_text().lower()


def test_summaries_and_proposals(memdesk, lab, endpoint):
    memdesk("settings", "--model", endpoint, "small")
    session = (lab.chats, "--collection", "solar")
    assert shapes.has(memdesk.one("propose", *session), source=str)["text"] == "Said the model"
    assert "argon" in memdesk("propose", *session, "--offline").out
    found = shapes.summary(memdesk.one("summarise", *session))
    assert ("Said the model" in found["text"], found["change"]) == (True, None)
    found = memdesk.one("summarise", *session, "--pin-count", 1, "--recent-count", 2, "--offline", "--write")
    assert ("Said the model" in shapes.has(found, change=int)["text"], len(lab.messages("solar"))) == (False, 1 + 1 + 2)


def test_expiry_and_checks(memdesk, lab):
    old = shapes.record(memdesk.one("expired"))
    findings = map(shapes.finding, memdesk.json("check"))
    assert [finding["records"] for finding in findings if finding["check"] == "expired"] == [[old["id"]]]
    assert memdesk.json("expired", "--days", 100) == []
    memdesk("pin", old["id"])
    assert memdesk.json("expired") == []
    memdesk("pin", old["id"], "--off")
    shapes.change(memdesk.one("expired", "--remove"))
    assert list(lab.discoveries()) == ["LiCoO2"]


def test_settings(memdesk, lab, endpoint):
    cache, folder = str(lab.cache), str(lab.crystalyse)
    memdesk("settings", "--keep-mb", 7, "--reapply", cache, "off", "--expiry-days", 9, "--expire", cache, "on")
    memdesk("settings", "--weekly-insights", folder, "ana", "on", "--model", endpoint, "small", "--model-timeout", 5)
    chosen = shapes.settings(memdesk.one("settings"))
    assert [chosen[key] for key in ("keep_mb", "never_reapplied", "expiry_days", "expire")] == [7, [cache], 9, [cache]]
    assert chosen["weekly_insights"] == [[folder, "ana"]]
    assert [chosen["model"][key] for key in ("url", "model", "timeout")] == [endpoint, "small", 5]


def test_export_and_restore(memdesk, lab, tmp_path):
    for form in ("jsonl", "csv", "html"):
        done = memdesk.one("export", tmp_path / form, "--query", "coral", "--as", form, "--redact", "--word", "pale")
        assert shapes.has(done, message=str)["path"] == str(tmp_path / form)
        assert ("Coral" in (text := (tmp_path / form).read_text()), "is pale" in text) == (True, False)
    (row,) = csv.DictReader((tmp_path / "csv").read_text(encoding="utf-8-sig").splitlines())
    assert row["kind"] == "note"
    memdesk("export", tmp_path / "cache.zip", "--query", "CoO2", "--as", "bundle")
    path = memdesk.one("restore", tmp_path / "cache.zip", tmp_path / "copy")["path"]
    assert (tmp_path / path).read_bytes() == lab.cache.read_bytes()


def test_search_by_meaning(memdesk, model):
    memdesk("meaning", "--model", model, "--messages")
    assert len(memdesk.json("search", "kiln", "--meaning")) == 3
    assert memdesk.id_of("thermocouple") in [
        shapes.record(r)["id"] for r in memdesk.json("similar", memdesk.id_of("oven"))
    ]
    memdesk("meaning", "--no-messages")
    memdesk("meaning", "--off")
    memdesk("search", "kiln", "--meaning", status=1)


def test_a_download_without_a_network_is_a_problem_and_no_wrong_usage(program):
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    done = subprocess.run([program, "meaning", "--download"], env=offline, capture_output=True, text=True)
    assert (done.returncode, "all-MiniLM-L6-v2" in done.stderr) == (1, True)
