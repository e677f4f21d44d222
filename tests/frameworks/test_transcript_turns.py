"""What a transcript's lines mean together: rewinds, queues, forks, compactions, and what lies beside the file."""

import json

import pytest

from memdesk.frameworks.claude.instructions import encoded
from tests.frameworks.test_transcripts import append, session, titles
from tests.support.helpers import one, write_files

FIRST, SECOND = "11111111-1111-4111-8111-111111111111", "22222222-2222-4222-8222-222222222222"
PROJECT = ".claude/projects/-home-ana-lab"


def line(uuid, parent, content, kind="user", **more):
    said = {"parentUuid": parent, "sessionId": FIRST, "type": kind, "message": {"content": content}, "uuid": uuid}
    return json.dumps(said | more) + "\n"


def queued(text):
    return json.dumps({"type": "queue-operation", "operation": "enqueue", "sessionId": FIRST, "content": text}) + "\n"


def marked(library, start):
    return sorted(record.text for record in library.search("", 0) if record.notice.startswith(start))


@pytest.fixture
def transcript(library, home):
    write_files(home / PROJECT, {f"{FIRST}.jsonl": line("u0", None, "hello") + line("a0", "u0", "hi", "assistant")})
    library.add(home)
    return home / PROJECT / f"{FIRST}.jsonl"


def test_rewound_turns_are_marked_in_both_agents_files(library, sample):
    library.add(sample("rewound-turns"))
    expected = [
        "Now on Redis",
        "We decided to use Redis for the cache.",
        "switch the store to Redis",
        "switch to Redis",
    ]
    assert marked(library, "Taken back") == expected
    assert one(library, '"Now on Redis"').as_json()["notice"].startswith("Taken back")


def test_a_rewind_marks_lines_that_were_indexed_long_before_and_changes_no_id(library, transcript):
    turns = [line(f"u{n}", f"a{n - 1}", f"ask {n}") + line(f"a{n}", f"u{n}", "ok", "assistant") for n in range(1, 300)]
    append(transcript, "".join(turns))
    ids = {record.id for record in library.search("", 0)}
    append(transcript, line("anew", "a1", "otherwise"))
    assert len(marked(library, "Taken back")) == 2 * 298
    assert {record.id for record in library.search("", 0)} == ids | {one(library, "otherwise").id}
    append(transcript, line("back", "a299", "the first way after all"))
    assert marked(library, "Taken back") == ["otherwise"]


def test_a_rewind_to_the_start_takes_back_all(library, transcript):
    append(transcript, line("u1", None, "start again"))
    assert marked(library, "Taken back") == ["hello", "hi"]


def test_parallel_tools_commands_and_compactions_are_no_rewind(library, transcript):
    result = [{"type": "tool_result", "tool_use_id": "t", "content": "done"}]
    lines = [
        line("r1", "a0", result),
        line("a1", "a0", "meanwhile", "assistant"),
        line("c1", "a1", "<command-name>/status</command-name>"),
        line("c2", "a1", "<bash-input>ls</bash-input>"),
        line("u1", "c2", "go on"),
        line("b", None, None, "system", logicalParentUuid="u1"),
        line("u2", "b", "and on"),
        line("s", None, "a subagent's task", isSidechain=True),
    ]
    append(transcript, "".join(lines))
    assert marked(library, "Taken back") == []


