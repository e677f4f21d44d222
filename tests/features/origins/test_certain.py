"""Origins that the data states: a conversation's id, the call that saved the text, and Remember and Copy."""

import json
import shutil

import pytest

from memdesk import Library
from tests.support.findings import write
from tests.support.frameworks import deepcrew_file, lauren_store, load, run
from tests.support.helpers import SAMPLES, forget, one, sql
from tests.support.origins import REST, crystalyse_run, lauren_fact, lauren_talks, pydantic_deep_session


def told(library, query):
    return [(origin.as_json()["basis"], origin.text) for origin in library.origin(one(library, query))]


def certain(library, query):
    return [origin for origin in library.origin(one(library, query)) if origin.certain]


@pytest.fixture
def cells(library, home):
    lauren_talks(path := home / "cells/memory.db")
    lauren_fact(path, "Kenji drinks tea.")
    library.add(home / "cells")
    return path


def test_a_stored_id_makes_its_conversation_certain_though_another_matches_better(library, cells):
    lauren_fact(cells, "Coin cells rest for 12 hours, says the journal.", conversation="figures")
    first, second, *_ = library.origin(one(library, "kind:fact journal"))
    assert (first.collection, first.certain, second.text, second.certain) == ("figures", True, REST, False)


def test_a_conversation_that_has_gone_is_named(library, cells):
    lauren_fact(cells, "Coin cells rest for 12 hours.", conversation="deleted")
    assert told(library, "kind:fact coin")[0] == ("match", REST)
    library.origin(one(library, "kind:fact coin"))
    assert library.problems() == ["It names the conversation “deleted”, which no source has."]


def test_a_definable_fact_comes_from_its_session(library, sample):
    library.add(sample("definable"))
    assert [origin.collection for origin in certain(library, "kind:fact incubates")] == ["soil-respiration/lena"]


def test_crystalyses_tools_are_the_origin_of_a_note_and_a_discovery(library, home):
    discovery = {"formula": "NaFeO2", "properties": json.dumps({"formation_energy": -1.71, "stable": True})}
    note = {"fact": "The furnace runs 5 K hot"}
    library.add(crystalyse_run(home, "Go on", ("save_to_memory", note), ("save_discovery", discovery)))
    for query, tool in (("kind:note furnace", "save_to_memory"), ("kind:discovery", "save_discovery")):
        (call,) = certain(library, query)
        assert (call.title, call.score) == (tool, 1)
        assert [record.id for record in library.origin(call) if record.certain] == [one(library, query).id]


def test_a_corrected_discovery_keeps_the_call_that_saved_it(library, home):
    discovery = {"formula": "NaFeO2", "properties": '{"formation_energy": -1.71}'}
    library.add(crystalyse_run(home, "Go on", ("save_discovery", discovery)))
    library.edit(one(library, "kind:discovery"), set={"formation_energy": -1.5})
    assert [call.title for call in certain(library, "kind:discovery")] == ["save_discovery"]


def test_each_line_of_write_memory_comes_from_that_call_and_not_from_a_reading(library, home):
    lines = {"content": "- The ice is 142 m thick\n- Stake S7 tilted in August"}
    library.add(pydantic_deep_session(home / "ice", ("write_memory", lines), ("read_memory", {})))
    for query in ("kind:note thick", "kind:note tilted"):
        assert [(each.title, each.certain) for each in library.origin(one(library, query))] == [("write_memory", True)]


NOTES = ".claude/projects/-lab/memory/MEMORY.md"
THERE = f"/home/ana/{NOTES}"


def claude_calls(home, *calls, name="5b1c9e0a-7d42-4f6b-9a31-0c8e2f6d7a11"):
    lines = [
        {"parentUuid": None, "sessionId": name, "type": "assistant", "uuid": f"u{n}"}
        | {"timestamp": f"2026-11-03T09:0{n}:00Z"}
        | {
            "message": {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": f"t{n}", "name": tool, "input": given}],
            }
        }
        for n, (tool, given) in enumerate(calls)
    ]
    write(home / f".claude/projects/-lab/{name}.jsonl", "".join(json.dumps(line) + "\n" for line in lines))


