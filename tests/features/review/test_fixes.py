"""A fix or a merge does what its preview shows, and nothing else."""

import json

import pytest

from memdesk.features.all import Features
from memdesk.model.errors import ConflictError
from tests.support.frameworks import agents_session
from tests.support.helpers import one, texts


@pytest.fixture
def graph(sample, library):
    library.add(path := sample("mcp-entity-stored-twice") / "memory.jsonl")
    return path


def kilns(path):
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    return [(line["entityType"], sorted(line["observations"])) for line in lines if line.get("name") == "Kiln"]


def finding_of(library, check):
    (finding,) = [finding for finding in library.check() if finding.check == check]
    return finding


def fix(library, check, keep=0, merge=None):
    finding = finding_of(library, check)
    return library.fix(finding, keep=finding.records[keep], merge=merge)


@pytest.mark.parametrize("keep", [0, 1])
def test_an_entity_that_is_stored_twice_becomes_one_with_all_observations(library, graph, keep):
    before = graph.read_bytes()
    assert finding_of(library, "duplicate").reason == "2 copies of “tool” for “Kiln”"
    plan = fix(library, "duplicate", keep)
    assert [line.remark.split(" · ")[0] for line in plan.lines[1:]] == ["Moves to the record that stays"]
    library.apply(plan)
    assert kilns(graph) == [("tool", ["needs a new door seal", "reaches 1200 C"]), ("device", ["bought in 2019"])]
    assert texts(library, "uses") == ["Ana → uses → Kiln"]
    library.undo()
    assert graph.read_bytes() == before


def test_the_entity_of_another_type_is_pointed_out_and_can_join_them(library, graph):
    assert finding_of(library, "conflict").reason == "The type of the entity “Kiln”: tool against device"
    library.tag(one(library, "bought"), add="paper")
    library.apply(fix(library, "conflict"))
    assert kilns(graph) == [("tool", ["bought in 2019", "needs a new door seal", "reaches 1200 C"])]
    assert (library.check(), texts(library, "tag:paper")) == ([], ["bought in 2019"])


def test_the_fix_is_undone_after_an_outside_write(library, graph):
    before = kilns(graph)
    library.apply(fix(library, "duplicate"))
    graph.write_text(graph.read_text().replace("potter", "ceramicist"))
    library.undo()
    assert sorted(kilns(graph)) == sorted(before)


def test_an_observation_that_is_newer_than_the_preview_stops_the_fix(library, graph):
    plan = fix(library, "duplicate")
    graph.write_text(written := graph.read_text().replace('door seal"', 'door seal","is on loan"'))
    with pytest.raises(ConflictError, match="“is on loan” would go too"):
        library.apply(plan)
    assert graph.read_text() == written


def test_a_preview_lists_the_result_of_a_tool_call_and_writes_nothing(library, workspace, home):
    call = {"type": "function_call", "call_id": "1", "name": "weigh", "arguments": "{}"}
    result = {"type": "function_call_output", "call_id": "1", "output": "4 g"}
    agents_session(path := home / "talk.db", "s", [call, result])
    library.add(path)
    features = Features(workspace)
    plan = features.editing.plan_deleting([one(library, "weigh -role:tool").id])
    (line,) = features.plans.side_effects(plan.deletions)
    assert (line.step.before.text, line.step.after, agents_session(path, "s")) == ("4 g", None, [call, result])


@pytest.fixture(params=["Anneal in argon first", "anneal in argon first."])
def notes(request, library, home):
    """Two copies of a note, tagged one and two. Exact twins get other ids when one of them goes."""
    (path := home / "notes.md").write_text(f"- Anneal in argon first\n- {request.param}\n")
    library.add(path)
    for identifier, name in zip(finding_of(library, "duplicate").records, ("one", "two"), strict=True):
        library.tag(identifier, add=name)
    return path


def tags_of_notes(library):
    return [record.tags for record in sorted(library.search(""), key=lambda record: record.position)]


@pytest.mark.parametrize("text", ["Anneal in argon first", "Anneal in dry argon"])
@pytest.mark.parametrize("kept", [0, 1])
def test_a_merge_gives_the_tags_and_its_undo_takes_them_back(library, notes, text, kept):
    library.apply(fix(library, "duplicate", kept, merge=text))
    assert (texts(library), tags_of_notes(library)) == ([text], [("one", "two")])
    library.undo()
    assert tags_of_notes(library) == [("one",), ("two",)]
    library.redo()
    assert tags_of_notes(library) == [("one", "two")]


def test_a_merge_that_meets_a_conflict_gives_no_tags(library, graph):
    finding = finding_of(library, "duplicate")
    library.tag(finding.records[1], add="two")
    plan = fix(library, "duplicate", merge="tool")
    graph.write_text(graph.read_text().replace('door seal"', 'door seal","is on loan"'))
    with pytest.raises(ConflictError):
        library.apply(plan)
    assert [record.id for record in library.search("tag:two")] == [finding.records[1]]


def test_a_discovery_pinned_since_the_check_is_not_deleted_as_expired(library, home):
    entries = {name: {"formula": name, "properties": {}, "timestamp": "2020-01-01T10:00:00"} for name in ("ZnO", "GaN")}
    (path := home / "discoveries.json").write_text(json.dumps(entries))
    library.add(path)
    finding = finding_of(library, "expired")
    library.pin(one(library, "GaN"))
    library.apply(library.fix(finding))
    assert list(json.loads(path.read_text())) == ["GaN"]


def test_merging_keeps_the_comment_of_the_record_that_goes(library, home):
    (home / "n.md").write_text("- The kiln is limited to 1100 degrees\n- the kiln is limited to 1100 degrees.\n")
    library.add(home / "n.md")
    finding = finding_of(library, "duplicate")
    library.tag(finding.records[1], comment="from the manual")
    library.apply(library.fix(finding, merge="The kiln reaches 1100 degrees"))
    assert one(library, "kiln").comment == "from the manual"
