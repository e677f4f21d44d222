"""`check`, `fix` and `dismiss`."""

import pytest


@pytest.fixture
def duplicate(memdesk, notes):
    notes("Anneal in argon first", "anneal in argon first.", "Other")
    (finding,) = memdesk("check", "--json").objects
    return finding


@pytest.fixture
def kilns(memdesk, sample):
    """The findings of a graph that has one entity three times, by check."""
    memdesk("add", sample("mcp-entity-stored-twice") / "memory.jsonl")
    return {finding["check"]: finding for finding in memdesk("check", "--json").objects}


def test_check_lists_a_duplicate_with_its_records(duplicate):
    assert (duplicate["check"], len(duplicate["records"])) == ("duplicate", 2)


def test_the_plan_says_which_record_would_stay(memdesk, duplicate):
    assert f"{duplicate['records'][0]} would stay" in memdesk("fix", duplicate["key"]).err


def test_keep_chooses_the_record_that_stays(memdesk, duplicate, found):
    memdesk("fix", duplicate["key"], "--keep", duplicate["records"][1], "--apply")
    assert found("argon")["text"] == "anneal in argon first."


def test_merge_gives_it_a_new_text_and_the_tags_of_the_others(memdesk, duplicate, found):
    memdesk("tag", duplicate["records"][1], "--add", "paper")
    memdesk("fix", duplicate["key"], "--merge", "Anneal in dry argon", "--apply")
    assert (found("argon")["text"], found("argon")["tags"]) == ("Anneal in dry argon", ["paper"])


def test_the_plan_lists_what_moves_to_the_record_that_stays(memdesk, kilns):
    lines = memdesk("fix", kilns["duplicate"]["key"], "--json").objects
    assert [(line["action"], line["text"]) for line in lines] == [("delete", "tool"), ("move", "needs a new door seal")]


@pytest.mark.parametrize("keep", [[], ["--keep", "nope"]], ids=["none", "unknown"])
def test_a_conflict_names_the_records_to_choose_from(memdesk, kilns, keep):
    result = memdesk("fix", kilns["conflict"]["key"], *keep, "--apply")
    assert (result.status, ", ".join(kilns["conflict"]["records"]) in result.err) == (1, True)


@pytest.mark.parametrize("command", ["fix", "dismiss"])
def test_an_unknown_key_exits_1(memdesk, duplicate, command):
    result = memdesk(command, "nope")
    assert (result.status, "has the key nope" in result.err) == (1, True)


def test_a_dismissed_finding_is_no_longer_listed(memdesk, duplicate):
    (change,) = memdesk("dismiss", duplicate["key"], "--json").objects
    assert (change["summary"], memdesk("check").out) == ("Dismiss a finding", "")


@pytest.mark.parametrize("taking_back", [["undo"], ["dismiss", "--restore-all"]])
def test_a_dismissal_can_be_taken_back(memdesk, duplicate, taking_back):
    memdesk("dismiss", duplicate["key"])
    memdesk(*taking_back)
    assert memdesk("check", "--json").objects == [duplicate]


@pytest.mark.parametrize("arguments", [[], ["key", "--restore-all"]])
def test_dismiss_takes_either_keys_or_restore_all(memdesk, arguments):
    assert memdesk("dismiss", *arguments).status == 2
