"""`Library`, and what it returns."""

import json
from datetime import datetime

import pytest

from memdesk import (
    Change,
    ConflictError,
    InvalidEditError,
    Library,
    MemdeskError,
    NotFoundError,
    Record,
    Revision,
    Source,
    Store,
    StoreError,
    Watch,
)

from . import shapes


def one(library, query):
    (record,) = library.search(query)
    return record


def test_sources_and_stores(lab, tmp_path):
    (plain := lab.folder / "plain.md").write_text("- A plain note\n")
    with Library(home=tmp_path / "own") as library:
        (store,) = library.add(source=plain, format="markdown")
        assert isinstance(store, Store)
        assert (store.location, store.format, store.records) == (str(plain), "markdown", 1)
        assert (store.problem, store.read_only, [*store.warnings], [*store.sources]) == (None, None, [], [str(plain)])
        assert shapes.store(store.as_json())["store"] == str(plain)
        (source,) = library.sources()
        assert (isinstance(source, Source), source.location, source.format) == (True, str(plain), "markdown")
        assert library.remove(source=plain) == str(plain)
        assert library.stores() == []
        library.add(str(lab.pairs), "deepcrew-file")
    with Library(tmp_path / "own") as library, Library() as other:
        assert ([store.location for store in library.stores()], other.stores()) == ([str(lab.pairs)], [])


def test_a_record(library, lab):
    record = one(library, "sleep")
    assert isinstance(record, Record)
    assert (record.kind, record.format, record.store) == ("message", "definable-jsonl", str(lab.entries))
    assert (record.collection, record.text, record.user, record.role) == ("review/ana", "Sleep more", "ana", "user")
    assert (record.time.timestamp(), record.fields["memory_id"]) == (1772877264, "m1")
    assert shapes.record(record.as_json())["id"] == library.show(id=record.id).id == record.id
    assert one(library, "CoO2").title == "LiCoO2"


def test_queries(library):
    library.pin(one(library, "coral"))
    counts = {
        "licoo₂": 1,
        "Li": 1,
        '"band gap"': 1,
        "argon -noted": 1,
        'argon -"it is"': 1,
        "-2.45": 1,
        "C++": 0,
        "oven OR coral": 2,
        "kind:discovery": 2,
        "the oven -kind:note": 0,
        "format:deepcrew": 2,
        "store:chats": 11,
        "sleep user:ana": 1,
        "sleep user:ben": 0,
        "argon role:user": 1,
        "tag:pinned": 1,
        "sleep after:2026-03-01 before:2027": 1,
        "sleep after:2026-04": 0,
        "sleep before:2026": 0,
    }
    assert {query: len(library.search(query)) for query in counts} == counts
    assert (len(library.search()), len(library.search("", 3)), len(library.search(query="", limit=0))) == (20, 3, 20)
    assert library.search("CORAL", match_case=True) == library.why_no_hits("nothing") == []
    assert isinstance(library.why_no_hits(query="CORAL", match_case=True)[0], str)


def test_edit_undo_and_redo(library, lab):
    change = library.edit(record=one(library, "CoO2"), set={"properties.energy": -2.14})
    assert isinstance(change, Change)
    assert (lab.energy(), change.origin, change.undone, change.undoes) == (-2.14, "user", False, None)
    assert (isinstance(change.time, datetime), "LiCoO2" in change.summary, [*change.warnings]) == (True, True, [])
    (step,), (edited,) = change.steps, change.records
    assert (step.action, step.before.fields["properties"]["energy"], step.after.id) == ("edited", -2.45, edited.id)
    assert shapes.change(change.as_json())["id"] == change.id
    assert library.edit(edited.id, set={"energy": -2.14}) is None
    assert (library.undo().undoes, lab.energy()) == (change.id, -2.45)
    assert (library.redo().origin, lab.energy()) == ("undo", -2.14)
    assert library.edit(one(library, "coral").id, text="Coral is white").records[0].text == "Coral is white"
    library.undo(change=change.id)
    library.undo(library.history(2)[1])
    assert (lab.energy(), "Coral is pale" in lab.notes.read_text()) == (-2.45, True)
    assert (len(library.history()), len(library.history(limit=1))) == (6, 1)


