"""Memdesk edits the branches of a real AdvancedSQLiteSession, which reads them back."""

from dataclasses import replace

import pytest

from memdesk import InvalidEditError
from memdesk.model.changes import Restore
from tests.support.frameworks import advanced_session, agents_session, take_turn
from tests.support.helpers import one, rows_of, sql

SIDE = "chat (branch side)"


def turns(*names):
    return [text for name in names for text in (f"ask {name}", f"say {name}")]


ON_MAIN, ON_SIDE = turns("m1", "m2", "m3", "m4", "m5", "m6"), turns("m1", "m2", "s3")


@pytest.fixture
def path(sample, library):
    """The sample is what `fill_branches` writes."""
    library.add(path := sample("agents-advanced-session") / "branches.db")
    return path


def given(path, branch="main", name="chat"):
    return [item["content"] for item in advanced_session(path, lambda agent: agent.get_items(), name, branch)]


def tokens_by_question(path):
    async def read(agent):
        tokens = {usage["user_turn_number"]: usage["total_tokens"] for usage in await agent.get_turn_usage()}
        return [
            (turn["turn"], turn["content"], tokens.get(turn["turn"])) for turn in await agent.get_conversation_turns()
        ]

    return advanced_session(path, read)


def members(library, collection):
    return sorted((r for r in library.search("", 0) if r.collection == collection), key=lambda r: r.position)


def shown(library, collection):
    return [record.text for record in members(library, collection)]


def test_each_branch_is_a_collection_of_what_the_agent_is_given_on_it(library, path):
    assert shown(library, "chat") == given(path) == ON_MAIN
    assert shown(library, SIDE) == given(path, "side") == ON_SIDE
    advanced_session(path, lambda agent: agent.create_branch_from_turn(2, "late"))
    assert shown(library, "chat (branch late)") == turns("m1")
    assert library.preview(path, collection="chat (branch late)").text == "user: ask m1\nassistant: say m1"


def test_a_new_message_starts_a_turn_on_its_own_branch(library, path):
    library.new(path, "Why?", collection="chat")
    library.new(path, "So.", collection=SIDE, role="assistant")
    advanced_session(path, lambda agent: take_turn(agent, "m8", 8))
    assert given(path) == [*ON_MAIN, "Why?", *turns("m8")]
    assert given(path, "side") == [*ON_SIDE, "So."]
    assert tokens_by_question(path)[-2:] == [(7, "Why?", None), (8, "ask m8", 8)]
    with pytest.raises(InvalidEditError, match="has no branch “other”"):
        library.new(path, "x", collection="chat (branch other)")


def test_undoing_a_new_sessions_first_message_keeps_its_branch_for_later_ones(library, path):
    library.new(path, "Hello", collection="fresh")
    assert given(path, name="fresh") == ["Hello"]
    advanced_session(path, lambda agent: take_turn(agent, "f2"), "fresh")
    library.undo()
    assert given(path, name="fresh") == turns("f2")
    (branch,) = advanced_session(path, lambda agent: agent.list_branches(), "fresh")
    assert (branch["branch_id"], branch["message_count"]) == ("main", 2)


def test_an_edit_of_a_shared_message_shows_on_all_its_branches_and_says_so(library, path):
    change = library.edit(members(library, SIDE)[0], text="ask again")
    assert given(path)[0] == given(path, "side")[0] == "ask again"
    assert [record.collection for record in change.records] == [SIDE, "chat"]
    assert "also shows in “chat”" in change.warnings[0]
    library.revert(library.activity()[0].id)
    assert (given(path), given(path, "side")) == (ON_MAIN, ON_SIDE)


def test_a_message_that_becomes_the_users_starts_a_turn(library, path):
    library.edit(one(library, '"say m5"'), set={"role": "user"})
    assert tokens_by_question(path)[-3:] == [(5, "ask m5", 5), (6, "say m5", None), (7, "ask m6", 6)]