@pytest.mark.parametrize(
    ("tool", "given", "is_origin"),
    [
        ("Write", {"file_path": THERE, "content": "# Memory\n- Use PBE at -2 V\n"}, True),
        ("Edit", {"file_path": THERE, "old_string": "# Memory", "new_string": "# Memory\n- Use PBE at -2 V"}, True),
        ("Bash", {"command": f"echo '- Use PBE at -2 V' >> ~/{NOTES}"}, True),
        ("apply_patch", {"input": f"*** Begin Patch\n*** Update File: {THERE}\n+- Use PBE at -2 V\n"}, True),
        ("Edit", {"file_path": THERE, "old_string": "Use PBE at -2 V", "new_string": "Use PBE at -2 V\n- More"}, False),
        ("Write", {"file_path": THERE.replace("-lab", "-other"), "content": "- Use PBE at -2 V"}, False),
        ("Write", {"file_path": THERE, "content": "- Never use PBE at -2 V"}, False),
        ("Write", {"file_path": THERE, "content": "- Use PBE at 2 V"}, False),
        ("Bash", {"command": f"grep 'Use PBE at -2 V' {THERE}"}, False),
        ("search_memory", {"query": "Use PBE at -2 V"}, False),
    ],
)
def test_a_call_is_certain_only_if_it_wrote_that_line_to_that_file(library, home, tool, given, is_origin):
    write(home / NOTES, "# Memory\n- Use PBE at -2 V\n")
    claude_calls(home, (tool, given))
    library.add(home / ".claude")
    assert [call.title for call in certain(library, "kind:note PBE")] == [tool] * is_origin


def test_of_calls_that_rewrite_a_file_the_first_with_the_line_is_its_origin(library, home):
    write(home / NOTES, whole := "- Use PBE\n- Scratch is wiped\n")
    claude_calls(home, *(("Write", {"file_path": THERE, "content": text}) for text in ("- Use PBE\n", whole)))
    library.add(home / ".claude")
    assert [certain(library, f"kind:note {word}")[0].time.minute for word in ("PBE", "Scratch")] == [0, 1]


def test_front_matter_names_the_session_of_a_note(library, home):
    write(home / NOTES, "---\noriginSessionId: 0c8e2f6d-7a11-4f6b\n---\n- Scratch is wiped on Sundays\n")
    claude_calls(home, ("Bash", {"command": "# scratch is wiped on Sundays"}), name="0c8e2f6d-7a11-4f6b")
    library.add(home / ".claude")
    assert told(library, "kind:note Scratch")[0][0] == "conversation"


def test_remember_keeps_the_message_and_gives_lauren_its_conversation(library, cells):
    message = one(library, "overnight")
    library.remember(message, cells, text="Wait half a day.", user="kenji")
    assert told(library, "kind:fact half") == [("remembered", REST)]
    assert [(record.text, record.certain) for record in library.origin(message)] == [("Wait half a day.", True)]
    facts = lauren_store("SQLiteUserMemoryStore", cells, lambda store: store.list("kenji"))
    assert {fact.content: fact.source_conversation_id for fact in facts}["Wait half a day."] == "cell-fading"


@pytest.fixture
def notes(library, cells):
    library.add(path := write(cells.with_name("notes.md"), "- Zebra\n"))
    library.remember(one(library, "overnight"), path, text="Wait half a day.")
    return path


def test_an_accepted_proposal_is_certain(library, cells, notes):
    lauren_talks(cells, {"units": ["Remember that I always want SI units in my tables."]})
    (proposal,) = library.proposals(cells, "units", offline=True)
    library.remember(proposal, notes)
    assert [origin.id for origin in certain(library, "kind:note units")] == [proposal.message]


def test_an_origin_follows_edits_of_both_records(library, notes):
    library.edit(one(library, "kind:note half"), text="Wait a while.")
    library.edit(one(library, "overnight"), text="Let them rest.")
    assert told(library, "kind:note while") == [("remembered", "Let them rest.")]


def test_an_origin_follows_a_moved_folder(library, home):
    lauren_talks(home / "lab/cells/memory.db")
    notes = write(home / "lab/cells/CLAUDE.md", "- Zebra\n")
    library.add(home / "lab")
    library.remember(one(library, "overnight"), notes, text="Wait half a day.")
    moved = notes.parent.rename(notes.parent.with_name("renamed"))
    (origin,) = certain(library, "half")
    assert origin.store == str(moved / "memory.db")