def test_a_second_rollback_counts_only_live_turns(library, sample):
    (path,) = (folder := sample("rewound-turns") / ".codex").rglob("*.jsonl")
    prompt = {"type": "response_item", "payload": {"role": "user", "content": "one more"}}
    rollback = {"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}}
    append(path, "".join(json.dumps(each) + "\n" for each in (prompt, rollback, rollback, prompt)))
    library.add(folder)
    assert [record.text for record in library.search("role:user") if not record.notice] == ["one more"]


def test_codexs_summary_is_found_in_its_new_history_and_an_encrypted_one_says_so(library, sample):
    (path,) = (folder := sample("codex-compaction") / ".codex").rglob("*.jsonl")
    history = [{"role": "user", "content": "go on"}, {"type": "compaction", "encrypted_content": "gAAA"}]
    append(path, json.dumps({"type": "compacted", "payload": {"message": "", "replacement_history": history}}) + "\n")
    library.add(folder)
    assert (one(library, "cobalt").part, one(library, '"fix the glaze"').role) == ("summary", "user")
    assert marked(library, "The model's provider") == [""]


def test_a_prompt_that_is_only_in_the_queue_is_found_and_a_delivered_one_once(library, sample):
    library.add(sample("queued-prompt"))
    assert (one(library, "glazes").role, one(library, "celsius").notice) == ("user", "")
    assert marked(library, "Typed while") == ["also list the glazes"]


def test_a_queued_prompt_gives_way_to_its_message_and_that_is_no_loss(library, transcript):
    append(transcript, queued("use kelvin") + queued([{"type": "text", "text": "and be brief"}]) + queued("/cost"))
    assert len(marked(library, "Typed while")) == 3
    append(
        transcript, line("u1", "a0", "use kelvin\nand be brief") + line("c", "u1", "<command-name>/cost</command-name>")
    )
    assert (marked(library, "Typed while"), one(library, "kelvin").notice) == ([], "")
    assert library.activity(actions=["edited", "deleted"]) == []


@pytest.mark.parametrize("form", ["keeps the session's id", "names its original", "does neither"])
def test_what_a_fork_repeats_is_marked_as_a_copy(library, sample, form):
    fork = (folder := sample("fork-hits-twice")) / PROJECT / f"{SECOND}.jsonl"
    origin = f',"forkedFrom":{{"sessionId":"{FIRST}"}}' if form == "names its original" else ""
    text = fork.read_text()
    fork.unlink()
    fork.write_text(text if form.startswith("keeps") else text.replace(f'"{FIRST}"', f'"{SECOND}"{origin}'))
    library.add(folder)
    assert marked(library, "A copy") == ["The kiln runs at 900 degrees", "how hot is the kiln"]
    assert [record.collection for record in library.search("900") if not record.notice] == [FIRST]


def test_a_shell_command_is_folded_and_escape_codes_are_left_out(library, sample):
    library.add(folder := sample("transcript-noise"))
    assert session(library, folder / PROJECT / f"{FIRST}.jsonl") == [
        ("Shell", "call", "make test"),
        ("tool", "result", "12 passed"),
        ("user", "", "why is the kiln test slo"),
        ("system", "other", "Running formatter"),
    ]
    assert titles(library) == ["lab · why is the kiln test slow"]


def test_a_long_output_is_read_from_its_file_but_never_from_elsewhere(library, transcript, home):
    results = transcript.with_suffix("") / "tool-results"
    write_files(results, {"long.txt": "start\n" * 900 + "\x1b[31mcristobalite\x1b[0m"})
    write_files(home, {"private.txt": "diary"})
    (results / "link.txt").symlink_to(home / "private.txt")
    for name in ("long", "link", "gone"):
        said = f"<persisted-output>\nOutput too large. Full output saved to: C:\\x\\{FIRST}\\tool-results\\{name}.txt\n"
        append(transcript, line(name, "a0", [{"type": "tool_result", "tool_use_id": name, "content": said}]))
    assert "at most its start" in one(library, "cristobalite").notice
    assert (library.search("diary"), len(marked(library, "The rest of this output"))) == ([], 2)


@pytest.mark.parametrize("has_session", [True, False])
def test_a_store_says_when_its_projects_folder_has_gone(library, home, has_session):
    (lab := home / "my lab.v2").mkdir()
    files = {"memory/MEMORY.md": "- Likes tea\n"}
    files |= {f"{FIRST}.jsonl": line("u", None, "hello", cwd=str(lab / "src"))} if has_session else {}
    write_files(home / ".claude/projects" / encoded(lab), files)
    assert [store.notice for store in library.add(home / ".claude")] == [""] * len(files)
    lab.rename(home / "elsewhere")
    named = str(lab) if has_session else encoded(lab)
    assert [f"{named}, is not on this machine" in store.as_json()["notice"] for store in library.stores()] == [
        True
    ] * len(files)
    assert library.problems() == []