def test_a_shared_message_is_deleted_from_one_branch_and_its_row_with_the_last(library, path):
    change = library.delete(members(library, "chat")[0])
    assert (given(path), given(path, "side")) == (ON_MAIN[1:], ON_SIDE)
    assert f"still in “{SIDE}”" in change.warnings[0]
    library.delete(members(library, SIDE)[0])
    assert "ask m1" not in repr(rows_of(path))


def test_a_shared_message_comes_back_as_it_was_though_the_other_branch_has_changed_it(library, path):
    deletion = library.delete(members(library, "chat")[0])
    library.edit(members(library, SIDE)[0], text="ask again")
    library.undo(deletion)
    assert (given(path), given(path, "side")) == (ON_MAIN, ["ask again", *ON_SIDE[1:]])


def test_an_agent_goes_on_with_a_cleared_branch(library, path):
    library.clear(path, SIDE)
    assert (given(path), given(path, "side")) == (ON_MAIN, [])
    assert advanced_session(path, lambda agent: agent.get_session_usage("side")) is None
    library.new(path, "Anew", collection=SIDE)
    assert given(path, "side") == ["Anew"]


def test_turns_that_come_back_push_later_ones_and_their_usage_along(library, path):
    library.delete(*members(library, "chat")[-4:])
    advanced_session(path, lambda agent: take_turn(agent, "later", 70))
    library.undo()
    assert given(path) == shown(library, "chat") == [*ON_MAIN, *turns("later")]
    assert tokens_by_question(path)[-3:] == [(5, "ask m5", 5), (6, "ask m6", 6), (7, "ask later", 70)]


def test_a_session_that_the_agent_cleared_comes_back_with_its_branches(library, path):
    advanced_session(path, lambda agent: agent.clear_session())
    wiped = library.activity()[0]
    advanced_session(path, lambda agent: take_turn(agent, "later", 70))
    library.revert(wiped.id, with_the_rest=True)
    assert (given(path), given(path, "side")) == ([*ON_MAIN, *turns("later")], ON_SIDE)
    assert tokens_by_question(path)[-1] == (7, "ask later", 70)
    assert sql(path, "SELECT count(*) FROM agent_messages") == [(16,)]


def test_a_summary_replaces_the_middle_of_one_branch_and_keeps_its_usage(library, path):
    before = rows_of(path)
    library.write_summary(library.summary(path, "chat", offline=True))
    first, second, summary, *last = given(path)
    assert ([first, second], last) == (ON_MAIN[:2], ON_MAIN[-5:])
    assert summary.startswith("Summary of previous conversation")
    assert given(path, "side") == ON_SIDE
    assert rows_of(path)["turn_usage"] == before["turn_usage"]
    library.undo()
    assert rows_of(path) == before


def test_undoing_a_summary_leaves_it_on_a_branch_that_was_made_since(library, path):
    library.write_summary(library.summary(path, "chat", pin_count=4, offline=True))
    advanced_session(path, lambda agent: agent.create_branch_from_turn(6, "late"))
    late = given(path, "late")
    library.undo()
    assert (given(path), given(path, "late")) == (ON_MAIN, late)


def test_messages_on_no_branch_are_shown_apart_and_a_plain_session_stays_plain(library, path):
    agents_session(path, "chat", [{"role": "user", "content": "stray"}])
    agents_session(path, "plain", [{"role": "user", "content": "first"}])
    library.new(path, "second", collection="plain")
    assert (shown(library, "chat"), shown(library, "chat (on no branch)")) == (ON_MAIN, ["stray"])
    assert library.preview(path, collection="chat (on no branch)").text == ""
    assert shown(library, "plain") == [item["content"] for item in agents_session(path, "plain")] == ["first", "second"]


def test_a_message_that_the_first_release_kept_without_its_branch_goes_to_main(library, workspace, path):
    record = members(library, "chat")[-1]
    advanced_session(path, lambda agent: agent.pop_item())
    extra = {name: value for name, value in record.extra.items() if name != "link"}
    workspace.commit([Restore(replace(record, position=extra["id"], extra=extra))])
    assert given(path) == ON_MAIN