def test_an_undo_takes_the_origin_back_and_a_redo_restores_it(library, notes):
    library.undo()
    assert library.origin(one(library, "overnight")) == []
    library.redo()
    assert told(library, "kind:note half") == [("remembered", REST)]
    library.undo()
    write(notes, "- Zebra\n- Wait half a day.\n")
    assert certain(library, "kind:note half") == []


def test_a_deleted_message_is_told_of(library, notes):
    library.delete(one(library, "overnight"))
    assert library.origin(one(library, "kind:note half")) == []
    assert library.problems() == ["You remembered it from a message in memory.db that is no longer there."]


def test_forgetting_a_text_that_an_id_spells_leaves_nothing_to_report(library, notes):
    text = one(library, "overnight").id[2:12]
    library.new(notes, f"The code is {text}")
    forget(library, text)
    assert told(library, "kind:note half") == [("remembered", REST)]


@pytest.mark.parametrize("move", [False, True])
def test_a_copy_leads_to_its_source_and_on_to_that_ones_message(library, home, notes, move):
    run(deepcrew_file(crew := home / ".deepcrew/memory.json").store("key", "value"))
    library.add(crew)
    library.apply(library.copy("kind:note half", crew, move=move))
    assert told(library, "kind:entry half") == [*[("copied", "Wait half a day.")] * (not move), ("remembered", REST)]


def test_what_the_user_typed_has_no_other_origin(library, cells):
    library.new(cells, "Coin cells rest for 12 hours.", user="kenji")
    assert library.origin(one(library, "kind:fact coin")) == []
    assert library.problems() == ["You added it in Memdesk."]


def test_the_migration_reads_the_comments_of_earlier_remembering(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(SAMPLES / "memdesk-home-4", tmp_path / "old"))
    with Library(shutil.copytree("home", "scratch")) as library:
        note, message = one(library, "kind:note Anneal"), library.search("role:user")[0]
    comment = f"From message {message.id} of “{message.collection}” in chat.db; chosen by you"
    sql("home/history.db", "INSERT INTO comments VALUES (?, ?)", note.id, comment)
    with Library("home") as library:
        assert told(library, "kind:note Anneal") == [("remembered", message.text)]


def saving_run(home, session_name, user, text, *, fails=False):
    """A run of the Agents SDK in which a tool saves a note for this user."""
    agents, testing = load("agents"), load("agents.testing")

    @agents.function_tool
    def save_to_memory(fact: str) -> str:
        if fails:
            raise OSError("the disk is full")
        with (home / f".crystalyse/memory_{user}.md").open("a") as file:
            file.write(f"- {fact}\n")
        return "Saved"

    (home / ".crystalyse/sessions").mkdir(parents=True, exist_ok=True)
    session = agents.SQLiteSession(session_name, home / f".crystalyse/sessions/{session_name}.db")
    call = testing.function_call("save_to_memory", json.dumps({"fact": text}), call_id=f"{user} {fails}")
    model = testing.ScriptedModel([[call], [testing.assistant_message("Done.")]])
    run(agents.Runner.run(agents.Agent(name="lab", model=model, tools=[save_to_memory]), "Save it", session=session))
    session.close()


def test_a_call_that_failed_is_no_origin(library, home):
    for fails in (True, False):
        saving_run(home, "chat", "ana", "Crucibles are in drawer seven", fails=fails)
    library.add(home)
    first = library.origin(one(library, "kind:note Crucibles"))[0]
    assert (first.certain, first.call) == (True, "ana False")


@pytest.mark.parametrize(("sessions", "calls"), [(("ana_1", "ben_1"), ["ben False"]), (("one", "two"), [])])
def test_a_call_that_may_be_another_users_is_not_certain(library, home, sessions, calls):
    for session, user in zip(sessions, ("ana", "ben"), strict=True):
        saving_run(home, session, user, "Prefers metric units always")
    library.add(home)
    assert [each.call for each in library.origin(one(library, "kind:note user:ben")) if each.certain] == calls


def test_a_message_lists_every_fact_that_came_from_it(library, home):
    things = ["Tromsø", "Pixel", "Volvo", "geology", "walnuts", "cello", "permafrost", "swimming"]
    path = lauren_talks(home / "lab/m.db", {"intro": [f"Kenji likes {', '.join(things)}.", "Nice to meet you."]})
    for thing in things:
        lauren_fact(path, f"Kenji likes {thing}", conversation="intro")
    library.add(path)
    assert len(library.origin(one(library, "kind:message Pixel"), 0)) == len(things)
