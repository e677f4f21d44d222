"""The coding agents' transcripts. The samples have the line types that Claude Code 2.1 and Codex 0.177 write."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from memdesk.index.lookup import collections_of
from memdesk.model.values import leaves, with_value
from memdesk.storage.files import zstandard
from memdesk.workspace.workspace import Workspace
from tests.frameworks.cases import READ_ONLY_CASES
from tests.support.helpers import files_in, forget, one, store_at, texts


@pytest.fixture
def claude(sample, library):
    library.add((home := sample("claude-code")) / ".claude")
    return home / READ_ONLY_CASES[0].path


@pytest.fixture
def codex(sample, library):
    library.add((home := sample("codex")) / ".codex")
    return home / READ_ONLY_CASES[1].path


def session(library, path):
    records = sorted((r for r in library.search("", 0) if r.store == str(path)), key=lambda r: r.position)
    return [(r.title or r.role, str(r.part), r.text[:24]) for r in records]


def titles(library):
    with closing(Workspace(None)) as workspace:
        groups = [collections_of(workspace.index, store.location) for store in library.stores()]
    return sorted(group.title for each in groups for group in each if group.kind == "message")


def append(path, text):
    with path.open("a", encoding="utf-8") as file:
        file.write(text)


def test_claude_code_reads_as_a_conversation_without_its_bookkeeping(library, claude):
    assert session(library, claude) == [
        ("injected text", "other", "<command-name>/clear</co"),
        ("user", "", "Why does the BaZrS₃ rela"),
        ("instructions", "other", 'files: [{"path": "/lab/p'),
        ("assistant", "reasoning", "The force threshold may "),
        ("assistant", "", "I will read the settings"),
        ("Read", "call", "file_path: /lab/perovski"),
        ("tool", "result", "EDIFFG = -0.0001"),
        ("user", "", "Keep the k-mesh as it is"),
        ("Agent", "call", "description: Survey thre"),
        ("tool", "result", "All others use a looser "),
        ("assistant", "", "Loosen it to 0.01 eV/Å, "),
        ("compact_boundary", "other", "Conversation compacted"),
        ("system", "summary", "The relaxation was unblo"),
        ("weather-report", "other", "sessionId: 5b1c9e0a-7d42"),
        ("Bash", "call", "command: squeue"),
        ("user", "", "Never mind the queue"),
    ]
    assert one(library, "overcast").fields["type"] == "weather-report"
    assert [finding for finding in library.check() if finding.store == str(claude)] == []


def test_a_session_is_named_by_its_folder_and_title_and_a_subagent_by_its_session(library, claude):
    subagent = "perovskites · Subagent: Survey thresholds (for “Why does the BaZrS₃ relaxation stall?”)"
    assert titles(library) == [subagent, "perovskites · Why does the BaZrS₃ relaxation stall?"]
    append(claude, '{"type":"custom-title","customTitle":"Stalled run","sessionId":"x"}\n')
    assert titles(library) == ["perovskites · Stalled run", subagent]


def test_codex_gives_each_message_once(library, codex):
    assert session(library, codex) == [
        ("injected text", "other", "The sandbox is read-only"),
        ("injected text", "other", "# AGENTS.md instructions"),
        ("user", "", "Fit the Arrhenius plot f"),
        ("assistant", "reasoning", "Plot the logarithm first"),
        ("exec_command", "call", '{"cmd": "python fit.py"}'),
        ("tool", "result", "slope -3597 K"),
        ("assistant", "", "The activation energy is"),
        ("tide_table", "other", "high: 06:12"),
        ("system", "summary", "One fit was made."),
        ("user", "", "Thanks"),
        ("user", "", "Thanks"),
    ]
    assert titles(library) == ["kinetics · Fit the Arrhenius plot for LiCoO2"]


def test_a_packed_rollout_counts_once_its_plain_twin_has_gone_and_can_be_redacted(library, codex, tmp_path):
    before, packed = session(library, codex), codex.with_suffix(".jsonl.zst")
    packed.write_bytes(zstandard.packed(codex.read_bytes()))
    assert len(library.search("Arrhenius")) == 1
    codex.unlink()
    assert session(library, packed) == before
    library.export(tmp_path / "out.zip", "Arrhenius", words=["Arrhenius"])
    library.add(*library.restore(tmp_path / "out.zip", tmp_path / "copy"))
    assert len(library.search("redacted-word")) == 1
    packed.write_bytes(packed.read_bytes()[:50])
    assert "damaged" in store_at(library, packed).problem


def test_a_file_that_stays_open_is_followed_and_half_a_line_is_no_fault(library, codex):
    line = json.dumps({"type": "response_item", "payload": {"role": "user", "content": "Größe"}}, ensure_ascii=False)
    ids, cut = {record.id for record in library.search("", 0)}, line.encode().index("ö".encode()) + 1
    with codex.open("ab", buffering=0) as file:
        file.write(line.encode()[:cut])
        assert library.problems() == library.search("grosse") == library.problems() == []
        file.write(line.encode()[cut:] + b"\nbroken\n")
        assert {record.id for record in library.search("", 0)} == ids | {one(library, "grosse").id}
    assert "line 21 is not a JSON object" in library.problems()[0]


@pytest.mark.parametrize(
    "odd", [None, 5, "x", [], [None, 5, [1]], {}, {"type": []}, [{"type": {}, "text": 5}]], ids=repr
)
def test_a_value_of_any_type_in_any_place_costs_no_other_line(library, claude, codex, odd):
    for path in (claude, codex):
        lines = [json.loads(line) for line in path.read_text().splitlines()]
        places = [(line, place[:n]) for line in lines for place, _ in leaves(line) for n in range(1, len(place) + 1)]
        append(path, "".join(json.dumps(with_value(line, place, odd)) + "\n" for line, place in places))
        assert store_at(library, path).problem is None


def test_a_secret_in_a_transcript_is_found_and_no_fix_is_offered(library, claude):
    key = "AKIA" + "Q3EGUN7ZLW4TB2XD"
    append(claude, json.dumps({"type": "user", "message": {"content": f"use {key}"}}) + "\n")
    (finding,) = [finding for finding in library.check() if finding.check == "secret"]
    plan = library.replace("LiCoO2", "LCO")
    assert (finding.fix, key in finding.reason) == ("", False)
    assert sorted(line.edit is None for line in plan.lines) == [False, True]


def test_a_pinned_session_is_kept_with_its_subagents_tags_and_latest_line(library, claude, tmp_path):
    library.pin(one(library, "role:user stall"))
    library.tag(one(library, "Loosen"), add="paper", comment="Cite this")
    append(claude, '{"type":"user","message":{"content":"One last thing"}}\n')
    before = texts(library, "kind:message"), titles(library)
    claude.unlink()
    shutil.rmtree(claude.with_suffix(""))
    (tmp_path / "memdesk/index.db").unlink()

    assert (texts(library, "kind:message"), titles(library)) == before
    kept = one(library, "tag:paper")
    assert ("Kept sessions" in kept.store, library.problems()) == (True, [])
    assert kept.comment == "Cite this"
    assert forget(library, "One last thing") == library.search('"last thing"') == []


def test_a_session_that_is_no_longer_pinned_leaves_no_copy_and_goes_to_the_history(library, codex, tmp_path):
    library.pin(record := one(library, "Arrhenius"))
    assert list((tmp_path / "memdesk").rglob("*.jsonl"))
    library.pin(record, pinned=False)
    codex.unlink()
    assert library.search("Arrhenius") == list((tmp_path / "memdesk").rglob("*.jsonl")) == []
    assert record.text in [entry.step.before.text for entry in library.activity()]


@pytest.mark.parametrize("is_packed", [True, False])
def test_tags_and_pins_follow_a_rollout_that_is_packed_or_archived(library, codex, is_packed):
    library.pin(one(library, "Arrhenius"))
    moved = codex.with_suffix(".jsonl.zst") if is_packed else codex.parents[4] / "archived_sessions" / codex.name
    moved.parent.mkdir(exist_ok=True)
    moved.write_bytes(zstandard.packed(codex.read_bytes()) if is_packed else codex.read_bytes())
    codex.unlink()
    assert one(library, "Arrhenius") == one(library, "tag:pinned")
    assert (one(library, "Arrhenius").store, {entry.step.action for entry in library.activity()}) == (
        str(moved),
        {"added"},
    )
    moved.unlink()
    assert "Kept sessions" in one(library, "tag:pinned").store


def test_a_pinned_session_whose_file_starts_anew_is_kept_once_and_can_be_forgotten(library, claude, tmp_path):
    (output := claude.with_suffix("") / "tool-results/a.txt").parent.mkdir()
    output.write_text("the word is swordfish")
    library.pin(one(library, "role:user stall"), one(library, "Eleven"))
    assert "as long as the original does" in forget(library, "swordfish")[0]
    library.stores()
    shutil.rmtree(claude.with_suffix(""))
    claude.write_text('{"parentUuid":"x","type":"user","message":{"content":"Still here"}}\n')
    assert (len(library.search("Eleven")), len(library.search("tag:pinned")), texts(library, "still")) == (
        1,
        2,
        ["Still here"],
    )
    assert forget(library, "swordfish") == []
    assert not [path for path, (data, _) in files_in(tmp_path / "memdesk").items() if b"swordfish" in data]


@pytest.mark.parametrize("other", ["outside the source", "shorter", "damaged"])
def test_a_file_of_the_same_name_is_no_reason_to_let_a_pinned_session_go(library, codex, other):
    (archive := codex.parents[4] / "archived_sessions").mkdir()
    library.remove(library.sources()[0].location)
    library.add(codex.parents[3 if other == "outside the source" else 4])
    library.pin(record := one(library, "Arrhenius"))
    data = codex.read_bytes()
    path, data = {
        "outside the source": (archive / codex.name, data),
        "shorter": (archive / codex.name, b"".join(data.splitlines(True)[:4])),
        "damaged": (codex.with_suffix(".jsonl.zst"), zstandard.packed(data)[:200]),
    }[other]
    path.write_bytes(data)
    codex.unlink()
    assert "Kept sessions" in one(library, "Arrhenius tag:pinned").store
    assert record.id in [entry.step.before.id for entry in library.activity(100) if entry.step.before]


def test_a_rollout_that_comes_back_from_the_archive_has_its_latest_tags(library, codex):
    (archived := codex.parents[4] / "archived_sessions" / codex.name).parent.mkdir()
    library.tag(one(library, "Arrhenius"), add=["wrong", "pinned"], comment="First")
    codex.rename(archived)
    library.tag(one(library, "Arrhenius"), add="right", remove=["wrong", "pinned"], comment="Second")
    archived.rename(codex)
    record = one(library, "Arrhenius")
    assert (record.tags, record.comment) == (("right",), "Second")


def test_forgetting_keeps_the_only_copy_of_a_subagent_and_the_pin_of_a_changed_line(library, claude, codex):
    library.pin(one(library, "role:user stall"), one(library, "Arrhenius"))
    append(
        subagent := next(claude.with_suffix("").rglob("*.jsonl")), '{"type":"user","message":{"content":"Arrhenius"}}\n'
    )
    library.stores()
    subagent.unlink(), codex.unlink()
    assert forget(library, "Arrhenius") == []
    claude.unlink()
    assert "Kept sessions" in one(library, "Eleven").store
    assert one(library, "forgotten tag:pinned")


def test_a_copy_waits_for_an_unplugged_disk_without_the_index_and_a_removed_source_is_not_read(
    library, workspace, codex, tmp_path
):
    library.pin(one(library, "Arrhenius"))
    (source,) = (Path(source.location) for source in library.sources())
    source.rename(tmp_path / "away")
    workspace.index.discard()
    assert library.search("Arrhenius") == []
    (tmp_path / "away").rename(source)
    assert one(library, "Arrhenius") == one(library, "tag:pinned")
    library.remove(source)
    append(codex, '{"type":"private"}\n')
    library.stores()
    assert [b"private" in path.read_bytes() for path in (tmp_path / "memdesk").rglob("*.jsonl")] == [False]
