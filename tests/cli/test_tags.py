import pytest


@pytest.fixture
def argon(notes, found):
    notes("Anneal in argon", "Quench in oil")
    return found("argon")["id"]


def test_a_record_starts_without_tags_and_comment(argon, found):
    assert (found("argon")["tags"], found("argon")["comment"]) == ([], "")


def test_a_records_json_carries_its_tags_and_comment(memdesk, argon, found):
    memdesk("tag", argon, "--add", "Paper 2", "--add", "check", "--comment", "-2.45 is old")
    record = found("tag:check")
    assert (record["tags"], record["comment"]) == (["check", "paper 2"], "-2.45 is old")


def test_show_prints_the_tags_and_the_comment(memdesk, argon):
    memdesk("tag", argon, "--add", "a", "--add", "b", "--comment", "See Table 1")
    assert "tags:       a, b\ncomment:    See Table 1\n" in memdesk("show", argon).out


def test_the_records_of_a_change_carry_their_tags(memdesk, argon):
    memdesk("tag", argon, "--add", "paper")
    assert memdesk("edit", argon, "--text", "Anneal in air", "--json").objects[0]["tags"] == ["paper"]


def test_several_records_are_tagged_as_one_change(memdesk, argon, found):
    (change,) = memdesk("tag", argon, found("oil")["id"], "--add", "paper", "--json").objects
    assert change["summary"] == "Tag 2 records: “paper”"
    memdesk("undo")
    assert memdesk("search", "tag:paper").out == ""


def test_a_tag_and_a_comment_are_removed(memdesk, argon, found):
    memdesk("tag", argon, "--add", "paper", "--comment", "Check")
    memdesk("tag", argon, "--remove", "paper", "--comment", "")
    assert (found("argon")["tags"], found("argon")["comment"]) == ([], "")


def test_tagging_leaves_the_store_as_it_is(memdesk, argon, home):
    before = (home / "notes.md").read_bytes()
    assert "Tag 1 record" in memdesk("tag", argon, "--add", "paper").out
    assert (home / "notes.md").read_bytes() == before


def test_a_tag_that_is_there_already_changes_nothing(memdesk, argon):
    memdesk("tag", argon, "--add", "paper")
    assert memdesk("tag", argon, "--add", "paper") == (0, "", "memdesk: nothing changed\n")


def test_an_unknown_id_exits_1_and_tags_none_of_the_others(memdesk, argon, found):
    assert (memdesk("tag", argon, "nope", "--add", "paper").status, found("argon")["tags"]) == (1, [])


def test_a_tag_command_without_an_option_exits_2(memdesk, argon):
    assert memdesk("tag", argon).status == 2