def test_new_delete_and_clear(library, lab):
    library.new(lab.cache, '{"gap": 1}', key="ZnO")
    assert lab.discoveries()["ZnO"]["properties"] == {"gap": 1}
    library.new(store=lab.chats, text="Booked", collection="booking", role="assistant")
    assert lab.messages("booking")[-1]["role"] == "assistant"
    (fact,) = library.new(lab.entries, "Naps help", kind="fact", user="ana").records
    assert (fact.kind, fact.user) == ("fact", "ana")
    assert len(library.delete(one(library, "ZnO"), one(library, "TiO2").id).steps) == 2
    assert list(lab.discoveries()) == ["LiCoO2"]
    library.clear(lab.chats, "booking")
    assert (lab.messages("booking"), len(lab.messages("solar"))) == ([], 10)
    library.clear(store=lab.entries, collection=None, user="ana")
    assert library.search("sleep OR naps") == []


def test_topic_notes(library, lab):
    library.rename_file(lab.topic, "oven.md", None)
    library.rename_file(store=lab.topic.with_name("oven.md"), name="kiln.md", collection=None)
    library.new(lab.topic.with_name("other.md"), "- Another topic")
    assert sorted(path.stem for path in lab.topic.parent.iterdir()) == ["MEMORY", "kiln", "other"]
    library.delete_file(lab.topic.with_name("kiln.md"), None)
    library.delete_file(store=lab.topic.with_name("other.md"), collection=None)
    assert [path.stem for path in lab.topic.parent.iterdir()] == ["MEMORY"]


def test_errors_and_problems(library, lab):
    record, cache = one(library, "CoO2"), lab.discoveries()
    assert all(issubclass(kind, MemdeskError) for kind in (NotFoundError, InvalidEditError, StoreError, ConflictError))
    with pytest.raises(NotFoundError):
        library.show("0" * 16)
    with pytest.raises(InvalidEditError):
        library.edit(record, set={"energy": object()})
    cache["LiCoO2"]["properties"]["energy"] = -3
    lab.save(cache)
    with pytest.raises(ConflictError):
        library.edit(record, set={"energy": -1})
    assert library.problems() == []
    lab.cache.write_text("{")
    with pytest.raises(StoreError):
        library.edit(record, set={"energy": -1})
    assert library.search("coral")
    assert [str(lab.cache) in problem for problem in library.problems()] == [True]


def test_activity_and_revert(library, lab):
    before = lab.discoveries()
    lab.save({})
    first, _ = library.activity()
    assert (isinstance(first, Revision), shapes.entry(first.as_json())["entry"]) == (True, first.id)
    assert len(library.revert(first.id).steps) == len(lab.discoveries()) == 1
    library.undo()
    library.revert(first.id, with_the_rest=True)
    assert lab.discoveries() == before
    assert (len(library.activity(1)), len(library.activity(limit=3))) == (1, 3)


def test_overwritten_edits(library, lab):
    stale = lab.discoveries()
    library.edit(one(library, "CoO2"), set={"energy": -2.14})
    lab.save_as_an_agent(stale, "ZnO")
    (watch,) = library.overwritten()
    assert (isinstance(watch, Watch), watch.status, "LiCoO2" in watch.message) == (True, "waiting", True)
    assert shapes.overwritten(watch.as_json())["id"] == watch.id
    assert ([change.origin for change in library.apply_again(watch.id)], lab.energy()) == (["re-apply"], -2.14)
    assert (library.dismiss(watch.id), library.overwritten()) == (None, [])


def test_preview(library, lab):
    found = library.preview(lab.pairs, ["glovebox"], settings={"top_k": 1})
    assert ("sample-a" in found.text, "sample-b" in found.text) == (True, False)
    assert (found.size, found.budget) == (len(found.text), None)
    assert shapes.preview(found.as_json())["settings"]["top_k"] == 1
    assert "beamline" in library.preview(store=lab.chats, prompt=(), collection="booking").text
    assert "Sleep more" in library.preview(lab.entries, user="ana").text
    assert library.preview(lab.topic.with_name("MEMORY.md")).budget > 0


def test_insights(library, lab):
    found = library.insights(folder=lab.crystalyse, user="ana")
    assert shapes.insights(found.as_json())["text"] == found.text
    assert isinstance(library.write_insights(found), Change)
    assert "perovskite" in (lab.crystalyse / "insights_ana.md").read_text().lower()
    assert [library.insights(lab.crystalyse, *user).as_json()["user"] for user in ([], ["ana"])] == ["default", "ana"]


def test_summaries_and_proposals(library, lab, endpoint):
    library.settings(model=(endpoint, "small"))
    assert "Said the model" in library.summary(lab.chats, "solar").text
    assert [proposal.text for proposal in library.proposals(lab.chats, "solar")] == ["Said the model"]
    proposals = library.proposals(store=lab.chats, collection="solar", offline=True)
    assert any("argon" in proposal.text and "user" in proposal.source for proposal in proposals)
    assert len(library.summary(lab.chats, "solar", offline=True).as_json()["replaces"]) == 10 - 2 - 5
    found = library.summary(store=lab.chats, collection="solar", pin_count=1, recent_count=2, offline=True)
    assert shapes.summary(found.as_json())["text"] == found.text
    assert (isinstance(library.write_summary(found), Change), len(lab.messages("solar"))) == (True, 1 + 1 + 2)


def test_expiry_and_checks(library, lab):
    (old,) = library.expired()
    assert (old.title, library.expired(100), library.expired(days=100)) == ("TiO2", [], [])
    library.pin(old)
    assert library.expired() == []
    library.pin(old.id, pinned=False)
    (found,) = [finding for finding in library.check() if finding.check == "expired"]
    assert (found.store, [*found.records]) == (str(lab.cache), [old.id])
    described = shapes.finding(found.as_json())
    assert (found.reason, found.key, found.fix or None) == (described["reason"], described["key"], described["fix"])


def test_settings(library, lab, endpoint):
    cache, folder = str(lab.cache), str(lab.crystalyse)
    library.settings(keep_mb=7, reapply={cache: False}, expiry_days=9, expire={cache: True})
    library.settings(weekly_insights={(folder, "ana"): True}, model=(endpoint, "small"), model_timeout=5)
    chosen = shapes.settings(library.settings())
    assert [chosen[key] for key in ("keep_mb", "never_reapplied", "expiry_days", "expire")] == [7, [cache], 9, [cache]]
    assert chosen["weekly_insights"] == [[folder, "ana"]]
    assert [chosen["model"][key] for key in ("url", "model", "timeout")] == [endpoint, "small", 5]


def test_export_and_restore(library, lab, tmp_path):
    assert isinstance(library.export(tmp_path / "all.jsonl"), str)
    assert len((tmp_path / "all.jsonl").read_text().splitlines()) == 20
    library.export(target=tmp_path / "some", query="coral", form="jsonl", redact=True, words=["pale"])
    text = shapes.record(json.loads((tmp_path / "some").read_text()))["text"]
    assert ("Coral" in text, "pale" in text) == (True, False)
    library.export(tmp_path / "cache.zip", "CoO2", form="bundle")
    (path,) = library.restore(bundle=tmp_path / "cache.zip", folder=tmp_path / "copy")
    assert (tmp_path / path).read_bytes() == lab.cache.read_bytes()


def test_search_by_meaning(library, model):
    library.enable_meaning(model)
    assert (len(library.search("kiln")), len(library.search("kiln", meaning=True))) == (0, 2)
    assert [record.id for record in library.similar(record=one(library, "oven"))] == [one(library, "thermocouple").id]
    library.enable_meaning(model=model, download=False, messages=True)
    assert len(library.search("kiln", meaning=True)) == 3
    library.disable_meaning()
    with pytest.raises(MemdeskError):
        library.search("kiln", meaning=True)
